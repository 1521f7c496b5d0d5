// The fake GPU's objects, and what commands do to them. The queues in fake.c decide when.
#ifndef RIG_FAKE_DEVICE_H
#define RIG_FAKE_DEVICE_H

#include "fake.h"

// An image store into one slice.
struct fake_store {
    uint64_t barrier; // The number of the barrier that it needs. They count from 1.
    struct txs_region region;
};

struct fake_object {
    enum call made_by;
    uint64_t serial;
    bool exists;               // The command that creates it has run.
    bool has_notice;           // A clear has come, as TXS_STORAGE_WANTS_NOTICE asks.
    uint32_t worker_uses;      // Downloads that have not landed.
    struct fake_store *stores; // The latest for each slice.
    struct fake_object *own;   // The storage of a view, or the storage itself.
    uint32_t references;       // The ID, views, and queued commands.
    struct txs_storage_desc storage;
    struct txs_storage_traits traits;
    struct txs_view_desc view;
    struct txs_sampler_desc sampler;
    enum txs_buffer_kind kind;
    uint8_t
        *bytes; // Levels follow each other, and a level's slices. A scaled storage has only its fixed texels.
    uint64_t size_B;
};

// A command with the objects that its IDs meant when it was submitted.
struct fake_work {
    struct command command;
    struct fake_object *to;
    struct fake_object *from;
    struct fake_work *prev, *next;
};

struct fake_device {
    struct fake_params params;
    struct verdict *verdict;
    uint64_t barriers;
    bool is_lost;
};

enum txs_status fake_describe(const struct fake_params *params, const struct txs_storage_desc *desc,
                              struct txs_storage_traits *traits);

// The size that a GPU would give a level along one axis.
uint32_t fake_host_size_px(const struct txs_storage_desc *desc, uint32_t size_px, uint32_t level);
// The size of a storage's levels before this one.
uint64_t fake_level_offset_B(const struct txs_storage_desc *desc, uint32_t level);

// All of a level.
struct txs_region fake_level(const struct txs_storage_desc *desc, uint32_t level);

// The texels of a storage that a job means.
struct txs_region fake_job_region(const struct fake_object *view, const struct shader_job *job);

// The plane of a place, with the rows of a mapped buffer spelt out.
struct txs_plane fake_place_plane(const struct fake_object *buffer, const struct txs_buffer_place *place,
                                  uint32_t width_B);

// What is wrong with a command, or NULL.
const char *fake_find_breach(const struct fake_device *device, const struct fake_work *work);

void fake_execute(struct fake_device *device, const struct fake_work *work);

// Runs a download of the worker's. It gets junk wherever a queued transfer could be writing at the same time.
void fake_execute_beside(struct fake_device *device, const struct fake_work *work,
                         const struct fake_work *queue);

#endif
