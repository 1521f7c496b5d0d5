// Blurs a frame by drawing it over itself, as PSP games do, and writes three panels to a PNG file: the frame,
// the blur without a texel cache, and the blur through the PSP's.
//
// Each pixel becomes the mean of itself and its neighbours above and to the left. Without the cache those are
// already blurred, so the picture smears down and to the right. Cached lines mostly keep the old texels.
#include <texsync/line_cache.h>

#include <png.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SIDE_PX = 256,
    PASSES = 6
};
enum panel {
    ORIGINAL,
    UNCACHED,
    CACHED,
    PANELS
};

// Guest memory. The panels lie side by side in one RGBA8 frame buffer.
static uint32_t frame[SIDE_PX][PANELS][SIDE_PX];

// Rings of bright tiles on a dark ground.
static uint32_t pattern(int32_t x_px, int32_t y_px)
{
    static const uint32_t colours[] = {0xff40c0ff, 0xff5050f0, 0xffffb040, 0xff80e060};
    int32_t across = x_px / 16 * 2 - 15, down = y_px / 16 * 2 - 15;
    bool on_tile = x_px % 16 < 10 && y_px % 16 < 10 && across * across + down * down < 220;
    return on_tile ? colours[(across * across + down * down) / 55] : 0xff201810;
}

static uint32_t mean(const uint32_t texels[4])
{
    uint32_t result = 0;
    for (uint32_t shift = 0; shift < 32; shift += 8) {
        uint32_t sum = 2;
        for (uint32_t i = 0; i < 4; i++)
            sum += texels[i] >> shift & 0xff;
        result |= sum / 4 << shift;
    }
    return result;
}

static void blur_without_cache(void)
{
    for (uint32_t y = 0; y < SIDE_PX; y++) {
        const uint32_t *above = frame[y ? y - 1 : 0][UNCACHED];
        uint32_t *row = frame[y][UNCACHED];
        for (uint32_t x = 0; x < SIDE_PX; x++) {
            uint32_t left = x ? x - 1 : 0;
            row[x] = mean((uint32_t[]){above[left], above[x], row[left], row[x]});
        }
    }
}

static bool shade(void *user, struct txs_line_reader *reader, uint32_t x_px, uint32_t y_px, uint32_t *pixel)
{
    (void)user;
    uint32_t texels[4];
    for (int32_t i = 0; i < 4; i++)
        texels[i] = txs_line_fetch(reader, 0, (int32_t)x_px - 1 + i % 2, (int32_t)y_px - 1 + i / 2);
    *pixel = mean(texels);
    return true;
}

static enum txs_status blur_through(struct txs_line_cache *cache)
{
    const uint64_t address = CACHED * sizeof frame[0][0];
    const struct txs_line_texture texture = {
        .format = TXS_LINE_32_BIT,
        .level_count = 1,
        .levels = {{address, sizeof frame[0], SIDE_PX, SIDE_PX}},
    };
    const struct txs_line_draw draw = {
        .texture = &texture,
        .colour = {address, sizeof frame[0], sizeof(uint32_t)},
        .width_px = SIDE_PX,
        .height_px = SIDE_PX,
        .flags = TXS_LINE_SPRITES | TXS_LINE_BILINEAR,
    };
    // The blur goes in narrow strips, because the lines under one fit in the cache.
    enum {
        SIDE = SIDE_PX * TXS_LINE_SUBPIXELS,
        STRIP = 32 * TXS_LINE_SUBPIXELS
    };
    enum txs_status status = txs_line_cache_flush(cache);
    for (int32_t x = 0; status == TXS_OK && x < SIDE; x += STRIP) {
        const struct txs_line_vertex corners[] = {{.x = (int16_t)x}, {.x = (int16_t)(x + STRIP), .y = SIDE}};
        status = txs_line_cache_draw_sprite(cache, &draw, corners, &(struct txs_line_shader){.shade = shade});
    }
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 2 || argv[1][0] == '-') {
        fputs("usage: self-reading-blur OUTPUT.png\n", stderr);
        return EXIT_FAILURE;
    }
    for (int32_t y = 0; y < SIDE_PX; y++)
        for (int32_t x = 0; x < PANELS * SIDE_PX; x++)
            frame[y][x / SIDE_PX][x % SIDE_PX] = pattern(x % SIDE_PX, y);

    struct txs_line_cache *cache;
    struct txs_line_cache_params params = {
        .struct_size = sizeof params, .view = frame, .size_B = sizeof frame};
    enum txs_status status = txs_line_cache_create(&params, &cache);
    for (uint32_t pass = 0; status == TXS_OK && pass < PASSES; pass++) {
        blur_without_cache();
        status = blur_through(cache);
    }
    txs_line_cache_destroy(&cache);
    if (status != TXS_OK) {
        fprintf(stderr, "the line cache failed: %s\n", txs_status_text(status));
        return EXIT_FAILURE;
    }

    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = PANELS * SIDE_PX,
                       .height = SIDE_PX,
                       .format = PNG_FORMAT_RGBA};
    if (!png_image_write_to_file(&image, argv[1], 0, frame, 0, NULL)) {
        fprintf(stderr, "cannot write the picture: %s\n", image.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
