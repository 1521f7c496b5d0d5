#include "console.h"

#include <inttypes.h>
#include <string.h>

// Every ninth page of guest memory, the first and the last too, is never mapped and must never change.
#define PAGES_PER_GUARD 8U
#define MEMORY_PAGES (WINDOW_PAGES + WINDOW_PAGES / PAGES_PER_GUARD + 1)
#define MEMORY_B (MEMORY_PAGES * TXS_GUEST_PAGE_B)
#define MAX_ACCESS_B 8192U
#define MAX_STORAGES_B (4 * TXS_MIB)

static uint32_t next_byte(struct console *console)
{
    if (!console->input_B)
        return 0;
    console->input_B--;
    return *console->input++;
}

uint32_t choose(struct console *console, uint32_t count)
{
    uint32_t value = 0;
    for (uint32_t rest = count - 1; rest; rest >>= 8)
        value = value << 8 | next_byte(console);
    return value % count;
}

uint32_t choose_word(struct console *console)
{
    uint32_t low = choose(console, 1 << 16);
    return choose(console, 1 << 16) << 16 | low;
}

uint32_t choose_junk(struct console *console)
{
    uint32_t kind = choose(console, 4);
    if (kind < 2)
        return kind ? choose(console, 256) : -choose(console, 256);
    return kind == 2 ? (1U << choose(console, 32)) - choose(console, 2) : choose_word(console);
}

uint64_t choose_address(struct console *console, uint32_t alignment_B)
{
    uint64_t page =
        WINDOW - TXS_GUEST_PAGE_B + (uint64_t)choose(console, WINDOW_PAGES + 2) * TXS_GUEST_PAGE_B;
    return choose(console, 2) ? page + txs_round_down(choose(console, TXS_GUEST_PAGE_B), alignment_B) : page;
}

// Records bytes in the first run. Returns those of the first run in the second, unless the tape is void.
static const void *pass_tape(struct tape *tape, const void *bytes, size_t size_B)
{
    if (tape->is_void)
        return NULL;
    if (!tape->is_playing) {
        fwrite(bytes, 1, size_B, tape->recorder);
        return NULL;
    }
    DEMAND(size_B <= tape->size_B - tape->played_B, "the second run sees more than the first");
    tape->played_B += size_B;
    return tape->bytes + tape->played_B - size_B;
}

static void observe(struct console *console, const char *what, const void *bytes, size_t size_B)
{
    const void *expected = pass_tape(console->tape, bytes, size_B);
    if (expected)
        verdict_compare(&console->verdict, what, bytes, expected, size_B, TXS_GUEST_PAGE_B);
}

bool console_accept(struct console *console, enum txs_status status)
{
    DEMAND(!console->verdict.failed, "%s", console->verdict.message);
    DEMAND(status < TXS_ERR_BACKEND && status != TXS_ERR_HANDLE, "%s", txs_status_text(status));
    console->tape->is_void |= status == TXS_ERR_NO_MEMORY || status == TXS_ERR_NO_GPU_MEMORY;
    observe(console, "a status", &status, sizeof status);
    return status == TXS_OK;
}

bool console_recall(struct console *console, struct txs_range range, void *bytes)
{
    struct tape *tape = console->tape;
    if (!txs_range_fits(range, TXS_SPACE_B))
        return false;
    if (!tape->is_playing)
        tape->is_void |= txs_gpu_read(console->channel, range, bytes) != TXS_OK;
    const void *recorded = pass_tape(tape, bytes, range.size_B);
    if (recorded)
        memcpy(bytes, recorded, range.size_B);
    return !tape->is_void;
}

// The guest never races.
static enum ref_manner prepare_access(struct console *console)
{
    console_accept(console, txs_signal(console->cache, NULL));
    return choose(console, REF_MANNER_COUNT);
}

void console_write(struct console *console, struct txs_range range, const void *bytes)
{
    struct txs_range backing;
    if (choose(console, 2) || txs_space_lookup(console->space, range.address, &backing, NULL) != TXS_OK) {
        console_accept(console, txs_gpu_write(console->channel, range, bytes));
        return;
    }
    backing.size_B = txs_min64(backing.size_B, range.size_B);
    console_accept(console, guest_store(&console->guest, backing, prepare_access(console), bytes));
}

static void access_memory(struct console *console)
{
    uint8_t bytes[MAX_ACCESS_B];
    struct txs_range range = {choose_address(console, 1)};
    range.size_B = 1 + choose(console, choose(console, 2) ? MAX_ACCESS_B : 64);
    uint32_t kind = choose(console, 4);
    enum txs_status status;
    if (kind < 2) {
        ref_fill(bytes, range.size_B, console->input_B);
        console_write(console, range, bytes);
        return;
    }
    if (kind == 2) {
        status = txs_gpu_read(console->channel, range, bytes);
    } else {
        range.address %= MEMORY_B - range.size_B;
        status = guest_load(&console->guest, range, prepare_access(console), bytes);
    }
    if (console_accept(console, status))
        observe(console, "a read", bytes, range.size_B);
}

static void map_page(struct console *console, uint32_t page, enum txs_page_kind kind)
{
    struct txs_range range = {WINDOW + (uint64_t)page * TXS_GUEST_PAGE_B, TXS_GUEST_PAGE_B};
    uint64_t backing = console->backing_pages[page];
    backing += 1 + backing / PAGES_PER_GUARD;
    console_accept(console, txs_space_map(console->space, range, backing * TXS_GUEST_PAGE_B, kind));
}

// Makes holes, swaps pages, or now and then maps them twice.
static void remap(struct console *console)
{
    uint32_t first = choose(console, WINDOW_PAGES), other = choose(console, WINDOW_PAGES);
    uint32_t count = 1 + choose(console, 8), kind = choose(console, 16);
    if (kind < 5) {
        struct txs_range range = {WINDOW + (uint64_t)first * TXS_GUEST_PAGE_B,
                                  (uint64_t)count * TXS_GUEST_PAGE_B};
        console_accept(console, txs_space_unmap(console->space, range));
        return;
    }
    bool maps_twice = kind == 15;
    console->tape->is_void |= maps_twice;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t a = (first + i) % WINDOW_PAGES, b = (other + i) % WINDOW_PAGES;
        uint32_t backing = console->backing_pages[a];
        console->backing_pages[a] = console->backing_pages[b];
        if (!maps_twice)
            console->backing_pages[b] = backing;
        map_page(console, a, kind % 2);
        map_page(console, b, kind % 2);
    }
}

void console_disturb(struct console *console)
{
    switch (choose(console, 10)) {
    case 0:
    case 1:
        remap(console);
        break;
    case 2:
        console_accept(console, txs_syncpoint_increment(console->cache, 0));
        break;
    case 3:
        console_accept(console, txs_cache_end_frame(console->cache));
        break;
    case 4:
        console_accept(console, txs_cache_set_budget(console->cache, 1024 * (uint64_t)choose(console, 256)));
        break;
    default:
        access_memory(console);
    }
}

static enum txs_status create_modest_buffer(void *user, enum txs_queue queue, txs_object id,
                                            enum txs_buffer_kind kind, uint64_t size_B, void **mapping)
{
    const struct gpu *gpu = user;
    return size_B > MAX_BUFFER_B ? TXS_ERR_NO_GPU_MEMORY
                                 : gpu->backend.ops.create_buffer(user, queue, id, kind, size_B, mapping);
}

// The fake unrolls a source whose rows overlap.
static enum txs_status resample_modestly(void *user, const struct txs_buffer_place *to,
                                         const struct txs_buffer_place *from,
                                         const struct txs_resample *resample)
{
    const struct gpu *gpu = user;
    uint64_t size_B = (uint64_t)resample->from_width_el * resample->from_height_el * resample->from_el_size_B;
    return size_B > MAX_BUFFER_B ? TXS_ERR_NO_GPU_MEMORY
                                 : gpu->backend.ops.resample(user, to, from, resample);
}

static void check_message(void *user, enum txs_status id, const char *message)
{
    (void)user;
    DEMAND(id != TXS_OK && *message, "an empty message");
    if (getenv("FUZZ_VERBOSE"))
        fprintf(stderr, "%s\n", message);
}

static const uint8_t *first_memory(void)
{
    static uint8_t *bytes;
    if (!bytes)
        ref_fill(bytes = ref_alloc(MEMORY_B), MEMORY_B, 1);
    return bytes;
}

static void open_console(struct console *console)
{
    struct fake_params fake = {.decodes = choose(console, 2), .limit_B = MAX_STORAGES_B};
    fake.seed = choose(console, 4);
    fake.device_route = choose(console, 4);
    bool has_worker = choose(console, 8) == 7 && console->tape->is_playing;
    uint32_t disabled = choose(console, 2) ? choose(console, TXS_SHORTCUT_ALL + 1) : 0;
    console->fake = fake_open(&fake, has_worker, &console->verdict);
    struct txs_backend backend = fake_gpu(console->fake)->backend;
    backend.ops.create_buffer = create_modest_buffer;
    backend.ops.resample = resample_modestly;

    const struct txs_log log = {check_message, NULL};
    console_accept(console,
                   guest_open(&console->guest, (struct txs_memory_params){.size_B = MEMORY_B, .log = log},
                              false, &console->verdict));
    memcpy(console->guest.bytes, first_memory(), MEMORY_B);
    struct txs_cache_params params = {
        .disabled_shortcuts = console->tape->is_playing ? disabled : TXS_SHORTCUT_ALL,
        .memory = console->guest.memory,
        .backend = &backend,
        .tiling_threads = 1,
        .log = log,
    };
    console_accept(console, txs_cache_create(&params, &console->cache));
    console_accept(console, txs_space_create(console->guest.memory, &console->space));
    console_accept(console, txs_channel_create(console->cache, console->space, &console->channel));
    for (uint32_t page = 0; page < WINDOW_PAGES; page++) {
        console->backing_pages[page] = page;
        map_page(console, page, TXS_KIND_BLOCK_LINEAR);
    }
}

static void close_console(struct console *console)
{
    if (console_accept(console, txs_cache_flush_all(console->cache)))
        observe(console, "flushed memory", console->guest.bytes, MEMORY_B);
    for (uint64_t at = 0; at < MEMORY_B; at += (uint64_t)(PAGES_PER_GUARD + 1) * TXS_GUEST_PAGE_B)
        DEMAND(!memcmp(console->guest.bytes + at, first_memory() + at, TXS_GUEST_PAGE_B),
               "the page at %#" PRIx64 " has changed, and was never mapped", at);
    txs_channel_destroy(&console->channel);
    txs_space_destroy(&console->space);
    txs_cache_destroy(&console->cache);
    fake_gpu(console->fake)->close(fake_gpu(console->fake));
    guest_close(&console->guest);
    DEMAND(!console->verdict.failed, "%s", console->verdict.message);
}

static void run(struct console console, void (*program)(struct console *console))
{
    open_console(&console);
    program(&console);
    close_console(&console);
}

void console_play(const uint8_t *input, size_t size_B, void (*program)(struct console *console))
{
    // One tape serves all inputs, so that it need not grow again for each.
    static struct tape tape;
    if (!tape.recorder)
        tape.recorder = open_memstream(&tape.bytes, &tape.size_B);
    rewind(tape.recorder);
    tape.played_B = 0;
    tape.is_playing = tape.is_void = false;

    const struct console console = {input, size_B, &tape};
    run(console, program);
    fflush(tape.recorder);
    tape.is_playing = true;
    run(console, program);
}
