#include "gpu/texture/layout/extents.h"

struct txs_extent txs_extents_at(const struct txs_extents *extents, uint64_t offset_B)
{
    uint32_t low = 0;
    for (uint32_t high = extents->count - 1; low < high;) {
        uint32_t middle = (low + high + 1) / 2;
        if (extents->items[middle].offset_B <= offset_B)
            low = middle;
        else
            high = middle - 1;
    }
    const struct txs_extent *extent = &extents->items[low];
    uint64_t skipped_B = offset_B - extent->offset_B;
    return (struct txs_extent){offset_B,
                               extent->address == TXS_UNMAPPED ? TXS_UNMAPPED : extent->address + skipped_B,
                               extent->size_B - skipped_B};
}

bool txs_extents_next_mapped(const struct txs_extents *extents, struct txs_range *offsets,
                             struct txs_range *range)
{
    for (range->address = TXS_UNMAPPED; range->address == TXS_UNMAPPED && offsets->size_B;) {
        struct txs_extent rest = txs_extents_at(extents, offsets->address);
        *range = (struct txs_range){rest.address, txs_min64(rest.size_B, offsets->size_B)};
        *offsets = txs_range_between(offsets->address + range->size_B, txs_range_end(*offsets));
    }
    return range->address != TXS_UNMAPPED;
}

static uint64_t end_offset_B(const struct txs_extents *extents)
{
    return extents->items[extents->count - 1].offset_B + extents->items[extents->count - 1].size_B;
}

bool txs_extents_equal(const struct txs_extents *a, uint64_t a_offset_B, const struct txs_extents *b,
                       uint64_t b_offset_B, uint64_t size_B)
{
    if (a_offset_B + size_B > end_offset_B(a) || b_offset_B + size_B > end_offset_B(b))
        return false;
    for (uint64_t done_B = 0; done_B < size_B;) {
        struct txs_extent in_a = txs_extents_at(a, a_offset_B + done_B);
        struct txs_extent in_b = txs_extents_at(b, b_offset_B + done_B);
        if (in_a.address != in_b.address)
            return false;
        done_B += txs_min64(in_a.size_B, in_b.size_B);
    }
    return true;
}

bool txs_extents_first_mapped(const struct txs_extents *extents, uint64_t offset_B, struct txs_extent *first)
{
    for (; offset_B < end_offset_B(extents); offset_B += first->size_B) {
        *first = txs_extents_at(extents, offset_B);
        if (first->address != TXS_UNMAPPED)
            return true;
    }
    return false;
}

struct txs_range txs_extents_hull(const struct txs_extents *extents)
{
    struct txs_range hull = {0};
    TXS_EACH (extent, extents)
        if (extent->address != TXS_UNMAPPED)
            hull = txs_range_hull(hull, txs_extent_range(extent));
    return hull;
}

enum txs_status txs_extents_copy(struct txs_extents *to, const struct txs_extents *from)
{
    TXS_TRY(TXS_RESERVE(to, from->count));
    for (to->count = 0; to->count < from->count; to->count++)
        to->items[to->count] = from->items[to->count];
    return TXS_OK;
}

static int by_address(const void *a, const void *b)
{
    uint64_t first = ((const struct txs_extent *)a)->address;
    uint64_t second = ((const struct txs_extent *)b)->address;
    return (first > second) - (first < second);
}

enum txs_status txs_extents_irregular(const struct txs_extents *extents, bool *irregular)
{
    *irregular = extents->items[0].address == TXS_UNMAPPED;
    if (extents->count <= 1)
        return TXS_OK;
    TXS_SCOPED struct txs_extents sorted = {0};
    TXS_TRY(txs_extents_copy(&sorted, extents));
    qsort(sorted.items, sorted.count, sizeof *sorted.items, by_address);
    for (uint32_t i = 1; i < sorted.count; i++)
        *irregular |= sorted.items[i].address == TXS_UNMAPPED ||
                      sorted.items[i].address < txs_range_end(txs_extent_range(&sorted.items[i - 1]));
    return TXS_OK;
}

bool txs_extents_locate(const struct txs_extents *extents, struct txs_extent mapped, uint64_t *start_B)
{
    TXS_EACH (extent, extents) {
        if (extent->address == TXS_UNMAPPED || mapped.address - extent->address >= extent->size_B)
            continue;
        *start_B = extent->offset_B + (mapped.address - extent->address) - mapped.offset_B;
        return true;
    }
    return false;
}
