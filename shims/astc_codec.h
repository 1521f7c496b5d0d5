// libastcenc, whose header is C++, for C callers. It handles 2D images of RGBA8 in tight rows.
#ifndef TXS_SHIMS_ASTC_CODEC_H
#define TXS_SHIMS_ASTC_CODEC_H

#include <texsync/format.h>

// For one ASTC format and one thread.
struct txs_astc_codec;

// NULL without memory. Opening takes milliseconds, and longer for an encoder.
TXS_LINKAGE struct txs_astc_codec *txs_astc_open(const struct txs_format_info *format, bool encoder);
TXS_LINKAGE void txs_astc_close(struct txs_astc_codec *codec);

TXS_LINKAGE bool txs_astc_decode(struct txs_astc_codec *codec, void *texels, uint32_t width_px,
                                 uint32_t height_px, const void *blocks, size_t blocks_B);
TXS_LINKAGE bool txs_astc_encode(struct txs_astc_codec *codec, void *blocks, size_t blocks_B, void *texels,
                                 uint32_t width_px, uint32_t height_px);

#endif
