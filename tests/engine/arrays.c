// Draws with more textures than fit in one bit mask: all 160 stages, and arrays that a shader indexes.
#include "scene.h"

#define ELEMENTS 48
#define TEXTURE(index) rgba8((uint64_t)(index)*PAGE_B, 16, 16)
#define FLAT ((struct txs_shader_type){.shape = TXS_SHAPE_2D})

static void expect_texels(const struct txs_binding *binding, struct txs_texture_desc desc, uint32_t index)
{
    struct ref_box box = ref_slice_box(&desc, 0, 0);
    cr_assert_eq(binding->reason, TXS_OK, "texture %u is a dummy", index);
    rig_shade(&rig,
              (struct shader_job){SHADING_SAMPLE, *binding, .rect = box.rect,
                                  .rows = ref_load(&rig.model.memory, &box)},
              "texture", index);
}

SCENE(arrays, all_stages_are_bound_and_reported)
{
    static struct txs_texture_desc descs[TXS_MAX_STAGES];
    static struct txs_stage stages[TXS_MAX_STAGES];
    struct txs_draw call = {stages, .stage_count = TXS_MAX_STAGES};
    cr_assert_geq(TXS_MAX_STAGES, 160);
    guest_writes(bytes_at(0, 2 * TXS_MIB));
    for (uint32_t i = 0; i < TXS_MAX_STAGES; i++) {
        descs[i] = TEXTURE(i);
        stages[i] = (struct txs_stage){&descs[i], 0, TXS_NO_SAMPLER};
    }
    for (uint32_t changed = 0; changed < TXS_MAX_STAGES; changed += 53) {
        descs[changed] = TEXTURE(200 + changed);
        guest_writes(span(TEXTURE(changed + 1)));
        ASSERT_OK(txs_prepare_draw(rig.channel, &call, &rig.bindings));
        for (uint32_t i = 0; i < TXS_MAX_STAGES; i++) {
            cr_assert_eq(txs_stage_has_changed(rig.bindings, i), !changed || i == changed, "stage %u", i);
            expect_texels(rig.bindings->textures[i], descs[i], i);
        }
    }
    descs[130] = TEXTURE(400);
    call.later_disabled_stages[1] = 1 << 2;
    ASSERT_OK(txs_prepare_draw(rig.channel, &call, &rig.bindings));
    cr_assert_not(txs_stage_has_changed(rig.bindings, 130));
    call.later_disabled_stages[1] = 0;
    ASSERT_OK(txs_prepare_draw(rig.channel, &call, &rig.bindings));
    cr_assert(txs_stage_has_changed(rig.bindings, 130));
}

static struct {
    struct txs_texture_array *array;
    struct txs_array_element elements[ELEMENTS];
    uint64_t serials[ELEMENTS]; // A host has bound these, going only by the lists of changes.
} host;

static void header_is(uint32_t index, struct txs_texture_desc desc)
{
    write_header(POOL_AT + index * TXS_DESCRIPTOR_SIZE_B, desc);
}

static void open_array(void)
{
    set_pool();
    guest_writes(bytes_at(0, TXS_MIB));
    for (uint32_t i = 0; i < ELEMENTS; i++) {
        header_is(i, TEXTURE(i));
        host.elements[i] = (struct txs_array_element){i, TXS_NO_SAMPLER};
    }
    ASSERT_OK(txs_array_create(rig.channel, ELEMENTS, FLAT, &host.array));
}

// Checks every element against the model. A target is drawn after that, so that it may be one of them.
static uint32_t draw_with_array(const struct txs_texture_desc *target)
{
    const struct txs_attachment color = {target ? *target : TEXTURE(0), .layer_count = 1};
    const struct txs_draw call = {
        .colors = &color, .color_count = target != NULL, .arrays = &host.array, .array_count = 1};
    ASSERT_OK(txs_prepare_draw(rig.channel, &call, &rig.bindings));
    rig.bound[REF_MAX_STAGES + TXS_MAX_IMAGES] = fake_serial(rig.fake, rig.bindings->colors[0].object);
    const struct txs_array_bindings *bound = txs_array_get_bindings(host.array);
    for (uint32_t i = 0; i < bound->changed_count; i++)
        host.serials[bound->changed[i]] = fake_serial(rig.fake, bound->objects[bound->changed[i]]);
    for (uint32_t i = 0; i < ELEMENTS; i++) {
        struct txs_binding binding;
        struct txs_lookup lookup;
        struct txs_texture_desc desc;
        ASSERT_OK(txs_array_describe(host.array, i, &binding, &lookup));
        cr_assert(binding.object == bound->objects[i] &&
                      host.serials[i] == fake_serial(rig.fake, binding.object),
                  "element %u changed unreported", i);
        cr_assert(!target || binding.object != rig.bindings->colors[0].object);
        if (ref_stage_desc(&rig.model, &(struct ref_stage){.header_index = host.elements[i].header_index},
                           &desc))
            expect_texels(&binding, desc, i);
        else
            cr_assert_neq(binding.reason, TXS_OK);
    }
    uint32_t changed_count = bound->changed_count;
    if (target)
        draw(*target);
    return changed_count;
}

SCENE(arrays, an_element_may_be_rewritten_in_every_frame)
{
    open_array();
    for (uint32_t frame = 0; frame < 8; frame++) {
        guest_writes(span(TEXTURE(7)));
        draw_with_array(NULL);
        RUN(REF_FRAME);
    }
    cr_assert_eq(txs_memory_trap(rig.guest.memory, span(TEXTURE(7)).address), TXS_TRAP_NONE);
}

SCENE(arrays, a_draw_looks_only_at_what_has_changed)
{
    open_array();
    cr_assert_eq(draw_with_array(NULL), ELEMENTS);
    start_counting();
    cr_assert_eq(draw_with_array(NULL), 0);
    guest_writes(span(TEXTURE(7)));
    cr_assert_eq(draw_with_array(NULL), 0);
    ASSERT_COST(UPLOADS, ==, 1);
    header_is(9, TEXTURE(100));
    cr_assert_eq(draw_with_array(NULL), 1);
    ASSERT_COST(PAGE_TESTS, ==, 2);
    txs_array_destroy(&host.array);
}

static void disturb(uint64_t *seed)
{
    uint32_t element = ref_below(seed, ELEMENTS);
    struct txs_texture_desc texture = TEXTURE(ref_below(seed, 2 * ELEMENTS));
    switch (ref_below(seed, 8)) {
    case 0:
        signal_guest();
        guest_writes(span(texture));
        break;
    case 1:
        header_is(ref_below(seed, POOL_ENTRIES), texture);
        break;
    case 2:
        host.elements[element].header_index = ref_below(seed, POOL_ENTRIES + 2);
        ASSERT_OK(txs_array_set(host.array, 0, ELEMENTS, host.elements));
        break;
    case 3:
        remap(bytes_at(texture.address - REF_BASE, PAGE_B), ref_below(seed, 200) * PAGE_B);
        break;
    case 4:
        draw(ref_one_in(seed, 2) ? texture : with_slices(texture, TXS_TARGET_2D_ARRAY, 4, 1));
        break;
    case 5:
        ASSERT_OK(txs_cache_set_budget(rig.cache, ref_one_in(seed, 2) ? 1 : 0));
        break;
    case 6:
        RUN(REF_FRAME, .source = 40);
        break;
    default:
        draw_with_array(&texture);
    }
}

SCENE(arrays, stay_current_whatever_happens)
{
    uint64_t seed = 1;
    open_array();
    for (uint32_t round = 0; round < 600 * test_scale(); round++) {
        for (uint32_t count = ref_below(&seed, 4); count; count--)
            disturb(&seed);
        draw_with_array(NULL);
    }
    txs_array_destroy(&host.array);
}

SCENE(arrays, catch_up_after_more_changes_than_are_remembered)
{
    open_array();
    draw_with_array(NULL);
    guest_writes(span(TEXTURE(3)));
    for (int i = 0; i < 1100; i++) {
        sample(TEXTURE(100));
        guest_writes(span(TEXTURE(100)));
    }
    draw_with_array(NULL);
    txs_array_destroy(&host.array);
}

SCENE(arrays, refuse_misuse)
{
    struct txs_texture_array *array = NULL;
    ASSERT_STATUS(txs_array_create(rig.channel, TXS_MAX_POOL_ENTRIES + 1, FLAT, &array), TXS_ERR_LIMIT);
    ASSERT_STATUS(txs_array_create(rig.channel, 4, (struct txs_shader_type){0}, &array), TXS_ERR_ARGUMENT);
    ASSERT_OK(txs_array_create(rig.channel, 4, FLAT, &array));
    ASSERT_STATUS(txs_array_set(array, 3, 2, host.elements), TXS_ERR_ARGUMENT);
    ASSERT_STATUS(txs_array_describe(array, 0, &(struct txs_binding){0}, &(struct txs_lookup){0}),
                  TXS_ERR_ARGUMENT);
    txs_array_destroy(&array);
}
