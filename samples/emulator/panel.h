// The counters, as a picture to lay over the frame.
#ifndef EMULATOR_PANEL_H
#define EMULATOR_PANEL_H

#include "console.h"

#define PANEL_WIDTH_PX 132
#define PANEL_HEIGHT_PX 118

struct panel {
    uint32_t pixels[PANEL_HEIGHT_PX][PANEL_WIDTH_PX]; // RGBA8, from the top.
};

void panel_paint(struct panel *panel, const struct txs_cache *cache, const struct constants *constants);

#endif
