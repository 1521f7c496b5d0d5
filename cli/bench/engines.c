// The engines' rows, which have no target. Each makes one RGBA8 square from another, whose bytes are in guest
// memory or on the GPU.
#include "workshop.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TEXEL_B 4U
#define BLOCK_HEIGHT_LOG2 3U
#define CONSTANT 0x44332211U

// What the destination must hold.
enum result {
    COPIED,
    REVERSED, // The bytes of each texel.
    FILLED,
    DEEPENED, // To ten bits a colour.
    PICKED,   // A quarter of it, from every other texel of the source,
    AVERAGED, // or from each four,
    AVERAGED_SRGB,
};

struct job {
    void (*work)(struct workshop *shop);
    enum result result;
    uint32_t side_px;
    bool on_gpu;
    bool from_pitch;
    bool to_pitch;
};

static const struct job *job_of(const struct workshop *shop)
{
    return shop->job;
}

static struct txs_texture_desc texture(const struct workshop *shop, bool is_source)
{
    const struct job *job = job_of(shop);
    bool is_pitch = is_source ? job->from_pitch : job->to_pitch;
    return (struct txs_texture_desc){
        .address = is_source ? 0 : shop->size_B,
        .format = TXS_FORMAT_R8G8B8A8_UNORM,
        .width_px = job->side_px,
        .height_px = job->side_px,
        .pitch_B = is_pitch ? job->side_px * TEXEL_B : 0,
        .block_height_log2 = is_pitch ? 0 : BLOCK_HEIGHT_LOG2,
    };
}

static struct txs_engine_image image(const struct workshop *shop, bool is_source, uint32_t el_size_B)
{
    struct txs_texture_desc desc = texture(shop, is_source);
    return (struct txs_engine_image){
        .address = desc.address,
        .tiling = desc.pitch_B ? TXS_TILING_PITCH : TXS_TILING_BLOCK_LINEAR,
        .pitch_B = (int32_t)desc.pitch_B,
        .width_el = desc.width_px * TEXEL_B / el_size_B,
        .height_el = desc.height_px,
        .block_height_log2 = desc.block_height_log2,
    };
}

static void copy(struct workshop *shop)
{
    static const struct txs_remap remaps[] = {
        [REVERSED] = {1, 4, 4, .sources = {TXS_REMAP_W, TXS_REMAP_Z, TXS_REMAP_Y, TXS_REMAP_X}},
        [FILLED] = {4, 1, 1, .sources = {TXS_REMAP_CONSTANT_A}, .constants = {CONSTANT}},
    };
    uint32_t el_size_B = job_of(shop)->result == COPIED ? 1 : TEXEL_B;
    struct txs_copy_desc copy = {image(shop, true, el_size_B), image(shop, false, el_size_B),
                                 .remap = remaps[job_of(shop)->result]};
    copy.width_el = copy.to.width_el;
    copy.height_el = copy.to.height_el;
    MUST(shop, txs_copy(shop->machine->channel, &copy));
}

static void upload(struct workshop *shop)
{
    const struct txs_engine_image to = image(shop, false, 1);
    const struct txs_rect rect = {0, 0, to.width_el, to.height_el};
    MUST(shop, txs_upload(shop->machine->channel, &to, &rect, shop->data, to.width_el));
}

static void blit(struct workshop *shop)
{
    const struct job *job = job_of(shop);
    uint32_t scale = job->result >= PICKED ? 2 : 1;
    enum txs_format format =
        job->result == AVERAGED_SRGB ? TXS_FORMAT_R8G8B8A8_SRGB : TXS_FORMAT_R8G8B8A8_UNORM;
    struct txs_blit_desc blit = {
        .from = image(shop, true, TEXEL_B),
        .to = image(shop, false, TEXEL_B),
        .from_format = format,
        .to_format = job->result == DEEPENED ? TXS_FORMAT_A2B10G10R10_UNORM : format,
        .width_el = job->side_px / scale,
        .height_el = job->side_px / scale,
        .bilinear = job->result >= AVERAGED,
    };
    blit.from_x = blit.from_y = blit.bilinear ? TXS_FIXED_ONE : TXS_FIXED_ONE / 2;
    blit.step_x = blit.step_y = scale * TXS_FIXED_ONE;
    for (uint32_t i = 0; i < TEXEL_B && job->result == REVERSED; i++)
        blit.swizzle[i] = (uint8_t)(TXS_SWIZZLE_A - i);
    MUST(shop, txs_blit(shop->machine->channel, &blit));
}

static void clear(struct workshop *shop)
{
    uint32_t side_px = job_of(shop)->side_px;
    struct txs_clear_desc clear = {
        .target.desc = texture(shop, false), .width_px = side_px, .height_px = side_px};
    memcpy(clear.bits, &(uint32_t){CONSTANT}, TEXEL_B);
    MUST(shop, txs_clear(shop->machine->channel, &clear));
}

static void run_methods(struct workshop *shop, struct txs_methods methods)
{
    MUST(shop, txs_maxwell_run(shop->maxwell, &methods));
}

// Offsets and fields are those of NVIDIA's class headers.
#define SEND(shop, engine, offset_B, ...)                                                                    \
    run_methods(shop, (struct txs_methods){engine, offset_B, (uint32_t[]){__VA_ARGS__},                      \
                                           G_N_ELEMENTS(((uint32_t[]){__VA_ARGS__})), 4})

static void copy_by_methods(struct workshop *shop)
{
    const struct txs_engine_image to = image(shop, false, 1);
    SEND(shop, TXS_CLASS_COPY, 0x400, 0, 0, 0, (uint32_t)to.address, to.width_el, 0, to.width_el,
         to.height_el);
    SEND(shop, TXS_CLASS_COPY, 0x70c, BLOCK_HEIGHT_LOG2 << 4, to.width_el, to.height_el, 1, 0, 0);
    SEND(shop, TXS_CLASS_COPY, 0x300, 0x282);
}

static void upload_by_methods(struct workshop *shop)
{
    const struct txs_engine_image to = image(shop, false, 1);
    SEND(shop, TXS_CLASS_INLINE, 0x180, to.width_el, to.height_el, 0, (uint32_t)to.address, 0,
         BLOCK_HEIGHT_LOG2 << 4, to.width_el, to.height_el, 1, 0, 0, 0, 0);
    run_methods(shop, (struct txs_methods){TXS_CLASS_INLINE, 0x1b4, (const void *)shop->data,
                                           (uint32_t)(shop->size_B / sizeof(uint32_t)), 0});
}

static void blit_by_methods(struct workshop *shop)
{
    uint32_t side_px = job_of(shop)->side_px;
    for (uint32_t is_source = 0; is_source < 2; is_source++)
        SEND(shop, TXS_CLASS_2D, is_source ? 0x230 : 0x200, 0xd5, 0, BLOCK_HEIGHT_LOG2 << 4, 1, 0, 0, side_px,
             side_px, 0, (uint32_t)texture(shop, is_source).address);
    SEND(shop, TXS_CLASS_2D, 0x2ac, 3);
    SEND(shop, TXS_CLASS_2D, 0x8b0, 0, 0, side_px, side_px, 0, 1, 0, 1, 0, 0, 0, 0);
}

static void clear_by_methods(struct workshop *shop)
{
    uint32_t side_px = job_of(shop)->side_px;
    SEND(shop, TXS_CLASS_3D, 0x800, 0, (uint32_t)shop->size_B, side_px, side_px, 0xd9,
         BLOCK_HEIGHT_LOG2 << 4);
    SEND(shop, TXS_CLASS_3D, 0xd80, CONSTANT & 0xff, CONSTANT >> 8 & 0xff, CONSTANT >> 16 & 0xff,
         CONSTANT >> 24);
    SEND(shop, TXS_CLASS_3D, 0x19d0, 0x3c);
}

static void prepare(struct workshop *shop)
{
    workshop_store(shop);
    for (uint32_t is_source = 0; is_source < 2 && job_of(shop)->on_gpu; is_source++) {
        struct txs_texture_desc desc = texture(shop, is_source);
        workshop_hand_to_gpu(shop, &desc);
    }
}

static uint32_t deepen(const uint8_t *texel)
{
    uint32_t bits = (texel[3] * 3U + 127) / 255 << 30;
    for (uint32_t i = 0; i < 3; i++)
        bits |= (texel[i] * 1023U + 127) / 255 << 10 * i;
    return bits;
}

static int average(const uint8_t codes[4], bool is_srgb)
{
    double mean = 0;
    for (uint32_t i = 0; i < 4; i++) {
        double value = codes[i] / 255.0;
        if (is_srgb)
            value = value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
        mean += value / 4;
    }
    if (is_srgb)
        mean = mean <= 0.0031308 ? mean * 12.92 : 1.055 * pow(mean, 1 / 2.4) - 0.055;
    return (int)lround(255 * mean);
}

static int expected_byte(const struct workshop *shop, const struct txs_plane *from, uint32_t x_B, uint32_t y)
{
    enum result result = job_of(shop)->result;
    uint32_t byte = x_B % TEXEL_B;
    if (result == FILLED)
        return (uint8_t)(CONSTANT >> 8 * byte);
    if (result == DEEPENED)
        return (uint8_t)(deepen(shop->data + txs_plane_offset_B(from, x_B - byte, y)) >> 8 * byte);
    if (result < PICKED)
        return shop->data[txs_plane_offset_B(from, result == REVERSED ? x_B ^ (TEXEL_B - 1) : x_B, y)];
    uint8_t corners[4];
    for (uint32_t i = 0; i < 4; i++)
        corners[i] = shop->data[txs_plane_offset_B(from, 2 * x_B - byte + i % 2 * TEXEL_B, 2 * y + i / 2)];
    return result == PICKED ? corners[0] : average(corners, result == AVERAGED_SRGB && byte < 3);
}

static void check_result(struct workshop *shop)
{
    const struct job *job = job_of(shop);
    struct txs_layout layouts[2];
    for (uint32_t is_source = 0; is_source < 2; is_source++) {
        struct txs_texture_desc desc = texture(shop, is_source);
        MUST(shop, txs_layout_init(&layouts[is_source], &desc, NULL));
    }
    MUST(shop,
         txs_gpu_read(shop->machine->channel, (struct txs_range){shop->size_B, shop->size_B}, shop->scratch));
    uint32_t side_px = job->result >= PICKED ? job->side_px / 2 : job->side_px;
    for (uint32_t y = 0; y < side_px && !shop->trial->failure; y++) {
        for (uint32_t x_B = 0; x_B < side_px * TEXEL_B; x_B++) {
            int got = shop->scratch[txs_plane_offset_B(&layouts[0].levels[0].plane, x_B, y)];
            if (abs(got - expected_byte(shop, &layouts[1].levels[0].plane, x_B, y)) >
                (job->result >= AVERAGED))
                check(shop->trial, false, "byte %u of row %u is wrong", x_B, y);
        }
    }
}

static void run(struct trial *trial, const void *argument)
{
    const struct job *job = argument;
    struct workshop shop = {.trial = trial,
                            .job = job,
                            .size_B = (uint64_t)job->side_px * job->side_px * TEXEL_B,
                            .prepare = prepare,
                            .work = job->work,
                            .check = check_result};
    workshop_run(&shop);
}

// clang-format off
#define ROW(name, ...) {"other/" name, UNIT_MICROSECONDS, 0, run, &(struct job){__VA_ARGS__}}
// clang-format on
#define ROWS(name, ...)                                                                                      \
    ROW(name "/memory", __VA_ARGS__, .on_gpu = false), ROW(name "/gpu", __VA_ARGS__, .on_gpu = true)

const struct row engine_rows[] = {
    ROWS("copy/pitch", copy, COPIED, 512, .from_pitch = true, .to_pitch = true),
    ROWS("copy/tile", copy, COPIED, 512, .from_pitch = true),
    ROWS("copy/untile", copy, COPIED, 512, .to_pitch = true),
    ROWS("copy/block", copy, COPIED, 512),
    ROWS("copy/remap", copy, REVERSED, 512),
    ROWS("copy/fill", copy, FILLED, 512),
    ROWS("inline", upload, COPIED, 256, .from_pitch = true),
    ROWS("blit/plain", blit, COPIED, 512),
    ROWS("blit/swizzled", blit, REVERSED, 512),
    ROWS("blit/scaled", blit, PICKED, 512),
    ROWS("blit/filtered", blit, AVERAGED, 512),
    ROWS("blit/converted", blit, DEEPENED, 512),
    ROWS("blit/filtered-srgb", blit, AVERAGED_SRGB, 512),
    ROWS("clear", clear, FILLED, 512),
    ROWS("methods/copy", copy_by_methods, COPIED, 64, .from_pitch = true),
    ROWS("methods/inline", upload_by_methods, COPIED, 64, .from_pitch = true),
    ROWS("methods/blit", blit_by_methods, COPIED, 64),
    ROWS("methods/clear", clear_by_methods, FILLED, 64),
    {0},
};
