// The kernel behind the copy engine's remaps and flips and the 2D engine's blits: bytes in, bytes out.
#ifndef TEXSYNC_RESAMPLE_H
#define TEXSYNC_RESAMPLE_H

#include <texsync/layout.h>

enum txs_resample_mode {
    TXS_RESAMPLE_BYTES,    // The nearest element, through `byte_sources`.
    TXS_RESAMPLE_NEAREST,  // The nearest element, converted between the formats.
    TXS_RESAMPLE_BILINEAR, // Four elements, blended and converted.
};

// Values of `byte_sources` beside the index of a source byte.
enum txs_byte_source {
    TXS_BYTE_CONSTANT = 0x40,
    TXS_BYTE_KEEP = 0x80,
};

struct txs_resample {
    enum txs_resample_mode mode;
    enum txs_format from_format;
    enum txs_format to_format;
    uint32_t from_el_size_B;
    uint32_t to_el_size_B;
    uint32_t from_width_el; // Positions are clamped to this size.
    uint32_t from_height_el;
    uint32_t width_el; // Of the output.
    uint32_t height_el;
    uint8_t swizzle[4]; // enum txs_swizzle: where each component comes from, when converting.
    // Signed 32.32: where the first output element samples (element n covers [n, n + 1)), and the steps.
    int64_t x;
    int64_t y;
    int64_t step_x;
    int64_t step_y;
    uint8_t byte_sources[TXS_MAX_EL_SIZE_B];
    uint8_t constant[TXS_MAX_EL_SIZE_B];
};

// Thread: any. The kernel on the CPU, between rows that do not overlap. It checks nothing: sizes are at least
// 1 and fit their formats, which are not compressed.
TXS_API void txs_resample_rows(void *to, int64_t to_pitch_B, const void *from, int64_t from_pitch_B,
                               const struct txs_resample *resample);

#endif
