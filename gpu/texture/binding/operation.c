#include "gpu/texture/binding/operation.h"

#include "gpu/texture/binding/samplers.h"
#include "gpu/texture/device/fence.h"
#include "gpu/texture/flush/halt.h"
#include "gpu/texture/lookup/view.h"

enum txs_status txs_begin_operation(struct txs_binder *binder)
{
    TXS_TRY(txs_health(binder->context));
    binder->groups->tick++;
    TXS_TRY(
        txs_halt_if_lost(binder->flush, txs_fence_up_to(binder->device, binder->context->timeline.demanded)));
    if (binder->finder->retired_views)
        txs_views_collect(binder->finder);
    if (HASH_COUNT(binder->samplers) >= TXS_MANY_SAMPLERS || binder->anisotropy != binder->wanted_anisotropy)
        txs_samplers_clear(binder);
    return txs_halt_if_lost(binder->flush, txs_await_image_stores(binder->device));
}
