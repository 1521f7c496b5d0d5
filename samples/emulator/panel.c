#include "panel.h"

#include <stdio.h>

#define GLYPH_WIDTH_PX 5U
#define GLYPH_HEIGHT_PX 7U
#define ADVANCE_PX 6U
#define LINE_PX 10U
#define MARGIN_PX 6U
#define COLUMNS ((PANEL_WIDTH_PX - 2 * MARGIN_PX) / ADVANCE_PX)

#define GROUND 0xb8201410U
#define LABEL 0xffc8b8b0U
#define VALUE 0xff90dcffU

// A byte for each row, the top one highest.
static const uint64_t glyphs['Z' + 1] = {
    ['.'] = 0x00000000000004, ['0'] = 0x0e11131519110e, ['1'] = 0x040c040404040e, ['2'] = 0x0e11010608101f,
    ['3'] = 0x1e01010e01011e, ['4'] = 0x1111111f010101, ['5'] = 0x1f101e0101110e, ['6'] = 0x0e10101e11110e,
    ['7'] = 0x1f010204040404, ['8'] = 0x0e11110e11110e, ['9'] = 0x0e11110f01010e, ['A'] = 0x0e11111f111111,
    ['B'] = 0x1e11111e11111e, ['C'] = 0x0f10101010100f, ['D'] = 0x1e11111111111e, ['E'] = 0x1f10101e10101f,
    ['F'] = 0x1f10101e101010, ['G'] = 0x0f10101311110f, ['H'] = 0x1111111f111111, ['I'] = 0x0e04040404040e,
    ['J'] = 0x0101010101110e, ['K'] = 0x11121418141211, ['L'] = 0x1010101010101f, ['M'] = 0x111b1515111111,
    ['N'] = 0x11191513111111, ['O'] = 0x0e11111111110e, ['P'] = 0x1e11111e101010, ['Q'] = 0x0e11111115120d,
    ['R'] = 0x1e11111e141211, ['S'] = 0x0f10100e01011e, ['T'] = 0x1f040404040404, ['U'] = 0x1111111111110e,
    ['V'] = 0x111111110a0a04, ['W'] = 0x11111115151b11, ['X'] = 0x11110a040a1111, ['Y'] = 0x11110a04040404,
    ['Z'] = 0x1f01020408101f,
};

static const struct {
    const char *label;
    enum txs_counter counter;
    uint32_t unit;
} rows[] = {
    {"DRAWS", TXS_COUNT_DRAWS, 1},
    {"TEXTURES", TXS_COUNT_LIVE_GROUPS, 1},
    {"UPLOADS", TXS_COUNT_UPLOADS, 1},
    {"UPLOADED KB", TXS_COUNT_UPLOADED_B, 1000},
    {"READBACKS", TXS_COUNT_READBACKS, 1},
    {"PREFETCHED", TXS_COUNT_PREFETCHES, 1},
    {"READ BACK KB", TXS_COUNT_READ_BACK_B, 1000},
    {"TRAPPED LOADS", TXS_COUNT_GUEST_READS, 1},
    {"GPU STALLS", TXS_COUNT_GPU_STALLS, 1},
};

// Capitals, digits and the full stop. What does not fit is cut.
static void paint_text(struct panel *panel, uint32_t line, const char *text, uint32_t color)
{
    for (uint32_t column = 0; *text && column < COLUMNS; text++, column++) {
        uint64_t glyph = *text <= 'Z' ? glyphs[(unsigned char)*text] : 0;
        for (uint32_t y = 0; y < GLYPH_HEIGHT_PX; y++)
            for (uint32_t x = 0; x < GLYPH_WIDTH_PX; x++)
                if (glyph >> (8 * (GLYPH_HEIGHT_PX - 1 - y) + GLYPH_WIDTH_PX - 1 - x) & 1)
                    panel->pixels[MARGIN_PX + line * LINE_PX + y][MARGIN_PX + column * ADVANCE_PX + x] =
                        color;
    }
}

static void paint_line(struct panel *panel, uint32_t line, const char *label, double value, int decimals)
{
    char text[COLUMNS + 1];
    snprintf(text, sizeof text, "%*.*f", (int)COLUMNS, decimals, value);
    paint_text(panel, line, label, LABEL);
    paint_text(panel, line, text, VALUE);
}

void panel_paint(struct panel *panel, const struct txs_cache *cache, const struct constants *constants)
{
    for (uint32_t y = 0; y < PANEL_HEIGHT_PX; y++)
        for (uint32_t x = 0; x < PANEL_WIDTH_PX; x++)
            panel->pixels[y][x] = GROUND;
    paint_line(panel, 0, "FRAME", constants->frame + 1, 0);
    paint_line(panel, 1, "EXPOSURE", constants->exposure, 3);
    for (uint32_t i = 0; i < sizeof rows / sizeof *rows; i++)
        paint_line(panel, 2 + i, rows[i].label,
                   (double)txs_cache_counter(cache, rows[i].counter) / rows[i].unit, 0);
}
