#include "crowd.h"

#include "scene.h"

enum {
    TEXTURES = 12,
    CELL_B = 0x2000, // Each has one, and the larger shapes reach into the next.
    FRAMES = 4,
    MOST_STEPS = 1 + FRAMES * (TEXTURES + 4),
};

static struct txs_texture_desc random_shape(uint64_t *random)
{
    struct txs_texture_desc volume = with_slices(rgba8(0, 16, 16), TXS_TARGET_3D, 6, 2);
    volume.block_height_log2 = 0;
    volume.block_depth_log2 = 2;
    const struct txs_texture_desc shapes[] = {
        rgba8(0, 32, 32),
        rgba8(0, 20, 70),
        pitch_rgba8(0, 32, 9),
        texture(0, TXS_FORMAT_R4G4_UNORM, 24, 24),
        texture(0, TXS_FORMAT_R5G6B5_UNORM, 16, 16),
        texture(0, TXS_FORMAT_R32G32B32_UINT, 8, 8),
        with_slices(texture(0, TXS_FORMAT_R16G16_SFLOAT, 16, 16), TXS_TARGET_2D, 1, 3),
        with_slices(texture(0, TXS_FORMAT_BC1_RGBA_UNORM, 24, 24), TXS_TARGET_2D, 1, 5),
        with_slices(texture(0, TXS_FORMAT_R8_SNORM, 8, 8), TXS_TARGET_CUBE, 6, 2),
        with_slices(rgba8(0, 32, 1), TXS_TARGET_1D, 1, 1),
        volume,
    };
    return REF_PICK(random, shapes);
}

// Something that sets one texture apart from the rest.
static struct ref_step disturbance(uint64_t *random)
{
    uint64_t at = ref_below(random, TEXTURES) * CELL_B;
    switch (ref_below(random, 4)) {
    case 0:
        return (struct ref_step){REF_DRAW,
                                 .draw = {.outputs = {whole(rgba8(at, 16, 8), 0, 0)}, .output_count = 1}};
    case 1:
        return (struct ref_step){REF_MAP, .range = {REF_BASE + at, PAGE_B}, .source = REF_HOLE};
    case 2:
        return (struct ref_step){REF_MAP, .range = {REF_BASE + at, PAGE_B}, .source = at + CELL_B};
    default:
        return (struct ref_step){REF_GUEST_WRITE, .range = {at + 100, 8}};
    }
}

struct ref_program crowd_generate(uint64_t seed)
{
    struct ref_program program = {.memory_B = (TEXTURES + 4) * CELL_B,
                                  .steps = ref_alloc(MOST_STEPS * sizeof(struct ref_step))};
    const struct txs_texture_desc shapes[] = {random_shape(&seed), random_shape(&seed)};
    struct ref_step *next = program.steps;
    *next++ = (struct ref_step){REF_MAP, .range = {REF_BASE, program.memory_B}};
    for (int frame = 0; frame < FRAMES; frame++) {
        *next++ = (struct ref_step){REF_GUEST_WRITE, .range = {0, program.memory_B}};
        uint32_t disturbed = ref_below(&seed, TEXTURES);
        for (uint32_t i = 0; i < TEXTURES; i++) {
            if (i == disturbed)
                *next++ = disturbance(&seed);
            *next = (struct ref_step){REF_DRAW, .draw = {.stages = {{shapes[i % 2]}}, .stage_count = 1}};
            next++->draw.stages[0].desc.address += i * CELL_B;
        }
        *next++ = (struct ref_step){REF_SYNCPOINT};
        *next++ = (struct ref_step){REF_FRAME};
    }
    for (; program.steps + program.count < next; program.count++)
        program.steps[program.count].seed = ref_next(&seed);
    return program;
}
