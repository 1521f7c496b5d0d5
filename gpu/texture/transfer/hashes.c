// Only reloads are hashed, so streaming pays nothing, and a slice whose hashes never match is left alone for
// longer and longer.
#include "gpu/texture/transfer/hashes.h"

#include "gpu/texture/transfer/plan.h"
#include "support/table.h"

#define LEAST_SLICE_B (16 * TXS_KIB)
#define LEAST_STRIP_HEIGHT_EL 32U
#define LONGEST_REST 64U
#define THREADED_LEAST_B TXS_MIB

// A strip is some whole bands.
struct txs_hashes {
    uint32_t rest;      // This many more reloads go unhashed.
    uint32_t last_rest; // This is the length of the previous rest.
    struct {
        uint64_t hash; // This hashes the guest bytes that the storage holds. It is zero if unknown.
        uint64_t fresh;
    } strips[];
};

static uint32_t strip_height_el(const struct txs_plane *plane)
{
    return txs_max32(txs_band_height_el(plane), LEAST_STRIP_HEIGHT_EL);
}

static struct txs_rect strip_rect(const struct txs_plane *plane, uint32_t strip)
{
    uint32_t y_el = strip * strip_height_el(plane);
    return (struct txs_rect){0, y_el, plane->width_B,
                             txs_min32(strip_height_el(plane), plane->height_el - y_el)};
}

// A strip is hashed in its tiled form, so it must not consist mostly of padding or of other slices.
static bool is_worth_hashing(const struct txs_transfer *transfer, const struct txs_slice *slice,
                             struct txs_rect stale)
{
    const struct txs_plane *plane = txs_slice_plane(slice);
    return txs_uses(transfer->context, TXS_SHORTCUT_HASH) && slice->current_gen &&
           stale.width_B == plane->width_B && txs_rect_size_B(stale) >= LEAST_SLICE_B &&
           txs_plane_window(plane, stale).size_B <= 2 * txs_rect_size_B(stale);
}

struct hash_job {
    const struct txs_plane *plane;
    struct txs_hashes *hashes;
    struct txs_rect stale;
    const uint8_t *bytes;
    uint64_t window_B;
    uint32_t first_strip;
};

static void hash_strip(void *argument, uint32_t part)
{
    const struct hash_job *job = argument;
    struct txs_rect rect = strip_rect(job->plane, job->first_strip + part);
    if (!txs_rect_contains(job->stale, rect))
        return;
    struct txs_window window = txs_plane_window(job->plane, rect);
    job->hashes->strips[job->first_strip + part].fresh =
        XXH3_64bits(job->bytes + (window.offset_B - job->window_B), window.size_B);
}

// Fills in the fresh hashes of the strips that lie wholly in the rectangle, if its bytes are in guest memory.
static enum txs_status hash_strips(struct txs_transfer *transfer, struct txs_slice *slice,
                                   struct txs_rect stale, uint32_t first, uint32_t count)
{
    struct txs_surface surface = txs_slice_surface(slice, stale);
    TXS_SCOPED_PLAN plan;
    TXS_TRY(txs_plan_make(transfer, &surface, &plan));
    struct hash_job job = {&surface.plane,       slice->hashes, stale, txs_plan_guest_bytes(transfer, &plan),
                           plan.window.offset_B, first};
    if (!job.bytes)
        return TXS_OK;

    uint64_t start_ns = txs_now_ns();
    TXS_TRY(txs_guest_enter(transfer->context));
    txs_thread_pool_run(
        txs_rect_size_B(stale) >= THREADED_LEAST_B ? transfer->context->threads : NULL,
        &(struct txs_shared_job){TXS_WORK_HASHING, count, txs_rect_size_B(stale), hash_strip, &job});
    txs_guest_leave(transfer->context);
    txs_count(transfer->context, TXS_COUNT_HASHED_B, txs_rect_size_B(stale));
    txs_count(transfer->context, TXS_COUNT_HASH_NS, txs_now_ns() - start_ns);
    return TXS_OK;
}

enum txs_status txs_hashes_filter(struct txs_transfer *transfer, struct txs_slice *slice,
                                  struct txs_rect stale, struct txs_rects *changed)
{
    const struct txs_plane *plane = txs_slice_plane(slice);
    uint32_t height_el = strip_height_el(plane);
    bool worth = is_worth_hashing(transfer, slice, stale);
    bool is_first = worth && !slice->hashes;
    if (is_first)
        slice->hashes = calloc(1, sizeof *slice->hashes + txs_div_up32(plane->height_el, height_el) *
                                                              sizeof *slice->hashes->strips);
    struct txs_hashes *hashes = slice->hashes;
    if (!hashes)
        return txs_rects_append(changed, stale);

    uint32_t first = stale.y_el / height_el;
    uint32_t end = txs_div_up32(stale.y_el + stale.height_el, height_el);
    if (worth && hashes->rest)
        hashes->rest--;
    else if (worth && !(is_first && slice->group->rendered)) // A draw would only make it forget them again.
        TXS_TRY(hash_strips(transfer, slice, stale, first, end - first));

    bool compared = false;
    bool matched = false;
    for (uint32_t strip = first; strip < end; strip++) {
        struct txs_range rows =
            txs_range_intersect((struct txs_range){(uint64_t)strip * height_el, height_el},
                                (struct txs_range){stale.y_el, stale.height_el});
        struct txs_rect rect = {stale.x_B, (uint32_t)rows.address, stale.width_B, (uint32_t)rows.size_B};
        uint64_t known = hashes->strips[strip].hash;
        uint64_t fresh = hashes->strips[strip].fresh;
        hashes->strips[strip].hash = fresh;
        hashes->strips[strip].fresh = 0;
        compared |= known && fresh;
        if (!known || known != fresh) {
            TXS_TRY(txs_rects_append(changed, rect));
            continue;
        }
        matched = true;
        txs_count(transfer->context, TXS_COUNT_HASH_SKIPPED_B, txs_rect_size_B(rect));
    }
    if (compared)
        hashes->rest = hashes->last_rest = matched ? 0 : txs_min32(hashes->last_rest * 4 + 1, LONGEST_REST);
    return TXS_OK;
}
