// Preparing draws and dispatches. A channel holds one command stream's pools and bindings.
#ifndef TEXSYNC_DRAW_H
#define TEXSYNC_DRAW_H

#include <texsync/cache.h>

#define TXS_MAX_STAGES 160U // A stage is one sampled texture. Maxwell has 32 for each of five shaders.
#define TXS_MAX_IMAGES 32U
#define TXS_MAX_COLOR_TARGETS 8U
#define TXS_MAX_POOL_ENTRIES (1U << 22)
#define TXS_DESCRIPTOR_SIZE_B 32U

// As a sampler index, this means that the stage has no sampler. The indices of Maxwell's unbound handle,
// 0xfffff and 0xfff, also mean no texture and no sampler, unless the pool really has such an entry.
#define TXS_NO_SAMPLER UINT32_MAX

struct txs_channel;
struct txs_texture_array;

enum txs_pool_kind {
    TXS_POOL_HEADERS,
    TXS_POOL_SAMPLERS,
};

// A stage is clean if nothing that it depends on has changed since the last draw. This says what happens to
// it in a draw that changes other stages.
enum txs_clean_stage_policy {
    TXS_CLEAN_STAGE_AUTO,     // It keeps its binding.
    TXS_CLEAN_STAGE_DISABLED, // It is looked up again, with the same result.
};

// How a shader addresses a texture or an image.
enum txs_shape {
    TXS_SHAPE_ANY, // The host will declare whatever the binding turns out to be.
    TXS_SHAPE_1D,  // The binding may be a buffer texture, since Maxwell's 1D instructions fetch those too.
    TXS_SHAPE_1D_ARRAY,
    TXS_SHAPE_2D,
    TXS_SHAPE_2D_ARRAY,
    TXS_SHAPE_2D_MULTISAMPLE,
    TXS_SHAPE_2D_MULTISAMPLE_ARRAY,
    TXS_SHAPE_3D,
    TXS_SHAPE_CUBE,
    TXS_SHAPE_CUBE_ARRAY,
    TXS_SHAPE_BUFFER,
};

// What a lookup returns: GLSL's sampler, usampler and isampler.
enum txs_number {
    TXS_NUMBER_ANY, // Maxwell's instructions do not say, so a host may declare whatever the binding has.
    TXS_NUMBER_FLOAT,
    TXS_NUMBER_UINT,
    TXS_NUMBER_SINT,
};

enum txs_shader_type_flags {
    // The shader reads texels only by filtered lookups with the stage's sampler, and neither fetches nor
    // gathers. The levels that the LOD clamps rule out are then not loaded.
    TXS_TYPE_ONLY_FILTERS = 1 << 0,
};

// What a shader expects in one slot. It gets an object of this type, even where the guest's header describes
// another or is junk. docs/drawing.md says how a texture is fitted to a type.
struct txs_shader_type {
    uint8_t shape;  // enum txs_shape
    uint8_t number; // enum txs_number
    bool shadow;    // The lookup compares with a reference. With TXS_SHAPE_ANY, the sampler decides.
    uint8_t format; // An image's enum txs_format. Default: the header's.
    uint16_t flags; // enum txs_shader_type_flags
    uint16_t reserved;
};

// One sampled texture.
struct txs_stage {
    const struct txs_texture_desc *desc; // NULL: take it from the header pool.
    uint32_t header_index;
    uint32_t sampler_index;
    const struct txs_sampler_desc *sampler; // NULL: take it from the sampler pool.
    struct txs_shader_type type;
};

enum txs_attachment_flags {
    TXS_ATTACHMENT_READ_ONLY = 1 << 0, // The draw does not write it, as with depth and stencil writes off.
    // The draw replaces every texel of its rectangle, so the old ones need not be loaded.
    TXS_ATTACHMENT_OVERWRITES = 1 << 1,
    TXS_ATTACHMENT_FROM_POOL = 1 << 2, // Use pool entry `header_index`, and add its first level to `level`.
    // The draw leaves one aspect of a depth-stencil target alone, and so may sample it without a snapshot.
    TXS_ATTACHMENT_KEEPS_DEPTH = 1 << 3,
    TXS_ATTACHMENT_KEEPS_STENCIL = 1 << 4,
    TXS_ATTACHMENT_PADDED_ALPHA = 1 << 5, // Passed on as TXS_BINDING_PADDED_ALPHA.
    // The draw's shader would go wrong at a scale, so the storage becomes native, as with TXS_SCALE_NEVER.
    TXS_ATTACHMENT_NATIVE = 1 << 6,
};

// Some pixels of a level. Row 0 is the first in memory.
struct txs_pixel_rect {
    uint32_t x_px;
    uint32_t y_px;
    uint32_t width_px;
    uint32_t height_px;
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
    // The draw writes no pixel outside this rectangle, which is cut to the level. The guest may use the other
    // pixels at any time. Default: the whole level.
    struct txs_pixel_rect rect;
    struct txs_shader_type type; // Of a storage image.
    uint8_t outputs[4];          // enum txs_swizzle. Passed on as the binding's `outputs`.
    uint32_t reserved_end;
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
    uint64_t disabled_stages; // This has a bit for each of the first 64 stages that the draw does not use.
    uint64_t later_disabled_stages[2];       // These go on from stage 64.
    struct txs_texture_array *const *arrays; // The shaders index these. See texsync/array.h.
    uint32_t array_count;
    uint32_t reserved_end;
};

enum txs_binding_flags {
    TXS_BINDING_STENCIL = 1 << 0,      // The object samples stencil, as unsigned integers.
    TXS_BINDING_PADDED_ALPHA = 1 << 1, // A target's alpha is padding, so blending must read it as one.
    // GL cannot use `guest_format` for an image or a buffer texture. The object has unsigned integers of the
    // same size, which the shader packs and unpacks.
    TXS_BINDING_RAW_IMAGE = 1 << 2,
    // The swizzle puts depth or stencil in alpha alone, but the driver (zink) puts it in all four components.
    // The shader replaces red, green and blue with zero.
    TXS_BINDING_ALPHA_ONLY = 1 << 3,
};

// Along one axis, `host` pixels of the host stand for `guest` pixels of the guest. See texsync/scale.h.
struct txs_ratio {
    uint16_t host;
    uint16_t guest;
};

// What the host binds.
struct txs_binding {
    txs_object object;      // Zero for an empty slot, a refused attachment or a TXS_SHAPE_ANY buffer texture.
    enum txs_status reason; // Why this is a dummy, or was refused; else TXS_OK.
    enum txs_format format;
    enum txs_target target; // The object's.
    uint32_t level;         // An attachment's level and first slice within the object. Zero for a stage.
    uint32_t layer;
    uint32_t width_px; // As the guest sees that level.
    uint32_t height_px;
    uint32_t host_width_px; // As the object has that level.
    uint32_t host_height_px;
    float scale;    // The storage's scale. Lower mip levels may differ from it: see `scale_x` and `scale_y`.
    uint32_t flags; // enum txs_binding_flags
    struct txs_range buffer;      // A buffer texture's GPU addresses.
    enum txs_format guest_format; // The guest's format. `format` differs if the shader's type needs that.
    uint32_t layer_count;         // Layers, cube faces or z slices.
    uint8_t level_count;
    uint8_t number;  // enum txs_number: how to declare the object.
    uint8_t samples; // The guest's sample count.
    // The object's sample count. This is 1 if the driver lacks the guest's count: the object is then a plain
    // texture, with a texel for each sample, and the shader must declare it so.
    uint8_t host_samples;
    // enum txs_swizzle. For a target, which of the shader's outputs each component of `format` takes: an A8
    // target is held as R8, and takes alpha in R. For an image or a buffer texture, the header's swizzle,
    // which the shader applies. Any other texture applies its swizzle by itself.
    uint8_t outputs[4];
    // These hold for the binding's level, and are the same for all the targets of a draw.
    struct txs_ratio scale_x;
    struct txs_ratio scale_y;
};

// What a stage's shader must do by itself, because OpenGL's objects cannot.
enum txs_lookup_flags {
    TXS_LOOKUP_UNNORMALIZED = 1 << 0, // Divide the coordinates by the binding's size.
    // The driver has only the global GL_TEXTURE_CUBE_MAP_SEAMLESS, and this sampler wants it on.
    TXS_LOOKUP_SEAMLESS_CUBE = 1 << 1,
    // The shader expects a comparison, but the format has no depth equivalent. Declare a plain sampler, and
    // compare as the sampler's description says.
    TXS_LOOKUP_COMPARE = 1 << 2,
    // The texture's swizzle cannot give all of the border colour, so some of its components differ.
    TXS_LOOKUP_INEXACT_BORDER = 1 << 3,
    // The driver lacks one of the sampler's wrap modes, and clamps to the edge in its place. A compatibility
    // context with EXT_texture_mirror_clamp has them all.
    TXS_LOOKUP_WRAP = 1 << 4,
    TXS_LOOKUP_REDUCTION = 1 << 5, // The driver lacks minimum and maximum filters, and averages.
};

struct txs_lookup {
    uint32_t flags;                         // enum txs_lookup_flags
    const struct txs_sampler_desc *sampler; // The guest's, or NULL if the stage has none.
};

struct txs_bindings {
    // These have a bit for each slot whose texture or sampler differs from this channel's previous draw.
    uint64_t changed_stages;
    uint64_t later_changed_stages[2]; // These go on from stage 64.
    uint32_t changed_images;
    uint32_t changed_targets; // Bit TXS_MAX_COLOR_TARGETS is the depth target.
    const struct txs_binding *textures[TXS_MAX_STAGES];
    txs_object objects[TXS_MAX_STAGES]; // A dense copy of each `textures[i]->object`.
    txs_object samplers[TXS_MAX_STAGES];
    struct txs_binding images[TXS_MAX_IMAGES];
    struct txs_binding colors[TXS_MAX_COLOR_TARGETS];
    struct txs_binding depth;
    struct txs_lookup lookups[TXS_MAX_STAGES];
};

static inline bool txs_stage_has_changed(const struct txs_bindings *bindings, uint32_t stage)
{
    return (stage < 64 ? bindings->changed_stages : bindings->later_changed_stages[stage / 64 - 1]) >>
               stage % 64 &
           1;
}

// Thread: any. Its pools hold Maxwell's texture headers and samplers.
TXS_API enum txs_status txs_channel_create(struct txs_cache *cache, struct txs_space *space,
                                           struct txs_channel **channel);

// Thread: any, while no call uses the channel.
TXS_API void txs_channel_destroy(struct txs_channel **channel);

// Thread: GPU. Moves the channel to another address space over the same memory.
TXS_API enum txs_status txs_channel_set_space(struct txs_channel *channel, struct txs_space *space);

// Thread: GPU. texsync notices writes to a pool by itself, so the guest's invalidations need no call.
TXS_API enum txs_status txs_channel_set_pool(struct txs_channel *channel, enum txs_pool_kind kind,
                                             uint64_t address, uint32_t entry_count);

// Thread: GPU. Decodes a pool entry and creates nothing.
TXS_API enum txs_status txs_channel_peek(struct txs_channel *channel, uint32_t header_index,
                                         struct txs_texture_desc *desc);

// Thread: GPU. Brings all that a draw uses up to date, and marks what it writes as modified. The host must
// issue the draw before its next call on this thread, other than txs_find_sampler. `bindings` and their
// objects stay valid until that call. A stage with a bad description gets a dummy and a reason, and the call
// succeeds. Any other failure is returned: skip the draw, and the next call tries again. Slots may have
// changed even so, and are then reported by that next call.
TXS_API enum txs_status txs_prepare_draw(struct txs_channel *channel, const struct txs_draw *draw,
                                         const struct txs_bindings **bindings);

// Thread: GPU. Finds or creates the host texture for a description, and loads nothing into it.
// `binding` stays valid until the next call on this thread.
TXS_API enum txs_status txs_find_texture(struct txs_channel *channel, const struct txs_texture_desc *desc,
                                         const struct txs_binding **binding);

// Thread: GPU. Gives the host sampler for a description. Call it after txs_prepare_draw: the object stays
// valid as long as that draw's bindings do. Prefer a stage's `sampler`, which is also fitted to its texture.
TXS_API enum txs_status txs_find_sampler(struct txs_cache *cache, const struct txs_sampler_desc *desc,
                                         txs_object *sampler);

// Thread: any. From the next draw on, filters with at least this anisotropy where that is harmless: the
// texture has mips, and its sampler uses them, filters linearly and does not compare. 0 or 1 forces nothing,
// and 16 is the most.
TXS_API enum txs_status txs_set_anisotropy(struct txs_cache *cache, uint32_t anisotropy);

// Thread: any. Takes effect at the next draw.
TXS_API enum txs_status txs_set_clean_stage_policy(struct txs_cache *cache,
                                                   enum txs_clean_stage_policy policy);

#endif
