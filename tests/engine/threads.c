// Guest threads against the GPU thread: first in forced interleavings, then at random.
#include "scene.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ONE_PAGE pitch_rgba8(0, 32, 32)

// A guest thread that loads the first page.
struct reader {
    struct runner *thread;
    uint8_t bytes[PAGE_B];
    enum txs_status status;
};

static void read_page(void *user)
{
    struct reader *reader = user;
    reader->status = guest_load(&rig.guest, bytes_at(0, PAGE_B), REF_BY_FAULT, reader->bytes);
}

static void start_reading(struct reader *reader)
{
    rig.guest.is_alone = false;
    reader->thread = runner_create();
    runner_post(reader->thread, read_page, reader);
}

// Leaves a reader's flush just after one of the worker's calls: with its download issued, or with its bytes
// landed and not yet written to memory.
static void hold_a_flush(struct reader *reader, enum call after)
{
    draw(ONE_PAGE);
    signal_guest();
    fake_close_gate(rig.fake, after, TXS_QUEUE_WORKER);
    start_reading(reader);
    fake_await_gate(rig.fake);
}

static void release_flush(struct reader *reader)
{
    fake_open_gate(rig.fake);
    runner_destroy(reader->thread);
    ASSERT_OK(reader->status);
}

SCENE(threads, a_redraw_as_a_flush_ends_is_not_lost)
{
    static struct reader readers[2];
    uint8_t first[PAGE_B];
    hold_a_flush(&readers[0], CALL_FINISH);
    start_reading(&readers[1]);
    memcpy(first, rig.model.memory.bytes, PAGE_B);
    draw(ONE_PAGE);
    signal_guest();
    for (size_t i = 0; i < REF_LENGTH(readers); i++) {
        release_flush(&readers[i]);
        cr_assert(!memcmp(readers[i].bytes, first, PAGE_B) ||
                  !memcmp(readers[i].bytes, rig.model.memory.bytes, PAGE_B));
    }
    guest_reads(span(ONE_PAGE));
}

SCENE(threads, an_unsignalled_redraw_during_a_flush_keeps_its_bytes)
{
    static struct reader reader;
    hold_a_flush(&reader, CALL_FINISH);
    draw_to(corner(ONE_PAGE));
    release_flush(&reader);
    check_all_memory();
}

SCENE(threads, a_flush_spares_bytes_that_were_taken_meanwhile)
{
    static struct reader reader;
    hold_a_flush(&reader, CALL_FINISH);
    gpu_writes(bytes_at(100, 200));
    RUN(REF_GUEST_WRITE, REF_BY_INVALIDATE, {1000, 24});
    draw(texture(2048, TXS_FORMAT_R8_UNORM, 64, 8));
    release_flush(&reader);
    sample(ONE_PAGE);
    check_all_memory();
}

SCENE(threads, a_storage_is_pinned_while_it_is_flushed)
{
    static struct reader reader;
    hold_a_flush(&reader, CALL_DOWNLOAD);
    draw(rgba8(TXS_MIB, 8, 8));
    ASSERT_OK(txs_cache_set_budget(rig.cache, 1));
    RUN(REF_FRAME);
    release_flush(&reader);
    cr_assert_arr_eq(reader.bytes, rig.model.memory.bytes, PAGE_B);
}

// The lost bytes wrap from one row to the next, so the reload covers bytes that the slice still owns.
static void lose_and_reload(void)
{
    gpu_writes(bytes_at(ONE_PAGE.pitch_B - 4, 8));
    signal_guest();
    sample(ONE_PAGE);
}

SCENE(threads, a_flush_waits_for_a_reload_into_its_slice, .fake.device_route = true)
{
    draw(ONE_PAGE);
    lose_and_reload();
    guest_reads(span(ONE_PAGE));
}

SCENE(threads, a_flush_that_a_reload_overtakes_is_made_again, .fake.device_route = true)
{
    static struct reader reader;
    hold_a_flush(&reader, CALL_DOWNLOAD);
    lose_and_reload();
    release_flush(&reader);
    guest_reads(span(ONE_PAGE));
}

#define HASHED rgba8(0, 64, 64)

// The cache asks the host's buffer cache about bytes just before it uses them. The nth time, the guest acts.
static uint32_t looks_until_access;
static void (*guest_access)(struct txs_range range);

static bool access_in_between(void *user, struct txs_range range, struct txs_host_buffer *source)
{
    (void)user;
    (void)range;
    (void)source;
    if (looks_until_access && --looks_until_access == 0)
        guest_access(span(HASHED));
    return false;
}

// The guest stores between two looks at its bytes, and later puts back those that the first look saw.
SCENE(threads, a_store_during_an_upload_leaves_no_false_hash, .guest_thread = true,
      .cache.callbacks.make_current = access_in_between)
{
    guest_access = guest_writes;
    for (uint32_t look = 1; look <= 3; look++) {
        // A texture with a history might not be hashed this time.
        ASSERT_OK(txs_cache_reset(rig.cache));
        sample(HASHED);
        RUN(REF_GUEST_WRITE, .range = span(HASHED), .seed = look);
        looks_until_access = look;
        sample(HASHED);
        looks_until_access = 0;
        for (int again = 0; again < 4; again++) {
            RUN(REF_GUEST_WRITE, .range = span(HASHED), .seed = look);
            sample(HASHED);
        }
    }
}

SCENE(threads, a_flush_of_an_evicted_slice_leaves_the_gpu_its_bytes, .guest_thread = true,
      .cache.callbacks.make_current = access_in_between)
{
    draw(ONE_PAGE);
    draw(rgba8(TXS_MIB, 8, 8));
    ASSERT_OK(txs_cache_set_budget(rig.cache, 1));
    signal_guest();
    guest_access = guest_reads;
    looks_until_access = 1;
    gpu_reads(bytes_at(0, 2 * PAGE_B));
    cr_assert_eq(looks_until_access, 0);
}

SCENE(threads, a_merge_during_a_flush_keeps_the_bytes)
{
    static struct reader reader;
    struct txs_texture_desc layer = rgba8(0, 32, 32);
    draw(layer);
    signal_guest();
    fake_close_gate(rig.fake, CALL_DOWNLOAD, TXS_QUEUE_WORKER);
    start_reading(&reader);
    fake_await_gate(rig.fake);
    sample(with_slices(layer, TXS_TARGET_2D_ARRAY, 3, 1));
    release_flush(&reader);
    cr_assert_arr_eq(reader.bytes, rig.model.memory.bytes, PAGE_B);
}

SCENE(threads, a_flush_after_a_reset_writes_nothing)
{
    static struct reader reader;
    hold_a_flush(&reader, CALL_FINISH);
    ASSERT_OK(txs_cache_reset(rig.cache));
    release_flush(&reader);
    memset(rig.model.memory.bytes, 0, PAGE_B);
    check_all_memory();
}

static void read_beside_a_held_gpu_thread(void *user)
{
    fake_await_gate(rig.fake);
    read_page(user);
    fake_open_gate(rig.fake);
}

SCENE(threads, a_fault_is_served_while_the_gpu_thread_is_stuck_in_the_driver)
{
    static struct reader reader;
    reader.thread = runner_create();
    draw(ONE_PAGE);
    signal_guest();
    draw(rgba8(TXS_MIB, 8, 8));
    fake_close_gate(rig.fake, CALL_DOWNLOAD, TXS_QUEUE_MAIN);
    runner_post(reader.thread, read_beside_a_held_gpu_thread, &reader);
    gpu_reads(bytes_at(TXS_MIB, 4));
    release_flush(&reader);
    cr_assert_arr_eq(reader.bytes, rig.model.memory.bytes, PAGE_B);
}

SCENE(threads, a_fault_is_served_while_the_gpu_waits_for_that_guest, .guest_thread = true)
{
    draw(ONE_PAGE);
    signal_guest();
    ASSERT_STATUS(txs_semaphore_acquire(rig.channel, REF_BASE + TXS_MIB, TXS_ACQUIRE_EQUAL, 1), TXS_BLOCKED);
    guest_reads(span(ONE_PAGE));
    RUN(REF_GUEST_WRITE, .range = {TXS_MIB, 4}, .is_literal = true, .literal = {1});
    ASSERT_OK(txs_semaphore_acquire(rig.channel, REF_BASE + TXS_MIB, TXS_ACQUIRE_EQUAL, 1));
}

static void stop_under_a_reader(void)
{
    static struct reader reader;
    static const uint8_t untouched[PAGE_B];
    fake_stall_after(rig.fake, 0);
    draw(ONE_PAGE);
    signal_guest();
    start_reading(&reader);
    while (!cost(TXS_COUNT_GUEST_READS))
        sched_yield();
    txs_cache_stop(rig.cache);
    runner_destroy(reader.thread);
    fake_stall_after(rig.fake, FAKE_NO_STALL);
    cr_assert(reader.status == TXS_OK || reader.status == TXS_ERR_STOPPED);
    cr_assert_eq(txs_memory_trap(rig.guest.memory, 0), TXS_TRAP_NONE);
    cr_assert_arr_eq(rig.guest.bytes, untouched, PAGE_B);
}

SCENE_AGAIN(threads, a_read_returns_at_shutdown, stop_under_a_reader, .cache.timeout_ns = UINT64_MAX)
SCENE_AGAIN(threads, also_from_a_real_fault, stop_under_a_reader, .cache.timeout_ns = UINT64_MAX,
            .tracker = true)
SCENE_AGAIN(threads, also_if_nobody_pumps, stop_under_a_reader, .cache.timeout_ns = UINT64_MAX,
            .one_context = true)

// A fault handler can only try the instruction again, so the page must be open by then.
static void fault_while_stopping(void *trap, enum txs_status status)
{
    (void)status;
    txs_memory_access(rig.guest.memory, bytes_at(0, 1), TXS_ACCESS_READ, NULL);
    *(enum txs_trap *)trap = txs_memory_trap(rig.guest.memory, 0);
}

// The action runs in the middle of the stop, as a guest on another thread might.
SCENE(threads, a_fault_in_the_middle_of_a_stop_opens_its_page)
{
    enum txs_trap trap = TXS_TRAP_ALL;
    draw(ONE_PAGE);
    signal_guest();
    ASSERT_OK(txs_syncpoint_notify(rig.cache, 0, 2, (struct txs_action){fault_while_stopping, &trap}));
    txs_cache_stop(rig.cache);
    cr_assert_eq(trap, TXS_TRAP_NONE);
}

static void move_page_at_the_gate(void *user)
{
    fake_await_gate(rig.fake);
    *(enum txs_status *)user =
        txs_space_map(rig.space, bytes_at(REF_BASE, PAGE_B), TXS_MIB, TXS_KIND_BLOCK_LINEAR);
    fake_open_gate(rig.fake);
}

// The draw that is under way has resolved the old mapping. The next one must follow the new.
SCENE(threads, a_remap_during_a_bind_is_seen_by_the_next)
{
    guest_writes(bytes_at(0, 2 * TXS_MIB));
    enum txs_status status = TXS_BLOCKED;
    struct runner *service = runner_create();
    fake_close_gate(rig.fake, CALL_CREATE_STORAGE, TXS_QUEUE_MAIN);
    runner_post(service, move_page_at_the_gate, &status);
    struct txs_texture_desc desc = ONE_PAGE;
    ASSERT_OK(txs_prepare_draw(
        rig.channel, &(struct txs_draw){&(struct txs_stage){&desc, 0, TXS_NO_SAMPLER}, .stage_count = 1},
        &rig.bindings));
    runner_destroy(service);
    ASSERT_OK(status);
    ref_map(&rig.model.memory, bytes_at(REF_BASE, PAGE_B), TXS_MIB);
    rig.bound[0] = fake_serial(rig.fake, rig.bindings->textures[0]->object);
    sample(desc);
}

SCENE(threads, a_system_call_can_fill_a_drawn_texture, .tracker = true)
{
    enum {
        SIZE_B = 0x4000
    };
    struct txs_texture_desc target = rgba8(0, 128, 128);
    struct txs_range range = {PAGE_B + 8, SIZE_B};
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    draw(target);
    signal_guest();
    ASSERT_OK(txs_memory_begin_access(rig.guest.memory, range, TXS_ACCESS_WRITE));
    // A use in between must neither close the pages nor take the old bytes for the new.
    sample(target);
    ref_fill(rig.model.memory.bytes + range.address, SIZE_B, 7);
    cr_assert_eq(write(ends[1], rig.model.memory.bytes + range.address, SIZE_B), SIZE_B);
    cr_assert_eq(read(ends[0], rig.guest.bytes + range.address, SIZE_B), SIZE_B);
    ASSERT_OK(txs_memory_end_access(rig.guest.memory, range, TXS_ACCESS_WRITE));
    sample(target);
    close(ends[0]);
    close(ends[1]);
}

SCENE(threads, pages_that_are_held_open_get_their_bytes_at_the_signal)
{
    struct txs_range beside = {PAGE_B - 8, 8};
    ASSERT_OK(txs_memory_begin_access(rig.guest.memory, beside, TXS_ACCESS_READ));
    draw(rgba8(0, 16, 16));
    check_all_memory();
    ASSERT_OK(txs_memory_end_access(rig.guest.memory, beside, TXS_ACCESS_READ));
}

// The stress test. Memory is cut into cells that share pages. A cell's lock keeps the guests from racing on
// its bytes, and guards the model's; nothing keeps them from racing on pages, or with the cache.
enum {
    CELLS = 12,
    CELL_B = 1536,
    GUESTS = 4,
    ROUNDS = 400
};

static pthread_rwlock_t cells[CELLS];
static atomic_bool stopping, stopped;
static atomic_uint guest_accesses;

static void access_cell(uint64_t *random)
{
    uint32_t cell = ref_below(random, CELLS), size_B = ref_between(random, 1, CELL_B);
    struct txs_range range = {cell * CELL_B + ref_below(random, CELL_B - size_B + 1), size_B};
    enum ref_manner manner = ref_below(random, REF_BY_INVALIDATE);
    bool writes = ref_one_in(random, 3);
    if (writes ? pthread_rwlock_trywrlock(&cells[cell]) : pthread_rwlock_tryrdlock(&cells[cell]))
        return;
    uint8_t bytes[CELL_B], *expected = rig.model.memory.bytes + range.address;
    if (writes)
        ref_fill(expected, size_B, ref_next(random));
    enum txs_status status = writes ? guest_store(&rig.guest, range, manner, expected)
                                    : guest_load(&rig.guest, range, manner, bytes);
    if (!stopping &&
        verdict_check(&rig.verdict, status == TXS_OK, "an access: %s", txs_status_text(status)) && !writes)
        verdict_compare(&rig.verdict, "a guest thread's read", bytes, expected, size_B, size_B);
    pthread_rwlock_unlock(&cells[cell]);
    guest_accesses++;
}

static void be_a_guest(void *random)
{
    while (!stopped) {
        access_cell(random);
        // The mapping stays the same, but the cache cannot know that beforehand.
        uint64_t page = ref_below(random, CELLS * CELL_B / PAGE_B) * PAGE_B;
        if (ref_one_in(random, 50))
            txs_space_map(rig.space, bytes_at(REF_BASE + page, PAGE_B), page, ref_below(random, 2));
        sched_yield();
    }
}

static struct txs_texture_desc cell_texture(uint32_t cell, uint64_t *random)
{
    const struct txs_texture_desc descs[] = {
        rgba8(cell * CELL_B, 48, 8),
        texture(cell * CELL_B, TXS_FORMAT_R32_UINT, 40, 8),
        texture(cell * CELL_B, TXS_FORMAT_R8_UNORM, 192, 7),
        pitch_rgba8(cell * CELL_B, 16, 24),
    };
    return REF_PICK(random, descs);
}

static void play_round(uint64_t *random)
{
    uint32_t held = 0;
    for (int i = 0; i < 6; i++) {
        uint32_t cell = ref_below(random, CELLS);
        if (!(held >> cell & 1) && pthread_rwlock_trywrlock(&cells[cell]))
            continue;
        held |= 1U << cell;
        struct txs_texture_desc desc = cell_texture(cell, random);
        switch (ref_below(random, 6)) {
        case 0:
            draw(desc);
            break;
        case 1:
            draw_to(corner(desc));
            break;
        case 2:
            gpu_reads(span(desc));
            break;
        case 3:
            gpu_writes(bytes_at(span(desc).address + 100, 300));
            break;
        default:
            sample(desc);
        }
    }
    signal_guest();
    for (uint32_t cell = 0; cell < CELLS; cell++)
        if (held >> cell & 1)
            pthread_rwlock_unlock(&cells[cell]);
    if (ref_one_in(random, 8))
        ASSERT_OK(txs_cache_set_budget(rig.cache, ref_below(random, 2)));
    if (ref_one_in(random, 4))
        RUN(REF_FRAME);
}

static void stress(void)
{
    struct runner *guests[GUESTS];
    uint64_t randoms[GUESTS + 1] = {1, 2, 3, 4, 5};
    rig.guest.is_alone = false;
    for (uint32_t cell = 0; cell < CELLS; cell++)
        pthread_rwlock_init(&cells[cell], NULL);
    for (int i = 0; i < GUESTS; i++) {
        guests[i] = runner_create();
        runner_post(guests[i], be_a_guest, &randoms[i]);
    }
    for (uint32_t round = 0; round < ROUNDS * test_scale() || guest_accesses < ROUNDS; round++) {
        play_round(&randoms[GUESTS]);
        if (rig.setup.one_context)
            txs_pump(rig.cache);
    }
    ASSERT_COST(GUEST_WRITES, >, 0);
    stopping = true;
    txs_cache_stop(rig.cache);
    stopped = true;
    for (int i = 0; i < GUESTS; i++)
        runner_destroy(guests[i]);
}

SCENE_AGAIN(stress, software_page_table, stress, .fake.seed = 1)
SCENE_AGAIN(stress, large_pages_on_the_device, stress, .page_size_B = 16384, .fake.device_route = true)
SCENE_AGAIN(stress, real_faults, stress, .tracker = true, .fake.seed = 2, .fake.device_route = true)
SCENE_AGAIN(stress, one_context, stress, .one_context = true, .fake.seed = 3)
SCENE_AGAIN(stress, threaded_backend, stress, .threaded = true, .fake.seed = 4)
SCENE_AGAIN(stress_gl, real_faults, stress, .gl = true, .tracker = true)
