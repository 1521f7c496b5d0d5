// Attaches a draw's targets to a framebuffer.
//
// NVIDIA's driver changes an attachment in half the time that it takes to bind another framebuffer, and in a
// fraction of the time for a new one. So under TXS_GL_SHARED_FRAMEBUFFER the sets that have at most one
// colour and one depth target take turns in a single framebuffer.
#include "gpu/backend_gl/framebuffers.h"

// The stencil of a texture may hold a format's unused bits, so the guest's format decides.
static GLenum attachment_point(const struct txs_format_info *format, uint32_t index)
{
    if (index != TXS_GL_DEPTH_SLOT)
        return GL_COLOR_ATTACHMENT0 + index;
    if (!format->components[1].bits)
        return GL_DEPTH_ATTACHMENT;
    return format->components[0].bits ? GL_DEPTH_STENCIL_ATTACHMENT : GL_STENCIL_ATTACHMENT;
}

// GL counts layers from a texture's first, and wants all colour targets to be of one kind. So anything but an
// array of just the binding's layers gets a view that is one.
static GLuint as_array(const struct txs_gl_texture *texture, const struct txs_binding *target, GLuint *view)
{
    bool is_1d = target->target == TXS_TARGET_1D || target->target == TXS_TARGET_1D_ARRAY;
    GLenum kind = is_1d                  ? GL_TEXTURE_1D_ARRAY
                  : texture->samples > 1 ? GL_TEXTURE_2D_MULTISAMPLE_ARRAY
                                         : GL_TEXTURE_2D_ARRAY;
    GLint layers = 0;
    GLint levels = 0;
    glGetTextureParameteriv(texture->name, GL_TEXTURE_VIEW_NUM_LAYERS, &layers);
    glGetTextureParameteriv(texture->name, GL_TEXTURE_VIEW_NUM_LEVELS, &levels);
    if (texture->target == kind && (uint32_t)layers == target->layer_count)
        return texture->name;
    glGenTextures(1, view);
    glTextureView(*view, kind, texture->name, texture->internal_format, 0, (GLuint)levels, target->layer,
                  target->layer_count);
    return *view;
}

static enum txs_status attach(struct txs_gl *gl, struct txs_gl_framebuffer *framebuffer, uint32_t index,
                              const struct txs_binding *target, bool is_layered)
{
    struct txs_gl_texture texture;
    const struct txs_format_info *format = txs_describe_format(target->format);
    TXS_TRY(format ? txs_gl_describe_texture(gl, target->object, &texture) : TXS_ERR_ARGUMENT);
    txs_gl_object(gl, target->object)->was_attached = true;
    GLenum point = attachment_point(format, index);
    GLuint name = texture.name;
    GLuint holder = framebuffer->takes_turns ? gl->bound.framebuffers.shared.name : framebuffer->name;
    bool is_volume = target->target == TXS_TARGET_3D;
    if (is_layered && is_volume && target->layer &&
        !(framebuffer->key.options.flags & TXS_GL_SHADER_ADDS_FIRST_SLICE))
        return txs_fail(&gl->params.log, TXS_ERR_UNSUPPORTED,
                        "a layered draw from slice %u of a volume needs TXS_GL_SHADER_ADDS_FIRST_SLICE",
                        target->layer);
    if (is_layered && !is_volume)
        name = as_array(&texture, target, &framebuffer->views[index]);
    if (is_layered || target->target == TXS_TARGET_1D || target->target == TXS_TARGET_2D)
        glNamedFramebufferTexture(holder, point, name, (GLint)target->level);
    else
        glNamedFramebufferTextureLayer(holder, point, name, (GLint)target->level, (GLint)target->layer);
    return TXS_OK;
}

static enum txs_status set_default_size(const struct txs_gl *gl, GLuint framebuffer,
                                        const struct txs_gl_framebuffer_options *options)
{
    const struct {
        GLenum parameter;
        uint32_t value;
        uint32_t limit;
        bool is_largest_by_default;
    } sizes[] = {
        {GL_FRAMEBUFFER_DEFAULT_WIDTH, options->width_px, txs_gl_integer(GL_MAX_FRAMEBUFFER_WIDTH), true},
        {GL_FRAMEBUFFER_DEFAULT_HEIGHT, options->height_px, txs_gl_integer(GL_MAX_FRAMEBUFFER_HEIGHT), true},
        {GL_FRAMEBUFFER_DEFAULT_LAYERS, options->layer_count, txs_gl_integer(GL_MAX_FRAMEBUFFER_LAYERS),
         false},
        {GL_FRAMEBUFFER_DEFAULT_SAMPLES, options->samples > 1 ? options->samples : 0,
         txs_gl_integer(GL_MAX_FRAMEBUFFER_SAMPLES), false},
    };
    for (size_t i = 0; i < TXS_LENGTH(sizes); i++) {
        if (sizes[i].value > sizes[i].limit)
            return txs_fail(&gl->params.log, TXS_ERR_UNSUPPORTED,
                            "the driver cannot draw without targets at %ux%u with %u layers and %u samples",
                            options->width_px, options->height_px, options->layer_count, options->samples);
        glNamedFramebufferParameteri(
            framebuffer, sizes[i].parameter,
            (GLint)(!sizes[i].value && sizes[i].is_largest_by_default ? sizes[i].limit : sizes[i].value));
    }
    return TXS_OK;
}

static bool is_layered(const struct txs_gl_targets *targets)
{
    bool has_layers = false;
    for (uint32_t i = 0; i < TXS_GL_TARGET_SLOTS; i++)
        has_layers |= txs_gl_target_at(targets, i) && txs_gl_target_at(targets, i)->layer_count > 1;
    return has_layers;
}

// Makes a set's own framebuffer, and binds it.
static enum txs_status fill(struct txs_gl *gl, struct txs_gl_framebuffer *framebuffer,
                            const struct txs_gl_targets *targets)
{
    GLenum draw_buffers[TXS_GL_TARGET_SLOTS] = {GL_NONE};
    glCreateFramebuffers(1, &framebuffer->name);
    for (uint32_t i = 0; i < TXS_GL_TARGET_SLOTS; i++) {
        if (!txs_gl_target_at(targets, i))
            continue;
        TXS_TRY(attach(gl, framebuffer, i, txs_gl_target_at(targets, i), is_layered(targets)));
        draw_buffers[i] = GL_COLOR_ATTACHMENT0 + i;
    }
    if (!txs_gl_has_targets(&framebuffer->key))
        TXS_TRY(set_default_size(gl, framebuffer->name, &framebuffer->key.options));
    glNamedFramebufferDrawBuffers(framebuffer->name, TXS_MAX_COLOR_TARGETS, draw_buffers);
    glNamedFramebufferReadBuffer(framebuffer->name, GL_NONE);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer->name);
    return TXS_OK;
}

void txs_gl_drop_shared_framebuffer(struct txs_gl_framebuffers *all)
{
    glDeleteFramebuffers(1, &all->shared.name);
    all->shared = (struct txs_gl_shared_framebuffer){0};
    if (all->bound && all->bound->takes_turns)
        all->bound = NULL;
}

void txs_gl_label_shared_framebuffer(const struct txs_gl *gl)
{
    txs_gl_label(gl, GL_FRAMEBUFFER, gl->bound.framebuffers.shared.name, "framebuffer that targets share");
}

// Changes one of the shared framebuffer's two attachments, of which `held` says what it holds.
static enum txs_status exchange(struct txs_gl *gl, struct txs_gl_framebuffer *framebuffer, uint32_t index,
                                const struct txs_gl_targets *targets, uint64_t *held)
{
    struct txs_gl_shared_framebuffer *shared = &gl->bound.framebuffers.shared;
    const struct txs_binding *target = txs_gl_target_at(targets, index);
    if (*held == framebuffer->key.attachments[index])
        return TXS_OK;
    const struct txs_format_info *format = target ? txs_describe_format(target->format) : NULL;
    GLenum *point = index == TXS_GL_DEPTH_SLOT ? &shared->depth_point : &shared->color_point;
    GLenum wanted = format ? attachment_point(format, index) : GL_NONE;
    if (*point && *point != wanted)
        glNamedFramebufferTexture(shared->name, *point, 0, 0);
    *held = framebuffer->key.attachments[index];
    *point = wanted;
    return target ? attach(gl, framebuffer, index, target, false) : TXS_OK;
}

// The bind comes first, since binding a framebuffer that has changed is as slow as making one.
enum txs_status txs_gl_take_turn(struct txs_gl *gl, struct txs_gl_framebuffer *framebuffer,
                                 const struct txs_gl_targets *targets)
{
    struct txs_gl_framebuffers *all = &gl->bound.framebuffers;
    struct txs_gl_shared_framebuffer *shared = &all->shared;
    if (!shared->name) {
        glCreateFramebuffers(1, &shared->name);
        glNamedFramebufferReadBuffer(shared->name, GL_NONE);
        txs_gl_label_shared_framebuffer(gl);
    }
    if (!all->bound || !all->bound->takes_turns)
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, shared->name);
    enum txs_status status = exchange(gl, framebuffer, 0, targets, &shared->color);
    if (status == TXS_OK)
        status = exchange(gl, framebuffer, TXS_GL_DEPTH_SLOT, targets, &shared->depth);
    if (status != TXS_OK)
        txs_gl_drop_shared_framebuffer(all);
    return status;
}

// NVIDIA's driver would do its work twice if this came before the bind.
static enum txs_status check_bound(const struct txs_gl *gl)
{
    GLenum state = glCheckFramebufferStatus(GL_DRAW_FRAMEBUFFER);
    return state == GL_FRAMEBUFFER_COMPLETE
               ? TXS_OK
               : txs_fail(&gl->params.log, TXS_ERR_UNSUPPORTED,
                          "the driver cannot draw to these targets together (framebuffer status 0x%04x)",
                          state);
}

enum txs_status txs_gl_try_targets(struct txs_gl *gl, struct txs_gl_framebuffer *framebuffer,
                                   const struct txs_gl_targets *targets)
{
    for (uint32_t i = 0; i < TXS_MAX_COLOR_TARGETS; i++)
        framebuffer->color_count = txs_gl_target_at(targets, i) ? i + 1 : framebuffer->color_count;
    framebuffer->takes_turns = gl->routes[TXS_GL_SHARED_FRAMEBUFFER] &&
                               txs_gl_has_targets(&framebuffer->key) && framebuffer->color_count <= 1 &&
                               !is_layered(targets);
    struct txs_gl_queue *queue = txs_gl_begin(gl, TXS_QUEUE_MAIN);
    enum txs_status status = (framebuffer->takes_turns ? txs_gl_take_turn : fill)(gl, framebuffer, targets);
    status = txs_gl_check(queue, status == TXS_OK ? check_bound(gl) : status, "making a framebuffer");
    gl->bound.framebuffers.bound = status == TXS_OK ? framebuffer : NULL;
    if (status != TXS_OK && framebuffer->takes_turns) {
        txs_gl_drop_shared_framebuffer(&gl->bound.framebuffers);
        framebuffer->takes_turns = false;
    }
    return status;
}
