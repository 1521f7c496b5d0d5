// Lists the shaders, and describes storages to them.
#include "gpu/backend_gl/storages.h"

#include "blank.frag.h"
#include "blit.comp.h"
#include "convert.comp.h"
#include "decode_astc.comp.h"
#include "decode_s3tc.comp.h"
#include "decode_sampled.comp.h"
#include "levels.comp.h"
#include "move.comp.h"
#include "recompress_astc.comp.h"
#include "resample.comp.h"
#include "settle.comp.h"
#include "spans.comp.h"
#include "twin.comp.h"
#include "write.frag.h"

// Each pair of ends makes a program, for which NVIDIA's driver takes 15 ms or more on a cold start.
#define PAIR(from, to) (1U << (TXS_GL_SHAPE_COUNT * (from) + (to)))
#define ENDS(from, to) PAIR(TXS_GL_##from, TXS_GL_##to)
#define PLANES ENDS(PLANE, PLANE)
#define TO_IMAGES (ENDS(PLANE, 1D_ARRAY) | ENDS(PLANE, 2D_ARRAY) | ENDS(PLANE, VOLUME))
#define FROM_TEXTURES                                                                                        \
    (ENDS(1D_ARRAY, PLANE) | ENDS(2D_ARRAY, PLANE) | ENDS(VOLUME, PLANE) | ENDS(SAMPLE_ARRAY, PLANE))
#define PLANES_AND_2D (PLANES | ENDS(2D_ARRAY, 2D_ARRAY))

static const struct txs_gl_shader_info shaders[TXS_GL_SHADER_COUNT] = {
    [TXS_GL_MOVE] = {move_comp, "", TXS_GL_HAS_FACTS | TXS_GL_DOWNLOADS,
                     PLANES_AND_2D | TO_IMAGES | FROM_TEXTURES},
    [TXS_GL_FILL] = {move_comp, "#define FROM_CONSTANT", TXS_GL_HAS_FACTS, PLANES | ENDS(PLANE, 2D_ARRAY)},
    [TXS_GL_CONVERT] = {convert_comp, "", TXS_GL_HAS_FACTS | TXS_GL_DOWNLOADS, PLANES},
    [TXS_GL_CONVERT_BY_TWIN] = {twin_comp, "", TXS_GL_HAS_FACTS | TXS_GL_DOWNLOADS, PLANES},
    [TXS_GL_COPY_SPANS] = {spans_comp, "", 0, PLANES},
    [TXS_GL_ZERO_SPANS] = {spans_comp, "#define ZEROS", 0, PLANES},
    [TXS_GL_RESAMPLE_BYTES] = {resample_comp, "#define MOVES_BYTES",
                               TXS_GL_HAS_FACTS | TXS_GL_IS_LARGE | TXS_GL_DOWNLOADS,
                               PLANES_AND_2D | ENDS(PLANE, 2D_ARRAY) | ENDS(2D_ARRAY, PLANE)},
    [TXS_GL_RESAMPLE_COLORS] = {resample_comp, "", TXS_GL_HAS_FACTS | TXS_GL_IS_LARGE,
                                PLANES_AND_2D | ENDS(SAMPLE_ARRAY, 2D_ARRAY)},
    [TXS_GL_RESAMPLE_AND_OPERATE] = {resample_comp, "#define OPERATES", TXS_GL_HAS_FACTS | TXS_GL_IS_LARGE,
                                     PLANES},
    [TXS_GL_BLIT] = {blit_comp, "", TXS_GL_HAS_FACTS | TXS_GL_IS_LARGE,
                     ENDS(2D_ARRAY, 2D_ARRAY) | ENDS(SAMPLE_ARRAY, 2D_ARRAY)},
    [TXS_GL_BLIT_FOUR_BYTES] = {blit_comp, "#define FOUR_BYTES", 0, ENDS(2D_ARRAY, 2D_ARRAY)},
    [TXS_GL_UPLOAD_LEVELS] = {levels_comp, "", 0, ENDS(PLANE, 2D_ARRAY) | ENDS(PLANE, VOLUME)},
    [TXS_GL_WRITE_INTEGERS] = {write_frag, "#define INTEGERS", TXS_GL_DRAWS | TXS_GL_HAS_FACTS, PLANES},
    [TXS_GL_WRITE_FIELDS] = {write_frag, "#define FIELDS", TXS_GL_DRAWS | TXS_GL_HAS_FACTS, PLANES},
    [TXS_GL_WRITE_DEPTH_STENCIL] = {write_frag, "#define DEPTH_STENCIL", TXS_GL_DRAWS | TXS_GL_HAS_FACTS,
                                    PLANES},
    [TXS_GL_DRAW_BLANK] = {blank_frag, "", TXS_GL_DRAWS, PLANES},
    [TXS_GL_SETTLE] = {settle_comp, "", TXS_GL_IS_OPTIONAL, FROM_TEXTURES},
    [TXS_GL_DECODE_ASTC] = {decode_astc_comp, "", TXS_GL_IS_OPTIONAL, TO_IMAGES},
    [TXS_GL_DECODE_ASTC_LEVELS] = {decode_astc_comp, "#define LEVELS 8", TXS_GL_IS_OPTIONAL,
                                   ENDS(PLANE, 2D_ARRAY)},
    [TXS_GL_DECODE_S3TC] = {decode_s3tc_comp, "", TXS_GL_IS_OPTIONAL, TO_IMAGES},
    [TXS_GL_DECODE_SAMPLED] = {decode_sampled_comp, "", TXS_GL_IS_OPTIONAL, TO_IMAGES},
    [TXS_GL_ENCODE_ASTC_AS_BC7] = {recompress_astc_comp, "", TXS_GL_IS_OPTIONAL, PLANES},
};

const struct txs_gl_shader_info *txs_gl_describe_shader(enum txs_gl_shader shader)
{
    return &shaders[shader];
}

bool txs_gl_joins(enum txs_gl_shader shader, enum txs_gl_shape from, enum txs_gl_shape to)
{
    return shaders[shader].ends & PAIR(from, to);
}

enum txs_gl_shape txs_gl_shape_of(const struct txs_gl_storage *storage)
{
    if (!storage)
        return TXS_GL_PLANE;
    switch (txs_gl_raw_target(storage)) {
    case GL_TEXTURE_1D_ARRAY:
        return TXS_GL_1D_ARRAY;
    case GL_TEXTURE_2D_ARRAY:
        return TXS_GL_2D_ARRAY;
    case GL_TEXTURE_3D:
        return TXS_GL_VOLUME;
    default:
        return TXS_GL_SAMPLE_ARRAY;
    }
}

struct txs_gl_facts txs_gl_texel_facts(const struct txs_gl_storage *storage)
{
    const struct txs_gl_plan *plan = &storage->plan;
    const struct txs_component *components = storage->info->components;
    struct txs_gl_facts facts = {
        .el_size_B = (uint8_t)plan->host_el_size_B,
        .depth_bits = txs_gl_has_depth(&plan->format) ? components[0].bits : 0,
        .flags = txs_gl_has_stencil(&plan->format) ? TXS_GL_HAS_STENCIL : 0,
        .samples_x = plan->samples_x,
        .samples_y = plan->samples_y,
    };
    bool is_packed = storage->info->family == TXS_FAMILY_COLOR && !txs_gl_has_raw_bits(&plan->format);
    for (size_t i = 0; is_packed && i < TXS_LENGTH(facts.field_bits); i++) {
        facts.field_shifts[i] = components[i].shift;
        facts.field_bits[i] = components[i].bits;
    }
    return facts;
}
