#include "host.h"

struct host *host;
struct machine *machine;
struct txs_maxwell *maxwell;
GString *tape;
char latest_message[512];
uint32_t message_count;

struct txs_range cached_range;
uint8_t cached_bytes[IMAGE_B];
uint32_t cached_buffer;

static void keep_message(void *user, enum txs_status id, const char *message)
{
    (void)user;
    (void)id;
    message_count++;
    g_strlcpy(latest_message, message, sizeof latest_message);
}

static bool make_current(void *user, struct txs_range range, struct txs_host_buffer *source)
{
    (void)user;
    struct txs_range part = txs_range_intersect(range, cached_range);
    uint64_t offset_B = part.address - cached_range.address;
    *source = (struct txs_host_buffer){TXS_HOST_BUFFER | cached_buffer, .offset_B = offset_B};
    if (part.size_B && !cached_buffer)
        memcpy(machine->guest + part.address, cached_bytes + offset_B, part.size_B);
    return part.size_B && cached_buffer;
}

void open_machine(bool has_buffer_cache)
{
    if (host_open(&(struct host_params){0}, &host) != TXS_OK)
        cr_skip_test("no OpenGL 4.5 driver");
    const struct machine_params params = {
        .size_B = MEMORY_B,
        .explicit_access = has_buffer_cache,
        .cache = {.log = {keep_message}, .callbacks.make_current = has_buffer_cache ? make_current : NULL},
    };
    OK(machine_create(host, &params, &machine));
    OK(txs_space_map(machine->space, (struct txs_range){REF_BASE, MEMORY_B}, 0, TXS_KIND_BLOCK_LINEAR));
}

static void close_machine(void)
{
    txs_maxwell_destroy(&maxwell);
    machine_destroy(&machine);
    host_close(&host);
    if (tape)
        g_string_free(tape, true);
    leave_scratch_folder();
}

TestSuite(recording, .init = enter_scratch_folder, .fini = close_machine);

void start(bool has_buffer_cache)
{
    open_machine(has_buffer_cache);
    tape = start_tape(machine->cache);
}

void start_with_pixels(bool has_buffer_cache)
{
    start(has_buffer_cache);
    OK(txs_record_pixels(machine->cache, TXS_ALL_FRAMES));
}

const char *stop_and_replay(void)
{
    OK(txs_record_stop(machine->cache));
    return replay_tape(0, tape, "");
}

void assert_checks_all(const char *output)
{
    cr_assert(strstr(output, "checked") && !strstr(output, "not checked"), "%s", output);
}

uint32_t count(enum txs_record_kind kind)
{
    return count_records(tape, kind, 0);
}

uint32_t count_unknown(enum txs_record_kind kind)
{
    return count_records(tape, kind, TXS_RECORD_UNKNOWN);
}

const char *replay_tampered(enum txs_record_kind kind, size_t offset_B, uint8_t mask)
{
    g_autoptr(GString) tampered = tamper(tape, kind, offset_B, mask);
    return replay_tape(1, tampered, "");
}

uint8_t *seeded(uint64_t size_B, uint64_t seed)
{
    uint8_t *bytes = g_malloc(size_B);
    trace_seed_bytes(bytes, size_B, seed);
    return bytes;
}

void store(uint64_t at, uint64_t size_B, uint64_t seed)
{
    g_autofree uint8_t *bytes = seeded(size_B, seed);
    OK(machine_store(machine, (struct txs_range){at, size_B}, bytes));
}

void assert_loads(uint64_t at, uint64_t size_B, uint64_t seed)
{
    g_autofree uint8_t *expected = seeded(size_B, seed);
    g_autofree uint8_t *found = g_malloc(size_B);
    OK(machine_load(machine, (struct txs_range){at, size_B}, found));
    cr_assert_arr_eq(found, expected, size_B);
}

void gpu_read(struct txs_channel *channel, uint64_t at, uint64_t size_B)
{
    g_autofree uint8_t *bytes = g_malloc(size_B);
    OK(txs_gpu_read(channel, (struct txs_range){REF_BASE + at, size_B}, bytes));
}

struct txs_texture_desc image(uint64_t at, uint32_t side_px)
{
    return (struct txs_texture_desc){REF_BASE + at, TXS_FORMAT_R8G8B8A8_UNORM, .width_px = side_px,
                                     .height_px = side_px, .pitch_B = 4 * side_px};
}

void draw(struct txs_texture_desc desc, struct texel_rect rect, uint64_t seed)
{
    const struct txs_attachment target = {desc};
    const struct txs_bindings *bound;
    g_autofree uint8_t *texels = seeded(4UL * rect.width_el * rect.height_el, seed);
    OK(txs_prepare_draw(machine->channel, &(struct txs_draw){.colors = &target, .color_count = 1}, &bound));
    OK(host_draw(host, bound->colors, rect, texels));
}

void draw_all(uint64_t at, uint32_t side_px, uint64_t seed)
{
    draw(image(at, side_px), (struct texel_rect){.width_el = side_px, .height_el = side_px}, seed);
}

void sample(uint64_t at)
{
    const struct txs_texture_desc desc = image(at, SIDE_PX);
    const struct txs_stage stage = {&desc, .sampler_index = TXS_NO_SAMPLER};
    const struct txs_bindings *bound;
    OK(txs_prepare_draw(machine->channel, &(struct txs_draw){&stage, .stage_count = 1}, &bound));
}

void play_a_frame(uint64_t seed)
{
    store(IMAGE_B, IMAGE_B, seed);
    sample(IMAGE_B);
    draw_all(0, SIDE_PX, seed + 1);
    OK(txs_syncpoint_increment(machine->cache, 3));
    assert_loads(0, IMAGE_B, seed + 1);
    OK(txs_cache_end_frame(machine->cache));
}

enum txs_status send_values(enum txs_maxwell_class engine, uint32_t offset_B, const uint32_t *values,
                            uint32_t value_count)
{
    if (!maxwell)
        OK(txs_maxwell_create(machine->channel, &maxwell));
    return txs_maxwell_run(maxwell, &(struct txs_methods){engine, offset_B, values, value_count, 4});
}

void store_header(uint64_t at, uint32_t texture_at)
{
    const uint32_t header[8] = {0x7012491d, texture_at, 0x00600000 | REF_BASE >> 32,
                                0,          0x00800001, 0x80000000};
    OK(machine_store(machine, (struct txs_range){at, sizeof header}, header));
}
