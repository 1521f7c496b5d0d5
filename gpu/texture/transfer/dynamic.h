// A dynamic texture is one that the guest rewrites in every frame, such as a video's. Trapping those stores
// and protecting the pages again can cost more than the upload. So its pages stay open, and it simply counts
// as stale again once it has been loaded. Thread: GPU.
#pragma once

#include "gpu/texture/transfer/batch.h"

// Notes that some slices of a group are about to be reloaded, and says whether they stay unwatched.
bool txs_reload_is_dynamic(const struct txs_context *context, const struct txs_slices *slices);

// Notes that a reload has not had to upload all that it looked at.
static inline void txs_note_partial_reload(struct txs_group *group)
{
    if (group->rewritten_frames > 0)
        group->rewritten_frames = 0;
}
