#include "cage.h"

#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define SANITIZER_SLOWDOWN 30

struct null_machine machine;

static void set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    cr_assert_eq(getrlimit(resource, &limit), 0);
    limit.rlim_cur = MIN(value, limit.rlim_max);
    cr_assert_eq(setrlimit(resource, &limit), 0);
}

void cap(uint64_t growth_B)
{
    set_limit(RLIMIT_CORE, 0);
    set_limit(RLIMIT_CPU, clock() / CLOCKS_PER_SEC + 2 * (IS_SANITIZED ? SANITIZER_SLOWDOWN : 1));
    g_autofree char *sizes = NULL;
    cr_assert(g_file_get_contents("/proc/self/statm", &sizes, NULL, NULL));
    if (!IS_SANITIZED)
        set_limit(RLIMIT_AS, g_ascii_strtoull(sizes, NULL, 10) * sysconf(_SC_PAGESIZE) + growth_B);
}

void open_cage(void)
{
    cr_assert(null_machine_open(&machine, &(struct trial){0}, GUEST_B));
    cap(128 * TXS_MIB);
}

void close_cage(void)
{
    null_machine_close(&machine);
}

struct txs_texture_desc rgba8(uint64_t address, uint32_t width_px, uint32_t height_px)
{
    return (struct txs_texture_desc){address, TXS_FORMAT_R8G8B8A8_UNORM, .width_px = width_px,
                                     .height_px = height_px};
}

static enum txs_status sample_stage(struct txs_stage stage)
{
    const struct txs_bindings *bindings;
    TXS_TRY(txs_prepare_draw(machine.channel, &(struct txs_draw){&stage, .stage_count = 1}, &bindings));
    return bindings->textures[0]->reason;
}

enum txs_status sample(struct txs_texture_desc desc)
{
    return sample_stage((struct txs_stage){&desc, 0, TXS_NO_SAMPLER});
}

enum txs_status sample_entry(uint32_t header_index, uint32_t sampler_index)
{
    return sample_stage((struct txs_stage){NULL, header_index, sampler_index});
}

enum txs_status draw_to(struct txs_texture_desc desc)
{
    const struct txs_bindings *bindings;
    const struct txs_draw draw = {.colors = &(struct txs_attachment){desc}, .color_count = 1};
    TXS_TRY(txs_prepare_draw(machine.channel, &draw, &bindings));
    return bindings->colors[0].reason;
}

void guest_access(struct txs_range range, uint32_t flags)
{
    enum txs_status status = txs_memory_access(machine.memory, range, flags | TXS_ACCESS_EXACT, NULL);
    OK(status == TXS_NOT_MINE ? TXS_OK : status);
}

uint64_t counter(enum txs_counter which)
{
    return txs_cache_counter(machine.cache, which);
}
