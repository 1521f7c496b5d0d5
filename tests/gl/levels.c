// Uploads of whole mip chains, which one kernel makes on a GPU.
#include "rig.h"

#include <stdio.h>

#define PART_ALIGNMENT_B 192

static void start(void)
{
    rig_open_context(4, 5);
    if (strstr((const char *)glGetString(GL_RENDERER), "zink"))
        cr_skip_test("zink cannot take the route level-kernel");
    rig_start("device-route,level-kernel");
}

TestSuite(levels, .init = start, .fini = rig_stop);

// Makes a storage, and writes all of it by one command.
static struct image load_chain(struct txs_storage_desc desc)
{
    struct image image = {.id = rig.next_id++, .desc = desc, .info = txs_describe_format(desc.format)};
    snprintf(rig.subject, sizeof rig.subject, "%s, target %d", image.info->name, desc.target);
    OK(CALL(create_storage, image.id, &desc));
    struct txs_upload_part parts[TXS_MAX_LEVELS];
    uint64_t offset_B = PART_ALIGNMENT_B;
    for (uint32_t level = 0; level < desc.levels; level++) {
        struct txs_region all = image_level(&image, level);
        uint32_t width_B = all.width_el * image.info->el_size_B;
        size_t size_B = (size_t)width_B * all.height_el * all.slice_count;
        random_bytes(rig.upload + offset_B, size_B);
        image.levels[level] = memcpy(malloc(size_B), rig.upload + offset_B, size_B);
        parts[level] = (struct txs_upload_part){all,
                                                {UPLOAD_BUFFER, .offset_B = offset_B,
                                                 .plane = {width_B, all.height_el, .row_stride_B = width_B}}};
        offset_B = txs_round_up(offset_B + size_B, PART_ALIGNMENT_B);
    }
    spoil_state();
    txs_gl_take_changed_state(rig.gl);
    OK(CALL(upload_parts, parts, desc.levels));
    rig_drain();
    return image;
}

Test(levels, every_size_of_element_and_every_target_arrives)
{
    static const enum txs_format formats[] = {TXS_FORMAT_R8_SNORM, TXS_FORMAT_R16_SFLOAT,
                                              TXS_FORMAT_B8G8R8A8_SRGB, TXS_FORMAT_R16G16B16A16_SFLOAT,
                                              TXS_FORMAT_R32G32B32A32_SFLOAT};
    static const struct txs_storage_desc shapes[] = {
        {0, TXS_TARGET_2D, 531, 67, 1, 10, .samples = 1},
        {0, TXS_TARGET_2D_ARRAY, 101, 75, 3, 7, .samples = 1},
        {0, TXS_TARGET_CUBE, 61, 61, 6, 6, .samples = 1},
        {0, TXS_TARGET_3D, 45, 23, 21, 6, .samples = 1},
    };
    rig.hostile = true;
    for (size_t i = 0; i < TXS_LENGTH(formats) * TXS_LENGTH(shapes); i++) {
        struct txs_storage_desc desc = shapes[i % TXS_LENGTH(shapes)];
        desc.format = formats[i / TXS_LENGTH(shapes)];
        struct image image = load_chain(desc);
        cr_expect(txs_gl_take_changed_state(rig.gl) & TXS_GL_STATE_IMAGES, "%s: no kernel ran", rig.subject);
        image_check_all(&image, "a mip chain's upload");
        image_destroy(&image);
    }
}

static GLint image_unit(GLenum field, GLuint unit)
{
    GLint value = -1;
    glGetIntegeri_v(field, unit, &value);
    return value;
}

Test(levels, the_image_units_of_the_host_stay_as_they_were)
{
    struct image hosts = image_create(TXS_FORMAT_R32_UINT, TXS_TARGET_2D_ARRAY, 1);
    GLuint name = txs_gl_name(rig.gl, hosts.id);
    glBindImageTexture(3, name, 1, GL_FALSE, 2, GL_READ_WRITE, GL_RG16F);
    struct image chain = load_chain(
        (struct txs_storage_desc){TXS_FORMAT_R32_UINT, TXS_TARGET_2D, 128, 128, 1, 8, .samples = 1});
    cr_expect_eq(image_unit(GL_IMAGE_BINDING_NAME, 3), (GLint)name);
    cr_expect_eq(image_unit(GL_IMAGE_BINDING_LEVEL, 3), 1);
    cr_expect_eq(image_unit(GL_IMAGE_BINDING_LAYERED, 3), GL_FALSE);
    cr_expect_eq(image_unit(GL_IMAGE_BINDING_LAYER, 3), 2);
    cr_expect_eq(image_unit(GL_IMAGE_BINDING_ACCESS, 3), GL_READ_WRITE);
    cr_expect_eq(image_unit(GL_IMAGE_BINDING_FORMAT, 3), GL_RG16F);
    cr_expect_eq(image_unit(GL_IMAGE_BINDING_NAME, 7), 0);
    image_destroy(&chain);
    image_destroy(&hosts);
}
