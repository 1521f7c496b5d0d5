// Times the same work by each of the routes that compete for it.
#include "rig.h"

#include <GL/glew.h>

#define RUNS 5
#define MAX_RIVALS 3

// One texture's worth of work, which is waited for.
struct job {
    struct rig rig;
    struct image from;
    struct image to;
    txs_object device;
};

static void download(struct job *job)
{
    struct rig *rig = &job->rig;
    struct txs_region all = image_level(&job->from, 0);
    struct txs_buffer_place place = packed_place(&job->from, all, rig->download.id, 0);
    rig_check(rig, rig->ops->download(rig->backend, rig->queue, &place, &all), "downloading");
    rig_finish(rig);
}

static void upload(struct job *job)
{
    struct rig *rig = &job->rig;
    struct txs_region all = image_level(&job->to, 0);
    struct txs_buffer_place place = packed_place(&job->to, all, rig->upload.id, 0);
    rig_check(rig, rig->ops->upload(rig->backend, &all, &place), "uploading");
    rig_finish(rig);
}

static void copy(struct job *job)
{
    struct txs_region from = image_level(&job->from, 0);
    struct txs_region to = image_level(&job->to, 0);
    rig_check(&job->rig, job->rig.ops->copy(job->rig.backend, &to, &from), "copying");
    rig_finish(&job->rig);
}

// From a texture to bytes in guest layout, and on to another texture.
static void byte_route(struct job *job)
{
    struct rig *rig = &job->rig;
    struct txs_region from = image_level(&job->from, 0);
    struct txs_region to = image_level(&job->to, 0);
    const struct txs_rect rect = {0, 0, from.width_el * job->from.info->el_size_B, from.height_el};
    const struct txs_buffer_place place = {
        job->device,
        .plane = {rect.width_B, rect.height_el, 0, TXS_GOB_SIZE_B, rect.width_B * TXS_GOB_HEIGHT_EL}};
    if (job->from.traits.flags & TXS_STORAGE_DEVICE_ROUTE) {
        rig_check(rig, rig->ops->download(rig->backend, rig->queue, &place, &from), "tiling");
        rig_check(rig, rig->ops->upload(rig->backend, &to, &place), "untiling");
        rig_finish(rig);
        return;
    }
    uint8_t *guest_memory = job->to.levels[0];
    download(job);
    txs_tile(guest_memory, &place.plane, &rect, rig->download.mapping, rect.width_B);
    txs_untile(rig->upload.mapping, rect.width_B, guest_memory, &place.plane, &rect);
    upload(job);
}

#define RGBA8 TXS_FORMAT_R8G8B8A8_UNORM

static const struct timing {
    const char *name;
    void (*work)(struct job *job);
    enum txs_format format;
    uint32_t width_px;
    uint32_t height_px;
    const char *rivals[MAX_RIVALS];
} timings[] = {
    {"readback-16-kib", download, RGBA8, 64, 64, {"no-client-readback", "client-readback"}},
    {"readback-8-mib", download, RGBA8, 2048, 1024, {"no-client-readback", "client-readback"}},
    {"image-copy", copy, RGBA8, 1024, 1024, {"color-image-copies", "no-color-image-copies"}},
    {"byte-route", byte_route, RGBA8, 1024, 1024, {"device-route", "no-device-route"}},
    {"astc-upload",
     upload,
     TXS_FORMAT_ASTC_4X4_UNORM,
     1024,
     1024,
     {"native-astc", "no-native-astc,astc-compute", "no-native-astc,no-astc-compute"}},
};

const char *timing_name(uint32_t index)
{
    return index < G_N_ELEMENTS(timings) ? timings[index].name : NULL;
}

struct race {
    struct job job;
    void (*work)(struct job *job);
    int64_t best_us;
};

static void run_race(void *argument)
{
    struct race *race = argument;
    struct rig *rig = &race->job.rig;
    for (int run = 0; run < RUNS && rig_is_fine(rig); run++) {
        int64_t start_us = g_get_monotonic_time();
        race->work(&race->job);
        race->best_us = MIN(race->best_us, g_get_monotonic_time() - start_us);
    }
}

// The best of a few runs, in microseconds. Readbacks run where the cache has them: on the worker.
static int64_t time_route(struct host *host, const struct txs_gl *gl, const struct timing *timing,
                          struct result *result)
{
    const struct txs_storage_desc desc = {
        timing->format, TXS_TARGET_2D, timing->width_px, timing->height_px, 1, 1, 1, 0};
    struct race race = {.work = timing->work, .best_us = INT64_MAX};
    struct job *job = &race.job;
    struct rig *rig = &job->rig;
    struct worker worker = {.backend = txs_gl_backend(gl)};
    rig_open(rig, host, &worker, UINT64_C(4) * desc.width_px * desc.height_px, result);
    job->from = image_create(rig, desc);
    job->to = image_create(rig, desc);
    job->device = rig_make_buffer(rig, TXS_BUFFER_DEVICE).id;
    struct txs_region all = image_level(&job->from, 0);
    image_upload(rig, &job->from, all, random_rows(rig, &job->from, all, false));
    rig_finish(rig);

    if (timing->work == download && rig->ops->enter_worker)
        rig_as_worker(rig, run_race, &race);
    else
        run_race(&race);
    worker_stop(&worker);
    rig_close(rig);
    return race.best_us;
}

void run_timing(struct host *host, const struct report *driver, uint32_t index, struct result *result)
{
    const struct timing *timing = &timings[index];
    g_autoptr(GString) times = g_string_new(NULL);
    bool has_worker = txs_gl_backend(host_gl(host))->ops.enter_worker;
    for (size_t i = 0; i < MAX_RIVALS && timing->rivals[i]; i++) {
        const char *routes = timing->rivals[i];
        if (!strcmp(routes, "native-astc") && !GLEW_KHR_texture_compression_astc_ldr)
            continue;
        const struct txs_gl_params params = {sizeof params, .user = host, .routes = routes,
                                             .bind_worker_context =
                                                 has_worker ? host_bind_shared_context : NULL};
        // A route that the backend has turned down may well fail.
        struct result attempt = {g_strdup(result->name), .verdict = VERDICT_PASSED};
        struct txs_gl *gl;
        bool in_use = report_has_routes(driver, routes);
        int64_t time_us =
            txs_gl_create(&params, &gl) == TXS_OK ? time_route(host, gl, timing, &attempt) : INT64_MAX;
        txs_gl_destroy(&gl);
        g_string_append_printf(times, "%s%s%s ", times->len ? "; " : "", routes, in_use ? "*" : "");
        if (attempt.verdict == VERDICT_PASSED && time_us != INT64_MAX)
            g_string_append_printf(times, "%.3f ms", (double)time_us / 1000);
        else if (in_use)
            result_fail(result, "%s fails: %s", routes, attempt.detail ? attempt.detail : "no backend");
        else
            g_string_append(times, "fails");
        result_clear(&attempt);
    }
    if (result->verdict == VERDICT_PASSED)
        result->detail = g_strdup(times->str);
}
