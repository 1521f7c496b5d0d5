#include "plain_gl.h"
#include "rig.h"

static void delete_texture(void *texture)
{
    glDeleteTextures(1, &((struct plain_texture *)texture)->name);
    g_free(texture);
}

struct trial *trial_start(struct host *host, struct result *result)
{
    struct trial *trial = g_new0(struct trial, 1);
    trial->host = host;
    trial->result = result;
    trial->textures = g_ptr_array_new_with_free_func(delete_texture);
    host_reset_transfers();
    glDisable(GL_SCISSOR_TEST);
    return trial;
}

void trial_check_errors(struct trial *trial)
{
    GLenum error = glGetError();
    if (error != GL_NO_ERROR)
        result_fail(trial->result, "GL error 0x%04x", error);
}

void trial_end(struct trial *trial)
{
    trial_check_errors(trial);
    g_ptr_array_unref(trial->textures);
    g_free(trial);
}

GLsizei plain_size_px(GLint level)
{
    return PLAIN_SIZE_PX >> level;
}

static uint32_t size_el(const struct plain_texture *texture, GLint level)
{
    return MAX((uint32_t)plain_size_px(level) / txs_describe_format(texture->format->guest)->block_width_px,
               1);
}

static GLsizei slice_count(const struct plain_texture *texture, GLint level)
{
    return texture->target == GL_TEXTURE_3D ? MAX(PLAIN_SLICES >> level, 1) : PLAIN_SLICES;
}

GLsizei plain_slice_size_B(const struct plain_texture *texture, GLint level)
{
    uint32_t side_el = size_el(texture, level);
    return (GLsizei)(side_el * side_el * txs_describe_format(texture->format->guest)->el_size_B);
}

uint8_t *plain_slice(struct plain_texture *texture, GLint level, GLint slice)
{
    return texture->levels[level] + slice * plain_slice_size_B(texture, level);
}

uint8_t *plain_renew(struct trial *trial, struct plain_texture *texture, GLint level, GLint slice)
{
    uint8_t *bits = plain_slice(texture, level, slice);
    random_elements(bits, (size_t)plain_slice_size_B(texture, level), texture->format->guest, ++trial->seed,
                    true);
    return bits;
}

// Cubes go by the calls from before direct state access, a face at a time.
void plain_upload(struct plain_texture *texture, GLint level)
{
    const struct plain_format *f = texture->format;
    GLsizei side = plain_size_px(level);
    GLsizei size_B = plain_slice_size_B(texture, level);
    bool is_cube = texture->target == GL_TEXTURE_CUBE_MAP;
    glBindTexture(texture->target, texture->name);
    for (GLint z = 0; z < slice_count(texture, level); z++) {
        GLenum face = GL_TEXTURE_CUBE_MAP_POSITIVE_X + (GLenum)z;
        const uint8_t *bits = plain_slice(texture, level, z);
        if (is_cube && f->format)
            glTexSubImage2D(face, level, 0, 0, side, side, f->format, f->type, bits);
        else if (is_cube)
            glCompressedTexSubImage2D(face, level, 0, 0, side, side, f->internal_format, size_B, bits);
        else if (f->format)
            glTextureSubImage3D(texture->name, level, 0, 0, z, side, side, 1, f->format, f->type, bits);
        else
            glCompressedTextureSubImage3D(texture->name, level, 0, 0, z, side, side, 1, f->internal_format,
                                          size_B, bits);
    }
    glBindTexture(texture->target, 0);
}

struct plain_texture *plain_create(struct trial *trial, const struct plain_format *format, GLenum target)
{
    struct plain_texture *texture = g_new0(struct plain_texture, 1);
    g_ptr_array_add(trial->textures, texture);
    texture->target = target;
    texture->format = format;
    glCreateTextures(target, 1, &texture->name);
    if (target == GL_TEXTURE_CUBE_MAP)
        glTextureStorage2D(texture->name, PLAIN_LEVELS, format->internal_format, PLAIN_SIZE_PX,
                           PLAIN_SIZE_PX);
    else
        glTextureStorage3D(texture->name, PLAIN_LEVELS, format->internal_format, PLAIN_SIZE_PX, PLAIN_SIZE_PX,
                           PLAIN_SLICES);
    glTextureParameteri(texture->name, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTextureParameteri(texture->name, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    for (GLint level = 0; level < PLAIN_LEVELS; level++) {
        for (GLint slice = 0; slice < slice_count(texture, level); slice++)
            plain_renew(trial, texture, level, slice);
        plain_upload(texture, level);
    }
    trial_check_errors(trial);
    return texture;
}

GLuint plain_view(struct trial *trial, const struct plain_texture *texture, GLenum internal_format,
                  GLuint level, GLuint slice)
{
    struct plain_texture *view = g_new0(struct plain_texture, 1);
    g_ptr_array_add(trial->textures, view);
    glGenTextures(1, &view->name);
    glTextureView(view->name, GL_TEXTURE_2D, texture->name, internal_format, level, 1, slice, 1);
    glTextureParameteri(view->name, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTextureParameteri(view->name, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    return view->name;
}

void plain_expect_found(struct trial *trial, struct plain_texture *texture, GLint level, GLint slice,
                        GLint count)
{
    trial_check_errors(trial);
    uint32_t side_el = size_el(texture, level);
    const struct picture expected = {texture->format->guest, side_el, side_el * (uint32_t)count,
                                     plain_slice(texture, level, slice)};
    host_drop_unused_bytes(expected.format, trial->found,
                           (size_t)count * (size_t)plain_slice_size_B(texture, level));
    result_expect(trial->result, txs_describe_format(expected.format)->name, expected, trial->found);
}

void plain_expect_level(struct trial *trial, struct plain_texture *texture, GLint level)
{
    const struct plain_format *f = texture->format;
    bool is_cube = texture->target == GL_TEXTURE_CUBE_MAP;
    memset(trial->found, 0, sizeof trial->found);
    glBindTexture(texture->target, texture->name);
    for (GLint face = 0; face < (is_cube ? PLAIN_SLICES : 1); face++) {
        GLenum target = is_cube ? GL_TEXTURE_CUBE_MAP_POSITIVE_X + (GLenum)face : texture->target;
        uint8_t *bits = trial->found + face * plain_slice_size_B(texture, level);
        if (f->format)
            glGetTexImage(target, level, f->format, f->type, bits);
        else
            glGetCompressedTexImage(target, level, bits);
    }
    glBindTexture(texture->target, 0);
    plain_expect_found(trial, texture, level, 0, slice_count(texture, level));
}
