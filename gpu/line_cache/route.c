#include "gpu/line_cache/route.h"

#include <stdlib.h>
#include <string.h>

static bool may_write(const struct txs_line_targets *targets, struct txs_range range)
{
    return txs_range_intersect(txs_line_area_span(&targets->colour), range).size_B ||
           txs_range_intersect(txs_line_area_span(&targets->depth), range).size_B;
}

static bool may_write_texture(const struct txs_lines *lines, const struct txs_line_targets *targets)
{
    if (!may_write(targets, lines->sources))
        return false;
    for (uint32_t level = 0; level < lines->grid.texture.level_count; level++)
        if (may_write(targets, lines->spans[level]))
            return true;
    return false;
}

static bool writes_footprint(const struct txs_lines *lines, const struct txs_line_targets *targets,
                             const struct txs_footprint *footprint)
{
    if (!may_write_texture(lines, targets))
        return false;
    for (uint32_t index = 0; index < footprint->line_count; index++) {
        struct txs_line_area source = txs_line_source(&lines->grid, txs_footprint_line(footprint, index));
        if (txs_line_is_target(&source, targets))
            return true;
    }
    return false;
}

// Places the levels that a footprint reads in the router's buffer.
static enum txs_status reserve_images(struct txs_line_router *router, const struct txs_footprint *footprint,
                                      struct txs_line_image *images)
{
    const struct txs_lines *lines = router->lines;
    size_t offsets_B[TXS_LINE_MAX_LEVELS], size_B = 0;
    for (uint32_t level = footprint->first_level; level <= footprint->last_level; level++) {
        offsets_B[level] = size_B;
        size_B += (size_t)footprint->levels[level].columns.total * footprint->levels[level].bands.total *
                  lines->line_B;
    }
    if (size_B > router->images_B) {
        free(router->images);
        router->images = calloc(size_B, 1);
        router->images_B = router->images ? size_B : 0;
        if (!router->images)
            return txs_fail(&lines->host.log, TXS_ERR_NO_MEMORY, "no memory for %u bytes of texels",
                            (uint32_t)size_B);
    }
    for (uint32_t level = footprint->first_level; level <= footprint->last_level; level++)
        images[level] = (struct txs_line_image){router->images + offsets_B[level],
                                                footprint->levels[level].columns.total *
                                                    lines->grid.geometry.line_width_B};
    return TXS_OK;
}

// Puts a line into its image: a stale one's bytes, or else memory's.
static void lay_line(struct txs_line_router *router, const struct txs_line_image *images,
                     struct txs_line_tag tag, const struct txs_line *stale)
{
    const struct txs_line_geometry *geometry = &router->lines->grid.geometry;
    size_t pitch_B = images[tag.level].pitch_B, width_B = geometry->line_width_B;
    uint8_t *rows = router->images + (images[tag.level].bytes - router->images) +
                    tag.band * geometry->line_rows * pitch_B + tag.column * width_B;
    if (!stale) {
        txs_lines_load(router->lines, tag, rows, pitch_B);
        return;
    }
    uint8_t scratch[TXS_LINE_MAX_B];
    const uint8_t *bytes = txs_lines_bytes(router->lines, stale, scratch);
    for (size_t row = 0; row < geometry->line_rows; row++)
        memcpy(rows + row * pitch_B, bytes + row * width_B, width_B);
}

// Takes a footprint through the sets. From its first stale line on, it is drawn alone and needs images.
static void read_footprint(struct txs_line_router *router, const struct txs_footprint *footprint,
                           struct txs_line_verdict *verdict)
{
    for (uint32_t index = 0, laid = 0; index < footprint->line_count; index++) {
        struct txs_line_tag tag = txs_footprint_line(footprint, index);
        struct txs_line *line = txs_lines_read(router->lines, tag);
        bool stale = txs_lines_is_stale(router->lines, line);
        if (stale)
            verdict->route = TXS_LINE_ALONE;
        if (verdict->route != TXS_LINE_ALONE)
            continue;
        while (laid < index)
            lay_line(router, verdict->levels, txs_footprint_line(footprint, laid++), NULL);
        lay_line(router, verdict->levels, tag, stale ? line : NULL);
        laid++;
    }
}

static enum txs_status step(struct txs_line_router *router, const struct txs_line_draw *draw,
                            const struct txs_line_vertex *vertices, struct txs_line_verdict *verdict)
{
    struct txs_lines *lines = router->lines;
    struct txs_line_primitive primitive;
    txs_line_gather(draw, vertices, 0, &primitive);
    struct txs_line_targets targets = txs_line_targets_of(draw, txs_line_pixels_of(&primitive));
    struct txs_footprint footprint;
    txs_footprint_of(&lines->grid, &primitive, &footprint);
    if (writes_footprint(lines, &targets, &footprint))
        verdict->route =
            draw->flags & TXS_LINE_SPRITES && draw->colour.pixel_B ? TXS_LINE_BY_PIXEL : TXS_LINE_ALONE;
    if (footprint.line_count && verdict->route != TXS_LINE_BY_PIXEL) {
        TXS_TRY(reserve_images(router, &footprint, verdict->levels));
        txs_lines_replay(lines);
        read_footprint(router, &footprint, verdict);
        txs_lines_preserve_targets(lines, &targets);
        lines->counters.stepped_primitives++;
    }
    verdict->count = 1;
    return TXS_OK;
}

static void preserve_each(struct txs_lines *lines, const struct txs_line_draw *draw,
                          const struct txs_line_vertex *vertices, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        struct txs_line_primitive primitive;
        txs_line_gather(draw, vertices, i, &primitive);
        struct txs_line_targets targets = txs_line_targets_of(draw, txs_line_pixels_of(&primitive));
        txs_lines_preserve_targets(lines, &targets);
    }
}

enum txs_status txs_line_route(struct txs_line_router *router, const struct txs_line_draw *draw,
                               const struct txs_line_vertex *vertices, uint32_t count,
                               struct txs_line_verdict *verdict)
{
    struct txs_lines *lines = router->lines;
    struct txs_line_targets surfaces =
        txs_line_targets_of(draw, (struct txs_line_pixels){.count = {draw->width_px, draw->height_px}});
    if (draw->texture && count && (lines->suspects || may_write_texture(lines, &surfaces)))
        return step(router, draw, vertices, verdict);
    if (draw->texture)
        txs_lines_log(lines, draw, vertices, count);
    else if (may_write(&surfaces, lines->sources))
        preserve_each(lines, draw, vertices, count);
    verdict->count = count;
    return TXS_OK;
}
