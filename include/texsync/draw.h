// Preparing draws and dispatches. A channel holds one command stream's pools and bindings.
#ifndef TEXSYNC_DRAW_H
#define TEXSYNC_DRAW_H

#include <texsync/cache.h>

#define TXS_MAX_STAGES 64U
#define TXS_MAX_IMAGES 16U
#define TXS_MAX_COLOR_TARGETS 8U
#define TXS_MAX_POOL_ENTRIES (1U << 22)
#define TXS_DESCRIPTOR_SIZE_B 32U

// As a sampler index: the stage has no sampler.
#define TXS_NO_SAMPLER UINT32_MAX

struct txs_channel;

enum txs_pool_kind {
    TXS_POOL_HEADERS,
    TXS_POOL_SAMPLERS,
};

// What happens to a stage that the guards prove clean while another one changes.
enum txs_clean_stage_policy {
    TXS_CLEAN_STAGE_AUTO,     // It keeps its binding.
    TXS_CLEAN_STAGE_DISABLED, // It takes the normal route all the same, to the same result.
};

// One sampled texture.
struct txs_stage {
    const struct txs_texture_desc *desc; // NULL: take it from the header pool.
    uint32_t header_index;
    uint32_t sampler_index;
};

enum txs_attachment_flags {
    TXS_ATTACHMENT_READ_ONLY = 1 << 0,  // The draw does not write it, as with depth writes off.
    TXS_ATTACHMENT_OVERWRITES = 1 << 1, // The draw replaces every texel, so the old ones are not loaded.
    TXS_ATTACHMENT_FROM_POOL = 1 << 2,  // The description is header_index's, and levels count from its first.
};

// Slices that a draw renders to, or uses as a storage image. With no format and no flags, the slot is empty.
struct txs_attachment {
    struct txs_texture_desc desc;
    uint32_t header_index;
    uint32_t level;
    uint32_t layer;       // An array layer, a cube face or a z slice.
    uint32_t layer_count; // Default: all the rest.
    uint32_t flags;       // enum txs_attachment_flags
    uint32_t reserved;
};

struct txs_draw {
    const struct txs_stage *stages;
    const struct txs_attachment *images;
    const struct txs_attachment *colors;
    const struct txs_attachment *depth; // May be NULL.
    uint32_t stage_count;
    uint32_t image_count;
    uint32_t color_count;
    uint32_t reserved;
    uint64_t disabled_stages; // A bit for each stage that this draw does not use.
};

// What the host binds.
struct txs_binding {
    txs_object object;      // Zero for an empty slot, a refused attachment or a buffer texture.
    enum txs_status reason; // Why this is a dummy, or was refused; else TXS_OK.
    enum txs_format format;
    enum txs_target target; // The object's.
    uint32_t level;         // An attachment's level and first slice within the object. Zero for a stage.
    uint32_t layer;
    uint32_t width_px; // As the guest sees that level.
    uint32_t height_px;
    uint32_t host_width_px; // The guest's size times `scale`, which is 1 today.
    uint32_t host_height_px;
    float scale;
    uint32_t reserved;
    struct txs_range buffer; // A buffer texture's GPU addresses.
};

struct txs_bindings {
    // A bit for each slot whose texture or sampler differs from this channel's previous draw.
    uint64_t changed_stages;
    uint32_t changed_images;
    uint32_t changed_targets; // Bit TXS_MAX_COLOR_TARGETS is the depth target.
    const struct txs_binding *textures[TXS_MAX_STAGES];
    txs_object objects[TXS_MAX_STAGES]; // Those of `textures`, close together.
    txs_object samplers[TXS_MAX_STAGES];
    struct txs_binding images[TXS_MAX_IMAGES];
    struct txs_binding colors[TXS_MAX_COLOR_TARGETS];
    struct txs_binding depth;
};

// Thread: any. Its pools hold Maxwell's texture headers and samplers.
TXS_API enum txs_status txs_channel_create(struct txs_cache *cache, struct txs_space *space,
                                           struct txs_channel **channel);

// Thread: any, while no call uses the channel.
TXS_API void txs_channel_destroy(struct txs_channel **channel);

// Thread: GPU. Moves the channel to another address space over the same memory.
TXS_API enum txs_status txs_channel_set_space(struct txs_channel *channel, struct txs_space *space);

// Thread: GPU. Writes to a pool are noticed by themselves, so the guest's invalidations need no call.
TXS_API enum txs_status txs_channel_set_pool(struct txs_channel *channel, enum txs_pool_kind kind,
                                             uint64_t address, uint32_t entry_count);

// Thread: GPU. Decodes a pool entry and creates nothing.
TXS_API enum txs_status txs_channel_peek(struct txs_channel *channel, uint32_t header_index,
                                         struct txs_texture_desc *desc);

// Thread: GPU. Brings all that a draw uses up to date, and stamps what it writes. The host issues the draw
// before its next call on this thread, txs_find_sampler aside; `bindings` and their objects stay valid until
// then. A stage with a bad description gets a dummy and a reason, and the call succeeds. Any other failure is
// returned: skip the draw, and the next call tries again. Slots may have changed even so, and are then
// reported by that next call.
TXS_API enum txs_status txs_prepare_draw(struct txs_channel *channel, const struct txs_draw *draw,
                                         const struct txs_bindings **bindings);

// Thread: GPU. Finds or creates the host texture for a description, and loads nothing into it.
// `binding` stays valid until the next call on this thread.
TXS_API enum txs_status txs_find_texture(struct txs_channel *channel, const struct txs_texture_desc *desc,
                                         const struct txs_binding **binding);

// Thread: GPU. The host sampler for a plain description, for a stage with TXS_NO_SAMPLER. Call it after
// txs_prepare_draw: the object stays valid as long as that draw's bindings do.
TXS_API enum txs_status txs_find_sampler(struct txs_cache *cache, const struct txs_sampler_desc *desc,
                                         txs_object *sampler);

// Thread: any. Takes effect at the next draw.
TXS_API enum txs_status txs_set_clean_stage_policy(struct txs_cache *cache,
                                                   enum txs_clean_stage_policy policy);

#endif
