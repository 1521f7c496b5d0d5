// Resamples a rectangle of elements.
// Each invocation makes one output element of a txs_resample, or with SCALES all of its block. MOVES_BYTES is
// defined for TXS_RESAMPLE_BYTES, and OPERATES for a resample that has an operation. It reads a texture or a
// plane, and writes an image or a plane. An output that depends on what it held before must be a plane.
//
// The time that NVIDIA's driver takes to compile a function doubles with each loop around it, so no loop here
// runs over two dimensions by nesting.
#include "blocks.glsl"
#include "facts.glsl"
#include "image.glsl"
#include "words.glsl"

#include "kernel.glsl"

layout(local_size_x = 32, local_size_y = 4) in;

// As struct txs_gl_side.
struct Side {
    Blocks x;
    Blocks y;
    uint storage, level, x_el, y_el, slice, width_el, height_el, slice_count;
};

// As struct job in resample.c.
layout(std430, binding = 2) readonly buffer Job {
    Axis x_axis;
    Axis y_axis;
    Lane lanes[4];
    Operation operation;
    uint four;
    uint from_size_B;
    uint to_size_B;
    uint width_el;
    uint height_el;
    Side to;
    Side from;
    uint rules;
    Axis host_x_axis;
    Axis host_y_axis;
    Words byte_sources;
    Words constant;
    uint pattern[64];
} job;

uint hidden_four()
{
    return job.four;
}

#if FROM_SHAPE != 0
#include "fetch.glsl"
#endif

Words load_element(uint x_el, uint y_el)
{
#if FROM_SHAPE != 0
    return to_element(fetch(ivec4(job.from.x_el + x_el, job.from.y_el + y_el, job.from.slice, job.from.level)), job.from_size_B);
#else
    Words element = {{0u, 0u, 0u, 0u}};
    for (uint i = 0u; 4u * i < job.from_size_B; i++) {
        uint word = load_word(x_el * job.from_size_B + 4u * i, y_el, min(job.from_size_B - 4u * i, 4u));
        element = with_word(element, i, word);
    }
    return element;
#endif
}

#if TO_SHAPE == 0
// Reads what the output holds. Other invocations may be writing the other bytes of the same words.
Words load_output(uvec2 at)
{
    Words element = {{0u, 0u, 0u, 0u}};
    for (uint i = 0u; i < job.to_size_B; i++) {
        uint offset = plane_offset(to_plane, at.x * job.to_size_B + i, at.y);
        element = with_field(element, Field(8u * i, 8u, KIND_UINT), to_words[offset >> 2] >> 8u * (offset & 3u) & 0xffu);
    }
    return element;
}
#endif

// Writes all but the `kept` bits of an element.
void store_output(uvec2 at, Words element, Words kept)
{
#if TO_SHAPE != 0
    STORE_IMAGE(ivec3(job.to.x_el + at.x, job.to.y_el + at.y, job.to.slice), to_texel(element, job.to_size_B));
#else
    for (uint i = 0u; 4u * i < job.to_size_B; i++) {
        uint mask = word_mask(job.to_size_B, i) & ~ONE_OF_FOUR(kept.at, i);
        store_word(at.x * job.to_size_B + 4u * i, at.y, ONE_OF_FOUR(element.at, i), mask);
    }
#endif
}

// Makes the host's element `at`, which belongs to the guest's element `guest_at`.
void resample(uvec2 guest_at, uvec2 at, Tap x, Tap y)
{
    Words kept = {{0u, 0u, 0u, 0u}};
#ifdef MOVES_BYTES
    Words element = load_element(x.first, y.first);
    if (!COPIES)
        element = move_bytes(element, job.byte_sources, job.constant, job.to_size_B, kept);
#else
    // Each corner enters at the end and moves forward, so that no index changes.
    Words corners[4] = {kept, kept, kept, kept};
    for (uint i = 0u; i < FOUR; i++) {
        corners[0] = corners[1];
        corners[1] = corners[2];
        corners[2] = corners[3];
        if (i == 0u || x.weight + y.weight != 0u)
            corners[3] = load_element((i & 1u) != 0u ? x.second : x.first, i >= 2u ? y.second : y.first);
    }
#ifdef OPERATES
    uint pattern = job.pattern[pattern_cell(job.operation, guest_at.x, guest_at.y)];
    Words element = operate(corners, x.weight, y.weight, job.lanes, job.operation, load_output(at), pattern);
#else
    Words element = resample_element(corners, x.weight, y.weight, job.lanes);
#endif
#endif
    store_output(at, element, kept);
}

// As enum txs_gl_rules.
const uint KEEP_DETAIL = 1u;
const uint KEEP_FIXED = 2u;
const uint ONLY_IF_EQUAL = 4u;
const uint ONLY_IF_DIFFERENT = 8u;

// Whether the host pixels that stand for the pixel of one of the source's elements differ from each other.
bool has_detail(uint x_el, uint y_el)
{
    uvec2 columns = pixel_block(job.from.x, x_el);
    uvec2 rows = pixel_block(job.from.y, y_el);
    uvec2 pixel_mask = uvec2(job.from.x.pixel_el, job.from.y.pixel_el) - 1u;
    uvec2 size = uvec2(columns.y - columns.x, rows.y - rows.x);
    bool differs = false;
    for (uint i = 0u; i < size.x * size.y && !differs; i++) {
        uvec2 at = uvec2(columns.x + i % size.x, rows.x + i / size.x);
        differs = load_element(at.x, at.y) != load_element(columns.x + (at.x & pixel_mask.x), rows.x + (at.y & pixel_mask.y));
    }
    return differs;
}

bool reads_detail(Tap x, Tap y)
{
    uvec2 size = uvec2(x.second - x.first, y.second - y.first) + 1u;
    bool is_found = false;
    for (uint i = 0u; i < size.x * size.y && !is_found; i++)
        is_found = has_detail(x.first + i % size.x, y.first + i / size.x);
    return is_found;
}

Tap fixed_tap(Blocks blocks, Tap tap)
{
    return Tap(fixed_element(blocks, tap.first), fixed_element(blocks, tap.second), tap.weight);
}

// Whether the rules leave a block of the output as it is, given the fixed elements of both ends.
bool is_spared(uvec2 fixed_at, Tap x, Tap y)
{
#if defined(MOVES_BYTES) && TO_SHAPE == 0
    return COPIES && (job.rules & (ONLY_IF_EQUAL | ONLY_IF_DIFFERENT)) != 0u &&
           (load_output(fixed_at) == load_element(x.first, y.first)) != ((job.rules & ONLY_IF_EQUAL) != 0u);
#else
    return false;
#endif
}

// A block whose sources have no detail gets the native result throughout, and so stays exact. Without SCALES
// a block is one element. Both cases share one call of `resample`, which takes long to compile.
void resample_block(uvec2 guest_at, Tap x, Tap y)
{
    uvec2 fixed_at = guest_at;
    uvec2 columns = guest_at.xx + uvec2(0, 1);
    uvec2 rows = guest_at.yy + uvec2(0, 1);
    uvec2 stride = uvec2(1);
    bool is_native = true;
    if (SCALES) {
        is_native = (job.rules & KEEP_DETAIL) == 0u || !reads_detail(x, y);
        x = fixed_tap(job.from.x, x);
        y = fixed_tap(job.from.y, y);
        fixed_at = uvec2(fixed_element(job.to.x, guest_at.x), fixed_element(job.to.y, guest_at.y));
        if (is_spared(fixed_at, x, y))
            return;
        columns = pixel_block(job.to.x, guest_at.x) + uvec2(place_in_pixel(job.to.x, guest_at.x), 0);
        rows = pixel_block(job.to.y, guest_at.y) + uvec2(place_in_pixel(job.to.y, guest_at.y), 0);
        stride = uvec2(job.to.x.pixel_el, job.to.y.pixel_el);
    }
    uvec2 size = (uvec2(columns.y - columns.x, rows.y - rows.x) + stride - 1u) / stride;
    for (uint i = 0u; i < size.x * size.y; i++) {
        uvec2 at = uvec2(columns.x, rows.x) + uvec2(i % size.x, i / size.x) * stride;
        Tap host_x = x;
        Tap host_y = y;
        if (!is_native && !((job.rules & KEEP_FIXED) != 0u && at == fixed_at)) {
            host_x = axis_tap(job.host_x_axis, at.x);
            host_y = axis_tap(job.host_y_axis, at.y);
        }
        resample(guest_at, at, host_x, host_y);
    }
}

// A long line can need more work groups than one dimension of a dispatch allows, so they count as one sequence.
void main()
{
    uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    uint row_groups = max((job.width_el + gl_WorkGroupSize.x - 1u) / gl_WorkGroupSize.x, 1u);
    uvec2 at = uvec2(group % row_groups, group / row_groups) * gl_WorkGroupSize.xy + gl_LocalInvocationID.xy;
    if (at.x < job.width_el && at.y < job.height_el)
        resample_block(at, axis_tap(job.x_axis, at.x), axis_tap(job.y_axis, at.y));
}
