// Hands out resident handles of ARB_bindless_texture, and lets go of them before their objects are deleted.
//
// A handle freezes the parameters of its texture and its sampler. The backend sets those only when it creates
// an object, and the core makes a new sampler whenever a description changes.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"
#include "support/table.h"

// GL frees a handle only with its objects, so this bounds what a guest can make of a few of them.
#define MAX_HANDLES TXS_MAX_POOL_ENTRIES

#define FLOAT_ONE_BITS 0x3f800000U

enum part {
    TEXTURE,
    SAMPLER,
    PART_COUNT,
};

struct txs_gl_resident {
    txs_object key[PART_COUNT];
    struct txs_gl_handle handle;
    struct txs_gl_resident *prev[PART_COUNT], *next[PART_COUNT]; // Each object lists its handles.
    UT_hash_handle hh;
};

bool txs_gl_has_bindless(const struct txs_gl *gl)
{
    return gl && gl->routes[TXS_GL_BINDLESS] && gl->limits.has_bindless;
}

enum txs_status txs_gl_check_bindless(const struct txs_gl *gl)
{
    if (txs_gl_has_bindless(gl))
        return TXS_OK;
    return txs_fail(&gl->params.log, TXS_ERR_UNSUPPORTED, "there are no bindless textures: %s",
                    gl->limits.has_bindless ? gl->route_reasons[TXS_GL_BINDLESS]
                                            : "the driver lacks ARB_bindless_texture");
}

void txs_gl_drop_handles(struct txs_gl *gl, struct txs_gl_object *object)
{
    enum part listed_as = object->kind == TXS_GL_SAMPLER ? SAMPLER : TEXTURE;
    for (struct txs_gl_resident *resident = object->handles, *later; resident; resident = later) {
        later = resident->next[listed_as];
        // A resident handle would keep its texture's memory.
        glMakeTextureHandleNonResidentARB(resident->handle.value);
        for (enum part part = 0; part < PART_COUNT && resident->key[part]; part++)
            DL_DELETE2(txs_gl_object(gl, resident->key[part])->handles, resident, prev[part], next[part]);
        HASH_DELETE(hh, gl->bound.handles, resident); // NOLINT(clang-analyzer-*): the table has it.
        free(resident);
    }
}

static bool reaches_border(const struct txs_sampler_desc *desc)
{
    for (size_t i = 0; i < TXS_LENGTH(desc->wrap); i++)
        if (desc->wrap[i] == TXS_WRAP_CLAMP_TO_BORDER || desc->wrap[i] == TXS_WRAP_CLAMP ||
            desc->wrap[i] == TXS_WRAP_MIRROR_CLAMP_TO_BORDER || desc->wrap[i] == TXS_WRAP_MIRROR_CLAMP)
            return true;
    return false;
}

static bool is_high(uint32_t bits, bool is_integer)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return is_integer ? (int32_t)bits > 0 : value >= 0.5F;
}

// The extension allows only black and white, each transparent or opaque. Red decides between them, since it
// is the one component that every format has.
static struct txs_sampler_desc with_allowed_border(struct txs_sampler_desc desc, bool is_integer)
{
    uint32_t one = is_integer ? 1 : FLOAT_ONE_BITS;
    uint32_t *border = desc.border_bits;
    border[0] = border[1] = border[2] = is_high(border[0], is_integer) ? one : 0;
    border[3] = is_high(border[3], is_integer) ? one : 0;
    return desc;
}

static struct txs_gl_handle get_handle(struct txs_gl *gl, const struct txs_gl_object *texture,
                                       const struct txs_gl_object *sampler)
{
    if (!sampler)
        return (struct txs_gl_handle){.value = glGetTextureHandleARB(texture->name)};
    const struct txs_sampler_desc *desc = &sampler->sampler->desc;
    const struct txs_sampler_desc allowed = with_allowed_border(*desc, texture->is_integer);
    if (memcmp(allowed.border_bits, desc->border_bits, sizeof allowed.border_bits) == 0)
        return (struct txs_gl_handle){.value = glGetTextureSamplerHandleARB(texture->name, sampler->name)};
    // NVIDIA's older extension gives the same kind of handle, for any border.
    if (gl->limits.has_any_handle_border)
        return (struct txs_gl_handle){.value = glGetTextureSamplerHandleNV(texture->name, sampler->name)};
    GLuint *stand_in = &sampler->sampler->stand_ins[texture->is_integer];
    if (!*stand_in) {
        *stand_in = txs_gl_make_sampler(&gl->limits, &allowed);
        txs_gl_label_object(gl, sampler);
    }
    return (struct txs_gl_handle){.value = glGetTextureSamplerHandleARB(texture->name, *stand_in),
                                  .lookup_flags = reaches_border(desc) ? TXS_LOOKUP_INEXACT_BORDER : 0};
}

static enum txs_status make_resident(struct txs_gl *gl, struct txs_gl_resident *resident)
{
    struct txs_gl_queue *queue = txs_gl_begin(gl, TXS_QUEUE_MAIN);
    resident->handle =
        get_handle(gl, txs_gl_object(gl, resident->key[TEXTURE]), txs_gl_object(gl, resident->key[SAMPLER]));
    if (resident->handle.value)
        glMakeTextureHandleResidentARB(resident->handle.value);
    TXS_TRY(txs_gl_check(queue, TXS_OK, "making a bindless handle"));
    return resident->handle.value
               ? TXS_OK
               : txs_fail(&gl->params.log, TXS_ERR_LIMIT, "the driver has no more bindless handles");
}

static enum txs_status create(struct txs_gl *gl, const txs_object key[PART_COUNT],
                              struct txs_gl_resident **resident)
{
    const struct txs_gl_object *sampler = txs_gl_object(gl, key[SAMPLER]);
    if (key[SAMPLER] && (!sampler || sampler->kind != TXS_GL_SAMPLER))
        return txs_gl_refuse_id(gl, key[SAMPLER], "a sampler");
    if (HASH_COUNT(gl->bound.handles) >= MAX_HANDLES)
        return txs_fail(&gl->params.log, TXS_ERR_LIMIT, "there are %u bindless handles already", MAX_HANDLES);
    struct txs_gl_resident *made = calloc(1, sizeof *made);
    if (!made)
        return TXS_ERR_NO_MEMORY;
    memcpy(made->key, key, sizeof made->key);
    HASH_ADD(hh, gl->bound.handles, key, sizeof made->key, made);
    enum txs_status status = TXS_WAS_ADDED(made) ? make_resident(gl, made) : TXS_ERR_NO_MEMORY;
    if (status != TXS_OK) {
        if (TXS_WAS_ADDED(made))
            HASH_DELETE(hh, gl->bound.handles, made);
        free(made);
        return status;
    }
    for (enum part part = 0; part < PART_COUNT && key[part]; part++)
        DL_APPEND2(txs_gl_object(gl, key[part])->handles, made, prev[part], next[part]);
    *resident = made;
    return TXS_OK;
}

enum txs_status txs_gl_find_handle(struct txs_gl *gl, txs_object texture, txs_object sampler,
                                   struct txs_gl_handle *handle)
{
    // Most textures are only ever used with one sampler.
    const struct txs_gl_object *object = gl && handle ? txs_gl_object(gl, texture) : NULL;
    if (object && object->handles && object->handles->key[TEXTURE] == texture &&
        object->handles->key[SAMPLER] == sampler) {
        *handle = object->handles->handle;
        return TXS_OK;
    }
    struct txs_gl_texture held;
    TXS_TRY(gl && handle ? txs_gl_check_bindless(gl) : TXS_ERR_ARGUMENT);
    TXS_TRY(txs_gl_describe_texture(gl, texture, &held));
    bool has_sampler_state = held.target != GL_TEXTURE_BUFFER && held.samples <= 1;
    const txs_object key[PART_COUNT] = {texture, has_sampler_state ? sampler : 0};
    struct txs_gl_resident *resident;
    HASH_FIND(hh, gl->bound.handles, key, sizeof key, resident);
    if (!resident)
        TXS_TRY(create(gl, key, &resident));
    *handle = resident->handle;
    return TXS_OK;
}
