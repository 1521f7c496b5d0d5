#include "world.h"

#include <math.h>

static float lattice(uint32_t x, uint32_t y)
{
    uint32_t bits = x * 0x9e3779b1U + y * 0x7feb352dU;
    bits = (bits ^ bits >> 15) * 0x846ca68bU;
    return (float)((bits ^ bits >> 13) >> 8) / 0x1p24F;
}

static float blend(float from, float to, float part)
{
    return from + (to - from) * part * part * (3 - 2 * part);
}

// Value noise in [0, 1), which repeats across the world's width and after `period` rows.
static float noise(uint32_t x_px, uint32_t row, uint32_t period)
{
    float sum = 0;
    for (uint32_t cell_px = 32; cell_px > 1; cell_px /= 2) {
        uint32_t left = x_px - x_px % cell_px, right = (left + cell_px) % WORLD_SIDE_PX;
        uint32_t back = (row - row % cell_px) % period, front = (back + cell_px) % period;
        float across = (float)(x_px % cell_px) / (float)cell_px;
        sum += (float)cell_px / 62 *
               blend(blend(lattice(left, back), lattice(right, back), across),
                     blend(lattice(left, front), lattice(right, front), across),
                     (float)(row % cell_px) / (float)cell_px);
    }
    return sum;
}

uint32_t world_land(uint32_t x_px, uint32_t row)
{
    // By height: water, sand, meadow, forest, rock and snow.
    static const struct {
        uint32_t top, color;
    } bands[] = {{0, 0x6b4a1c},  {5, 0x84b4cc},   {24, 0x3c9468},
                 {62, 0x34602c}, {120, 0x646874}, {255, 0xf8f0f0}};
    float from_river = fabsf((float)x_px - WORLD_SIDE_PX / 2.0F - 12 * sinf((float)row / 34));
    float walls = blend(0.25F, 1, fminf(from_river / 64, 1));
    uint32_t height = (uint32_t)fminf(fmaxf(noise(x_px, row, UINT32_MAX) * walls * 300 - 52, 0), 255);
    uint32_t band = 0;
    while (height > bands[band].top)
        band++;
    return height << 24 | bands[band].color;
}

uint8_t world_cloud(uint32_t x_px, uint32_t row)
{
    return (uint8_t)(noise(x_px, row, CLOUD_ROWS) * 256);
}
