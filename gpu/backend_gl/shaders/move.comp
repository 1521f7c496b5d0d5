// Moves a rectangle of elements of EL_SIZE_B bytes.
// It comes from a texture (FROM_TEXTURE), from a constant (FROM_CONSTANT) or else from a plane, and goes to an
// image (TO_IMAGE, of IMAGE_FORMAT, at IMAGE_AT) or else to a plane.
// An invocation moves one element, or as many as make a word, so that aligned rows need no atomics.
#include "words.glsl"

layout(local_size_x = 32, local_size_y = 8) in;
layout(location = 4) uniform uvec2 size; // In bytes and rows.

const uint EL_SIZE = uint(EL_SIZE_B);
const uint UNIT_SIZE = max(EL_SIZE, 4u);
const uint UNIT_ELEMENTS = UNIT_SIZE / EL_SIZE;

#ifdef FROM_TEXTURE
#include "fetch.glsl"
layout(location = 5) uniform ivec4 from_origin;
#endif

#ifdef FROM_CONSTANT
layout(location = 7) uniform uvec4 constant; // Both repeat small elements to fill a word.
layout(location = 8) uniform uvec4 mask;
#else
const uvec4 mask = uvec4(~0u);
#endif

#ifdef TO_IMAGE
layout(binding = 0, IMAGE_FORMAT) uniform TO_IMAGE image;
layout(location = 6) uniform ivec3 to_origin;
#endif

uvec4 load(uint x_B, uint y, uint size_B)
{
    uvec4 unit = uvec4(0);
#if defined(FROM_CONSTANT)
    unit = constant;
#elif defined(FROM_TEXTURE)
    for (uint i = 0u; i < UNIT_ELEMENTS; i++) {
        if (i * EL_SIZE < size_B)
            unit |= fetch(from_origin + ivec4(x_B / EL_SIZE + i, y, 0, 0)) << 8u * EL_SIZE * i;
    }
#else
    for (uint i = 0u; i < UNIT_SIZE / 4u; i++)
        unit[i] = load_word(x_B + 4u * i, y, min(size_B, 4u));
#endif
    return unit;
}

void store(uint x_B, uint y, uint size_B, uvec4 unit)
{
#ifdef TO_IMAGE
    for (uint i = 0u; i < UNIT_ELEMENTS; i++) {
        if (i * EL_SIZE >= size_B)
            break;
        ivec3 at = to_origin + ivec3(x_B / EL_SIZE + i, y, 0);
        uvec4 element = unit >> 8u * EL_SIZE * i;
#ifdef FROM_CONSTANT
        element = element & mask | imageLoad(image, at.IMAGE_AT) & ~mask;
#endif
        imageStore(image, at.IMAGE_AT, element & low_bytes(EL_SIZE));
    }
#else
    for (uint i = 0u; i < UNIT_SIZE / 4u; i++)
        store_word(x_B + 4u * i, y, unit[i], mask[i] & low_bytes(size_B));
#endif
}

void main()
{
    uint x_B = gl_GlobalInvocationID.x * UNIT_SIZE;
    uint y = gl_GlobalInvocationID.y;
    if (x_B >= size.x || y >= size.y)
        return;
    uint size_B = min(size.x - x_B, UNIT_SIZE);
    store(x_B, y, size_B, load(x_B, y, size_B));
}
