// Decides each route from trials. Those at start-up compile no shader unless TXS_GL_WARM_SHADERS is on or the
// host asks for recompression, so that they take milliseconds on a software renderer.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/decode.h"
#include "gpu/backend_gl/trials.h"

#include <string.h>

#define COLOR TXS_FORMAT_R8G8B8A8_UNORM

struct verdict {
    bool on;
    const char *reason;
};

// Decides a route that works around a fault: it is on unless the direct way works.
static struct verdict unless(bool works, const char *fault)
{
    return (struct verdict){!works, works ? "the direct way passed its probe" : fault};
}

// Decides a route that relies on the driver: it is on if it works.
static struct verdict provided(bool works, const char *fault)
{
    return (struct verdict){works, works ? "it passed its probe" : fault};
}

static bool passes(struct txs_gl_lab *lab, txs_gl_trial *trial, enum txs_format format)
{
    return txs_gl_passes(lab, trial, format, TXS_TARGET_2D_ARRAY);
}

static bool transfers(struct txs_gl_lab *lab, enum txs_format format, enum txs_target target)
{
    return txs_gl_passes(lab, txs_gl_try_transfers, format, target);
}

static enum txs_format some_compressed_format(const struct txs_gl_lab *lab)
{
    return lab->gl->routes[TXS_GL_NATIVE_S3TC] ? TXS_FORMAT_BC1_RGBA_UNORM : TXS_FORMAT_BC4_UNORM;
}

static bool slices_transfer(struct txs_gl_lab *lab)
{
    return transfers(lab, COLOR, TXS_TARGET_2D_ARRAY) && transfers(lab, COLOR, TXS_TARGET_3D) &&
           transfers(lab, TXS_FORMAT_BC4_UNORM, TXS_TARGET_2D_ARRAY);
}

static bool depths_transfer(struct txs_gl_lab *lab)
{
    return passes(lab, txs_gl_try_transfers, TXS_FORMAT_D24_UNORM_S8_UINT);
}

static bool cubes_transfer(struct txs_gl_lab *lab)
{
    return transfers(lab, COLOR, TXS_TARGET_CUBE) &&
           transfers(lab, some_compressed_format(lab), TXS_TARGET_CUBE);
}

static bool views_transfer(struct txs_gl_lab *lab)
{
    return transfers(lab, TXS_FORMAT_R16G16B16A16_SFLOAT, TXS_TARGET_2D_ARRAY) &&
           transfers(lab, TXS_FORMAT_R8G8B8A8_SNORM, TXS_TARGET_2D_ARRAY) &&
           txs_gl_passes(lab, txs_gl_try_view_against_parent, TXS_GL_TRIAL_VIEW_FORMAT, TXS_TARGET_CUBE);
}

// A driver may need both client-uploads and parent-transfers. The second is decided later, so this tries it
// too.
static bool views_or_parents_transfer(struct txs_gl_lab *lab)
{
    bool *by_parent = &lab->gl->routes[TXS_GL_PARENT_TRANSFERS];
    bool works = views_transfer(lab);
    if (!works && !lab->gl->forced_routes[TXS_GL_PARENT_TRANSFERS]) {
        *by_parent = true;
        works = views_transfer(lab);
        *by_parent = false;
    }
    return works;
}

static bool copies_under_scissor(struct txs_gl_lab *lab)
{
    return passes(lab, txs_gl_try_scissored_copy, COLOR);
}

// A failed check may have several causes, so this turns the route on only if that makes the check pass.
static struct verdict if_it_helps(struct txs_gl_lab *lab, enum txs_gl_route_id route, txs_gl_trial *check,
                                  const char *fault)
{
    if (check(lab))
        return unless(true, fault);
    lab->gl->routes[route] = true;
    return check(lab) ? unless(false, fault) : (struct verdict){false, "the probe failed with it too"};
}

static struct verdict on_hardware(const struct txs_gl_lab *lab)
{
    bool is_software = lab->gl->limits.is_software;
    return (struct verdict){!is_software, is_software ? "shaders are slow on a software renderer"
                                                      : "the renderer is a GPU"};
}

static struct verdict on_nvidia(struct txs_gl_lab *lab, txs_gl_trial *trial, enum txs_format format,
                                const char *fault)
{
    if (lab->gl->limits.is_mesa || !txs_gl_string_has(GL_VENDOR, "NVIDIA"))
        return (struct verdict){false, "only NVIDIA's driver is known to gain by it"};
    return provided(passes(lab, trial, format), fault);
}

static struct verdict judge_native(struct txs_gl_lab *lab, enum txs_gl_route_id route, enum txs_format format,
                                   enum txs_target target)
{
    lab->gl->routes[route] = true;
    return provided(transfers(lab, format, target), "the driver lacks it, or blocks did not read back");
}

// A driver that emulates ASTC decodes it during the upload, far more slowly than our decoders.
static struct verdict judge_astc(struct txs_gl_lab *lab)
{
    const struct verdict emulated = {false, "the driver only emulates it, slowly"};
    if (!txs_gl_has_extension("GL_KHR_texture_compression_astc_ldr"))
        return (struct verdict){false, "the driver lacks the extension"};
    if (lab->gl->limits.is_software)
        return emulated;
    struct verdict verdict =
        judge_native(lab, TXS_GL_NATIVE_ASTC, TXS_FORMAT_ASTC_4X4_UNORM, TXS_TARGET_2D_ARRAY);
    uint64_t plain_ns = txs_gl_time_ns(lab, COLOR, 512, true);
    return verdict.on && txs_gl_time_ns(lab, TXS_FORMAT_ASTC_4X4_UNORM, 512, true) > plain_ns ? emulated
                                                                                              : verdict;
}

static struct verdict judge_recompression(struct txs_gl *gl)
{
    if (!gl->params.recompress_astc)
        return (struct verdict){false, "the host has not asked for it"};
    gl->routes[TXS_GL_RECOMPRESS_ASTC] = true;
    return provided(txs_gl_try_recompression(gl), "a recompressed texel was wrong");
}

// Of NVIDIA's GPUs only Tegra has ETC2 in hardware, and only Tegra has ASTC.
static struct verdict judge_etc2(struct txs_gl_lab *lab)
{
    if (txs_gl_string_has(GL_VENDOR, "NVIDIA") &&
        !txs_gl_has_extension("GL_KHR_texture_compression_astc_ldr"))
        return (struct verdict){false, "NVIDIA's driver only emulates it, and EAC cubes have crashed there"};
    return judge_native(lab, TXS_GL_NATIVE_ETC2, TXS_FORMAT_ETC2_R8G8B8A8_UNORM, TXS_TARGET_2D_ARRAY);
}

static struct verdict judge_compressed_copies(struct txs_gl_lab *lab)
{
    if (txs_gl_string_has(GL_VENDOR, "Intel"))
        return (struct verdict){false, "the probe is reported to break Intel's driver"};
    return provided(txs_gl_passes(lab, txs_gl_try_copy, some_compressed_format(lab), TXS_TARGET_CUBE),
                    "a copy went wrong");
}

static struct verdict judge_client_readback(struct txs_gl_lab *lab)
{
    struct txs_gl *gl = lab->gl;
    if (gl->limits.is_software)
        return (struct verdict){true, "a software renderer gains nothing from pixel buffers"};
    if (txs_gl_string_has(GL_VENDOR, "NVIDIA"))
        return (struct verdict){false,
                                "on NVIDIA's second context it can give the texels of an earlier read"};
    uint64_t buffer_ns = txs_gl_time_ns(lab, COLOR, 512, false);
    // On a GPU only the worker's queue takes this route, so the timing borrows that queue. No worker is
    // running yet.
    gl->routes[TXS_GL_CLIENT_READBACK] = true;
    lab->queue = &gl->queues[TXS_QUEUE_WORKER];
    bool faster = txs_gl_time_ns(lab, COLOR, 512, false) < buffer_ns / 2;
    lab->queue = &gl->queues[TXS_QUEUE_MAIN];
    lab->queue->changed_state |= TXS_GL_STATE_PIXEL_STORE;
    return (struct verdict){faster, faster ? "it was over twice as fast" : "it was not much faster"};
}

// The route is off when this starts.
static struct verdict judge(struct txs_gl_lab *lab, enum txs_gl_route_id route)
{
    switch (route) {
    case TXS_GL_DOUBLE_FENCES:
        if (lab->gl->limits.is_software)
            return (struct verdict){true,
                                    "the probe is a race, which a software renderer could win by chance"};
        return unless(txs_gl_try_idle_fence(lab), "a fence passed before earlier work was done");
    case TXS_GL_FINISH_BEFORE_READS:
        return (struct verdict){lab->gl->limits.is_software,
                                lab->gl->limits.is_software
                                    ? "llvmpipe's fault is a race, which a probe could miss"
                                    : "the renderer is a GPU"};
    case TXS_GL_CLIENT_READBACK:
        return judge_client_readback(lab);
    case TXS_GL_WHOLE_LEVEL_READS:
        return unless(slices_transfer(lab), "a sub-image read was wrong, or overran its buffer");
    case TXS_GL_WHOLE_LEVEL_DEPTH_READS:
        return if_it_helps(lab, route, depths_transfer, "a sub-image read was wrong");
    case TXS_GL_NATIVE_S3TC:
        if (!txs_gl_has_extension("GL_EXT_texture_compression_s3tc"))
            return (struct verdict){false, "the driver lacks the extension"};
        return judge_native(lab, route, TXS_FORMAT_BC1_RGBA_SRGB, TXS_TARGET_2D_ARRAY);
    case TXS_GL_ONE_CUBE_FACE:
        return if_it_helps(lab, route, cubes_transfer, "a transfer of several faces went wrong");
    case TXS_GL_CUBES_AS_ARRAYS:
        return unless(cubes_transfer(lab), "a transfer to or from a cube went wrong");
    case TXS_GL_CLIENT_UPLOADS:
        return if_it_helps(lab, route, views_or_parents_transfer,
                           "an upload from a pixel buffer changed bits");
    case TXS_GL_PARENT_TRANSFERS:
        return if_it_helps(lab, route, views_transfer, "a transfer through a view went wrong");
    case TXS_GL_FORMAT_VIEWS:
        return provided(passes(lab, txs_gl_try_rendering_to_view, COLOR), "rendering to a view went wrong");
    case TXS_GL_NATIVE_ETC2:
        return judge_etc2(lab);
    case TXS_GL_NATIVE_ASTC:
        return judge_astc(lab);
    case TXS_GL_NATIVE_BPTC_VOLUMES:
        return judge_native(lab, route, TXS_FORMAT_BC7_UNORM, TXS_TARGET_3D);
    case TXS_GL_WARM_SHADERS:
        if (lab->gl->limits.is_zink)
            return (struct verdict){false, "on zink a branch can see an earlier value of a uniform"};
        return on_hardware(lab);
    case TXS_GL_RECOMPRESS_ASTC:
        return judge_recompression(lab->gl);
    case TXS_GL_LEVEL_KERNEL:
        if (!lab->gl->routes[TXS_GL_DEVICE_ROUTE] || !lab->gl->routes[TXS_GL_WARM_SHADERS])
            return (struct verdict){false, "it needs device-route and warm-shaders"};
        return provided(passes(lab, txs_gl_try_level_kernel, COLOR) &&
                            txs_gl_passes(lab, txs_gl_try_level_kernel, COLOR, TXS_TARGET_3D),
                        "an upload went wrong");
    case TXS_GL_DEPTH_TWIN:
        return unless(passes(lab, txs_gl_try_transfers, TXS_FORMAT_D32_SFLOAT),
                      "the driver clamps float depths");
    case TXS_GL_DEPTH24_SHADERS:
    case TXS_GL_FLOAT_DEPTH_SHADERS:
        return (struct verdict){false,
                                "it is probed with the first depth texture, if shader-transfers is on"};
    case TXS_GL_RESET_SCISSOR:
        return if_it_helps(lab, route, copies_under_scissor, "a copy went wrong under a scissor");
    case TXS_GL_COLOR_IMAGE_COPIES:
        return provided(passes(lab, txs_gl_try_copy, COLOR), "a copy went wrong");
    case TXS_GL_DEPTH_IMAGE_COPIES: // D32FS8 has a twin, and so never takes image copies.
        return provided(passes(lab, txs_gl_try_copy, TXS_FORMAT_D24_UNORM_S8_UINT) &&
                            passes(lab, txs_gl_try_copy, TXS_FORMAT_D32_SFLOAT),
                        "a copy went wrong");
    case TXS_GL_COMPRESSED_IMAGE_COPIES:
        return judge_compressed_copies(lab);
    case TXS_GL_UNCLAMPED_DEPTH_CLEARS:
        lab->gl->routes[route] = true;
        return provided(passes(lab, txs_gl_try_high_stand_in, TXS_FORMAT_D32_SFLOAT) &&
                            passes(lab, txs_gl_try_high_stand_in, TXS_FORMAT_D32_SFLOAT_S8_UINT),
                        "the driver clamps a clear of float depth");
    case TXS_GL_DEPTH_ALPHA_SWIZZLE:
        if (lab->gl->limits.is_zink)
            return (struct verdict){false, "zink gives the value in every component"};
        return (struct verdict){true, "only zink is known to get it wrong, and a probe would need a shader"};
    case TXS_GL_SETTLE_TEXTURES:
        if (lab->gl->limits.is_zink)
            return (struct verdict){true, "zink moves textures, with faults that a probe could miss"};
        return (struct verdict){false, "only zink is known to go wrong when it moves a texture"};
    case TXS_GL_FILL_BINDINGS:
        if (lab->gl->limits.is_zink)
            return (struct verdict){true, "on zink an empty binding can hide a change of another"};
        return (struct verdict){false, "only zink is known to need it, and a probe would need a shader"};
    case TXS_GL_PREFER_PUMP:
        if (lab->gl->limits.is_zink)
            return (struct verdict){true, "zink's second context may wait for ever, and so would a probe"};
        return (struct verdict){false, "only zink's second context is known to wait on the first"};
    case TXS_GL_NATIVE_MULTISAMPLE:
        return (struct verdict){true, "for each sample count that the driver has in all formats"};
    case TXS_GL_TOP_LEVEL_FIRST:
        if (lab->gl->limits.is_mesa)
            return (struct verdict){false, "Mesa allocates all levels at once"};
        return (struct verdict){true, "it costs little, and a probe could miss the fault"};
    case TXS_GL_TARGET_FIRST:
        if (lab->gl->limits.is_mesa || !lab->gl->params.bind_worker_context)
            return (struct verdict){false, "the driver is Mesa's, or there is no second context"};
        return (struct verdict){true, "a probe would need the second context"};
    case TXS_GL_BINDLESS:
        if (!lab->gl->limits.has_bindless)
            return (struct verdict){false, "the driver lacks the extension"};
        if (lab->gl->limits.is_zink)
            return (struct verdict){false, "zink has room for only 1,024 handles, and does not check that"};
        return (struct verdict){true, "the driver has the extension"};
    case TXS_GL_SHARED_FRAMEBUFFER:
        return on_nvidia(lab, txs_gl_try_changing_attachment, COLOR, "a clear reached the wrong layer");
    case TXS_GL_DIRECT_DEPTH_CLEARS:
        return on_nvidia(lab, txs_gl_try_direct_depth_clear, TXS_FORMAT_D24_UNORM_S8_UINT,
                         "a clear went wrong");
    case TXS_GL_EARLY_UPLOADS:
        return on_nvidia(lab, txs_gl_try_early_upload, COLOR, "an upload went wrong");
    case TXS_GL_COMPRESSED_DESTINATIONS:
        if (txs_gl_string_has(GL_VENDOR, "NVIDIA") && lab->gl->params.bind_worker_context)
            return (struct verdict){false, "on NVIDIA the second context's read of one can hide a write"};
        return (struct verdict){true, "only NVIDIA's second context is known to go wrong when it reads one"};
    default:
        return on_hardware(lab);
    }
}

static void record(struct txs_gl *gl, enum txs_gl_route_id route, struct verdict verdict)
{
    gl->routes[route] = verdict.on;
    gl->route_reasons[route] = verdict.reason;
}

static void warm_up(struct txs_gl *gl)
{
    if (txs_gl_warm_up(gl, TXS_QUEUE_MAIN) || gl->forced_routes[TXS_GL_WARM_SHADERS]) {
        txs_gl_probe_depth_shaders(gl);
        return;
    }
    txs_gl_delete_programs(&gl->queues[TXS_QUEUE_MAIN]);
    record(gl, TXS_GL_WARM_SHADERS, (struct verdict){false, "the driver refused one of them"});
}

enum txs_status txs_gl_probe_routes(struct txs_gl *gl)
{
    struct txs_gl_lab lab;
    TXS_TRY(txs_gl_open_lab(gl, &lab));
    for (enum txs_gl_route_id route = 0; route < TXS_GL_ROUTE_COUNT; route++) {
        if (!gl->forced_routes[route])
            record(gl, route, judge(&lab, route));
    }
    txs_gl_close_lab(&lab);
    if (gl->routes[TXS_GL_WARM_SHADERS])
        warm_up(gl);
    return txs_gl_check(txs_gl_begin(gl, TXS_QUEUE_MAIN), TXS_OK, "probing");
}

static struct verdict judge_float_depth_shaders(struct txs_gl_lab *lab)
{
    if (lab->gl->routes[TXS_GL_DEPTH_TWIN])
        return (struct verdict){false, "D32F has a twin"};
    return provided(passes(lab, txs_gl_try_reading_any_float, TXS_FORMAT_D32_SFLOAT),
                    "a shader saw other bits than were uploaded");
}

void txs_gl_probe_depth_shaders(struct txs_gl *gl)
{
    struct txs_gl_lab lab;
    if (gl->has_probed_depth_shaders || !gl->routes[TXS_GL_SHADER_TRANSFERS])
        return;
    gl->has_probed_depth_shaders = true;
    if (txs_gl_open_lab(gl, &lab) != TXS_OK)
        return;
    if (!gl->forced_routes[TXS_GL_DEPTH24_SHADERS])
        record(gl, TXS_GL_DEPTH24_SHADERS,
               provided(passes(&lab, txs_gl_try_shader_transfers, TXS_FORMAT_D24_UNORM_S8_UINT),
                        "the driver rounds depths wrongly"));
    if (!gl->forced_routes[TXS_GL_FLOAT_DEPTH_SHADERS])
        record(gl, TXS_GL_FLOAT_DEPTH_SHADERS, judge_float_depth_shaders(&lab));
    txs_gl_close_lab(&lab);
}
