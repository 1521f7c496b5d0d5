// txs_gl_bind_draw gives a draw the framebuffer that holds just its targets.
#include "rig.h"

static const char red_and_green[] =
    "layout(location = 0) out vec4 first; layout(location = 2) out vec4 third;\n"
    "void main() { first = vec4(1, 0, 0, 1); third = vec4(0, 1, 0, 1); }";
static const char numbered_layers[] =
    "flat in int layer; out vec4 color; void main() { color = vec4(layer + 1, 0, 0, 0) / 255; }";

static struct txs_draw draw;

static void start_with(const char *routes)
{
    open_console_with(routes);
    for (uint32_t i = 0; i < 6; i++)
        paint(i, TILE_COLOR(i));
}

static void start_apart(void)
{
    start_with("no-shared-framebuffer");
}

static void start_sharing(void)
{
    start_with("shared-framebuffer");
}

TestSuite(targets, .init = start_apart, .fini = close_console);
TestSuite(shared_framebuffer, .init = start_sharing, .fini = close_console);

Test(targets, routes_outputs_past_empty_targets_and_spares_unused_depth_bits)
{
    const struct txs_attachment colors[3] = {{tile(0)}, {{0}}, {tile(2)}};
    struct txs_attachment depth = {tile(3)};
    depth.desc.format = TXS_FORMAT_X8_D24_UNORM;
    bind_draw(&(struct txs_draw){.colors = colors, .color_count = 3, .depth = &depth}, NULL);
    GLint stencil = -1;
    glGetFramebufferAttachmentParameteriv(GL_DRAW_FRAMEBUFFER, GL_STENCIL_ATTACHMENT,
                                          GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE, &stencil);
    cr_assert_eq(stencil, GL_NONE);
    run_draw(1, red_and_green);
    cr_assert_eq(load_slice(&colors[0].desc, 0, 0), 0xff0000ff);
    cr_assert_eq(load_slice(&colors[2].desc, 0, 0), 0xff00ff00);
    cr_assert_leq(load_slice(&depth.desc, 0, 0) - 0xff7fffff, 1, "the depth is one half");
}

// Draws to `count` layers from `first` on, of six, beside a depth target that has so many layers.
static void check_layers(enum txs_target target, uint32_t first, uint32_t count, uint32_t depth_layers)
{
    const struct txs_attachment color = {layered(target, 6), .layer = first, .layer_count = count};
    struct txs_attachment depth = {layered(TXS_TARGET_2D, depth_layers)};
    depth.desc.format = TXS_FORMAT_D32_SFLOAT;
    depth.desc.target = depth_layers > 1 ? TXS_TARGET_2D_ARRAY : TXS_TARGET_2D;
    OK(txs_signal(machine->cache, NULL));
    fill(color.desc.address - GPU_BASE, 6 * TXS_GOB_SIZE_B, 0);
    bind_draw(&(struct txs_draw){.colors = &color, .color_count = 1, .depth = depth_layers ? &depth : NULL},
              NULL);
    uint32_t drawn = depth_layers ? MIN(count, depth_layers) : count;
    run_draw(drawn, numbered_layers);
    for (uint32_t slice = 0; slice < 6; slice++)
        cr_assert_eq(load_slice(&color.desc, 0, slice), slice - first < drawn ? slice - first + 1 : 0,
                     "slice %u of target %u, after a draw to %u from %u", slice, target, count, first);
}

Test(targets, attaches_one_layer_or_a_range)
{
    static const enum txs_target targets[] = {TXS_TARGET_2D_ARRAY, TXS_TARGET_CUBE, TXS_TARGET_3D};
    for (size_t i = 0; i < REF_LENGTH(targets); i++) {
        bool is_volume = targets[i] == TXS_TARGET_3D;
        check_layers(targets[i], 4, 1, 1);
        check_layers(targets[i], 0, 6, is_volume ? 0 : 6);
        check_layers(targets[i], is_volume ? 0 : 2, 3, is_volume ? 0 : 4);
    }
    check_layers(TXS_TARGET_2D_ARRAY, 1, 3, 1);

    const struct txs_attachment slices = {layered(TXS_TARGET_3D, 6), .layer = 2};
    draw = (struct txs_draw){.colors = &slices, .color_count = 1};
    OK(txs_prepare_draw(machine->channel, &draw, &bound));
    EXPECT(txs_gl_bind_draw(gl, &draw, bound, NULL), TXS_ERR_UNSUPPORTED);
    bind_draw(&draw, &(struct txs_gl_slots){.framebuffer.flags = TXS_GL_SHADER_ADDS_FIRST_SLICE});
}

static uint32_t count_drawn_samples(void)
{
    GLuint query;
    GLuint samples = 0;
    glGenQueries(1, &query);
    glBeginQuery(GL_SAMPLES_PASSED, query);
    run_draw(1, red_and_green);
    glEndQuery(GL_SAMPLES_PASSED);
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &samples);
    return samples;
}

Test(targets, a_draw_without_targets_reaches_no_earlier_target)
{
    const struct txs_attachment color = {tile(0)};
    bind_draw(&(struct txs_draw){.colors = &color, .color_count = 1}, NULL);
    bind_draw(&draw, NULL);
    cr_assert_eq(count_drawn_samples(), 64 * 64);
    bind_draw(&draw, &(struct txs_gl_slots){.framebuffer = {10, 3}});
    cr_assert_eq(count_drawn_samples(), 10 * 3);
    cr_assert_eq(load_slice(&color.desc, 0, 0), TILE_COLOR(0));
    EXPECT(txs_gl_bind_targets(gl, NULL, 0, NULL, &(struct txs_gl_framebuffer_options){.samples = 4096}),
           TXS_ERR_UNSUPPORTED);
}

Test(targets, refuses_targets_that_do_not_go_together)
{
    struct txs_attachment colors[2] = {{tile(0)}, {layered(TXS_TARGET_2D, 1)}};
    colors[1].desc.samples = 4;
    draw = (struct txs_draw){.colors = colors, .color_count = 2};
    OK(txs_prepare_draw(machine->channel, &draw, &bound));
    for (int round = 0; round < 2; round++) {
        message[0] = 0;
        EXPECT(txs_gl_bind_draw(gl, &draw, bound, NULL), TXS_ERR_UNSUPPORTED);
        cr_assert_eq(message[0] != 0, round == 0, "it is logged once");
    }
}

Test(shared_framebuffer, single_targets_can_take_turns_in_one_framebuffer)
{
    GLint first = 0;
    for (uint32_t i = 0; i < 5; i++) {
        const struct txs_attachment color = {tile(i)};
        bind_draw(&(struct txs_draw){.colors = &color, .color_count = 1}, NULL);
        run_draw(1, red_and_green);
        first = first ? first : bound_framebuffer();
        cr_assert_eq(bound_framebuffer(), first);
    }
    for (uint32_t i = 0; i < 6; i++) {
        const struct txs_texture_desc desc = tile(i);
        cr_assert_eq(load_slice(&desc, 0, 0), i < 5 ? 0xff0000ff : TILE_COLOR(i));
    }
    OK(txs_cache_set_budget(machine->cache, 1));
    cr_assert_not(glIsFramebuffer(first), "it would keep its last target alive");
}

static void expect_attachment(GLenum point, txs_object object)
{
    GLint name = -1;
    glGetFramebufferAttachmentParameteriv(GL_DRAW_FRAMEBUFFER, point, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME,
                                          &name);
    cr_assert_eq((GLuint)name, object ? txs_gl_name(gl, object) : 0, "attachment %#x", point);
}

Test(shared_framebuffer, a_framebuffer_holds_nothing_of_the_targets_before)
{
    static const enum txs_format depth_formats[] = {TXS_FORMAT_D24_UNORM_S8_UINT, TXS_FORMAT_D32_SFLOAT};
    uint64_t seed = 1;
    for (uint32_t round = 0; round < 400; round++) {
        if (ref_one_in(&seed, 8)) {
            glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
            txs_gl_forget_bindings(gl, TXS_GL_STATE_DRAW);
        }
        if (ref_one_in(&seed, 40))
            OK(txs_cache_reset(machine->cache));
        struct txs_attachment colors[3] = {0};
        for (uint32_t i = 0; i < REF_LENGTH(colors); i++)
            if (ref_one_in(&seed, i ? 5 : 2))
                colors[i].desc = tile(3 * i + ref_below(&seed, 3));
        uint32_t kind = ref_below(&seed, 3);
        struct txs_attachment depth = {tile(20 + kind)};
        depth.desc.format = depth_formats[kind % 2];
        bind_draw(&(struct txs_draw){.colors = colors, .color_count = 3, .depth = kind < 2 ? &depth : NULL},
                  NULL);
        for (uint32_t i = 0; i < REF_LENGTH(colors); i++)
            expect_attachment(GL_COLOR_ATTACHMENT0 + i, bound->colors[i].object);
        expect_attachment(GL_DEPTH_ATTACHMENT, bound->depth.object);
        expect_attachment(GL_STENCIL_ATTACHMENT, kind == 0 ? bound->depth.object : 0);
    }
}

Test(targets, framebuffers_go_with_their_textures_and_stay_few)
{
    struct txs_attachment colors[2] = {0};
    GLint first = 0;
    draw = (struct txs_draw){.colors = colors, .color_count = 2};
    for (uint32_t i = 0; i < 1200; i++) {
        colors[0].desc = tile(i % 40);
        colors[1].desc = tile(40 + i / 40);
        bind_draw(&draw, NULL);
        first = first ? first : bound_framebuffer();
    }
    uint32_t live = 0;
    for (GLuint name = first; name < (GLuint)first + 1300; name++)
        live += glIsFramebuffer(name);
    cr_assert(live >= 1024 && live <= 1025, "there are %u framebuffers", live);

    GLint last = bound_framebuffer();
    OK(txs_cache_set_budget(machine->cache, 1));
    cr_assert_not(glIsFramebuffer(last));
    bind_draw(&draw, NULL);
    run_draw(1, red_and_green);
    cr_assert_eq(load_slice(&colors[0].desc, 0, 0), 0xff0000ff);
}
