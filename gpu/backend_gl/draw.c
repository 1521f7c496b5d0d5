// Uploads by drawing, for what a compute shader cannot store: samples, depth, stencil and packed 16-bit
// colours.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

// The locations of write.frag's uniforms.
enum location {
    FROM_PLANE = 0,
    REGION = 4,
    STENCIL_BIT = 5,
    KEPT_DEPTH = 6,
};

// This is a NaN, so it matches no depth that a texture holds.
#define NO_DEPTH UINT32_MAX

static GLenum attachment(const struct txs_gl_storage *storage)
{
    const struct txs_gl_format *format = &storage->plan.format;
    if (txs_gl_has_depth(format))
        return txs_gl_has_stencil(format) ? GL_DEPTH_STENCIL_ATTACHMENT : GL_DEPTH_ATTACHMENT;
    return txs_gl_has_stencil(format) ? GL_STENCIL_ATTACHMENT : GL_COLOR_ATTACHMENT0;
}

static GLuint own_framebuffer(struct txs_gl_queue *queue)
{
    if (!queue->framebuffer) {
        glCreateFramebuffers(1, &queue->framebuffer);
        txs_gl_label_queue(queue);
    }
    return queue->framebuffer;
}

void txs_gl_touch_as_attachment(struct txs_gl_queue *queue, const struct txs_gl_storage *storage)
{
    GLuint framebuffer = own_framebuffer(queue);
    if (storage->desc.target == TXS_TARGET_1D || storage->desc.target == TXS_TARGET_2D)
        glNamedFramebufferTexture(framebuffer, attachment(storage), storage->texture, 0);
    else
        glNamedFramebufferTextureLayer(framebuffer, attachment(storage), storage->texture, 0, 0);
    glCheckNamedFramebufferStatus(framebuffer, GL_DRAW_FRAMEBUFFER);
    txs_gl_detach(queue, storage);
}

static void attach_slice(struct txs_gl *gl, GLuint framebuffer, struct txs_gl_storage *storage,
                         const struct txs_region *region)
{
    glNamedFramebufferTextureLayer(framebuffer, attachment(storage), txs_gl_raw_view(gl, storage),
                                   (GLint)region->level, (GLint)region->slice);
}

static void aim_at(struct txs_gl_queue *queue, GLuint framebuffer, const struct txs_gl_storage *storage,
                   const struct txs_region *region)
{
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
    const struct txs_gl_plan *plan = &storage->plan;
    uint32_t x_px = region->x_el / plan->samples_x;
    uint32_t y_px = region->y_el / plan->samples_y;
    uint32_t width_px = txs_div_up32(region->x_el + region->width_el, plan->samples_x) - x_px;
    uint32_t height_px = txs_div_up32(region->y_el + region->height_el, plan->samples_y) - y_px;
    glEnablei(GL_SCISSOR_TEST, 0);
    glScissorIndexed(0, (GLint)x_px, (GLint)y_px, (GLsizei)width_px, (GLsizei)height_px);
    glViewportIndexedf(0, (float)x_px, (float)y_px, (float)width_px, (float)height_px);

    txs_gl_suspend_host_modes(queue);
    glDisable(GL_RASTERIZER_DISCARD);
    glDisable(GL_DITHER);
    glColorMaski(0, GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    glDepthMask(GL_TRUE);
    glStencilMask(0xff);
    queue->changed_state |= TXS_GL_STATE_DRAW | TXS_GL_STATE_SCISSOR;
}

void txs_gl_attach(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                   const struct txs_region *region)
{
    attach_slice(queue->gl, own_framebuffer(queue), storage, region);
    aim_at(queue, queue->framebuffer, storage, region);
}

void txs_gl_attach_for_good(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                            const struct txs_region *region)
{
    bool is_new = !storage->framebuffer;
    if (is_new) {
        glCreateFramebuffers(1, &storage->framebuffer);
        txs_gl_label_parts(queue->gl, storage);
    }
    if (is_new || storage->attached_level != region->level || storage->attached_slice != region->slice)
        attach_slice(queue->gl, storage->framebuffer, storage, region);
    storage->attached_level = region->level;
    storage->attached_slice = region->slice;
    aim_at(queue, storage->framebuffer, storage, region);
}

// An attachment would keep the texels alive after the storage has been destroyed.
void txs_gl_detach(const struct txs_gl_queue *queue, const struct txs_gl_storage *storage)
{
    glNamedFramebufferTexture(queue->framebuffer, attachment(storage), 0, 0);
}

void txs_gl_set_draw_state(struct txs_gl_queue *queue)
{
    static const GLenum unwanted[] = {
        GL_COLOR_LOGIC_OP,           GL_CULL_FACE,           GL_POLYGON_OFFSET_FILL, GL_POLYGON_SMOOTH,
        GL_SAMPLE_ALPHA_TO_COVERAGE, GL_SAMPLE_ALPHA_TO_ONE, GL_SAMPLE_COVERAGE,     GL_SAMPLE_MASK,
    };
    const struct txs_gl_limits *limits = &queue->gl->limits;
    for (size_t i = 0; i < TXS_LENGTH(unwanted); i++)
        glDisable(unwanted[i]);
    for (uint32_t i = 0; i < limits->clip_distances; i++)
        glDisable(GL_CLIP_DISTANCE0 + i);
    if (limits->is_compatibility) {
        glDisable(GL_ALPHA_TEST);
        glDisable(GL_POLYGON_STIPPLE);
    }
    if (limits->has_depth_bounds)
        glDisable(GL_DEPTH_BOUNDS_TEST_EXT);
    glDisablei(GL_BLEND, 0);
    glEnable(GL_MULTISAMPLE);
    glPolygonMode(GL_FRONT_AND_BACK, GL_FILL);
    glDepthRangeIndexed(0, 0, 1);
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_ALWAYS);
    glEnable(GL_STENCIL_TEST);
    glStencilFunc(GL_ALWAYS, 0, 0xff);
    glStencilOp(GL_REPLACE, GL_REPLACE, GL_REPLACE);

    if (!queue->vertex_array) {
        glCreateVertexArrays(1, &queue->vertex_array);
        txs_gl_label_queue(queue);
    }
    glBindVertexArray(queue->vertex_array);
}

// Without ARB_shader_stencil_export a shader can only discard. So this writes zeros everywhere, and then
// makes one pass for each bit, which discards the samples that lack it.
static void draw_stencil_bits(void)
{
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glDepthMask(GL_FALSE);
    glStencilFunc(GL_ALWAYS, 0xff, 0xff);
    for (GLuint bit = 1; bit <= 0x80; bit <<= 1) {
        glStencilMask(bit);
        glUniform1ui(STENCIL_BIT, bit);
        glDrawArrays(GL_TRIANGLES, 0, 3);
    }
}

// A draw would clamp a stand-in above 1 (see twin.c), so it discards those samples, which the caller has
// filled already. Their stencil needs a further pass, for which this turns depth writes off.
static void draw_float_depths(const struct txs_gl *gl)
{
    glUniform1ui(KEPT_DEPTH, gl->routes[TXS_GL_UNCLAMPED_DEPTH_CLEARS] ? txs_gl_high_stand_in(gl) : NO_DEPTH);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glUniform1ui(KEPT_DEPTH, NO_DEPTH);
    glDepthMask(GL_FALSE);
}

static enum txs_gl_shader writer(const struct txs_gl_storage *storage)
{
    if (attachment(storage) != GL_COLOR_ATTACHMENT0)
        return TXS_GL_WRITE_DEPTH_STENCIL;
    return txs_gl_has_raw_bits(&storage->plan.format) ? TXS_GL_WRITE_INTEGERS : TXS_GL_WRITE_FIELDS;
}

enum txs_status txs_gl_draw(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                            const struct txs_region *to, const struct txs_gl_place *from)
{
    TXS_GL_COMMAND(queue->gl, TXS_QUEUE_MAIN, "write by drawing", 0);
    txs_gl_hold_queries(queue);
    const struct txs_gl_plan *plan = &storage->plan;
    bool has_stencil = txs_gl_has_stencil(&plan->format);
    bool exports_stencil = has_stencil && queue->gl->limits.has_stencil_export;
    TXS_TRY(txs_gl_use_program(
        queue, (struct txs_gl_variant){writer(storage), .facts = txs_gl_texel_facts(storage)}));
    TXS_TRY(
        txs_gl_bind_plane(queue, 0, FROM_PLANE, from, to->width_el * plan->host_el_size_B, to->height_el));
    glUniform4i(REGION, (GLint)to->x_el, (GLint)to->y_el, (GLint)to->width_el, (GLint)to->height_el);

    txs_gl_attach(queue, storage, to);
    txs_gl_set_draw_state(queue);
    if (has_stencil && !exports_stencil)
        glUniform1ui(STENCIL_BIT, 0);
    if (storage->twin)
        draw_float_depths(queue->gl);
    if (has_stencil && !exports_stencil)
        draw_stencil_bits();
    else if (has_stencil || !storage->twin)
        glDrawArrays(GL_TRIANGLES, 0, 3);
    txs_gl_detach(queue, storage);
    // llvmpipe lets later commands overwrite a buffer that a fragment shader has yet to read.
    glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
    return TXS_OK;
}
