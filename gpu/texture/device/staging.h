// Staging buffers carry bytes between the CPU and the host GPU. The cache keeps a few large ones and lends
// out parts.
#pragma once

#include "gpu/texture/device/device.h"
#include "gpu/texture/layout/plane.h"

// This is a multiple of every element size, and of a cache line.
#define TXS_STAGING_ALIGNMENT_B 192

#define TXS_STAGING_IDLE_FRAMES 120

// This is a part of a buffer that has been lent out.
struct txs_staging {
    struct txs_block *block; // It is NULL if nothing is lent.
    txs_object buffer;
    uint64_t offset_B;
    uint8_t *bytes; // It is NULL in a device buffer.
};

// Thread: the queue's. It may wait for the host GPU to finish with older uploads.
enum txs_status txs_staging_acquire(struct txs_device *device, enum txs_queue queue,
                                    enum txs_buffer_kind kind, uint64_t size_B, struct txs_staging *staging);

// Thread: GPU. Copies bytes from upload staging into a new part of a device buffer. The caller releases `to`,
// even after a failure.
enum txs_status txs_staging_forward(struct txs_device *device, struct txs_staging *to,
                                    const struct txs_staging *from, uint64_t size_B);

// Thread: GPU. Gives it back, once the commands that use it have been issued. It may be empty.
void txs_staging_release(struct txs_device *device, struct txs_staging *staging);

// Thread: any. Does the same, where the last command that uses it belongs to a known sync number.
void txs_staging_release_after(struct txs_device *device, struct txs_staging *staging, uint64_t number);

// Thread: GPU. Frees buffers that are not lent out until `size_B` are gone. UINT64_MAX frees them all.
void txs_staging_shrink(struct txs_device *device, uint64_t size_B);

// Thread: GPU. Frees the buffers that have lain idle for TXS_STAGING_IDLE_FRAMES, except a small reserve.
void txs_staging_trim(struct txs_device *device);

static inline struct txs_buffer_place txs_rows_place(const struct txs_staging *staging, struct txs_rect rect)
{
    return (struct txs_buffer_place){
        .buffer = staging->buffer, .offset_B = staging->offset_B, .plane = txs_rows_plane(rect)};
}
