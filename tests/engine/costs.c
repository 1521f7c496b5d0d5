// What the cache must not do, by its counters.
#include "scene.h"

#define TARGET rgba8(0, 64, 64)
#define LARGE rgba8(0, 1024, 512)
#define FAR (2 * TXS_MIB)

SCENE(costs, only_a_signal_after_a_write_makes_a_fence)
{
    signal_guest();
    draw(TARGET);
    RUN(REF_BARRIER);
    cr_assert_eq(fake_stats(rig.fake).calls[CALL_FENCE], 0);
    signal_guest();
    signal_guest();
    ASSERT_COST(SIGNALS, ==, 3);
    ASSERT_COST(FENCES, ==, 1);
    cr_assert_eq(fake_stats(rig.fake).calls[CALL_FENCE], 1);
}

// At most eight of these loads fill a block. One without a fence could not be used again, and staging would
// grow.
SCENE(costs, each_full_block_of_staging_gets_a_fence_without_a_signal)
{
    for (uint32_t load = 0; load < 28; load++) {
        guest_writes(span(LARGE));
        sample(LARGE);
        cr_assert_geq(fake_stats(rig.fake).calls[CALL_FENCE], load / 8, "load %u", load);
    }
    ASSERT_COST(FENCES, <=, 4);
}

SCENE(costs, nothing_is_read_back_without_a_reader)
{
    for (int frame = 0; frame < 20; frame++) {
        draw(TARGET);
        signal_guest();
        sample(TARGET);
        guest_reads(bytes_at(FAR, PAGE_B));
        RUN(REF_FRAME);
    }
    assert_nothing_moved();
    cr_assert_eq(fake_stats(rig.fake).calls[CALL_DOWNLOAD], 0);
}

SCENE(costs, pages_with_nothing_to_flush_do_not_trap_reads)
{
    sample(rgba8(FAR, 64, 64));
    draw(TARGET);
    signal_guest();
    cr_assert_eq(txs_memory_trap(rig.guest.memory, 0), TXS_TRAP_ALL);
    guest_reads(span(TARGET));
    start_counting();
    guest_reads(bytes_at(0, rig.guest.size_B));
    ASSERT_COST(GUEST_READS, ==, 0);
    // The host's copy is still good.
    sample(TARGET);
    assert_nothing_moved();
}

static void play_frames(int count, bool reads)
{
    for (int frame = 0; frame < count; frame++) {
        draw(TARGET);
        signal_guest();
        if (reads)
            guest_reads(span(TARGET));
        RUN(REF_FRAME);
    }
}

SCENE(costs, prefetching_starts_and_stops_with_the_reads, .guest_thread = true)
{
    play_frames(4, true);
    start_counting();
    play_frames(5, true);
    ASSERT_COST(PREFETCHES, ==, 5);
    ASSERT_COST(READBACKS, ==, 5);
    play_frames(20, false);
    start_counting();
    play_frames(5, false);
    ASSERT_COST(READBACKS, ==, 0);
}

SCENE(costs, only_the_signal_before_the_read_prefetches, .guest_thread = true)
{
    for (int frame = 0; frame < 8; frame++) {
        if (frame == 3)
            start_counting();
        play_frames(9, false);
        play_frames(1, true);
    }
    ASSERT_COST(PREFETCHES, ==, 5);
    ASSERT_COST(READBACKS, ==, 5);
}

SCENE(costs, one_prefetch_takes_all_layers, .guest_thread = true)
{
    struct txs_texture_desc array = with_slices(rgba8(0, 64, 64), TXS_TARGET_2D_ARRAY, 6, 1);
    for (int frame = 0; frame < 8; frame++) {
        if (frame == 3)
            start_counting();
        for (uint32_t layer = 0; layer < array.layers; layer++)
            draw_to(whole(array, 0, layer));
        signal_guest();
        guest_reads(span(array));
    }
    ASSERT_COST(PREFETCHES, ==, 5);
    ASSERT_COST(READBACKS, ==, 5);
}

SCENE(costs, a_prefetch_serves_only_its_own_frame)
{
    play_frames(4, true);
    play_frames(20, false);
    guest_reads(span(TARGET));
    play_frames(1, false);
    draw(TARGET);
    gpu_reads(span(TARGET));
    check_all_memory();
}

static void read_with_later_frames_queued(void)
{
    struct txs_texture_desc exposure = pitch_rgba8(0, 64, 64);
    for (int frame = 0; frame < 6; frame++) {
        draw(exposure);
        signal_guest();
        fake_stall_after(rig.fake, fake_stats(rig.fake).calls[CALL_FENCE]);
        for (int later = 0; later < 2; later++) {
            draw(rgba8(FAR, 64, 64));
            signal_guest();
        }
        guest_reads(span(exposure));
        fake_stall_after(rig.fake, FAKE_NO_STALL);
    }
}

SCENE_AGAIN(costs, a_read_waits_for_no_later_frame, read_with_later_frames_queued, .guest_thread = true)
SCENE_AGAIN(costs, nor_does_it_without_prefetching, read_with_later_frames_queued, .guest_thread = true,
            .cache.disabled_shortcuts = TXS_SHORTCUT_PREFETCH)

SCENE(costs, a_small_read_takes_a_band_and_a_sweep_the_rest, .guest_thread = true)
{
    draw(LARGE);
    signal_guest();
    guest_reads(bytes_at(TXS_MIB, 4));
    ASSERT_COST(READ_BACK_B, <=, span(LARGE).size_B / 4);
    guest_reads(span(LARGE));
    ASSERT_COST(READBACKS, <=, 8);
    ASSERT_COST(READ_BACK_B, <=, span(LARGE).size_B * 3 / 2);
}

static void read_large_target(int frames, uint32_t places, uint64_t drift_B)
{
    for (int frame = 0; frame < frames; frame++) {
        draw(LARGE);
        signal_guest();
        for (uint32_t place = 0; place < places; place++)
            guest_reads(bytes_at((frame * drift_B + place * TXS_MIB / 2) % span(LARGE).size_B, 4));
    }
}

SCENE(costs, reads_that_wander_stay_small, .guest_thread = true)
{
    const uint64_t drift_B = 37 * PAGE_B;
    read_large_target(40, 1, drift_B);
    start_counting();
    read_large_target(20, 1, drift_B);
    ASSERT_COST(READ_BACK_B, <=, 20 * 320 * TXS_KIB);
    check_all_memory();
}

SCENE(costs, prefetching_shrinks_to_what_the_guest_still_reads, .guest_thread = true)
{
    draw(LARGE);
    signal_guest();
    guest_reads(span(LARGE));
    read_large_target(34, 2, 0);
    start_counting();
    read_large_target(4, 2, 0);
    ASSERT_COST(PREFETCHES, ==, 4);
    ASSERT_COST(READ_BACK_B, <=, span(LARGE).size_B / 2);
    check_all_memory();
}

SCENE(costs, a_guest_that_reads_everything_keeps_its_prefetch, .guest_thread = true)
{
    const struct txs_texture_desc target = rgba8(0, 512, 160);
    for (int frame = 0; frame < 37; frame++) {
        if (frame == 2)
            start_counting();
        draw(target);
        signal_guest();
        for (uint64_t at_B = 0; at_B < span(target).size_B; at_B += PAGE_B)
            guest_reads(bytes_at(at_B, PAGE_B));
    }
    ASSERT_COST(PREFETCHES, ==, 35);
    ASSERT_COST(READBACKS, ==, 35);
}

SCENE(costs, a_read_flushes_only_its_slice)
{
    struct txs_texture_desc array = with_slices(TARGET, TXS_TARGET_2D_ARRAY, 8, 1);
    draw_to((struct ref_output){.target = {array, .flags = TXS_ATTACHMENT_OVERWRITES}});
    signal_guest();
    guest_reads(bytes_at(3 * span(TARGET).size_B, 4));
    ASSERT_COST(READ_BACK_B, <=, span(TARGET).size_B);
}

SCENE(costs, a_level_that_is_all_due_is_read_in_one_call)
{
    struct txs_texture_desc array = with_slices(TARGET, TXS_TARGET_2D_ARRAY, 8, 1);
    draw_to((struct ref_output){.target = {array, .flags = TXS_ATTACHMENT_OVERWRITES}});
    signal_guest();
    RUN(REF_GUEST_READ, REF_BY_EXACT_CALL, span(array));
    cr_assert_eq(fake_stats(rig.fake).calls[CALL_DOWNLOAD], 1);
}

SCENE(costs, overwritten_bytes_are_not_read_back)
{
    draw(TARGET);
    signal_guest();
    RUN(REF_GUEST_WRITE, REF_BY_OVERWRITE, span(TARGET));
    draw(TARGET);
    gpu_writes(span(TARGET));
    check_all_memory();
    ASSERT_COST(READBACKS, ==, 0);
}

SCENE(costs, transient_targets_take_turns_without_moving_data, .fake.device_route = true)
{
    struct txs_texture_desc targets[] = {rgba8(0, 256, 256),
                                         texture(0, TXS_FORMAT_R16G16B16A16_SFLOAT, 100, 60),
                                         texture(0x8000, TXS_FORMAT_D32_SFLOAT, 200, 200)};
    for (size_t turn = 0; turn < 4 * REF_LENGTH(targets); turn++) {
        draw(targets[turn % REF_LENGTH(targets)]);
        sample(targets[turn % REF_LENGTH(targets)]);
        signal_guest();
    }
    assert_nothing_moved();
    check_all_memory();
}

SCENE(costs, a_whole_clear_loads_nothing)
{
    guest_writes(span(TARGET));
    RUN(REF_CLEAR, .clear = {{TARGET}, .width_px = 64, .height_px = 64, .bits = {1, 2, 3, 4}});
    sample(TARGET);
    assert_nothing_moved();
}

SCENE(costs, only_what_changed_is_uploaded)
{
    guest_writes(span(LARGE));
    sample(LARGE);
    ASSERT_COST(UPLOADED_B, ==, span(LARGE).size_B);
    start_counting();
    guest_writes(bytes_at(TXS_MIB + 100, 8));
    sample(LARGE);
    ASSERT_COST(UPLOADED_B, <=, span(LARGE).size_B / 16);
}

SCENE(costs, tiles_far_apart_in_a_band_are_reloaded_apart, .memory_B = 8 * TXS_MIB)
{
    const struct txs_texture_desc atlas = rgba8(0, 4096, 256);
    const uint64_t band_B = span(atlas).size_B / 2;
    guest_writes(span(atlas));
    sample(atlas);
    start_counting();
    for (uint64_t at = 0; at < 2 * band_B; at += band_B / 4)
        gpu_writes(bytes_at(at, 64));
    sample(atlas);
    ASSERT_COST(UPLOADED_B, <=, band_B / 8);
}

SCENE(costs, a_stale_slice_reloads_only_what_it_lost)
{
    draw(LARGE);
    draw(texture(0, TXS_FORMAT_R16_UNORM, 128, 128));
    sample(LARGE);
    ASSERT_COST(READ_BACK_B, <=, span(LARGE).size_B / 16);
    ASSERT_COST(UPLOADED_B, <=, span(LARGE).size_B / 16);
    check_all_memory();
}

static void rewrite_unchanged(int times)
{
    for (; times; times--) {
        RUN(REF_GUEST_WRITE, .range = span(TARGET), .seed = 1);
        sample(TARGET);
    }
}

SCENE(costs, bytes_rewritten_unchanged_are_not_uploaded)
{
    rewrite_unchanged(4);
    start_counting();
    rewrite_unchanged(3);
    ASSERT_COST(UPLOADS, ==, 0);
    ASSERT_COST(HASH_SKIPPED_B, ==, 3 * span(TARGET).size_B);
}

SCENE(costs, a_hash_skips_nothing_that_the_gpu_has_written)
{
    rewrite_unchanged(4);
    draw_to(corner(TARGET));
    signal_guest();
    start_counting();
    rewrite_unchanged(1);
    ASSERT_COST(UPLOADS, >, 0);
}

SCENE(costs, a_target_that_is_drawn_between_reloads_is_not_hashed)
{
    start_counting();
    for (int i = 0; i < 3; i++) {
        draw(TARGET);
        signal_guest();
        rewrite_unchanged(1);
    }
    ASSERT_COST(HASHED_B, ==, 0);
    rewrite_unchanged(2);
    ASSERT_COST(HASH_SKIPPED_B, ==, span(TARGET).size_B);
}

SCENE(costs, parts_of_a_texture_are_views_of_it)
{
    struct txs_texture_desc cube = with_slices(TARGET, TXS_TARGET_CUBE, 6, 4);
    sample(cube);
    start_counting();
    draw(slice_as(cube, 2, 3, TXS_FORMAT_R8G8B8A8_UNORM));
    draw(slice_as(cube, 0, 5, TXS_FORMAT_R32_UINT));
    sample(with_slices(TARGET, TXS_TARGET_2D_ARRAY, 6, 4));
    sample(cube);
    ASSERT_COST(GROUPS_CREATED, ==, 0);
    assert_nothing_moved();
}

SCENE(costs, a_parent_takes_in_its_children_on_the_gpu)
{
    struct txs_texture_desc cube = with_slices(TARGET, TXS_TARGET_CUBE, 6, 1);
    for (uint32_t face = 0; face < 6; face++)
        draw(slice_as(cube, 0, face, cube.format));
    sample(cube);
    ASSERT_COST(GROUPS_MERGED, ==, 6);
    ASSERT_COST(UPLOADS, ==, 0);
    ASSERT_COST(READBACKS, ==, 0);
    start_counting();
    for (uint32_t face = 0; face < 6; face++)
        draw(slice_as(cube, 0, face, cube.format));
    sample(cube);
    assert_nothing_moved();
    RUN(REF_FRAME);
    cr_assert_eq(txs_cache_counter(rig.cache, TXS_COUNT_LIVE_GROUPS), 1);
    check_all_memory();
}

SCENE(costs, texels_that_line_up_are_copied_as_images)
{
    struct txs_texture_desc blocks = texture(0, TXS_FORMAT_BC7_UNORM, 256, 256);
    draw(slice_as(blocks, 0, 0, TXS_FORMAT_R32G32B32A32_UINT));
    sample(blocks);
    ASSERT_COST(IMAGE_COPIES, ==, 1);
    ASSERT_COST(READBACKS, ==, 0);
    ASSERT_COST(UPLOADS, ==, 0);
}

SCENE(costs, the_byte_route_stays_on_the_gpu, .fake.device_route = true, .fake.decodes = true)
{
    draw(texture(0, TXS_FORMAT_R32G32B32A32_UINT, 64, 64));
    sample(rgba8(0, 256, 64));
    sample(texture(0, TXS_FORMAT_D16_UNORM, 512, 64));
    sample(texture(0, TXS_FORMAT_ASTC_4X4_UNORM, 256, 256));
    ASSERT_COST(DEVICE_ROUTES, >=, 3);
    ASSERT_COST(READBACKS, ==, 0);
}

SCENE(costs, copies_of_drawn_data_stay_on_the_gpu, .fake.device_route = true)
{
    struct txs_texture_desc second = rgba8(TXS_MIB, 64, 64), linear = pitch_rgba8(FAR, 64, 64);
    draw(TARGET);
    blit_slice(second, TARGET);
    copy_slice(linear, second);
    sample(second);
    sample(linear);
    ASSERT_COST(READBACKS, ==, 0);
    check_all_memory();
}

SCENE(costs, copies_of_guest_data_create_no_texture, .fake.device_route = true)
{
    struct txs_texture_desc linear = pitch_rgba8(FAR, 64, 64);
    guest_writes(span(linear));
    copy_slice(TARGET, linear);
    blit_slice(rgba8(TXS_MIB, 64, 64), TARGET);
    check_all_memory();
    ASSERT_COST(GROUPS_CREATED, ==, 0);
    assert_nothing_moved();
}

SCENE(costs, shortcuts_that_are_off_are_not_taken, .fake.device_route = true,
      .cache.disabled_shortcuts = TXS_SHORTCUT_ALL)
{
    rewrite_unchanged(4);
    play_frames(4, true);
    draw(TARGET);
    sample(texture(0, TXS_FORMAT_R32_UINT, 64, 64));
    ASSERT_COST(GROUPS_CREATED, ==, 2);
    ASSERT_COST(IMAGE_COPIES, ==, 0);
    ASSERT_COST(DEVICE_ROUTES, ==, 0);
    ASSERT_COST(HASHED_B, ==, 0);
    ASSERT_COST(PREFETCHES, ==, 0);
}

SCENE(costs, racing_accesses_are_counted)
{
    play_frames(1, false);
    draw(TARGET);
    guest_writes(bytes_at(0, 4));
    ASSERT_COST(LOST_STORES, ==, 1);
    ASSERT_COST(EARLY_FLUSHES, ==, 1);
    check_all_memory();
}

// Its last band has eight blocks, each a page of texels and a page of padding.
#define RAGGED rgba8(0, 128, 128 + 56)
#define PADDING_AT (0x10000 + PAGE_B)

SCENE(costs, a_ragged_last_band_is_one_run_of_pages, .max_runs = 1000)
{
    draw(RAGGED);
    signal_guest();
    cr_assert_eq(txs_memory_trap(rig.guest.memory, PADDING_AT), TXS_TRAP_ALL);
    start_counting();
    guest_reads(bytes_at(PADDING_AT, PAGE_B));
    guest_reads(bytes_at(PADDING_AT, PAGE_B));
    ASSERT_COST(GUEST_READS, ==, 1);
    assert_nothing_moved();
    guest_writes(bytes_at(PADDING_AT + 2 * PAGE_B, 8));
    ASSERT_OK(txs_cache_flush_all(rig.cache));
    start_counting();
    check_all_memory();
    ASSERT_COST(GUEST_READS, ==, 0);
}

SCENE(costs, padding_does_not_trap_reads_where_runs_are_free)
{
    draw(RAGGED);
    signal_guest();
    cr_assert_neq(txs_memory_trap(rig.guest.memory, PADDING_AT), TXS_TRAP_ALL);
}

SCENE(costs, padding_that_is_held_open_stays_open, .max_runs = 1000)
{
    ASSERT_OK(txs_memory_begin_access(rig.guest.memory, bytes_at(PADDING_AT, 8), TXS_ACCESS_READ));
    draw(RAGGED);
    signal_guest();
    cr_assert_neq(txs_memory_trap(rig.guest.memory, PADDING_AT), TXS_TRAP_ALL);
    ASSERT_OK(txs_memory_end_access(rig.guest.memory, bytes_at(PADDING_AT, 8), TXS_ACCESS_READ));
}
