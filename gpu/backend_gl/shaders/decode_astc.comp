// Decodes ASTC into a plain texture.
#include "decode.glsl"

const uint TILE_ROWS_EL = 8u;

#include "astc.glsl"

void main()
{
#if LEVELS > 1
    if (tile_begin_px.x >= size_px.x) // The dispatch is as wide as its first level.
        return;
#endif
    unpack_tile();
    store_texels();
}
