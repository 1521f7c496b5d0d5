#include "console.h"

uint32_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*state >> 32);
}

void fill_random(uint64_t *state, void *bytes, size_t size_B)
{
    for (size_t i = 0; i < size_B; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)(next_random(state) >> 24);
}

struct host *open_host(void)
{
    struct host *host = NULL;
    const char *routes = getenv("TEXSYNC_TEST_ROUTES");
    const struct host_params params = {.routes = routes ? routes : "device-route,no-compressed-destinations"};
    if (host_open(&params, &host) != TXS_OK)
        cr_skip_test("no OpenGL 4.5 driver");
    return host;
}

uint32_t tiled_offset(struct blocks blocks, uint32_t x_B, uint32_t y_el, uint32_t z)
{
    uint32_t rows = 8U << blocks.height_log2;
    uint32_t depth = 1U << blocks.depth_log2;
    uint32_t across = (blocks.width_B + 63) / 64;
    uint32_t down = (blocks.height_el + rows - 1) / rows;
    uint32_t block = (z / depth * down + y_el / rows) * across + x_B / 64;
    uint32_t gob = (block * depth + z % depth) * (rows / 8) + y_el % rows / 8;
    return gob * 512 + x_B % 64 / 32 * 256 + y_el % 8 / 2 * 64 + x_B % 32 / 16 * 32 + y_el % 2 * 16 +
           x_B % 16;
}

uint32_t image_offset(uint32_t x_B, uint32_t y_el)
{
    return tiled_offset((struct blocks){IMAGE_ROW_B, IMAGE_EL, IMAGE_BLOCK_LOG2, 0}, x_B, y_el, 0);
}

uint8_t *texel(struct console *console, uint32_t image_B, uint32_t x_el, uint32_t y_el)
{
    return console->flat + image_B + image_offset(4 * x_el, y_el);
}

struct txs_texture_desc image_desc(uint32_t offset_B)
{
    return (struct txs_texture_desc){.address = BASE + offset_B,
                                     .format = TXS_FORMAT_R8G8B8A8_UNORM,
                                     .width_px = IMAGE_EL,
                                     .height_px = IMAGE_EL,
                                     .block_height_log2 = IMAGE_BLOCK_LOG2};
}

struct txs_engine_image tiled_image(uint32_t offset_B, uint32_t width_el)
{
    return (struct txs_engine_image){.address = BASE + offset_B,
                                     .tiling = TXS_TILING_BLOCK_LINEAR,
                                     .width_el = width_el,
                                     .height_el = IMAGE_EL,
                                     .block_height_log2 = IMAGE_BLOCK_LOG2};
}

struct txs_engine_image pitch_image(uint32_t offset_B, int32_t pitch_B)
{
    return (struct txs_engine_image){
        .address = BASE + offset_B, .pitch_B = pitch_B, .width_el = IMAGE_EL, .height_el = IMAGE_EL};
}

static const struct texel_rect whole_image = {.width_el = IMAGE_EL, .height_el = IMAGE_EL};

static void draw_image(struct console *console, uint32_t offset_B, uint64_t *seed)
{
    uint8_t rows[IMAGE_B];
    fill_random(seed, rows, sizeof rows);
    for (uint32_t i = 0; i < IMAGE_B; i++)
        console->flat[offset_B + image_offset(i % IMAGE_ROW_B, i / IMAGE_ROW_B)] = rows[i];
    if (console->path == PATH_MEMORY) {
        guest_store(console, offset_B, console->flat + offset_B, IMAGE_B);
        return;
    }
    struct txs_attachment target = {.desc = image_desc(offset_B)};
    const struct txs_bindings *bindings;
    cr_assert_eq(txs_prepare_draw(console->channel, &(struct txs_draw){.colors = &target, .color_count = 1},
                                  &bindings),
                 TXS_OK);
    cr_assert_eq(host_draw(console->host, &bindings->colors[0], whole_image, rows), TXS_OK);
}

void expect_sampled(struct console *console, uint32_t offset_B)
{
    struct txs_texture_desc desc = image_desc(offset_B);
    struct txs_stage stage = {&desc, .sampler_index = TXS_NO_SAMPLER};
    const struct txs_bindings *bindings;
    uint8_t rows[IMAGE_B];
    cr_assert_eq(
        txs_prepare_draw(console->channel, &(struct txs_draw){.stages = &stage, .stage_count = 1}, &bindings),
        TXS_OK);
    cr_assert_eq(host_sample(console->host, bindings->textures[0], whole_image, rows), TXS_OK);
    for (uint32_t i = 0; i < IMAGE_B; i++)
        if (rows[i] != console->flat[offset_B + image_offset(i % IMAGE_ROW_B, i / IMAGE_ROW_B)])
            cr_assert_fail("path %d: byte %u of row %u samples wrong", console->path, i % IMAGE_ROW_B,
                           i / IMAGE_ROW_B);
}

struct access {
    struct machine *machine;
    struct txs_range range;
    uint8_t *bytes;
    bool stores;
    enum txs_status status;
};

static void run_access(void *user)
{
    struct access *access = user;
    access->status = access->stores ? machine_store(access->machine, access->range, access->bytes)
                                    : machine_load(access->machine, access->range, access->bytes);
}

static void access_as_guest(struct console *console, struct access access)
{
    cr_assert_eq(txs_signal(console->machine->cache, NULL), TXS_OK);
    access.machine = console->machine;
    machine_run_guest(console->machine, run_access, &access);
    cr_assert_eq(access.status, TXS_OK);
}

void guest_store(struct console *console, uint32_t offset_B, const void *bytes, size_t size_B)
{
    memmove(console->flat + offset_B, bytes, size_B);
    access_as_guest(console, (struct access){.range = {offset_B, size_B}, console->flat + offset_B, true});
}

void expect_memory(struct console *console)
{
    static uint8_t loaded[MEMORY_B];
    access_as_guest(console, (struct access){.range = {0, MEMORY_B}, loaded});
    for (uint32_t i = 0; i < MEMORY_B; i++)
        if (loaded[i] != console->flat[i])
            cr_assert_fail("path %d: the byte at %#x is %#x, not %#x", console->path, i, loaded[i],
                           console->flat[i]);
}

void expect_refusal(struct console *console, enum txs_status status, enum txs_status expected)
{
    cr_assert_eq(status, expected, "%s, not %s", txs_status_text(status), txs_status_text(expected));
    cr_assert_eq(console->logged, expected);
    console->logged = TXS_OK;
}

uint64_t counter(const struct console *console, enum txs_counter which)
{
    return txs_cache_counter(console->machine->cache, which);
}

enum txs_status run_methods(struct console *console, struct txs_methods methods)
{
    return txs_maxwell_run(console->maxwell, &methods);
}

static void remember(void *user, enum txs_status id, const char *message)
{
    struct console *console = user;
    console->logged = id;
    cr_log_info("%s", message);
}

static void start(struct console *console)
{
    struct machine_params params = {
        .size_B = MEMORY_B,
        .cache.disabled_shortcuts = console->path == PATH_READBACK ? TXS_SHORTCUT_ALL : 0,
        .cache.log = {remember, console},
    };
    cr_assert_eq(machine_create(console->host, &params, &console->machine), TXS_OK);
    struct txs_space *space = console->machine->space;
    console->channel = console->machine->channel;
    console->logged = TXS_OK;
    cr_assert_eq(txs_maxwell_create(console->channel, &console->maxwell), TXS_OK);
    cr_assert_eq(txs_space_map(space, (struct txs_range){BASE, MEMORY_B}, 0, TXS_KIND_BLOCK_LINEAR), TXS_OK);
    cr_assert_eq(txs_space_map(space, (struct txs_range){PITCH_BASE, MEMORY_B}, 0, TXS_KIND_PITCH), TXS_OK);

    uint64_t seed = 1;
    fill_random(&seed, console->flat, MEMORY_B);
    guest_store(console, 0, console->flat, MEMORY_B);
    draw_image(console, FROM, &seed);
    draw_image(console, TO, &seed);
}

static void run_from(enum path first, void (*scenario)(struct console *console))
{
    static struct console console;
    console.host = open_host();
    for (console.path = first; console.path < PATH_COUNT; console.path++) {
        start(&console);
        scenario(&console);
        cr_assert_eq(console.logged, TXS_OK, "an unexpected message: %s", txs_status_text(console.logged));
        expect_sampled(&console, TO);
        expect_memory(&console);
        txs_maxwell_destroy(&console.maxwell);
        machine_destroy(&console.machine);
    }
    host_close(&console.host);
}

void on_each_path(void (*scenario)(struct console *console))
{
    run_from(PATH_MEMORY, scenario);
}

void on_one_console(void (*scenario)(struct console *console))
{
    run_from(PATH_DEVICE, scenario);
}
