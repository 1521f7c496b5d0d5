// Uploads several levels of a texture.
// Each comes from tight rows, and goes to an image of its own. Neighbouring invocations read neighbouring
// elements, so each byte crosses the bus once.
#define MOST_PARTS 8

layout(local_size_x = 256) in;

layout(std430, binding = 0) readonly buffer Words { uint words[]; };
layout(std430, binding = 0) readonly buffer Pairs { uvec2 pairs[]; };
layout(std430, binding = 0) readonly buffer Quads { uvec4 quads[]; };

#if TO_SHAPE == 2
layout(binding = 0) writeonly uniform uimage2DArray images[MOST_PARTS];
#else
layout(binding = 0) writeonly uniform uimage3D images[MOST_PARTS];
#endif

// Each pair is a struct part of levels.c.
layout(location = 0) uniform uint el_size_B;
layout(location = 1) uniform uvec4 parts[2 * MOST_PARTS];

uvec4 load(uint index)
{
    if (el_size_B == 16u)
        return quads[index];
    if (el_size_B == 8u)
        return uvec4(pairs[index], 0, 0);
    uint offset_B = index * el_size_B;
    return uvec4(bitfieldExtract(words[offset_B >> 2], 8 * int(offset_B & 3u), 8 * int(el_size_B)), 0, 0, 0);
}

void main()
{
    uint part = 0u;
    uint group = gl_WorkGroupID.x;
    for (; part < MOST_PARTS - 1 && group >= parts[2u * part].w; part++)
        group -= parts[2u * part].w;
    uvec3 origin = parts[2u * part].xyz;
    uvec3 size = parts[2u * part + 1u].xyz;
    uint index = group * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
    if (index >= size.x * size.y * size.z)
        return;
    uint row = index / size.x;
    uvec3 at = uvec3(index % size.x, row % size.y, row / size.y);
    imageStore(images[part], ivec3(origin + at), load(parts[2u * part + 1u].w + index));
}
