// Resolving a stage decodes its header and its sampler, fits them to the shader, and brings the
// texture up to date. Thread: GPU.
#pragma once

#include "gpu/texture/binding/channel.h"

static inline bool txs_uses_sampler_pool(const struct txs_channel *channel, const struct txs_stage *stage)
{
    const struct txs_pool *pool = &channel->pools[TXS_POOL_SAMPLERS];
    return !stage->sampler && pool->count && !txs_pool_is_unbound(pool, stage->sampler_index);
}

// A request is a stage whose sampler and type are known.
struct txs_request {
    const struct txs_stage *stage;
    struct txs_sampler *sampler; // This is the guest's, or NULL.
    struct txs_shader_type type;
    bool skips_srgb;
    uint8_t first_level; // No lookup reaches an earlier one. It is TXS_IGNORES_LOD if that is not known.
    uint16_t variant;    // Requests of one variant need the same view of a header.
};

// A choice is what a stage will be bound to.
struct txs_choice {
    struct txs_view_ref view; // It is empty for a dummy, or a buffer texture that is left to the host.
    struct txs_summary *summary;
    uint32_t version; // The summary had this before the view was loaded.
    txs_object object;
    txs_object sampler;
    struct txs_lookup lookup;
    uint8_t mismatches;
    bool plain;     // The view belongs to no render target.
    bool is_fitted; // The sampler was made for this view.
};

enum txs_status txs_make_request(struct txs_channel *channel, const struct txs_stage *stage,
                                 struct txs_request *request);

// Finds or creates a stage's view, and loads nothing. Any failure will recur when the stage is resolved.
void txs_foresee_stage(struct txs_channel *channel, const struct txs_stage *stage);

// Chooses the sampler for a texture that has been chosen already.
enum txs_status txs_choose_sampler(struct txs_binder *binder, const struct txs_request *request,
                                   struct txs_choice *choice);

// Chooses both. `status` is that of making the request, and a bad description gets a dummy. If the choice has
// no view, `other` receives the binding.
enum txs_status txs_resolve_stage(struct txs_channel *channel, const struct txs_request *request,
                                  enum txs_status status, struct txs_choice *choice,
                                  struct txs_binding *other);
