// The stage loop keeps the bindings that its guards prove clean, and resolves the others. Thread: GPU.
#pragma once

#include "gpu/texture/binding/channel.h"

// Binds the enabled stages of a draw whose attachments are resolved. `quiet` says that nothing but the
// stages' own state has changed since the last draw.
enum txs_status txs_channel_bind_stages(struct txs_channel *channel, const struct txs_draw *draw, bool quiet);

// Says whether a draw has just the stages of the channel's last one.
bool txs_channel_has_stages(const struct txs_channel *channel, const struct txs_draw *draw);

// Creates the groups that a draw will sample, and binds nothing.
void txs_channel_foresee_stages(struct txs_channel *channel, const struct txs_draw *draw);
