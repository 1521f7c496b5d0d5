// Groups of registers that mean the same in several classes.
#include "gpu/maxwell/engines.h"

enum render_mode {
    RENDER_NEVER,
    RENDER_ALWAYS,
    RENDER_IF_NONZERO,
    RENDER_IF_EQUAL,
    RENDER_IF_NOT_EQUAL,
};

enum render_override {
    OVERRIDE_ALWAYS = 1,
    OVERRIDE_NEVER = 2,
};

#define REDUCTION_FLOAT_ADD 10U

// The console's GPU timer runs at 614.4 MHz.
static uint64_t timestamp(void)
{
    return txs_now_ns() / 625 * 384;
}

struct txs_release txs_decode_release(const struct txs_engine *engine, uint32_t offset_B, bool four_words)
{
    return (struct txs_release){
        .address = txs_round_down(txs_register_address(engine, offset_B), sizeof(uint32_t)),
        .payload = txs_register(engine, offset_B + 8),
        .four_words = four_words,
        .timestamp = four_words ? timestamp() : 0,
    };
}

enum txs_release_op txs_graphics_reduction(uint32_t code)
{
    static const enum txs_release_op ops[] = {TXS_RELEASE_ADD, TXS_RELEASE_MIN, TXS_RELEASE_MAX,
                                              TXS_RELEASE_INC, TXS_RELEASE_DEC, TXS_RELEASE_AND,
                                              TXS_RELEASE_OR,  TXS_RELEASE_XOR};
    return ops[code];
}

enum txs_status txs_host_reduction(const struct txs_maxwell *maxwell, uint32_t code, enum txs_release_op *op)
{
    if (code > TXS_RELEASE_DEC - TXS_RELEASE_MIN && code != REDUCTION_FLOAT_ADD)
        return txs_fail(maxwell->log, TXS_ERR_ARGUMENT, "unknown semaphore reduction %u", code);
    *op = code == REDUCTION_FLOAT_ADD ? TXS_RELEASE_FLOAT_ADD : TXS_RELEASE_MIN + code;
    return TXS_OK;
}

enum txs_status txs_decode_block_linear(const struct txs_maxwell *maxwell, const struct txs_engine *engine,
                                        uint32_t offset_B, struct txs_engine_image *image)
{
    uint32_t block = txs_register(engine, offset_B);
    if (txs_bits(block, 3, 0))
        return txs_fail(maxwell->log, TXS_ERR_LAYOUT, "the block size %#x is not one GOB wide", block);
    image->tiling = TXS_TILING_BLOCK_LINEAR;
    image->block_height_log2 = (uint8_t)txs_bits(block, 7, 4);
    image->block_depth_log2 = (uint8_t)txs_bits(block, 11, 8);
    image->width_el = txs_register(engine, offset_B + 4);
    image->height_el = txs_register(engine, offset_B + 8);
    image->slice = txs_register(engine, offset_B + 16);
    return TXS_OK;
}

void txs_enable_rendering(struct txs_engine *engine, uint32_t offset_B)
{
    txs_set_register(engine, offset_B + 8, RENDER_ALWAYS);
}

enum txs_status txs_is_rendering(struct txs_maxwell *maxwell, const struct txs_engine *engine,
                                 uint32_t offset_B, uint32_t override, bool *is_enabled)
{
    uint32_t mode = txs_bits(txs_register(engine, offset_B + 8), 2, 0);
    if (override == OVERRIDE_ALWAYS || override == OVERRIDE_NEVER)
        mode = override == OVERRIDE_ALWAYS ? RENDER_ALWAYS : RENDER_NEVER;
    *is_enabled = mode != RENDER_NEVER;
    if (mode < RENDER_IF_NONZERO || mode > RENDER_IF_NOT_EQUAL)
        return TXS_OK;

    struct {
        uint64_t value;
        uint64_t timestamp;
    } reports[2] = {0};
    size_t size_B = mode == RENDER_IF_NONZERO ? sizeof reports[0] : sizeof reports;
    TXS_TRY(txs_gpu_read(maxwell->channel, (struct txs_range){txs_register_address(engine, offset_B), size_B},
                         reports));
    *is_enabled = (reports[0].value == reports[1].value) == (mode == RENDER_IF_EQUAL);
    return TXS_OK;
}
