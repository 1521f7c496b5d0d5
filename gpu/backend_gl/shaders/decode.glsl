// What the decoders share. A dispatch writes a rectangle of some slices, and a workgroup 8x8 blocks of one.
layout(local_size_x = 8, local_size_y = 8) in;

layout(location = 0) uniform uvec3 origin_px; // With the first slice.
layout(location = 1) uniform uvec2 size_px;
layout(location = 2) uniform uvec2 size_el;
layout(location = 3) uniform uvec2 footprint_px;
layout(location = 4) uniform uint first_B; // Of the rectangle's blocks, which lie in tight rows.

// Which of its formats a decoder is given. No branch may depend on uniforms alone: zink (Mesa 22.3) compiles
// such uniforms in, and keeps their old values when programs alternate. tests/decode shows it.
const uint variant = VARIANT;

// The storage's raw view. IMAGE is its type, and PLACE picks its coordinates from x, y and the slice.
layout(binding = 0) writeonly uniform IMAGE texels;

// The rows of blocks above this slice's.
uint rows_above()
{
    return gl_WorkGroupID.z * size_el.y;
}

// The host's bits for a texel of the rectangle.
uvec2 decode_texel(uvec2 px);

// Neighbouring invocations take neighbouring texels, so that their stores coalesce.
void store_texels()
{
    uvec2 begin = gl_WorkGroupID.xy * 8u * footprint_px;
    uvec2 end = min(begin + 8u * footprint_px, size_px);
    for (uint y = begin.y + gl_LocalInvocationID.y; y < end.y; y += 8u) {
        for (uint x = begin.x + gl_LocalInvocationID.x; x < end.x; x += 8u)
            imageStore(texels, ivec3(origin_px + uvec3(x, y, gl_WorkGroupID.z)).PLACE,
                       decode_texel(uvec2(x, y)).xyxy);
    }
}

uint field(uint word, uint at, uint count)
{
    return (word >> at) & ((1u << count) - 1u);
}
