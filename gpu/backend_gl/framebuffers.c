// Keeps a framebuffer for each set of targets that the host has lately drawn to.
#include "gpu/backend_gl/framebuffers.h"

// A frame of a large game uses a few hundred.
#define MAX_FRAMEBUFFERS 1024U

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

static void delete_names(struct txs_gl_framebuffer *framebuffer)
{
    glDeleteFramebuffers(1, &framebuffer->name);
    glDeleteTextures(TXS_GL_TARGET_SLOTS, framebuffer->views);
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
    for (uint32_t i = 0; i < TXS_GL_TARGET_SLOTS; i++)
        if (packed_object(framebuffer->key.attachments[i]) == texture)
            return true;
    return false;
}

void txs_gl_drop_framebuffers(struct txs_gl *gl, txs_object texture)
{
    const struct txs_gl_shared_framebuffer *shared = &gl->bound.framebuffers.shared;
    if (!texture || packed_object(shared->color) == texture || packed_object(shared->depth) == texture)
        txs_gl_drop_shared_framebuffer(&gl->bound.framebuffers);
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
    for (uint32_t i = TXS_GL_TARGET_SLOTS; gl->has_labels && i--;) {
        if (!framebuffer->key.attachments[i])
            continue;
        txs_gl_write_label(gl, packed_object(framebuffer->key.attachments[i]), first);
        txs_gl_label(gl, GL_TEXTURE, framebuffer->views[i], "%s: layers as a target", first);
    }
    txs_gl_label(gl, GL_FRAMEBUFFER, framebuffer->name, "framebuffer with %s", first);
}

void txs_gl_label_framebuffers(const struct txs_gl *gl)
{
    txs_gl_label_shared_framebuffer(gl);
    for (const struct txs_gl_framebuffer *next = gl->bound.framebuffers.by_use; next && gl->has_labels;
         next = next->next)
        label(gl, next);
}

// Targets that the driver refuses are remembered too, so that they are tried and logged only once.
static enum txs_status create(struct txs_gl *gl, const struct txs_gl_framebuffer_key *key,
                              const struct txs_gl_targets *targets)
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
    enum txs_status status = txs_gl_try_targets(gl, made, targets);
    if (status == TXS_OK)
        label(gl, made);
    else if (status == TXS_ERR_UNSUPPORTED)
        delete_names(made);
    else
        destroy(all, made);
    return status;
}

// With targets, the default sizes play no part.
static struct txs_gl_framebuffer_key make_key(const struct txs_gl_targets *targets,
                                              const struct txs_gl_framebuffer_options *options)
{
    struct txs_gl_framebuffer_key key = {.options = *options};
    for (uint32_t i = 0; i < TXS_GL_TARGET_SLOTS; i++)
        key.attachments[i] = txs_gl_target_at(targets, i) ? pack(txs_gl_target_at(targets, i)) : 0;
    if (txs_gl_has_targets(&key))
        key.options =
            (struct txs_gl_framebuffer_options){.flags = options->flags, .reserved = options->reserved};
    return key;
}

// Most draws keep their targets, and this finds that out without making a key.
static bool is_bound(const struct txs_gl_framebuffer *bound, const struct txs_gl_targets *targets,
                     const struct txs_gl_framebuffer_options *options)
{
    const uint64_t *attachments = bound->key.attachments;
    uint64_t difference = attachments[TXS_GL_DEPTH_SLOT] ^ (targets->depth ? pack(targets->depth) : 0);
    for (uint32_t i = 0; i < targets->color_count; i++)
        difference |= attachments[i] ^ pack(&targets->colors[i]);
    return !difference && bound->color_count <= targets->color_count &&
           memcmp(&bound->key.options, options, sizeof *options) == 0;
}

static enum txs_status switch_to(struct txs_gl *gl, const struct txs_gl_framebuffer_key *key,
                                 const struct txs_gl_targets *targets)
{
    struct txs_gl_framebuffers *all = &gl->bound.framebuffers;
    struct txs_gl_framebuffer *framebuffer;
    HASH_FIND(hh, all->table, key, sizeof *key, framebuffer);
    if (!framebuffer)
        return create(gl, key, targets);
    DL_DELETE(all->by_use, framebuffer);
    DL_APPEND(all->by_use, framebuffer);
    if (framebuffer->takes_turns)
        TXS_TRY(txs_gl_take_turn(gl, framebuffer, targets));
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
    const struct txs_gl_targets targets = {colors, color_count, depth};
    options = options ? options : &defaults;
    if (gl->bound.framebuffers.bound && is_bound(gl->bound.framebuffers.bound, &targets, options))
        return TXS_OK;
    const struct txs_gl_framebuffer_key key = make_key(&targets, options);
    return switch_to(gl, &key, &targets);
}
