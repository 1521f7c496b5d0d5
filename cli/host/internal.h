#ifndef CLI_HOST_INTERNAL_H
#define CLI_HOST_INTERNAL_H

#include "host.h"

#include <GL/glew.h>
#include <SDL.h>
#include <glib.h>

// EGL lets a surface be current on one thread only, so each context has a hidden window of its own.
struct context {
    SDL_Window *window;
    SDL_GLContext gl;
};

struct host {
    struct context main;
    struct context shared;
    struct txs_log log;
    struct txs_gl *gl;
    // The GL objects of the host's own draws. They go with the contexts.
    GHashTable *programs; // By source.
    GLuint vertex_array;
    GLuint nearest_sampler;
};

// A texel on its way to or from a shader: the words of an element, or one number for each of GL's channels.
struct texel {
    union {
        uint32_t words[4];
        float floats[4];
    };
};

enum shader_job {
    SHADER_FETCH_WORDS,
    SHADER_FETCH_FLOATS,
    SHADER_SAMPLE,
    SHADER_STORE,
    SHADER_RENDER_WORDS,
    SHADER_RENDER_FLOATS,
    SHADER_RENDER_DEPTH,
    SHADER_RENDER_STENCIL_BIT,
};

struct shader_run {
    enum shader_job job;
    GLenum target;
    struct texel_rect rect;
    uint32_t samples;
    uint32_t stencil_bit;
    GLint size_px[3]; // Of the level, for SHADER_SAMPLE.
};

// Runs over a rectangle of the texture on unit 0, the image on unit 0, or the framebuffer, and reads or
// fills `texels`.
void host_run_shader(struct host *host, const struct shader_run *run, struct texel *texels);

#endif
