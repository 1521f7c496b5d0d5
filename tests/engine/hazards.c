// Faults that emulators have shipped. The traces in tests/traces/hazards show more, and the other files
// here those of their subjects.
#include "scene.h"

#define FAR (2 * TXS_MIB)

SCENE_EVERYWHERE(hazards, a_semaphore_arrives_after_its_data)
{
    struct txs_texture_desc target = rgba8(0, 64, 64), linear = pitch_rgba8(TXS_MIB, 64, 64);
    draw(target);
    copy_slice(linear, target);
    RUN(REF_SEMAPHORE, .range = {REF_BASE + FAR, 4});
    guest_reads(span(linear));
    guest_reads(span(target));
}

SCENE_EVERYWHERE(hazards, a_target_that_stays_bound_is_written_again)
{
    struct txs_texture_desc target = rgba8(0, 256, 256);
    for (uint64_t i = 0; i < 4; i++) {
        if (i == 1)
            RUN(REF_CLEAR, .clear = {{target}, .width_px = 256, .height_px = 256, .bits = {0, 0, 255, 255}});
        else
            draw(target);
        copy_slice(pitch_rgba8(TXS_MIB + i * span(target).size_B, 256, 256), target);
    }
    check_all_memory();
}

SCENE_EVERYWHERE(hazards, a_flush_spares_later_inline_data)
{
    struct txs_texture_desc source = rgba8(FAR, 64, 64), target = rgba8(0, 64, 64);
    draw(source);
    blit_slice(target, source);
    RUN(REF_UPLOAD, .copy = {.to = {target.address + span(target).size_B - 256, .pitch_B = 256},
                             .width_el = 256,
                             .height_el = 1});
    signal_guest();
    copy_slice(pitch_rgba8(TXS_MIB, 64, 64), target);
    check_all_memory();
}

SCENE_EVERYWHERE(hazards, integer_texels_are_blocks_down_to_the_last_level)
{
    static const enum txs_format formats[] = {TXS_FORMAT_BC7_UNORM, TXS_FORMAT_ASTC_4X4_UNORM};
    for (size_t i = 0; i < REF_LENGTH(formats); i++) {
        struct txs_texture_desc blocks = with_slices(texture(0, formats[i], 256, 256), TXS_TARGET_2D, 1, 9);
        for (uint32_t level = 0; level < blocks.levels; level++)
            draw(slice_as(blocks, level, 0, TXS_FORMAT_R32G32B32A32_UINT));
        sample(blocks);
        check_all_memory();
    }
}

SCENE_EVERYWHERE(hazards, widths_that_pad_alike_share_their_texels)
{
    struct txs_texture_desc narrow = rgba8(0, 100, 64), wide = rgba8(0, 112, 64);
    guest_writes(span(wide));
    draw(narrow);
    sample(wide);
    draw(wide);
    sample(narrow);
    draw_to(corner(narrow));
    check_all_memory();
}

SCENE_EVERYWHERE(hazards, one_size_in_other_blocks_is_another_texture)
{
    struct txs_texture_desc tall = rgba8(0, 64, 64), flat = tall;
    flat.block_height_log2 = 0;
    draw(tall);
    sample(flat);
    sample(pitch_rgba8(0, 64, 64));
}

SCENE_EVERYWHERE(hazards, samples_are_the_texels_of_a_larger_texture)
{
    struct txs_texture_desc target = rgba8(0, 640, 360), plain = rgba8(0, 1280, 720);
    target.samples = 4;
    draw(target);
    sample(plain);
    draw_to(corner(plain));
    sample(target);
    check_all_memory();
}

SCENE_EVERYWHERE(hazards, two_copies_of_a_target_build_on_each_other,
                 .cache.disabled_shortcuts = TXS_SHORTCUT_VIEWS)
{
    struct txs_texture_desc first = rgba8(0, 64, 64), second = texture(0, TXS_FORMAT_R32_UINT, 64, 64);
    draw(first);
    draw_to((struct ref_output){.target = {second}, .rect = {32, 8, 64, 16}});
    draw_to(corner(first));
    sample(second);
    check_all_memory();
}

SCENE_EVERYWHERE(hazards, a_slice_keeps_the_shrunken_blocks_of_its_level)
{
    struct txs_texture_desc volume = with_slices(rgba8(0, 33, 33), TXS_TARGET_3D, 33, 6);
    guest_writes(span(volume));
    sample(volume);
    draw(slice_as(volume, 0, 32, volume.format));
    draw(slice_as(volume, 2, 5, volume.format));
    draw_to(whole(volume, 4, 1));
    sample(volume);
    check_all_memory();
}

SCENE_EVERYWHERE(hazards, channels_keep_the_guests_order)
{
    static const enum txs_format formats[][2] = {
        {TXS_FORMAT_B5G6R5_UNORM, TXS_FORMAT_R16_UINT},
        {TXS_FORMAT_A1B5G5R5_UNORM, TXS_FORMAT_R16_UINT},
        {TXS_FORMAT_B8G8R8A8_UNORM, TXS_FORMAT_R8G8B8A8_UNORM},
        {TXS_FORMAT_S8_UINT_D24_UNORM, TXS_FORMAT_D24_UNORM_S8_UINT},
    };
    for (size_t i = 0; i < 2 * REF_LENGTH(formats); i++) {
        draw(texture(i * PAGE_B, formats[i / 2][i % 2], 4, 4));
        sample(texture(i * PAGE_B, formats[i / 2][1 - i % 2], 4, 4));
    }
    check_all_memory();
}

// Random bits hold depths far outside 0 to 1, and NaNs.
SCENE_EVERYWHERE(hazards, formats_that_the_host_changes_keep_their_bits)
{
    const struct txs_texture_desc sources[] = {
        texture(0, TXS_FORMAT_ASTC_8X8_UNORM, 64, 64),
        with_slices(texture(0x10000, TXS_FORMAT_BC4_UNORM, 64, 64), TXS_TARGET_3D, 4, 1),
        texture(0x20000, TXS_FORMAT_D32_SFLOAT, 64, 64),
    };
    for (size_t i = 0; i < REF_LENGTH(sources); i++) {
        struct txs_texture_desc copy = sources[i];
        copy.address += FAR;
        draw(slice_as(sources[i], 0, 0, TXS_FORMAT_R32_UINT));
        sample(sources[i]);
        sample(copy);
        copy_slice(copy, sources[i]);
        sample(copy);
    }
    check_all_memory();
}

SCENE_EVERYWHERE(hazards, a_hole_samples_as_zero_after_a_draw)
{
    struct txs_texture_desc target = rgba8(0, 64, 64);
    remap(bytes_at(PAGE_B, PAGE_B), REF_HOLE);
    for (int again = 0; again < 2; again++) {
        draw(target);
        sample(target);
    }
    remap(bytes_at(PAGE_B, PAGE_B), FAR);
    sample(target);
    check_all_memory();
}

// One row of its blocks is more than a transfer stages at once, so the cuts must spare its 12-byte texels.
static void move_a_wide_volume(void)
{
    struct txs_texture_desc volume =
        with_slices(texture(0, TXS_FORMAT_R32G32B32_UINT, 1500, 17), TXS_TARGET_3D, 17, 1);
    volume.block_height_log2 = 2;
    volume.block_depth_log2 = 5;
    struct txs_range across_the_cut = {15 * TXS_MIB, 2 * TXS_MIB};
    guest_writes(across_the_cut);
    draw_to(whole(volume, 0, 3));
    gpu_writes(bytes_at(16 * TXS_MIB - 70000, 100000));
    gpu_reads(across_the_cut);
    sample(volume);
    signal_guest();
    guest_reads(span(volume));
}

SCENE_AGAIN(hazards, a_slice_is_moved_in_parts, move_a_wide_volume, .memory_B = 20 * TXS_MIB)
SCENE_AGAIN(hazards, also_on_the_device_with_large_pages, move_a_wide_volume, .memory_B = 20 * TXS_MIB,
            .page_size_B = 65536, .fake.device_route = true)

SCENE(hazards, a_guest_may_read_beside_an_image_store_that_has_had_no_barrier, .one_context = true,
      .guest_thread = true)
{
    const struct txs_texture_desc image = rgba8(0, 32, 32);
    draw(image);
    signal_guest();
    draw_to((struct ref_output){
        {image, .layer_count = 1, .rect = {16, 4, 8, 8}}, .rect = {64, 4, 32, 8}, .is_image = true});
    guest_reads(bytes_at(0, 4));
    check_all_memory();
}
