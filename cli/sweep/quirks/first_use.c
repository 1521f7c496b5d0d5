// Bugs in the first uploads to a new mip chain.
//
// NVIDIA's driver keeps such uploads in system memory until the GPU needs the texture. A plain read may be
// answered from there, so these trials look at what the GPU has: they copy a slice to another texture first.
#include "quirks.h"

static void expect_on_gpu(struct trial *trial, struct plain_texture *texture, GLint level, GLint slice)
{
    struct plain_texture *copy = plain_create(trial, texture->format, GL_TEXTURE_2D);
    GLsizei side = plain_size_px(level);
    glCopyImageSubData(texture->name, texture->target, level, 0, 0, slice, copy->name, copy->target, level, 0,
                       0, 0, side, side, 1);
    memcpy(plain_slice(copy, level, 0), plain_slice(texture, level, slice),
           (size_t)plain_slice_size_B(copy, level));
    plain_expect_level(trial, copy, level);
}

static void first_upload_order(struct trial *trial)
{
    struct plain_texture *texture = plain_create_empty(trial, &plain_rgba8, GL_TEXTURE_2D);
    for (GLint level = PLAIN_LEVELS - 1; level >= 0; level--)
        plain_upload_from_buffer(trial, texture, level);
    for (GLint level = 0; level < PLAIN_LEVELS; level++)
        expect_on_gpu(trial, texture, level, 0);
}

static void mixed_uploads(struct trial *trial)
{
    struct plain_texture *texture = plain_create_empty(trial, &plain_rgba8, GL_TEXTURE_2D);
    for (GLint level = PLAIN_LEVELS - 1; level > 0; level--)
        plain_upload(texture, level);
    plain_upload_from_buffer(trial, texture, 0);
    for (GLint level = 0; level < PLAIN_LEVELS; level++)
        expect_on_gpu(trial, texture, level, 0);
}

static void compressed_client_upload(struct trial *trial)
{
    static const GLenum targets[] = {GL_TEXTURE_2D, GL_TEXTURE_2D_ARRAY};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        struct plain_texture *texture = plain_create_empty(trial, &plain_bc4, targets[i]);
        plain_upload(texture, 0);
        plain_upload_from_buffer(trial, texture, LEVEL);
        expect_on_gpu(trial, texture, 0, targets[i] == GL_TEXTURE_2D ? 0 : SLICE);
    }
}

static void view_loses_layers(struct trial *trial)
{
    for (GLint lowest = LEVEL; lowest < PLAIN_LEVELS; lowest++) {
        struct plain_texture *texture = plain_create_empty(trial, &plain_rgba8, GL_TEXTURE_2D_ARRAY);
        for (GLint level = lowest; level >= 0; level--)
            plain_upload_from_buffer(trial, texture, level);
        plain_view(trial, texture, GL_R32UI, (GLuint)lowest, SLICE);
        for (GLint level = 0; level <= lowest; level++)
            expect_on_gpu(trial, texture, level, SLICE);
    }
}

// Uploads each level of a cube from a pixel buffer, with as many faces in a call as the backend would take.
static void upload_cube_from_buffer(const struct trial *trial, const struct plain_texture *cube,
                                    GLuint buffer)
{
    GLsizei faces = host_has_route(trial->host, "one-cube-face") ? 1 : PLAIN_SLICES;
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
    for (GLint level = 0; level < PLAIN_LEVELS; level++) {
        GLsizei side = plain_size_px(level);
        GLsizei face_B = plain_slice_size_B(cube, level);
        for (GLint face = 0; face < PLAIN_SLICES; face += faces)
            glCompressedTextureSubImage3D(cube->name, level, 0, 0, face, side, side, faces,
                                          cube->format->internal_format, faces * face_B,
                                          (const void *)(uintptr_t)(face * face_B));
    }
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
}

// A shader samples a cube, and writes the bytes from which that is then loaded again. The bug shows as a
// crash.
static void eac_cube_crash(struct trial *trial)
{
    static const struct plain_format formats[] = {
        {TXS_FORMAT_EAC_R11_UNORM, GL_COMPRESSED_R11_EAC, 0, 0},
        {TXS_FORMAT_EAC_R11_SNORM, GL_COMPRESSED_SIGNED_R11_EAC, 0, 0},
        {TXS_FORMAT_EAC_R11G11_UNORM, GL_COMPRESSED_RG11_EAC, 0, 0},
        {TXS_FORMAT_EAC_R11G11_SNORM, GL_COMPRESSED_SIGNED_RG11_EAC, 0, 0},
    };
    plain_use_compute(
        trial, "layout(std430, binding = 0) buffer Out { vec4 texels[]; }; uniform samplerCube source;\n"
               "void main() { uint i = gl_WorkGroupID.x;\n"
               "    texels[i] = textureLod(source, cos(vec3(1, 2, 3) * i), i % 5u); }");
    glBindSampler(0, 0);
    for (size_t round = 0; round < 4 * G_N_ELEMENTS(formats); round++) {
        struct plain_texture *cube = plain_create_empty(trial, &formats[round / 4], GL_TEXTURE_CUBE_MAP);
        GLuint buffer = plain_buffer(trial, PLAIN_MAX_LEVEL_B, cube->levels[0]);
        glTextureParameteri(cube->name, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
        for (GLint level = 0; round % 2 && level < PLAIN_LEVELS;
             level++) // Every other cube starts in client memory.
            plain_upload(cube, level);
        glBindTextureUnit(0, cube->name);
        for (int load = 0; load < 3; load++) {
            upload_cube_from_buffer(trial, cube, buffer);
            glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
            glDispatchCompute((GLuint)(PLAIN_SLICES * plain_slice_size_B(cube, 0)) / sizeof(GLfloat[4]), 1,
                              1);
            glMemoryBarrier(GL_ALL_BARRIER_BITS);
            glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, 0);
        }
    }
    glFinish();
}

const struct quirk first_use_quirks[] = {
    {"first-upload-order", first_upload_order,
     "a mip chain that is filled from its smallest level loses some", "top-level-first", NULL},
    {"mixed-uploads", mixed_uploads, "an upload from a pixel buffer loses earlier ones from client memory",
     "top-level-first", NULL},
    {"compressed-client-upload", compressed_client_upload,
     "a compressed level from client memory is lost when the next comes from a buffer", "top-level-first",
     NULL},
    {"view-loses-layers", view_loses_layers, "an array that is filled from a lower level loses layers",
     "top-level-first", NULL},
    {"eac-cube-crash", eac_cube_crash, "loading an EAC cube from drawn bytes fails", "no-native-etc2", NULL},
    {NULL, NULL, NULL, NULL, NULL},
};
