// A host and a client for guest memory that keep their state a page at a time.
#ifndef TESTS_MEMORY_FAKES_H
#define TESTS_MEMORY_FAKES_H

#include "memory_tracking/memory.h"

#include <criterion/criterion.h>

#define PAGE_B ((uint64_t)TXS_GUEST_PAGE_B)

// Like a kernel, it refuses the request that would take it past its limit, after applying those before.
struct fake_host {
    struct txs_memory *memory;
    uint8_t *applied; // An enum txs_trap for each guest page.
    uint32_t page_count;
    uint32_t runs;
    uint32_t run_limit; // Zero: none.
    bool broken;        // Applies requests, and says that it failed.
    uint32_t calls;
    uint32_t requests;
};

// Whoever traps reads has newer bytes: a page that it opens is filled with FLUSHED_BYTE.
#define FLUSHED_BYTE 0x5a

struct fake_client {
    struct txs_memory_client base;
    struct txs_memory *memory;
    uint8_t *wanted; // An enum txs_trap for each guest page.
    enum txs_status failure;
    void (*while_waiting)(struct fake_client *client); // Runs once, without the lock.
    uint32_t accesses;
    struct txs_access last;
    struct txs_range invalidated;
};

void fake_host_start(struct fake_host *host, uint32_t page_count, uint32_t page_size_B, uint32_t max_runs);
void fake_host_stop(struct fake_host *host);

void fake_client_start(struct fake_client *client, struct txs_memory *memory, bool waits);
void fake_client_stop(struct fake_client *client);

// Needs the state lock, and does not commit.
void fake_client_want(struct fake_client *client, struct txs_range pages, enum txs_trap trap);

// Locks, wants `trap` on `count` ranges that are `step_B` apart, and commits.
enum txs_status protect_every(struct fake_client *client, struct txs_range first, uint64_t step_B,
                              uint32_t count, enum txs_trap trap);
void protect(struct fake_client *client, struct txs_range pages, enum txs_trap trap);

static inline struct txs_range pages_at(uint64_t first, uint64_t count)
{
    return (struct txs_range){first * PAGE_B, count * PAGE_B};
}

static inline bool same_range(struct txs_range a, struct txs_range b)
{
    return a.address == b.address && a.size_B == b.size_B;
}

// The library's malloc fails after so many more have succeeded on this thread. Negative: never.
extern _Thread_local int mallocs_left;

#endif
