// The engines' texel codec and filter, with what they need of a shader. The includer defines hidden_four.
#define FUNCTION
#define PRECISE precise
#define UNROLL
#ifndef FOUR
#define FOUR hidden_four()
#endif
#define STRUCT(name) struct name

layout(std430, binding = 3) readonly buffer Srgb { uint srgb_steps[]; };

uint hidden_four();
uint decode_unorm(uint value, uint bits);

uint srgb_step(uint n)
{
    return srgb_steps[n];
}

uint high_product(uint a, uint b)
{
    uint high, low;
    umulExtended(a, b, high, low);
    return high;
}

#include "../../engines/kernel.inc"

uint repeat(uint digits, uint period)
{
    return period < 32u ? digits | digits >> period : digits;
}

// The nearest float to value / (2^bits - 1), which in binary is the value's digits repeated for ever.
uint decode_unorm(uint value, uint bits)
{
    if (value == 0u)
        return 0u;
    uint top = uint(findMSB(value));
    uint digits = value << (31u - top);
    digits = repeat(repeat(repeat(repeat(repeat(digits, bits), 2u * bits), 4u * bits), 8u * bits), 16u * bits);
    return ((126u + top - bits) << 23u) + shift_rounding(digits, 8u);
}

// The bits of word `index` that an element of this size has.
uint word_mask(uint size_B, uint index)
{
    return low_bits(8u * (size_B - min(size_B, 4u * index)));
}

Words to_element(uvec4 words, uint size_B)
{
    Words element;
    for (uint i = 0u; i < 4u; i++)
        element.at[i] = words[i] & word_mask(size_B, i);
    return element;
}

uvec4 to_texel(Words element, uint size_B)
{
    uvec4 words;
    for (uint i = 0u; i < 4u; i++)
        words[i] = element.at[i] & word_mask(size_B, i);
    return words;
}

const uint BYTE_CONSTANT = 0x40u;
const uint BYTE_KEEP = 0x80u;

// Applies a resample's `byte_sources`, and adds the bytes that the output keeps to `kept`.
Words move_bytes(Words element, Words sources, Words constant, uint size_B, inout Words kept)
{
    Words moved = {{0u, 0u, 0u, 0u}};
    for (uint i = 0u; i < size_B; i++) {
        Field place = Field(8u * i, 8u, KIND_UINT);
        uint source = field_bits(sources, place);
        uint value = source == BYTE_CONSTANT ? field_bits(constant, place)
                                             : field_bits(element, Field(8u * source, 8u, KIND_UINT));
        kept = with_field(kept, place, source == BYTE_KEEP ? 0xffu : 0u);
        moved = with_field(moved, place, source == BYTE_KEEP ? 0u : value);
    }
    return moved;
}
