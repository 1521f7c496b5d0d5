// Creates the backend and fills its table. The commands here look up their objects, and leave the work to
// other files.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/decode.h"
#include "gpu/backend_gl/levels.h"
#include "gpu/backend_gl/resample.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

#include <inttypes.h>
#include <string.h>

// Looks up both ends of a transfer, and checks that the region's bytes lie in the buffer.
static enum txs_status find_ends(const struct txs_gl *gl, const struct txs_region *region,
                                 const struct txs_buffer_place *given, struct txs_gl_storage **storage,
                                 struct txs_gl_place *place)
{
    TXS_TRY(txs_gl_find_region(gl, region, storage));
    TXS_TRY(txs_gl_find_place(gl, given, place));
    uint32_t width_B = region->width_el * (*storage)->info->el_size_B;
    if (place->mapping)
        place->plane = (struct txs_plane){.row_stride_B = width_B};
    uint32_t last_y_el = place->y_el + region->height_el * region->slice_count - 1;
    struct txs_range bytes = {place->offset_B,
                              txs_plane_offset_B(&place->plane, place->x_B + width_B - 1, last_y_el) + 1};
    if (!txs_range_fits(bytes, place->buffer_size_B))
        return txs_fail(&gl->params.log, TXS_ERR_EXTENT,
                        "%" PRIu64 " bytes at offset %" PRIu64 " leave buffer %u", bytes.size_B,
                        bytes.address, given->buffer);
    return TXS_OK;
}

static enum txs_status check_exact(const struct txs_gl *gl, const struct txs_gl_storage *storage)
{
    if (storage->plan.decoded)
        return txs_fail(&gl->params.log, TXS_ERR_UNSUPPORTED, "a decoded %s texture has no guest bits",
                        storage->info->name);
    return TXS_OK;
}

// With rasteriser threads, llvmpipe can read a texture before a queued draw has written it
// (quirk/read-overtakes-draw). The worker needs no such wait, since it reads only what a fence covers.
static void await_draws(const struct txs_gl *gl, enum txs_queue which)
{
    if (which == TXS_QUEUE_MAIN && gl->routes[TXS_GL_FINISH_BEFORE_READS])
        glFinish();
}

static enum txs_status upload_part(struct txs_gl_queue *queue, struct txs_gl_levels *levels,
                                   const struct txs_upload_part *part, uint32_t rules)
{
    struct txs_gl_storage *storage = NULL;
    struct txs_gl_place place;
    TXS_TRY(find_ends(queue->gl, &part->to, &part->from, &storage, &place));
    if (!storage->desc.scale)
        return txs_gl_write_level(queue, levels, storage, &part->to, &place);
    await_draws(queue->gl, TXS_QUEUE_MAIN);
    return txs_gl_transfer_scaled(queue, storage, &part->to, &place, true, rules);
}

static enum txs_status write_parts(struct txs_gl_queue *queue, const struct txs_upload_part *parts,
                                   uint32_t count, uint32_t rules)
{
    struct txs_gl_levels levels;
    levels.count = 0;
    enum txs_status status = TXS_OK;
    for (uint32_t i = 0; i < count && status == TXS_OK; i++)
        status = upload_part(queue, &levels, &parts[i], rules);
    if (status == TXS_OK)
        status = txs_gl_finish_levels(queue, &levels);
    enum txs_status finished = txs_gl_finish_decoding(queue);
    txs_gl_submit_uploads(queue);
    return status == TXS_OK ? finished : status;
}

static enum txs_status upload_parts(void *user, const struct txs_upload_part *parts, uint32_t count)
{
    TXS_GL_COMMAND(user, TXS_QUEUE_MAIN, "upload to", count ? parts->to.storage : 0);
    struct txs_gl_queue *queue = txs_gl_begin(user, TXS_QUEUE_MAIN);
    return txs_gl_check(queue, write_parts(queue, parts, count, 0), "uploading");
}

static enum txs_status upload(void *user, const struct txs_region *to, const struct txs_buffer_place *from)
{
    return upload_parts(user, &(struct txs_upload_part){*to, *from}, 1);
}

static enum txs_status update(void *user, const struct txs_region *to, const struct txs_buffer_place *from)
{
    TXS_GL_COMMAND(user, TXS_QUEUE_MAIN, "update", to->storage);
    struct txs_gl_queue *queue = txs_gl_begin(user, TXS_QUEUE_MAIN);
    const struct txs_upload_part part = {*to, *from};
    return txs_gl_check(queue, write_parts(queue, &part, 1, TXS_GL_ONLY_IF_DIFFERENT), "updating");
}

static enum txs_status download(void *user, enum txs_queue which, const struct txs_buffer_place *to,
                                const struct txs_region *from)
{
    TXS_GL_COMMAND(user, which, "download from", from->storage);
    struct txs_gl_queue *queue = txs_gl_begin(user, which);
    struct txs_gl_storage *storage = NULL;
    struct txs_gl_place place;
    TXS_TRY(find_ends(user, from, to, &storage, &place));
    TXS_TRY(check_exact(user, storage));
    await_draws(user, which);
    queue->has_new_downloads = true;
    return txs_gl_check(queue,
                        storage->desc.scale ? txs_gl_transfer_scaled(queue, storage, from, &place, false, 0)
                                            : txs_gl_read_region(queue, &place, storage, from),
                        "downloading");
}

// Looks up both ends of a command between storages, and checks that they fit a resample.
static enum txs_status find_storages(const struct txs_gl *gl, struct txs_gl_end *to, struct txs_gl_end *from,
                                     const struct txs_resample *resample)
{
    TXS_TRY(txs_gl_find_region(gl, to->region, &to->storage));
    TXS_TRY(txs_gl_find_region(gl, from->region, &from->storage));
    TXS_TRY(check_exact(gl, to->storage));
    TXS_TRY(check_exact(gl, from->storage));
    uint32_t to_el_size_B = to->storage->info->el_size_B;
    uint32_t from_el_size_B = from->storage->info->el_size_B;
    bool fits = resample
                    ? resample->to_el_size_B == to_el_size_B && resample->from_el_size_B == from_el_size_B &&
                          resample->width_el == to->region->width_el &&
                          resample->height_el == to->region->height_el &&
                          resample->from_width_el == from->region->width_el &&
                          resample->from_height_el == from->region->height_el
                    : to_el_size_B == from_el_size_B && to->region->width_el == from->region->width_el &&
                          to->region->height_el == from->region->height_el;
    if (!fits || to->region->slice_count != from->region->slice_count)
        return txs_fail(&gl->params.log, TXS_ERR_EXTENT, "the ends of a copy from %s to %s differ in size",
                        from->storage->info->name, to->storage->info->name);
    await_draws(gl, TXS_QUEUE_MAIN);
    return TXS_OK;
}

static enum txs_status copy(void *user, const struct txs_region *to, const struct txs_region *from)
{
    struct txs_gl_end ours = {.region = to};
    struct txs_gl_end theirs = {.region = from};
    TXS_TRY(find_storages(user, &ours, &theirs, NULL));
    TXS_GL_COMMAND(user, TXS_QUEUE_MAIN, "copy to", to->storage);
    struct txs_gl_queue *queue = txs_gl_begin(user, TXS_QUEUE_MAIN);
    return txs_gl_check(queue,
                        ours.storage->desc.scale || theirs.storage->desc.scale
                            ? txs_gl_copy_scaled(queue, ours, theirs)
                            : txs_gl_copy_region(queue, ours.storage, to, theirs.storage, from),
                        "copying");
}

static enum txs_status copy_detail(void *user, const struct txs_region *to, const struct txs_region *from)
{
    struct txs_gl_end ours = {.region = to};
    struct txs_gl_end theirs = {.region = from};
    TXS_TRY(find_storages(user, &ours, &theirs, NULL));
    TXS_GL_COMMAND(user, TXS_QUEUE_MAIN, "copy detail to", to->storage);
    struct txs_gl_queue *queue = txs_gl_begin(user, TXS_QUEUE_MAIN);
    return txs_gl_check(queue,
                        txs_gl_move_blocks(queue, ours, theirs, TXS_GL_ONLY_IF_EQUAL | TXS_GL_KEEP_FIXED),
                        "copying detail");
}

static enum txs_status blit(void *user, const struct txs_region *to, const struct txs_region *from,
                            const struct txs_resample *resample)
{
    struct txs_gl_end ours = {.region = to};
    struct txs_gl_end theirs = {.region = from};
    TXS_TRY(find_storages(user, &ours, &theirs, resample));
    TXS_GL_COMMAND(user, TXS_QUEUE_MAIN, "blit to", to->storage);
    struct txs_gl_queue *queue = txs_gl_begin(user, TXS_QUEUE_MAIN);
    enum txs_status status = txs_gl_blit_region(queue, ours, theirs, resample);
    txs_gl_start_kernels(user);
    return txs_gl_check(queue, status, "blitting");
}

static enum txs_status clear(void *user, const struct txs_region *region,
                             const uint8_t bits[TXS_MAX_EL_SIZE_B], const uint8_t mask[TXS_MAX_EL_SIZE_B])
{
    struct txs_gl_storage *storage = NULL;
    TXS_TRY(txs_gl_find_region(user, region, &storage));
    TXS_TRY(check_exact(user, storage));
    TXS_GL_COMMAND(user, TXS_QUEUE_MAIN, "clear", region->storage);
    struct txs_gl_queue *queue = txs_gl_begin(user, TXS_QUEUE_MAIN);
    if (storage->texel_buffer)
        return txs_gl_check(queue, txs_gl_zero_buffer_texture(storage, region), "clearing");
    if (storage->desc.scale)
        return txs_gl_check(queue, txs_gl_clear_scaled(queue, txs_gl_in_texture(storage, region), bits, mask),
                            "clearing");
    return txs_gl_check(queue, txs_gl_clear_region(queue, storage, region, bits, mask), "clearing");
}

static enum txs_status barrier(void *user)
{
    (void)user;
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    glTextureBarrier();
    return TXS_OK;
}

static enum txs_status enter_worker(void *user)
{
    struct txs_gl *gl = user;
    const struct txs_gl_params *params = &gl->params;
    if (!params->bind_worker_context(params->user, true))
        return txs_fail(&params->log, TXS_ERR_BACKEND, "the host could not bind the worker's OpenGL context");
    txs_gl_note_worker(&gl->fences, true);
    if (gl->routes[TXS_GL_WARM_SHADERS])
        txs_gl_warm_up(gl, TXS_QUEUE_WORKER); // A program that fails here fails the download that needs it.
    return TXS_OK;
}

static void leave_worker(void *user)
{
    struct txs_gl *gl = user;
    txs_gl_note_worker(&gl->fences, false);
    txs_gl_release_queue(&gl->queues[TXS_QUEUE_WORKER]);
    gl->params.bind_worker_context(gl->params.user, false);
}

uint32_t txs_gl_integer(GLenum name)
{
    GLint64 value = 0;
    glGetInteger64v(name, &value);
    return (uint32_t)txs_min64((uint64_t)value, INT32_MAX);
}

// This asks the context, because GLEW's flags are global and say only that a function was found.
bool txs_gl_has_extension(const char *name)
{
    for (GLuint i = 0, count = txs_gl_integer(GL_NUM_EXTENSIONS); i < count; i++) {
        const char *extension = (const char *)glGetStringi(GL_EXTENSIONS, i);
        if (extension && strcmp(extension, name) == 0)
            return true;
    }
    return false;
}

bool txs_gl_string_has(GLenum name, const char *part)
{
    const char *string = (const char *)glGetString(name);
    return string && strstr(string, part);
}

static void query_limits(struct txs_gl_limits *limits)
{
    *limits = (struct txs_gl_limits){
        .size_px = txs_gl_integer(GL_MAX_TEXTURE_SIZE),
        .volume_size_px = txs_gl_integer(GL_MAX_3D_TEXTURE_SIZE),
        .cube_size_px = txs_gl_integer(GL_MAX_CUBE_MAP_TEXTURE_SIZE),
        .buffer_size_px = txs_gl_integer(GL_MAX_TEXTURE_BUFFER_SIZE),
        .layers = txs_gl_integer(GL_MAX_ARRAY_TEXTURE_LAYERS),
        .storage_alignment_B =
            txs_max32(txs_gl_integer(GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT), sizeof(uint32_t)),
        .storage_size_B = txs_gl_integer(GL_MAX_SHADER_STORAGE_BLOCK_SIZE),
        .clip_distances = txs_gl_integer(GL_MAX_CLIP_DISTANCES),
        .sample_counts = txs_gl_query_sample_counts(),
        .has_mirror_clamp = txs_gl_has_extension("GL_EXT_texture_mirror_clamp"),
        .has_min_max_filter = txs_gl_has_extension("GL_ARB_texture_filter_minmax") ||
                              txs_gl_has_extension("GL_EXT_texture_filter_minmax"),
        .has_seamless_samplers = txs_gl_has_extension("GL_ARB_seamless_cubemap_per_texture") ||
                                 txs_gl_has_extension("GL_AMD_seamless_cubemap_per_texture"),
        .has_stencil_export = txs_gl_has_extension("GL_ARB_shader_stencil_export"),
        .has_depth_bounds = txs_gl_has_extension("GL_EXT_depth_bounds_test"),
        .has_unclamped_depth = txs_gl_has_extension("GL_NV_depth_buffer_float"),
        .has_bindless = txs_gl_has_extension("GL_ARB_bindless_texture"),
        .has_any_handle_border = txs_gl_has_extension("GL_NV_bindless_texture"),
        .is_mesa = txs_gl_has_extension("GL_MESA_pack_invert"),
        .is_zink = txs_gl_string_has(GL_RENDERER, "zink"),
        .is_compatibility = txs_gl_integer(GL_CONTEXT_PROFILE_MASK) & GL_CONTEXT_COMPATIBILITY_PROFILE_BIT,
        // This affects only speed, so the name will do. Timing a compute shader would cost a software
        // renderer a long compilation.
        .is_software =
            txs_gl_string_has(GL_RENDERER, "llvmpipe") || txs_gl_string_has(GL_RENDERER, "SwiftShader"),
    };
    if (txs_gl_has_extension("GL_ARB_texture_filter_anisotropic") ||
        txs_gl_has_extension("GL_EXT_texture_filter_anisotropic"))
        glGetFloatv(GL_MAX_TEXTURE_MAX_ANISOTROPY, &limits->anisotropy);
}

static struct txs_backend make_table(struct txs_gl *gl)
{
    bool has_worker = gl->params.bind_worker_context;
    bool knows_memory = !gl->limits.is_software && txs_gl_has_extension("GL_NVX_gpu_memory_info");
    return (struct txs_backend){
        .struct_size = sizeof(struct txs_backend),
        .flags = txs_gl_sampler_flags(&gl->limits),
        .user = gl,
        .memory_B = knows_memory ? txs_gl_integer(GL_GPU_MEMORY_INFO_DEDICATED_VIDMEM_NVX) * TXS_KIB : 0,
        .ops =
            {
                .origin = &gl->backend.ops,
                .describe = txs_gl_describe,
                .create_storage = txs_gl_create_storage,
                .create_view = txs_gl_create_view,
                .create_sampler = txs_gl_create_sampler,
                .create_buffer = txs_gl_create_buffer,
                .destroy = txs_gl_destroy_object,
                .relabel = txs_gl_relabel,
                .upload = upload,
                .download = download,
                .copy = copy,
                .clear = clear,
                .copy_spans = txs_gl_copy_spans,
                .resample = txs_gl_resample,
                .barrier = barrier,
                .fence = txs_gl_fence,
                .wait = txs_gl_wait,
                .finish = txs_gl_finish,
                .enter_worker = has_worker ? enter_worker : NULL,
                .leave_worker = has_worker ? leave_worker : NULL,
                .upload_parts = upload_parts,
                .blit = blit,
                .update = update,
                .copy_detail = copy_detail,
            },
    };
}

static enum txs_status load_functions(const struct txs_log *log)
{
    const char *version = (const char *)glGetString(GL_VERSION);
    if (!version)
        return txs_fail(log, TXS_ERR_BACKEND, "no OpenGL context is current on this thread");
    // Without GLX, as on EGL, glewInit complains only after it has loaded every GL function.
    GLenum result = glewInit();
    if (result != GLEW_OK && result != GLEW_ERROR_NO_GLX_DISPLAY)
        return txs_fail(log, TXS_ERR_BACKEND, "GLEW failed: %s", (const char *)glewGetErrorString(result));
    GLint major = 0;
    GLint minor = 0;
    glGetIntegerv(GL_MAJOR_VERSION, &major);
    glGetIntegerv(GL_MINOR_VERSION, &minor);
    if (major * 10 + minor < 45)
        return txs_fail(log, TXS_ERR_UNSUPPORTED, "texsync needs OpenGL 4.5, but %s has %s",
                        (const char *)glGetString(GL_RENDERER), version);
    return TXS_OK;
}

enum txs_status txs_gl_create(const struct txs_gl_params *params, struct txs_gl **gl)
{
    if (!params || !gl)
        return TXS_ERR_ARGUMENT;
    *gl = NULL;
    struct txs_gl_params ours;
    TXS_TRY(TXS_READ_SIZED(&ours, params, log));
    TXS_CHECK_RESERVED(&ours.log, ours.reserved);
    TXS_CHECK_RESERVED(&ours.log, ours.reserved2);
    TXS_TRY(load_functions(&ours.log));
    struct txs_gl *made = calloc(1, sizeof *made);
    if (!made)
        return TXS_ERR_NO_MEMORY;
    made->params = ours;
    made->queues[TXS_QUEUE_MAIN].gl = made->queues[TXS_QUEUE_WORKER].gl = made;
    pthread_mutex_init(&made->view_lock, NULL);
    txs_gl_init_fences(&made->fences);
    made->low_stand_in = txs_gl_pick_low_stand_in();
    query_limits(&made->limits);
    made->has_labels = txs_gl_is_being_debugged();
    txs_gl_init_bound(&made->bound);
    made->backend = make_table(made);

    enum txs_status status = txs_gl_choose_routes(made, ours.routes);
    made->backend.flags |= made->routes[TXS_GL_PREFER_PUMP] ? TXS_BACKEND_PREFERS_PUMP : 0;
    if (status != TXS_OK)
        txs_gl_destroy(&made);
    *gl = made;
    return status;
}

void txs_gl_destroy(struct txs_gl **gl)
{
    if (!gl || !*gl)
        return;
    txs_gl_decoder_destroy(*gl);
    txs_gl_destroy_objects(*gl);
    txs_gl_release_queue(&(*gl)->queues[TXS_QUEUE_MAIN]);
    txs_gl_release_fences(&(*gl)->fences);
    pthread_mutex_destroy(&(*gl)->view_lock);
    free(*gl);
    *gl = NULL;
}

const struct txs_backend *txs_gl_backend(const struct txs_gl *gl)
{
    return gl ? &gl->backend : NULL;
}
