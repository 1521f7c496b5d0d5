// Recording: a running host's traffic as a trace, which `texsync replay` reproduces. See docs/recording.md.
#ifndef TEXSYNC_RECORD_H
#define TEXSYNC_RECORD_H

#include <texsync/cache.h>

// What `texsync replay` accepts. A recording that reaches one of the first two ends there.
#define TXS_MAX_RECORDING_B (UINT64_C(256) << 20)
#define TXS_MAX_RECORDED_STATEMENTS (1U << 22)
#define TXS_MAX_RECORDED_MEMORY_B (UINT64_C(64) << 30)

struct txs_record_params {
    uint32_t struct_size;
    uint32_t reserved;
    // Takes the next whole lines of the trace; false ends the recording. It runs where the backend's main
    // queue is called, with no lock held, and must not call texsync.
    bool (*write)(void *user, const char *text, size_t size_B);
    void *user;
};

// Thread: GPU. Flushes every texture, and records from here on. A recording that fails logs why and ends;
// the cache carries on, and what has been written is a trace that replays.
TXS_API enum txs_status txs_record_start(struct txs_cache *cache, const struct txs_record_params *params);

// Thread: GPU, also after txs_cache_stop. Writes the rest, and returns what ended the recording early, or
// TXS_OK. No callback follows. Destroying the cache does the same. Once the cache has stopped, a last draw
// cannot be read back, and is left out.
TXS_API enum txs_status txs_record_stop(struct txs_cache *cache);

#endif
