#include "gpu/texture/lookup/spares.h"

#include "gpu/texture/device/objects.h"

// The spares take at most this share of the budget. Their number is bounded so that a search stays short.
#define BUDGET_DIVISOR 8
#define MAX_SPARES 512

// A spare is kept for SPARE_FRAMES. If the game has not been reusing any, its storage is freed after
// FEW_FRAMES, and only its description stays, to detect that reuse would pay.
#define SPARE_FRAMES 60
#define FEW_FRAMES 4

// Textures die together, and a driver may take 0.5 ms to free each. So a frame frees one spare, and this
// share of the others.
#define EXPIRED_DIVISOR 32

// Spares that take no more than this share of what live textures do are not worth a slow frame.
#define LIVE_DIVISOR 8

struct txs_spare {
    struct txs_storage_desc desc;
    txs_object storage;
    uint32_t frame;
    uint64_t size_B;
    struct txs_spare *prev, *next;
};

static txs_object take_storage(struct txs_finder *finder, struct txs_spare *spare)
{
    txs_object storage = spare->storage;
    finder->spare_B -= spare->size_B;
    txs_count_overhead(finder->context, 0 - spare->size_B);
    spare->size_B = spare->storage = 0;
    return storage;
}

static txs_object remove_spare(struct txs_finder *finder, struct txs_spare *spare)
{
    txs_object storage = take_storage(finder, spare);
    DL_DELETE(finder->spares, spare);
    finder->spare_count--;
    free(spare);
    return storage;
}

txs_object txs_spare_take(struct txs_finder *finder, struct txs_storage_desc desc)
{
    txs_object storage = 0;
    uint64_t address = desc.address;
    desc.address = 0;
    // The oldest comes first, which the host GPU is least likely to be reading still.
    for (struct txs_spare *spare = finder->spares, *next; spare && !storage; spare = next) {
        next = spare->next;
        if (TXS_IS_SAME(&spare->desc, &desc)) {
            finder->spares_wanted_until_frame = finder->context->frame + SPARE_FRAMES;
            storage = remove_spare(finder, spare);
        }
    }
    if (storage && finder->device->backend.ops.relabel)
        TXS_BACKEND(finder->device, relabel, storage, address);
    return storage;
}

void txs_spare_keep(struct txs_finder *finder, const struct txs_group *group, txs_object storage)
{
    uint64_t most_B = finder->context->params.budget_B / BUDGET_DIVISOR;
    bool keeps = txs_uses(finder->context, TXS_SHORTCUT_SPARE_STORAGES) &&
                 group->traits.flags & TXS_STORAGE_REUSABLE && group->traits.size_B <= most_B;
    struct txs_spare *spare = keeps ? malloc(sizeof *spare) : NULL;
    if (!spare) {
        txs_object_destroy(finder->device, &storage);
        return;
    }
    *spare = (struct txs_spare){txs_storage_desc(&group->desc, group->levels), storage,
                                finder->context->frame, .size_B = group->traits.size_B};
    spare->desc.address = 0;
    spare->desc.scale = group->scale == TXS_SCALE_ONE ? 0 : group->scale;
    DL_APPEND(finder->spares, spare);
    finder->spare_count++;
    finder->spare_B += spare->size_B;
    txs_count_overhead(finder->context, spare->size_B);
    txs_spares_trim(finder, most_B);
}

void txs_spares_trim(struct txs_finder *finder, uint64_t most_B)
{
    while (finder->spares && (!most_B || finder->spare_B > most_B || finder->spare_count > MAX_SPARES))
        txs_object_destroy(finder->device, &(txs_object){remove_spare(finder, finder->spares)});
}

void txs_spares_expire(struct txs_finder *finder)
{
    uint32_t frame = finder->context->frame;
    uint32_t kept_frames = frame < finder->spares_wanted_until_frame ? SPARE_FRAMES : FEW_FRAMES;
    uint32_t left = 1 + finder->spare_count / EXPIRED_DIVISOR;
    for (struct txs_spare *spare = finder->spares, *next; spare && left && frame - spare->frame > kept_frames;
         spare = next) {
        next = spare->next;
        if (spare->storage && finder->spare_B <= txs_live_B(finder) / LIVE_DIVISOR)
            return;
        txs_object storage =
            frame - spare->frame > SPARE_FRAMES ? remove_spare(finder, spare) : take_storage(finder, spare);
        left -= storage != 0;
        txs_object_destroy(finder->device, &storage);
    }
}
