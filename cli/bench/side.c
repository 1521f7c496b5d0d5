// What both sides do alike: the guest's accesses, and the draws.
#include "side.h"

#include "reference/surface.h"

#include <string.h>
#include <xxhash.h>

struct access {
    struct txs_range range;
    const void *stored; // NULL for a load.
    uint32_t page_part_B;
};

bool side_open(struct side *side, bool (*open_cache)(struct side *side))
{
    side->accesses = g_array_new(false, false, sizeof(struct access));
    side->pixels = g_array_new(false, true, sizeof(float));
    if (!open_cache(side))
        return false;
    side->ops->map(side, (struct txs_range){0, side->memory_B}, 0);
    side->ops->set_pool(side, TXS_POOL_HEADERS, (struct txs_range){0, POOL_ENTRIES});
    side->ops->set_pool(side, TXS_POOL_SAMPLERS, (struct txs_range){SAMPLER_POOL_ADDRESS, SAMPLER_COUNT});
    side_store(side, (struct txs_range){SAMPLER_POOL_ADDRESS, sizeof pool_samplers}, pool_samplers);
    side_describe(side, CANVAS, &(struct txs_texture_desc){CANVAS_DESC});
    side_run_guest(side);
    return !side->trial->failure;
}

void side_close(struct side *side)
{
    side->ops->close(side);
    g_array_unref(side->accesses);
    g_array_unref(side->pixels);
}

bool side_change_space(struct side *side, struct txs_space *space, struct txs_range range, uint64_t backing)
{
    return check_status(side->trial,
                        backing == UNMAPPED ? txs_space_unmap(space, range)
                                            : txs_space_map(space, range, backing, TXS_KIND_BLOCK_LINEAR),
                        "a mapping");
}

void side_describe(struct side *side, uint32_t texture, const struct txs_texture_desc *desc)
{
    side->textures[texture] = *desc;
    write_header(side->headers[texture], desc);
    side_store(side, (struct txs_range){texture * TXS_DESCRIPTOR_SIZE_B, TXS_DESCRIPTOR_SIZE_B},
               side->headers[texture]);
}

void side_store(struct side *side, struct txs_range range, const void *bytes)
{
    g_array_append_vals(side->accesses, &(struct access){range, .stored = bytes}, 1);
}

void side_load(struct side *side, struct txs_range range, uint32_t page_part_B)
{
    g_array_append_vals(side->accesses, &(struct access){range, .page_part_B = page_part_B}, 1);
}

void side_guest_main(void *user)
{
    struct side *side = user;
    for (uint32_t i = 0; i < side->accesses->len; i++) {
        struct access access = g_array_index(side->accesses, struct access, i);
        uint8_t *bytes = side->guest + access.range.address;
        if (access.stored)
            memcpy(bytes, access.stored, access.range.size_B);
        for (uint64_t at = 0; !access.stored && at < access.range.size_B; at += TXS_GUEST_PAGE_B)
            side->loads_hash = side->loads_hash * 3 +
                               XXH3_64bits(bytes + at, MIN(access.page_part_B, access.range.size_B - at));
    }
}

void side_run_guest(struct side *side)
{
    if (side->accesses->len && !side->trial->failure)
        side->ops->run_guest(side);
    g_array_set_size(side->accesses, 0);
}

void side_submit(struct side *side, enum shader shader, const struct txs_draw *draw)
{
    side->ops->bind(side, draw);
    renderer_draw(side->renderer, shader, draw, side->draws++);
}

void side_draw(struct side *side, enum shader shader, const struct list *targets, const struct list *stages)
{
    static const uint8_t shapes[TXS_TARGET_BUFFER] = {[TXS_TARGET_2D] = TXS_SHAPE_2D,
                                                      [TXS_TARGET_2D_ARRAY] = TXS_SHAPE_2D_ARRAY,
                                                      [TXS_TARGET_3D] = TXS_SHAPE_3D,
                                                      [TXS_TARGET_CUBE] = TXS_SHAPE_CUBE};
    struct txs_stage sampled[G_N_ELEMENTS(stages->items)];
    struct txs_attachment drawn[G_N_ELEMENTS(targets->items)];
    struct txs_draw draw = {.stages = sampled, .colors = drawn, .stage_count = stages->count};
    for (uint32_t i = 0; i < stages->count; i++)
        sampled[i] = (struct txs_stage){
            .header_index = stages->items[i],
            .sampler_index = shader >= SHADER_INSPECT ? NEAREST_SAMPLER : side->sampler,
            .type = {shapes[side->textures[stages->items[i]].target], .flags = TXS_TYPE_ONLY_FILTERS}};
    for (uint32_t i = 0; i < targets->count; i++) {
        drawn[i] = (struct txs_attachment){.desc = side->textures[targets->items[i]]};
        if (txs_describe_format(drawn[i].desc.format)->family == TXS_FAMILY_DEPTH_STENCIL)
            draw.depth = &drawn[i];
        else
            draw.color_count++;
        // No shader here writes stencil.
        if (shader >= SHADER_COVER && !draw.depth)
            drawn[i].flags = TXS_ATTACHMENT_OVERWRITES;
    }
    side_submit(side, shader, &draw);
}

uint64_t side_copy_rows(struct side *side, uint32_t texture, uint32_t level, uint64_t rows_address)
{
    struct txs_copy_desc copy = {.to = ref_slice_image(&side->textures[texture], level, 0)};
    copy.width_el = copy.to.width_el *= txs_describe_format(side->textures[texture].format)->el_size_B;
    copy.height_el = copy.to.height_el;
    copy.from = (struct txs_engine_image){.address = rows_address, .pitch_B = (int32_t)copy.width_el};
    side->ops->copy(side, &copy);
    return (uint64_t)copy.width_el * copy.height_el;
}

void side_blit(struct side *side, struct txs_engine_image to, enum txs_format to_format,
               struct txs_engine_image from, enum txs_format from_format)
{
    struct txs_blit_desc blit = {
        from, to, from_format, to_format, .width_el = to.width_el, .height_el = to.height_el};
    blit.step_x = blit.step_y = from.width_el / to.width_el * TXS_FIXED_ONE;
    blit.from_x = blit.from_y = blit.step_x / 2;
    blit.bilinear = blit.step_x > TXS_FIXED_ONE;
    side->ops->blit(side, &blit);
}

void side_copy_canvas(struct side *side)
{
    struct txs_attachment canvas = {.desc = side->textures[CANVAS]};
    side->ops->bind(side, &(struct txs_draw){.colors = &canvas, .color_count = 1});
    const uint32_t count = CANVAS_PX * CANVAS_PX * 4;
    g_array_set_size(side->pixels, side->pixels->len + count);
    float *pixels = &g_array_index(side->pixels, float, side->pixels->len - count);
    glFinish();
    host_reset_transfers();
    GLint canvas_framebuffer;
    glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &canvas_framebuffer);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, (GLuint)canvas_framebuffer);
    glReadBuffer(GL_COLOR_ATTACHMENT0);
    glReadPixels(0, 0, CANVAS_PX, CANVAS_PX, GL_RGBA, GL_FLOAT, pixels);
}

void side_read_canvas(struct side *side)
{
    const uint32_t count = CANVAS_PX * CANVAS_PX * 4;
    side_copy_canvas(side);
    const float *pixels = &g_array_index(side->pixels, float, side->pixels->len - count);
    // Otherwise two sides that both sampled nothing would agree.
    uint32_t red = 0;
    while (red < count && pixels[red] == 0)
        red += 4;
    check(side->trial, red < count, "a texture sampled as black");
}

void side_inspect(struct side *side, uint32_t texture)
{
    bool is_integer = txs_describe_format(side->textures[texture].format)->numeric == TXS_NUMERIC_UINT;
    side_draw(side, is_integer ? SHADER_INSPECT_INTEGERS : SHADER_INSPECT, LIST(CANVAS), LIST(texture));
    side_read_canvas(side);
}
