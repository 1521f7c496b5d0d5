// Ownership is kept in chunks of 64 KiB. ownership.c looks after their runs, and watch.c after the rest.
#pragma once

#include "gpu/texture/ownership/watch.h"

// A run is the bytes [begin_B, end_B) of a chunk that one write of a slice owns. If that slice is dormant,
// they belong to guest memory like the gaps between runs.
struct txs_run {
    struct txs_handle *owner;
    uint64_t gen;
    uint64_t served_gen; // If this is the owner's last signalled write, an early access has flushed the run.
    uint64_t owner_offset_B;
    uint32_t begin_B;
    uint32_t end_B;
};

struct txs_chunk {
    uint64_t gen; // This is the latest generation of its pages and runs.
    struct {
        TXS_ARRAY(struct txs_run);
    } runs; // They are in order, and do not overlap.
    struct txs_link *links;
    uint32_t reservation; // While this equals the ownership's, there is room for `reserved` more runs.
    uint32_t reserved;
    txs_page_mask watched; // Stores to these pages trap, because a group or a pool has a copy of them.
    // These record the latest write to all its pages at once, and to each alone. A large write sets only the
    // former.
    uint8_t writer; // enum txs_writer
    uint64_t all_pages_gen;
    uint8_t page_writers[TXS_CHUNK_PAGES];
    uint64_t page_gens[TXS_CHUNK_PAGES];
};

static inline uint64_t txs_page_gen(const struct txs_chunk *chunk, uint32_t page)
{
    return txs_max64(chunk->all_pages_gen, chunk->page_gens[page]);
}

static inline struct txs_range txs_chunk_range(uint64_t chunk)
{
    return (struct txs_range){chunk * TXS_CHUNK_B, TXS_CHUNK_B};
}

// Raises the generation of some pages' bytes in guest memory.
void txs_chunk_mark_written(struct txs_chunk *chunk, txs_page_mask pages, uint64_t gen,
                            enum txs_writer writer);

// Stores to pages that the host holds open cannot be seen, so this assumes one right after the present copy.
void txs_chunk_assume_held_stores_locked(struct txs_ownership *ownership, uint64_t index,
                                         txs_page_mask pages);

// Tells the watches on some pages of a write, except the writer's own. A write into guest memory has no
// writer.
void txs_chunk_notify_locked(struct txs_ownership *ownership, struct txs_chunk *chunk, txs_page_mask pages,
                             uint64_t gen, const struct txs_handle *writer);
