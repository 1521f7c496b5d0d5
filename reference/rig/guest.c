#include "guest.h"

#include "support/base.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct access {
    struct txs_range range;
    uint32_t flags;
    uint8_t *bytes;
};

static bool protect(void *user, const struct txs_protection *requests, uint32_t count)
{
    struct guest *guest = user;
    pthread_mutex_lock(&guest->lock);
    guest->request_count += count;
    for (uint32_t i = 0; i < count; i++) {
        struct txs_range range = requests[i].range;
        bool valid =
            (range.address | range.size_B) % guest->page_size_B == 0 && txs_range_fits(range, guest->size_B);
        if (verdict_check(guest->verdict, valid, "protection of other than whole pages of memory"))
            memset(guest->traps + range.address / guest->page_size_B, (int)requests[i].trap,
                   range.size_B / guest->page_size_B);
    }
    pthread_mutex_unlock(&guest->lock);
    return true;
}

enum txs_status guest_open(struct guest *guest, struct txs_memory_params params, bool use_tracker,
                           struct verdict *verdict)
{
    *guest = (struct guest){.size_B = params.size_B,
                            .page_size_B = params.page_size_B ? params.page_size_B : TXS_GUEST_PAGE_B,
                            .verdict = verdict,
                            .is_alone = true};
    pthread_mutex_init(&guest->lock, NULL);
#if RIG_HAS_TRACKER
    if (use_tracker) {
        TXS_TRY(txs_tracker_create(&(struct txs_tracker_params){.page_size_B = params.page_size_B,
                                                                .size_B = params.size_B,
                                                                .log = params.log},
                                   &guest->tracker));
        guest->memory = txs_tracker_memory(guest->tracker);
        guest->bytes = txs_tracker_guest_view(guest->tracker);
        guest->unprotected = txs_tracker_host_view(guest->tracker);
        return TXS_OK;
    }
#endif
    (void)use_tracker;
    params.view = guest->unprotected = guest->bytes = ref_alloc(params.size_B);
    guest->traps = ref_alloc(params.size_B / guest->page_size_B);
    params.protect = protect;
    params.user = guest;
    return txs_memory_create(&params, &guest->memory);
}

void guest_close(struct guest *guest)
{
#if RIG_HAS_TRACKER
    txs_tracker_destroy(&guest->tracker);
#endif
    if (guest->traps) {
        for (uint64_t page = 0; page < guest->size_B / guest->page_size_B; page++)
            verdict_check(guest->verdict, !guest->traps[page], "page %" PRIu64 " traps with the cache gone",
                          page);
        txs_memory_destroy(&guest->memory);
        free(guest->traps);
        free(guest->bytes);
    }
    pthread_mutex_destroy(&guest->lock);
}

static void move(const struct guest *guest, const struct access *access, struct txs_range part)
{
    uint8_t *ours = access->bytes + (part.address - access->range.address),
            *theirs = guest->bytes + part.address;
    bool writes = access->flags & TXS_ACCESS_WRITE;
    memcpy(writes ? theirs : ours, writes ? ours : theirs, part.size_B);
}

static bool try_page(struct guest *guest, const struct access *access, struct txs_range part)
{
    pthread_mutex_lock(&guest->lock);
    enum txs_trap trap = guest->traps[part.address / guest->page_size_B];
    bool is_open = trap == TXS_TRAP_NONE || (trap == TXS_TRAP_WRITES && !(access->flags & TXS_ACCESS_WRITE));
    if (is_open)
        move(guest, access, part);
    pthread_mutex_unlock(&guest->lock);
    return is_open;
}

static enum txs_status announce(const struct guest *guest, struct txs_range range, uint32_t flags)
{
    enum txs_status status = txs_memory_access(guest->memory, range, flags, NULL);
    return status == TXS_NOT_MINE ? TXS_OK : status;
}

// Loads or stores as a CPU does, with a fault for each page that traps.
static enum txs_status run(struct guest *guest, const struct access *access, bool announced)
{
    if (guest->tracker) {
        move(guest, access, access->range);
        return TXS_OK;
    }
    for (uint64_t at = access->range.address, end; at < txs_range_end(access->range); at = end) {
        end = txs_min64(txs_round_up(at + 1, guest->page_size_B), txs_range_end(access->range));
        for (bool opened = announced; !try_page(guest, access, txs_range_between(at, end)); opened = true) {
            if (!verdict_check(guest->verdict, !opened || !guest->is_alone, "%#" PRIx64 " still traps", at))
                return TXS_ERR_ADDRESS;
            TXS_TRY(announce(guest, (struct txs_range){at, 1}, access->flags & TXS_ACCESS_WRITE));
        }
    }
    return TXS_OK;
}

static enum txs_status run_bracketed(struct guest *guest, const struct access *access)
{
    TXS_TRY(txs_memory_begin_access(guest->memory, access->range, access->flags));
    enum txs_status status = run(guest, access, true);
    // If ending the access fails, the range stays held.
    if (txs_memory_end_access(guest->memory, access->range, access->flags) != TXS_OK)
        TXS_TRY(txs_memory_end_access(guest->memory, access->range, access->flags));
    return status;
}

static enum txs_status run_in_manner(struct guest *guest, const struct access *access, enum ref_manner manner)
{
    bool writes = access->flags & TXS_ACCESS_WRITE;
    if (manner == REF_BY_FAULT)
        return run(guest, access, false);
    if (manner == REF_BY_BRACKET)
        return run_bracketed(guest, access);
    if (manner == REF_BY_INVALIDATE && writes) {
        TXS_TRY(txs_memory_invalidate(guest->memory, access->range));
        move(guest, access, access->range);
        return TXS_OK;
    }
    uint32_t promise = manner == REF_BY_OVERWRITE && writes ? TXS_ACCESS_OVERWRITE : TXS_ACCESS_EXACT;
    TXS_TRY(announce(guest, access->range, access->flags | promise));
    return run(guest, access, true);
}

enum txs_status guest_load(struct guest *guest, struct txs_range range, enum ref_manner manner, void *bytes)
{
    return run_in_manner(guest, &(struct access){range, TXS_ACCESS_READ, bytes}, manner);
}

enum txs_status guest_store(struct guest *guest, struct txs_range range, enum ref_manner manner,
                            const void *bytes)
{
    return run_in_manner(guest, &(struct access){range, TXS_ACCESS_WRITE, (uint8_t *)(uintptr_t)bytes},
                         manner);
}

enum txs_status guest_check_store(struct guest *guest, struct txs_range range, enum ref_manner manner)
{
    pthread_mutex_lock(&guest->lock);
    bool traps = guest->traps[range.address / guest->page_size_B] != TXS_TRAP_NONE;
    pthread_mutex_unlock(&guest->lock);
    if (!traps)
        return TXS_OK;
    if (manner == REF_BY_FAULT)
        return announce(guest, (struct txs_range){range.address, 1}, TXS_ACCESS_WRITE);
    return announce(guest, range, TXS_ACCESS_WRITE | TXS_ACCESS_EXACT);
}

void guest_finish_store(struct guest *guest, struct txs_range range, const void *bytes)
{
    memcpy(guest->bytes + range.address, bytes, range.size_B);
}
