// One output element of a txs_resample for each invocation. MOVES_BYTES selects TXS_RESAMPLE_BYTES.
#include "words.glsl"

#define FUNCTION
#define PRECISE precise
#define UNROLL
#define STRUCT(name) struct name

uint high_product(uint a, uint b)
{
    uint high, low;
    umulExtended(a, b, high, low);
    return high;
}

uint decode_unorm(uint value, uint bits);
uint srgb_step(uint n);

#include "../../engines/kernel.inc"

layout(local_size_x = 32, local_size_y = 4) in;

// As struct job in resample.c.
layout(std430, binding = 2) readonly buffer Job {
    Axis x_axis;
    Axis y_axis;
    Lane lanes[4];
    uint from_size_B;
    uint to_size_B;
    uint width_el;
    uint height_el;
    uint byte_sources[4];
    uint constant[4];
    uint srgb_steps[];
} job;

const uint BYTE_CONSTANT = 0x40u;
const uint BYTE_KEEP = 0x80u;

uint srgb_step(uint n)
{
    return job.srgb_steps[n];
}

// The nearest float to value / (2^bits - 1), which in binary is the value's digits repeated for ever.
uint decode_unorm(uint value, uint bits)
{
    if (value == 0u)
        return 0u;
    uint top = uint(findMSB(value));
    uint digits = value << (31u - top);
    for (uint period = bits; period < 32u; period *= 2u)
        digits |= digits >> period;
    return ((126u + top - bits) << 23u) + shift_rounding(digits, 8u);
}

Words load_element(uint x_el, uint y_el)
{
    Words element = {{0u, 0u, 0u, 0u}};
    for (uint i = 0u; i < 4u; i++)
        if (4u * i < job.from_size_B)
            element.at[i] = load_word(x_el * job.from_size_B + 4u * i, y_el, min(job.from_size_B - 4u * i, 4u));
    return element;
}

#ifdef MOVES_BYTES
void resample(uvec2 at, Tap x, Tap y)
{
    Words element = load_element(x.first, y.first);
    for (uint i = 0u; 4u * i < job.to_size_B; i++) {
        uint word = 0u;
        uint mask = low_bytes(job.to_size_B - 4u * i);
        for (uint shift = 0u; shift < 32u; shift += 8u) {
            uint source = job.byte_sources[i] >> shift & 0xffu;
            if (source == BYTE_KEEP)
                mask &= ~(0xffu << shift);
            else if (source == BYTE_CONSTANT)
                word |= job.constant[i] & 0xffu << shift;
            else
                word |= field_bits(element, Field(8u * source, 8u, KIND_UINT)) << shift;
        }
        store_word(at.x * job.to_size_B + 4u * i, at.y, word, mask);
    }
}
#else
uint convert_lane(Words element, Lane lane)
{
    if (is_direct(lane))
        return field_bits(element, lane.from);
    uint value = decode_field(element, lane.from);
    return encode_field(changes_sign(lane) ? clamp_sign(value, lane.from.kind) : value, lane.to);
}

uint blend_lane(const Words corners[4], uint right, uint bottom, Lane lane)
{
    if (blends_as_integers(lane)) {
        uint total = 0u;
        for (uint i = 0u; i < 4u; i++)
            total += field_bits(corners[i], lane.from) * corner_weight(i, right, bottom);
        return shift_rounding(total, 16u);
    }
    precise float sum = 0.0;
    for (uint i = 0u; i < 4u; i++)
        sum = add_weighted(sum, decode_field(corners[i], lane.from), corner_weight(i, right, bottom));
    return encode_field(blended_value(sum), lane.to);
}

// A lane's bits, from an element's four neighbours and the weights of the right and the bottom ones.
uint resample_lane(const Words corners[4], uint right, uint bottom, Lane lane)
{
    if (lane.from.bits == 0u)
        return lane.constant;
    if (right + bottom != 0u && !is_integer_kind(lane.from.kind))
        return blend_lane(corners, right, bottom, lane);
    uint nearest = (right >= WEIGHT_ONE / 2u ? 1u : 0u) + (bottom >= WEIGHT_ONE / 2u ? 2u : 0u);
    return convert_lane(corners[nearest], lane);
}

void resample(uvec2 at, Tap x, Tap y)
{
    Words first = load_element(x.first, y.first);
    Words corners[4] = {first, first, first, first};
    if (x.weight + y.weight != 0u) {
        corners[1] = load_element(x.second, y.first);
        corners[2] = load_element(x.first, y.second);
        corners[3] = load_element(x.second, y.second);
    }
    Words encoded = {{0u, 0u, 0u, 0u}};
    for (uint i = 0u; i < 4u; i++)
        if (job.lanes[i].to.bits != 0u)
            encoded.at[i] = resample_lane(corners, x.weight, y.weight, job.lanes[i]);
    Words element = pack_element(encoded, job.lanes);
    for (uint i = 0u; i < 4u; i++)
        if (4u * i < job.to_size_B)
            store_word(at.x * job.to_size_B + 4u * i, at.y, element.at[i], low_bytes(job.to_size_B - 4u * i));
}
#endif

// A dispatch may be too small for a long line, so each invocation strides on.
void main()
{
    uvec2 stride = gl_NumWorkGroups.xy * gl_WorkGroupSize.xy;
    for (uint y = gl_GlobalInvocationID.y; y < job.height_el; y += stride.y)
        for (uint x = gl_GlobalInvocationID.x; x < job.width_el; x += stride.x)
            resample(uvec2(x, y), axis_tap(job.x_axis, x), axis_tap(job.y_axis, y));
}
