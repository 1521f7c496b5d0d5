// Descriptions, and their names in the trace.
#include "gpu/record/recorder.h"

void txs_print_swizzle(struct txs_text *text, const uint8_t swizzle[4])
{
    static const char sources[] = "rgba01";
    char letters[5] = {0};
    for (uint32_t i = 0; i < 4; i++)
        letters[i] = sources[swizzle[i] == TXS_SWIZZLE_IDENTITY ? i : swizzle[i] - (uint32_t)TXS_SWIZZLE_R];
    if (strcmp(letters, "rgba") != 0)
        txs_text_print(text, " swizzle=%s", letters);
}

static void print_counts(struct txs_text *text, const struct txs_texture_desc *desc)
{
    const struct {
        const char *key;
        uint32_t value;
        uint32_t least; // That is not the default.
    } counts[] = {
        {"levels", desc->levels, 2},
        {"layers", desc->layers, 2},
        {"samples", desc->samples, 2},
        {"pitch", desc->pitch_B, 1},
        {"layer-stride", desc->layer_stride_B, 1},
        {"tile-width", desc->tile_width_log2, 1},
        {"first-level", desc->first_level, 1},
        {"level-count", desc->level_count, 1},
    };
    for (size_t i = 0; i < TXS_LENGTH(counts); i++)
        if (counts[i].value >= counts[i].least)
            txs_text_print(text, " %s=%u", counts[i].key, counts[i].value);
}

static void print_texture(struct txs_text *text, const struct txs_named_texture *texture)
{
    static const char *const targets[] = {
        [TXS_TARGET_2D_ARRAY] = "2d-array", [TXS_TARGET_1D] = "1d",
        [TXS_TARGET_1D_ARRAY] = "1d-array", [TXS_TARGET_3D] = "3d",
        [TXS_TARGET_CUBE] = "cube",         [TXS_TARGET_CUBE_ARRAY] = "cube-array",
    };
    const struct txs_texture_desc *desc = &texture->desc;
    txs_text_print(text, "texture t%u address=0x%" PRIx64 " format=%s size=%ux%u", texture->number,
                   desc->address, txs_describe_format(desc->format)->name, desc->width_px, desc->height_px);
    if (desc->target == TXS_TARGET_3D)
        txs_text_print(text, "x%u", txs_max32(desc->depth_px, 1));
    if (desc->target != TXS_TARGET_2D)
        txs_text_print(text, " target=%s", targets[desc->target]);
    if (desc->block_height_log2 || desc->block_depth_log2)
        txs_text_print(text, " block=%u,%u", desc->block_height_log2, desc->block_depth_log2);
    print_counts(text, desc);
    txs_print_swizzle(text, desc->swizzle);
    txs_text_print(text, "\n");
}

struct txs_named_texture *txs_name_texture(struct txs_recorder *recorder, const struct txs_texture_desc *desc)
{
    struct txs_named_texture *texture;
    HASH_FIND(hh, recorder->textures, desc, sizeof *desc, texture);
    if (texture)
        return texture;
    texture = malloc(sizeof *texture);
    if (texture) {
        *texture = (struct txs_named_texture){.desc = *desc, .number = HASH_COUNT(recorder->textures)};
        HASH_ADD(hh, recorder->textures, desc, sizeof *desc, texture);
    }
    if (texture && TXS_WAS_ADDED(texture)) {
        print_texture(&recorder->text, texture);
        return texture;
    }
    free(texture);
    txs_text_check(&recorder->text, TXS_ERR_NO_MEMORY, "name a texture");
    return NULL;
}

void txs_forget_textures(struct txs_recorder *recorder)
{
    struct txs_named_texture *texture = recorder->textures;
    HASH_CLEAR(hh, recorder->textures);
    for (struct txs_named_texture *next; texture; texture = next) {
        next = texture->hh.next;
        free(texture);
    }
}

void txs_print_slice(struct txs_text *text, const char *keyword, const struct txs_named_texture *texture,
                     uint32_t level, uint32_t layer)
{
    txs_text_print(text, "%s t%u", keyword, texture->number);
    if (level)
        txs_text_print(text, " level=%u", level);
    if (layer)
        txs_text_print(text, " layer=%u", layer);
}
