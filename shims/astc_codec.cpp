#include "astc_codec.h"

#include <astcenc.h>
#include <cstring>
#include <new>

static const astcenc_swizzle identity = {ASTCENC_SWZ_R, ASTCENC_SWZ_G, ASTCENC_SWZ_B, ASTCENC_SWZ_A};

struct txs_astc_codec {
    astcenc_context *context;
    astcenc_config config;
};

static bool start(txs_astc_codec *codec, const struct txs_format_info *format, bool encoder)
{
    astcenc_profile profile = format->numeric == TXS_NUMERIC_SRGB ? ASTCENC_PRF_LDR_SRGB : ASTCENC_PRF_LDR;
    try {
        return astcenc_config_init(profile, format->block_width_px, format->block_height_px, 1,
                                   ASTCENC_PRE_MEDIUM, encoder ? 0 : ASTCENC_FLG_DECOMPRESS_ONLY,
                                   &codec->config) == ASTCENC_SUCCESS &&
               astcenc_context_alloc(&codec->config, 1, &codec->context) == ASTCENC_SUCCESS;
    } catch (const std::bad_alloc &) {
        return false;
    }
}

txs_astc_codec *txs_astc_open(const struct txs_format_info *format, bool encoder)
{
    auto *codec = new (std::nothrow) txs_astc_codec();
    if (codec && start(codec, format, encoder))
        return codec;
    delete codec;
    return nullptr;
}

void txs_astc_close(txs_astc_codec *codec)
{
    if (codec)
        astcenc_context_free(codec->context);
    delete codec;
}

// libastcenc 4.2 gives the texels of an HDR partition 254 where the specification's error colour has 255.
// That is a legal colour too, so the block has the last word.
static void mend_error_colour(txs_astc_codec *codec, uint8_t *texel, const astcenc_image &image,
                              const uint8_t *blocks)
{
    static const uint8_t dim[4] = {254, 0, 254, 254};
    static const uint8_t error_colour[4] = {255, 0, 255, 255};
    const uint32_t hdr_modes = 0xc88c;
    const uint32_t width_px = codec->config.block_x;
    const uint32_t height_px = codec->config.block_y;
    const size_t width_el = (image.dim_x + width_px - 1) / width_px;
    const uint8_t *known = nullptr;
    astcenc_block_info info = {};
    for (uint32_t y = 0; y < image.dim_y; y++) {
        for (uint32_t x = 0; x < image.dim_x; x++, texel += sizeof(dim)) {
            if (std::memcmp(texel, dim, sizeof(dim)) != 0)
                continue;
            const uint8_t *block = blocks + (y / height_px * width_el + x / width_px) * 16;
            if (block != known && astcenc_get_block_info(codec->context, block, &info) != ASTCENC_SUCCESS)
                continue;
            known = block;
            uint8_t partition = info.partition_assignment[y % height_px * width_px + x % width_px];
            if (hdr_modes >> info.color_endpoint_modes[partition] & 1)
                std::memcpy(texel, error_colour, sizeof(error_colour));
        }
    }
}

bool txs_astc_decode(txs_astc_codec *codec, void *texels, uint32_t width_px, uint32_t height_px,
                     const void *blocks, size_t blocks_B)
{
    const auto *bytes = static_cast<const uint8_t *>(blocks);
    astcenc_image image = {width_px, height_px, 1, ASTCENC_TYPE_U8, &texels};
    if (astcenc_decompress_image(codec->context, bytes, blocks_B, &image, &identity, 0) != ASTCENC_SUCCESS)
        return false;
    mend_error_colour(codec, static_cast<uint8_t *>(texels), image, bytes);
    return true;
}

bool txs_astc_encode(txs_astc_codec *codec, void *blocks, size_t blocks_B, void *texels, uint32_t width_px,
                     uint32_t height_px)
{
    astcenc_image image = {width_px, height_px, 1, ASTCENC_TYPE_U8, &texels};
    return astcenc_compress_image(codec->context, &image, &identity, static_cast<uint8_t *>(blocks), blocks_B,
                                  0) == ASTCENC_SUCCESS;
}
