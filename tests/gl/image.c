#include "rig.h"

#include <stdio.h>

#define GUARD_SIZE_B 96
#define GUARD_BYTE 0x5a

// Odd sizes, so that rows are unaligned and compressed levels end within blocks.
static struct txs_storage_desc small_desc(enum txs_format format, enum txs_target target, uint32_t samples)
{
    static const uint32_t slices[] = {
        [TXS_TARGET_2D] = 1,         [TXS_TARGET_2D_ARRAY] = 3, [TXS_TARGET_1D] = 1,
        [TXS_TARGET_1D_ARRAY] = 3,   [TXS_TARGET_3D] = 5,       [TXS_TARGET_CUBE] = 6,
        [TXS_TARGET_CUBE_ARRAY] = 12};
    bool is_1d = target == TXS_TARGET_1D || target == TXS_TARGET_1D_ARRAY;
    bool is_cube = target == TXS_TARGET_CUBE || target == TXS_TARGET_CUBE_ARRAY;
    uint32_t width_px = samples > 1 ? 7 : is_cube ? 13 : 37;
    uint32_t height_px = samples > 1 ? 5 : is_cube ? 13 : is_1d ? 1 : 19;
    return (struct txs_storage_desc){
        format, target, width_px, height_px, slices[target], samples > 1 ? 1 : 4, samples, 0};
}

struct txs_region image_level(const struct image *image, uint32_t level)
{
    static const uint8_t grids[][2] = {[1] = {1, 1}, [2] = {2, 1}, [4] = {2, 2}, [8] = {4, 2}, [16] = {4, 4}};
    const struct txs_storage_desc *desc = &image->desc;
    return (struct txs_region){
        .storage = image->id,
        .level = level,
        .width_el = txs_div_up32(txs_max32(desc->width_px >> level, 1), image->info->block_width_px) *
                    grids[desc->samples][0],
        .height_el = txs_div_up32(txs_max32(desc->height_px >> level, 1), image->info->block_height_px) *
                     grids[desc->samples][1],
        .slice_count = desc->target == TXS_TARGET_3D ? txs_max32(desc->slices >> level, 1) : desc->slices,
    };
}

static size_t size_B(const struct image *image, const struct txs_region *region)
{
    return (size_t)region->width_el * region->height_el * region->slice_count * image->info->el_size_B;
}

struct image image_create(enum txs_format format, enum txs_target target, uint32_t samples)
{
    struct image image = {.id = rig.next_id++,
                          .desc = small_desc(format, target, samples),
                          .info = txs_describe_format(format)};
    snprintf(rig.subject, sizeof rig.subject, "%s, target %d, %u samples", image.info->name, target, samples);
    spoil_state();
    OK(CALL(describe, &image.desc, &image.traits));
    OK(CALL(create_storage, image.id, &image.desc));
    for (uint32_t level = 0; level < image.desc.levels; level++) {
        struct txs_region all = image_level(&image, level);
        image.levels[level] = malloc(size_B(&image, &all));
        image_upload(&image, &all);
    }
    return image;
}

void image_destroy(struct image *image)
{
    CALL(destroy, image->id);
    for (uint32_t level = 0; level < image->desc.levels; level++)
        free(image->levels[level]);
}

static void shrink(uint32_t *first, uint32_t *count, uint32_t wanted)
{
    *first = random_below(*count - wanted + 1);
    *count = wanted;
}

// Half the time a range keeps its length.
static uint32_t random_length(uint32_t limit)
{
    return random_below(2) ? limit : 1 + random_below(limit);
}

struct txs_region image_random_region(const struct image *image, uint32_t level)
{
    struct txs_region region = image_level(image, level);
    shrink(&region.x_el, &region.width_el, random_length(region.width_el));
    shrink(&region.y_el, &region.height_el, random_length(region.height_el));
    shrink(&region.slice, &region.slice_count, random_length(region.slice_count));
    return region;
}

uint8_t *image_element(const struct image *image, const struct txs_region *region, uint32_t x, uint32_t y,
                       uint32_t z)
{
    struct txs_region all = image_level(image, region->level);
    size_t row = (size_t)(region->slice + z) * all.height_el + region->y_el + y;
    return image->levels[region->level] + (row * all.width_el + region->x_el + x) * image->info->el_size_B;
}

static uint8_t *row_of(const struct image *image, const struct txs_region *region, uint32_t row)
{
    cr_assert_gt(region->height_el, 0);
    return image_element(image, region, 0, row % region->height_el, row / region->height_el);
}

static struct txs_buffer_place tight_place(txs_object buffer, const struct image *image,
                                           const struct txs_region *region)
{
    uint32_t width_B = region->width_el * image->info->el_size_B;
    return (struct txs_buffer_place){
        .buffer = buffer,
        .offset_B = GUARD_SIZE_B,
        .plane = {.width_B = width_B, .height_el = region->height_el, .row_stride_B = width_B}};
}

void image_upload_bytes(struct image *image, const struct txs_region *region, const void *rows)
{
    struct txs_buffer_place place = tight_place(UPLOAD_BUFFER, image, region);
    memmove(rig.upload + place.offset_B, rows, size_B(image, region));
    for (uint32_t row = 0; row < region->height_el * region->slice_count; row++)
        memcpy(row_of(image, region, row), rig.upload + place.offset_B + row * place.plane.width_B,
               place.plane.width_B);
    spoil_state();
    OK(CALL(upload, region, &place));
    rig_drain();
}

void image_upload(struct image *image, const struct txs_region *region)
{
    random_bytes(rig.upload, size_B(image, region));
    image_upload_bytes(image, region, rig.upload);
}

// Block-linear or pitch, and aligned or not, in the first `*end_B` bytes of the device buffer.
static struct txs_buffer_place random_place(const struct image *image, const struct txs_region *region,
                                            uint64_t *end_B)
{
    uint32_t grain_B = random_below(2) ? 16 : 1;
    struct txs_buffer_place place = {
        DEVICE_BUFFER, random_below(9) * grain_B, random_below(20), 0, random_below(40) * grain_B, {0}};
    struct txs_plane *plane = &place.plane;
    plane->width_B =
        txs_round_up(place.x_B + region->width_el * image->info->el_size_B + random_below(9), grain_B);
    plane->height_el = place.y_el + region->height_el;
    plane->row_stride_B = plane->width_B;
    uint32_t block_rows = 1;
    if (random_below(3)) {
        plane->block_height_log2 = random_below(3);
        plane->block_stride_B = TXS_GOB_SIZE_B << plane->block_height_log2 << random_below(2);
        plane->row_stride_B = txs_div_up32(plane->width_B, TXS_GOB_WIDTH_B) * plane->block_stride_B;
        block_rows = TXS_GOB_HEIGHT_EL << plane->block_height_log2;
    }
    *end_B = place.offset_B + txs_div_up32(plane->height_el, block_rows) * plane->row_stride_B + GUARD_SIZE_B;
    return place;
}

static void tile_into_upload_buffer(const struct image *image, const struct txs_region *region,
                                    const struct txs_buffer_place *place)
{
    struct txs_rect rect = {place->x_B, place->y_el, region->width_el * image->info->el_size_B,
                            region->height_el};
    txs_tile(rig.upload + place->offset_B, &place->plane, &rect, row_of(image, region, 0),
             image_level(image, region->level).width_el * image->info->el_size_B);
}

static void copy_start(txs_object to, txs_object from, uint64_t count_B)
{
    spoil_state();
    OK(CALL(copy_spans, to, from, &(struct txs_buffer_span){.size_B = count_B}, 1));
}

void image_upload_plane(struct image *image, const struct txs_region *region)
{
    uint64_t end_B = 0;
    struct txs_buffer_place place = random_place(image, region, &end_B);
    for (uint32_t row = 0; row < region->height_el; row++)
        random_bytes(row_of(image, region, row), region->width_el * image->info->el_size_B);
    memset(rig.upload, GUARD_BYTE, end_B);
    tile_into_upload_buffer(image, region, &place);
    copy_start(DEVICE_BUFFER, UPLOAD_BUFFER, end_B);
    spoil_state();
    OK(CALL(upload, region, &place));
    rig_drain();
}

void image_copy(struct image *to, struct image *from)
{
    struct txs_region source = image_random_region(from, random_below(from->desc.levels));
    struct txs_region target = image_level(to, random_below(2) ? 0 : random_below(to->desc.levels));
    source.width_el = txs_min32(source.width_el, target.width_el);
    source.height_el = txs_min32(source.height_el, target.height_el);
    source.slice_count = txs_min32(source.slice_count, target.slice_count);
    shrink(&target.x_el, &target.width_el, source.width_el);
    shrink(&target.y_el, &target.height_el, source.height_el);
    shrink(&target.slice, &target.slice_count, source.slice_count);
    for (uint32_t row = 0; row < source.height_el * source.slice_count; row++)
        memcpy(row_of(to, &target, row), row_of(from, &source, row), source.width_el * from->info->el_size_B);
    spoil_state();
    OK(CALL(copy, &target, &source));
}

void image_clear(struct image *image, const struct txs_region *region, const uint8_t *bits,
                 const uint8_t *mask)
{
    uint32_t el_size_B = image->info->el_size_B;
    for (uint32_t row = 0; row < region->height_el * region->slice_count; row++) {
        uint8_t *bytes = row_of(image, region, row);
        for (uint32_t i = 0; i < region->width_el * el_size_B; i++)
            bytes[i] = (bytes[i] & ~mask[i % el_size_B]) | (bits[i % el_size_B] & mask[i % el_size_B]);
    }
    spoil_state();
    OK(CALL(clear, region, bits, mask));
}

static bool compare(const uint8_t *expected, size_t count_B, const struct txs_region *r, const char *step)
{
    size_t i = 0;
    while (i < count_B && rig.download[i] == expected[i])
        i++;
    if (i < count_B)
        cr_expect_fail(
            "%s, after %s: %ux%ux%u at %u,%u,%u of level %u: byte %zu of the buffer is %02x, not %02x",
            rig.subject, step, r->width_el, r->height_el, r->slice_count, r->x_el, r->y_el, r->slice,
            r->level, i, rig.download[i], expected[i]);
    return i == count_B;
}

bool image_check(const struct image *image, const struct txs_region *region, enum txs_queue queue,
                 const char *step)
{
    struct txs_buffer_place place = tight_place(DOWNLOAD_BUFFER, image, region);
    size_t end_B = size_B(image, region) + 2 * GUARD_SIZE_B;
    memset(rig.download, GUARD_BYTE, end_B);
    memset(rig.upload, GUARD_BYTE, end_B);
    for (uint32_t row = 0; row < region->height_el * region->slice_count; row++)
        memcpy(rig.upload + place.offset_B + row * place.plane.width_B, row_of(image, region, row),
               place.plane.width_B);
    if (queue == TXS_QUEUE_MAIN)
        spoil_state();
    OK(CALL(download, queue, &place, region));
    OK(CALL(finish, queue, RIG_TIMEOUT_NS));
    return compare(rig.upload, end_B, region, step);
}

bool image_check_all(const struct image *image, const char *step)
{
    bool same = true;
    for (uint32_t level = 0; same && level < image->desc.levels; level++) {
        struct txs_region all = image_level(image, level);
        same = image_check(image, &all, TXS_QUEUE_MAIN, step);
    }
    return same;
}

bool image_check_plane(const struct image *image, const struct txs_region *region)
{
    uint64_t end_B = 0;
    struct txs_buffer_place place = random_place(image, region, &end_B);
    memset(rig.upload, GUARD_BYTE, end_B);
    copy_start(DEVICE_BUFFER, UPLOAD_BUFFER, end_B);
    spoil_state();
    OK(CALL(download, TXS_QUEUE_MAIN, &place, region));
    copy_start(DOWNLOAD_BUFFER, DEVICE_BUFFER, end_B);
    rig_drain();
    tile_into_upload_buffer(image, region, &place);
    return compare(rig.upload, end_B, region, "a download into a plane");
}
