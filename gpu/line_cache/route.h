// Chooses each primitive's route, and builds the images for those that are drawn alone.
#ifndef TXS_LINE_CACHE_ROUTE_H
#define TXS_LINE_CACHE_ROUTE_H

#include "gpu/line_cache/lines.h"

struct txs_line_router {
    struct txs_lines *lines;
    uint8_t *images; // Grows as needed; free() releases it.
    size_t images_B;
};

// As txs_line_cache_draw. The draw is valid, its texture is bound, and the verdict starts as "none, from
// memory".
enum txs_status txs_line_route(struct txs_line_router *router, const struct txs_line_draw *draw,
                               const struct txs_line_vertex *vertices, uint32_t count,
                               struct txs_line_verdict *verdict);

#endif
