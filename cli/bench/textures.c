// More rows without a target: textures of each family and shape up to the GPU and down, mapping, and
// start-up.
#include "workshop.h"

#define MAPPED_PAGES 1024U

struct job {
    struct txs_texture_desc desc;
    bool goes_down;
    bool is_scattered;
};

static const struct txs_texture_desc *desc_of(const struct workshop *shop)
{
    return &((const struct job *)shop->job)->desc;
}

// No two neighbours stay together: the number of pages is a power of two.
static uint64_t scattered_address(const struct workshop *shop, uint64_t address)
{
    return address * 37 % shop->size_B;
}

static void scatter(struct workshop *shop)
{
    for (uint64_t at = 0; at < shop->size_B; at += TXS_GUEST_PAGE_B)
        MUST(shop, txs_space_map(shop->machine->space, (struct txs_range){at, TXS_GUEST_PAGE_B},
                                 scattered_address(shop, at), TXS_KIND_BLOCK_LINEAR));
}

static void prepare(struct workshop *shop)
{
    const struct job *job = shop->job;
    if (job->is_scattered)
        scatter(shop);
    workshop_store(shop);
    if (job->goes_down)
        workshop_hand_to_gpu(shop, &job->desc);
}

static void go_up(struct workshop *shop)
{
    workshop_sample(shop, desc_of(shop));
}

static void go_down(struct workshop *shop)
{
    MUST(shop, txs_cache_flush_all(shop->machine->cache));
}

// Compressed textures never come down, so only their upload is counted.
static void check_round_trip(struct workshop *shop)
{
    bool is_compressed = txs_describe_format(desc_of(shop)->format)->block_width_px > 1;
    enum txs_counter moved = is_compressed ? TXS_COUNT_UPLOADED_B : TXS_COUNT_WRITTEN_BACK_B;
    if (!is_compressed && shop->work == go_up) {
        workshop_hand_to_gpu(shop, desc_of(shop));
        go_down(shop);
    }
    check(shop->trial, txs_cache_counter(shop->machine->cache, moved), "no bytes moved");
    MUST(shop, txs_gpu_read(shop->machine->channel, (struct txs_range){0, shop->size_B}, shop->scratch));
    check_bytes(shop->trial, shop->scratch, shop->data, shop->size_B, "guest memory");
}

static void run_transfer(struct trial *trial, const void *argument)
{
    const struct job *job = argument;
    struct txs_layout layout;
    if (check_status(trial, txs_layout_init(&layout, &job->desc, NULL), "the layout"))
        workshop_run(&(struct workshop){.trial = trial,
                                        .job = job,
                                        .size_B = layout.size_B,
                                        .prepare = prepare,
                                        .work = job->goes_down ? go_down : go_up,
                                        .check = check_round_trip});
}

static void unmap_pages(struct workshop *shop)
{
    for (uint64_t at = 0; at < shop->size_B; at += TXS_GUEST_PAGE_B)
        MUST(shop, txs_space_unmap(shop->machine->space,
                                   (struct txs_range){scattered_address(shop, at), TXS_GUEST_PAGE_B}));
}

static void check_mapping(struct workshop *shop)
{
    for (uint64_t at = 0; at < shop->size_B; at += TXS_GUEST_PAGE_B) {
        struct txs_range backing;
        bool is_mapped = txs_space_lookup(shop->machine->space, at, &backing, NULL) == TXS_OK;
        check(shop->trial,
              shop->work == scatter ? is_mapped && backing.address == scattered_address(shop, at)
                                    : !is_mapped,
              "a page has the wrong mapping");
    }
}

static void run_mapping(struct trial *trial, const void *maps)
{
    workshop_run(&(struct workshop){.trial = trial,
                                    .size_B = (uint64_t)MAPPED_PAGES * TXS_GUEST_PAGE_B,
                                    .prepare = *(const bool *)maps ? unmap_pages : scatter,
                                    .work = *(const bool *)maps ? scatter : unmap_pages,
                                    .check = check_mapping});
    trial->value /= MAPPED_PAGES;
}

// Both are timed once, after the driver has made a backend before.
static void run_backend_start(struct trial *trial, const void *unused)
{
    (void)unused;
    struct txs_gl *gl = NULL;
    double start_ns = now_ns();
    check_status(trial, txs_gl_create(&(struct txs_gl_params){0}, &gl), "the backend");
    trial->value = (now_ns() - start_ns) / 1000;
    txs_gl_destroy(&gl);
}

static void run_machine_start(struct trial *trial, const void *unused)
{
    (void)unused;
    struct machine *machine = NULL;
    const struct machine_params params = {.size_B = UINT64_C(4) << 30};
    double start_ns = now_ns();
    check_status(trial, machine_create(trial->host, &params, &machine), "the machine");
    trial->value = (now_ns() - start_ns) / 1000;
    machine_destroy(&machine);
}

// clang-format off
#define TEXTURE(name, width, height, ...) \
    {.format = TXS_FORMAT_##name, .width_px = (width), .height_px = (height), __VA_ARGS__}
#define SQUARE(name) TEXTURE(name, 1024, 1024, .block_height_log2 = 4)
#define UP(name, ...) {"other/up/" name, UNIT_MICROSECONDS, 0, run_transfer, &(struct job){__VA_ARGS__, .goes_down = false}}
#define DOWN(name, ...) {"other/down/" name, UNIT_MICROSECONDS, 0, run_transfer, &(struct job){__VA_ARGS__, .goes_down = true}}
// clang-format on
#define BOTH(name, ...) UP(name, __VA_ARGS__), DOWN(name, __VA_ARGS__)

const struct row texture_rows[] = {
    BOTH("r8", SQUARE(R8_UNORM)),
    BOTH("r4g4", SQUARE(R4G4_UNORM)),
    BOTH("r5g6b5", SQUARE(R5G6B5_UNORM)),
    BOTH("rgba8", SQUARE(R8G8B8A8_UNORM)),
    BOTH("r11g11b10", SQUARE(B10G11R11_UFLOAT)),
    BOTH("rgba16f", SQUARE(R16G16B16A16_SFLOAT)),
    BOTH("rgba32f", SQUARE(R32G32B32A32_SFLOAT)),
    BOTH("d16", SQUARE(D16_UNORM)),
    BOTH("d24s8", SQUARE(D24_UNORM_S8_UINT)),
    BOTH("d32", SQUARE(D32_SFLOAT)),
    BOTH("d32s8", SQUARE(D32_SFLOAT_S8_UINT)),
    UP("bc1", SQUARE(BC1_RGBA_UNORM)),
    UP("bc7", SQUARE(BC7_UNORM)),
    UP("etc2", SQUARE(ETC2_R8G8B8A8_UNORM)),
    // All but the last two hold about a million texels at their first level.
    BOTH("pitch", TEXTURE(R8G8B8A8_UNORM, 1024, 1024, .pitch_B = 4096)),
    BOTH("scattered", SQUARE(R8G8B8A8_UNORM), .is_scattered = true),
    BOTH("4-samples", TEXTURE(R8G8B8A8_UNORM, 512, 512, .samples = 4, .block_height_log2 = 4)),
    BOTH("mips", TEXTURE(R8G8B8A8_UNORM, 1024, 1024, .levels = 11, .block_height_log2 = 4)),
    BOTH("3d",
         TEXTURE(R8G8B8A8_UNORM, 128, 128, .target = TXS_TARGET_3D, .depth_px = 64, .block_depth_log2 = 4)),
    UP("3d-bc1",
       TEXTURE(BC1_RGBA_UNORM, 128, 128, .target = TXS_TARGET_3D, .depth_px = 64, .block_depth_log2 = 4)),
    BOTH("cubes", TEXTURE(R8G8B8A8_UNORM, 128, 128, .target = TXS_TARGET_CUBE_ARRAY, .layers = 66,
                          .levels = 8, .block_height_log2 = 4)),
    BOTH("tiny", TEXTURE(R8G8B8A8_UNORM, 1, 1, .levels = 1)),
    BOTH("huge", TEXTURE(R8G8B8A8_UNORM, 4096, 4096, .block_height_log2 = 4)),
    {"other/map-a-page", UNIT_MICROSECONDS, 0, run_mapping, &(bool){true}},
    {"other/unmap-a-page", UNIT_MICROSECONDS, 0, run_mapping, &(bool){false}},
    {"other/start/backend", UNIT_MICROSECONDS, 0, run_backend_start, NULL},
    {"other/start/4gib-machine", UNIT_MICROSECONDS, 0, run_machine_start, NULL},
    {0},
};
