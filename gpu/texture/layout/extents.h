// These pure functions answer questions about lists of extents that have no gaps between their offsets.
#pragma once

#include "memory_tracking/space.h"

static inline struct txs_range txs_extent_range(const struct txs_extent *extent)
{
    return (struct txs_range){extent->address, extent->size_B};
}

// Returns a list of just this extent, which it borrows.
static inline struct txs_extents txs_one_extent(struct txs_extent *extent)
{
    return (struct txs_extents){extent, 1, 1};
}

// Says whether two stretches of extents lead to the same guest memory.
bool txs_extents_equal(const struct txs_extents *a, uint64_t a_offset_B, const struct txs_extents *b,
                       uint64_t b_offset_B, uint64_t size_B);

// Finds the first extent that is no hole, from an offset on, and cuts it to start there.
bool txs_extents_first_mapped(const struct txs_extents *extents, uint64_t offset_B, struct txs_extent *first);

// Finds the offset among some extents at which something starts, given one of its mapped extents. The offset
// may have wrapped below zero.
bool txs_extents_locate(const struct txs_extents *extents, struct txs_extent mapped, uint64_t *start_B);

// Returns the range from the lowest backing address to the highest.
struct txs_range txs_extents_hull(const struct txs_extents *extents);

// Returns the rest of the extent that holds an offset.
struct txs_extent txs_extents_at(const struct txs_extents *extents, uint64_t offset_B);

// Loops over the stretches of guest memory that some offsets of the extents lead to.
// NOLINTBEGIN(bugprone-macro-parentheses): `range` is declared.
#define TXS_EACH_MAPPED(range, extents, offsets)                                                             \
    for (struct txs_range rest_ = (offsets), range; txs_extents_next_mapped(extents, &rest_, &range);)
// NOLINTEND(bugprone-macro-parentheses)
bool txs_extents_next_mapped(const struct txs_extents *extents, struct txs_range *offsets,
                             struct txs_range *range);

enum txs_status txs_extents_copy(struct txs_extents *to, const struct txs_extents *from);

// Says whether there is a hole, or a byte of guest memory that comes twice.
enum txs_status txs_extents_irregular(const struct txs_extents *extents, bool *irregular);
