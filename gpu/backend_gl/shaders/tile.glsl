// What the decoders share. A dispatch takes a band, which is a rectangle of some slices, and a workgroup one
// tile of it. With LEVELS it takes a band of each of several levels, whose rows of tiles follow each other.
layout(local_size_x = 8, local_size_y = 8) in;

#ifndef LEVELS
#define LEVELS 1
#endif

// Each four are a struct arguments of decode.c. One array takes one GL call.
layout(location = 0) uniform uvec4 arguments[4 * LEVELS];

uint find_band()
{
    uint index = 0u;
    while (index < LEVELS - 1 && gl_WorkGroupID.y >= arguments[4u * index + 3u].w)
        index++;
    return index;
}

uint band = LEVELS > 1 ? find_band() : 0u;
uvec3 origin_px = arguments[4u * band].xyz; // With the first slice.
uint first_B = arguments[4u * band].w;      // Of the rectangle's blocks, which lie in tight rows.
uvec2 size_px = arguments[4u * band + 1u].xy;
uvec2 size_el = arguments[4u * band + 1u].zw;
uint first_tile_row = arguments[4u * band + 3u].z;
uvec2 footprint_px = arguments[2].xy;
uvec2 tile_size_px = arguments[2].zw; // A tile touches at most 8x8 blocks.

// Which of its formats a decoder is given. Choose by it with `mix`, for no branch may depend on uniforms
// alone: zink (Mesa 22.3) compiles such uniforms in, and keeps their old values when programs alternate.
uint variant = arguments[3].x;
uint first_output_B = arguments[3].y; // For a kernel that writes to a buffer.

uvec2 tile_begin_px = (gl_WorkGroupID.xy - uvec2(0, first_tile_row)) * tile_size_px;
uvec2 tile_end_px = min(tile_begin_px + tile_size_px, size_px);

// Counts the rows of blocks that earlier slices take up in the source.
uint rows_above()
{
    return gl_WorkGroupID.z * size_el.y;
}

// The host's bits for a texel of the tile. Its place counts from the rectangle's corner.
uvec2 decode_texel(uvec2 px);

uint field(uint word, uint at, uint count)
{
    return (word >> at) & ((1u << count) - 1u);
}

// Waits for the whole workgroup, and sees what it has written to shared memory.
void meet()
{
    memoryBarrierShared();
    barrier();
}
