// The backend remembers what it has bound for the host. Only the main context's thread uses this.
#ifndef TXS_GPU_BACKEND_GL_BIND_H
#define TXS_GPU_BACKEND_GL_BIND_H

#include <texsync/gl_bind.h>

#include <GL/glew.h>

// No known driver has more units or bindings than these.
#define TXS_GL_MAX_UNITS 256U
#define TXS_GL_MAX_IMAGE_UNITS 192U
#define TXS_GL_MAX_STORAGE_BINDINGS 128U

// This is no object's ID and no name, so a unit that has it will be bound again.
#define TXS_GL_UNKNOWN UINT32_MAX

struct txs_gl_object;

struct txs_gl_image_unit {
    txs_object object;
    uint32_t level;
    uint32_t layer; // It is TXS_GL_UNKNOWN if all layers are bound.
    GLenum access;
};

// See attachments.c. Its two targets are packed as in a key, and each is attached at its point.
struct txs_gl_shared_framebuffer {
    GLuint name;
    uint64_t color;
    uint64_t depth;
    GLenum color_point;
    GLenum depth_point;
};

struct txs_gl_framebuffers {
    struct txs_gl_framebuffer *table;  // This is a hash table.
    struct txs_gl_framebuffer *by_use; // This list starts with the one that was bound longest ago.
    const struct txs_gl_framebuffer *bound;
    struct txs_gl_shared_framebuffer shared;
};

struct txs_gl_bound {
    uint32_t unreported_state; // The host has yet to take these enum txs_gl_state bits.
    uint32_t unit_count;       // These three are the driver's limits.
    uint32_t image_unit_count;
    uint32_t storage_binding_count;
    uint32_t used_units; // Nothing is known of the units from these on.
    uint32_t used_image_units;
    struct txs_gl_framebuffers framebuffers;
    txs_object textures[TXS_GL_MAX_UNITS];
    txs_object samplers[TXS_GL_MAX_UNITS];
    struct txs_gl_image_unit images[TXS_GL_MAX_IMAGE_UNITS];
    GLuint tables[TXS_GL_MAX_STORAGE_BINDINGS];
    struct txs_gl_resident *handles; // This is a hash table.
};

// bind.c

void txs_gl_init_bound(struct txs_gl_bound *bound);
// Forgets the bindings that the backend's own commands have disturbed. Every bind starts with this.
void txs_gl_note_disturbances(struct txs_gl *gl);
// Lets go of an object that is about to be deleted, since its ID and its name will be used again.
void txs_gl_unbind_object(struct txs_gl *gl, txs_object id, struct txs_gl_object *object);

// framebuffers.c

// Deletes the framebuffers that hold a texture, or with zero all of them.
void txs_gl_drop_framebuffers(struct txs_gl *gl, txs_object texture);

// handles.c, table.c

void txs_gl_drop_handles(struct txs_gl *gl, struct txs_gl_object *object);
enum txs_status txs_gl_check_bindless(const struct txs_gl *gl);
enum txs_status txs_gl_bind_handles(struct txs_gl *gl, struct txs_gl_table *table, uint32_t binding,
                                    const struct txs_array_bindings *array);

#endif
