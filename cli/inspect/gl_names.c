#include "gl_names.h"

#include <glib.h>

#define NAME(format)                                                                                         \
    {                                                                                                        \
        GL_##format, #format                                                                                 \
    }
#define INTEGERS(channels, bits) NAME(channels##bits##I), NAME(channels##bits##UI)
#define NORMALIZED(channels, bits) NAME(channels##bits), NAME(channels##bits##_SNORM)
#define SIZES(channels)                                                                                      \
    NORMALIZED(channels, 8), NORMALIZED(channels, 16), INTEGERS(channels, 8), INTEGERS(channels, 16),        \
        INTEGERS(channels, 32), NAME(channels##16F), NAME(channels##32F)
#define ASTC(size) NAME(COMPRESSED_RGBA_ASTC_##size##_KHR), NAME(COMPRESSED_SRGB8_ALPHA8_ASTC_##size##_KHR)

// clang-format off
static const struct {
    GLenum format;
    const char *name;
} names[] = {
    SIZES(R), SIZES(RG), SIZES(RGB), SIZES(RGBA), NAME(SRGB8_ALPHA8),
    NAME(RGBA4), NAME(RGB565), NAME(RGB5_A1), NAME(RGB10_A2), NAME(RGB10_A2UI), NAME(R11F_G11F_B10F),
    NAME(RGB9_E5), NAME(STENCIL_INDEX8), NAME(DEPTH_COMPONENT16), NAME(DEPTH_COMPONENT32F),
    NAME(DEPTH_COMPONENT32F_NV), NAME(DEPTH24_STENCIL8), NAME(DEPTH32F_STENCIL8),
    NAME(COMPRESSED_RGB_S3TC_DXT1_EXT), NAME(COMPRESSED_SRGB_S3TC_DXT1_EXT),
    NAME(COMPRESSED_RGBA_S3TC_DXT1_EXT), NAME(COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT),
    NAME(COMPRESSED_RGBA_S3TC_DXT3_EXT), NAME(COMPRESSED_SRGB_ALPHA_S3TC_DXT3_EXT),
    NAME(COMPRESSED_RGBA_S3TC_DXT5_EXT), NAME(COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT),
    NAME(COMPRESSED_RED_RGTC1), NAME(COMPRESSED_SIGNED_RED_RGTC1),
    NAME(COMPRESSED_RG_RGTC2), NAME(COMPRESSED_SIGNED_RG_RGTC2),
    NAME(COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT), NAME(COMPRESSED_RGB_BPTC_SIGNED_FLOAT),
    NAME(COMPRESSED_RGBA_BPTC_UNORM), NAME(COMPRESSED_SRGB_ALPHA_BPTC_UNORM),
    NAME(COMPRESSED_RGB8_ETC2), NAME(COMPRESSED_SRGB8_ETC2),
    NAME(COMPRESSED_RGB8_PUNCHTHROUGH_ALPHA1_ETC2), NAME(COMPRESSED_SRGB8_PUNCHTHROUGH_ALPHA1_ETC2),
    NAME(COMPRESSED_RGBA8_ETC2_EAC), NAME(COMPRESSED_SRGB8_ALPHA8_ETC2_EAC),
    NAME(COMPRESSED_R11_EAC), NAME(COMPRESSED_SIGNED_R11_EAC),
    NAME(COMPRESSED_RG11_EAC), NAME(COMPRESSED_SIGNED_RG11_EAC),
    ASTC(4x4), ASTC(5x4), ASTC(5x5), ASTC(6x5), ASTC(6x6), ASTC(8x5), ASTC(8x6), ASTC(8x8),
    ASTC(10x5), ASTC(10x6), ASTC(10x8), ASTC(10x10), ASTC(12x10), ASTC(12x12),
};
// clang-format on

char *gl_format_name(GLenum internal_format)
{
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (names[i].format == internal_format)
            return g_strconcat("GL_", names[i].name, NULL);
    }
    return g_strdup_printf("0x%04x", internal_format);
}
