// The game's content: an endless valley, and the clouds above it.
#ifndef EMULATOR_WORLD_H
#define EMULATOR_WORLD_H

#include <stdint.h>

// The width of both, and how many rows of them their textures hold. shaders/world.glsl agrees.
#define WORLD_SIDE_PX 256U

// The clouds repeat after so many rows.
#define CLOUD_ROWS 1024U

// RGBA8: the ground's colour, and its height.
uint32_t world_land(uint32_t x_px, uint32_t row);

uint8_t world_cloud(uint32_t x_px, uint32_t row);

#endif
