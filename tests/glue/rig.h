// A console on real OpenGL, with small textures of one colour each and shaders that look at them.
#ifndef TESTS_GLUE_RIG_H
#define TESTS_GLUE_RIG_H

#include "host.h"
#include "reference/basics.h"

#include <texsync/gl_bind.h>

#include <GL/glew.h>
#include <criterion/criterion.h>
#include <glib.h>

#define MEMORY_B 0x2000000U
#define GPU_BASE 0x40000000U
#define POOL_ENTRIES 2048U
#define SAMPLERS_AT 0x10000U // The header pool is at 0.
#define TILES_AT 0x20000U
#define TARGETS_AT 0x1000000U
#define TILE_PX 8U
#define TILE_COLOR(index) (0xff000000U | ((index) + 1) * 0x010305U % 0x1000000U)

#define EXPECT(expression, status) cr_assert_eq(expression, status, "%s: %s", #expression, message)
#define OK(expression) EXPECT(expression, TXS_OK)

// Criterion runs each test in a process of its own.
extern struct host *host;
extern struct txs_gl *gl;
extern struct machine *machine;
extern const struct txs_bindings *bound;
extern char message[600]; // This is the latest that was logged.

// The first opens OpenGL alone, and the others a machine too. close_console follows any of them.
void open_renderer(const struct host_params *params);
void open_console_with(const char *routes);
void open_console(void);
void close_console(void);

// These take backing addresses. A load signals first.
void store(uint64_t at, const void *bytes, size_t size_B);
void fill(uint64_t at, size_t size_B, uint32_t word);
uint32_t load(uint64_t at);

// A tile is an RGBA8 texture on a page of its own. Painting one gives every texel the same bits.
struct txs_texture_desc tile(uint32_t index);
void paint(uint32_t index, uint32_t color);
void set_header(uint32_t index, struct txs_texture_desc desc);

// Such a texture with several slices. Each target has its own address.
struct txs_texture_desc layered(enum txs_target target, uint32_t slices);

// Loads the first word of one of a texture's slices.
uint32_t load_slice(const struct txs_texture_desc *desc, uint32_t level, uint32_t slice);

// Prepares a draw on the machine's channel, and binds it.
void bind_draw(const struct txs_draw *draw, const struct txs_gl_slots *slots);
GLint bound_framebuffer(void);

// These compile GLSL that lacks its #version line, once for each text, and run it.
// A draw covers 64x64 pixels of each of so many layers, whose number its shader gets as `flat in int layer`.
void run_draw(uint32_t layers, const char *fragment_source);
void run_kernel(const char *declarations, const char *statements);

// Evaluates a vec4 in a kernel, and packs it as RGBA8.
uint32_t evaluate(const char *declarations, const char *expression);
uint32_t sample_unit(uint32_t unit);

#endif
