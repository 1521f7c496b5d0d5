// Texture headers: decoded, laid out, bound through a pool and drawn to.
#include "console.h"

#include <string.h>

#define POOL_ENTRIES 8U
// Its entries lie on both sides of a page's end.
#define POOL (WINDOW + WINDOW_B - TXS_GUEST_PAGE_B - POOL_ENTRIES / 2 * (uint64_t)TXS_DESCRIPTOR_SIZE_B)

static uint32_t choose_size(struct console *console)
{
    uint32_t kind = choose(console, 16);
    return kind == 15 ? choose_junk(console) & 0xffff
           : kind < 8 ? choose(console, 96)
                      : (1U << (kind - 8)) - 1;
}

// Words as in clb197tex.h. Most of these headers are valid.
static void choose_header(struct console *console, uint32_t words[8])
{
    static const uint8_t components[] = {0x01, 0x02, 0x03, 0x04, 0x08, 0x08, 0x08, 0x0c, 0x0f, 0x15, 0x17,
                                         0x1b, 0x1d, 0x24, 0x29, 0x2f, 0x30, 0x3a, 0x40, 0x41, 0x06};
    static const uint16_t types[] = {02222, 02222, 04444, 07777};
    bool is_pitch = choose(console, 6) == 5;
    uint64_t address = choose_address(console, is_pitch ? 32 : TXS_GOB_SIZE_B);
    memset(words, 0, TXS_DESCRIPTOR_SIZE_B);
    words[0] = components[choose(console, TXS_LENGTH(components))] | 05432 << 19;
    words[0] |= types[choose(console, TXS_LENGTH(types))] << 7;
    words[1] = (uint32_t)address;
    words[2] = (uint32_t)(address >> 32) | (is_pitch ? 2 : 3) << 21;
    words[3] = is_pitch ? 1 + choose(console, 32) : choose(console, 6) << 3;
    words[4] = choose_size(console);
    words[5] = choose(console, 2) ? words[4] : choose_size(console);
    words[4] |= (is_pitch || choose(console, 2) ? 1 : choose(console, 9)) << 23;
    words[5] |= choose(console, 5) << 16;
    if (!is_pitch && choose(console, 2))
        words[3] |= choose(console, 8) << 28;
    if (!is_pitch && choose(console, 4) == 3)
        words[3] |= choose(console, 3) << 6;
    words[7] = choose(console, 4) == 3 ? choose(console, 1 << 12) : 0xf0;
}

static void check_layout(const struct txs_layout *layout)
{
    DEMAND(layout->size_B && layout->size_B <= TXS_MAX_TEXTURE_SIZE_B, "a texture's size is past the limit");
    for (uint32_t i = 0; i < layout->desc.levels; i++) {
        const struct txs_level_layout *level = &layout->levels[i];
        uint64_t last_B =
            txs_layout_slice_offset_B(layout, i, level->slices - 1) +
            txs_plane_offset_B(&level->plane, level->plane.width_B - 1, level->plane.height_el - 1);
        DEMAND(last_B < layout->size_B, "level %u ends past its texture", i);
    }
    struct txs_layout again;
    DEMAND(txs_layout_init(&again, &layout->desc, NULL) == TXS_OK, "defaults make a description impossible");
}

// Leaves the format zero unless the header is that of an image.
static void decode(const void *header, struct txs_texture_desc *desc)
{
    struct txs_layout layout;
    if (txs_maxwell_decode_header(header, desc, NULL) == TXS_OK &&
        txs_layout_init(&layout, desc, NULL) == TXS_OK)
        check_layout(&layout);
    else
        *desc = (struct txs_texture_desc){0};
}

static struct txs_range entry(uint32_t index)
{
    return (struct txs_range){POOL + (uint64_t)index * TXS_DESCRIPTOR_SIZE_B, TXS_DESCRIPTOR_SIZE_B};
}

static void recall_entry(struct console *console, uint32_t index, struct txs_texture_desc *desc)
{
    uint8_t header[TXS_DESCRIPTOR_SIZE_B];
    *desc = (struct txs_texture_desc){0};
    if (index < POOL_ENTRIES && console_recall(console, entry(index), header))
        decode(header, desc);
}

// A new header, or the previous one with some bits flipped, which makes views and near misses of it.
static void write_entry(struct console *console, uint32_t words[8])
{
    bool is_new = !words[0] || choose(console, 2);
    if (is_new)
        choose_header(console, words);
    for (uint32_t flips = is_new ? 0 : 1 + choose(console, 2); flips; flips--) {
        uint32_t bit = choose(console, 8 * TXS_DESCRIPTOR_SIZE_B);
        words[bit / 32] ^= 1U << bit % 32;
    }
    for (uint32_t i = choose(console, 16) == 15 ? 0 : 8; i < 8; i++)
        words[i] = choose_word(console);
    struct txs_texture_desc desc;
    decode(words, &desc);
    console_write(console, entry(choose(console, POOL_ENTRIES)), words);
}

static void choose_target(struct console *console, struct txs_draw *draw, struct txs_attachment *target)
{
    recall_entry(console, choose(console, POOL_ENTRIES), &target->desc);
    target->level = choose(console, 4) == 3 ? choose(console, 8) : 0;
    target->layer = choose(console, 4) == 3 ? choose(console, 8) : 0;
    target->layer_count = 1;
    target->flags = choose(console, 2) ? TXS_ATTACHMENT_OVERWRITES : 0;
    bool is_image = choose(console, 4) == 3;
    if (!target->desc.format)
        return;
    if (txs_describe_format(target->desc.format)->family == TXS_FAMILY_DEPTH_STENCIL)
        draw->depth = target;
    else
        *(is_image ? &draw->image_count : &draw->color_count) = 1;
}

static void draw(struct console *console)
{
    struct txs_stage stages[MAX_STAGES];
    struct txs_texture_desc sampled[MAX_STAGES];
    struct txs_attachment target = {0};
    struct txs_draw draw = {stages, &target, &target, .stage_count = choose(console, MAX_STAGES + 1)};
    for (uint32_t i = 0; i < draw.stage_count; i++) {
        stages[i] = (struct txs_stage){NULL, choose(console, POOL_ENTRIES + 1), TXS_NO_SAMPLER};
        recall_entry(console, stages[i].header_index, &sampled[i]);
    }
    if (choose(console, 2))
        choose_target(console, &draw, &target);
    console_draw(console, &draw, sampled);
}

static void program(struct console *console)
{
    uint32_t words[8] = {0};
    console_accept(console, txs_channel_set_pool(console->channel, TXS_POOL_HEADERS, POOL, POOL_ENTRIES));
    while (console->input_B) {
        uint32_t step = choose(console, 8);
        if (step < 3)
            write_entry(console, words);
        else if (step < 7)
            draw(console);
        else
            console_disturb(console);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_B)
{
    console_play(bytes, size_B, program);
    return 0;
}
