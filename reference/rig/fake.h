// A backend whose GPU lags as far as the table allows, so that a missing wait cannot pass by luck.
//
// Commands run only when they are waited for, or by seeded chance, and read their sources only then. The
// worker queue sees what has run. New objects hold garbage. A breach of the table's contract goes to the
// verdict. Thread, for every call here: any.
#ifndef RIG_FAKE_H
#define RIG_FAKE_H

#include "command.h"

struct fake;

struct fake_params {
    bool device_route; // Storages have TXS_STORAGE_DEVICE_ROUTE.
    bool decodes;      // ASTC and compressed volumes have TXS_STORAGE_DECODED.
    bool loads_blocks; // Compressed storages have TXS_STORAGE_ONLY_LOADED.
    bool prefers_pump; // The backend has TXS_BACKEND_PREFERS_PUMP.
    uint64_t limit_B;  // Storages beyond this fail with TXS_ERR_NO_GPU_MEMORY. Default: no limit.
    uint64_t seed;     // Zero: the GPU never runs unasked.
};

struct fake *fake_open(const struct fake_params *params, bool has_worker, struct verdict *verdict);
struct gpu *fake_gpu(struct fake *fake);

struct fake_stats {
    uint64_t calls[CALL_COUNT];
    uint64_t main_downloads;
    uint64_t passed_fence;
    uint64_t storage_B; // Of those alive.
    uint64_t buffer_B;
    uint32_t objects;
    bool has_failed; // As fake_fail_call asked.
};

struct fake_stats fake_stats(struct fake *fake);

// Tells apart the objects that have had one ID in turn. Zero for an ID that is not in use.
uint64_t fake_serial(struct fake *fake, txs_object id);

// What a view or sampler was created with.
struct txs_view_desc fake_view(struct fake *fake, txs_object id);
struct txs_sampler_desc fake_sampler(struct fake *fake, txs_object id);

// Makes a buffer of the host's own, with the seed's bytes.
txs_object fake_host_buffer(struct fake *fake, uint64_t size_B, uint64_t seed);

// Its bytes, once all that is queued has run.
const uint8_t *fake_host_bytes(struct fake *fake, txs_object id);

// The GPU runs nothing past this fence, so waits for more time out. FAKE_NO_STALL lets it go on.
#define FAKE_NO_STALL UINT64_MAX
void fake_stall_after(struct fake *fake, uint64_t fence);

// Of the calls that can fail, the nth from now does. After TXS_ERR_CONTEXT_LOST, so do all later ones.
// Zero makes none fail.
void fake_fail_call(struct fake *fake, uint32_t nth, enum txs_status status);

// A gate holds the next such call, on its way out, until it is opened.
void fake_close_gate(struct fake *fake, enum call call, enum txs_queue queue);
void fake_await_gate(struct fake *fake);
void fake_open_gate(struct fake *fake);

#endif
