#include "rig.h"

#include <SDL.h>
#include <stdio.h>

struct rig rig;

static struct context {
    SDL_Window *window;
    SDL_GLContext gl;
} main_context, worker_context;

static struct context open_context(bool shared)
{
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_PROFILE_MASK, SDL_GL_CONTEXT_PROFILE_CORE);
    SDL_GL_SetAttribute(SDL_GL_SHARE_WITH_CURRENT_CONTEXT, shared);
    SDL_Window *window = SDL_CreateWindow("test", 0, 0, 16, 16, SDL_WINDOW_OPENGL | SDL_WINDOW_HIDDEN);
    SDL_GLContext gl = window ? SDL_GL_CreateContext(window) : NULL;
    if (!gl)
        cr_skip_test("no OpenGL context: %s", SDL_GetError());
    return (struct context){window, gl};
}

void rig_open_context(int major, int minor)
{
    if (main_context.gl)
        return;
    SDL_setenv("SDL_VIDEODRIVER", "offscreen", 0);
    if (SDL_VideoInit(NULL) != 0)
        cr_skip_test("no video driver: %s", SDL_GetError());
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MAJOR_VERSION, major);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MINOR_VERSION, minor);
    main_context = open_context(false);
    worker_context = open_context(true);
    cr_assert_eq(SDL_GL_MakeCurrent(main_context.window, main_context.gl), 0);
}

static bool bind_worker_context(void *user, bool bind)
{
    (void)user;
    return SDL_GL_MakeCurrent(worker_context.window, bind ? worker_context.gl : NULL) == 0;
}

static void note_deletion(void *user, uint32_t texture)
{
    (void)user;
    rig.deleted = glIsTexture(texture) ? texture : 0;
}

static void note_message(void *user, enum txs_status id, const char *message)
{
    (void)user;
    (void)id;
    snprintf(rig.message, sizeof rig.message, "%s", message);
}

struct txs_gl_params rig_params(const char *routes)
{
    return (struct txs_gl_params){.struct_size = sizeof(struct txs_gl_params),
                                  .bind_worker_context = bind_worker_context,
                                  .deleting = note_deletion,
                                  .routes = routes,
                                  .log.write = note_message};
}

void rig_start(const char *routes)
{
    rig_open_context(4, 5);
    rig = (struct rig){.next_id = FIRST_FREE_ID, .random = 1};
    struct txs_gl_params params = rig_params(routes);
    OK(txs_gl_create(&params, &rig.gl));
    rig.ops = &txs_gl_backend(rig.gl)->ops;
    rig.user = txs_gl_backend(rig.gl)->user;
    void *mapping = NULL;
    OK(CALL(create_buffer, TXS_QUEUE_MAIN, UPLOAD_BUFFER, TXS_BUFFER_UPLOAD, RIG_BUFFER_SIZE_B, &mapping));
    rig.upload = mapping;
    OK(CALL(create_buffer, TXS_QUEUE_MAIN, DOWNLOAD_BUFFER, TXS_BUFFER_DOWNLOAD, RIG_BUFFER_SIZE_B,
            &mapping));
    rig.download = mapping;
    OK(CALL(create_buffer, TXS_QUEUE_MAIN, DEVICE_BUFFER, TXS_BUFFER_DEVICE, RIG_BUFFER_SIZE_B, &mapping));
}

void rig_stop(void)
{
    txs_gl_destroy(&rig.gl);
}

void rig_drain(void)
{
    OK(CALL(fence, ++rig.fence));
    OK(CALL(wait, TXS_QUEUE_MAIN, rig.fence, RIG_TIMEOUT_NS));
}

bool rig_route_is_on(const char *name)
{
    struct txs_gl_route route;
    for (uint32_t i = 0; txs_gl_describe_route(rig.gl, i, &route) == TXS_OK; i++) {
        if (strcmp(route.name, name) == 0)
            return route.on;
    }
    cr_assert_fail("no route is called %s", name);
    return false;
}

uint32_t random_below(uint32_t limit)
{
    rig.random ^= rig.random << 13;
    rig.random ^= rig.random >> 17;
    rig.random ^= rig.random << 5;
    return rig.random % limit;
}

// Often all zeros, all ones or a sign bit, to reach NaNs, denormals and -128.
void random_bytes(uint8_t *bytes, size_t size_B)
{
    static const uint8_t edges[] = {0x00, 0x7f, 0x80, 0xff};
    for (size_t i = 0; i < size_B; i++)
        bytes[i] = random_below(3) ? random_below(256) : edges[random_below(TXS_LENGTH(edges))];
}

GLuint use_program(const char *vertex_source, const char *source)
{
    const char *sources[] = {source, vertex_source};
    const GLenum stages[] = {vertex_source ? GL_FRAGMENT_SHADER : GL_COMPUTE_SHADER, GL_VERTEX_SHADER};
    GLuint program = glCreateProgram();
    for (size_t i = 0; i < TXS_LENGTH(sources) && sources[i]; i++) {
        GLuint shader = glCreateShader(stages[i]);
        glShaderSource(shader, 1, &sources[i], NULL);
        glCompileShader(shader);
        glAttachShader(program, shader);
    }
    glLinkProgram(program);
    GLint linked = GL_FALSE;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    cr_assert(linked, "%s", source);
    glUseProgram(program);
    return program;
}

static void spoil_pixel_store(void)
{
    static const GLenum names[] = {
        GL_PACK_ROW_LENGTH,
        GL_PACK_IMAGE_HEIGHT,
        GL_PACK_SKIP_PIXELS,
        GL_PACK_SKIP_ROWS,
        GL_PACK_SKIP_IMAGES,
        GL_PACK_SWAP_BYTES,
        GL_PACK_ALIGNMENT,
        GL_PACK_COMPRESSED_BLOCK_WIDTH,
        GL_PACK_COMPRESSED_BLOCK_HEIGHT,
        GL_PACK_COMPRESSED_BLOCK_SIZE,
        GL_UNPACK_ROW_LENGTH,
        GL_UNPACK_IMAGE_HEIGHT,
        GL_UNPACK_SKIP_PIXELS,
        GL_UNPACK_SKIP_ROWS,
        GL_UNPACK_SKIP_IMAGES,
        GL_UNPACK_SWAP_BYTES,
        GL_UNPACK_ALIGNMENT,
        GL_UNPACK_COMPRESSED_BLOCK_WIDTH,
        GL_UNPACK_COMPRESSED_BLOCK_HEIGHT,
        GL_UNPACK_COMPRESSED_BLOCK_SIZE,
    };
    for (size_t i = 0; i < TXS_LENGTH(names); i++)
        glPixelStorei(names[i], 8);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, txs_gl_name(rig.gl, DEVICE_BUFFER));
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, txs_gl_name(rig.gl, DEVICE_BUFFER));
}

static void spoil_drawing(void)
{
    static const GLenum switches[] = {
        GL_SCISSOR_TEST,
        GL_FRAMEBUFFER_SRGB,
        GL_RASTERIZER_DISCARD,
        GL_BLEND,
        GL_CULL_FACE,
        GL_COLOR_LOGIC_OP,
        GL_DEPTH_TEST,
        GL_STENCIL_TEST,
        GL_DITHER,
        GL_POLYGON_OFFSET_FILL,
        GL_SAMPLE_MASK,
        GL_SAMPLE_COVERAGE,
        GL_SAMPLE_ALPHA_TO_COVERAGE,
        GL_SAMPLE_ALPHA_TO_ONE,
        GL_DEPTH_CLAMP,
        GL_CLIP_DISTANCE0,
    };
    for (size_t i = 0; i < TXS_LENGTH(switches); i++)
        glEnable(switches[i]);
    glDisable(GL_MULTISAMPLE);
    glScissor(1, 1, 1, 1);
    glViewport(3, 3, 1, 1);
    glDepthRange(0.25, 0.5);
    glClipControl(GL_UPPER_LEFT, GL_ZERO_TO_ONE);
    glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
    glDepthMask(GL_FALSE);
    glDepthFunc(GL_NEVER);
    glStencilMask(0);
    glStencilFunc(GL_NEVER, 1, 1);
    glStencilOp(GL_INVERT, GL_INVERT, GL_INVERT);
    glBlendFunc(GL_ZERO, GL_ONE);
    glLogicOp(GL_INVERT);
    glCullFace(GL_FRONT_AND_BACK);
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    glSampleMaski(0, 0);
    glSampleCoverage(0, GL_FALSE);
}

void spoil_state(void)
{
    static GLuint sampler;
    static GLuint failed_query;
    if (!rig.hostile)
        return;
    if (!sampler) {
        glCreateSamplers(1, &sampler); // Its filters make integer textures incomplete.
        glSamplerParameteri(sampler, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
        glGenQueries(1, &failed_query);
        glBeginQuery(GL_SAMPLES_PASSED, failed_query);
        glEndQuery(GL_SAMPLES_PASSED);
    }
    spoil_pixel_store();
    spoil_drawing();
    glBindSamplers(0, 2, (GLuint[]){sampler, sampler});
    glBeginConditionalRender(failed_query, GL_QUERY_WAIT);
    glEnable(GL_NONE); // An error, left pending.
}
