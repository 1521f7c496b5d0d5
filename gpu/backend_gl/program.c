// Compiles programs, and hands them their buffers.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

#include "cover.vert.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <utlist.h>

// These are all the ways in which later commands can use a texture.
#define TEXTURE_BARRIERS                                                                                     \
    (GL_TEXTURE_FETCH_BARRIER_BIT | GL_SHADER_IMAGE_ACCESS_BARRIER_BIT | GL_TEXTURE_UPDATE_BARRIER_BIT |     \
     GL_FRAMEBUFFER_BARRIER_BIT)
#define TABLES_SIZE_B (256 * TXS_KIB)
#define OPTIONAL_BINDINGS 2 // Those of words.glsl.
#define FACTS_LOCATION 9    // As in facts.glsl.

_Static_assert(sizeof(struct txs_gl_facts) == sizeof(GLuint[4]), "facts are one uvec4");

struct txs_gl_program {
    struct txs_gl_program *next;
    struct txs_gl_variant variant; // Where facts are a uniform, these are the ones that it holds.
    GLuint name;
    bool is_linked;
};

static bool has_uniform_facts(const struct txs_gl *gl, struct txs_gl_variant variant)
{
    return gl->routes[TXS_GL_WARM_SHADERS] &&
           txs_gl_describe_shader(variant.shader)->flags & TXS_GL_HAS_FACTS;
}

static void attach(GLuint program, GLenum stage, const char *const *parts, GLsizei count)
{
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, count, parts, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader); // GL keeps it until the program is deleted.
}

static GLuint start_link(const struct txs_gl *gl, struct txs_gl_variant variant)
{
    static const char version[] = "#version 450 core\n";
    const struct txs_gl_shader_info *info = txs_gl_describe_shader(variant.shader);
    char types[96];
    snprintf(types, sizeof types,
             "#define FROM_SHAPE %u\n#define TO_SHAPE %u\n#define CAN_EXPORT_STENCIL %d\n", variant.from,
             variant.to, gl->limits.has_stencil_export);
    char facts[96] = "";
    GLuint words[4];
    memcpy(words, &variant.facts, sizeof words);
    if (info->flags & TXS_GL_HAS_FACTS && !has_uniform_facts(gl, variant))
        snprintf(facts, sizeof facts, "#define FACTS uvec4(%uu, %uu, %uu, %uu)\n", words[0], words[1],
                 words[2], words[3]);
    const char *parts[] = {version, types, facts, info->defines, "\n#line 1\n", info->source};

    GLuint name = glCreateProgram();
    if (info->flags & TXS_GL_DRAWS)
        attach(name, GL_VERTEX_SHADER, (const char *[]){version, cover_vert}, 2);
    attach(name, info->flags & TXS_GL_DRAWS ? GL_FRAGMENT_SHADER : GL_COMPUTE_SHADER, parts,
           TXS_LENGTH(parts));
    glLinkProgram(name);
    return name;
}

static void report_failure(const struct txs_gl *gl, GLuint program)
{
    GLuint shaders[2];
    GLsizei count = 0;
    char message[512] = "";
    glGetAttachedShaders(program, TXS_LENGTH(shaders), &count, shaders);
    for (GLsizei i = 0; i < count && !*message; i++)
        glGetShaderInfoLog(shaders[i], sizeof message, NULL, message);
    if (!*message)
        glGetProgramInfoLog(program, sizeof message, NULL, message);
    txs_fail(&gl->params.log, TXS_ERR_BACKEND, "the driver refused a shader: %s", message);
}

// Each shader starts with a comment that says what it does.
static void label(const struct txs_gl *gl, const struct txs_gl_program *program)
{
    const char *source = txs_gl_describe_shader(program->variant.shader)->source;
    const char *comment = source + strspn(source, "/ ");
    txs_gl_label(gl, GL_PROGRAM, program->name, "texsync: %.*s", (int)strcspn(comment, ".:\n"), comment);
}

void txs_gl_label_programs(const struct txs_gl_queue *queue)
{
    for (size_t i = 0; i < TXS_LENGTH(queue->programs); i++) {
        for (const struct txs_gl_program *program = queue->programs[i]; program; program = program->next)
            label(queue->gl, program);
    }
}

// Returns NULL if there is no memory for a new program.
static struct txs_gl_program *find_or_start(struct txs_gl_queue *queue, struct txs_gl_variant variant)
{
    bool takes_any_facts = has_uniform_facts(queue->gl, variant);
    struct txs_gl_program *program;
    LL_FOREACH (queue->programs[variant.shader], program) {
        if (program->variant.from == variant.from && program->variant.to == variant.to &&
            (takes_any_facts || TXS_IS_SAME(&program->variant.facts, &variant.facts)))
            return program;
    }
    program = malloc(sizeof *program);
    if (!program)
        return NULL;
    if (takes_any_facts)
        variant.facts = (struct txs_gl_facts){0};
    *program = (struct txs_gl_program){.variant = variant, .name = start_link(queue->gl, variant)};
    LL_PREPEND(queue->programs[variant.shader], program);
    return program;
}

void txs_gl_start_program(struct txs_gl_queue *queue, struct txs_gl_variant variant)
{
    find_or_start(queue, variant);
}

static void delete_program(struct txs_gl_program *program)
{
    glDeleteProgram(program->name);
    free(program);
}

// A program that the driver refuses is deleted.
static enum txs_status await_link(struct txs_gl_queue *queue, struct txs_gl_program *program)
{
    GLint linked = GL_FALSE;
    glGetProgramiv(program->name, GL_LINK_STATUS, &linked);
    if (!linked) {
        report_failure(queue->gl, program->name);
        LL_DELETE(queue->programs[program->variant.shader], program);
        delete_program(program);
        return TXS_ERR_BACKEND;
    }
    program->is_linked = true;
    label(queue->gl, program);
    return TXS_OK;
}

// A program may have a storage block that it never touches. If that has no buffer, zink (Mesa 22.3) misses a
// change of the other blocks' buffers (quirk/empty-binding-hides-change).
static enum txs_status fill_empty_bindings(struct txs_gl_queue *queue)
{
    for (GLuint binding = 0; binding < OPTIONAL_BINDINGS; binding++) {
        GLint buffer = 0;
        glGetIntegeri_v(GL_SHADER_STORAGE_BUFFER_BINDING, binding, &buffer);
        if (buffer)
            continue;
        struct txs_gl_place junk;
        uint32_t start_B;
        TXS_TRY(txs_gl_scratch(queue, TXS_GL_SCRATCH_JUNK, sizeof(GLuint), 1, &junk));
        TXS_TRY(
            txs_gl_bind_bytes(queue, binding, junk.buffer, (struct txs_range){0, sizeof(GLuint)}, &start_B));
    }
    return TXS_OK;
}

enum txs_status txs_gl_use_program(struct txs_gl_queue *queue, struct txs_gl_variant variant)
{
    struct txs_gl_program *program = find_or_start(queue, variant);
    if (!program)
        return TXS_ERR_NO_MEMORY;
    if (!program->is_linked)
        TXS_TRY(await_link(queue, program));
    txs_gl_suspend_host_modes(queue);
    txs_gl_pause_queries(queue);
    glUseProgram(program->name);
    queue->changed_state |= TXS_GL_STATE_PROGRAM;
    if (!TXS_IS_SAME(&program->variant.facts, &variant.facts)) {
        GLuint words[4];
        memcpy(words, &variant.facts, sizeof words);
        glUniform4uiv(FACTS_LOCATION, 1, words);
        program->variant.facts = variant.facts;
    }
    return queue->gl->routes[TXS_GL_FILL_BINDINGS] ? fill_empty_bindings(queue) : TXS_OK;
}

enum txs_status txs_gl_bind_bytes(struct txs_gl_queue *queue, GLuint binding, GLuint buffer,
                                  struct txs_range bytes, uint32_t *start_B)
{
    const struct txs_gl_limits *limits = &queue->gl->limits;
    uint64_t begin_B = txs_round_down(bytes.address, limits->storage_alignment_B);
    uint64_t size_B = txs_round_up(txs_range_end(bytes), sizeof(uint32_t)) - begin_B;
    if (size_B > limits->storage_size_B)
        return txs_fail(&queue->gl->params.log, TXS_ERR_LIMIT,
                        "a shader needs %" PRIu64 " bytes of a buffer; the driver allows %u", size_B,
                        limits->storage_size_B);
    glBindBufferRange(GL_SHADER_STORAGE_BUFFER, binding, buffer, (GLintptr)begin_B, (GLsizeiptr)size_B);
    queue->changed_state |= TXS_GL_STATE_STORAGE_BUFFERS;
    queue->has_bound_storage = true;
    *start_B = (uint32_t)(bytes.address - begin_B);
    return TXS_OK;
}

enum txs_status txs_gl_bind_plane(struct txs_gl_queue *queue, GLuint binding, GLint location,
                                  const struct txs_gl_place *place, uint32_t width_B, uint32_t height_el)
{
    // Shaders compute offsets in 32 bits, so the bound range starts at the place's own row of blocks.
    const struct txs_plane *plane = &place->plane;
    uint32_t block_rows = plane->block_stride_B ? TXS_GOB_HEIGHT_EL << plane->block_height_log2 : 1;
    uint32_t y_el = place->y_el % block_rows;
    struct txs_range bytes = {
        place->offset_B + place->y_el / block_rows * plane->row_stride_B,
        txs_plane_offset_B(plane, place->x_B + width_B - 1, y_el + height_el - 1) + 1,
    };
    uint32_t start_B = 0;
    TXS_TRY(txs_gl_bind_bytes(queue, binding, place->buffer, bytes, &start_B));
    glUniform3ui(location, start_B, place->x_B, y_el);
    glUniform3ui(location + 1, plane->block_stride_B, (GLuint)plane->row_stride_B, plane->block_height_log2);
    return TXS_OK;
}

// No byte of the buffer is written twice. Once a buffer has been unbound, NVIDIA's driver (580) may update it
// at once, ahead of queued commands (quirk/unbound-buffer-update).
enum txs_status txs_gl_bind_table(struct txs_gl_queue *queue, GLuint binding, const void *table,
                                  uint32_t size_B)
{
    struct txs_range bytes = {txs_round_up(queue->tables.used_B, queue->gl->limits.storage_alignment_B),
                              size_B};
    if (!queue->tables.used_B || txs_range_end(bytes) > TABLES_SIZE_B) {
        glDeleteBuffers(1, &queue->tables.name);
        queue->tables.name = txs_gl_make_buffer(TABLES_SIZE_B, false).name;
        bytes.address = queue->tables.used_B = 0;
        TXS_TRY(txs_gl_check(queue, TXS_OK, "making a buffer for parameters"));
        txs_gl_label_queue(queue);
    }
    queue->tables.used_B = (uint32_t)txs_range_end(bytes);
    glNamedBufferSubData(queue->tables.name, (GLintptr)bytes.address, size_B, table);
    uint32_t start_B;
    return txs_gl_bind_bytes(queue, binding, queue->tables.name, bytes, &start_B);
}

void txs_gl_dispatch(bool writes_image, uint32_t groups_x, uint32_t groups_y, uint32_t groups_z)
{
    // Shader stores are not ordered after earlier reads, such as the host's sampling of the old texels.
    glMemoryBarrier(GL_SHADER_IMAGE_ACCESS_BARRIER_BIT | GL_SHADER_STORAGE_BARRIER_BIT);
    glDispatchCompute(groups_x, groups_y, groups_z);
    glMemoryBarrier(writes_image ? TEXTURE_BARRIERS : GL_ALL_BARRIER_BITS);
}

void txs_gl_start_kernels(const struct txs_gl *gl)
{
    if (gl->routes[TXS_GL_DEVICE_ROUTE])
        glFlush();
}

void txs_gl_delete_programs(struct txs_gl_queue *queue)
{
    for (size_t i = 0; i < TXS_LENGTH(queue->programs); i++) {
        struct txs_gl_program *program;
        struct txs_gl_program *next;
        LL_FOREACH_SAFE (queue->programs[i], program, next)
            delete_program(program);
        queue->programs[i] = NULL;
    }
}
