// Compressed formats that the driver lacks. Their storages hold plain texels, decoded at each upload.
#ifndef TXS_GPU_BACKEND_GL_DECODE_H
#define TXS_GPU_BACKEND_GL_DECODE_H

#include "gpu/backend_gl/private.h"

// The plain format that holds a compressed one's texels.
enum txs_format txs_gl_decoded_format(enum txs_format format);

// `from` holds the region's blocks in tight rows, slice after slice.
enum txs_status txs_gl_decode(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                              const struct txs_region *to, const struct txs_gl_place *from);

void txs_gl_decoder_destroy(struct txs_gl *gl);

#endif
