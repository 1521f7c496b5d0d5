// Blits from one native texture to another.
// It gives the same bytes as resample.comp, but leaves out scaling, planes and operations, and takes its job
// from uniforms. A GPU then has far less code and data to fetch before its first store.
//
// Most blits are between texels of four UNORM bytes. FOUR_BYTES makes that a constant, which leaves little
// more than the fetches and the store.
#ifdef FOUR_BYTES
#define FACTS uvec4(4, 0, 0, 0x101)
#define FOUR 4u
#endif
#include "facts.glsl"
#include "fetch.glsl"
#include "image.glsl"
#include "kernel.glsl"

layout(local_size_x = 32, local_size_y = 4) in;

// As struct blit_job in resample.c.
layout(location = 10) uniform uvec4 job[15];
#define WORD(index) job[(index) / 4][(index) % 4]
#define AXIS(first) Axis(WORD(first), WORD(first + 1), WORD(first + 2), WORD(first + 3), WORD(first + 4), WORD(first + 5))
#ifdef FOUR_BYTES
#define FIELD(first) Field(WORD(first) & 31u, 8u, KIND_UNORM)
#define TO_SIZE_B 4u
#else
#define FIELD(first) Field(WORD(first), WORD(first + 1), WORD(first + 2))
#define TO_SIZE_B job[12].z
#endif
#define LANE(index) Lane(FIELD(12 + 7 * index), FIELD(15 + 7 * index), WORD(18 + 7 * index))
#define FROM_ORIGIN ivec4(job[10])
#define TO_ORIGIN ivec3(job[11])
#define MOVES_BYTES (job[11].w != 0u)
#define SIZE_EL job[12].xy
#define BYTE_SOURCES to_element(job[13], 16u)
#define CONSTANT to_element(job[14], 16u)

uint hidden_four()
{
    return job[12].w;
}

Words load_element(uint x_el, uint y_el)
{
    return to_element(fetch(FROM_ORIGIN + ivec4(x_el, y_el, 0, 0)), EL_SIZE_B);
}

Words blit(Tap x, Tap y)
{
    Words first = load_element(x.first, y.first);
    Words none_kept = {{0u, 0u, 0u, 0u}};
    if (MOVES_BYTES)
        return move_bytes(first, BYTE_SOURCES, CONSTANT, TO_SIZE_B, none_kept);
    Words corners[4] = {first, first, first, first};
    if (x.weight + y.weight != 0u) {
        corners[1] = load_element(x.second, y.first);
        corners[2] = load_element(x.first, y.second);
        corners[3] = load_element(x.second, y.second);
    }
    Lane lanes[4] = {LANE(0), LANE(1), LANE(2), LANE(3)};
    return resample_element(corners, x.weight, y.weight, lanes);
}

void main()
{
    uvec2 at = gl_GlobalInvocationID.xy;
    if (all(lessThan(at, SIZE_EL)))
        STORE_IMAGE(TO_ORIGIN + ivec3(at, 0), to_texel(blit(axis_tap(AXIS(0), at.x), axis_tap(AXIS(6), at.y)), TO_SIZE_B));
}
