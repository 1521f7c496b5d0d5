#include "gpu/record/spaces.h"

// A list of them covers the whole space, holes included.
struct txs_recorded_mapping {
    uint64_t begin;
    uint64_t end;
    uint64_t backing; // Or TXS_UNMAPPED.
    enum txs_page_kind kind;
};

// An extent may span pages of both kinds. One that is being remapped is put right by the next call.
static enum txs_status add_extent(struct txs_recorded_mappings *mappings, struct txs_space *space,
                                  const struct txs_extent *extent)
{
    uint64_t end = extent->offset_B + extent->size_B;
    for (struct txs_recorded_mapping mapping = {.end = extent->offset_B}; mapping.end < end;) {
        struct txs_range backing;
        mapping = (struct txs_recorded_mapping){mapping.end, end, TXS_UNMAPPED, TXS_KIND_BLOCK_LINEAR};
        if (txs_space_lookup(space, mapping.begin, &backing, &mapping.kind) == TXS_OK) {
            mapping.end = txs_min64(end, mapping.begin + backing.size_B);
            mapping.backing = backing.address;
        }
        TXS_TRY(TXS_PUSH(mappings, mapping));
    }
    return TXS_OK;
}

static enum txs_status list_mappings(struct txs_recorded_mappings *mappings, struct txs_space *space)
{
    struct txs_extents extents = {0};
    enum txs_status status = txs_space_translate(space, (struct txs_range){0, TXS_SPACE_B}, &extents);
    TXS_EACH (extent, &extents)
        if (status == TXS_OK)
            status = add_extent(mappings, space, extent);
    free(extents.items);
    return status;
}

static uint64_t backing_at(const struct txs_recorded_mapping *mapping, uint64_t address)
{
    return mapping->backing == TXS_UNMAPPED ? TXS_UNMAPPED : mapping->backing + (address - mapping->begin);
}

static void record_changes(const struct txs_recorded_mappings *before,
                           const struct txs_recorded_mappings *now, struct txs_text *text)
{
    static const struct txs_recorded_mapping nothing = {0, TXS_SPACE_B, TXS_UNMAPPED, TXS_KIND_BLOCK_LINEAR};
    const struct txs_recorded_mapping *old = before->count ? before->items : &nothing;
    TXS_EACH (mapping, now) {
        for (uint64_t at = mapping->begin, end; at < mapping->end; at = end) {
            old += old->end == at;
            end = txs_min64(old->end, mapping->end);
            uint64_t backing = backing_at(mapping, at);
            if (backing == backing_at(old, at) && mapping->kind == old->kind)
                continue;
            if (backing == TXS_UNMAPPED)
                txs_text_print(text, "unmap 0x%" PRIx64 " 0x%" PRIx64 "\n", at, end - at);
            else
                txs_text_print(text, "map 0x%" PRIx64 " 0x%" PRIx64 " 0x%" PRIx64 "%s\n", at, backing,
                               end - at, mapping->kind == TXS_KIND_PITCH ? " kind=pitch" : "");
        }
    }
}

static uint32_t find_slot(struct txs_spaces *spaces, uint64_t serial)
{
    for (uint32_t i = 0; i < TXS_RECORDED_SPACES; i++)
        if (spaces->slots[i].serial == serial)
            return i;
    uint32_t index = spaces->next++ % TXS_RECORDED_SPACES;
    spaces->slots[index].serial = serial;
    spaces->slots[index].generation = 0;
    return index;
}

void txs_spaces_select(struct txs_spaces *spaces, struct txs_space *space, struct txs_text *text)
{
    uint32_t index = find_slot(spaces, txs_space_head(space)->serial);
    if (index != spaces->current)
        txs_text_print(text, "channel %u space=%u\n", index, index);
    spaces->current = index;
    if (!txs_spaces_have_moved(spaces, space))
        return;

    struct txs_recorded_space *slot = &spaces->slots[index];
    struct txs_recorded_mappings mappings = {0};
    slot->generation = txs_space_head(space)->generation;
    if (txs_text_check(text, list_mappings(&mappings, space), "list the mappings"))
        record_changes(&slot->mappings, &mappings, text);
    free(slot->mappings.items);
    slot->mappings = mappings;
}

bool txs_spaces_have_moved(const struct txs_spaces *spaces, const struct txs_space *space)
{
    return spaces->slots[spaces->current].generation != txs_space_head(space)->generation;
}

void txs_spaces_destroy(struct txs_spaces *spaces)
{
    for (uint32_t i = 0; i < TXS_RECORDED_SPACES; i++)
        free(spaces->slots[i].mappings.items);
}
