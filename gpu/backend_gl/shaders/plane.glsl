// A place in a block-linear or pitch plane, as txs_gl_bind_plane sets it. It takes two uniform locations.
//
// No branch here or in a kernel may depend on uniforms alone: zink (Mesa 22.3) builds such uniforms into the
// shader, and keeps stale ones when programs alternate.
struct Plane {
    uvec3 origin;  // The plane's start within the bound range, in bytes; then the place's x_B and y_el.
    uvec3 strides; // From block to block (zero: pitch-linear); from row to row; then block_height_log2.
};

// Where the byte lies that is `x_B` right of the place and `y_el` below it. The 16 bytes from each multiple
// of 16 in the plane's own x are adjacent.
uint plane_offset(Plane plane, uint x_B, uint y_el)
{
    uint x = plane.origin.y + x_B;
    uint y = plane.origin.z + y_el;
    uint gob_row = y >> 3;
    uint block = (gob_row >> plane.strides.z) * plane.strides.y + (x >> 6) * plane.strides.x;
    uint gob = (gob_row & ((1u << plane.strides.z) - 1u)) << 9;
    uint within = (x & 32u) << 3 | (y & 6u) << 5 | (x & 16u) << 1 | (y & 1u) << 4 | (x & 15u);
    return plane.origin.x + mix(block + gob + within, y * plane.strides.y + x, plane.strides.x == 0u);
}

// Whether the four bytes from `x_B` are one aligned word of the buffer.
bool is_aligned_word(Plane plane, uint x_B)
{
    return ((x_B | plane.origin.x | plane.origin.y | plane.strides.x | plane.strides.y) & 3u) == 0u;
}
