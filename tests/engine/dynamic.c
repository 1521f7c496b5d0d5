// Textures that the guest rewrites in every frame.
#include "scene.h"

#define VIDEO with_slices(rgba8(0, 200, 120), TXS_TARGET_2D, 1, 3)

enum {
    FRAMES = 100
};

static void end_frame(void)
{
    RUN(REF_FRAME);
}

static void play(struct txs_range rewritten, uint32_t frames)
{
    for (uint32_t frame = 0; frame < frames; frame++) {
        guest_writes(rewritten);
        sample(VIDEO);
        end_frame();
    }
}

static void start_playing(void)
{
    play(span(VIDEO), 8);
    cr_assert_eq(txs_memory_trap(rig.guest.memory, 0), TXS_TRAP_NONE);
    start_counting();
}

SCENE_EVERYWHERE(dynamic, most_frames_of_a_video_trap_no_store)
{
    start_playing();
    play(span(VIDEO), FRAMES);
    ASSERT_COST(PAGE_TESTS, <=, FRAMES / 10);
    ASSERT_COST(UPLOADS, ==, FRAMES * VIDEO.levels);
}

SCENE(dynamic, can_be_switched_off, .cache.disabled_shortcuts = TXS_SHORTCUT_DYNAMIC_TEXTURES)
{
    play(span(VIDEO), FRAMES);
    ASSERT_COST(PAGE_TESTS, ==, FRAMES);
}

SCENE_EVERYWHERE(dynamic, a_store_between_two_draws_of_a_frame_shows)
{
    start_playing();
    for (uint32_t draw = 0; draw < 3; draw++) {
        sample(VIDEO);
        guest_writes(bytes_at(draw * PAGE_B, 4));
    }
    sample(VIDEO);
}

SCENE(dynamic, a_decoder_may_hold_its_plane_open)
{
    ASSERT_OK(txs_memory_begin_access(rig.guest.memory, span(VIDEO), TXS_ACCESS_WRITE));
    for (uint32_t frame = 0; frame < 8; frame++) {
        ref_fill(rig.guest.bytes, span(VIDEO).size_B, frame + 1);
        ref_fill(rig.model.memory.bytes, span(VIDEO).size_B, frame + 1);
        sample(VIDEO);
        end_frame();
    }
    ASSERT_OK(txs_memory_end_access(rig.guest.memory, span(VIDEO), TXS_ACCESS_WRITE));
}

SCENE(dynamic, a_pool_entry_sees_each_frame)
{
    set_pool();
    write_header(POOL_AT, VIDEO);
    for (uint32_t frame = 0; frame < 8; frame++) {
        guest_writes(span(VIDEO));
        start_counting();
        bind_unchecked(NULL, 0);
        ASSERT_COST(UPLOADS, ==, VIDEO.levels);
        end_frame();
    }
    cr_assert_eq(txs_memory_trap(rig.guest.memory, 0), TXS_TRAP_NONE);
}

SCENE(dynamic, many_draws_in_a_frame_cost_few_needless_loads)
{
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        guest_writes(span(VIDEO));
        for (uint32_t draw = 0; draw < 4; draw++)
            sample(VIDEO);
        end_frame();
    }
    ASSERT_COST(UPLOADS, <=, (FRAMES + 2) * VIDEO.levels);
}

SCENE(dynamic, a_paused_video_is_soon_left_alone)
{
    start_playing();
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        if (frame == FRAMES / 2)
            start_counting();
        sample(VIDEO);
        end_frame();
    }
    assert_nothing_moved();
}

SCENE(dynamic, small_stores_soon_reload_only_their_part_again)
{
    const struct txs_range word = bytes_at(8 * PAGE_B, 4);
    start_playing();
    play(word, FRAMES / 2);
    start_counting();
    play(word, 1);
    ASSERT_COST(UPLOADED_B, <, span(VIDEO).size_B / 8);
}

SCENE_EVERYWHERE(dynamic, a_video_can_become_a_target)
{
    start_playing();
    guest_writes(span(VIDEO));
    sample_into(VIDEO, corner(VIDEO));
    sample(VIDEO);
    check_all_memory();
}
