// Recordings of descriptors, stages, arrays and presented frames.
#include "host.h"

#include <GL/glew.h>
#include <texsync/array.h>

Test(recording, reproduces_headers_samplers_and_methods)
{
    const uint32_t sampler[8] = {0x2092, 0x62};
    const struct txs_stage stages[] = {{NULL, 0, 0, .type = {TXS_SHAPE_2D, TXS_NUMBER_FLOAT}},
                                       {NULL, 1, 0, .type.shape = TXS_SHAPE_3D}};
    const struct txs_bindings *bound;
    struct txs_texture_desc desc;
    struct txs_attachment targets[TXS_MAX_COLOR_TARGETS + 1];
    start(false);
    store_header(IMAGE_B, 0);
    OK(machine_store(machine, (struct txs_range){2 * IMAGE_B, sizeof sampler}, sampler));
    OK(SEND(TXS_CLASS_3D, 0x1574, REF_BASE >> 32, IMAGE_B, 1));
    OK(SEND(TXS_CLASS_3D, 0x155c, REF_BASE >> 32, 2 * IMAGE_B, 0));
    OK(txs_channel_peek(machine->channel, 0, &desc));
    OK(txs_maxwell_targets(maxwell, targets, &targets[TXS_MAX_COLOR_TARGETS]));
    OK(txs_prepare_draw(machine->channel, &(struct txs_draw){stages, .stage_count = 2}, &bound));
    cr_assert(bound->textures[0]->width_px == 2 && bound->textures[1]->reason != TXS_OK);
    cr_assert_eq(SEND(TXS_CLASS_HOST, 0x1c, 31), TXS_ERR_ARGUMENT);
    const char *output = stop_and_replay();
    assert_has(output, "unknown semaphore operation 0x1f");
    assert_checks_all(output);

    output = run(0, "texsync inspect t.trace");
    assert_has(output, "methods class=0xb197 offset=0x1578 values=0x4000\n");
    assert_has(output, "type={ shape=2d number=float } header=1d491270");
    assert_has(output, "sampler={ min=linear mag=linear");
    assert_has(replay_tampered(TXS_RECORD_STORE, STORED_AT + 16, 2), "peek: entry 0 has the header {");
    assert_has(replay_tampered(TXS_RECORD_METHODS, 8, 1), "peek: the result is");
    assert_has(replay_tampered(TXS_RECORD_CHECK_TARGETS, 0, 1), "other render targets");
    assert_has(replay_tampered(TXS_RECORD_STAGE, offsetof(struct txs_recorded_stage, sampler.min_filter), 1),
               "stage 0 has the sampler { min=linear");
}

Test(recording, has_all_stages_arrays_and_buffer_textures)
{
    static struct txs_texture_desc descs[TXS_MAX_STAGES];
    static struct txs_stage stages[TXS_MAX_STAGES];
    static const struct txs_sampler_desc sampler = {.max_lod = 3};
    struct txs_texture_array *array;
    const struct txs_bindings *bound;
    const struct txs_attachment texels = {
        {REF_BASE + 2 * TXS_MIB, TXS_FORMAT_R32_UINT, TXS_TARGET_BUFFER, 100},
        .type.shape = TXS_SHAPE_BUFFER};
    open_machine(false);
    store(0, TXS_MIB, 1);
    for (uint32_t i = 0; i < TXS_MAX_STAGES; i++) {
        descs[i] = image(i * 1024UL, 16);
        stages[i] = (struct txs_stage){&descs[i], 0, TXS_NO_SAMPLER, i % 2 ? NULL : &sampler};
        store_header(TXS_MIB + i * TXS_DESCRIPTOR_SIZE_B, 512 * i);
    }
    descs[158] = texels.desc;
    stages[158].type = texels.type;
    descs[159] = (struct txs_texture_desc){REF_BASE, TXS_FORMAT_BC3_UNORM, .width_px = 20, .height_px = 12,
                                           .levels = 2};
    OK(txs_channel_set_pool(machine->channel, TXS_POOL_HEADERS, REF_BASE + TXS_MIB, TXS_MAX_STAGES));
    OK(txs_array_create(machine->channel, 2, (struct txs_shader_type){TXS_SHAPE_2D}, &array));
    OK(txs_array_set(array, 0, 2, (struct txs_array_element[]){{7, TXS_NO_SAMPLER}, {8, TXS_NO_SAMPLER}}));

    tape = start_tape(machine->cache);
    OK(txs_record_pixels(machine->cache, 1));
    OK(txs_prepare_draw(machine->channel, &(struct txs_draw){.images = &texels, .image_count = 1}, &bound));
    GLint buffer;
    glGetTextureLevelParameteriv(txs_gl_name(host_gl(host), bound->images->object), 0,
                                 GL_TEXTURE_BUFFER_DATA_STORE_BINDING, &buffer);
    glClearNamedBufferSubData(buffer, GL_R32UI, 40, 80, GL_RED_INTEGER, GL_UNSIGNED_INT, &(uint32_t){77});
    const struct txs_draw call = {stages, .stage_count = TXS_MAX_STAGES, .later_disabled_stages = {0, 1},
                                  .arrays = &array, .array_count = 1};
    OK(txs_prepare_draw(machine->channel, &call, &bound));
    OK(txs_array_set(array, 1, 1, &(struct txs_array_element){9, TXS_NO_SAMPLER}));
    OK(txs_prepare_draw(machine->channel, &call, &bound));
    txs_array_destroy(&array);
    const char *output = stop_and_replay();
    assert_checks_all(output);
    assert_has(output, "322 bindings, 163 slices");
    cr_assert(count(TXS_RECORD_STAGE) == 159 && count(TXS_RECORD_CHECK_ELEMENT) == 3 &&
              count(TXS_RECORD_PIXELS) == 1);
    assert_has(replay_tampered(TXS_RECORD_ARRAY_SET, sizeof((union txs_record_fields){0}.array), 1),
               "check-texels: the 2 bytes");
}

Test(recording, has_presents_and_the_hosts_own_buffers)
{
    struct txs_texture_desc desc = image(0, SIDE_PX);
    struct txs_frame frame;
    GLuint buffer;
    start_with_pixels(false);
    draw_all(0, SIDE_PX, 1);
    OK(txs_frame_acquire_mapped(machine->cache, machine->space, &desc, &frame));
    desc.address = 8 * desc.pitch_B;
    desc.height_px = 8;
    OK(txs_frame_acquire(machine->cache, &desc, &frame));
    glCreateBuffers(1, &buffer);
    glNamedBufferStorage(buffer, IMAGE_B, NULL, 0);
    OK(txs_copy_to_buffer(machine->cache, (struct txs_range){64, 1000},
                          &(struct txs_host_buffer){TXS_HOST_BUFFER | buffer, .offset_B = 8}));
    OK(txs_record_stop(machine->cache));
    assert_has(replay_tape(0, tape, "--dump=pictures"), "2 slices and 1000 bytes\nok");
    cr_assert_str_eq(run(0, "ls pictures | grep -c frame"), "2\n");
}
