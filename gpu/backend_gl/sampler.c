// Sampler objects.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"

#include <math.h>

// Without the extension for a mode, the nearest that the core profile has.
static GLint wrap_mode(const struct txs_gl_limits *limits, enum txs_wrap wrap)
{
    switch (wrap) {
    case TXS_WRAP_MIRRORED_REPEAT:
        return GL_MIRRORED_REPEAT;
    case TXS_WRAP_CLAMP_TO_EDGE:
        return GL_CLAMP_TO_EDGE;
    case TXS_WRAP_CLAMP_TO_BORDER:
        return GL_CLAMP_TO_BORDER;
    case TXS_WRAP_CLAMP:
        return limits->is_compatibility ? GL_CLAMP : GL_CLAMP_TO_EDGE;
    case TXS_WRAP_MIRROR_CLAMP_TO_EDGE:
        return GL_MIRROR_CLAMP_TO_EDGE;
    case TXS_WRAP_MIRROR_CLAMP_TO_BORDER:
        return limits->has_mirror_clamp ? GL_MIRROR_CLAMP_TO_BORDER_EXT : GL_MIRROR_CLAMP_TO_EDGE;
    case TXS_WRAP_MIRROR_CLAMP:
        return limits->has_mirror_clamp ? GL_MIRROR_CLAMP_EXT : GL_MIRROR_CLAMP_TO_EDGE;
    default:
        return GL_REPEAT;
    }
}

static GLint filter_mode(enum txs_filter filter, enum txs_mip_filter mip_filter)
{
    bool linear = filter == TXS_FILTER_LINEAR;
    switch (mip_filter) {
    case TXS_MIP_NEAREST:
        return linear ? GL_LINEAR_MIPMAP_NEAREST : GL_NEAREST_MIPMAP_NEAREST;
    case TXS_MIP_LINEAR:
        return linear ? GL_LINEAR_MIPMAP_LINEAR : GL_NEAREST_MIPMAP_LINEAR;
    default:
        return linear ? GL_LINEAR : GL_NEAREST;
    }
}

uint32_t txs_gl_sampler_flags(const struct txs_gl_limits *limits)
{
    return (limits->has_seamless_samplers ? 0 : TXS_BACKEND_LACKS_SEAMLESS_SAMPLERS) |
           (limits->is_compatibility ? 0 : TXS_BACKEND_LACKS_CLAMP) |
           (limits->has_mirror_clamp ? 0 : TXS_BACKEND_LACKS_MIRROR_CLAMP) |
           (limits->has_min_max_filter ? 0 : TXS_BACKEND_LACKS_REDUCTION);
}

GLuint txs_gl_make_sampler(const struct txs_gl_limits *limits, const struct txs_sampler_desc *desc)
{
    static const GLenum wrap_names[] = {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T, GL_TEXTURE_WRAP_R};
    GLuint name = 0;
    glCreateSamplers(1, &name);

    glSamplerParameteri(name, GL_TEXTURE_MIN_FILTER, filter_mode(desc->min_filter, desc->mip_filter));
    glSamplerParameteri(name, GL_TEXTURE_MAG_FILTER, filter_mode(desc->mag_filter, TXS_MIP_NONE));
    for (size_t i = 0; i < TXS_LENGTH(wrap_names); i++)
        glSamplerParameteri(name, wrap_names[i], wrap_mode(limits, desc->wrap[i]));
    glSamplerParameteri(name, GL_TEXTURE_COMPARE_MODE,
                        desc->compare_enabled ? GL_COMPARE_REF_TO_TEXTURE : GL_NONE);
    glSamplerParameteri(name, GL_TEXTURE_COMPARE_FUNC, GL_NEVER + (GLint)desc->compare); // In GL's order.
    glSamplerParameterf(name, GL_TEXTURE_MIN_LOD, desc->min_lod);
    glSamplerParameterf(name, GL_TEXTURE_MAX_LOD, desc->max_lod);
    glSamplerParameterf(name, GL_TEXTURE_LOD_BIAS, desc->lod_bias);
    // Drivers keep the border's bits as they are, and read them as the texture's format says.
    glSamplerParameterIuiv(name, GL_TEXTURE_BORDER_COLOR, desc->border_bits);
    if (limits->anisotropy > 1 && desc->max_anisotropy > 1)
        glSamplerParameterf(name, GL_TEXTURE_MAX_ANISOTROPY, fminf(desc->max_anisotropy, limits->anisotropy));
    if (limits->has_seamless_samplers && desc->flags & TXS_SAMPLER_SEAMLESS_CUBE)
        glSamplerParameteri(name, GL_TEXTURE_CUBE_MAP_SEAMLESS, GL_TRUE);
    if (limits->has_min_max_filter && desc->reduction != TXS_REDUCTION_WEIGHTED_AVERAGE)
        glSamplerParameteri(name, GL_TEXTURE_REDUCTION_MODE_ARB,
                            desc->reduction == TXS_REDUCTION_MIN ? GL_MIN : GL_MAX);
    return name;
}

void txs_gl_delete_sampler(const struct txs_gl_object *object)
{
    glDeleteSamplers(1, &object->name);
    glDeleteSamplers(TXS_LENGTH(object->sampler->stand_ins), object->sampler->stand_ins);
    free(object->sampler);
}

enum txs_status txs_gl_create_sampler(void *user, txs_object id, const struct txs_sampler_desc *desc)
{
    struct txs_gl_queue *queue = txs_gl_begin(user, TXS_QUEUE_MAIN);
    struct txs_gl_sampler *sampler = malloc(sizeof *sampler);
    if (!sampler)
        return TXS_ERR_NO_MEMORY;
    *sampler = (struct txs_gl_sampler){.desc = *desc};
    struct txs_gl_object object = {.kind = TXS_GL_SAMPLER,
                                   .name = txs_gl_make_sampler(&queue->gl->limits, desc)};
    object.sampler = sampler;
    return txs_gl_add(queue, id, &object);
}
