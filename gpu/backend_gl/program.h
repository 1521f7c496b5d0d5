// The backend's shaders, and the programs that are made from them.
//
// A program is a shader with the types of its two ends. Everything else that it must know about its texels
// is a "fact". With TXS_GL_WARM_SHADERS facts are a uniform, which leaves so few programs that warm.c
// compiles them all at start-up. Without it they are constants, and each set of them is compiled on first
// use.
#ifndef TXS_GPU_BACKEND_GL_PROGRAM_H
#define TXS_GPU_BACKEND_GL_PROGRAM_H

#include <texsync/gl.h>

struct txs_gl_program;
struct txs_gl_queue;
struct txs_gl_storage;

enum txs_gl_shader {
    TXS_GL_MOVE,
    TXS_GL_FILL,
    TXS_GL_CONVERT,
    TXS_GL_CONVERT_BY_TWIN,
    TXS_GL_COPY_SPANS,
    TXS_GL_ZERO_SPANS,
    TXS_GL_RESAMPLE_BYTES,
    TXS_GL_RESAMPLE_COLORS,
    TXS_GL_RESAMPLE_AND_OPERATE,
    TXS_GL_BLIT,
    TXS_GL_BLIT_FOUR_BYTES,
    TXS_GL_UPLOAD_LEVELS,
    TXS_GL_WRITE_INTEGERS,
    TXS_GL_WRITE_FIELDS,
    TXS_GL_WRITE_DEPTH_STENCIL,
    TXS_GL_DRAW_BLANK,
    TXS_GL_SETTLE,
    TXS_GL_DECODE_ASTC,
    TXS_GL_DECODE_ASTC_LEVELS,
    TXS_GL_DECODE_S3TC,
    TXS_GL_DECODE_SAMPLED,
    TXS_GL_ENCODE_ASTC_AS_BC7,
    TXS_GL_SHADER_COUNT,
};

// The type of a kernel's source or destination. Shaders get these values as FROM_SHAPE and TO_SHAPE.
enum txs_gl_shape {
    TXS_GL_PLANE, // It is in a buffer. An end that a shader does not have counts as this too.
    TXS_GL_1D_ARRAY,
    TXS_GL_2D_ARRAY,
    TXS_GL_VOLUME,
    TXS_GL_SAMPLE_ARRAY,
    TXS_GL_SHAPE_COUNT,
};

enum txs_gl_fact_flags {
    TXS_GL_HAS_STENCIL = 1 << 0,
    TXS_GL_TO_HOST = 1 << 1,
    TXS_GL_COPIES = 1 << 2,
    TXS_GL_SCALES = 1 << 3,
};

// facts.glsl reads this as one uvec4. A fact that does not matter is zero.
struct txs_gl_facts {
    uint8_t el_size_B;
    uint8_t depth_bits;
    uint8_t conversion; // enum txs_gl_conversion
    uint8_t flags;      // enum txs_gl_fact_flags
    uint8_t field_shifts[4];
    uint8_t field_bits[4]; // Only colours that no integer view can read have them.
    uint8_t samples_x;
    uint8_t samples_y;
    uint8_t unused[2];
};

struct txs_gl_variant {
    enum txs_gl_shader shader;
    enum txs_gl_shape from;
    enum txs_gl_shape to;
    struct txs_gl_facts facts;
};

// shaders.c

enum txs_gl_shader_flags {
    TXS_GL_DRAWS = 1 << 0, // It is a fragment shader.
    TXS_GL_HAS_FACTS = 1 << 1,
    TXS_GL_DOWNLOADS = 1 << 2,   // The worker may run it, to write a plane.
    TXS_GL_IS_OPTIONAL = 1 << 3, // Whether it can be needed depends on the routes.
    TXS_GL_IS_LARGE = 1 << 4,    // A software renderer takes seconds to run it for the first time.
};

struct txs_gl_shader_info {
    const char *source; // It has no #version line.
    const char *defines;
    uint32_t flags; // enum txs_gl_shader_flags
    uint32_t ends;  // txs_gl_joins reads this.
};

const struct txs_gl_shader_info *txs_gl_describe_shader(enum txs_gl_shader shader);
// Says whether the shader comes with these ends. Rare pairs go through a scratch buffer instead.
bool txs_gl_joins(enum txs_gl_shader shader, enum txs_gl_shape from, enum txs_gl_shape to);
// NULL stands for a plane.
enum txs_gl_shape txs_gl_shape_of(const struct txs_gl_storage *storage);
// Tells fetch.glsl and write.frag how a storage holds its bits.
struct txs_gl_facts txs_gl_texel_facts(const struct txs_gl_storage *storage);

// program.c

// Starts to compile a program, and does not wait for it.
void txs_gl_start_program(struct txs_gl_queue *queue, struct txs_gl_variant variant);
// Makes a program current, and compiles it first if nothing has. Set its other uniforms with glUniform, at
// the locations that the source fixes.
enum txs_status txs_gl_use_program(struct txs_gl_queue *queue, struct txs_gl_variant variant);
void txs_gl_delete_programs(struct txs_gl_queue *queue);

// warm.c

// Compiles and runs every program that a queue can need, and says whether all went well.
bool txs_gl_warm_up(struct txs_gl *gl, enum txs_queue which);

#endif
