// Memory holds the textures' arena, then the pools. The GPU sees the arena twice, then a hole, then the
// pools.
#include "reference/program.h"

#include "reference/basics.h"
#include "reference/family.h"
#include "reference/header.h"
#include "reference/memory.h"

#include <string.h>

enum {
    ARENA_B = 0x1c000,
    POOLS_B = 0x4000,
    POOL_ENTRIES = 4,
    PAGE_B = TXS_GUEST_PAGE_B,
    STAGES = 4,
    MAX_STEPS = 100,       // With the set-up.
    VIDEO_LEAD_FRAMES = 4, // Enough for a cache to see a habit.
    MOST_VIDEO_FRAMES = 7,
    MOST_EPISODE_STEPS = 6 * MOST_VIDEO_FRAMES, // The most steps that one choice adds.
    CLOSING_STEPS = 2,
    LONG_IDLE_FRAMES = 40, // Long enough for a cache to let go of things.
};

struct generator {
    uint64_t random;
    struct ref_program program;
    struct ref_family family;
    uint64_t arena_B;
    bool reads_all;       // Every draw reads every slice of its textures.
    struct ref_draw draw; // The latest, which the next one mostly repeats.
    struct ref_step last_store;
    uint32_t limits[REF_OP_COUNT]; // The running sum of the weights of the kinds of step.
};

// A slice of one of the textures.
struct place {
    struct txs_texture_desc desc;
    uint32_t level;
    uint32_t slice;
};

struct txs_range ref_window(uint64_t memory_B)
{
    return (struct txs_range){REF_BASE, 4 * memory_B};
}

static uint64_t pools_address(const struct generator *g)
{
    return REF_BASE + 3 * g->program.memory_B;
}

static struct ref_step *add(struct generator *g, enum ref_op op)
{
    struct ref_step *step = &g->program.steps[g->program.count++];
    step->op = op;
    step->seed = g->program.count;
    return step;
}

static void add_map(struct generator *g, uint64_t address, uint64_t size_B, uint64_t backing)
{
    struct ref_step *step = add(g, REF_MAP);
    step->range = (struct txs_range){address, size_B};
    step->source = backing;
}

static struct txs_texture_desc any_desc(struct generator *g)
{
    return g->family.textures[ref_below(&g->random, g->family.count)];
}

static struct place any_level_of(struct generator *g, struct txs_texture_desc desc)
{
    struct place place = {desc, .level = ref_below(&g->random, ref_level_count(&desc))};
    place.slice = ref_below(&g->random, ref_slice_count(&desc, place.level));
    return place;
}

static struct place any_place(struct generator *g)
{
    struct place place = any_level_of(g, any_desc(g));
    if (ref_one_in(&g->random, 2)) {
        place.level = 0;
        place.slice = ref_below(&g->random, ref_slice_count(&place.desc, 0));
    }
    return place;
}

// Bytes in or near a slice, counted from the arena's start.
static struct txs_range range_near(struct generator *g, struct place place)
{
    const uint32_t most_B[] = {4, 64, 1024, 3 * PAGE_B, 3 * PAGE_B * g->family.scale * g->family.scale};
    uint64_t start = ref_slice_box(&place.desc, place.level, place.slice).address;
    uint64_t size_B = ref_texture_size_B(&place.desc);
    if (ref_one_in(&g->random, 4)) {
        start = place.desc.address;
    } else {
        start += ref_below(&g->random, size_B >> ref_below(&g->random, 4));
        size_B = ref_between(&g->random, 1, REF_PICK(&g->random, most_B));
    }
    start = (start - REF_BASE) % g->arena_B;
    return (struct txs_range){start, REF_MIN(size_B, g->arena_B - start)};
}

static struct txs_range any_range(struct generator *g)
{
    return range_near(g, any_place(g));
}

static struct txs_range any_gpu_range(struct generator *g)
{
    struct txs_range range = any_range(g);
    range.address += REF_BASE + (ref_one_in(&g->random, 8) ? g->arena_B : 0);
    return range;
}

// Part of [0, size), and often all of it. Returns the part's size.
static uint32_t any_part(struct generator *g, uint32_t size, uint32_t *start)
{
    *start = ref_one_in(&g->random, 2) ? 0 : ref_below(&g->random, size);
    return ref_one_in(&g->random, 2) ? size - *start : ref_between(&g->random, 1, size - *start);
}

static enum ref_manner any_manner(struct generator *g)
{
    return ref_one_in(&g->random, 2) ? REF_BY_FAULT : ref_below(&g->random, REF_MANNER_COUNT);
}

// A signal by way of data: a wait-for-idle, and then a word that the GPU writes or copies.
static void add_flag(struct generator *g)
{
    add(g, REF_BARRIER);
    struct ref_step *step = add(g, ref_one_in(&g->random, 2) ? REF_GPU_WRITE : REF_COPY_LINEAR);
    step->range = (struct txs_range){any_gpu_range(g).address / 4 * 4, 4};
    step->source = any_gpu_range(g).address;
}

static void add_guest_access(struct generator *g, enum ref_op op)
{
    if (ref_one_in(&g->random, 8))
        add_flag(g);
    else if (ref_one_in(&g->random, 2))
        add(g, REF_SYNCPOINT);
    struct ref_step *step = add(g, op);
    step->range = any_range(g);
    step->manner = any_manner(g);
    if (op != REF_GUEST_WRITE)
        return;
    step->is_interrupted = step->range.address % PAGE_B + step->range.size_B <= PAGE_B &&
                           step->manner <= REF_BY_EXACT_CALL && ref_one_in(&g->random, 2);
    // Storing the same bytes again tests the content hash, which may then skip an upload.
    if (g->last_store.range.size_B && ref_one_in(&g->random, 4))
        *step = g->last_store;
    g->last_store = *step;
}

static void add_buffer_access(struct generator *g, enum ref_op op)
{
    struct ref_step *step = add(g, op);
    step->range = any_gpu_range(g);
    if (op == REF_COPY_LINEAR)
        step->source = any_gpu_range(g).address;
    if (op == REF_SEMAPHORE)
        step->range = (struct txs_range){step->range.address / 4 * 4, 4};
}

static void add_remap(struct generator *g, enum ref_op op)
{
    (void)op;
    uint64_t size_B = (uint64_t)ref_between(&g->random, 1, 3) * PAGE_B;
    uint64_t offset_B = REF_MIN(any_range(g).address / PAGE_B * PAGE_B, g->arena_B - size_B);
    uint64_t other = REF_MIN(any_range(g).address / PAGE_B * PAGE_B, g->arena_B - size_B);
    uint64_t far = (uint64_t)ref_below(&g->random, (g->arena_B - size_B) / PAGE_B) * PAGE_B;
    const uint64_t backings[] = {REF_HOLE, other, far, offset_B};
    if (ref_one_in(&g->random, 4))
        add_map(g, REF_BASE, g->arena_B, 0);
    else
        add_map(g, REF_BASE + offset_B, size_B, REF_PICK(&g->random, backings));
}

// The two pools lie on two pages.
static void add_pool_entry(struct generator *g, uint32_t page, uint32_t index)
{
    bool by_gpu = ref_one_in(&g->random, 4);
    struct ref_step *step = add(g, by_gpu ? REF_GPU_WRITE : REF_GUEST_WRITE);
    uint64_t offset_B = page * PAGE_B + index * TXS_DESCRIPTOR_SIZE_B;
    step->range =
        (struct txs_range){(by_gpu ? pools_address(g) : g->arena_B) + offset_B, TXS_DESCRIPTOR_SIZE_B};
    step->manner = any_manner(g);
    step->is_literal = true;
    for (int tries = 0; tries < 4; tries++) {
        struct txs_texture_desc desc = any_desc(g);
        if (ref_encode_header(&desc, step->literal))
            break;
    }
}

static void add_pool_change(struct generator *g, enum ref_op op)
{
    uint32_t page = ref_below(&g->random, 2);
    if (!ref_one_in(&g->random, 3))
        add_pool_entry(g, page, ref_below(&g->random, POOL_ENTRIES));
    else if (ref_one_in(&g->random, 2))
        add_map(g, pools_address(g), PAGE_B, g->arena_B + page * PAGE_B);
    else
        add(g, op)->range = (struct txs_range){pools_address(g) + page * PAGE_B,
                                               ref_between(&g->random, POOL_ENTRIES - 1, POOL_ENTRIES) *
                                                   TXS_DESCRIPTOR_SIZE_B};
}

// A format that cannot be a target is drawn to through integer texels. So is X8D24, since nothing says what a
// draw leaves in its padding.
static struct txs_attachment target_at(struct generator *g, struct place place)
{
    struct ref_format format = ref_format(place.desc.format);
    if (format.compressed || format.el_size_B == 12 || place.desc.format == TXS_FORMAT_X8_D24_UNORM) {
        enum txs_format alias = format.el_size_B == 8    ? TXS_FORMAT_R32G32_UINT
                                : format.el_size_B == 16 ? TXS_FORMAT_R32G32B32A32_UINT
                                                         : TXS_FORMAT_R32_UINT;
        return (struct txs_attachment){.desc = ref_slice_as(&place.desc, place.level, place.slice, alias)};
    }
    struct txs_attachment target = {place.desc, .level = place.level, .layer = place.slice, .layer_count = 1};
    target.desc.first_level = target.desc.level_count = 0;
    if (ref_one_in(&g->random, 4))
        target.layer_count = any_part(g, ref_slice_count(&place.desc, place.level), &target.layer);
    return target;
}

// The draw promises to stay within the pixels of the elements that it changes.
static void add_scissor(struct ref_output *output)
{
    const struct txs_texture_desc *desc = &output->target.desc;
    struct txs_rect pixel = ref_pixel_rect(desc, (struct txs_pixel_rect){0, 0, 1, 1}), rect = output->rect;
    uint32_t x_px = rect.x_B / pixel.width_B, y_px = rect.y_el / pixel.height_el;
    output->target.rect =
        (struct txs_pixel_rect){x_px, y_px, REF_DIV_UP(rect.x_B + rect.width_B, pixel.width_B) - x_px,
                                REF_DIV_UP(rect.y_el + rect.height_el, pixel.height_el) - y_px};
    if (output->target.flags & TXS_ATTACHMENT_OVERWRITES)
        output->rect = ref_pixel_rect(desc, output->target.rect);
}

static void choose_coverage(struct generator *g, struct ref_output *output)
{
    static const uint32_t flags[] = {0, 0, 0, TXS_ATTACHMENT_OVERWRITES, TXS_ATTACHMENT_OVERWRITES};
    output->target.flags =
        ref_one_in(&g->random, 16) ? TXS_ATTACHMENT_READ_ONLY : REF_PICK(&g->random, flags);
    output->rect = (struct txs_rect){0};
    output->target.rect = (struct txs_pixel_rect){0};
    output->is_direct = ref_one_in(&g->random, 2);
    bool is_scissored = output->target.flags != TXS_ATTACHMENT_READ_ONLY && ref_one_in(&g->random, 2);
    if (output->target.flags && !is_scissored)
        return;
    uint32_t el_B = ref_format(output->target.desc.format).el_size_B;
    struct txs_rect whole = ref_output_box(output, 0).rect, *rect = &output->rect;
    rect->width_B = any_part(g, whole.width_B / el_B, &rect->x_B) * el_B;
    rect->x_B *= el_B;
    rect->height_el = any_part(g, whole.height_el, &rect->y_el);
    if (is_scissored)
        add_scissor(output);
}

static void choose_outputs(struct generator *g)
{
    static const uint32_t counts[] = {0, 0, 1, 1, 1, 1, 2, REF_MAX_OUTPUTS};
    bool has_depth = false;
    g->draw.output_count = 0;
    for (uint32_t tries = REF_PICK(&g->random, counts); tries; tries--) {
        struct ref_output output = {.target = target_at(g, any_place(g))};
        bool is_depth = ref_format(output.target.desc.format).depth_stencil;
        output.is_image = !is_depth && output.target.desc.samples <= 1 && ref_one_in(&g->random, 5);
        if (!(is_depth && has_depth))
            g->draw.outputs[g->draw.output_count++] = output;
        has_depth |= is_depth;
    }
}

static struct ref_stage any_stage(struct generator *g)
{
    if (ref_one_in(&g->random, 3))
        return (struct ref_stage){.header_index = ref_below(&g->random, POOL_ENTRIES)};
    return (struct ref_stage){.desc = any_desc(g)};
}

static void choose_reach(struct generator *g, struct ref_stage *stage)
{
    static const enum ref_reach reaches[] = {REF_READS_ALL,       REF_READS_ONE_SLICE, REF_READS_ONE_SLICE,
                                             REF_READS_ONE_SLICE, REF_READS_NOTHING,   REF_READS_NOTHING};
    stage->reach = g->reads_all ? REF_READS_ALL : REF_PICK(&g->random, reaches);
    stage->slice_choice = ref_below(&g->random, UINT16_MAX);
    stage->is_direct = ref_one_in(&g->random, 2);
}

static void add_draw(struct generator *g, enum ref_op op)
{
    struct ref_draw *draw = &g->draw;
    // A texture that is new halfway through gets a fresh storage among ones that are in use.
    if (ref_one_in(&g->random, 16)) {
        struct txs_texture_desc newcomer = ref_make_member(&g->family, &g->random);
        g->family.textures[ref_between(&g->random, 1, g->family.count - 1)] = newcomer;
    }
    if (ref_one_in(&g->random, 4))
        draw->stage_count = ref_below(&g->random, STAGES + 1);
    if (ref_one_in(&g->random, 2))
        draw->stages[ref_below(&g->random, draw->stage_count)] = any_stage(g);
    draw->disabled_stages = ref_one_in(&g->random, 5) ? ref_below(&g->random, 1U << draw->stage_count) : 0;
    if (!ref_one_in(&g->random, 3))
        choose_outputs(g);
    for (uint32_t i = 0; i < draw->output_count; i++)
        if (ref_one_in(&g->random, 2))
            choose_coverage(g, &draw->outputs[i]);
    for (uint32_t i = 0; i < draw->stage_count; i++)
        choose_reach(g, &draw->stages[i]);
    add(g, op)->draw = *draw;
}

static void add_sampling(struct generator *g, struct txs_texture_desc desc)
{
    struct ref_draw *draw = &add(g, REF_DRAW)->draw;
    *draw = (struct ref_draw){.stages = {{.desc = desc}}, .stage_count = 1};
    choose_reach(g, draw->stages);
}

// The life of a streamed texture: the mip chain is loaded, partly rewritten, and then used level by level.
static void add_chain_episode(struct generator *g)
{
    struct txs_texture_desc chain = g->family.textures[0];
    add_sampling(g, chain);
    // A driver may finish its work on the whole chain once a shader has sampled it.
    if (!ref_one_in(&g->random, 4)) {
        struct ref_stage *stage = g->program.steps[g->program.count - 1].draw.stages;
        stage->reach = ref_one_in(&g->random, 2) ? REF_READS_NOTHING : REF_READS_ONE_SLICE;
        stage->is_direct = false;
    }
    add(g, REF_SYNCPOINT);
    for (uint32_t count = ref_between(&g->random, 1, 3); count; count--) {
        bool by_gpu = ref_one_in(&g->random, 4);
        struct ref_step *store = add(g, by_gpu ? REF_GPU_WRITE : REF_GUEST_WRITE);
        store->range = range_near(g, any_level_of(g, chain));
        store->range.address += by_gpu ? REF_BASE : 0;
    }
    for (uint32_t count = ref_between(&g->random, 1, 3); count; count--) {
        struct txs_texture_desc part = ref_one_in(&g->random, 2) ? ref_make_part(&chain, &g->random) : chain;
        if (ref_one_in(&g->random, 3)) {
            add_sampling(g, part);
            continue;
        }
        struct ref_draw *draw = &add(g, REF_DRAW)->draw;
        *draw = (struct ref_draw){.outputs = {{.target = target_at(g, any_level_of(g, part))}},
                                  .output_count = 1};
        choose_coverage(g, draw->outputs);
    }
}

static void add_clear(struct generator *g, enum ref_op op)
{
    struct txs_clear_desc *clear = &add(g, op)->clear;
    clear->target = target_at(g, any_place(g));
    const struct txs_texture_desc *desc = &clear->target.desc;
    clear->width_px = any_part(g, ref_minify(desc->width_px, clear->target.level), &clear->x_px);
    clear->height_px = any_part(g, ref_minify(desc->height_px, clear->target.level), &clear->y_px);
    ref_fill(clear->bits, ref_format(desc->format).el_size_B, ref_next(&g->random));
    if (ref_one_in(&g->random, 2))
        return;
    if (desc->format == TXS_FORMAT_R8G8B8A8_UNORM || desc->format == TXS_FORMAT_B8G8R8A8_UNORM)
        clear->keep[ref_below(&g->random, 4)] = 0xff;
    else if (desc->format == TXS_FORMAT_R32G32_UINT || desc->format == TXS_FORMAT_R32G32B32A32_UINT)
        memset(clear->keep + 4, 0xff, 4);
    else if (desc->format == TXS_FORMAT_D24_UNORM_S8_UINT)
        clear->keep[0] = (uint8_t)ref_next(&g->random);
}

// A slice, or a plain buffer, with elements of the given size.
static struct txs_engine_image any_image(struct generator *g, const struct place *place, uint32_t el_B)
{
    struct txs_engine_image image = ref_slice_image(&place->desc, place->level, place->slice);
    image.width_el = REF_DIV_UP(image.width_el * ref_format(place->desc.format).el_size_B, el_B);
    if (ref_one_in(&g->random, 5))
        image = (struct txs_engine_image){any_gpu_range(g).address / 32 * 32, TXS_TILING_PITCH,
                                          .width_el = image.width_el, .height_el = image.height_el};
    if (image.tiling == TXS_TILING_PITCH)
        image.pitch_B = REF_MAX(image.pitch_B, (int32_t)REF_ROUND_UP(image.width_el * el_B, 32));
    return image;
}

// The part of one axis that a copy moves.
static uint32_t any_span(struct generator *g, uint32_t to_size, uint32_t from_size, uint32_t *to,
                         uint32_t *from)
{
    uint32_t size = any_part(g, REF_MIN(to_size, from_size), to);
    *from = ref_one_in(&g->random, 2) ? *to : ref_below(&g->random, from_size - size + 1);
    return size;
}

static struct txs_remap any_remap(struct generator *g)
{
    struct txs_remap remap = {.component_size_B = (uint8_t)ref_between(&g->random, 1, 4)};
    remap.from_components = remap.to_components = (uint8_t)ref_between(&g->random, 1, 4);
    bool scrambles = ref_one_in(&g->random, 2);
    if (scrambles)
        remap.to_components = (uint8_t)ref_between(&g->random, 1, 4);
    for (uint32_t i = 0; i < 4; i++)
        remap.sources[i] = (uint8_t)(scrambles ? ref_below(&g->random, TXS_REMAP_KEEP + 1) : i);
    ref_fill(remap.constants, sizeof remap.constants, ref_next(&g->random));
    return remap;
}

static void add_copy(struct generator *g, enum ref_op op)
{
    struct txs_copy_desc *copy = &add(g, op)->copy;
    struct txs_remap *remap = &copy->remap;
    if (op == REF_COPY && ref_one_in(&g->random, 3))
        *remap = any_remap(g);
    struct place from = any_place(g), to = any_place(g);
    copy->from = any_image(g, &from, REF_MAX((uint32_t)remap->component_size_B * remap->from_components, 1));
    copy->to = any_image(g, &to, REF_MAX((uint32_t)remap->component_size_B * remap->to_components, 1));
    copy->width_el = any_span(g, copy->to.width_el, copy->from.width_el, &copy->to_x_el, &copy->from_x_el);
    copy->height_el = any_span(g, copy->to.height_el, copy->from.height_el, &copy->to_y_el, &copy->from_y_el);
    struct txs_engine_image *flipped = ref_one_in(&g->random, 2) ? &copy->from : &copy->to;
    if (flipped->tiling == TXS_TILING_PITCH && ref_one_in(&g->random, 4)) {
        flipped->address += (uint64_t)flipped->pitch_B * (copy->height_el - 1);
        flipped->pitch_B = -flipped->pitch_B;
    }
}

// Scales or flips one axis of a blit, without leaving the source. Returns the step.
static int64_t any_step(struct generator *g, uint32_t size_el, uint32_t from_el, int64_t *position)
{
    static const int64_t steps[] = {TXS_FIXED_ONE / 2, TXS_FIXED_ONE / 3, -TXS_FIXED_ONE};
    int64_t step = ref_one_in(&g->random, 4) ? REF_PICK(&g->random, steps) : TXS_FIXED_ONE;
    *position = (from_el + (step < 0 ? size_el : 0)) * TXS_FIXED_ONE + step / 2;
    return step;
}

static void add_blit(struct generator *g, enum ref_op op)
{
    static const enum txs_format by_size[TXS_MAX_EL_SIZE_B + 1] = {
        [1] = TXS_FORMAT_R8_UNORM,    [2] = TXS_FORMAT_R16_UNORM, [4] = TXS_FORMAT_R8G8B8A8_UNORM,
        [8] = TXS_FORMAT_R32G32_UINT, [12] = TXS_FORMAT_R32_UINT, [16] = TXS_FORMAT_R32G32B32A32_UINT,
    };
    struct txs_blit_desc *blit = &add(g, op)->blit;
    struct place from = any_place(g), to = any_place(g);
    struct ref_format format = ref_format(from.desc.format);
    bool poses = format.compressed || format.el_size_B == 12 || ref_one_in(&g->random, 2);
    blit->from_format = blit->to_format = poses ? by_size[format.el_size_B] : from.desc.format;
    if (blit->from_format == TXS_FORMAT_R8G8B8A8_UNORM && ref_one_in(&g->random, 4))
        blit->to_format = TXS_FORMAT_B8G8R8A8_UNORM;
    blit->from = any_image(g, &from, ref_format(blit->from_format).el_size_B);
    blit->to = any_image(g, &to, ref_format(blit->to_format).el_size_B);
    uint32_t from_x, from_y;
    blit->width_el = any_span(g, blit->to.width_el, blit->from.width_el, &blit->x_el, &from_x);
    blit->height_el = any_span(g, blit->to.height_el, blit->from.height_el, &blit->y_el, &from_y);
    blit->step_x = any_step(g, blit->width_el, from_x, &blit->from_x);
    blit->step_y = any_step(g, blit->height_el, from_y, &blit->from_y);
}

static void add_frames(struct generator *g, enum ref_op op)
{
    add(g, op)->source = ref_one_in(&g->random, 4) ? LONG_IDLE_FRAMES : 0;
}

static void add_plain(struct generator *g, enum ref_op op)
{
    add(g, op);
}

static const struct {
    void (*add)(struct generator *g, enum ref_op op);
    uint32_t weight;
} kinds[REF_OP_COUNT] = {
    [REF_GUEST_READ] = {add_guest_access, 12},
    [REF_GUEST_WRITE] = {add_guest_access, 12},
    [REF_MAP] = {add_remap, 3},
    [REF_SET_POOL] = {add_pool_change, 5},
    [REF_GPU_READ] = {add_buffer_access, 4},
    [REF_GPU_WRITE] = {add_buffer_access, 5},
    [REF_DRAW] = {add_draw, 30},
    [REF_CLEAR] = {add_clear, 4},
    [REF_COPY] = {add_copy, 5},
    [REF_COPY_LINEAR] = {add_buffer_access, 2},
    [REF_UPLOAD] = {add_copy, 2},
    [REF_BLIT] = {add_blit, 4},
    [REF_SYNCPOINT] = {add_plain, 4},
    [REF_SEMAPHORE] = {add_buffer_access, 2},
    [REF_BARRIER] = {add_plain, 2},
    [REF_FRAME] = {add_frames, 4},
    [REF_FLUSH_ALL] = {add_plain, 1},
};

static enum ref_op any_op(struct generator *g)
{
    enum ref_op op = 0;
    for (uint32_t pick = ref_below(&g->random, g->limits[REF_OP_COUNT - 1]); pick >= g->limits[op];)
        op++;
    return op;
}

// One frame of a video. Once that is under way, more comes in between, and a store may change only a part.
static void add_video_frame(struct generator *g, struct txs_texture_desc video, bool is_under_way)
{
    uint64_t start = (video.address - REF_BASE) % g->arena_B;
    struct ref_step *store = add(g, REF_GUEST_WRITE);
    store->range = (struct txs_range){start, REF_MIN(ref_texture_size_B(&video), g->arena_B - start)};
    store->manner = any_manner(g);
    if (is_under_way && ref_one_in(&g->random, 3))
        store->range = range_near(g, any_level_of(g, video));
    bool samples_first = ref_one_in(&g->random, 2);
    if (samples_first)
        add_sampling(g, video);
    if (ref_one_in(&g->random, is_under_way ? 2 : 8)) {
        enum ref_op op = any_op(g);
        kinds[op].add(g, op);
    }
    if (!samples_first)
        add_sampling(g, video);
    add(g, REF_FRAME);
}

// The life of a video: the guest rewrites a texture and samples it, in several frames in a row.
static void add_video_episode(struct generator *g)
{
    struct txs_texture_desc video = any_desc(g);
    uint32_t frames = ref_between(&g->random, VIDEO_LEAD_FRAMES + 1, MOST_VIDEO_FRAMES);
    for (uint32_t frame = 0; frame < frames; frame++)
        add_video_frame(g, video, frame >= VIDEO_LEAD_FRAMES);
}

static void set_up(struct generator *g, uint32_t scale)
{
    // The textures crowd around a multiple of 64 KiB, since the cache keeps its books in chunks of that size.
    uint64_t spread_B = ((uint64_t)PAGE_B << ref_below(&g->random, 5)) * scale * scale;
    uint64_t start = REF_BASE + g->program.memory_B / 2 - spread_B * 3 / 4;
    g->family = (struct ref_family){{start, spread_B}, scale, .has_chain = ref_one_in(&g->random, 3)};
    ref_make_family(&g->family, &g->random);
    g->reads_all = scale == 1 && ref_one_in(&g->random, 2);
    for (uint32_t i = 0; i < g->family.count; i++)
        if (ref_one_in(&g->random, 8))
            g->family.textures[i].address += g->arena_B;
    for (uint32_t i = 0; i < STAGES; i++)
        g->draw.stages[i] = any_stage(g);

    add_map(g, REF_BASE, g->arena_B, 0);
    add_map(g, REF_BASE + g->arena_B, g->arena_B, 0);
    add_map(g, pools_address(g), POOLS_B, g->arena_B);
    add(g, REF_SET_POOL)->range = (struct txs_range){pools_address(g), POOL_ENTRIES * TXS_DESCRIPTOR_SIZE_B};
    add(g, REF_GUEST_WRITE)->range = (struct txs_range){0, g->arena_B};
    for (uint32_t i = 0; i < 2 * POOL_ENTRIES; i++)
        add_pool_entry(g, i % 2, i / 2);
}

uint64_t ref_memory_B(uint32_t scale)
{
    return (uint64_t)(ARENA_B + POOLS_B) * scale * scale;
}

struct ref_program ref_generate_at(uint64_t seed, struct ref_size size)
{
    struct generator g = {.random = seed, .program.memory_B = ref_memory_B(size.scale)};
    g.program.steps = ref_alloc((MAX_STEPS + MOST_EPISODE_STEPS + CLOSING_STEPS) * sizeof *g.program.steps);
    g.arena_B = g.program.memory_B - POOLS_B;
    set_up(&g, size.scale);

    // Each program lacks some kinds of step, since any one kind may clear away the state that a fault needs.
    uint32_t total = 0, first_step = g.program.count;
    for (enum ref_op op = 0; op < REF_OP_COUNT; op++)
        g.limits[op] = total += op == REF_DRAW || !ref_one_in(&g.random, 3) ? kinds[op].weight : 0;
    uint32_t count =
        first_step + (size.is_short ? ref_between(&g.random, 6, 18) : ref_between(&g.random, 20, 84));
    // A video comes first, while nothing has drawn to its texture. It would fill a short program, so few have
    // one.
    uint64_t video_random = ~seed;
    if (ref_one_in(&video_random, size.is_short ? 32 : 8))
        add_video_episode(&g);
    while (g.program.count < count) {
        enum ref_op op = any_op(&g);
        // Episodes come mostly at the start, while the chain's storage is fresh.
        if (g.family.has_chain && ref_below(&g.random, 24) < (g.program.count == first_step ? 18U : 1U))
            add_chain_episode(&g);
        else
            kinds[op].add(&g, op);
    }
    add(&g, REF_SYNCPOINT);
    add(&g, REF_GUEST_READ)->range = (struct txs_range){0, g.program.memory_B};
    return g.program;
}

struct ref_program ref_generate(uint64_t seed)
{
    // A few programs have slices large enough to be moved in parts.
    uint32_t scale = ref_one_in(&seed, 32) ? 4 : 1;
    return ref_generate_at(seed, (struct ref_size){.scale = scale});
}
