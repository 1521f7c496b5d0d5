// Draws that sample what they write, and the guest's barriers.
#include "scene.h"

#define SUBJECT rgba8(0, 64, 64)
#define OTHER rgba8(TXS_MIB, 64, 64)
#define FAR (2 * TXS_MIB)

SCENE_EVERYWHERE(feedback, each_draw_samples_a_snapshot_of_its_target)
{
    draw(SUBJECT);
    for (int i = 0; i < 3; i++) {
        sample_into(SUBJECT, corner(SUBJECT));
        RUN(REF_BARRIER);
    }
    ASSERT_COST(FEEDBACK_SNAPSHOTS, ==, 3);
    sample(SUBJECT);
    ASSERT_COST(FEEDBACK_SNAPSHOTS, ==, 3);
}

// The first draws leave cached bindings of both headers, which the loops must not take.
SCENE_EVERYWHERE(feedback, a_target_that_was_sampled_before_gets_a_snapshot_too)
{
    const struct txs_texture_desc targets[] = {SUBJECT, OTHER};
    set_pool();
    for (uint32_t i = 0; i < 2; i++) {
        draw(targets[i]);
        write_header(POOL_AT + i * TXS_DESCRIPTOR_SIZE_B, targets[i]);
    }
    for (uint32_t round = 0; round < 3; round++) {
        start_counting();
        for (uint32_t i = 0; i < 4; i++)
            draw_with((struct ref_draw){{{.header_index = i % 2}}, .stage_count = 1});
        ASSERT_COST(FEEDBACK_SNAPSHOTS, ==, 0);
        for (uint32_t i = 0; i < 2; i++)
            draw_with((struct ref_draw){
                {{.header_index = i}}, .outputs = {corner(targets[i])}, .stage_count = 1, .output_count = 1});
        ASSERT_COST(FEEDBACK_SNAPSHOTS, ==, 2);
    }
}

SCENE(feedback, other_slices_and_read_only_targets_need_no_snapshot)
{
    struct txs_texture_desc chain = with_slices(SUBJECT, TXS_TARGET_2D, 1, 4), top = chain;
    top.level_count = 1;
    sample_into(top, whole(chain, 1, 0));
    struct txs_texture_desc depth = texture(FAR, TXS_FORMAT_D32_SFLOAT, 64, 64);
    draw(depth);
    sample_into(depth, (struct ref_output){.target = {depth, .flags = TXS_ATTACHMENT_READ_ONLY}});
    ASSERT_COST(FEEDBACK_SNAPSHOTS, ==, 0);
}

SCENE_EVERYWHERE(feedback, a_level_that_is_drawn_from_a_new_mip_chain_needs_no_storage_of_its_own)
{
    struct txs_texture_desc chain = with_slices(SUBJECT, TXS_TARGET_2D, 1, 4), top = chain;
    top.level_count = 1;
    guest_writes(span(chain));
    sample_into(top, whole(slice_as(chain, 1, 0, chain.format), 0, 0));
    sample(chain);
    ASSERT_COST(GROUPS_CREATED, ==, 1);
    ASSERT_COST(IMAGE_COPIES, ==, 0);
}

SCENE(feedback, a_snapshot_is_refreshed_only_where_it_was_drawn_over)
{
    struct txs_texture_desc array = with_slices(SUBJECT, TXS_TARGET_2D_ARRAY, 8, 1);
    for (int i = 0; i < 3; i++) {
        start_counting();
        sample_into(array, corner(array));
    }
    ASSERT_COST(IMAGE_COPIED_B, <=, span(SUBJECT).size_B);
    ASSERT_COST(READBACKS, ==, 0);
}

SCENE(feedback, the_guests_barrier_makes_image_stores_visible)
{
    struct ref_output store = corner(SUBJECT);
    store.is_image = true;
    draw_to(store);
    uint64_t barriers = fake_stats(rig.fake).calls[CALL_BARRIER];
    RUN(REF_BARRIER);
    sample(SUBJECT);
    cr_assert_gt(fake_stats(rig.fake).calls[CALL_BARRIER], barriers);
}

static uint64_t barriers_before(struct ref_draw next)
{
    uint64_t before = fake_stats(rig.fake).calls[CALL_BARRIER];
    RUN(REF_BARRIER);
    RUN(REF_BARRIER);
    draw_with(next);
    return fake_stats(rig.fake).calls[CALL_BARRIER] - before;
}

SCENE(feedback, the_guests_barrier_reaches_the_host_gpu_only_where_it_orders_something)
{
    const struct txs_texture_desc depth = texture(FAR, TXS_FORMAT_D32_SFLOAT, 64, 64);
    const struct ref_output read_only = {.target = {depth, .flags = TXS_ATTACHMENT_READ_ONLY}};
    struct ref_draw next = {
        {{depth}}, {whole(SUBJECT, 0, 0), read_only}, .stage_count = 1, .output_count = 1};
    draw(depth);
    cr_assert_eq(barriers_before(next), 0, "OpenGL orders a draw after those to other targets");
    next.output_count = 2;
    cr_assert_eq(barriers_before(next), 1, "it samples its own depth target");
    next.stages[0].desc = OTHER;
    cr_assert_eq(barriers_before(next), 1, "the draw before may still be reading");
    cr_assert_eq(barriers_before(next), 0, "it only tests that depth");
    next.outputs[0] = corner(SUBJECT);
    next.outputs[0].is_image = true;
    cr_assert_geq(barriers_before(next), 1, "its stores must wait for earlier reads");
}

SCENE(feedback, the_guests_barrier_covers_stores_to_a_buffer_that_is_left_to_the_host)
{
    const struct txs_attachment image = {
        {.address = REF_BASE, .format = TXS_FORMAT_R32_UINT, .target = TXS_TARGET_BUFFER, .width_px = 16}};
    ASSERT_OK(
        txs_prepare_draw(rig.channel, &(struct txs_draw){.images = &image, .image_count = 1}, &rig.bindings));
    uint64_t barriers = fake_stats(rig.fake).calls[CALL_BARRIER];
    RUN(REF_BARRIER);
    cr_assert_eq(fake_stats(rig.fake).calls[CALL_BARRIER], barriers + 1);
}

SCENE(feedback, depth_is_copied_once_while_draws_write_only_stencil)
{
    struct txs_attachment depth = {texture(0, TXS_FORMAT_D24_UNORM_S8_UINT, 64, 64)};
    const struct txs_stage stage = {&depth.desc, 0, TXS_NO_SAMPLER};
    const struct txs_draw decal = {&stage, .depth = &depth, .stage_count = 1};
    for (uint64_t frame = 1; frame <= 3; frame++) {
        draw(depth.desc);
        start_counting();
        depth.flags = TXS_ATTACHMENT_KEEPS_DEPTH;
        for (int i = 0; i < 20; i++)
            ASSERT_OK(txs_prepare_draw(rig.channel, &decal, &rig.bindings));
        ASSERT_COST(IMAGE_COPIES, ==, 1);
    }
    depth.flags = TXS_ATTACHMENT_KEEPS_STENCIL;
    for (int i = 0; i < 20; i++)
        ASSERT_OK(txs_prepare_draw(rig.channel, &decal, &rig.bindings));
    ASSERT_COST(IMAGE_COPIES, >=, 20);
}
