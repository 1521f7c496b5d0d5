#include "gpu/texture/flush/access.h"

#include "gpu/texture/flush/flush.h"
#include "gpu/texture/flush/halt.h"
#include "gpu/texture/flush/interest.h"
#include "gpu/texture/flush/write_back.h"
#include "gpu/texture/group/write.h"
#include "gpu/texture/layout/extents.h"

// The first few accesses after a signal read back only their own blocks.
#define SMALL_FLUSHES 3

// A small flush beside the last suggests that far more are to come, and so counts for more than its cost.
// Once the costs add up to the slice, or to LEAST_WIDE_FLUSH_B, the next flush is that large.
#define SEQUENTIAL_FLUSH_B (4 * TXS_MIB)
#define LEAST_WIDE_FLUSH_B (8 * TXS_MIB)

// A fault costs as much as uploading this much, so a smaller texture is unprotected whole at its first store.
#define SMALL_TEXTURE_B (32 * TXS_KIB)

// A store beside unprotected pages unprotects this multiple of them, or past the limit the whole extent.
#define WIDENING_FACTOR 16
#define WIDENING_LIMIT_B (64 * TXS_KIB)

// After the guest has rewritten a whole texture, this many stores to either end each unprotect all of it.
#define TRUSTED_REWRITES 7

static struct txs_flush *flush_of(struct txs_memory_client *client)
{
    return TXS_CONTAINER(client, struct txs_flush, client);
}

static struct txs_page_masks traps_locked(struct txs_memory_client *client, uint64_t chunk)
{
    return txs_ownership_traps_locked(flush_of(client)->ownership, chunk);
}

// Returns how much to read back for an access, or zero for just its own blocks.
static uint64_t charge_flush(struct txs_slice *slice, struct txs_range range)
{
    struct txs_group *group = slice->group;
    bool is_sequential =
        group->accesses && range.address - group->accessed_address + TXS_CHUNK_B <= 2 * TXS_CHUNK_B;
    group->flush_credit_B = (group->accesses ? group->flush_credit_B : 0) +
                            (is_sequential ? SEQUENTIAL_FLUSH_B : TXS_FLUSH_COST_B);
    group->accessed_address = range.address;
    uint64_t slice_B = txs_rect_size_B(txs_slice_rect(slice));
    uint64_t credit_B = group->flush_credit_B;
    if (group->accesses++ < SMALL_FLUSHES || credit_B < txs_min64(slice_B, LEAST_WIDE_FLUSH_B))
        return txs_reaches_neighbours(slice, range) ? slice_B : 0;
    if (slice_B > credit_B)
        group->flush_credit_B = 0;
    return credit_B;
}

// Writes back a part of a readback. If that is all of it, the slice's neighbours there may come along.
static enum txs_status write_back_drops_lock(struct txs_flush *flush, struct txs_slice *slice,
                                             struct txs_readback *readback, struct txs_rect part,
                                             bool reading)
{
    uint64_t gen = flush->ownership->signal_gen;
    txs_count(flush->context, TXS_COUNT_EARLY_FLUSHES, txs_slice_is_unsignalled(flush->groups, slice));
    uint32_t count = txs_rect_contains(part, readback->rect)
                         ? txs_write_back_widen_locked(&slice, readback, gen, LEAST_WIDE_FLUSH_B)
                         : 1;
    for (uint32_t i = 0; reading && i < count; i++)
        txs_interest_note_locked(slice + i, part);
    enum txs_status status = txs_write_back_drops_lock(flush, slice, count, readback, part, gen);
    txs_readback_release_locked(flush, readback);
    return status;
}

// A guest that reads a whole slice goes on to the next ones. Those that are in staging already are written
// back at once, which avoids their faults.
static enum txs_status flush_followers_drops_lock(struct txs_flush *flush, struct txs_group *group,
                                                  bool reading)
{
    uint64_t limit_B = txs_counter(flush->context, TXS_COUNT_WRITTEN_BACK_B) + LEAST_WIDE_FLUSH_B;
    for (struct txs_slice *slice = group->slices;
         slice < group->slices + group->slice_count && group->readbacks; slice++) {
        struct txs_readback *readback = slice->readback;
        if (!txs_handle_needs_flush(&slice->handle) || txs_slice_is_unsignalled(flush->groups, slice) ||
            !txs_readback_serves(readback, slice->handle.signalled.gen, txs_slice_rect(slice)) ||
            readback->number > flush->context->timeline.passed)
            continue;
        if (txs_counter(flush->context, TXS_COUNT_WRITTEN_BACK_B) + txs_rect_size_B(readback->rect) > limit_B)
            break;
        readback->references++;
        TXS_TRY(write_back_drops_lock(flush, slice, readback, readback->rect, reading));
    }
    return TXS_OK;
}

static enum txs_status flush_slice_drops_lock(struct txs_flush *flush, const struct txs_span *span,
                                              struct txs_range range, bool reading)
{
    struct txs_slice *slice = txs_slice_of(span->owner);
    struct txs_rect rect = txs_flush_rect_locked(flush, span, range, 0);
    bool is_prefetched = txs_readback_serves(slice->readback, slice->handle.signalled.gen, rect);
    bool is_on_trial = is_prefetched && txs_interest_is_on_trial_locked(slice);
    uint64_t least_B = is_prefetched && !is_on_trial ? 0 : charge_flush(slice, range);
    if (least_B)
        rect = txs_flush_rect_locked(flush, span, range, least_B);
    struct txs_slice *first = slice;
    uint32_t count = least_B ? txs_readback_widen_locked(flush, &first, rect, TXS_READ_SIGNALLED) : 1;

    struct txs_readback *readback;
    slice->group->ref_count++;
    enum txs_status status = txs_readback_signalled_drops_lock(flush, first, count, rect, &readback);
    if (readback) {
        if (count > 1)
            txs_readback_share_locked(flush, readback, TXS_READ_SIGNALLED);
        struct txs_rect part = is_on_trial ? rect : readback->rect;
        bool is_whole = txs_rect_contains(part, txs_slice_rect(slice));
        status = write_back_drops_lock(flush, slice, readback, part, reading);
        if (status == TXS_OK && is_whole)
            status = flush_followers_drops_lock(flush, slice->group, reading);
    }
    slice->group->ref_count--;
    return status;
}

// Looks from `span` on, and then from the start, where a signal may have armed another flush during a wait.
static bool find_next_to_flush_locked(const struct txs_flush *flush, struct txs_range range,
                                      struct txs_span *span)
{
    struct txs_range rest = txs_range_between(span->extent.address, txs_range_end(range));
    return txs_ownership_find_locked(flush->ownership, rest, true, span) ||
           txs_ownership_find_locked(flush->ownership, range, true, span);
}

// Flushes from a span on, until none in the range needs it.
static enum txs_status flush_from_drops_lock(struct txs_flush *flush, struct txs_span span,
                                             struct txs_range range, bool reading)
{
    struct txs_overtaken ours = {.pages = range};
    uint64_t furthest = span.extent.address;
    enum txs_status status;
    while ((status = flush_slice_drops_lock(flush, &span, range, reading)) == TXS_OK &&
           find_next_to_flush_locked(flush, range, &span)) {
        if (span.extent.address > furthest) {
            furthest = span.extent.address;
        } else if (!ours.prev) {
            // With the host GPU a frame behind, every try would be overtaken, so the next signals flush for
            // this guest.
            DL_APPEND(flush->overtaken, &ours);
        }
    }
    if (ours.prev)
        DL_DELETE(flush->overtaken, &ours);
    return status;
}

// Flushes until nothing in the range needs it, and has held the lock since it saw that.
static enum txs_status flush_signalled_drops_lock(struct txs_flush *flush, struct txs_range range,
                                                  const struct txs_access *access)
{
    struct txs_span span;
    if (!txs_ownership_find_locked(flush->ownership, range, true, &span))
        return TXS_OK;
    bool reading = !(access->flags & TXS_ACCESS_WRITE);
    uint64_t start_ns = txs_now_ns();
    enum txs_status status = flush_from_drops_lock(flush, span, range, reading);
    flush->device->last_stall =
        (struct txs_stall){.cause = reading ? TXS_STALL_GUEST_READ : TXS_STALL_GUEST_WRITE,
                           .address = access->bytes.address,
                           .duration_ns = txs_now_ns() - start_ns};
    return status;
}

// Takes the signalled bytes of a range from their slices without reading them back.
static enum txs_status discard_signalled_drops_lock(struct txs_flush *flush, struct txs_range range)
{
    txs_await_write_back_drops_lock(flush, range);
    for (struct txs_span span; txs_find_owned_locked(flush->groups, range, &span);) {
        struct txs_extents extents = txs_one_extent(&span.extent);
        if (span.gen <= flush->ownership->signal_gen)
            TXS_TRY(txs_ownership_overwrite_locked(flush->ownership, &extents));
        range = txs_range_between(span.extent.address + span.extent.size_B, txs_range_end(range));
    }
    return TXS_OK;
}

static enum txs_status make_current_drops_lock(struct txs_flush *flush, const struct txs_access *access)
{
    if (access->flags & TXS_ACCESS_OVERWRITE) {
        TXS_TRY(flush_signalled_drops_lock(
            flush, txs_range_between(access->pages.address, access->bytes.address), access));
        TXS_TRY(flush_signalled_drops_lock(
            flush, txs_range_between(txs_range_end(access->bytes), txs_range_end(access->pages)), access));
        TXS_TRY(discard_signalled_drops_lock(flush, access->bytes));
    }
    return flush_signalled_drops_lock(flush, access->pages, access);
}

// Returns how much of a watch's extent to open for a store to some of its pages.
static struct txs_range widen_within_locked(struct txs_flush *flush, struct txs_range pages,
                                            struct txs_watch *watch, struct txs_range extent)
{
    if (extent.size_B <= SMALL_TEXTURE_B || !txs_uses(flush->context, TXS_SHORTCUT_PARTIAL))
        return extent;
    uint64_t room_below_B = txs_range_between(extent.address, pages.address).size_B;
    uint64_t room_above_B = txs_range_between(txs_range_end(pages), txs_range_end(extent)).size_B;
    if (watch->rewrites_expected && (!room_below_B || !room_above_B)) {
        watch->rewrites_expected--;
        return extent;
    }
    uint64_t below_B = txs_ownership_open_beside_locked(flush->ownership, pages, true,
                                                        txs_min64(room_below_B, WIDENING_LIMIT_B));
    uint64_t above_B = txs_ownership_open_beside_locked(flush->ownership, pages, false,
                                                        txs_min64(room_above_B, WIDENING_LIMIT_B));
    bool is_sequential = below_B >= WIDENING_LIMIT_B || above_B >= WIDENING_LIMIT_B;
    watch->rewrites_expected = is_sequential ? TRUSTED_REWRITES : 0;
    // Stores that have come from below go on upwards, and the other way round: memcpy may run backwards.
    uint64_t up_B =
        below_B < WIDENING_LIMIT_B ? txs_min64(below_B * WIDENING_FACTOR, room_above_B) : room_above_B;
    uint64_t down_B =
        above_B < WIDENING_LIMIT_B ? txs_min64(above_B * WIDENING_FACTOR, room_below_B) : room_below_B;
    return txs_range_between(pages.address - down_B, txs_range_end(pages) + up_B);
}

// Returns the pages to open for a fault, so that a guest that rewrites a whole texture takes only a few.
static struct txs_range widen_locked(struct txs_flush *flush, struct txs_range pages)
{
    struct txs_range wide = pages;
    uint64_t chunk = pages.address / TXS_CHUNK_B;
    const struct txs_link *link;
    DL_FOREACH (txs_ownership_links_locked(flush->ownership, chunk), link) {
        if (!(link->pages & txs_chunk_pages(chunk, pages)))
            continue;
        // Unprotected pages count as written, which could cost a scaled slice its detail.
        if (txs_group_of(link) && txs_group_of(link)->has_detail)
            return pages;
        TXS_EACH (extent, &link->watch->extents) {
            if (extent->address == TXS_UNMAPPED ||
                !txs_range_intersect(txs_extent_range(extent), pages).size_B)
                continue;
            wide = txs_range_hull(wide,
                                  widen_within_locked(flush, pages, link->watch, txs_extent_range(extent)));
        }
    }
    uint32_t page_B = txs_memory_params(flush->context->memory)->page_size_B;
    return txs_range_between(txs_round_down(wide.address, page_B), txs_round_up(txs_range_end(wide), page_B));
}

// A cache that is being destroyed waits for the last guest to leave.
static void end_guest_call(struct txs_flush *flush)
{
    if (!--flush->guests && txs_health(flush->context) != TXS_OK)
        pthread_cond_broadcast(&flush->context->changed);
}

static enum txs_status on_access_drops_lock(struct txs_memory_client *client, const struct txs_access *access)
{
    struct txs_flush *flush = flush_of(client);
    bool writing = access->flags & TXS_ACCESS_WRITE;
    txs_count(flush->context, writing ? TXS_COUNT_GUEST_WRITES : TXS_COUNT_GUEST_READS, 1);
    flush->guests++;
    enum txs_status status = make_current_drops_lock(flush, access);
    // Whoever began the halt may not have opened the pages yet, and the guest is about to try again.
    if (status == TXS_ERR_CONTEXT_LOST || status == TXS_ERR_STOPPED) {
        txs_unlock(flush->context);
        txs_halt(flush, status);
        txs_lock(flush->context);
    }
    end_guest_call(flush);
    flush->exact_accesses += (access->flags & TXS_ACCESS_EXACT) != 0;
    if (status != TXS_OK && status != TXS_ERR_STOPPED)
        txs_fail(flush->context->log, status, "cannot flush for a guest access to 0x%" PRIx64 ": %s",
                 access->bytes.address, txs_status_text(status));
    if (status != TXS_OK || !writing)
        return status;

    struct txs_span span;
    txs_count(flush->context, TXS_COUNT_LOST_STORES,
              txs_ownership_find_locked(flush->ownership, access->bytes, false, &span));
    txs_ownership_open_pages_locked(flush->ownership, access->flags & TXS_ACCESS_EXACT
                                                          ? access->pages
                                                          : widen_locked(flush, access->pages));
    return TXS_OK;
}

static enum txs_status on_invalidate_drops_lock(struct txs_memory_client *client, struct txs_range range)
{
    struct txs_extent extent = {0, range.address, range.size_B};
    struct txs_extents extents = txs_one_extent(&extent);
    struct txs_flush *flush = flush_of(client);
    flush->guests++;
    txs_await_write_back_drops_lock(flush, range);
    end_guest_call(flush);
    return txs_ownership_overwrite_locked(flush->ownership, &extents);
}

struct txs_memory_client txs_flush_client(void)
{
    return (struct txs_memory_client){.traps = traps_locked,
                                      .access = on_access_drops_lock,
                                      .invalidate = on_invalidate_drops_lock,
                                      .waits = true};
}
