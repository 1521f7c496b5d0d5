#include "fake_device.h"

#include "reference/surface.h"

#include <texsync/scale.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SIZE_PX = 16384,
    DECODED_PIXEL_B = 4
};

struct txs_region fake_level(const struct txs_storage_desc *desc, uint32_t level)
{
    struct ref_format format = ref_format(desc->format);
    return (struct txs_region){
        .level = level,
        .width_el =
            REF_DIV_UP(ref_minify(desc->width_px, level), format.width_px) * ref_samples_x(desc->samples),
        .height_el =
            REF_DIV_UP(ref_minify(desc->height_px, level), format.height_px) * ref_samples_y(desc->samples),
        .slice_count = ref_minify(desc->slices, desc->target == TXS_TARGET_3D ? level : 0),
    };
}

static uint64_t region_size_el(const struct txs_region *region)
{
    return (uint64_t)region->width_el * region->height_el * region->slice_count;
}

uint64_t fake_level_offset_B(const struct txs_storage_desc *desc, uint32_t level)
{
    uint64_t size_el = 0;
    for (uint32_t i = 0; i < level; i++) {
        struct txs_region whole = fake_level(desc, i);
        size_el += region_size_el(&whole);
    }
    return size_el * ref_format(desc->format).el_size_B;
}

uint32_t fake_host_size_px(const struct txs_storage_desc *desc, uint32_t size_px, uint32_t level)
{
    double scale = desc->scale ? (double)desc->scale / TXS_SCALE_ONE : 1;
    return ref_minify((uint32_t)ceil(size_px * scale - 0.5), level);
}

// The classes are much like OpenGL's: colours go by size, and blocks copy to and from colours of their size.
enum txs_status fake_describe(const struct fake_params *params, const struct txs_storage_desc *desc,
                              struct txs_storage_traits *traits)
{
    struct txs_storage_desc host = *desc;
    host.width_px = fake_host_size_px(desc, desc->width_px, 0);
    host.height_px = fake_host_size_px(desc, desc->height_px, 0);
    if (REF_MAX(REF_MAX(host.width_px, host.height_px), desc->slices) > MAX_SIZE_PX)
        return TXS_ERR_UNSUPPORTED;
    struct ref_format format = ref_format(desc->format);
    uint32_t bits_class = format.depth_stencil ? TXS_MAX_EL_SIZE_B + desc->format : format.el_size_B;
    *traits = (struct txs_storage_traits){
        .size_B = fake_level_offset_B(&host, desc->levels),
        .view_class = format.depth_stencil || format.compressed ? 0 : format.el_size_B,
        .copy_class = bits_class | desc->samples << 8,
        .flags = TXS_STORAGE_REUSABLE |
                 (params->device_route ? TXS_STORAGE_DEVICE_ROUTE | TXS_STORAGE_WANTS_NOTICE : 0) |
                 (params->loads_blocks && format.compressed ? TXS_STORAGE_ONLY_LOADED : 0),
    };
    bool host_lacks_it =
        format.compressed && (desc->format >= TXS_FORMAT_ASTC_4X4_UNORM || desc->target == TXS_TARGET_3D);
    if (params->decodes && host_lacks_it) {
        traits->flags |= TXS_STORAGE_DECODED;
        traits->copy_class = 0;
        traits->size_B =
            traits->size_B / format.el_size_B * format.width_px * format.height_px * DECODED_PIXEL_B;
    }
    return TXS_OK;
}

struct txs_region fake_job_region(const struct fake_object *view, const struct shader_job *job)
{
    uint32_t el_B = ref_format(view->view.format).el_size_B;
    return (struct txs_region){
        .level = view->view.first_level + job->binding.level + job->level,
        .x_el = job->rect.x_B / el_B,
        .y_el = job->rect.y_el,
        .slice = view->view.first_layer + job->binding.layer + job->layer,
        .width_el = job->rect.width_B / el_B,
        .height_el = job->rect.height_el,
        .slice_count = 1,
    };
}

struct txs_plane fake_place_plane(const struct fake_object *buffer, const struct txs_buffer_place *place,
                                  uint32_t width_B)
{
    return buffer->kind == TXS_BUFFER_DEVICE ? place->plane : (struct txs_plane){.row_stride_B = width_B};
}

// Tightly packed rows, on their way between objects.
struct rows {
    uint8_t *bytes;
    uint32_t width_B;
    uint32_t count;
};

enum direction {
    INTO_ROWS,
    OUT_OF_ROWS
};

static struct rows make_rows(uint32_t width_B, uint32_t count)
{
    return (struct rows){ref_garbage((size_t)width_B * count), width_B, count};
}

static struct rows region_rows(const struct fake_object *storage, const struct txs_region *region)
{
    return make_rows(region->width_el * ref_format(storage->storage.format).el_size_B,
                     region->height_el * region->slice_count);
}

static void move(enum direction direction, uint8_t *rows, uint8_t *object, size_t size_B)
{
    memcpy(direction == INTO_ROWS ? rows : object, direction == INTO_ROWS ? object : rows, size_B);
}

static void move_region(enum direction direction, struct rows rows, const struct fake_object *storage,
                        const struct txs_region *region)
{
    struct txs_region whole = fake_level(&storage->storage, region->level);
    uint8_t *level = storage->bytes + fake_level_offset_B(&storage->storage, region->level);
    uint32_t el_B = rows.width_B / region->width_el;
    for (size_t i = 0; i < rows.count; i++) {
        size_t row =
            (region->slice + i / region->height_el) * whole.height_el + region->y_el + i % region->height_el;
        move(direction, rows.bytes + i * rows.width_B, level + (row * whole.width_el + region->x_el) * el_B,
             rows.width_B);
    }
}

static void move_place(enum direction direction, struct rows rows, const struct fake_object *buffer,
                       const struct txs_buffer_place *place)
{
    struct txs_plane plane = fake_place_plane(buffer, place, rows.width_B);
    for (uint32_t y = 0; y < rows.count; y++) {
        for (uint32_t x = 0, size_B; x < rows.width_B; x += size_B) {
            size_B = REF_MIN(ref_plane_run_B(&plane, place->x_B + x), rows.width_B - x);
            uint64_t offset_B = place->offset_B + ref_plane_offset_B(&plane, place->x_B + x, place->y_el + y);
            move(direction, rows.bytes + (size_t)y * rows.width_B + x, buffer->bytes + offset_B, size_B);
        }
    }
}

static struct fake_store *latest_store(const struct fake_object *storage, uint32_t level, uint32_t slice)
{
    return &storage->stores[level * storage->storage.slices + slice];
}

// Until a barrier has run, what an image store wrote cannot be relied on.
static bool lacks_barrier(const struct fake_device *device, const struct fake_object *storage,
                          const struct txs_region *region)
{
    for (uint32_t i = 0; i < region->slice_count; i++)
        if (latest_store(storage, region->level, region->slice + i)->barrier > device->barriers)
            return true;
    return false;
}

// Puts junk where a store has written, in the rows of one slice of a region. The other texels are sound, and
// a guest may flush them at any time.
static void spoil(struct rows rows, const struct txs_region *region, const struct fake_store *store)
{
    const struct txs_region *stored = &store->region;
    size_t el_B = rows.width_B / region->width_el;
    uint32_t left_el = REF_MAX(region->x_el, stored->x_el);
    uint32_t right_el = REF_MIN(region->x_el + region->width_el, stored->x_el + stored->width_el);
    uint32_t bottom_el = REF_MIN(region->y_el + region->height_el, stored->y_el + stored->height_el);
    for (uint32_t y_el = REF_MAX(region->y_el, stored->y_el); y_el < bottom_el && left_el < right_el; y_el++)
        ref_fill(rows.bytes + (size_t)(y_el - region->y_el) * rows.width_B + (left_el - region->x_el) * el_B,
                 (right_el - left_el) * el_B, store->barrier + y_el);
}

static void transfer(const struct fake_device *device, const struct fake_work *work)
{
    const struct command *command = &work->command;
    bool uploads = command->call == CALL_UPLOAD || command->call == CALL_UPDATE;
    struct rows rows =
        uploads ? region_rows(work->to, &command->to.region) : region_rows(work->from, &command->from.region);
    if (uploads)
        move_place(INTO_ROWS, rows, work->from, &command->from.place);
    else
        move_region(INTO_ROWS, rows, work->from, &command->from.region);
    const struct txs_region *from = &command->from.region;
    size_t slice_B = (size_t)rows.width_B * from->height_el;
    for (uint32_t i = 0; i < from->slice_count; i++) {
        const struct fake_store *store = latest_store(work->from, from->level, from->slice + i);
        if (store->barrier > device->barriers)
            spoil((struct rows){rows.bytes + i * slice_B, rows.width_B, from->height_el}, from, store);
    }
    if (command->call == CALL_DOWNLOAD)
        move_place(OUT_OF_ROWS, rows, work->to, &command->to.place);
    else
        move_region(OUT_OF_ROWS, rows, work->to, &command->to.region);
    free(rows.bytes);
}

static void clear(const struct fake_object *storage, const struct command *command)
{
    struct rows rows = region_rows(storage, &command->to.region);
    uint32_t el_B = ref_format(storage->storage.format).el_size_B;
    move_region(INTO_ROWS, rows, storage, &command->to.region);
    for (size_t at = 0; at < (size_t)rows.width_B * rows.count; at += el_B)
        for (size_t i = 0; i < el_B; i++)
            rows.bytes[at + i] ^= (rows.bytes[at + i] ^ command->clear.bits[i]) & command->clear.mask[i];
    move_region(OUT_OF_ROWS, rows, storage, &command->to.region);
    free(rows.bytes);
}

static void copy_spans(const struct fake_work *work)
{
    for (uint64_t i = 0; i < work->command.number; i++) {
        struct txs_buffer_span span = work->command.spans[i];
        if (work->from)
            memmove(work->to->bytes + span.to_B, work->from->bytes + span.from_B, span.size_B);
        else
            memset(work->to->bytes + span.to_B, 0, span.size_B);
    }
}

static void resample(const struct fake_work *work)
{
    const struct txs_resample *kernel = &work->command.resample;
    struct rows from = make_rows(kernel->from_width_el * kernel->from_el_size_B, kernel->from_height_el);
    struct rows to = make_rows(kernel->width_el * kernel->to_el_size_B, kernel->height_el);
    if (work->from)
        move_place(INTO_ROWS, from, work->from, &work->command.from.place);
    move_place(INTO_ROWS, to, work->to, &work->command.to.place);
    txs_resample_rows(to.bytes, to.width_B, from.bytes, from.width_B, kernel);
    move_place(OUT_OF_ROWS, to, work->to, &work->command.to.place);
    free(from.bytes);
    free(to.bytes);
}

static void blit(const struct fake_device *device, const struct fake_work *work)
{
    const struct command *command = &work->command;
    struct rows from = region_rows(work->from, &command->from.region);
    struct rows to = region_rows(work->to, &command->to.region);
    if (!lacks_barrier(device, work->from, &command->from.region))
        move_region(INTO_ROWS, from, work->from, &command->from.region);
    move_region(INTO_ROWS, to, work->to, &command->to.region);
    txs_resample_rows(to.bytes, to.width_B, from.bytes, from.width_B, &command->resample);
    move_region(OUT_OF_ROWS, to, work->to, &command->to.region);
    free(from.bytes);
    free(to.bytes);
}

static void shade(const struct fake_device *device, const struct fake_object *view,
                  const struct shader_job *job)
{
    struct txs_region region = fake_job_region(view, job);
    if (job->shading == SHADING_STORE)
        *latest_store(view->own, region.level, region.slice) =
            (struct fake_store){device->barriers + 1, region};
    if (job->shading != SHADING_SAMPLE) {
        move_region(OUT_OF_ROWS, (struct rows){job->rows, job->rect.width_B, job->rect.height_el}, view->own,
                    &region);
        return;
    }
    struct rows rows = region_rows(view->own, &region);
    move_region(INTO_ROWS, rows, view->own, &region);
    shader_job_compare(job, rows.bytes);
    free(rows.bytes);
}

void fake_execute(struct fake_device *device, const struct fake_work *work)
{
    const struct command *command = &work->command;
    if (command->call <= CALL_CREATE_BUFFER) {
        work->to->exists = true;
        return;
    }
    verdict_check(device->verdict, !work->from || work->from->exists,
                  "fake: the worker reads a storage that no passed fence covers");
    verdict_check(device->verdict, !lacks_barrier(device, work->to, &command->to.region),
                  "fake: call %d overwrites an image store without a barrier", command->call);
    if (command->call == CALL_CLEAR)
        work->to->own->has_notice = true;
    if (command->call == CALL_SHADE && command->job->shading != SHADING_SAMPLE)
        verdict_check(device->verdict,
                      work->to->own->has_notice || !(work->to->own->traits.flags & TXS_STORAGE_WANTS_NOTICE),
                      "fake: a storage is written without notice");
    if (command->call == CALL_UPLOAD || command->call == CALL_UPDATE || command->call == CALL_DOWNLOAD ||
        command->call == CALL_COPY)
        transfer(device, work);
    else if (command->call == CALL_CLEAR)
        clear(work->to, command);
    else if (command->call == CALL_COPY_SPANS)
        copy_spans(work);
    else if (command->call == CALL_RESAMPLE)
        resample(work);
    else if (command->call == CALL_BLIT)
        blit(device, work);
    else if (command->call == CALL_SHADE)
        shade(device, work->to, command->job);
    else if (command->call == CALL_BARRIER)
        device->barriers++;
}

void fake_execute_beside(struct fake_device *device, const struct fake_work *work,
                         const struct fake_work *queue)
{
    struct fake_object torn = *work->from;
    torn.bytes = memcpy(ref_garbage(torn.size_B), torn.bytes, torn.size_B);
    for (; queue; queue = queue->next) {
        enum call call = queue->command.call;
        if (queue->to != work->from ||
            (call != CALL_UPLOAD && call != CALL_COPY && call != CALL_UPDATE && call != CALL_COPY_DETAIL))
            continue;
        struct rows junk = region_rows(&torn, &queue->command.to.region);
        move_region(OUT_OF_ROWS, junk, &torn, &queue->command.to.region);
        free(junk.bytes);
    }
    fake_execute(device, &(struct fake_work){work->command, work->to, .from = &torn});
    free(torn.bytes);
}
