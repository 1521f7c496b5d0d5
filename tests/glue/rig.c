#include "rig.h"

#include "reference/header.h"

#define RESULT_BINDING 7

struct host *host;
struct txs_gl *gl;
struct machine *machine;
const struct txs_bindings *bound;
char message[600];

static GHashTable *programs;
static GLuint vertex_array;
static GLuint result_buffer;

static void note_message(void *user, enum txs_status id, const char *text)
{
    (void)user, (void)id;
    g_strlcpy(message, text, sizeof message);
}

void open_renderer(const struct host_params *params)
{
    if (host_open(params, &host) != TXS_OK)
        cr_skip_test("there is no OpenGL 4.5 driver");
    gl = host_gl(host);
    programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    glCreateVertexArrays(1, &vertex_array);
    glCreateBuffers(1, &result_buffer);
    glNamedBufferData(result_buffer, sizeof(uint32_t), NULL, GL_STREAM_READ);
}

void open_console_with(const char *routes)
{
    const struct txs_log log = {note_message, NULL};
    open_renderer(&(struct host_params){.routes = routes, .one_context = true, .log = log});
    OK(machine_create(host, &(struct machine_params){MEMORY_B, .explicit_access = true, .cache.log = log},
                      &machine));
    OK(txs_space_map(machine->space, (struct txs_range){GPU_BASE, MEMORY_B}, 0, TXS_KIND_BLOCK_LINEAR));
    OK(txs_channel_set_pool(machine->channel, TXS_POOL_HEADERS, GPU_BASE, POOL_ENTRIES));
    OK(txs_channel_set_pool(machine->channel, TXS_POOL_SAMPLERS, GPU_BASE + SAMPLERS_AT, POOL_ENTRIES));
}

void open_console(void)
{
    open_console_with(NULL);
}

void close_console(void)
{
    machine_destroy(&machine);
    host_close(&host);
    g_clear_pointer(&programs, g_hash_table_destroy);
}

void store(uint64_t at, const void *bytes, size_t size_B)
{
    OK(machine_store(machine, (struct txs_range){at, size_B}, bytes));
}

void fill(uint64_t at, size_t size_B, uint32_t word)
{
    g_autofree uint32_t *words = g_malloc(size_B);
    for (size_t i = 0; i < size_B / sizeof word; i++)
        words[i] = word;
    store(at, words, size_B);
}

uint32_t load(uint64_t at)
{
    uint32_t word = 0;
    OK(txs_signal(machine->cache, NULL));
    OK(machine_load(machine, (struct txs_range){at, sizeof word}, &word));
    return word;
}

struct txs_texture_desc tile(uint32_t index)
{
    return (struct txs_texture_desc){.address = GPU_BASE + TILES_AT + index * TXS_GUEST_PAGE_B,
                                     .format = TXS_FORMAT_R8G8B8A8_UNORM,
                                     .width_px = TILE_PX,
                                     .height_px = TILE_PX};
}

struct txs_texture_desc layered(enum txs_target target, uint32_t slices)
{
    struct txs_texture_desc desc = tile(0);
    desc.address = GPU_BASE + TARGETS_AT + target * 0x10000U;
    desc.target = target;
    *(target == TXS_TARGET_3D ? &desc.depth_px : &desc.layers) = slices;
    return desc;
}

void paint(uint32_t index, uint32_t color)
{
    fill(tile(index).address - GPU_BASE, TXS_GOB_SIZE_B, color);
}

void set_header(uint32_t index, struct txs_texture_desc desc)
{
    uint8_t header[TXS_DESCRIPTOR_SIZE_B];
    cr_assert(ref_encode_header(&desc, header));
    store(index * sizeof header, header, sizeof header);
}

uint32_t load_slice(const struct txs_texture_desc *desc, uint32_t level, uint32_t slice)
{
    struct txs_layout layout;
    OK(txs_layout_init(&layout, desc, NULL));
    return load(desc->address - GPU_BASE + txs_layout_slice_offset_B(&layout, level, slice));
}

GLint bound_framebuffer(void)
{
    GLint name = 0;
    glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &name);
    return name;
}

void bind_draw(const struct txs_draw *draw, const struct txs_gl_slots *slots)
{
    OK(txs_prepare_draw(machine->channel, draw, &bound));
    OK(txs_gl_bind_draw(gl, draw, bound, slots));
}

static void attach(GLuint program, GLenum stage, const char *source)
{
    g_autofree char *text = g_strconcat("#version 450\n", source, NULL);
    host_attach_shader(program, stage, text);
}

static void use_program(GLenum stage, const char *source)
{
    GLuint program = GPOINTER_TO_UINT(g_hash_table_lookup(programs, source));
    if (!program) {
        program = glCreateProgram();
        attach(program, stage, source);
        if (stage == GL_FRAGMENT_SHADER) {
            attach(program, GL_VERTEX_SHADER, "void main() {}");
            attach(program, GL_GEOMETRY_SHADER,
                   "layout(points) in; layout(triangle_strip, max_vertices = 3) out; flat out int layer;\n"
                   "void main() { for (int i = 0; i < 3; i++) { gl_Layer = layer = gl_PrimitiveIDIn;\n"
                   "gl_Position = vec4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1); EmitVertex(); } }");
        }
        glLinkProgram(program);
        GLint linked = 0;
        glGetProgramiv(program, GL_LINK_STATUS, &linked);
        cr_assert(linked, "%s", source);
        g_hash_table_insert(programs, g_strdup(source), GUINT_TO_POINTER(program));
    }
    glUseProgram(program);
}

void run_draw(uint32_t layers, const char *fragment_source)
{
    use_program(GL_FRAGMENT_SHADER, fragment_source);
    host_reset_draw_state();
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_ALWAYS);
    glDepthMask(GL_TRUE);
    glBindVertexArray(vertex_array);
    glViewport(0, 0, 64, 64);
    glDrawArrays(GL_POINTS, 0, (GLsizei)layers);
    cr_assert_eq(glGetError(), GL_NO_ERROR);
}

void run_kernel(const char *declarations, const char *statements)
{
    g_autofree char *source =
        g_strdup_printf("%s\nlayout(local_size_x = 1) in;\n"
                        "layout(std430, binding = %d) buffer Result { uint result; };\nvoid main() { %s; }",
                        declarations, RESULT_BINDING, statements);
    use_program(GL_COMPUTE_SHADER, source);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, RESULT_BINDING, result_buffer);
    glDispatchCompute(1, 1, 1);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    cr_assert_eq(glGetError(), GL_NO_ERROR);
}

uint32_t evaluate(const char *declarations, const char *expression)
{
    g_autofree char *statement = g_strdup_printf("result = packUnorm4x8(%s)", expression);
    uint32_t result = 0;
    run_kernel(declarations, statement);
    glGetNamedBufferSubData(result_buffer, 0, sizeof result, &result);
    return result;
}

uint32_t sample_unit(uint32_t unit)
{
    static const char declaration[] = "layout(location = 0) uniform sampler2D t;";
    static const char expression[] = "textureLod(t, vec2(0.5), 0)";
    // The first run makes the program current, so that its sampler can be given the unit.
    evaluate(declaration, expression);
    glUniform1i(0, (GLint)unit);
    return evaluate(declaration, expression);
}
