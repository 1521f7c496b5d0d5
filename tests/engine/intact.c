// Slices that own all their bytes are redrawn, read and written back without a look at their runs.
#include "scene.h"

#define PADDED rgba8(0, 200, 150)
#define VOLUME with_slices(rgba8(0, 40, 20), TXS_TARGET_3D, 20, 1)
#define CUBE with_slices(rgba8(0, 128, 128), TXS_TARGET_CUBE, 6, 3)
#define ELSEWHERE_AT (2 * TXS_MIB)
#define LISTENED_B TXS_MIB

// How often each byte has been reported.
static uint8_t written[LISTENED_B];
static uint8_t written_back[LISTENED_B];

static void tally(uint8_t *counts, struct txs_range range)
{
    for (uint64_t at = range.address; at < txs_min64(txs_range_end(range), LISTENED_B); at++)
        counts[at]++;
}

static void gpu_wrote(void *user, struct txs_range range)
{
    (void)user;
    tally(written, range);
}

static void wrote_back(void *user, struct txs_range range)
{
    (void)user;
    tally(written_back, range);
}

#define LISTENS .cache.callbacks = {.gpu_wrote = gpu_wrote, .wrote_back = wrote_back}

static void draw_every_slice(struct txs_texture_desc desc)
{
    for (uint32_t level = 0; level < ref_level_count(&desc); level++)
        for (uint32_t slice = 0; slice < ref_slice_count(&desc, level); slice++)
            draw_to(whole(desc, level, slice));
}

static void assert_reported(const uint8_t *counts, const bool *is_texel, uint32_t times)
{
    for (uint64_t at = 0; at < LISTENED_B; at++)
        if (counts[at] != (is_texel[at] ? times : 0))
            cr_assert_fail("byte %#" PRIx64 " was reported %u times", at, counts[at]);
}

// The first draws take their bytes run by run, so their reports are the measure for the later ones.
static void redraw_and_flush(struct txs_texture_desc desc)
{
    static bool is_texel[LISTENED_B];
    uint64_t texels_B = 0;
    for (uint32_t level = 0; level < ref_level_count(&desc); level++) {
        struct txs_rect rect = ref_slice_box(&desc, level, 0).rect;
        texels_B += (uint64_t)rect.width_B * rect.height_el * ref_slice_count(&desc, level);
    }
    guest_writes(span(desc));
    draw_every_slice(desc);
    uint64_t reported_B = 0;
    for (uint64_t at = 0; at < LISTENED_B; at++)
        reported_B += is_texel[at] = written[at];
    cr_assert(reported_B == texels_B && texels_B < span(desc).size_B);

    gpu_reads(span(desc));
    draw_every_slice(desc);
    assert_reported(written, is_texel, 2);
    start_counting();
    check_all_memory();
    assert_reported(written_back, is_texel, 1);
    ASSERT_COST(WRITTEN_BACK_B, ==, texels_B);
}

SCENE_EVERYWHERE(intact, a_padded_plane_reports_just_its_texels, LISTENS)
{
    redraw_and_flush(PADDED);
}

SCENE_EVERYWHERE(intact, a_volume_reports_just_its_texels, LISTENS)
{
    redraw_and_flush(VOLUME);
}

SCENE_EVERYWHERE(intact, a_cube_reports_just_its_texels, LISTENS)
{
    redraw_and_flush(CUBE);
}

SCENE_EVERYWHERE(intact, an_alias_follows_each_redraw)
{
    const struct txs_texture_desc alias = texture(0, TXS_FORMAT_R32G32_UINT, 100, 150);
    const struct txs_texture_desc wider = rgba8(0, 208, 150);
    guest_writes(span(PADDED));
    for (uint32_t round = 0; round < 3; round++) {
        draw(PADDED);
        sample(alias);
        sample(wider);
        copy_slice(rgba8(ELSEWHERE_AT, 200, 150), PADDED);
    }
    check_all_memory();
}

SCENE_EVERYWHERE(intact, a_volume_keeps_what_one_slice_has_lost_or_not_signalled)
{
    const struct txs_texture_desc volume = VOLUME;
    guest_writes(span(VOLUME));
    draw_every_slice(VOLUME);
    gpu_writes(bytes_at(ref_slice_box(&volume, 0, 5).address - REF_BASE, 4));
    signal_guest();
    draw_to(whole(VOLUME, 0, 18));
    guest_reads(bytes_at(0, span(VOLUME).size_B / 2));
    sample(VOLUME);
    check_all_memory();
}

// A slice that is written back whole keeps its runs, dormant. Whatever happens next, they must not count.
static void flush_then(struct txs_texture_desc desc, void (*disturb)(struct txs_texture_desc desc))
{
    guest_writes(span(desc));
    for (uint32_t round = 0; round < 3; round++) {
        draw_every_slice(desc);
        check_all_memory();
        disturb(desc);
        gpu_reads(span(desc));
        sample(desc);
        check_all_memory();
    }
}

static void store_to_start(struct txs_texture_desc desc)
{
    guest_writes(bytes_at(span(desc).address + 8, 100));
}

static void write_buffer(struct txs_texture_desc desc)
{
    gpu_writes(bytes_at(span(desc).address + 8, 100));
}

static void draw_to_corner(struct txs_texture_desc desc)
{
    store_to_start(desc);
    draw_to(corner(desc));
}

static void draw_to_alias(struct txs_texture_desc desc)
{
    draw(pitch_rgba8(span(desc).address, 32, 40));
}

static void let_it_die(struct txs_texture_desc desc)
{
    guest_writes(span(desc));
    for (uint32_t frame = 0; frame < 40; frame++)
        RUN(REF_FRAME);
    cr_assert_eq(txs_cache_counter(rig.cache, TXS_COUNT_LIVE_GROUPS), 0);
}

SCENE_EVERYWHERE(intact, a_flushed_slice_owns_nothing_until_its_next_draw)
{
    void (*const disturbances[])(struct txs_texture_desc) = {let_it_die, store_to_start, write_buffer,
                                                             draw_to_corner, draw_to_alias};
    for (size_t i = 0; i < TXS_LENGTH(disturbances); i++) {
        flush_then(PADDED, disturbances[i]);
        flush_then(VOLUME, disturbances[i]);
    }
}

// Returns the last page of the gap after a cube's first face.
static struct txs_range page_in_gap(void)
{
    const struct txs_texture_desc cube = CUBE;
    uint64_t at = ref_slice_box(&cube, 0, 1).address - REF_BASE - PAGE_B;
    cr_assert_lt(ref_slice_box(&cube, cube.levels - 1, 0).address - REF_BASE, at);
    return bytes_at(at, PAGE_B);
}

SCENE(intact, a_cube_is_protected_and_opened_by_one_request_each, .max_runs = 1000)
{
    draw_every_slice(CUBE);
    uint32_t before = rig.guest.request_count;
    signal_guest();
    cr_assert_eq(rig.guest.request_count - before, 1);
    cr_assert_eq(txs_memory_trap(rig.guest.memory, page_in_gap().address), TXS_TRAP_ALL);
    before = rig.guest.request_count;
    RUN(REF_GUEST_READ, .range = span(CUBE), .manner = REF_BY_EXACT_CALL);
    cr_assert_eq(rig.guest.request_count - before, 1);
    check_all_memory();
}

SCENE_EVERYWHERE(intact, a_gap_between_layers_stays_the_guests, .max_runs = 1000)
{
    const struct txs_texture_desc lodger = pitch_rgba8(page_in_gap().address, 32, 32);
    for (uint32_t round = 0; round < 2; round++) {
        draw_every_slice(CUBE);
        signal_guest();
        start_counting();
        guest_writes(page_in_gap());
        guest_reads(page_in_gap());
        ASSERT_COST(READBACKS, ==, 0);
        sample(lodger);
    }
    check_all_memory();
}

SCENE(intact, a_held_gap_is_not_protected, .max_runs = 1000)
{
    ASSERT_OK(txs_memory_begin_access(rig.guest.memory, page_in_gap(), TXS_ACCESS_WRITE));
    draw_every_slice(CUBE);
    signal_guest();
    cr_assert_eq(txs_memory_trap(rig.guest.memory, page_in_gap().address), TXS_TRAP_NONE);
    ASSERT_OK(txs_memory_end_access(rig.guest.memory, page_in_gap(), TXS_ACCESS_WRITE));
    check_all_memory();
}
