// The bugs that OpenGL drivers are known to have had, each tried by the very calls that show it.
#include "plain_gl.h"
#include "rig.h"

#define LEVEL 1
#define SLICE 2
#define FENCE_ROUNDS 8
#define FENCE_TIMEOUT_NS UINT64_C(1000000000)

#define FORMAT(name, guest, ...) static const struct plain_format name = {TXS_FORMAT_##guest, __VA_ARGS__}
FORMAT(rgba8, R8G8B8A8_UNORM, GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE);
FORMAT(srgb8, R8G8B8A8_SRGB, GL_SRGB8_ALPHA8, GL_RGBA, GL_UNSIGNED_BYTE);
FORMAT(snorm8, R8G8B8A8_SNORM, GL_RGBA8_SNORM, GL_RGBA, GL_BYTE);
FORMAT(half4, R16G16B16A16_SFLOAT, GL_RGBA16F, GL_RGBA, GL_HALF_FLOAT);
FORMAT(rgb9e5, E5B9G9R9_UFLOAT, GL_RGB9_E5, GL_RGB, GL_UNSIGNED_INT_5_9_9_9_REV);
FORMAT(rgb565, B5G6R5_UNORM, GL_RGB565, GL_RGB, GL_UNSIGNED_SHORT_5_6_5_REV);
FORMAT(rg32ui, R32G32_UINT, GL_RG32UI, GL_RG_INTEGER, GL_UNSIGNED_INT);
FORMAT(d24s8, D24_UNORM_S8_UINT, GL_DEPTH24_STENCIL8, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8);
FORMAT(d32f, D32_SFLOAT, GL_DEPTH_COMPONENT32F, GL_DEPTH_COMPONENT, GL_FLOAT);
FORMAT(d32fs8, D32_SFLOAT_S8_UINT, GL_DEPTH32F_STENCIL8, GL_DEPTH_STENCIL, GL_FLOAT_32_UNSIGNED_INT_24_8_REV);
FORMAT(bc4, BC4_UNORM, GL_COMPRESSED_RED_RGTC1, 0, 0);
FORMAT(bc7, BC7_UNORM, GL_COMPRESSED_RGBA_BPTC_UNORM, 0, 0);

static struct plain_texture *create_array(struct trial *trial, const struct plain_format *format)
{
    return plain_create(trial, format, GL_TEXTURE_2D_ARRAY);
}

// Reads slices with one sub-image call, into guard bytes.
static void read_slices(struct trial *trial, struct plain_texture *texture, GLint slice, GLint count)
{
    const struct plain_format *f = texture->format;
    GLsizei side = plain_size_px(LEVEL);
    GLsizei size_B = count * plain_slice_size_B(texture, LEVEL);
    memset(trial->found, GUARD_BYTE, sizeof trial->found);
    if (f->format)
        glGetTextureSubImage(texture->name, LEVEL, 0, 0, slice, side, side, count, f->format, f->type, size_B,
                             trial->found);
    else
        glGetCompressedTextureSubImage(texture->name, LEVEL, 0, 0, slice, side, side, count, size_B,
                                       trial->found);
}

// A refusal has a case of its own.
static void skip_if_refused(struct trial *trial)
{
    if (glGetError() != GL_NO_ERROR)
        result_skip(trial->result, "sub-image reads are refused");
}

static void expect_slices(struct trial *trial, struct plain_texture *texture, GLint slice, GLint count)
{
    read_slices(trial, texture, slice, count);
    skip_if_refused(trial);
    plain_expect_found(trial, texture, LEVEL, slice, count);
}

// Copies a slice to the same place in another texture, from the texture or from a view of that slice.
static void copy_slice(struct trial *trial, struct plain_texture *from, GLint level, bool by_view)
{
    struct plain_texture *to = plain_create(trial, from->format, from->target);
    GLsizei side = plain_size_px(level);
    if (by_view)
        glCopyImageSubData(plain_view(trial, from, from->format->internal_format, (GLuint)level, SLICE),
                           GL_TEXTURE_2D, 0, 0, 0, 0, to->name, to->target, level, 0, 0, SLICE, side, side,
                           1);
    else
        glCopyImageSubData(from->name, from->target, level, 0, 0, SLICE, to->name, to->target, level, 0, 0,
                           SLICE, side, side, 1);
    memcpy(plain_slice(to, level, SLICE), plain_slice(from, level, SLICE),
           (size_t)plain_slice_size_B(to, level));
    plain_expect_level(trial, to, level);
}

static void copy_through_view(struct trial *trial)
{
    copy_slice(trial, create_array(trial, &rgba8), LEVEL, true);
}

static void read_through_view(struct trial *trial)
{
    struct plain_texture *texture = create_array(trial, &rgba8);
    GLsizei side = plain_size_px(LEVEL);
    glGetTextureSubImage(plain_view(trial, texture, GL_R32UI, LEVEL, SLICE), 0, 0, 0, 0, side, side, 1,
                         GL_RED_INTEGER, GL_UNSIGNED_INT, sizeof trial->found, trial->found);
    skip_if_refused(trial);
    plain_expect_found(trial, texture, LEVEL, SLICE, 1);
}

static void cube_view_upload(struct trial *trial)
{
    struct plain_texture *cube = plain_create(trial, &rgba8, GL_TEXTURE_CUBE_MAP);
    GLsizei side = plain_size_px(LEVEL);
    glTextureSubImage2D(plain_view(trial, cube, GL_RGBA8, LEVEL, SLICE), 0, 0, 0, side, side, rgba8.format,
                        rgba8.type, plain_renew(trial, cube, LEVEL, SLICE));
    plain_expect_level(trial, cube, LEVEL);
}

static void transfer_faces(struct trial *trial, GLint first, GLint count)
{
    struct plain_texture *cube = plain_create(trial, &rgba8, GL_TEXTURE_CUBE_MAP);
    GLsizei side = plain_size_px(LEVEL);
    for (GLint face = first; face < first + count; face++)
        plain_renew(trial, cube, LEVEL, face);
    glTextureSubImage3D(cube->name, LEVEL, 0, 0, first, side, side, count, rgba8.format, rgba8.type,
                        plain_slice(cube, LEVEL, first));
    plain_expect_level(trial, cube, LEVEL);
    expect_slices(trial, cube, first, count);
}

static void cube_face_transfer(struct trial *trial)
{
    transfer_faces(trial, SLICE, 1);
}

static void cube_faces_at_once(struct trial *trial)
{
    transfer_faces(trial, 0, PLAIN_SLICES);
}

static void compressed_cube_read(struct trial *trial)
{
    expect_slices(trial, plain_create(trial, &bc4, GL_TEXTURE_CUBE_MAP), 0, PLAIN_SLICES);
}

// One block into each face, by one call.
static void compressed_cube_part(struct trial *trial)
{
    enum {
        BLOCK_SIZE_B = 8
    };
    struct plain_texture *cube = plain_create(trial, &bc4, GL_TEXTURE_CUBE_MAP);
    random_elements(trial->found, sizeof trial->found, bc4.guest, 0, true);
    glCompressedTextureSubImage3D(cube->name, LEVEL, 0, 0, 0, 4, 4, PLAIN_SLICES, bc4.internal_format,
                                  PLAIN_SLICES * BLOCK_SIZE_B, trial->found);
    for (GLint face = 0; face < PLAIN_SLICES; face++)
        memcpy(plain_slice(cube, LEVEL, face), trial->found + face * BLOCK_SIZE_B, BLOCK_SIZE_B);
    plain_expect_level(trial, cube, LEVEL);
}

// The error fails the trial.
static void sub_image_refused(struct trial *trial)
{
    read_slices(trial, create_array(trial, &rgba8), SLICE, 1);
}

static void sub_image_read(struct trial *trial)
{
    expect_slices(trial, create_array(trial, &rgba8), SLICE, 1);
    expect_slices(trial, plain_create(trial, &rgba8, GL_TEXTURE_3D), SLICE, 1);
    expect_slices(trial, create_array(trial, &bc4), SLICE, 1);
}

static void sub_image_overrun(struct trial *trial)
{
    struct plain_texture *texture = create_array(trial, &rgba8);
    read_slices(trial, texture, SLICE, 1);
    skip_if_refused(trial);
    for (size_t at = (size_t)plain_slice_size_B(texture, LEVEL); at < sizeof trial->found; at++) {
        if (trial->found[at] != GUARD_BYTE)
            result_fail(trial->result, "byte %zu was written", at);
    }
}

static void depth_stencil_read(struct trial *trial)
{
    expect_slices(trial, create_array(trial, &d24s8), SLICE, 1);
}

static void depth_view_read(struct trial *trial)
{
    struct plain_texture *texture = create_array(trial, &d24s8);
    for (GLint level = 0; level <= LEVEL; level++) {
        GLuint view = plain_view(trial, texture, d24s8.internal_format, (GLuint)level, SLICE);
        glGetTextureImage(view, 0, d24s8.format, d24s8.type, sizeof trial->found, trial->found);
        plain_expect_found(trial, texture, level, SLICE, 1);
    }
}

// Clears one slice through a framebuffer. `bits` is what each of its texels then should hold.
static void render(struct trial *trial, struct plain_texture *texture, GLenum view_format, const void *bits)
{
    GLuint framebuffer;
    glCreateFramebuffers(1, &framebuffer);
    glNamedFramebufferTexture(framebuffer, GL_COLOR_ATTACHMENT0,
                              plain_view(trial, texture, view_format, LEVEL, SLICE), 0);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
    glColorMask(true, true, true, true);
    if (view_format == GL_R32UI)
        glClearBufferuiv(GL_COLOR, 0, bits);
    else
        glClearBufferfv(GL_COLOR, 0, (const GLfloat[]){1, 0, 0, 0});
    glDeleteFramebuffers(1, &framebuffer);
    GLsizei el_size_B = txs_describe_format(texture->format->guest)->el_size_B;
    for (GLsizei at = 0; at < plain_slice_size_B(texture, LEVEL); at += el_size_B)
        memcpy(plain_slice(texture, LEVEL, SLICE) + at, bits, (size_t)el_size_B);
    plain_expect_level(trial, texture, LEVEL);
}

static void render_to_view(struct trial *trial)
{
    render(trial, create_array(trial, &rgba8), GL_R32UI, (const GLuint[4]){0x80402010});
}

// texsync keeps BGRA in RGBA storage and swizzles, which holds only if red is where GL says it is.
static void channel_order(struct trial *trial)
{
    struct plain_texture *texture = create_array(trial, &rgba8);
    render(trial, texture, GL_RGBA8, (const uint8_t[]){0xff, 0, 0, 0});
    copy_slice(trial, texture, LEVEL, false);
    render(trial, create_array(trial, &rgb565), GL_RGB565, (const uint8_t[]){0x1f, 0});
}

static void compressed_cube_copy(struct trial *trial)
{
    copy_slice(trial, plain_create(trial, &bc4, GL_TEXTURE_CUBE_MAP), LEVEL, false);
}

static void compressed_small_copy(struct trial *trial)
{
    copy_slice(trial, create_array(trial, &bc4), PLAIN_LEVELS - 1, false);
}

static void partial_block_copy(struct trial *trial)
{
    const GLint level = PLAIN_LEVELS - 2;
    struct plain_texture *from = create_array(trial, &rg32ui);
    struct plain_texture *to = create_array(trial, &bc4);
    glCopyImageSubData(from->name, from->target, 0, 0, 0, 0, to->name, to->target, level, 0, 0, 0, 1, 1, 1);
    memcpy(plain_slice(to, level, 0), plain_slice(from, 0, 0), (size_t)plain_slice_size_B(to, level));
    plain_expect_level(trial, to, level);
}

static void depth_stencil_copy(struct trial *trial)
{
    copy_slice(trial, create_array(trial, &d32fs8), LEVEL, false);
}

static void copy_obeys_scissor(struct trial *trial)
{
    glEnable(GL_SCISSOR_TEST);
    glScissor(0, 0, 1, 1);
    copy_slice(trial, create_array(trial, &rgba8), LEVEL, false);
    glDisable(GL_SCISSOR_TEST);
}

static void rgtc_volume(struct trial *trial)
{
    plain_expect_level(trial, plain_create(trial, &bc4, GL_TEXTURE_3D), LEVEL);
}

static void bptc_volume(struct trial *trial)
{
    plain_expect_level(trial, plain_create(trial, &bc7, GL_TEXTURE_3D), LEVEL);
}

static void round_trip(struct trial *trial, const struct plain_format *format, const void *bits,
                       size_t size_B)
{
    struct plain_texture *texture = create_array(trial, format);
    memcpy(plain_slice(texture, LEVEL, 0), bits, size_B);
    plain_upload(texture, LEVEL);
    plain_expect_level(trial, texture, LEVEL);
}

static void float_depth_clamp(struct trial *trial)
{
    const float depths[] = {2.5F, -1};
    round_trip(trial, &d32f, depths, sizeof depths);
}

static void transfers_convert(struct trial *trial)
{
    const uint16_t nans[] = {0x7c01, 0xfe55, 0x7fff, 0x8000};
    const uint32_t unnormalized = 0xf8000001;
    round_trip(trial, &snorm8, (const int8_t[]){INT8_MIN}, 1);
    round_trip(trial, &half4, nans, sizeof nans);
    round_trip(trial, &rgb9e5, &unnormalized, sizeof unnormalized);
}

static void srgb_image_store(struct trial *trial)
{
    static const char *const source = "#version 450\n"
                                      "layout(local_size_x = 1) in;\n"
                                      "layout(rgba8) writeonly uniform image2D image;\n"
                                      "void main() { imageStore(image, ivec2(0), vec4(1, 0, 1, 0)); }\n";
    struct plain_texture *texture = create_array(trial, &srgb8);
    GLuint program = glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source);
    glUseProgram(program);
    glBindImageTexture(0, texture->name, LEVEL, false, SLICE, GL_WRITE_ONLY, GL_RGBA8);
    glDispatchCompute(1, 1, 1);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    glUseProgram(0);
    glDeleteProgram(program);
    memcpy(plain_slice(texture, LEVEL, SLICE), (const uint8_t[]){0xff, 0, 0xff, 0}, 4);
    plain_expect_level(trial, texture, LEVEL);
}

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
    struct worker worker = {.backend = txs_gl_backend(host_gl(trial->host))};
    create_array(trial, &rgba8);
    struct waiter waiter = {.fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0)};
    if (!worker.backend->ops.enter_worker || worker_run(&worker, wait_for_fence, &waiter) != TXS_OK)
        result_skip(trial->result, "there is no shared context");
    else if (waiter.state != GL_ALREADY_SIGNALED && waiter.state != GL_CONDITION_SATISFIED)
        result_fail(trial->result, "the wait timed out");
    worker_stop(&worker);
    glDeleteSync(waiter.fence);
}

// `fallback` is the route that the backend's probe must then choose. Without one, `avoided` says why no
// probe is needed; with neither, texsync depends on the driver here.
static const struct quirk {
    const char *name;
    void (*try)(struct trial *trial);
    const char *symptom;
    const char *fallback;
    const char *avoided;
} quirks[] = {
    {"copy-through-view", copy_through_view, "a copy from a view takes the wrong slice", NULL,
     "copies address the parent"},
    {"read-through-view", read_through_view, "a read from a view takes the wrong slice", "parent-transfers",
     NULL},
    {"cube-view-upload", cube_view_upload, "an upload to a view of a cube is lost", "parent-transfers", NULL},
    {"cube-face-transfer", cube_face_transfer, "direct state access misses a cube's face", "cubes-as-arrays",
     NULL},
    {"cube-faces-at-once", cube_faces_at_once, "a cube transfer fails past one face", "one-cube-face", NULL},
    {"compressed-cube-read", compressed_cube_read, "a compressed cube reads as one face", "one-cube-face",
     NULL},
    {"compressed-cube-part", compressed_cube_part, "an upload to part of several compressed faces is wrong",
     "one-cube-face", NULL},
    {"sub-image-refused", sub_image_refused, "a sub-image read is refused", NULL,
     "the whole level is then read"},
    {"sub-image-read", sub_image_read, "a sub-image read is wrong", "whole-level-reads", NULL},
    {"sub-image-overrun", sub_image_overrun, "a sub-image read overruns its output", "whole-level-reads",
     NULL},
    {"depth-stencil-read", depth_stencil_read, "a depth-stencil sub-image read is wrong",
     "whole-level-depth-reads", NULL},
    {"depth-view-read", depth_view_read, "a read from a depth-stencil view takes the wrong slice", NULL,
     "depth is read from the parent"},
    {"render-to-view", render_to_view, "rendering to a view of another format is wrong", "no-format-views",
     NULL},
    {"channel-order", channel_order, "red and blue change places", NULL, NULL},
    {"compressed-cube-copy", compressed_cube_copy, "a copy between compressed cubes fails",
     "no-compressed-image-copies", NULL},
    {"compressed-small-copy", compressed_small_copy, "a copy of a level under 4x4 fails", NULL,
     "partial blocks go through a buffer"},
    {"partial-block-copy", partial_block_copy, "a texel cannot be copied to a partial block", NULL,
     "partial blocks go through a buffer"},
    {"depth-stencil-copy", depth_stencil_copy, "a copy of D32F with stencil is wrong", NULL,
     "this format is copied through a buffer"},
    {"copy-obeys-scissor", copy_obeys_scissor, "an image copy obeys the scissor", "reset-scissor", NULL},
    {"rgtc-volume", rgtc_volume, "there are no 3D textures in BC4", NULL,
     "volumes in BC1 to BC5 are decoded"},
    {"bptc-volume", bptc_volume, "3D textures in BC7 fail", "no-native-bptc-volumes", NULL},
    {"float-depth-clamp", float_depth_clamp, "an upload clamps float depths", NULL,
     "a twin buffer, or GL_NV_depth_buffer_float, keeps them"},
    {"transfers-convert", transfers_convert, "pixel transfers change bits", "no-parent-transfers", NULL},
    {"srgb-image-store", srgb_image_store, "an sRGB texture is no shader image", NULL,
     "stores go through an integer view"},
    {"early-fence", early_fence, "a fence passes before earlier work is done", "double-fences", NULL},
    {"unflushed-fence", unflushed_fence, "a fence that is not flushed never passes", NULL,
     "each fence is flushed"},
};

const char *quirk_name(uint32_t index)
{
    return index < G_N_ELEMENTS(quirks) ? quirks[index].name : NULL;
}

void run_quirk(struct host *host, const struct report *driver, uint32_t index, struct result *result)
{
    const struct quirk *quirk = &quirks[index];
    struct trial *trial = trial_start(host, result);
    quirk->try(trial);
    trial_end(trial);
    if (result->verdict != VERDICT_TEXSYNC_WRONG)
        return;

    bool covered = quirk->fallback ? report_has_routes(driver, quirk->fallback) : quirk->avoided != NULL;
    g_autofree char *evidence = result->detail;
    g_autofree char *remedy =
        quirk->fallback ? g_strconcat(covered ? "the backend chose " : "the backend did not choose ",
                                      quirk->fallback, NULL)
                        : g_strdup(covered ? quirk->avoided : "texsync has no way around it");
    result->detail = g_strdup_printf("%s (%s); %s", quirk->symptom, evidence, remedy);
    if (covered)
        result->verdict = VERDICT_DRIVER_WRONG;
}
