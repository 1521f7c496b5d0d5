// Flushing: writing what slices own back to guest memory, which then owns it.
#ifndef TXS_TEXTURE_FLUSH_H
#define TXS_TEXTURE_FLUSH_H

#include "gpu/texture/readback.h"

// Thread: any, with the state lock held. Writes the bytes of a landed readback that the slice still owns.
// Those written up to `gen` then belong to guest memory; later ones stay the slice's.
enum txs_status txs_write_back(struct txs_cache *cache, struct txs_slice *slice,
                               const struct txs_readback *readback, uint64_t gen);

// Thread: GPU, with no lock held, for both. They block. With TXS_STALL_EVICTION a slice keeps its unsignalled
// bytes, and the readback that holds them.
enum txs_status txs_flush_slice(struct txs_cache *cache, struct txs_slice *slice, enum txs_stall_cause cause);
enum txs_status txs_flush_range(struct txs_cache *cache, struct txs_range range);

// Whether an access reaches so far past a slice that its neighbours will be wanted too.
static inline bool txs_is_sweep(const struct txs_slice *slice, struct txs_range range)
{
    return range.size_B >= txs_rect_size_B(txs_slice_rect(slice)) + TXS_CHUNK_B;
}

// State lock held. The least rectangle of a slice around what it owns of a range; all of it for a large
// range.
struct txs_rect txs_slice_rect_in(struct txs_cache *cache, const struct txs_slice *slice,
                                  struct txs_range range);

// State lock held. Derives the protection of a slice's pages again.
void txs_slice_reprotect(struct txs_cache *cache, const struct txs_slice *slice);

// The cache as a client of guest memory.
struct txs_memory_client txs_cache_client(void);

#endif
