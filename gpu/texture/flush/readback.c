#include "gpu/texture/flush/readback.h"

#include "gpu/texture/device/fence.h"
#include "gpu/texture/group/slice.h"
#include "gpu/texture/layout/extents.h"
#include "gpu/texture/layout/rows.h"

// This is the most that one readback of neighbouring slices takes.
#define WIDENING_LIMIT_B (64 * TXS_MIB)

static uint64_t readback_size_B(const struct txs_readback *readback)
{
    return txs_rect_size_B(readback->rect) * readback->slice_count;
}

static enum txs_status create_locked(struct txs_flush *flush, struct txs_slice *first, uint32_t slice_count,
                                     struct txs_rect rect, uint64_t gen, struct txs_readback **readback)
{
    *readback = malloc(sizeof **readback);
    if (!*readback)
        return TXS_ERR_NO_MEMORY;
    **readback = (struct txs_readback){.first = first,
                                       .slice_count = slice_count,
                                       .rect = rect,
                                       .gen = gen,
                                       .frame = flush->context->frame,
                                       .references = 1};
    txs_count(flush->context, TXS_COUNT_READBACKS, 1);
    txs_count(flush->context, TXS_COUNT_READ_BACK_B, readback_size_B(*readback));
    return TXS_OK;
}

void txs_readback_release_locked(struct txs_flush *flush, struct txs_readback *readback)
{
    if (!readback || --readback->references)
        return;
    txs_staging_release_after(flush->device, &readback->staging, readback->number);
    free(readback);
}

void txs_slice_set_readback_locked(struct txs_flush *flush, struct txs_slice *slice,
                                   struct txs_readback *readback)
{
    if (readback)
        readback->references++;
    slice->group->readbacks += (uint32_t)(readback != NULL) - (slice->readback != NULL);
    txs_readback_release_locked(flush, slice->readback);
    slice->readback = readback;
}

static uint64_t needed_gen(const struct txs_slice *slice, enum txs_read_need need)
{
    return need == TXS_READ_SIGNALLED ? slice->handle.signalled.gen : slice->handle.written.gen;
}

static bool needs_readback(const struct txs_slice *slice, enum txs_read_need need)
{
    if (need == TXS_READ_PREFETCHED &&
        (!slice->interest_signals || !txs_rect_contains(slice->interest, txs_slice_rect(slice))))
        return false;
    return txs_handle_is_modified(&slice->handle) &&
           (need != TXS_READ_SIGNALLED || txs_handle_needs_flush(&slice->handle)) &&
           !txs_readback_serves(slice->readback, needed_gen(slice, need), txs_slice_rect(slice));
}

uint32_t txs_readback_widen_locked(const struct txs_flush *flush, struct txs_slice **first,
                                   struct txs_rect rect, enum txs_read_need need)
{
    struct txs_slice *last = *first;
    uint32_t slices = last->group->levels[last->level].slices;
    uint64_t most = WIDENING_LIMIT_B / txs_rect_size_B(txs_slice_rect(last));
    uint32_t count = 1;
    if (!txs_uses(flush->context, TXS_SHORTCUT_PARTIAL) || !txs_rect_contains(rect, txs_slice_rect(last)) ||
        !needs_readback(last, need))
        return count;
    for (; count < most && last->index + 1 < slices && needs_readback(last + 1, need); count++)
        last++;
    for (; count < most && (*first)->index && needs_readback(*first - 1, need); count++)
        (*first)--;
    return count;
}

void txs_readback_share_locked(struct txs_flush *flush, struct txs_readback *readback,
                               enum txs_read_need need)
{
    for (struct txs_slice *slice = readback->first; slice < readback->first + readback->slice_count; slice++)
        if (needs_readback(slice, need) && readback->gen >= needed_gen(slice, need))
            txs_slice_set_readback_locked(flush, slice, readback);
}

static enum txs_status download(struct txs_flush *flush, enum txs_queue queue, struct txs_readback *readback)
{
    TXS_TRY(txs_staging_acquire(flush->device, queue, TXS_BUFFER_DOWNLOAD, readback_size_B(readback),
                                &readback->staging));
    struct txs_region region = txs_slice_region(readback->first, readback->rect);
    region.slice_count = readback->slice_count;
    struct txs_buffer_place place = txs_rows_place(&readback->staging, readback->rect);
    return TXS_BACKEND(flush->device, download, queue, &place, &region);
}

enum txs_status txs_readback_latest(struct txs_flush *flush, struct txs_slice *first, uint32_t slice_count,
                                    struct txs_rect rect, struct txs_readback **readback)
{
    enum txs_status status = TXS_OK;
    txs_lock(flush->context);
    for (uint32_t i = 0; i < slice_count; i++)
        first[i].handle.exclusive = false;
    *readback = first->readback;
    bool in_staging = slice_count == 1 && txs_readback_serves(*readback, first->handle.written.gen, rect);
    if (in_staging)
        (*readback)->references++;
    else
        status = create_locked(flush, first, slice_count,
                               txs_uses(flush->context, TXS_SHORTCUT_PARTIAL) ? rect : txs_slice_rect(first),
                               flush->ownership->clock, readback);
    txs_unlock(flush->context);
    if (in_staging || status != TXS_OK)
        return status;

    status = download(flush, TXS_QUEUE_MAIN, *readback);
    (*readback)->number = txs_timeline_open(&flush->context->timeline);
    if (status != TXS_OK) {
        txs_lock(flush->context);
        txs_readback_release_locked(flush, *readback);
        txs_unlock(flush->context);
        *readback = NULL;
    }
    return status;
}

enum txs_status txs_readback_await(struct txs_flush *flush, struct txs_slice *slice,
                                   struct txs_readback *readback, enum txs_stall_cause cause)
{
    if (readback->number > flush->context->timeline.passed) {
        txs_count(flush->context, TXS_COUNT_GPU_STALLS, 1);
        TXS_TRY(txs_stall_until(flush->device, readback->number, cause, txs_group_address(slice->group)));
    }
    txs_lock(flush->context);
    txs_slice_set_readback_locked(flush, slice, readback);
    txs_unlock(flush->context);
    return TXS_OK;
}

struct download_job {
    struct txs_job job;
    struct txs_flush *flush;
    struct txs_readback *readback;
};

static enum txs_status run_download(struct txs_job *job, enum txs_queue queue)
{
    struct download_job *ours = TXS_CONTAINER(job, struct download_job, job);
    struct txs_flush *flush = ours->flush;
    TXS_TRY(download(flush, queue, ours->readback));
    enum txs_status status = txs_timeline_finish(&flush->context->timeline, queue);
    // The bytes may yet land, at a time that no sync number tells, so their place is never lent again.
    if (status != TXS_OK)
        ours->readback->staging.block = NULL;
    return status;
}

// A guest that comes before a prefetch has landed would only sleep. Meanwhile it can fetch the lines that it
// is about to tile into, and it often need not be woken afterwards.
static void warm_guest_memory(const struct txs_context *context, const struct txs_readback *readback)
{
    const struct txs_slice *last = readback->first + readback->slice_count - 1;
    struct txs_range offsets = txs_slices_offsets(readback->first, last, readback->rect);
    if (offsets.size_B >= TXS_LEAST_UNCACHED_B)
        return;
    TXS_EACH_MAPPED (range, &last->group->watch.extents, offsets)
        for (uint64_t at = range.address;
             at < txs_range_end(range) && context->timeline.passed < readback->number; at += TXS_CACHE_LINE_B)
            __builtin_prefetch(context->guest + at, 0, 2);
}

enum txs_status txs_readback_signalled_drops_lock(struct txs_flush *flush, struct txs_slice *first,
                                                  uint32_t slice_count, struct txs_rect rect,
                                                  struct txs_readback **readback)
{
    struct txs_group *group = first->group;
    uint64_t reloaded = group->reloaded;
    struct download_job download = {.flush = flush, .readback = first->readback};
    bool in_staging =
        slice_count == 1 && txs_readback_serves(download.readback, first->handle.signalled.gen, rect);
    *readback = NULL;
    if (in_staging) {
        download.readback->references++;
        download.job.after = download.readback->number;
    } else if (reloaded == TXS_RELOADING) {
        txs_wait_drops_lock(flush->context);
        return TXS_OK;
    } else {
        TXS_TRY(
            create_locked(flush, first, slice_count, rect, flush->ownership->signal_gen, &download.readback));
        download.job = (struct txs_job){.after = reloaded, .run = run_download};
        for (uint32_t i = 0; i < slice_count; i++)
            download.job.after = txs_max64(download.job.after, first[i].handle.signalled.sync_number);
    }

    download.job.is_patient = true;
    txs_unlock(flush->context);
    if (in_staging && flush->context->timeline.has_worker)
        warm_guest_memory(flush->context, download.readback);
    enum txs_status status =
        txs_timeline_run(&flush->context->timeline, &download.job, flush->context->params.timeout_ns);
    txs_lock(flush->context);
    if (status == TXS_OK && (in_staging || group->reloaded == reloaded))
        *readback = download.readback;
    else
        txs_readback_release_locked(flush, download.readback);
    return status;
}

const uint8_t *txs_readback_rows(const struct txs_readback *readback, const struct txs_slice *slice,
                                 struct txs_rect part)
{
    return readback->staging.bytes + (uint64_t)(slice - readback->first) * txs_rect_size_B(readback->rect) +
           txs_rows_offset_B(readback->rect, part, readback->rect.width_B);
}

uint8_t *txs_readback_tile(struct txs_flush *flush, const struct txs_readback *readback,
                           const struct txs_slice *slice, struct txs_rect part)
{
    struct txs_window window = txs_plane_window(txs_slice_plane(slice), part);
    uint8_t *bytes = malloc(window.size_B);
    if (bytes)
        txs_window_tile(flush->context->threads, bytes, &window, txs_readback_rows(readback, slice, part),
                        readback->rect.width_B);
    return bytes;
}
