// Bugs in moving a texture to other memory.
//
// zink moves a texture at its first use in another format, and again at its first use as a shader image.
// Whether these trials show a fault depends on timing and on the heap, so each has many rounds.
#include "quirks.h"

#define RACE_ROUNDS 512
#define HEAP_ROUNDS 96
#define MOST_BATCHES 12 // The driver frees an image after a few batches of commands.

static bool has_passed(const struct trial *trial)
{
    return trial->result->verdict == VERDICT_PASSED;
}

// The driver's thread is still working through many small uploads when the caller attaches a view.
static void move_loses_commands(struct trial *trial)
{
    for (int round = 0; round < RACE_ROUNDS && has_passed(trial); round++) {
        struct plain_texture *texture = plain_create_empty(trial, &plain_rgba8, GL_TEXTURE_2D);
        GLuint view = plain_view(trial, texture, GL_R32UI, 0, 0);
        for (GLint i = 0; i < PLAIN_SIZE_PX * PLAIN_SIZE_PX; i++)
            glTextureSubImage2D(texture->name, 0, i % PLAIN_SIZE_PX, i / PLAIN_SIZE_PX, 1, 1, GL_RGBA,
                                GL_UNSIGNED_BYTE, texture->levels[0] + i * 4);
        glFlush();
        plain_bind_target(trial, GL_COLOR_ATTACHMENT0, view);
        plain_expect_level(trial, texture, 0);
    }
}

// Unlike glFinish, a read has the caller's thread run the commands. So all images come from that thread's
// heap.
static void run_and_read(struct trial *trial, GLuint program, GLuint buffer)
{
    glUseProgram(program);
    glDispatchCompute(1, 1, 1);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    glGetNamedBufferSubData(buffer, 0, sizeof(GLuint), trial->found);
}

// A texture is sampled, moves twice, and is sampled as at first. The driver gets time to free its first
// image.
static void view_outlives_moves(struct trial *trial)
{
    GLuint buffer = plain_buffer(trial, sizeof(GLuint), NULL);
    GLuint sample = plain_use_compute(
        trial, "layout(std430, binding = 0) buffer Out { uint word; }; uniform sampler2D source;\n"
               "void main() { word = packUnorm4x8(texelFetch(source, ivec2(0), 0)); }");
    GLuint store = plain_use_compute(trial, "layout(rgba8) writeonly uniform image2D image;\n"
                                            "void main() { imageStore(image, ivec2(0), vec4(1, 0, 1, 0)); }");
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    glBindSampler(0, 0);
    for (int round = 0; round < HEAP_ROUNDS && has_passed(trial); round++) {
        struct plain_texture *texture = plain_create(trial, &plain_rgba8, GL_TEXTURE_2D);
        glBindTextureUnit(0, texture->name);
        run_and_read(trial, sample, buffer);
        glBindTextureUnit(0, 0); // A view that is bound would follow the move.
        run_and_read(trial, sample, buffer);
        glBindTextureUnit(0, plain_view(trial, texture, GL_RGBA8_SNORM, 0, 0));
        for (int batch = 0; batch <= round % MOST_BATCHES; batch++)
            run_and_read(trial, sample, buffer);
        glBindImageTexture(0, texture->name, 0, false, 0, GL_WRITE_ONLY, GL_RGBA8);
        run_and_read(trial, store, buffer);
        glBindTextureUnit(0, texture->name);
        run_and_read(trial, sample, buffer);
        plain_expect_words(trial, buffer, &(GLuint){0x00ff00ff}, 1);
    }
}

const struct quirk move_quirks[] = {
    {"view-outlives-moves", view_outlives_moves,
     "a texture that has moved twice is sampled from freed memory", "settle-textures", NULL},
    {"move-loses-commands", move_loses_commands, "a first attachment in another format loses other commands",
     "settle-textures", NULL},
    {NULL, NULL, NULL, NULL, NULL},
};
