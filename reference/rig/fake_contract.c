// What texsync/backend.h allows, and where it is silent, what OpenGL does.
#include "fake_device.h"

#include "reference/surface.h"

enum {
    MAPPED_ALIGNMENT_B = 48,
    FACES = 6
};

#define REQUIRE(condition, breach)                                                                           \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            return (breach);                                                                                 \
    } while (0)

#define DEMAND(check)                                                                                        \
    do {                                                                                                     \
        const char *found = (check);                                                                         \
        REQUIRE(!found, found);                                                                              \
    } while (0)

static bool is(const struct fake_object *object, enum call made_by)
{
    return object && object->made_by == made_by;
}

static bool fits(uint64_t start, uint64_t size, uint64_t limit)
{
    return size && start <= limit && size <= limit - start;
}

static bool meet(uint64_t a, uint64_t b, uint64_t size)
{
    return a < b + size && b < a + size;
}

static uint32_t el_size_B(const struct fake_object *storage)
{
    return ref_format(storage->storage.format).el_size_B;
}

static uint32_t dimensions(enum txs_target target)
{
    return target == TXS_TARGET_1D || target == TXS_TARGET_1D_ARRAY ? 1 : target == TXS_TARGET_3D ? 3 : 2;
}

static const char *check_shape(enum txs_target target, const struct txs_storage_desc *desc, uint32_t layers)
{
    REQUIRE(target < TXS_TARGET_BUFFER, "no such target");
    REQUIRE(layers == 1 || (target != TXS_TARGET_1D && target != TXS_TARGET_2D), "layers without an array");
    REQUIRE(desc->samples == 1 || target == TXS_TARGET_2D || target == TXS_TARGET_2D_ARRAY,
            "samples outside 2D");
    if (target == TXS_TARGET_CUBE || target == TXS_TARGET_CUBE_ARRAY)
        REQUIRE(desc->width_px == desc->height_px && layers % FACES == 0 &&
                    (layers == FACES || target == TXS_TARGET_CUBE_ARRAY),
                "a misshapen cube");
    return NULL;
}

static const char *check_storage(const struct txs_storage_desc *desc)
{
    uint32_t sizes_px = desc->width_px | desc->height_px | (desc->target == TXS_TARGET_3D ? desc->slices : 0);
    REQUIRE(desc->format && desc->format < TXS_FORMAT_COUNT, "no such format");
    REQUIRE(desc->width_px && desc->height_px && desc->slices && desc->levels && desc->samples,
            "an empty storage");
    REQUIRE(desc->levels <= TXS_MAX_LEVELS && sizes_px >> (desc->levels - 1), "levels past 1x1");
    REQUIRE(desc->levels == 1 || desc->samples == 1, "levels and samples at once");
    REQUIRE(!desc->scale || (dimensions(desc->target) > 1 && !ref_format(desc->format).compressed),
            "a scale for lines or compressed blocks");
    return check_shape(desc->target, desc, desc->slices);
}

static const char *check_view(const struct fake_device *device, const struct txs_view_desc *view,
                              const struct fake_object *storage)
{
    REQUIRE(is(storage, CALL_CREATE_STORAGE), "no such storage");
    struct txs_storage_desc desc = storage->storage;
    REQUIRE(dimensions(view->target) == dimensions(desc.target), "a view of other dimensions");
    REQUIRE(fits(view->first_level, view->level_count, desc.levels), "a view past the levels");
    REQUIRE(fits(view->first_layer, view->layer_count, desc.target == TXS_TARGET_3D ? 1 : desc.slices),
            "a view past the layers");
    DEMAND(check_shape(view->target, &desc, view->layer_count));
    struct txs_storage_traits traits = {0};
    desc.format = view->format;
    fake_describe(&device->params, &desc, &traits);
    REQUIRE(view->format == storage->storage.format ||
                (traits.view_class && traits.view_class == storage->traits.view_class),
            "a view of another class");
    return NULL;
}

static const char *check_region(const struct fake_object *storage, const struct txs_region *region,
                                bool loads)
{
    REQUIRE(is(storage, CALL_CREATE_STORAGE), "no such storage");
    REQUIRE(loads || !(storage->traits.flags & TXS_STORAGE_DECODED),
            "a decoded storage is only loaded and sampled");
    REQUIRE(region->level < storage->storage.levels, "a region past the levels");
    struct txs_region whole = fake_level(&storage->storage, region->level);
    REQUIRE(fits(region->x_el, region->width_el, whole.width_el) &&
                fits(region->y_el, region->height_el, whole.height_el) &&
                fits(region->slice, region->slice_count, whole.slice_count),
            "a region that is empty, or outside its level");
    return NULL;
}

static const char *check_place(const struct fake_object *buffer, const struct txs_buffer_place *place,
                               uint32_t width_B, uint32_t rows)
{
    REQUIRE(is(buffer, CALL_CREATE_BUFFER), "no such buffer");
    struct txs_plane plane = fake_place_plane(buffer, place, width_B);
    // A pitch may be negative, so either the first row or the last holds the farthest byte.
    for (uint32_t corner = 0; corner < 4; corner++) {
        uint64_t offset_B = ref_plane_offset_B(&plane, place->x_B + (corner & 1 ? width_B - 1 : 0),
                                               place->y_el + (corner & 2 ? rows - 1 : 0));
        REQUIRE(place->offset_B + offset_B < buffer->size_B, "a place past its buffer's end");
    }
    return NULL;
}

// An upload or a download.
static const char *check_transfer(const struct fake_object *storage, const struct txs_region *region,
                                  const struct fake_object *buffer, const struct txs_buffer_place *place,
                                  enum txs_buffer_kind mapped_kind)
{
    DEMAND(check_region(storage, region, mapped_kind == TXS_BUFFER_UPLOAD));
    DEMAND(check_place(buffer, place, region->width_el * el_size_B(storage),
                       region->height_el * region->slice_count));
    if (buffer->kind == TXS_BUFFER_DEVICE) {
        REQUIRE(storage->traits.flags & TXS_STORAGE_DEVICE_ROUTE, "the storage lacks the device route");
        REQUIRE(region->slice_count == 1, "several slices in a device buffer");
    } else {
        REQUIRE(buffer->kind == mapped_kind, "a mapped buffer of the wrong kind");
        REQUIRE(!place->x_B && !place->y_el && place->offset_B % MAPPED_ALIGNMENT_B == 0,
                "a misplaced mapped plane");
    }
    return NULL;
}

static const char *check_copy(const struct fake_work *work)
{
    const struct txs_region *to = &work->command.to.region, *from = &work->command.from.region;
    DEMAND(check_region(work->to, to, false));
    DEMAND(check_region(work->from, from, false));
    bool are_scaled = work->to->storage.scale && work->from->storage.scale;
    REQUIRE(are_scaled || work->command.call == CALL_COPY, "detail without a scale");
    REQUIRE(are_scaled ? el_size_B(work->to) == el_size_B(work->from)
                       : work->to->traits.copy_class == work->from->traits.copy_class,
            "a copy between classes");
    REQUIRE(to->width_el == from->width_el && to->height_el == from->height_el &&
                to->slice_count == from->slice_count,
            "a copy between sizes");
    REQUIRE(work->to != work->from || to->level != from->level ||
                !meet(to->slice, from->slice, to->slice_count) || !meet(to->x_el, from->x_el, to->width_el) ||
                !meet(to->y_el, from->y_el, to->height_el),
            "a copy onto itself");
    return NULL;
}

static const char *check_spans(const struct fake_work *work)
{
    REQUIRE(is(work->to, CALL_CREATE_BUFFER), "no such buffer");
    REQUIRE(!work->command.from.place.buffer || is(work->from, CALL_CREATE_BUFFER), "no such buffer");
    for (uint64_t i = 0; i < work->command.number; i++) {
        struct txs_buffer_span span = work->command.spans[i];
        REQUIRE(fits(span.to_B, span.size_B, work->to->size_B) &&
                    (!work->from || fits(span.from_B, span.size_B, work->from->size_B)),
                "a span that is empty, or past its buffer's end");
        REQUIRE(work->to != work->from || !meet(span.to_B, span.from_B, span.size_B), "a span onto itself");
    }
    return NULL;
}

static const char *check_resample(const struct fake_work *work)
{
    const struct command *command = &work->command;
    const struct txs_resample *kernel = &command->resample;
    DEMAND(check_place(work->to, &command->to.place, kernel->width_el * kernel->to_el_size_B,
                       kernel->height_el));
    REQUIRE(work->to->kind == TXS_BUFFER_DEVICE, "resampling into a mapped buffer");
    if (!command->from.place.buffer) // A fill reads nothing.
        return NULL;
    DEMAND(check_place(work->from, &command->from.place, kernel->from_width_el * kernel->from_el_size_B,
                       kernel->from_height_el));
    REQUIRE(work->from->kind == TXS_BUFFER_DEVICE, "resampling from a mapped buffer");
    return NULL;
}

static const char *check_blit(const struct fake_work *work)
{
    const struct txs_region *to = &work->command.to.region, *from = &work->command.from.region;
    const struct txs_resample *kernel = &work->command.resample;
    DEMAND(check_region(work->to, to, false));
    DEMAND(check_region(work->from, from, false));
    REQUIRE(to->slice_count == 1 && from->slice_count == 1, "a blit of several slices");
    REQUIRE(kernel->to_el_size_B == el_size_B(work->to) && kernel->from_el_size_B == el_size_B(work->from),
            "a blit of other elements");
    REQUIRE(kernel->width_el == to->width_el && kernel->height_el == to->height_el &&
                kernel->from_width_el == from->width_el && kernel->from_height_el == from->height_el,
            "a blit of other sizes than its regions");
    return NULL;
}

static const char *check_job(const struct fake_object *view, const struct shader_job *job)
{
    REQUIRE(view && view->own, "a binding that is no texture");
    const struct txs_binding *binding = &job->binding;
    const struct txs_storage_desc *desc = &view->own->storage;
    REQUIRE(view->view.format == binding->format && view->view.target == binding->target,
            "a binding whose object has another format or target");
    REQUIRE(binding->level + job->level < view->view.level_count &&
                (desc->target == TXS_TARGET_3D || binding->layer + job->layer < view->view.layer_count),
            "a binding that lacks the slice");
    uint32_t level = view->view.first_level + binding->level;
    REQUIRE(binding->host_width_px == fake_host_size_px(desc, desc->width_px, level) &&
                binding->host_height_px == fake_host_size_px(desc, desc->height_px, level),
            "a binding whose object has another size");
    struct txs_region region = fake_job_region(view, job);
    return check_region(view->own, &region, job->shading == SHADING_SAMPLE);
}

const char *fake_find_breach(const struct fake_device *device, const struct fake_work *work)
{
    const struct command *command = &work->command;
    if (command->call <= CALL_CREATE_BUFFER)
        REQUIRE(command->id && command->id < TXS_HOST_BUFFER && !work->to, "an ID that is in use, or no ID");
    switch (command->call) {
    case CALL_CREATE_STORAGE:
        return check_storage(&command->storage);
    case CALL_CREATE_VIEW:
        return check_view(device, &command->view, work->from);
    case CALL_CREATE_BUFFER:
        return command->number ? NULL : "an empty buffer";
    case CALL_DESTROY:
        REQUIRE(work->to, "destroying what does not exist");
        return work->to->worker_uses && !device->is_lost ? "destroying what the worker is reading" : NULL;
    case CALL_UPLOAD:
    case CALL_UPDATE:
        return check_transfer(work->to, &command->to.region, work->from, &command->from.place,
                              TXS_BUFFER_UPLOAD);
    case CALL_DOWNLOAD:
        REQUIRE(command->queue == TXS_QUEUE_MAIN || !work->from ||
                    !(work->from->traits.flags & TXS_STORAGE_ONLY_LOADED),
                "the worker reads a storage that is only loaded");
        return check_transfer(work->from, &command->from.region, work->to, &command->to.place,
                              TXS_BUFFER_DOWNLOAD);
    case CALL_BLIT:
        return check_blit(work);
    case CALL_COPY:
    case CALL_COPY_DETAIL:
        return check_copy(work);
    case CALL_CLEAR:
        return check_region(work->to, &command->to.region, false);
    case CALL_COPY_SPANS:
        return check_spans(work);
    case CALL_RESAMPLE:
        return device->params.device_route ? check_resample(work) : "resampling without the device route";
    case CALL_SHADE:
        return check_job(work->to, command->job);
    default:
        return NULL;
    }
}
