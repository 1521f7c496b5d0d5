// These tile between rows and a surface, however that is scattered, and on several threads if it is large.
// The surface's addresses count from `memory`. Holes read as zero and drop writes.
#pragma once

#include "gpu/texture/layout/surface.h"
#include "support/thread_pool.h"

// Tiling this much would push its own start out of a core's cache, so it need not pass through that.
#define TXS_LEAST_UNCACHED_B (2 * TXS_MIB)

void txs_surface_untile(struct txs_thread_pool *threads, uint8_t *rows, int64_t pitch_B,
                        const uint8_t *memory, const struct txs_surface *from);
void txs_surface_tile(struct txs_thread_pool *threads, uint8_t *memory, const struct txs_surface *to,
                      const uint8_t *rows, int64_t pitch_B);

// Untiles into tight rows that only the host GPU will read.
void txs_surface_stream(struct txs_thread_pool *threads, uint8_t *rows, const uint8_t *memory,
                        const struct txs_surface *from);

// These do the same for a window's bytes in memory of their own.
void txs_window_untile(struct txs_thread_pool *threads, uint8_t *rows, int64_t pitch_B, const uint8_t *bytes,
                       const struct txs_window *from);
void txs_window_tile(struct txs_thread_pool *threads, uint8_t *bytes, const struct txs_window *to,
                     const uint8_t *rows, int64_t pitch_B);
