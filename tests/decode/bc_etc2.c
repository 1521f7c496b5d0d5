// BC and ETC2 storages that are decoded, against what the driver makes of the same blocks in a 2D texture.
#include "rig.h"

#include <math.h>

#define NOTHING_NATIVE "no-native-s3tc,no-native-etc2,no-native-bptc-volumes"

// Those of RIG_SHAPES in which no compressed format is native, once BPTC volumes are off.
#define VOLUME_AND_LINES 3

// The error allowed is that of a host format with enough bits. For BC1 to BC3, drivers round in their own
// ways.
#define EXACT (0.1F / 255)
#define OF_16_BITS (1.0F / 32767)
#define S3TC (9.1F / 255)

static const struct reference {
    enum txs_format format;
    GLenum internal_format; // Linear for sRGB too, whose texels stay encoded.
    float tolerance;
} references[] = {
    {TXS_FORMAT_BC1_RGB_UNORM, GL_COMPRESSED_RGB_S3TC_DXT1_EXT, S3TC},
    {TXS_FORMAT_BC1_RGB_SRGB, GL_COMPRESSED_RGB_S3TC_DXT1_EXT, S3TC},
    {TXS_FORMAT_BC1_RGBA_UNORM, GL_COMPRESSED_RGBA_S3TC_DXT1_EXT, S3TC},
    {TXS_FORMAT_BC1_RGBA_SRGB, GL_COMPRESSED_RGBA_S3TC_DXT1_EXT, S3TC},
    {TXS_FORMAT_BC2_UNORM, GL_COMPRESSED_RGBA_S3TC_DXT3_EXT, S3TC},
    {TXS_FORMAT_BC2_SRGB, GL_COMPRESSED_RGBA_S3TC_DXT3_EXT, S3TC},
    {TXS_FORMAT_BC3_UNORM, GL_COMPRESSED_RGBA_S3TC_DXT5_EXT, S3TC},
    {TXS_FORMAT_BC3_SRGB, GL_COMPRESSED_RGBA_S3TC_DXT5_EXT, S3TC},
    {TXS_FORMAT_BC4_UNORM, GL_COMPRESSED_RED_RGTC1, OF_16_BITS},
    {TXS_FORMAT_BC4_SNORM, GL_COMPRESSED_SIGNED_RED_RGTC1, OF_16_BITS},
    {TXS_FORMAT_BC5_UNORM, GL_COMPRESSED_RG_RGTC2, OF_16_BITS},
    {TXS_FORMAT_BC5_SNORM, GL_COMPRESSED_SIGNED_RG_RGTC2, OF_16_BITS},
    {TXS_FORMAT_BC6H_UFLOAT, GL_COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT, 0},
    {TXS_FORMAT_BC6H_SFLOAT, GL_COMPRESSED_RGB_BPTC_SIGNED_FLOAT, 0},
    {TXS_FORMAT_BC7_UNORM, GL_COMPRESSED_RGBA_BPTC_UNORM, EXACT},
    {TXS_FORMAT_BC7_SRGB, GL_COMPRESSED_RGBA_BPTC_UNORM, EXACT},
    {TXS_FORMAT_ETC2_R8G8B8_UNORM, GL_COMPRESSED_RGB8_ETC2, EXACT},
    {TXS_FORMAT_ETC2_R8G8B8_SRGB, GL_COMPRESSED_RGB8_ETC2, EXACT},
    {TXS_FORMAT_ETC2_R8G8B8A1_UNORM, GL_COMPRESSED_RGB8_PUNCHTHROUGH_ALPHA1_ETC2, EXACT},
    {TXS_FORMAT_ETC2_R8G8B8A1_SRGB, GL_COMPRESSED_RGB8_PUNCHTHROUGH_ALPHA1_ETC2, EXACT},
    {TXS_FORMAT_ETC2_R8G8B8A8_UNORM, GL_COMPRESSED_RGBA8_ETC2_EAC, EXACT},
    {TXS_FORMAT_ETC2_R8G8B8A8_SRGB, GL_COMPRESSED_RGBA8_ETC2_EAC, EXACT},
    {TXS_FORMAT_EAC_R11_UNORM, GL_COMPRESSED_R11_EAC, OF_16_BITS},
    {TXS_FORMAT_EAC_R11_SNORM, GL_COMPRESSED_SIGNED_R11_EAC, OF_16_BITS},
    {TXS_FORMAT_EAC_R11G11_UNORM, GL_COMPRESSED_RG11_EAC, OF_16_BITS},
    {TXS_FORMAT_EAC_R11G11_SNORM, GL_COMPRESSED_SIGNED_RG11_EAC, OF_16_BITS},
};

// By a shader: glGetTextureImage may use another decoder than sampling does.
static GLuint make_sampler_kernel(void)
{
    const char *source = "#version 450\n"
                         "layout(local_size_x = 1) in;\n"
                         "uniform sampler2D blocks;\n"
                         "layout(std430, binding = 0) buffer Texels { vec4 texels[]; };\n"
                         "void main() {\n"
                         "    uvec2 px = gl_WorkGroupID.xy;\n"
                         "    texels[px.y * gl_NumWorkGroups.x + px.x] = texelFetch(blocks, ivec2(px), 0);\n"
                         "}\n";
    return glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source);
}

static float *sample_natively(GLuint kernel, GLenum internal_format, struct level level,
                              const uint8_t *blocks)
{
    GLsizei width_px = (GLsizei)level.width_px;
    GLsizei height_px = (GLsizei)level.height_px;
    GLuint texture;
    glCreateTextures(GL_TEXTURE_2D, 1, &texture);
    glTextureStorage2D(texture, 1, internal_format, width_px, height_px);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
    glCompressedTextureSubImage2D(texture, 0, 0, 0, width_px, height_px, internal_format,
                                  (GLsizei)level.slice_B, blocks);
    GLuint buffer;
    size_t size_B = level.slice_px * 4 * sizeof(float);
    glCreateBuffers(1, &buffer);
    glNamedBufferData(buffer, (GLsizeiptr)size_B, NULL, GL_STREAM_READ);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    glBindTextureUnit(0, texture);
    glUseProgram(kernel);
    glDispatchCompute(level.width_px, level.height_px, 1);
    glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);

    float *texels = g_malloc(size_B);
    glGetNamedBufferSubData(buffer, 0, (GLsizeiptr)size_B, texels);
    glDeleteBuffers(1, &buffer);
    glDeleteTextures(1, &texture);
    cr_assert_eq(glGetError(), GL_NO_ERROR);
    return texels;
}

static void check_level(struct rig *rig, GLuint kernel, const struct reference *reference, uint32_t index)
{
    struct level level = rig_level(rig, index);
    g_autofree uint8_t *blocks = random_bytes(level.slice_B * level.all.slice_count);
    rig_upload(rig, level.all, blocks, index % 2 ? TXS_BUFFER_DEVICE : TXS_BUFFER_UPLOAD);
    g_autofree float *got = rig_read(rig, index, GL_FLOAT);
    for (uint32_t slice = 0; slice < level.all.slice_count; slice++) {
        g_autofree float *expected =
            sample_natively(kernel, reference->internal_format, level, blocks + slice * level.slice_B);
        const float *ours = got + slice * level.slice_px * 4;
        size_t i = 0;
        while (i + 1 < level.slice_px * 4 &&
               (ours[i] == expected[i] || fabsf(ours[i] - expected[i]) <= reference->tolerance))
            i++;
        cr_assert_float_eq(ours[i], expected[i], reference->tolerance,
                           "%s, target %d, level %u, slice %u, value %zu: %g, not %g", rig->info->name,
                           rig->desc.target, index, slice, i, ours[i], expected[i]);
    }
}

static void check_formats(enum txs_format first, enum txs_format last, size_t shapes)
{
    struct rig rig = rig_open(NOTHING_NATIVE);
    if (first <= TXS_FORMAT_BC3_SRGB && !GLEW_EXT_texture_compression_s3tc)
        cr_skip_test("the driver has no S3TC to compare with");
    GLuint kernel = make_sampler_kernel();
    for (const struct reference *row = references; row < references + G_N_ELEMENTS(references); row++) {
        for (size_t shape = 0; shape < shapes && row->format >= first && row->format <= last; shape++) {
            rig_create(&rig, rig_shape(row->format, shape));
            for (uint32_t level = 0; level < rig.desc.levels; level++)
                check_level(&rig, kernel, row, level);
        }
    }
    rig_close(&rig);
}

Test(bc, bc1_to_bc3_match_the_driver_in_every_target)
{
    check_formats(TXS_FORMAT_BC1_RGB_UNORM, TXS_FORMAT_BC3_SRGB, RIG_SHAPES);
}

Test(bc, bc4_to_bc7_lose_nothing_in_volumes_and_lines)
{
    check_formats(TXS_FORMAT_BC4_UNORM, TXS_FORMAT_BC7_SRGB, VOLUME_AND_LINES);
}

Test(etc2, loses_nothing_in_any_target)
{
    check_formats(TXS_FORMAT_ETC2_R8G8B8_UNORM, TXS_FORMAT_EAC_R11G11_SNORM, RIG_SHAPES);
}

// Each block's first four texels have the codes 0 to 3, or for BC3's alpha 1, 2, 6 and 7.
Test(bc, known_colours_need_no_s3tc)
{
    static const struct {
        enum txs_format format;
        uint8_t block[16];
        uint32_t texels[4];
    } cases[] = {
        {TXS_FORMAT_BC1_RGBA_UNORM,
         {0, 0xf8, 0x1f, 0, 0xe4},
         {0xff0000ff, 0xffff0000, 0xff5500aa, 0xffaa0055}},
        {TXS_FORMAT_BC1_RGBA_UNORM, {0, 0, 0, 0x10, 0xe4}, {0xff000000, 0xff000010, 0xff000008, 0}},
        {TXS_FORMAT_BC1_RGB_SRGB, {0, 0, 0, 0x10, 0xe4}, {0xff000000, 0xff000010, 0xff000008, 0xff000000}},
        {TXS_FORMAT_BC2_UNORM,
         {0x10, 0xf8, [10] = 0xe0, 0x07, 0xe4},
         {0, 0x1100ff00, 0x88005500, 0xff00aa00}},
        {TXS_FORMAT_BC3_UNORM, {70, 0, 0x91, 0x0f}, {0, 60U << 24, 20U << 24, 10U << 24}},
        {TXS_FORMAT_BC3_UNORM, {0, 50, 0x91, 0x0f}, {50U << 24, 10U << 24, 0, 255U << 24}},
    };
    g_setenv("MESA_EXTENSION_OVERRIDE", "-GL_EXT_texture_compression_s3tc", true);
    struct rig rig = rig_open(NOTHING_NATIVE);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        rig_create(&rig, (struct txs_storage_desc){cases[i].format, TXS_TARGET_2D, 4, 1, 1, .levels = 1});
        rig_upload(&rig, rig_level(&rig, 0).all, cases[i].block, TXS_BUFFER_UPLOAD);
        g_autofree uint32_t *got = rig_read(&rig, 0, GL_UNSIGNED_BYTE);
        cr_assert_arr_eq(got, cases[i].texels, sizeof cases[i].texels, "case %zu: %08x %08x %08x %08x", i,
                         got[0], got[1], got[2], got[3]);
    }
    rig_close(&rig);
}
