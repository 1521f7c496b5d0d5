// What the cache of framebuffers (framebuffers.c) and the code that fills them (attachments.c) share.
#ifndef TXS_GPU_BACKEND_GL_FRAMEBUFFERS_H
#define TXS_GPU_BACKEND_GL_FRAMEBUFFERS_H

#include "gpu/backend_gl/context.h"
#include "support/table.h"

#define TXS_GL_DEPTH_SLOT TXS_MAX_COLOR_TARGETS // This is the last of the attachments.
#define TXS_GL_TARGET_SLOTS (TXS_GL_DEPTH_SLOT + 1)

// Each attachment is packed into one word, so that a draw with the same targets compares few bytes.
struct txs_gl_framebuffer_key {
    uint64_t attachments[TXS_GL_TARGET_SLOTS];
    struct txs_gl_framebuffer_options options;
};

struct txs_gl_framebuffer {
    struct txs_gl_framebuffer_key key;
    GLuint name; // It is zero if the set takes turns, or if the driver has refused it.
    bool takes_turns;
    uint32_t color_count; // No colour target lies past so many.
    GLuint views[TXS_GL_TARGET_SLOTS];
    struct txs_gl_framebuffer *prev, *next;
    UT_hash_handle hh;
};

// These are the arguments of txs_gl_bind_targets.
struct txs_gl_targets {
    const struct txs_binding *colors;
    uint32_t color_count;
    const struct txs_binding *depth;
};

// Returns NULL if the slot is empty.
static inline const struct txs_binding *txs_gl_target_at(const struct txs_gl_targets *targets, uint32_t index)
{
    const struct txs_binding *target = index == TXS_GL_DEPTH_SLOT     ? targets->depth
                                       : index < targets->color_count ? &targets->colors[index]
                                                                      : NULL;
    return target && target->object ? target : NULL;
}

static inline bool txs_gl_has_targets(const struct txs_gl_framebuffer_key *key)
{
    uint64_t any = 0;
    for (uint32_t i = 0; i < TXS_GL_TARGET_SLOTS; i++)
        any |= key->attachments[i];
    return any;
}

// Attaches a new set of targets, and leaves it bound if the driver takes it.
enum txs_status txs_gl_try_targets(struct txs_gl *gl, struct txs_gl_framebuffer *framebuffer,
                                   const struct txs_gl_targets *targets);

// Binds the shared framebuffer, with the targets of a set that takes turns in it.
enum txs_status txs_gl_take_turn(struct txs_gl *gl, struct txs_gl_framebuffer *framebuffer,
                                 const struct txs_gl_targets *targets);
void txs_gl_drop_shared_framebuffer(struct txs_gl_framebuffers *all);
void txs_gl_label_shared_framebuffer(const struct txs_gl *gl);

#endif
