// Every copy and blit takes three steps: it reads the latest source bytes, resamples them if they are to
// change, and writes them. These functions dispatch that work to the GPU if an input is there, and else to
// the CPU. Thread: GPU, after txs_channel_begin.
#ifndef TXS_GPU_ENGINES_DISPATCH_H
#define TXS_GPU_ENGINES_DISPATCH_H

#include "gpu/engines/image.h"
#include "gpu/texture/cache.h"

static inline const struct txs_log *txs_channel_log(const struct txs_channel *channel)
{
    return txs_cache_of(channel)->context.log;
}

// The resample's positions count from the first of the source's lines. A fill reads no source, and then
// `from` is ignored.
enum txs_status txs_dispatch_resample(struct txs_channel *channel, const struct txs_lines *to,
                                      const struct txs_lines *from, struct txs_resample resample);

// The same from tightly packed rows of the host's memory, into lines that do not run backwards.
enum txs_status txs_dispatch_pixels(struct txs_channel *channel, const struct txs_lines *to,
                                    const uint8_t *pixels, struct txs_resample resample);

// These write guest lines from rows of the host's memory, and read them into such rows. Lines that are read
// must neither overlap nor have a negative pitch.
enum txs_status txs_dispatch_upload(struct txs_channel *channel, const struct txs_lines *to,
                                    const uint8_t *rows, int64_t pitch_B);
enum txs_status txs_dispatch_download(struct txs_channel *channel, uint8_t *rows,
                                      const struct txs_lines *from);

// Games send hundreds of constants and semaphores in a frame, each a short line within one mapping. This
// finds the guest memory of such a line, which txs_write_line then takes without further checks.
bool txs_find_short_line(struct txs_channel *channel, struct txs_range line, struct txs_range *backing);

// Allocates rows for work on the CPU, and logs a failure. The caller frees them.
enum txs_status txs_allocate_rows(const struct txs_channel *channel, uint64_t size_B, uint8_t **rows);

#endif
