#include "workshop.h"

#include <GL/glew.h>

#define DATA_SHIFT_B 64U

struct timing {
    struct workshop *shop;
    const uint8_t *pages;
};

static double time_work(void *user)
{
    const struct timing *timing = user;
    struct workshop *shop = timing->shop;
    shop->data = timing->pages + (shop->data == timing->pages ? DATA_SHIFT_B : 0);
    if (shop->prepare)
        shop->prepare(shop);
    MUST(shop, txs_syncpoint_increment(shop->machine->cache, 0));
    MUST(shop, txs_cache_end_frame(shop->machine->cache));
    glFinish();
    double start_ns = now_ns();
    shop->work(shop);
    glFinish();
    return now_ns() - start_ns;
}

static double time_memcpy(void *user)
{
    const struct timing *timing = user;
    double start_ns = now_ns();
    opaque_memcpy(timing->shop->scratch, timing->pages, timing->shop->size_B);
    return now_ns() - start_ns;
}

void workshop_run(struct workshop *shop)
{
    struct txs_range all = {0, 2 * (shop->size_B + -shop->size_B % TXS_GUEST_PAGE_B)};
    if (!MUST(shop, machine_create(shop->trial->host, &(struct machine_params){.size_B = all.size_B},
                                   &shop->machine)))
        return;
    uint8_t *pages = random_pages(shop->size_B + DATA_SHIFT_B);
    shop->scratch = g_malloc(shop->size_B);
    if (MUST(shop, txs_space_map(shop->machine->space, all, 0, TXS_KIND_BLOCK_LINEAR)) &&
        MUST(shop, txs_maxwell_create(shop->machine->channel, &shop->maxwell))) {
        struct contest contest = {.ours = time_work,
                                  .baseline = time_memcpy,
                                  .user = &(struct timing){shop, pages},
                                  .budget_ms = 20};
        shop->trial->value = run_contest(shop->trial, &contest).ours_ns / 1000;
    }
    if (!shop->trial->failure)
        shop->check(shop);
    txs_maxwell_destroy(&shop->maxwell);
    machine_destroy(&shop->machine);
    g_aligned_free(pages);
    g_free(shop->scratch);
}

void workshop_store(struct workshop *shop)
{
    MUST(shop, txs_gpu_write(shop->machine->channel, (struct txs_range){0, shop->size_B}, shop->data));
}

void workshop_sample(struct workshop *shop, const struct txs_texture_desc *desc)
{
    const struct txs_stage stage = {.desc = desc, .sampler_index = TXS_NO_SAMPLER};
    const struct txs_draw draw = {.stages = &stage, .stage_count = 1};
    const struct txs_bindings *bindings;
    if (MUST(shop, txs_prepare_draw(shop->machine->channel, &draw, &bindings)))
        MUST(shop, bindings->textures[0]->reason);
}

void workshop_hand_to_gpu(struct workshop *shop, const struct txs_texture_desc *desc)
{
    struct txs_attachment target = {.desc = *desc};
    bool is_depth = txs_describe_format(desc->format)->family == TXS_FAMILY_DEPTH_STENCIL;
    const struct txs_draw draw = {
        .colors = &target, .depth = is_depth ? &target : NULL, .color_count = !is_depth};
    const struct txs_bindings *bindings;
    for (; target.level < MAX(desc->levels, 1U); target.level++)
        if (MUST(shop, txs_prepare_draw(shop->machine->channel, &draw, &bindings)))
            MUST(shop, (is_depth ? &bindings->depth : bindings->colors)->reason);
}
