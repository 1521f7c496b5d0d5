// Stamping the GPU's writes to slices. Thread: GPU, with no lock held.
#ifndef TXS_TEXTURE_WRITE_H
#define TXS_TEXTURE_WRITE_H

#include "gpu/texture/transfer.h"

// Stamps whole slices, of one level each, which are up to date or about to be overwritten: after a failure,
// none has taken a byte.
enum txs_status txs_stamp(struct txs_cache *cache, const struct txs_subresource *targets, uint32_t count);

// Bracket commands that write a patch. Begin brings its slice up to date, unless `overwrites` says that they
// replace every bit and the patch is the whole slice. End takes their result, and stamps just the patch.
enum txs_status txs_patch_begin_write(struct txs_cache *cache, struct txs_patch patch, bool overwrites);
enum txs_status txs_patch_end_write(struct txs_cache *cache, struct txs_patch patch, enum txs_status status);

#endif
