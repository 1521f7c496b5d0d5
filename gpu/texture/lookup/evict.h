// Eviction keeps the cache within its budget, and the garbage collector frees what has died. Thread: GPU.
#pragma once

#include "gpu/texture/lookup/state.h"

// Writes back what a group owns. With `keeps_unsignalled`, bytes that have had no signal stay its own and
// are held in staging, so that a racing guest store still loses to the GPU's write.
enum txs_status txs_group_write_back(struct txs_finder *finder, struct txs_group *group,
                                     bool keeps_unsignalled);

// Evicts until the storages take no more than this, or until all that remain are in use.
enum txs_status txs_evict_down_to(struct txs_finder *finder, uint64_t target_B);

// Evicts until the budget has room for `size_B`, or until all that remain are in use.
enum txs_status txs_evict_for(struct txs_finder *finder, uint64_t size_B);

// Looks at some of the groups, others each frame, and frees those that have died.
enum txs_status txs_collect_garbage(struct txs_finder *finder);
