#include "gpu/texture/batch.h"

#include "gpu/texture/rows.h"
#include "gpu/texture/transfer.h"

#include <stdlib.h>

// A larger slice keeps the crew busy by itself.
#define LARGEST_SLICE_B (256 * TXS_KIB)
// The host GPU fetches one batch while the next is untiled.
#define BATCH_B (4 * TXS_MIB)
// With fewer slices, the carrier's own upload costs what the copies save.
#define LEAST_CARRIED 4

// A slice, and where its rows lie in staging.
struct item {
    struct txs_slice *slice;
    uint64_t offset_B;
    uint32_t upload_count; // Of the items that one upload takes, if this is their first.
    txs_object carrier;    // What that upload goes to. Zero: the slices, which are neighbours in a level.
};

struct batch {
    struct txs_cache *cache;
    struct item *items;
    uint32_t count;
    uint32_t part_count; // For the crew.
    uint64_t size_B;
    struct txs_staging staging;
};

static uint64_t slice_size_B(const struct txs_slice *slice)
{
    return txs_rect_size_B(txs_slice_rect(slice));
}

static enum txs_status load_alone(struct txs_cache *cache, struct txs_slice *slice)
{
    struct txs_surface surface = txs_slice_surface(slice, txs_slice_rect(slice));
    return txs_transfer_to_patch(cache, (struct txs_patch){slice, surface.rect}, &surface);
}

// Slices with the same key have rows of one format and width.
static uint64_t row_key(const struct txs_slice *slice)
{
    return (uint64_t)txs_slice_plane(slice)->width_B << 32 | slice->group->desc.format;
}

// Brings together what one upload can take. A storage's ID keeps the order the same from run to run.
static int by_rows(const void *a, const void *b)
{
    const struct txs_slice *first = *(struct txs_slice *const *)a;
    const struct txs_slice *second = *(struct txs_slice *const *)b;
    if (row_key(first) != row_key(second))
        return row_key(first) < row_key(second) ? -1 : 1;
    if (first->group != second->group)
        return first->group->storage < second->group->storage ? -1 : 1;
    return (first > second) - (first < second);
}

static uint32_t count_neighbours(struct txs_slice *const *slices, uint32_t most)
{
    most = txs_min32(most, (uint32_t)(BATCH_B / slice_size_B(*slices)));
    uint32_t count = 1;
    while (count < most && slices[count] == *slices + count && slices[count]->level == (*slices)->level)
        count++;
    return count;
}

static uint32_t count_carried(const struct txs_cache *cache, struct txs_slice *const *slices, uint32_t most)
{
    uint32_t room_el = txs_carrier_height_el(txs_slice_plane(*slices)->width_B);
    uint32_t count = 0;
    while (count < most && row_key(slices[count]) == row_key(*slices) &&
           txs_can_be_carried(cache, slices[count]) && txs_slice_plane(slices[count])->height_el <= room_el)
        room_el -= txs_slice_plane(slices[count++])->height_el;
    return count;
}

// Adds as many of the slices as one upload takes.
static void add_upload(struct batch *batch, struct txs_slice *const *slices, uint32_t most)
{
    struct item *first = &batch->items[batch->count];
    uint32_t count = count_neighbours(slices, most);
    txs_object carrier = 0;
    if (count == 1 && count_carried(batch->cache, slices, txs_min32(most, LEAST_CARRIED)) == LEAST_CARRIED)
        carrier = txs_carrier_for(batch->cache, *slices);
    if (carrier)
        count = count_carried(batch->cache, slices, most);

    batch->size_B = txs_round_up(batch->size_B, TXS_STAGING_ALIGNMENT_B);
    for (uint32_t i = 0; i < count; i++) {
        batch->items[batch->count++] = (struct item){.slice = slices[i], .offset_B = batch->size_B};
        batch->size_B += slice_size_B(slices[i]);
    }
    first->upload_count = count;
    first->carrier = carrier;
}

static void untile_part(void *argument, uint32_t part)
{
    const struct batch *batch = argument;
    uint64_t end = (uint64_t)batch->count * (part + 1) / batch->part_count;
    for (uint64_t i = (uint64_t)batch->count * part / batch->part_count; i < end; i++) {
        const struct item *item = &batch->items[i];
        struct txs_surface surface = txs_slice_surface(item->slice, txs_slice_rect(item->slice));
        txs_surface_untile(NULL, batch->staging.bytes + item->offset_B, surface.rect.width_B,
                           batch->cache->guest, &surface);
    }
}

static enum txs_status fill_staging(struct batch *batch)
{
    struct txs_cache *cache = batch->cache;
    TXS_TRY(txs_staging_acquire(cache, TXS_QUEUE_MAIN, TXS_BUFFER_UPLOAD, batch->size_B, &batch->staging));
    uint64_t start_ns = txs_now_ns();
    batch->part_count = txs_crew_parts(batch->size_B);
    TXS_TRY(txs_guest_enter(cache));
    txs_crew_run(cache->crew, batch->part_count, untile_part, batch);
    txs_guest_leave(cache);
    txs_count(cache, TXS_COUNT_UPLOAD_NS, txs_now_ns() - start_ns);
    txs_count(cache, TXS_COUNT_UPLOADS, batch->count);
    for (uint32_t i = 0; i < batch->count; i++)
        txs_count(cache, TXS_COUNT_UPLOADED_B, slice_size_B(batch->items[i].slice));
    return TXS_OK;
}

static enum txs_status upload_directly(const struct batch *batch, const struct item *first)
{
    struct txs_rect rect = txs_slice_rect(first->slice);
    struct txs_region to = txs_slice_region(first->slice, rect);
    struct txs_buffer_place from = txs_rows_place(&batch->staging, rect);
    to.slice_count = first->upload_count;
    from.offset_B += first->offset_B;
    return TXS_BACKEND(batch->cache, upload, &to, &from);
}

static enum txs_status upload_by_carrier(const struct batch *batch, const struct item *first)
{
    const struct item *end = first + first->upload_count;
    struct txs_rect rows = {.width_B = txs_slice_plane(first->slice)->width_B};
    for (const struct item *item = first; item < end; item++)
        rows.height_el += txs_slice_plane(item->slice)->height_el;
    struct txs_region carried = {.storage = first->carrier,
                                 .width_el = rows.width_B / first->slice->group->el_size_B,
                                 .height_el = rows.height_el,
                                 .slice_count = 1};
    struct txs_buffer_place from = txs_rows_place(&batch->staging, rows);
    from.offset_B += first->offset_B;
    TXS_TRY(TXS_BACKEND(batch->cache, upload, &carried, &from));

    for (const struct item *item = first; item < end; item++) {
        struct txs_region to = txs_slice_region(item->slice, txs_slice_rect(item->slice));
        carried.height_el = to.height_el;
        TXS_TRY(TXS_BACKEND(batch->cache, copy, &to, &carried));
        carried.y_el += to.height_el;
    }
    return TXS_OK;
}

static enum txs_status send(struct batch *batch)
{
    enum txs_status status = fill_staging(batch);
    for (const struct item *first = batch->items; status == TXS_OK && first < batch->items + batch->count;
         first += first->upload_count)
        status = first->carrier ? upload_by_carrier(batch, first) : upload_directly(batch, first);
    txs_staging_release(batch->cache, &batch->staging);
    return status;
}

static enum txs_status load_together(struct txs_cache *cache, struct txs_slice **slices, uint32_t count)
{
    struct item *items = malloc(count * sizeof *items);
    if (!items)
        return TXS_ERR_NO_MEMORY;
    qsort(slices, count, sizeof *slices, by_rows); // NOLINT(bugprone-sizeof-expression)
    enum txs_status status = TXS_OK;
    for (uint32_t done = 0; status == TXS_OK && done < count;) {
        struct batch batch = {.cache = cache, .items = items};
        while (done + batch.count < count && batch.size_B < BATCH_B)
            add_upload(&batch, slices + done + batch.count, count - done - batch.count);
        status = send(&batch);
        done += batch.count;
    }
    free(items);
    return status;
}

enum txs_status txs_batch_load(struct txs_cache *cache, struct txs_slices *slices)
{
    uint32_t count = 0;
    TXS_EACH (slice, slices) {
        bool joins = slices->count > 1 && slice_size_B(*slice) <= LARGEST_SLICE_B;
        if (joins)
            TXS_TRY(txs_transfer_only_untiles(cache, *slice, &joins));
        if (joins)
            slices->items[count++] = *slice;
        else
            TXS_TRY(load_alone(cache, *slice));
    }
    return count ? load_together(cache, slices->items, count) : TXS_OK;
}
