// One decoded storage on the real backend, and ways to fill it and read it.
#ifndef TESTS_DECODE_RIG_H
#define TESTS_DECODE_RIG_H

#include "host.h"

#include <GL/glew.h>
#include <criterion/criterion.h>
#include <glib.h>

struct rig {
    struct host *host;
    const struct txs_backend *backend;
    struct txs_storage_desc desc;
    const struct txs_format_info *info;
    struct txs_storage_traits traits;
    bool is_in_order;
    uint32_t extra_pitch_B; // For uploads from a device buffer.
};

// Skips the test without a driver. Seeds GLib's random numbers.
struct rig rig_open(const char *routes);
void rig_close(struct rig *rig);

// Replaces the storage. One sample is implied.
void rig_create(struct rig *rig, struct txs_storage_desc desc);

// A storage of each target, with all its levels, whose sizes are no multiples of any footprint.
#define RIG_SHAPES 7
struct txs_storage_desc rig_shape(enum txs_format format, size_t index);

struct level {
    struct txs_region all;
    uint32_t width_px;
    uint32_t height_px;
    size_t slice_B;  // Of blocks.
    size_t slice_px; // Texels.
};

struct level rig_level(const struct rig *rig, uint32_t level);

// From a mapped buffer; or from a device buffer, slice by slice, at odd offsets and with an odd pitch.
void rig_upload(struct rig *rig, struct txs_region to, const uint8_t *blocks, enum txs_buffer_kind kind);
enum txs_status rig_try_upload(struct rig *rig, struct txs_region to, const uint8_t *blocks,
                               enum txs_buffer_kind kind);

// All levels in one command from a mapped buffer. Unless `is_in_order`, it has a part for each slice, and the
// smallest level first.
void rig_upload_levels(struct rig *rig, uint8_t *const *blocks);

// A level as RGBA of GL_UNSIGNED_BYTE or GL_FLOAT. Free it with g_free.
void *rig_read(const struct rig *rig, uint32_t level, GLenum type);

uint8_t *random_bytes(size_t size_B);

#endif
