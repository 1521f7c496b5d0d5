#include "gpu/texture/ownership/ownership.h"

#include "gpu/texture/layout/extents.h"
#include "gpu/texture/ownership/chunk.h"

enum txs_status txs_ownership_init(struct txs_ownership *ownership, struct txs_memory *memory,
                                   _Atomic uint64_t *overhead_B)
{
    uint64_t count = (txs_memory_params(memory)->size_B - 1) / TXS_CHUNK_B + 1;
    *ownership = (struct txs_ownership){
        .memory = memory, .clock = 1, .signal_gen = 1, .epoch = 1, .overhead_B = overhead_B};
    ownership->chunks = calloc(count, sizeof *ownership->chunks);
    ownership->chunk_count = ownership->chunks ? count : 0;
    return ownership->chunks ? TXS_OK : TXS_ERR_NO_MEMORY;
}

void txs_ownership_destroy(struct txs_ownership *ownership)
{
    for (uint64_t i = 0; i < ownership->chunk_count; i++)
        free(ownership->chunks[i].runs.items);
    free(ownership->chunks);
}

static uint64_t run_gen(const struct txs_run *run)
{
    assert(run->owner);
    return txs_max64(run->gen, run->owner->whole_gen);
}

static bool is_dormant(const struct txs_run *run)
{
    return run->owner->dormant_B != 0;
}

static bool run_needs_flush(const struct txs_run *run)
{
    return txs_handle_needs_flush(run->owner) && run->served_gen != run->owner->signalled.gen;
}

static txs_page_mask pages_between(uint32_t begin_B, uint32_t end_B)
{
    return (txs_page_mask)((2U << (end_B - 1) / TXS_GUEST_PAGE_B) - (1U << begin_B / TXS_GUEST_PAGE_B));
}

struct txs_page_masks txs_ownership_traps_locked(const struct txs_ownership *ownership, uint64_t chunk)
{
    struct txs_page_masks traps = {.writes = ownership->chunks[chunk].watched};
    TXS_EACH (run, &ownership->chunks[chunk].runs)
        if (run_needs_flush(run))
            traps.reads |= pages_between(run->begin_B, run->end_B);
    return traps;
}

// Returns the index of the first run that ends after an offset.
static uint32_t run_after(const struct txs_chunk *chunk, uint32_t offset_B)
{
    uint32_t low = 0;
    for (uint32_t high = chunk->runs.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (chunk->runs.items[middle].end_B > offset_B)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// Returns what an extent has in one chunk, as a run without an owner.
static struct txs_run piece_in(const struct txs_extent *extent, uint64_t chunk)
{
    struct txs_range part = txs_range_intersect(txs_extent_range(extent), txs_chunk_range(chunk));
    uint32_t begin_B = (uint32_t)(part.address % TXS_CHUNK_B);
    return (struct txs_run){.owner_offset_B = extent->offset_B + (part.address - extent->address),
                            .begin_B = begin_B,
                            .end_B = begin_B + (uint32_t)part.size_B};
}

static struct txs_run trimmed(struct txs_run run, uint32_t begin_B, uint32_t end_B)
{
    begin_B = txs_max32(run.begin_B, begin_B);
    run.owner_offset_B += begin_B - run.begin_B;
    run.begin_B = begin_B;
    run.end_B = txs_min32(run.end_B, end_B);
    return run;
}

// Returns the span of a run, or of a gap between runs, that lies within a piece.
static struct txs_span span_of(struct txs_run run, struct txs_run piece, uint64_t chunk)
{
    return (struct txs_span){
        .extent = {piece.owner_offset_B + (run.begin_B - piece.begin_B), chunk * TXS_CHUNK_B + run.begin_B,
                   run.end_B - run.begin_B},
        .owner = run.owner,
        .owner_offset_B = run.owner_offset_B,
        .gen = run.owner ? run_gen(&run) : 0,
    };
}

static enum txs_status append(struct txs_spans *spans, struct txs_span span)
{
    if (!spans->count)
        return TXS_PUSH(spans, span);
    struct txs_span *last = &spans->items[spans->count - 1];
    if (last->owner == span.owner && last->gen == span.gen && last->extent.address != TXS_UNMAPPED &&
        last->extent.offset_B + last->extent.size_B == span.extent.offset_B &&
        last->extent.address + last->extent.size_B == span.extent.address &&
        (!span.owner || last->owner_offset_B + last->extent.size_B == span.owner_offset_B)) {
        last->extent.size_B += span.extent.size_B;
        return TXS_OK;
    }
    return TXS_PUSH(spans, span);
}

// Appends the bytes of a gap between runs whose pages were written after `since_gen`.
static enum txs_status query_gap(const struct txs_chunk *chunk, uint64_t index, struct txs_run piece,
                                 struct txs_run gap, uint64_t since_gen, struct txs_spans *spans)
{
    if (gap.begin_B >= gap.end_B)
        return TXS_OK;
    if (!since_gen || chunk->all_pages_gen > since_gen)
        return append(spans, span_of(gap, piece, index));
    for (uint32_t page = gap.begin_B / TXS_GUEST_PAGE_B; page * TXS_GUEST_PAGE_B < gap.end_B; page++) {
        struct txs_run part = trimmed(gap, page * TXS_GUEST_PAGE_B, (page + 1) * TXS_GUEST_PAGE_B);
        if (txs_page_gen(chunk, page) > since_gen)
            TXS_TRY(append(spans, span_of(part, piece, index)));
    }
    return TXS_OK;
}

static enum txs_status query_piece(const struct txs_chunk *chunk, uint64_t index, struct txs_run piece,
                                   uint64_t since_gen, struct txs_spans *spans)
{
    struct txs_run gap = piece;
    for (uint32_t i = run_after(chunk, piece.begin_B);
         i < chunk->runs.count && chunk->runs.items[i].begin_B < piece.end_B; i++) {
        struct txs_run run = trimmed(chunk->runs.items[i], piece.begin_B, piece.end_B);
        if (is_dormant(&run))
            continue;
        gap.end_B = run.begin_B;
        TXS_TRY(query_gap(chunk, index, piece, gap, since_gen, spans));
        if (run_gen(&run) > since_gen)
            TXS_TRY(append(spans, span_of(run, piece, index)));
        gap.begin_B = run.end_B;
    }
    gap.end_B = piece.end_B;
    return query_gap(chunk, index, piece, gap, since_gen, spans);
}

enum txs_status txs_ownership_query_locked(const struct txs_ownership *ownership,
                                           const struct txs_extents *extents, uint64_t since_gen,
                                           struct txs_spans *spans)
{
    assert(txs_holds_state_lock);
    TXS_EACH (extent, extents) {
        if (extent->address == TXS_UNMAPPED)
            TXS_TRY(TXS_PUSH(spans, (struct txs_span){.extent = *extent}));
        TXS_EACH_CHUNK (i, txs_extent_range(extent))
            if (!since_gen || ownership->chunks[i].gen > since_gen)
                TXS_TRY(query_piece(&ownership->chunks[i], i, piece_in(extent, i), since_gen, spans));
    }
    return TXS_OK;
}

bool txs_ownership_find_locked(const struct txs_ownership *ownership, struct txs_range range,
                               bool needs_flush, struct txs_span *span)
{
    assert(txs_holds_state_lock);
    const struct txs_extent extent = {0, range.address, range.size_B};
    TXS_EACH_CHUNK (index, range) {
        const struct txs_chunk *chunk = &ownership->chunks[index];
        struct txs_run piece = piece_in(&extent, index);
        for (uint32_t i = run_after(chunk, piece.begin_B);
             i < chunk->runs.count && chunk->runs.items[i].begin_B < piece.end_B; i++) {
            if (needs_flush ? !run_needs_flush(&chunk->runs.items[i]) : is_dormant(&chunk->runs.items[i]))
                continue;
            *span = span_of(trimmed(chunk->runs.items[i], piece.begin_B, piece.end_B), piece, index);
            return true;
        }
    }
    return false;
}

void txs_ownership_begin_locked(struct txs_ownership *ownership)
{
    ownership->reservation++;
}

// A write into guest memory can only cut runs, so it needs no room in a chunk that has none.
static enum txs_status reserve(struct txs_ownership *ownership, const struct txs_extents *extents,
                               bool only_cuts)
{
    TXS_EACH (extent, extents) {
        TXS_EACH_CHUNK (i, txs_extent_range(extent)) {
            struct txs_chunk *chunk = &ownership->chunks[i];
            if (only_cuts && !chunk->runs.count)
                continue;
            if (chunk->reservation != ownership->reservation)
                chunk->reserved = 0;
            chunk->reservation = ownership->reservation;
            // A piece adds its own run, and may cut another in two.
            chunk->reserved += 2;
            uint32_t capacity = chunk->runs.capacity;
            TXS_TRY(TXS_RESERVE(&chunk->runs, (uint64_t)chunk->runs.count + chunk->reserved));
            if (capacity != chunk->runs.capacity)
                *ownership->overhead_B += (chunk->runs.capacity - capacity) * sizeof *chunk->runs.items;
        }
    }
    return TXS_OK;
}

enum txs_status txs_ownership_reserve_locked(struct txs_ownership *ownership,
                                             const struct txs_extents *extents)
{
    return reserve(ownership, extents, false);
}

// Takes some bytes of a run from their owner, for the sake of `piece`.
static void lose_locked(struct txs_chunk *chunk, struct txs_run lost, struct txs_run piece)
{
    if (is_dormant(&lost)) {
        lost.owner->dormant_B -= lost.end_B - lost.begin_B;
        return;
    }
    txs_handle_lose_locked(lost.owner, lost.end_B - lost.begin_B);
    bool stays_in_place = piece.owner && piece.owner == lost.owner &&
                          piece.owner_offset_B - piece.begin_B == lost.owner_offset_B - lost.begin_B;
    if (!stays_in_place)
        atomic_store_explicit(&lost.owner->exclusive, false, memory_order_relaxed);
    if (!piece.gen)
        txs_chunk_mark_written(chunk, pages_between(lost.begin_B, lost.end_B), run_gen(&lost),
                               TXS_WRITER_TEXTURE);
}

// Every write clears stale writers. This takes a piece's bytes from the handles that owned them, which then
// never flush those bytes and keep all their others. A piece without an owner goes to guest memory: as a new
// write if it has a generation, and otherwise as a write-back.
static void clear_stale_writers_locked(struct txs_chunk *chunk, struct txs_run piece)
{
    struct txs_run *runs = chunk->runs.items;
    uint32_t first = run_after(chunk, piece.begin_B);
    uint32_t end = first;
    for (; end < chunk->runs.count && runs[end].begin_B < piece.end_B; end++)
        lose_locked(chunk, trimmed(runs[end], piece.begin_B, piece.end_B), piece);

    struct txs_run kept[3];
    uint32_t count = 0;
    if (first < end && runs[first].begin_B < piece.begin_B)
        kept[count++] = trimmed(runs[first], 0, piece.begin_B);
    if (piece.owner) {
        kept[count++] = piece;
        txs_handle_gain_locked(piece.owner, piece.end_B - piece.begin_B);
    }
    if (first < end && runs[end - 1].end_B > piece.end_B)
        kept[count++] = trimmed(runs[end - 1], piece.end_B, UINT32_MAX);
    assert(chunk->runs.count + count - (end - first) <= chunk->runs.capacity);
    if (count != end - first)
        memmove(runs + first + count, runs + end, (chunk->runs.count - end) * sizeof *runs);
    memcpy(runs + first, kept, count * sizeof *runs);
    chunk->runs.count += count - (end - first);
}

enum change {
    WRITE,
    RELEASE,
    RENEWAL,
};

// Updates the generations of some pages that a write has reached, and notifies their watches.
static void note_write_locked(struct txs_ownership *ownership, struct txs_chunk *chunk, txs_page_mask pages,
                              const struct txs_run *write)
{
    txs_chunk_mark_written(chunk, write->owner ? 0 : pages, write->gen, TXS_WRITER_BUFFER);
    txs_chunk_notify_locked(ownership, chunk, pages, write->gen, write->owner);
}

// After the owners of some pages have changed, this updates their generations, notifies their watches and
// queues their new protection.
static void settle_locked(struct txs_ownership *ownership, uint64_t index, txs_page_mask pages,
                          const struct txs_run *run, enum change change)
{
    if (!pages)
        return;
    struct txs_chunk *chunk = &ownership->chunks[index];
    if (change == WRITE)
        note_write_locked(ownership, chunk, pages, run);
    else if (change == RELEASE)
        txs_chunk_assume_held_stores_locked(ownership, index, pages);
    txs_memory_update_locked(ownership->memory, txs_chunk_range(index));
}

// Gives the extents the owner and the generations of `run`.
static void assign_locked(struct txs_ownership *ownership, const struct txs_extents *extents,
                          struct txs_run run, enum change change)
{
    assert(txs_holds_state_lock);
    uint64_t current = 0;
    txs_page_mask pages = 0;
    TXS_EACH (extent, extents) {
        TXS_EACH_CHUNK (i, txs_extent_range(extent)) {
            if (i != current) {
                settle_locked(ownership, current, pages, &run, change);
                current = i;
                pages = 0;
            }
            struct txs_run piece = piece_in(extent, i);
            piece.owner = run.owner;
            piece.gen = run.gen;
            piece.served_gen = run.served_gen;
            if (run.owner || ownership->chunks[i].runs.count)
                clear_stale_writers_locked(&ownership->chunks[i], piece);
            pages |= pages_between(piece.begin_B, piece.end_B);
        }
    }
    settle_locked(ownership, current, pages, &run, change);
}

void txs_ownership_take_locked(struct txs_ownership *ownership, const struct txs_extents *extents,
                               struct txs_handle *owner)
{
    assign_locked(ownership, extents, (struct txs_run){.owner = owner, .gen = ownership->clock}, WRITE);
}

void txs_ownership_announce_locked(struct txs_ownership *ownership, struct txs_range range,
                                   struct txs_handle *owner)
{
    assert(txs_holds_state_lock && owner->whole_gen == ownership->clock);
    const struct txs_run write = {.owner = owner, .gen = ownership->clock};
    TXS_EACH_CHUNK (i, range)
        note_write_locked(ownership, &ownership->chunks[i], txs_chunk_pages(i, range), &write);
}

void txs_ownership_renew_locked(struct txs_ownership *ownership, const struct txs_extents *extents,
                                struct txs_handle *owner, bool is_served)
{
    const struct txs_run run = {
        .owner = owner, .gen = owner->written.gen, .served_gen = is_served ? owner->signalled.gen : 0};
    assign_locked(ownership, extents, run, RENEWAL);
}

void txs_ownership_release_locked(struct txs_ownership *ownership, const struct txs_extents *extents)
{
    assign_locked(ownership, extents, (struct txs_run){0}, RELEASE);
}

void txs_ownership_release_dormant_locked(struct txs_ownership *ownership, struct txs_range range,
                                          const struct txs_handle *first, const struct txs_handle *last)
{
    assert(txs_holds_state_lock);
    TXS_EACH_CHUNK (i, range) {
        struct txs_chunk *chunk = &ownership->chunks[i];
        txs_page_mask all_pages = 0;
        TXS_EACH (run, &chunk->runs) {
            if ((uintptr_t)run->owner - (uintptr_t)first > (uintptr_t)last - (uintptr_t)first)
                continue;
            txs_page_mask pages = pages_between(run->begin_B, run->end_B);
            txs_chunk_mark_written(chunk, pages, run_gen(run), TXS_WRITER_TEXTURE);
            all_pages |= pages;
        }
        settle_locked(ownership, i, all_pages, NULL, RELEASE);
    }
}

void txs_ownership_drop_dormant_locked(struct txs_ownership *ownership, struct txs_range range,
                                       struct txs_handle *handle)
{
    assert(txs_holds_state_lock && !txs_handle_is_modified(handle));
    TXS_EACH_CHUNK (i, range) {
        struct txs_chunk *chunk = &ownership->chunks[i];
        uint32_t kept = 0;
        TXS_EACH (run, &chunk->runs) {
            if (run->owner == handle)
                handle->dormant_B -= run->end_B - run->begin_B;
            else
                chunk->runs.items[kept++] = *run;
        }
        chunk->runs.count = kept;
    }
}

// Says whether some extents are one that lies in a chunk without runs. Writing it changes no protection.
static bool is_small_and_unowned(const struct txs_ownership *ownership, const struct txs_extents *extents)
{
    const struct txs_extent *only = extents->items;
    return extents->count == 1 && only->address != TXS_UNMAPPED &&
           only->address % TXS_CHUNK_B + only->size_B <= TXS_CHUNK_B &&
           !ownership->chunks[only->address / TXS_CHUNK_B].runs.count;
}

enum txs_status txs_ownership_overwrite_locked(struct txs_ownership *ownership,
                                               const struct txs_extents *extents)
{
    if (is_small_and_unowned(ownership, extents)) {
        const struct txs_range range = txs_extent_range(extents->items);
        uint64_t index = range.address / TXS_CHUNK_B;
        note_write_locked(ownership, &ownership->chunks[index], txs_chunk_pages(index, range),
                          &(struct txs_run){.gen = ++ownership->clock});
        return TXS_OK;
    }
    txs_ownership_begin_locked(ownership);
    TXS_TRY(reserve(ownership, extents, true));
    ownership->clock++;
    txs_ownership_take_locked(ownership, extents, NULL);
    // This only opens pages. If it fails, they open when they fault.
    (void)txs_memory_commit_locked(ownership->memory);
    return TXS_OK;
}
