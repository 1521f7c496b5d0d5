// Bugs in the order of commands, within a context and between two. Most are races, which may not show.
#include "quirks.h"
#include "sweep/worker.h"

#include <stdatomic.h>

#define FENCE_ROUNDS 8
#define FENCE_TIMEOUT_NS UINT64_C(1000000000)
#define PATIENCE_US 3000000

// The second of two fences has no work of its own. It is a race, so the first gets plenty to do.
static void early_fence(struct trial *trial)
{
    const GLsizeiptr size_B = 16 << 20;
    const GLbitfield access = GL_MAP_READ_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    GLuint buffer;
    glCreateBuffers(1, &buffer);
    glNamedBufferStorage(buffer, size_B, NULL, access);
    const volatile GLuint *last = glMapNamedBufferRange(buffer, size_B - 4, 4, access);
    for (GLuint round = 1; last && round <= FENCE_ROUNDS; round++) {
        glClearNamedBufferData(buffer, GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT, &round);
        GLsync fences[2];
        for (size_t i = 0; i < 2; i++) {
            fences[i] = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
            glFlush();
        }
        if (glClientWaitSync(fences[1], 0, FENCE_TIMEOUT_NS) != GL_TIMEOUT_EXPIRED && *last != round)
            result_fail(trial->result, "a buffer still held its old bytes");
        glFinish();
        glDeleteSync(fences[0]);
        glDeleteSync(fences[1]);
    }
    glDeleteBuffers(1, &buffer);
}

// Each dispatch copies a word that the CPU has just put into one and the same buffer.
static void unbound_buffer_update(struct trial *trial)
{
    enum {
        RUNS = 16,
        ROUNDS = 4,
    };
    const GLbitfield access =
        GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    GLuint expected[RUNS];
    GLuint output;
    glCreateBuffers(1, &output);
    glNamedBufferStorage(output, sizeof expected, NULL, access | GL_CLIENT_STORAGE_BIT);
    glMapNamedBufferRange(output, 0, sizeof expected, access);
    plain_use_compute(trial,
                      "layout(std430, binding = 2) readonly buffer In { uint inputs[]; };\n"
                      "layout(std430, binding = 1) buffer Out { uint words[]; };\n"
                      "layout(location = 0) uniform uint run; void main() { words[run] = inputs[0]; }");
    for (GLuint round = 0; round < ROUNDS; round++) {
        GLuint input = plain_buffer(trial, 256 << 10, NULL);
        for (GLuint run = 0; run < RUNS; run++) {
            expected[run] = round * RUNS + run + 1;
            glNamedBufferSubData(input, 0, 3 * sizeof(GLuint), (const GLuint[3]){expected[run]});
            glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 2, input);
            glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 1, output);
            glUniform1ui(0, run);
            glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
            glDispatchCompute(1, 1, 1);
            glMemoryBarrier(GL_ALL_BARRIER_BITS);
            glBindBuffersBase(GL_SHADER_STORAGE_BUFFER, 0, 4, NULL);
        }
        glFinish();
        plain_expect_words(trial, output, expected, RUNS);
    }
    glDeleteBuffers(1, &output);
}

static void bind_new_target(struct trial *trial)
{
    plain_bind_target(trial, GL_COLOR_ATTACHMENT0, plain_create(trial, &plain_rgba8, GL_TEXTURE_2D)->name);
}

// A slow draw samples the texture, a clear follows, and both are still queued when it is read.
static void read_overtakes_draw(struct trial *trial)
{
    struct plain_texture *texture = plain_create(trial, &plain_rgba8, GL_TEXTURE_2D);
    plain_use_fragment(trial, "uniform sampler2D source; out vec4 color; void main() { color = vec4(0);\n"
                              "    for (int i = 0; i < 4000; i++) color += texture(source, color.xy); }");
    glBindSampler(0, 0);
    for (GLuint round = 0; round < 4; round++) {
        bind_new_target(trial);
        glBindTextureUnit(0, texture->name);
        glDrawArrays(GL_TRIANGLES, 0, 3);
        plain_bind_target(trial, GL_COLOR_ATTACHMENT0, texture->name);
        glClearBufferfv(GL_COLOR, 0, (const GLfloat[]){(float)(round % 2), 0, 0, 1});
        bind_new_target(trial);
        glClearBufferfv(GL_COLOR, 0, (const GLfloat[4]){0});
        plain_fill_expected(texture, 0, 0, (const uint8_t[]){round % 2 ? 0xff : 0, 0, 0, 0xff});
        plain_expect_level(trial, texture, 0);
        glFinish();
    }
}

static void rewrite_overtakes_draw(struct trial *trial)
{
    static const GLuint bits = 0x80402010;
    struct plain_texture *texture = plain_create(trial, &plain_rgba8, GL_TEXTURE_2D);
    GLuint buffer = plain_buffer(trial, sizeof bits, &bits);
    plain_bind_target(trial, GL_COLOR_ATTACHMENT0, texture->name);
    plain_use_fragment(trial,
                       "layout(std430, binding = 0) readonly buffer In { uint bits; }; out vec4 color;\n"
                       "void main() { color = unpackUnorm4x8(bits); }");
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glCopyNamedBufferSubData(plain_buffer(trial, sizeof bits, &(GLuint){0}), buffer, 0, 0, sizeof bits);
    glFinish();
    plain_fill_expected(texture, 0, 0, &bits);
    plain_expect_level(trial, texture, 0);
}

// Returns false, with the trial skipped, if the shared context cannot be had.
static bool start_worker(struct trial *trial, struct worker *worker)
{
    *worker = (struct worker){.backend = txs_gl_backend(host_gl(trial->host))};
    if (worker->backend->ops.enter_worker && worker_run(worker, NULL, NULL) == TXS_OK)
        return true;
    worker_stop(worker);
    return result_skip(trial->result, "there is no shared context");
}

struct waiter {
    GLsync fence;
    GLenum state;
};

static void wait_for_fence(void *argument)
{
    struct waiter *waiter = argument;
    waiter->state = glClientWaitSync(waiter->fence, 0, FENCE_TIMEOUT_NS);
}

static void unflushed_fence(struct trial *trial)
{
    struct worker worker;
    if (!start_worker(trial, &worker))
        return;
    plain_create_array(trial, &plain_rgba8);
    struct waiter waiter = {.fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0)};
    worker_run(&worker, wait_for_fence, &waiter);
    if (waiter.state != GL_ALREADY_SIGNALED && waiter.state != GL_CONDITION_SATISFIED)
        result_fail(trial->result, "the wait timed out");
    worker_stop(&worker);
    glDeleteSync(waiter.fence);
}

struct reader {
    GLuint texture;
    atomic_bool is_done;
};

static void read_texel(void *argument)
{
    struct reader *reader = argument;
    GLuint texel;
    glGetTextureSubImage(reader->texture, 0, 0, 0, 0, 1, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, sizeof texel,
                         &texel);
    reader->is_done = true;
}

// The second context reads a finished layer while the first has a write to another that it has not flushed.
static void shared_read_waits(struct trial *trial)
{
    struct worker worker;
    if (!start_worker(trial, &worker))
        return;
    struct plain_texture *texture = plain_create_array(trial, &plain_rgba8);
    glFinish();
    glTextureSubImage3D(texture->name, 0, 0, 0, SLICE, PLAIN_SIZE_PX, PLAIN_SIZE_PX, 1, GL_RGBA,
                        GL_UNSIGNED_BYTE, trial->found);
    struct reader reader = {.texture = texture->name};
    worker_post(&worker, read_texel, &reader);
    int64_t end_us = g_get_monotonic_time() + PATIENCE_US;
    while (!reader.is_done && g_get_monotonic_time() < end_us)
        g_usleep(1000);
    if (!reader.is_done)
        result_fail(trial->result, "it had not returned after %d s", PATIENCE_US / 1000000);
    glFinish();
    worker_await(&worker);
    worker_stop(&worker);
}

struct level_reader {
    struct plain_texture *texture;
    GLuint buffer;
    void *bytes; // Without a buffer.
};

static void read_first_level(void *argument)
{
    const struct level_reader *reader = argument;
    const struct plain_format *format = reader->texture->format;
    glBindBuffer(GL_PIXEL_PACK_BUFFER, reader->buffer);
    if (format->format)
        glGetTextureSubImage(reader->texture->name, 0, 0, 0, 0, PLAIN_SIZE_PX, PLAIN_SIZE_PX, 1,
                             format->format, format->type, PLAIN_MAX_LEVEL_B, reader->bytes);
    else
        glGetCompressedTextureSubImage(reader->texture->name, 0, 0, 0, 0, PLAIN_SIZE_PX, PLAIN_SIZE_PX, 1,
                                       PLAIN_MAX_LEVEL_B, reader->bytes);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    glFinish();
}

// Makes a texture whose first level has finished loading, and a reader of that level into a pixel buffer or
// into the trial's `found`.
static struct level_reader load_first_level(struct trial *trial, const struct plain_format *format,
                                            bool reads_into_buffer)
{
    struct level_reader reader = {.texture = plain_create_empty(trial, format, GL_TEXTURE_2D)};
    if (reads_into_buffer)
        reader.buffer = plain_buffer(trial, PLAIN_MAX_LEVEL_B, trial->found);
    else
        reader.bytes = trial->found;
    plain_upload_from_buffer(trial, reader.texture, 0);
    glFinish();
    return reader;
}

// For a worker that is to read while the main context has work that it has not flushed.
static bool start_reading_worker(struct trial *trial, struct worker *worker)
{
    if (host_has_route(trial->host, "prefer-pump"))
        return result_skip(trial->result, "a read on the second context would wait");
    return start_worker(trial, worker);
}

// The second context reads a finished level while the first has yet to flush its first draw, to another
// level.
static void first_draw_moves_texture(struct trial *trial)
{
    struct worker worker;
    if (!start_reading_worker(trial, &worker))
        return;
    struct level_reader reader = load_first_level(trial, &plain_rgba8, true);
    struct plain_texture *texture = reader.texture;
    plain_bind_target(trial, GL_COLOR_ATTACHMENT0, plain_view(trial, texture, GL_RGBA8, LEVEL, 0));
    glClearBufferfv(GL_COLOR, 0, (const GLfloat[4]){0});
    worker_run(&worker, read_first_level, &reader);
    worker_stop(&worker);
    glGetNamedBufferSubData(reader.buffer, 0, plain_slice_size_B(texture, 0), trial->found);
    plain_expect_found(trial, texture, 0, 0, 1);
}

// The second context reads into client memory before a draw has been flushed, and again once it has finished.
static void shared_read_goes_stale(struct trial *trial)
{
    struct worker worker;
    if (!start_reading_worker(trial, &worker))
        return;
    struct level_reader reader = load_first_level(trial, &plain_rgba8, false);
    struct plain_texture *texture = reader.texture;
    plain_use_fragment(trial, "out vec4 color; void main() { color = vec4(1); }");
    plain_bind_target(trial, GL_COLOR_ATTACHMENT0, texture->name);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    worker_run(&worker, read_first_level, &reader);
    glFinish();
    worker_run(&worker, read_first_level, &reader);
    worker_stop(&worker);
    plain_fill_expected(texture, 0, 0, &(GLuint){UINT32_MAX});
    plain_expect_found(trial, texture, 0, 0, 1);
}

// The second context reads compressed blocks into a pixel buffer before an upload has been flushed. The first
// reads them once that has finished.
static void shared_block_read_goes_stale(struct trial *trial)
{
    struct worker worker;
    if (!start_reading_worker(trial, &worker))
        return;
    struct level_reader reader = load_first_level(trial, &plain_bc7, true);
    struct plain_texture *texture = reader.texture;
    plain_renew(trial, texture, 0, 0);
    plain_upload_from_buffer(trial, texture, 0);
    worker_run(&worker, read_first_level, &reader);
    worker_stop(&worker);
    glFinish();
    plain_expect_level(trial, texture, 0);
}

static void dispatch_once(void *program)
{
    glUseProgram(*(GLuint *)program);
    glDispatchCompute(1, 1, 1);
    glUseProgram(0);
    glFinish();
}

// Takes up memory that has just been freed, as a program's other allocations would, and fills it with ones.
static GPtrArray *reuse_freed_memory(void)
{
    GPtrArray *blocks = g_ptr_array_new_with_free_func(g_free);
    for (size_t size_B = 2048; size_B; size_B -= 16) {
        for (int i = 0; i < 16; i++)
            g_ptr_array_add(blocks, memset(g_malloc(size_B), 0xff, size_B));
    }
    return blocks;
}

// The second context reads textures that the first has bound and later deletes. The bug shows as a crash.
static void shared_dispatch_crash(struct trial *trial)
{
    struct worker worker;
    if (!start_worker(trial, &worker))
        return;
    GLuint idle = plain_use_compute(trial, "void main() {}");
    plain_use_compute(trial, "layout(rgba8) writeonly uniform image2D image;\n"
                             "void main() { imageStore(image, ivec2(0), vec4(1)); }");
    GLuint previous = 0;
    for (int round = 0; round < 200; round++) {
        struct reader reader = {0};
        glCreateTextures(GL_TEXTURE_2D, 1, &reader.texture);
        glTextureStorage2D(reader.texture, 1, GL_RGBA8, PLAIN_SIZE_PX, PLAIN_SIZE_PX);
        glBindImageTexture(0, reader.texture, 0, false, 0, GL_WRITE_ONLY, GL_RGBA8);
        glDispatchCompute(1, 1, 1);
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
        glDeleteTextures(1, &previous);
        glFinish();
        worker_run(&worker, read_texel, &reader);
        if (round % 50 == 49) {
            GPtrArray *blocks = reuse_freed_memory();
            worker_run(&worker, dispatch_once, &idle);
            g_ptr_array_unref(blocks);
        }
        previous = reader.texture;
    }
    glDeleteTextures(1, &previous);
    worker_stop(&worker);
}

// The quirk that may damage the driver's memory comes last, and those of moves.c, which may too, follow it.
const struct quirk ordering_quirks[] = {
    {"early-fence", early_fence, "a fence passes before earlier work is done", "double-fences", NULL},
    {"unflushed-fence", unflushed_fence, "a fence that is not flushed never passes", NULL,
     "each fence is flushed"},
    {"unbound-buffer-update", unbound_buffer_update,
     "an update of a buffer that has been unbound overtakes its readers", NULL,
     "no byte of a kernel's parameters is written twice"},
    {"read-overtakes-draw", read_overtakes_draw,
     "a read overtakes a draw to a texture that was sampled before", "finish-before-reads", NULL},
    {"rewrite-overtakes-draw", rewrite_overtakes_draw,
     "a copy into a buffer overtakes a fragment shader that reads it", NULL,
     "a barrier follows each such draw"},
    {"first-draw-moves-texture", first_draw_moves_texture,
     "another context finds a texture empty until its first draw is flushed", "target-first", NULL},
    {"shared-read-goes-stale", shared_read_goes_stale,
     "a read into client memory gives what another read found before a draw", "no-client-readback", NULL},
    {"shared-block-read-goes-stale", shared_block_read_goes_stale,
     "another context's read of compressed blocks hides an upload", "no-compressed-destinations", NULL},
    {"shared-read-waits", shared_read_waits, "a read waits until another context flushes", "prefer-pump",
     NULL},
    {"shared-dispatch-crash", shared_dispatch_crash, "a second context's dispatch fails", "prefer-pump",
     NULL},
    {NULL, NULL, NULL, NULL, NULL},
};
