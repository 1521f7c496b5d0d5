// Guest memory, tracked by the library's Linux tracker or by a software page table of the host's own.
#ifndef RIG_GUEST_H
#define RIG_GUEST_H

#include "reference/step.h"
#include "verdict.h"

#include <pthread.h>
#include <texsync/tracker.h>

struct guest {
    struct txs_memory *memory;
    struct txs_tracker *tracker;
    uint8_t *bytes;       // With the tracker, these trap.
    uint8_t *unprotected; // The always-writable view.
    uint64_t size_B;
    uint32_t page_size_B;
    struct verdict *verdict;
    // The software page table. guest_load and guest_store hold its lock across the check and the access, so
    // the two are atomic, as in an MMU.
    pthread_mutex_t lock;
    uint8_t *traps;
    uint32_t request_count; // The library has asked for so many changes to it.
    bool is_alone; // No other thread closes pages, so one that is opened must stay open for the access.
};

// The parameters' view and callback are filled in.
enum txs_status guest_open(struct guest *guest, struct txs_memory_params params, bool use_tracker,
                           struct verdict *verdict);
void guest_close(struct guest *guest);

// Thread: any.
enum txs_status guest_load(struct guest *guest, struct txs_range range, enum ref_manner manner, void *bytes);
enum txs_status guest_store(struct guest *guest, struct txs_range range, enum ref_manner manner,
                            const void *bytes);

// A store to one page of the software page table, in the two steps that a JIT takes. The first returns once
// the page is open. The second stores without looking.
enum txs_status guest_check_store(struct guest *guest, struct txs_range range, enum ref_manner manner);
void guest_finish_store(struct guest *guest, struct txs_range range, const void *bytes);

#endif
