// Estimates the memory that a driver takes for a storage, which OpenGL has no way to ask.
//
// The rules for a GPU are those that NVIDIA's driver (580) shows through GL_NVX_gpu_memory_info. The rules
// for a software renderer are llvmpipe's.
#include "gpu/backend_gl/storages.h"

#define ROW_ALIGNMENT_B 64
#define SOFTWARE_TILE_ROWS 4
#define LEAST_TILE_ROWS 8
#define MOST_TILE_ROWS 128
#define SMALL_PAGE_B TXS_KIB
#define LARGE_PAGE_B (2 * TXS_MIB)

// Drivers hold some formats in a wider one.
static uint32_t held_el_size_B(const struct txs_gl_storage *storage)
{
    switch (storage->plan.format.internal_format) {
    case GL_RGBA4:
        return 4;
    case GL_DEPTH32F_STENCIL8:
    case GL_DEPTH32F_STENCIL8_NV:
        return 8;
    default:
        return storage->plan.host_el_size_B == 12 ? 16 : storage->plan.host_el_size_B;
    }
}

static uint64_t padded_rows(const struct txs_gl *gl, const struct txs_gl_storage *storage, uint32_t rows)
{
    if (gl->limits.is_software)
        return txs_gl_raw_target(storage) == GL_TEXTURE_1D_ARRAY ? 1 : txs_round_up(rows, SOFTWARE_TILE_ROWS);
    uint32_t tile_rows = LEAST_TILE_ROWS;
    while (tile_rows < MOST_TILE_ROWS && tile_rows < rows)
        tile_rows *= 2;
    return txs_round_up(rows, tile_rows);
}

// Adds up all levels, where each element covers a block of the given size in pixels.
static uint64_t image_size_B(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                             uint32_t el_size_B, uint32_t block_width_px, uint32_t block_height_px)
{
    const struct txs_gl_plan *plan = &storage->plan;
    uint64_t size_B = 0;
    for (uint32_t level = 0; level < storage->desc.levels; level++) {
        uint64_t width_el = txs_div_up32(txs_gl_minify(plan->width_px, level), block_width_px);
        uint32_t rows = txs_div_up32(txs_gl_minify(plan->height_px, level), block_height_px);
        uint64_t padded_B =
            txs_round_up(width_el * el_size_B, ROW_ALIGNMENT_B) * padded_rows(gl, storage, rows);
        bool is_tight = gl->limits.is_software && block_width_px > 1;
        size_B +=
            (is_tight ? width_el * el_size_B * rows : padded_B) * txs_gl_level(storage, level).slice_count;
    }
    return size_B * plan->samples;
}

uint64_t txs_gl_footprint_B(const struct txs_gl *gl, const struct txs_gl_storage *storage)
{
    const struct txs_format_info *info = txs_describe_format(storage->plan.held_format);
    if (storage->desc.target == TXS_TARGET_BUFFER)
        return txs_round_up((uint64_t)storage->desc.width_px * info->el_size_B, SMALL_PAGE_B);
    uint64_t size_B =
        image_size_B(gl, storage, held_el_size_B(storage), info->block_width_px, info->block_height_px);
    // Desktop drivers decode ETC2 themselves, and keep both forms.
    if (info->family == TXS_FAMILY_ETC2)
        size_B += image_size_B(gl, storage, 4, 1, 1);
    bool has_large_pages = !gl->limits.is_software && size_B > LARGE_PAGE_B;
    size_B = txs_round_up(size_B, has_large_pages ? LARGE_PAGE_B : SMALL_PAGE_B);
    if (storage->plan.format.conversion == TXS_GL_CONVERT_FLOAT_DEPTH)
        size_B += txs_gl_twin_size_B(storage);
    return size_B;
}
