// Drives the backend table as the cache would, and keeps on the CPU what each texture should hold.
// After a case's first failure every call here does nothing, so that a case reads straight through.
#ifndef CLI_SWEEP_RIG_H
#define CLI_SWEEP_RIG_H

#include "cases.h"

#define RIG_TIMEOUT_NS UINT64_C(10000000000)
#define GUARD_BYTE 0xa5
#define GUARD_SIZE_B 96U

struct rig_buffer {
    txs_object id;
    uint8_t *mapping;
};

struct rig {
    struct host *host;
    const struct txs_backend_ops *ops;
    void *backend;
    struct result *result;
    struct worker *worker;
    enum txs_queue queue; // For downloads.
    txs_object last_id;
    uint64_t seed;
    // Each is `buffer_size_B` long. Uploads take fresh room until it runs out; downloads are waited for.
    struct rig_buffer upload;
    struct rig_buffer download;
    uint64_t buffer_size_B;
    uint64_t uploaded_B;
    GPtrArray *allocations;
};

struct image {
    txs_object id;
    struct txs_storage_desc desc;
    struct txs_storage_traits traits;
    const struct txs_format_info *info;
    uint8_t *levels[TXS_MAX_LEVELS]; // Rows, slice after slice.
};

// The backend is the worker's.
void rig_open(struct rig *rig, struct host *host, struct worker *worker, uint64_t buffer_size_B,
              struct result *result);
void rig_close(struct rig *rig);
bool rig_is_fine(const struct rig *rig);
// Fails the case unless `status` is TXS_OK.
bool rig_check(struct rig *rig, enum txs_status status, const char *what);
// Zeroed memory that lives as long as the rig.
uint8_t *rig_allocate(struct rig *rig, size_t size_B);
struct rig_buffer rig_make_buffer(struct rig *rig, enum txs_buffer_kind kind);
void rig_finish(struct rig *rig);
// Runs a function on the worker, with `queue` set to match.
void rig_as_worker(struct rig *rig, void (*run)(void *argument), void *argument);

// Its contents are undefined until they are uploaded.
struct image image_create(struct rig *rig, struct txs_storage_desc desc);
struct txs_region image_level(const struct image *image, uint32_t level);
size_t region_size_B(const struct image *image, struct txs_region region);
struct txs_buffer_place packed_place(const struct image *image, struct txs_region region, txs_object buffer,
                                     uint64_t offset_B);

// What the image should hold, as tightly packed rows.
uint8_t *image_expected(struct rig *rig, const struct image *image, struct txs_region region);
void image_set_expected(struct image *image, struct txs_region region, const uint8_t *rows);

// Random bits. If `drawable`, only such as a shader can draw and see: float depths from 0 to 1.
void random_elements(uint8_t *bits, size_t size_B, enum txs_format format, uint64_t seed, bool drawable);
uint8_t *random_rows(struct rig *rig, const struct image *image, struct txs_region region, bool drawable);
void image_upload(struct rig *rig, struct image *image, struct txs_region region, const uint8_t *rows);

// Compare a region, by a download with guard bytes around it or as rows found otherwise.
void image_check_download(struct rig *rig, const struct image *image, struct txs_region region);
void image_check_rows(struct rig *rig, const struct image *image, struct txs_region region,
                      const uint8_t *rows, const char *how);

#endif
