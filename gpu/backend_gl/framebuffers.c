// Keeps a framebuffer for each set of targets that the host has lately drawn to.
//
// NVIDIA's driver changes an attachment in half the time that it takes to bind another framebuffer, and in a
// fraction of the time for a new one. So under TXS_GL_SHARED_FRAMEBUFFER the sets that have at most one
// colour and one depth target take turns in a single framebuffer.
#include "gpu/backend_gl/context.h"
#include "support/table.h"

// A frame of a large game uses a few hundred.
#define MAX_FRAMEBUFFERS 1024U

#define DEPTH TXS_MAX_COLOR_TARGETS // This is the last of the attachments.
#define ATTACHMENTS (DEPTH + 1)

// Each attachment is packed into one word, so that a draw with the same targets compares few bytes.
struct key {
    uint64_t attachments[ATTACHMENTS];
    struct txs_gl_framebuffer_options options;
};

struct txs_gl_framebuffer {
    struct key key;
    GLuint name; // It is zero if the set takes turns, or if the driver has refused it.
    bool takes_turns;
    uint32_t color_count; // No colour target lies past so many.
    GLuint views[ATTACHMENTS];
    struct txs_gl_framebuffer *prev, *next;
    UT_hash_handle hh;
};

// These are the arguments of txs_gl_bind_targets.
struct targets {
    const struct txs_binding *colors;
    uint32_t color_count;
    const struct txs_binding *depth;
};

// Returns NULL if the slot is empty.
static const struct txs_binding *target_at(const struct targets *targets, uint32_t index)
{
    const struct txs_binding *target = index == DEPTH                 ? targets->depth
                                       : index < targets->color_count ? &targets->colors[index]
                                                                      : NULL;
    return target && target->object ? target : NULL;
}

// An ID has 24 bits, a level 4, and a layer or a count of them at most 17.
static uint64_t pack(const struct txs_binding *target)
{
    return target->object ? (uint64_t)target->object << 40 | (uint64_t)target->level << 36 |
                                (uint64_t)target->layer << 18 | target->layer_count
                          : 0;
}

static txs_object packed_object(uint64_t attachment)
{
    return (txs_object)(attachment >> 40);
}

static bool has_targets(const struct key *key)
{
    uint64_t any = 0;
    for (uint32_t i = 0; i < ATTACHMENTS; i++)
        any |= key->attachments[i];
    return any;
}

static void delete_names(struct txs_gl_framebuffer *framebuffer)
{
    glDeleteFramebuffers(1, &framebuffer->name);
    glDeleteTextures(ATTACHMENTS, framebuffer->views);
    framebuffer->name = 0;
    memset(framebuffer->views, 0, sizeof framebuffer->views);
}

static void destroy(struct txs_gl_framebuffers *all, struct txs_gl_framebuffer *framebuffer)
{
    delete_names(framebuffer);
    if (all->bound == framebuffer)
        all->bound = NULL;
    HASH_DELETE(hh, all->table, framebuffer); // NOLINT(clang-analyzer-core.NullDereference): it is in there.
    DL_DELETE(all->by_use, framebuffer);
    free(framebuffer);
}

static bool holds(const struct txs_gl_framebuffer *framebuffer, txs_object texture)
{
    for (uint32_t i = 0; i < ATTACHMENTS; i++)
        if (packed_object(framebuffer->key.attachments[i]) == texture)
            return true;
    return false;
}

static void drop_shared(struct txs_gl_framebuffers *all)
{
    glDeleteFramebuffers(1, &all->shared.name);
    all->shared = (struct txs_gl_shared_framebuffer){0};
    if (all->bound && all->bound->takes_turns)
        all->bound = NULL;
}

void txs_gl_drop_framebuffers(struct txs_gl *gl, txs_object texture)
{
    const struct txs_gl_shared_framebuffer *shared = &gl->bound.framebuffers.shared;
    if (!texture || packed_object(shared->color) == texture || packed_object(shared->depth) == texture)
        drop_shared(&gl->bound.framebuffers);
    struct txs_gl_framebuffer *framebuffer;
    struct txs_gl_framebuffer *next;
    DL_FOREACH_SAFE (gl->bound.framebuffers.by_use, framebuffer, next) {
        if (!texture || holds(framebuffer, texture))
            destroy(&gl->bound.framebuffers, framebuffer);
    }
}

// A framebuffer is named after its first target.
static void label(const struct txs_gl *gl, const struct txs_gl_framebuffer *framebuffer)
{
    char first[TXS_GL_LABEL_SIZE_B] = "no targets";
    for (uint32_t i = ATTACHMENTS; gl->has_labels && i--;) {
        if (!framebuffer->key.attachments[i])
            continue;
        txs_gl_write_label(gl, packed_object(framebuffer->key.attachments[i]), first);
        txs_gl_label(gl, GL_TEXTURE, framebuffer->views[i], "%s: layers as a target", first);
    }
    txs_gl_label(gl, GL_FRAMEBUFFER, framebuffer->name, "framebuffer with %s", first);
}

static void label_shared(const struct txs_gl *gl)
{
    txs_gl_label(gl, GL_FRAMEBUFFER, gl->bound.framebuffers.shared.name, "framebuffer that targets share");
}

void txs_gl_label_framebuffers(const struct txs_gl *gl)
{
    label_shared(gl);
    for (const struct txs_gl_framebuffer *next = gl->bound.framebuffers.by_use; next && gl->has_labels;
         next = next->next)
        label(gl, next);
}

// The stencil of a texture may hold a format's unused bits, so the guest's format decides.
static GLenum attachment_point(const struct txs_format_info *format, uint32_t index)
{
    if (index != DEPTH)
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

static bool is_layered(const struct targets *targets)
{
    bool has_layers = false;
    for (uint32_t i = 0; i < ATTACHMENTS; i++)
        has_layers |= target_at(targets, i) && target_at(targets, i)->layer_count > 1;
    return has_layers;
}

// Makes a set's own framebuffer, and binds it.
static enum txs_status fill(struct txs_gl *gl, struct txs_gl_framebuffer *framebuffer,
                            const struct targets *targets)
{
    GLenum draw_buffers[ATTACHMENTS] = {GL_NONE};
    glCreateFramebuffers(1, &framebuffer->name);
    for (uint32_t i = 0; i < ATTACHMENTS; i++) {
        if (!target_at(targets, i))
            continue;
        TXS_TRY(attach(gl, framebuffer, i, target_at(targets, i), is_layered(targets)));
        draw_buffers[i] = GL_COLOR_ATTACHMENT0 + i;
    }
    if (!has_targets(&framebuffer->key))
        TXS_TRY(set_default_size(gl, framebuffer->name, &framebuffer->key.options));
    glNamedFramebufferDrawBuffers(framebuffer->name, TXS_MAX_COLOR_TARGETS, draw_buffers);
    glNamedFramebufferReadBuffer(framebuffer->name, GL_NONE);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer->name);
    return TXS_OK;
}

// Changes one of the shared framebuffer's two attachments, of which `held` says what it holds.
static enum txs_status exchange(struct txs_gl *gl, struct txs_gl_framebuffer *framebuffer, uint32_t index,
                                const struct targets *targets, uint64_t *held)
{
    struct txs_gl_shared_framebuffer *shared = &gl->bound.framebuffers.shared;
    const struct txs_binding *target = target_at(targets, index);
    if (*held == framebuffer->key.attachments[index])
        return TXS_OK;
    const struct txs_format_info *format = target ? txs_describe_format(target->format) : NULL;
    GLenum *point = index == DEPTH ? &shared->depth_point : &shared->color_point;
    GLenum wanted = format ? attachment_point(format, index) : GL_NONE;
    if (*point && *point != wanted)
        glNamedFramebufferTexture(shared->name, *point, 0, 0);
    *held = framebuffer->key.attachments[index];
    *point = wanted;
    return target ? attach(gl, framebuffer, index, target, false) : TXS_OK;
}

// The bind comes first, since binding a framebuffer that has changed is as slow as making one.
static enum txs_status take_turn(struct txs_gl *gl, struct txs_gl_framebuffer *framebuffer,
                                 const struct targets *targets)
{
    struct txs_gl_framebuffers *all = &gl->bound.framebuffers;
    struct txs_gl_shared_framebuffer *shared = &all->shared;
    if (!shared->name) {
        glCreateFramebuffers(1, &shared->name);
        glNamedFramebufferReadBuffer(shared->name, GL_NONE);
        label_shared(gl);
    }
    if (!all->bound || !all->bound->takes_turns)
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, shared->name);
    enum txs_status status = exchange(gl, framebuffer, 0, targets, &shared->color);
    if (status == TXS_OK)
        status = exchange(gl, framebuffer, DEPTH, targets, &shared->depth);
    if (status != TXS_OK)
        drop_shared(all);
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

// Tries a new set, and leaves it bound if the driver takes it.
static enum txs_status try_set(struct txs_gl *gl, struct txs_gl_framebuffer *framebuffer,
                               const struct targets *targets)
{
    for (uint32_t i = 0; i < TXS_MAX_COLOR_TARGETS; i++)
        framebuffer->color_count = target_at(targets, i) ? i + 1 : framebuffer->color_count;
    framebuffer->takes_turns = gl->routes[TXS_GL_SHARED_FRAMEBUFFER] && has_targets(&framebuffer->key) &&
                               framebuffer->color_count <= 1 && !is_layered(targets);
    struct txs_gl_queue *queue = txs_gl_begin(gl, TXS_QUEUE_MAIN);
    enum txs_status status = (framebuffer->takes_turns ? take_turn : fill)(gl, framebuffer, targets);
    status = txs_gl_check(queue, status == TXS_OK ? check_bound(gl) : status, "making a framebuffer");
    gl->bound.framebuffers.bound = status == TXS_OK ? framebuffer : NULL;
    if (status == TXS_OK)
        return TXS_OK;
    if (framebuffer->takes_turns)
        drop_shared(&gl->bound.framebuffers);
    framebuffer->takes_turns = false;
    delete_names(framebuffer);
    return status;
}

// Targets that the driver refuses are remembered too, so that they are tried and logged only once.
static enum txs_status create(struct txs_gl *gl, const struct key *key, const struct targets *targets)
{
    struct txs_gl_framebuffers *all = &gl->bound.framebuffers;
    TXS_CHECK_RESERVED(&gl->params.log, key->options.reserved);
    if (key->options.flags & ~(uint32_t)TXS_GL_SHADER_ADDS_FIRST_SLICE)
        return txs_fail(&gl->params.log, TXS_ERR_ARGUMENT, "unknown framebuffer flags %#x",
                        key->options.flags);
    if (HASH_COUNT(all->table) >= MAX_FRAMEBUFFERS)
        destroy(all, all->by_use);
    struct txs_gl_framebuffer *made = calloc(1, sizeof *made);
    if (!made)
        return TXS_ERR_NO_MEMORY;
    made->key = *key;
    HASH_ADD(hh, all->table, key, sizeof *key, made);
    if (!TXS_WAS_ADDED(made)) {
        free(made);
        return TXS_ERR_NO_MEMORY;
    }
    DL_APPEND(all->by_use, made);
    enum txs_status status = try_set(gl, made, targets);
    if (status == TXS_OK)
        label(gl, made);
    else if (status != TXS_ERR_UNSUPPORTED)
        destroy(all, made);
    return status;
}

// With targets, the default sizes play no part.
static struct key make_key(const struct targets *targets, const struct txs_gl_framebuffer_options *options)
{
    struct key key = {.options = *options};
    for (uint32_t i = 0; i < ATTACHMENTS; i++)
        key.attachments[i] = target_at(targets, i) ? pack(target_at(targets, i)) : 0;
    if (has_targets(&key))
        key.options =
            (struct txs_gl_framebuffer_options){.flags = options->flags, .reserved = options->reserved};
    return key;
}

// Most draws keep their targets, and this finds that out without making a key.
static bool is_bound(const struct txs_gl_framebuffer *bound, const struct targets *targets,
                     const struct txs_gl_framebuffer_options *options)
{
    const uint64_t *attachments = bound->key.attachments;
    uint64_t difference = attachments[DEPTH] ^ (targets->depth ? pack(targets->depth) : 0);
    for (uint32_t i = 0; i < targets->color_count; i++)
        difference |= attachments[i] ^ pack(&targets->colors[i]);
    return !difference && bound->color_count <= targets->color_count &&
           memcmp(&bound->key.options, options, sizeof *options) == 0;
}

static enum txs_status switch_to(struct txs_gl *gl, const struct key *key, const struct targets *targets)
{
    struct txs_gl_framebuffers *all = &gl->bound.framebuffers;
    struct txs_gl_framebuffer *framebuffer;
    HASH_FIND(hh, all->table, key, sizeof *key, framebuffer);
    if (!framebuffer)
        return create(gl, key, targets);
    DL_DELETE(all->by_use, framebuffer);
    DL_APPEND(all->by_use, framebuffer);
    if (framebuffer->takes_turns)
        TXS_TRY(take_turn(gl, framebuffer, targets));
    else if (!framebuffer->name)
        return TXS_ERR_UNSUPPORTED;
    else if (framebuffer != all->bound)
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer->name);
    all->bound = framebuffer;
    return TXS_OK;
}

enum txs_status txs_gl_bind_targets(struct txs_gl *gl, const struct txs_binding *colors, uint32_t color_count,
                                    const struct txs_binding *depth,
                                    const struct txs_gl_framebuffer_options *options)
{
    static const struct txs_gl_framebuffer_options defaults;
    if (!gl || color_count > (colors ? TXS_MAX_COLOR_TARGETS : 0))
        return TXS_ERR_ARGUMENT;
    txs_gl_note_disturbances(gl);
    const struct targets targets = {colors, color_count, depth};
    options = options ? options : &defaults;
    if (gl->bound.framebuffers.bound && is_bound(gl->bound.framebuffers.bound, &targets, options))
        return TXS_OK;
    const struct key key = make_key(&targets, options);
    return switch_to(gl, &key, &targets);
}
