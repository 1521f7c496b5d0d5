// A place in a block-linear or pitch plane, as txs_gl_bind_plane sets it. It takes two uniform locations.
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
    if (plane.strides.x == 0u)
        return plane.origin.x + y * plane.strides.y + x;
    uint gob_row = y >> 3;
    uint block = (gob_row >> plane.strides.z) * plane.strides.y + (x >> 6) * plane.strides.x;
    uint gob = (gob_row & ((1u << plane.strides.z) - 1u)) << 9;
    uint within = (x & 32u) << 3 | (y & 6u) << 5 | (x & 16u) << 1 | (y & 1u) << 4 | (x & 15u);
    return plane.origin.x + block + gob + within;
}

// Whether each word of a row, counted from the place, is one aligned word of the buffer.
bool is_word_aligned(Plane plane)
{
    return ((plane.origin.x | plane.origin.y | plane.strides.x | plane.strides.y) & 3u) == 0u;
}
