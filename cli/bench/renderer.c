#include "renderer.h"

#include <string.h>
#include <xxhash.h>

#define VIEWPORT_PX 4096 // No target is larger, so the viewport never changes.
#define SERIALS (1U << 24)

static const char vertex_source[] =
    "flat out uint seed;\n"
    "void main() {\n"
    "    seed = gl_VertexID / 3;\n"
    "    vec2 pixel = vec2(seed % CANVAS_PX, seed / CANVAS_PX % CANVAS_PX) + 0.5;\n"
    "    vec2 corner = vec2(gl_VertexID % 3 & 1, gl_VertexID % 3 >> 1);\n"
    "    gl_Position = vec4(2 * (COVERS ? 2 * corner : pixel / VIEWPORT_PX) - 1, 0, 1);\n"
    "}\n";

static const char fragment_source[] =
    "flat in uint seed;\n"
    "layout(PLACE) uniform SAMPLER textures[STAGES + 1];\n"
    "layout(location = 0) out vec4 colors[3];\n"
    "vec4 noise(uint n) {\n"
    "    uvec4 bits = n * uvec4(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du, 0x27d4eb2fu);\n"
    "    return vec4((bits ^ bits >> 15) * 0x2c1b3c6du >> 16) / 65536;\n"
    "}\n"
    "vec3 direction(vec3 p) {\n"
    "    vec3 d = vec3(2 * p.xy - 1, fract(3 * p.z) < 0.5 ? 1 : -1);\n"
    "    return p.z < 1.0 / 3 ? d : p.z < 2.0 / 3 ? d.zxy : d.yzx;\n"
    "}\n"
    "vec4 inspect() {\n"
    "    vec4 sum = vec4(0);\n"
    "    float count = 0;\n"
    "    int first = int(gl_FragCoord.y) * CANVAS_PX + int(gl_FragCoord.x);\n"
    "    for (int level = 0; level < textureQueryLevels(textures[0]); level++) {\n"
    "        ivec3 size = SIZE(textures[0], level);\n"
    "        for (int i = first; i < size.x * size.y * size.z; i += CANVAS_PX * CANVAS_PX, count++) {\n"
    "            vec3 p = (vec3(i % size.x, i / size.x % size.y, i / size.x / size.y) + 0.5) / size;\n"
    "            sum += (0.5 + noise(i + level).x / 2) * textureLod(textures[0], AT(p, size), level);\n"
    "        }\n"
    "    }\n"
    "    return sum / max(count, 1);\n"
    "}\n"
    "void main() {\n"
    "    vec4 random = noise(seed * 0x01000193u + uint(gl_FragCoord.y) * VIEWPORT_PX + "
    "uint(gl_FragCoord.x));\n"
    "    vec4 color = INSPECTS ? inspect() : STAGES > 0 ? vec4(0) : random;\n"
    "    for (int i = 0; i < STAGES; i++)\n"
    "        color += vec4(textureLod(textures[i], AT(random.xyz, SIZE(textures[i], 0)), 4 * random.w));\n"
    "    color /= max(STAGES, 1);\n"
    "    colors = vec4[](color, color.gbar, color.barg);\n"
    "    gl_FragDepth = random.x;\n"
    "}\n";

// For each shape: its sampler, a level's size in three dimensions, and the coordinates of a point of the unit
// cube.
static const char *const shapes[TXS_SHAPE_BUFFER][3] = {
    [TXS_SHAPE_2D] = {"sampler2D", "ivec3(textureSize(t, level), 1)", "p.xy"},
    [TXS_SHAPE_2D_ARRAY] = {"sampler2DArray", "textureSize(t, level)", "vec3(p.xy, floor(p.z * size.z))"},
    [TXS_SHAPE_3D] = {"sampler3D", "textureSize(t, level)", "p"},
    [TXS_SHAPE_CUBE] = {"samplerCube", "ivec3(textureSize(t, level), 6)", "direction(p)"},
};

// A program that does not link makes its draws raise a GL error, which fails the row.
static GLuint create_program(enum shader shader, enum txs_shape shape, uint32_t stages, bool is_bindless)
{
    g_autofree char *defines = g_strdup_printf(
        "#version 450\n%s\n#define CANVAS_PX %d\n#define VIEWPORT_PX %d\n#define STAGES %u\n"
        "#define COVERS bool(%d)\n#define INSPECTS bool(%d)\n#define SAMPLER %s%s\n"
        "#define SIZE(t, level) %s\n#define AT(p, size) %s\n",
        is_bindless
            ? "#extension GL_ARB_bindless_texture : require\n#define PLACE location = 0, bindless_sampler"
            : "#define PLACE binding = 0",
        CANVAS_PX, VIEWPORT_PX, stages, shader >= SHADER_COVER, shader >= SHADER_INSPECT,
        shader == SHADER_INSPECT_INTEGERS ? "u" : "", shapes[shape][0], shapes[shape][1], shapes[shape][2]);
    GLuint program = glCreateProgram();
    g_autofree char *vertex = g_strconcat(defines, vertex_source, NULL);
    g_autofree char *fragment = g_strconcat(defines, fragment_source, NULL);
    host_attach_shader(program, GL_VERTEX_SHADER, vertex);
    host_attach_shader(program, GL_FRAGMENT_SHADER, fragment);
    glLinkProgram(program);
    return program;
}

void renderer_draw(struct renderer *renderer, enum shader shader, const struct txs_draw *draw,
                   uint32_t serial)
{
    // All rows share them, and they go with the context.
    static GLuint programs[SHADER_COUNT][TXS_SHAPE_BUFFER][TXS_MAX_STAGES + 1][2];
    uint32_t stages = shader == SHADER_SAMPLE ? draw->stage_count : 0;
    enum txs_shape shape = stages || shader >= SHADER_INSPECT ? draw->stages[0].type.shape : TXS_SHAPE_2D;
    bool is_bindless = renderer->uses_handles && stages;
    GLuint *program = &programs[shader][shape][stages][is_bindless];
    if (!*program)
        *program = create_program(shader, shape, stages, is_bindless);
    if (renderer->program != *program)
        glUseProgram(*program);
    if (is_bindless && (renderer->has_new_handles || renderer->program != *program))
        glUniformHandleui64vARB(0, (GLsizei)stages, renderer->handles);
    renderer->has_new_handles = false;
    renderer->program = *program;
    bool covers = shader >= SHADER_COVER;
    glDrawArrays(covers ? GL_TRIANGLES : GL_POINTS, (GLint)(serial % SERIALS * 3), covers ? 3 : 1);
}

void renderer_run(struct renderer *renderer, GLuint program, const struct txs_draw *draw)
{
    if (renderer->program != program)
        glUseProgram(program);
    renderer->program = program;
    if (draw->color_count || draw->depth)
        glDrawArrays(GL_POINTS, 0, 1);
    else
        glDispatchCompute(1, 1, 1);
}

static void attach(GLuint framebuffer, GLenum point, const struct gl_attachment *attachment)
{
    if (attachment->is_layered)
        glNamedFramebufferTextureLayer(framebuffer, point, attachment->name, (GLint)attachment->level,
                                       (GLint)attachment->layer);
    else if (attachment->name)
        glNamedFramebufferTexture(framebuffer, point, attachment->name, (GLint)attachment->level);
}

GLuint renderer_framebuffer(struct renderer *renderer, const struct gl_targets *targets)
{
    GLuint framebuffer = GPOINTER_TO_UINT(g_hash_table_lookup(renderer->framebuffers, targets));
    if (framebuffer)
        return framebuffer;
    glCreateFramebuffers(1, &framebuffer);
    GLenum buffers[TXS_MAX_COLOR_TARGETS];
    for (uint32_t i = 0; i < TXS_MAX_COLOR_TARGETS; i++) {
        attach(framebuffer, GL_COLOR_ATTACHMENT0 + i, &targets->colors[i]);
        buffers[i] = targets->colors[i].name ? GL_COLOR_ATTACHMENT0 + i : GL_NONE;
    }
    attach(framebuffer, targets->has_stencil ? GL_DEPTH_STENCIL_ATTACHMENT : GL_DEPTH_ATTACHMENT,
           &targets->depth);
    glNamedFramebufferDrawBuffers(framebuffer, TXS_MAX_COLOR_TARGETS, buffers);
    g_hash_table_insert(renderer->framebuffers, g_memdup2(targets, sizeof *targets),
                        GUINT_TO_POINTER(framebuffer));
    return framebuffer;
}

void renderer_bind_targets(struct renderer *renderer, const struct gl_targets *targets)
{
    if (renderer->framebuffer && memcmp(&renderer->targets, targets, sizeof *targets) == 0)
        return;
    renderer->targets = *targets;
    renderer->framebuffer = renderer_framebuffer(renderer, targets);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, renderer->framebuffer);
}

void renderer_bind_textures(struct renderer *renderer, uint32_t count, const GLuint *textures,
                            const GLuint *samplers)
{
    size_t size_B = count * sizeof(GLuint);
    renderer->uses_handles = false;
    if (memcmp(renderer->textures, textures, size_B) != 0)
        glBindTextures(0, (GLsizei)count, memcpy(renderer->textures, textures, size_B));
    if (memcmp(renderer->samplers, samplers, size_B) != 0)
        glBindSamplers(0, (GLsizei)count, memcpy(renderer->samplers, samplers, size_B));
}

static gboolean holds_texture(void *key, void *framebuffer, void *texture)
{
    (void)framebuffer;
    const struct gl_targets *targets = key;
    bool holds = targets->depth.name == GPOINTER_TO_UINT(texture);
    for (uint32_t i = 0; i < TXS_MAX_COLOR_TARGETS; i++)
        holds |= targets->colors[i].name == GPOINTER_TO_UINT(texture);
    return holds;
}

void renderer_forget(struct renderer *renderer, GLuint texture)
{
    if (g_hash_table_foreach_remove(renderer->framebuffers, holds_texture, GUINT_TO_POINTER(texture)))
        renderer->framebuffer = 0;
    memset(renderer->textures, 0, sizeof renderer->textures);
    renderer->deleted_textures++;
}

void renderer_restore(struct renderer *renderer, uint32_t changed)
{
    if (changed & TXS_GL_STATE_PROGRAM)
        renderer->program = 0;
    if (changed & TXS_GL_STATE_TEXTURES) {
        memset(renderer->textures, 0, sizeof renderer->textures);
        memset(renderer->samplers, 0, sizeof renderer->samplers);
    }
    if (!(changed & TXS_GL_STATE_DRAW))
        return;
    renderer->framebuffer = 0;
    glBindVertexArray(renderer->vertex_array);
    glViewport(0, 0, VIEWPORT_PX, VIEWPORT_PX);
    host_reset_draw_state();
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_ALWAYS);
    glDepthMask(GL_TRUE);
}

static guint hash_targets(const void *targets)
{
    return (guint)XXH3_64bits(targets, sizeof(struct gl_targets));
}

static gboolean targets_are_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct gl_targets)) == 0;
}

static void delete_framebuffer(void *framebuffer)
{
    glDeleteFramebuffers(1, &(GLuint){GPOINTER_TO_UINT(framebuffer)});
}

void renderer_open(struct renderer *renderer)
{
    *renderer = (struct renderer){
        .framebuffers = g_hash_table_new_full(hash_targets, targets_are_equal, g_free, delete_framebuffer)};
    glCreateVertexArrays(1, &renderer->vertex_array);
}

void renderer_close(struct renderer *renderer)
{
    g_hash_table_destroy(renderer->framebuffers);
    glDeleteVertexArrays(1, &renderer->vertex_array);
}
