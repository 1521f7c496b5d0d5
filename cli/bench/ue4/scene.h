// A seeded, synthetic workload shaped like an Unreal Engine 4 title's frames. This part only says what
// happens: play.c does it through texsync, and model.c to the reference model's flat memory.
#ifndef CLI_BENCH_UE4_SCENE_H
#define CLI_BENCH_UE4_SCENE_H

#include <glib.h>
#include <texsync/texsync.h>

enum {
    UE4_GUESTS = 4,
    UE4_MAX_STAGES = 8,
    UE4_MAX_TARGETS = 5,
    // Every target is drawn in all its sizes within so many frames.
    UE4_PERIOD = 6,
    // A draw fills its targets from a picture of noise, which is this much larger than any of them.
    UE4_NOISE_MARGIN_PX = 64,
    UE4_NOISE_WIDTH_PX = 1920 + UE4_NOISE_MARGIN_PX,
    UE4_NOISE_HEIGHT_PX = 1080 + UE4_NOISE_MARGIN_PX,
    UE4_NOISE_PITCH_B = UE4_NOISE_WIDTH_PX * 8,
};

enum ue4_op_kind {
    UE4_DRAW,
    UE4_CLEAR,
    UE4_MAP,
    UE4_COPY,
    UE4_BLIT,
    UE4_SIGNAL,
    UE4_PRESENT,
    // A guest's. They never race: each frame has its own set of what the guests touch.
    UE4_STORE,
    UE4_DECODE, // A store between begin and end calls.
    UE4_LOAD,
};

struct ue4_draw {
    uint32_t stages[UE4_MAX_STAGES]; // Indices of the scene's textures, like the targets.
    uint32_t targets[UE4_MAX_TARGETS];
    uint8_t stage_count;
    uint8_t target_count;
    bool overwrites;
    // It gives every texel of its colour targets the noise from this place. Most draws leave the texels
    // alone.
    bool fills;
    uint8_t noise_x_px;
    uint8_t noise_y_px;
};

struct ue4_op {
    enum ue4_op_kind kind;
    union {
        struct ue4_draw draw;
        struct txs_clear_desc clear;
        struct txs_copy_desc copy;
        struct txs_blit_desc blit; // One to one.
        struct txs_texture_desc image;
        struct {
            struct txs_range range; // GPU addresses for a map, else backing addresses.
            uint64_t source;        // A map's backing, or where in the noise a store's bytes start.
        };
    };
};

// Arrays of struct ue4_op, which run at the same time.
struct ue4_frame {
    GArray *gpu;
    GArray *guests[UE4_GUESTS];
};

struct ue4_scene {
    uint64_t memory_B; // Mapped one to one; sparse textures lie above it.
    uint64_t addresses_B;
    uint8_t *noise;
    GArray *textures; // Of struct txs_texture_desc. Each has the header pool's entry of its index.
    struct txs_range pool;
    uint64_t sampler_address;
    GArray *checked; // Of uint32_t: textures whose host copies are compared at the end.
    uint32_t frame_count;
    struct ue4_frame *frames; // The first loads the level, and has no guest beside its GPU commands.
};

#define UE4_NOISE_B ((size_t)UE4_NOISE_PITCH_B * UE4_NOISE_HEIGHT_PX)

static inline const struct txs_texture_desc *ue4_texture(const struct ue4_scene *scene, uint32_t index)
{
    return &g_array_index(scene->textures, struct txs_texture_desc, index);
}

void ue4_scene_init(struct ue4_scene *scene, uint64_t seed, uint32_t frame_count);
void ue4_scene_free(struct ue4_scene *scene);

// Guest memory before the first frame: noise, and the pools.
void ue4_fill_memory(const struct ue4_scene *scene, uint8_t *bytes);

// Hashes of all that a run lets the guest and its shaders see.
struct ue4_outcome {
    uint64_t loads[UE4_GUESTS];
    uint64_t textures;
    uint64_t memory;
};

struct ue4_outcome ue4_model(const struct ue4_scene *scene);

struct trial;

// Runs the scene, and gives the time of each frame.
struct ue4_outcome ue4_play(struct trial *trial, const struct ue4_scene *scene, bool plain,
                            double *frames_ns);

#endif
