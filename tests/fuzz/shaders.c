// Draws, and what stands in for their shaders.
#include "console.h"

#include <string.h>

// Larger textures are bound, but their texels are not checked.
#define MAX_CHECKED_B (512 * TXS_KIB)
#define MAX_CHECKED_SLICES 12U

static void shade(struct console *console, struct shader_job given)
{
    struct shader_job *job = ref_alloc(sizeof *job);
    *job = given;
    job->verdict = &console->verdict;
    snprintf(job->name, sizeof job->name, "%zu bytes from the end, level %u, layer %u", console->input_B,
             job->level, job->layer);
    fake_gpu(console->fake)->shade(fake_gpu(console->fake), job);
}

static void write_attachment(struct console *console, const struct txs_attachment *attachment,
                             const struct txs_binding *binding, enum shading shading)
{
    struct txs_layout layout;
    if (!attachment->desc.format || !console_accept(console, binding->reason))
        return;
    DEMAND(txs_layout_init(&layout, &attachment->desc, NULL) == TXS_OK, "an impossible target is bound");
    const struct txs_plane *plane = &layout.levels[attachment->level].plane;
    struct txs_rect rect = {0, 0, plane->width_B, plane->height_el};
    if (!(attachment->flags & TXS_ATTACHMENT_OVERWRITES))
        rect.height_el = txs_div_up32(rect.height_el, 2);
    size_t size_B = (size_t)rect.width_B * rect.height_el;
    uint8_t *rows = ref_alloc(size_B);
    ref_fill(rows, size_B, console->input_B);
    shade(console, (struct shader_job){shading, *binding, .rect = rect, .rows = rows});
}

static uint8_t *recall_texture(struct console *console, const struct txs_texture_desc *desc,
                               struct txs_layout *layout)
{
    if (txs_layout_init(layout, desc, NULL) != TXS_OK || layout->size_B > MAX_CHECKED_B)
        return NULL;
    uint8_t *bytes = ref_alloc(layout->size_B);
    if (console_recall(console, (struct txs_range){desc->address, layout->size_B}, bytes))
        return bytes;
    free(bytes);
    return NULL;
}

static void sample(struct console *console, const struct txs_binding *binding,
                   const struct txs_layout *layout, const uint8_t *bytes)
{
    for (uint32_t i = 0; i < layout->desc.level_count; i++) {
        uint32_t level = layout->desc.first_level + i;
        const struct txs_plane *plane = &layout->levels[level].plane;
        const struct txs_rect rect = {0, 0, plane->width_B, plane->height_el};
        for (uint32_t slice = 0; slice < txs_min32(layout->levels[level].slices, MAX_CHECKED_SLICES);
             slice++) {
            uint8_t *rows = ref_alloc((size_t)rect.width_B * rect.height_el);
            txs_untile(rows, rect.width_B, bytes + txs_layout_slice_offset_B(layout, level, slice), plane,
                       &rect);
            shade(console, (struct shader_job){SHADING_SAMPLE, *binding, i, slice, rect, rows});
        }
    }
}

const struct txs_bindings *console_draw(struct console *console, const struct txs_draw *draw,
                                        const struct txs_texture_desc *sampled)
{
    struct txs_layout layouts[MAX_STAGES];
    uint8_t *texels[MAX_STAGES] = {0};
    for (uint32_t i = 0; i < draw->stage_count; i++)
        texels[i] = recall_texture(console, &sampled[i], &layouts[i]);

    const struct txs_bindings *bindings = NULL;
    bool is_bound = console_accept(console, txs_prepare_draw(console->channel, draw, &bindings));
    if (is_bound && draw->color_count)
        write_attachment(console, draw->colors, bindings->colors, SHADING_DRAW);
    if (is_bound && draw->image_count)
        write_attachment(console, draw->images, bindings->images, SHADING_STORE);
    if (is_bound && draw->depth)
        write_attachment(console, draw->depth, &bindings->depth, SHADING_DRAW);
    for (uint32_t i = 0; i < draw->stage_count; i++) {
        if (is_bound && console_accept(console, bindings->textures[i]->reason) && texels[i])
            sample(console, bindings->textures[i], &layouts[i], texels[i]);
        free(texels[i]);
    }
    return is_bound ? bindings : NULL;
}
