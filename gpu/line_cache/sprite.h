// Sprites that read what they draw, pixel by pixel.
#ifndef TXS_LINE_CACHE_SPRITE_H
#define TXS_LINE_CACHE_SPRITE_H

#include "gpu/line_cache/lines.h"

#define TXS_LINE_MAX_BLOCK_B 64U
#define TXS_LINE_MAX_DELAY_PX 64U

// The draw is valid and has a colour surface; its texture is bound.
void txs_line_sprite_draw(struct txs_lines *lines, const struct txs_line_draw *draw,
                          const struct txs_line_vertex *corners, const struct txs_line_shader *shader);

#endif
