// A line cache over a little guest memory, and short ways to draw with it.
#ifndef TESTS_LINE_CACHE_SCENE_H
#define TESTS_LINE_CACHE_SCENE_H

#include <texsync/line_cache.h>

#include <criterion/criterion.h>

#define MEMORY_B 0x80000U

extern struct txs_line_cache *cache;
extern uint8_t *memory; // The always-writable view.

void start_plain(void);
void stop_plain(void);

// Not a real decoder: texel i is the block's first word, plus i, plus 0x100 times the format. It adds the
// block's last byte to the top one.
void toy_decode(void *user, enum txs_line_format format, const uint8_t *block, uint32_t texels[16]);

// One level, 256 texels a side, with a pitch of 1024 bytes whatever the format.
struct txs_line_texture texture_at(uint64_t address, enum txs_line_format format);

// A triangle over the first pixel that samples a box of coordinates, both ends included.
struct txs_line_verdict read_box(struct txs_line_draw draw, int32_t u0, int32_t v0, int32_t u1, int32_t v1);
struct txs_line_verdict read_texel(const struct txs_line_texture *texture, int32_t x_px, int32_t y_px);

struct txs_line_verdict submit(const struct txs_line_draw *draw, const struct txs_line_vertex *corners);

// The first byte of a line, as a primitive that reads it sees it. Not for swizzled textures.
uint8_t read_line(const struct txs_line_texture *texture, uint32_t column, uint32_t band);

struct txs_line_counters counters(void);

#endif
