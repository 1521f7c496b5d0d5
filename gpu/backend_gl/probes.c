// Finds out at start-up what the driver gets wrong, by running our own transfers on small textures and
// comparing bytes. Nothing here compiles a shader, unless a fallback that has been chosen needs one.
#include "gpu/backend_gl/private.h"

#include <string.h>

// The probe buffer holds what the texture should contain, then what was read from it.
#define HALF_SIZE_B (192 * TXS_KIB)
#define GUARD_SIZE_B 96
#define GUARD_BYTE 0xa5
// Faults with levels and layers show only away from the first.
#define LEVEL 1
#define SLICE 2
#define SIZE_PX 16
#define TIMING_RUNS 3

struct lab {
    struct txs_gl *gl;
    struct txs_gl_queue *queue;
    struct txs_gl_object buffer;
    uint32_t random;
    bool any_depth; // Whether patterns have float depths outside 0 to 1.
};

// Runs on a storage whose level holds the pattern in the lab's buffer.
typedef bool (*trial)(struct lab *lab, struct txs_gl_storage *storage);

static uint32_t row_size_B(const struct txs_gl_storage *storage, const struct txs_region *region)
{
    return region->width_el * storage->plan.host_el_size_B;
}

static size_t size_B(const struct txs_gl_storage *storage, const struct txs_region *region)
{
    return (size_t)row_size_B(storage, region) * region->height_el * region->slice_count;
}

static struct txs_gl_place place_at(const struct lab *lab, uint64_t offset_B)
{
    return (struct txs_gl_place){
        .buffer = lab->buffer.name, .mapping = lab->buffer.mapping, .offset_B = offset_B};
}

static bool is_unused_byte(const struct txs_gl_storage *storage, size_t offset_B)
{
    return storage->desc.format == TXS_FORMAT_D32_SFLOAT_S8_UINT && offset_B % 8 > 4;
}

// Gives a region, at `offset_B` of the pattern, fresh bytes.
static void write_pattern(struct lab *lab, struct txs_gl_storage *storage, const struct txs_region *region,
                          size_t offset_B)
{
    bool in_range = txs_gl_has_depth(&storage->plan.format) && !lab->any_depth;
    glFinish();
    for (size_t i = 0; i < size_B(storage, region); i++) {
        lab->random = lab->random * 1664525 + 1013904223;
        uint8_t byte = (uint8_t)(lab->random >> 24);
        lab->buffer.mapping[offset_B + i] = in_range && i % 4 == 3 ? 1 + byte % 0x3e : byte;
    }
    struct txs_gl_place place = place_at(lab, offset_B);
    txs_gl_write_pixels(lab->queue, storage, region, &place);
}

// Whether a region of whole rows reads back as the pattern at `offset_B`, and nothing around it is written.
static bool reads_back(struct lab *lab, struct txs_gl_storage *storage, const struct txs_region *region,
                       size_t offset_B)
{
    const uint8_t *expected = lab->buffer.mapping + offset_B;
    uint8_t *read = lab->buffer.mapping + HALF_SIZE_B;
    size_t read_B = size_B(storage, region);
    memset(read, GUARD_BYTE, read_B + 2 * GUARD_SIZE_B);
    struct txs_gl_place place = place_at(lab, HALF_SIZE_B + GUARD_SIZE_B);
    bool same = txs_gl_read_pixels(lab->queue, &place, storage, region) == TXS_OK;
    glFinish();
    for (size_t i = 0; i < GUARD_SIZE_B; i++)
        same &= read[i] == GUARD_BYTE && read[GUARD_SIZE_B + read_B + i] == GUARD_BYTE;
    for (size_t i = 0; i < read_B; i++)
        same &= read[GUARD_SIZE_B + i] == expected[i] || is_unused_byte(storage, i);
    return same;
}

// The lower half of one slice, and where it lies in the pattern.
static struct txs_region half_slice(const struct txs_gl_storage *storage, size_t *offset_B)
{
    struct txs_region region = txs_gl_level(storage, LEVEL);
    region.slice = SLICE;
    region.slice_count = 1;
    region.y_el = region.height_el / 2;
    *offset_B = (size_t)(SLICE * region.height_el + region.y_el) * row_size_B(storage, &region);
    region.height_el -= region.y_el;
    return region;
}

static bool transfers(struct lab *lab, struct txs_gl_storage *storage)
{
    size_t offset_B = 0;
    struct txs_region level = txs_gl_level(storage, LEVEL);
    struct txs_region half = half_slice(storage, &offset_B);
    write_pattern(lab, storage, &half, offset_B);
    return reads_back(lab, storage, &half, offset_B) && reads_back(lab, storage, &level, 0);
}

// A view that reads and writes the same wrong layer agrees with itself, but not with its parent.
static bool transfers_by_view(struct lab *lab, struct txs_gl_storage *storage)
{
    struct txs_region level = txs_gl_level(storage, LEVEL);
    bool works = transfers(lab, storage);
    lab->gl->routes[TXS_GL_PARENT_TRANSFERS] = true;
    works = works && reads_back(lab, storage, &level, 0);
    lab->gl->routes[TXS_GL_PARENT_TRANSFERS] = false;
    return works;
}

static bool copies(struct lab *lab, struct txs_gl_storage *storage)
{
    size_t offset_B = 0;
    struct txs_region level = txs_gl_level(storage, LEVEL);
    struct txs_region from = half_slice(storage, &offset_B);
    struct txs_region to = from;
    to.slice++;
    txs_gl_copy_pixels(lab->queue, storage, &to, storage, &from);
    glFinish();
    uint8_t *source = lab->buffer.mapping + offset_B;
    memcpy(source + level.height_el * row_size_B(storage, &level), source, size_B(storage, &from));
    return reads_back(lab, storage, &level, 0);
}

static bool copies_despite_scissor(struct lab *lab, struct txs_gl_storage *storage)
{
    glEnablei(GL_SCISSOR_TEST, 0);
    glScissorIndexed(0, 0, 0, 1, 1);
    bool works = copies(lab, storage);
    txs_gl_disable_scissor(lab->queue);
    return works;
}

static bool renders_to_view(struct lab *lab, struct txs_gl_storage *storage)
{
    static const GLuint color[4] = {0x80402010};
    size_t offset_B = 0;
    struct txs_region level = txs_gl_level(storage, LEVEL);
    struct txs_region half = half_slice(storage, &offset_B);
    txs_gl_attach(lab->queue, storage, &half);
    glClearBufferuiv(GL_COLOR, 0, color);
    txs_gl_detach(lab->queue, storage);
    txs_gl_disable_scissor(lab->queue);
    glFinish();
    for (size_t i = 0; i < size_B(storage, &half); i += sizeof color[0])
        memcpy(lab->buffer.mapping + offset_B + i, color, sizeof color[0]);
    return reads_back(lab, storage, &level, 0);
}

static bool passes(struct lab *lab, trial run, enum txs_format format, enum txs_target target)
{
    uint32_t size_px = SIZE_PX * txs_format_info(format)->block_width_px;
    struct txs_storage_desc desc = {format,    target, size_px, size_px, target == TXS_TARGET_3D ? 8 : 6,
                                    LEVEL + 1, 1,      0};
    struct txs_gl_object object;
    txs_gl_begin(lab->gl, TXS_QUEUE_MAIN);
    if (txs_gl_make_storage(lab->gl, &desc, &object) != TXS_OK)
        return false;
    struct txs_region level = txs_gl_level(object.storage, LEVEL);
    write_pattern(lab, object.storage, &level, 0);
    bool works = run(lab, object.storage);
    txs_gl_delete_texture(&object);
    return txs_gl_check(lab->queue, TXS_OK, "probing") == TXS_OK && works;
}

static enum txs_format some_compressed_format(const struct lab *lab)
{
    return lab->gl->routes[TXS_GL_NATIVE_S3TC] ? TXS_FORMAT_BC1_RGBA_UNORM : TXS_FORMAT_BC4_UNORM;
}

static bool passes_in_array(struct lab *lab, trial run, enum txs_format format)
{
    return passes(lab, run, format, TXS_TARGET_2D_ARRAY);
}

static bool cubes_pass(struct lab *lab)
{
    return passes(lab, transfers, TXS_FORMAT_R8G8B8A8_UNORM, TXS_TARGET_CUBE) &&
           passes(lab, transfers, some_compressed_format(lab), TXS_TARGET_CUBE);
}

// The best time of a few uploads or downloads of a level that fills half the buffer.
static uint64_t time_ns(struct lab *lab, enum txs_format format, bool uploads)
{
    const struct txs_format_info *info = txs_format_info(format);
    uint32_t size_px = uploads ? 32 * info->block_width_px : 96;
    struct txs_storage_desc desc = {format, TXS_TARGET_2D, size_px, size_px, 1, 1, 1, 0};
    struct txs_gl_object object;
    if (txs_gl_make_storage(lab->gl, &desc, &object) != TXS_OK)
        return UINT64_MAX;
    struct txs_region level = txs_gl_level(object.storage, 0);
    struct txs_gl_place place = place_at(lab, 0);
    write_pattern(lab, object.storage, &level, 0);
    uint64_t best_ns = UINT64_MAX;
    for (int i = 0; i < TIMING_RUNS; i++) {
        glFinish();
        uint64_t start_ns = txs_now_ns();
        if (uploads)
            txs_gl_write_pixels(lab->queue, object.storage, &level, &place);
        else
            txs_gl_read_pixels(lab->queue, &place, object.storage, &level);
        glFinish();
        best_ns = txs_min64(best_ns, txs_now_ns() - start_ns);
    }
    txs_gl_delete_texture(&object);
    return best_ns;
}

struct verdict {
    bool on;
    const char *reason;
};

static struct verdict unless(bool works, const char *fault)
{
    return (struct verdict){!works, works ? "the direct way passed its probe" : fault};
}

static struct verdict provided(bool works, const char *fault)
{
    return (struct verdict){works, works ? "it passed its probe" : fault};
}

static struct verdict on_hardware(const struct lab *lab)
{
    bool is_software = lab->gl->limits.is_software;
    return (struct verdict){!is_software, is_software ? "shaders are slow on a software renderer"
                                                      : "the renderer is a GPU"};
}

static struct verdict judge_s3tc(struct lab *lab)
{
    if (!txs_gl_has_extension("GL_EXT_texture_compression_s3tc"))
        return (struct verdict){false, "the driver lacks the extension"};
    return provided(passes_in_array(lab, transfers, TXS_FORMAT_BC1_RGBA_SRGB), "blocks did not read back");
}

// A driver that emulates ASTC decodes it on the CPU during the upload, far more slowly than our decoders.
static struct verdict judge_astc(struct lab *lab)
{
    if (!txs_gl_has_extension("GL_KHR_texture_compression_astc_ldr"))
        return (struct verdict){false, "the driver lacks the extension"};
    if (lab->gl->limits.is_software ||
        time_ns(lab, TXS_FORMAT_ASTC_8X8_UNORM, true) / 2 > time_ns(lab, TXS_FORMAT_R32G32B32A32_UINT, true))
        return (struct verdict){false, "the driver only emulates it, slowly"};
    return provided(passes_in_array(lab, transfers, TXS_FORMAT_ASTC_4X4_UNORM), "blocks did not read back");
}

static struct verdict judge_depth_twin(struct lab *lab)
{
    lab->any_depth = true;
    bool works = passes_in_array(lab, transfers, TXS_FORMAT_D32_SFLOAT) &&
                 passes_in_array(lab, transfers, TXS_FORMAT_D32_SFLOAT_S8_UINT);
    lab->any_depth = false;
    return unless(works, "the driver clamps float depths");
}

static struct verdict judge_compressed_copies(struct lab *lab)
{
    const char *vendor = (const char *)glGetString(GL_VENDOR);
    if (vendor && strstr(vendor, "Intel"))
        return (struct verdict){false, "the probe is reported to break Intel's driver"};
    return provided(passes(lab, copies, some_compressed_format(lab), TXS_TARGET_CUBE), "a copy went wrong");
}

static struct verdict judge_client_readback(struct lab *lab)
{
    // On a GPU only the worker reads into client memory, and this is the main queue.
    bool is_software = lab->gl->limits.is_software;
    lab->gl->limits.is_software = true;
    uint64_t client_ns = time_ns(lab, TXS_FORMAT_R32G32B32A32_UINT, false);
    lab->gl->limits.is_software = is_software;
    lab->gl->routes[TXS_GL_CLIENT_READBACK] = false;
    bool faster = client_ns < time_ns(lab, TXS_FORMAT_R32G32B32A32_UINT, false) / 2;
    return (struct verdict){faster, faster ? "it was over twice as fast" : "it was not much faster"};
}

static struct verdict judge(struct lab *lab, enum txs_gl_route_id route)
{
    const enum txs_format color = TXS_FORMAT_R8G8B8A8_UNORM;
    switch (route) {
    case TXS_GL_WHOLE_LEVEL_READS:
        return unless(passes_in_array(lab, transfers, color) &&
                          passes(lab, transfers, color, TXS_TARGET_3D) &&
                          passes_in_array(lab, transfers, TXS_FORMAT_BC4_UNORM),
                      "a sub-image read was refused, wrong or overran");
    case TXS_GL_WHOLE_LEVEL_DEPTH_READS:
        return unless(passes_in_array(lab, transfers, TXS_FORMAT_D24_UNORM_S8_UINT),
                      "a sub-image read was wrong");
    case TXS_GL_NATIVE_S3TC:
        return judge_s3tc(lab);
    case TXS_GL_ONE_CUBE_FACE:
        return unless(cubes_pass(lab), "a transfer of six faces went wrong");
    case TXS_GL_CUBES_AS_ARRAYS:
        return unless(!lab->gl->routes[TXS_GL_ONE_CUBE_FACE] || cubes_pass(lab),
                      "a transfer of one face went wrong");
    case TXS_GL_PARENT_TRANSFERS:
        return unless(passes(lab, transfers_by_view, TXS_FORMAT_R16G16_SNORM, TXS_TARGET_CUBE) ||
                          !passes_in_array(lab, transfers, color),
                      "a transfer through a view went wrong");
    case TXS_GL_FORMAT_VIEWS:
        return provided(passes_in_array(lab, renders_to_view, color), "rendering to a view went wrong");
    case TXS_GL_NATIVE_ETC2:
        return provided(passes_in_array(lab, transfers, TXS_FORMAT_ETC2_R8G8B8A8_UNORM),
                        "blocks did not read back");
    case TXS_GL_NATIVE_ASTC:
        return judge_astc(lab);
    case TXS_GL_NATIVE_BPTC_VOLUMES:
        return provided(passes(lab, transfers, TXS_FORMAT_BC7_UNORM, TXS_TARGET_3D),
                        "blocks did not read back");
    case TXS_GL_DEPTH_TWIN:
        return judge_depth_twin(lab);
    case TXS_GL_RESET_SCISSOR:
        return unless(passes_in_array(lab, copies_despite_scissor, color),
                      "a copy went wrong under a scissor");
    case TXS_GL_COLOR_IMAGE_COPIES:
        return provided(passes_in_array(lab, copies, color), "a copy went wrong");
    case TXS_GL_DEPTH_IMAGE_COPIES:
        return provided(passes_in_array(lab, copies, TXS_FORMAT_D24_UNORM_S8_UINT) &&
                            passes_in_array(lab, copies, TXS_FORMAT_D32_SFLOAT),
                        "a copy went wrong");
    case TXS_GL_COMPRESSED_IMAGE_COPIES:
        return judge_compressed_copies(lab);
    case TXS_GL_NATIVE_MULTISAMPLE:
        return (struct verdict){true, "for each sample count that the driver has"};
    case TXS_GL_CLIENT_READBACK:
        return judge_client_readback(lab);
    default:
        return on_hardware(lab);
    }
}

// While a route is probed it has the value that takes GL at its word.
static bool trusting_value(enum txs_gl_route_id route)
{
    return route == TXS_GL_NATIVE_S3TC || route == TXS_GL_NATIVE_ETC2 || route == TXS_GL_NATIVE_ASTC ||
           route == TXS_GL_NATIVE_BPTC_VOLUMES || route == TXS_GL_CLIENT_READBACK;
}

enum txs_status txs_gl_probe_routes(struct txs_gl *gl)
{
    struct lab lab = {.gl = gl, .queue = txs_gl_begin(gl, TXS_QUEUE_MAIN)};
    lab.buffer = txs_gl_make_buffer(2 * HALF_SIZE_B, true);
    enum txs_status status = txs_gl_check(lab.queue, TXS_OK, "making the probes' buffer");

    struct txs_log log = gl->params.log;
    gl->params.log = (struct txs_log){0}; // A probe that fails is no error.
    for (enum txs_gl_route_id route = 0; status == TXS_OK && route < TXS_GL_ROUTE_COUNT; route++) {
        if (gl->forced_routes[route])
            continue;
        gl->routes[route] = trusting_value(route);
        struct verdict verdict = judge(&lab, route);
        gl->routes[route] = verdict.on;
        gl->route_reasons[route] = verdict.reason;
    }
    gl->params.log = log;
    glDeleteBuffers(1, &lab.buffer.name);
    return status == TXS_OK ? txs_gl_check(txs_gl_begin(gl, TXS_QUEUE_MAIN), status, "probing") : status;
}
