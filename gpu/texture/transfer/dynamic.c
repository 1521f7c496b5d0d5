#include "gpu/texture/transfer/dynamic.h"

#include <texsync/scale.h>

// A texture is dynamic once it has been rewritten whole in so many frames in a row.
#define LEAST_FRAMES 3

// Every so many frames its pages are watched again, to see whether the guest still writes them.
#define PROBE_FRAMES 32

// Each further use within a frame would load it again, so one that has such uses must wait this long.
#define PENALTY_FRAMES 64

bool txs_reload_is_dynamic(const struct txs_context *context, const struct txs_slices *slices)
{
    struct txs_group *group = slices->items[0]->group;
    uint32_t frames_since = context->frame - group->reloaded_frame;
    bool was_unwatched = group->is_unwatched;
    bool was_stored_to = was_unwatched || group->watch.memory_gen > group->loaded_gen;
    bool is_rewrite = was_stored_to && slices->count == group->slice_count && !group->rendered &&
                      group->scale == TXS_SCALE_ONE && txs_uses(context, TXS_SHORTCUT_DYNAMIC_TEXTURES);
    if (was_unwatched && !frames_since)
        group->rewritten_frames = -PENALTY_FRAMES;
    else if (!is_rewrite || frames_since != 1)
        txs_note_partial_reload(group);
    else if (++group->rewritten_frames == LEAST_FRAMES + PROBE_FRAMES)
        group->rewritten_frames = 0;
    group->reloaded_frame = context->frame;
    return group->is_unwatched = group->rewritten_frames >= LEAST_FRAMES;
}
