// Names the routes, so that a host can force them and list them.
#include "gpu/backend_gl/context.h"

#include <string.h>

static const struct {
    const char *name;
    const char *summary;
} routes[TXS_GL_ROUTE_COUNT] = {
    [TXS_GL_DEVICE_ROUTE] = {"device-route", "Bytes that stay on the GPU move by compute shaders"},
    [TXS_GL_DOUBLE_FENCES] = {"double-fences", "Each fence is made twice, with a little work before each"},
    [TXS_GL_FINISH_BEFORE_READS] = {"finish-before-reads",
                                    "Downloads and copies wait for earlier draws first"},
    [TXS_GL_SETTLE_TEXTURES] = {"settle-textures",
                                "A new texture is used at once in each way that would move it"},
    [TXS_GL_FILL_BINDINGS] = {"fill-bindings",
                              "A storage block that a shader does not use gets a buffer too"},
    [TXS_GL_WHOLE_LEVEL_READS] = {"whole-level-reads", "A download reads a whole level and takes its part"},
    [TXS_GL_WHOLE_LEVEL_DEPTH_READS] = {"whole-level-depth-reads", "The same, for depth formats only"},
    [TXS_GL_NATIVE_S3TC] = {"native-s3tc", "The driver holds BC1 to BC3"},
    [TXS_GL_ONE_CUBE_FACE] = {"one-cube-face", "Cubes are transferred one face at a time"},
    [TXS_GL_CUBES_AS_ARRAYS] = {"cubes-as-arrays", "Cubes are views of 2D arrays, which take all transfers"},
    [TXS_GL_PARENT_TRANSFERS] = {"parent-transfers",
                                 "Pixel transfers address the storage, never an integer view"},
    [TXS_GL_FORMAT_VIEWS] = {"format-views", "Textures of different formats share a storage through views"},
    [TXS_GL_NATIVE_ETC2] = {"native-etc2", "The driver holds ETC2 and EAC"},
    [TXS_GL_NATIVE_ASTC] = {"native-astc", "The driver holds ASTC"},
    [TXS_GL_NATIVE_BPTC_VOLUMES] = {"native-bptc-volumes", "The driver holds 3D textures in BC6H and BC7"},
    [TXS_GL_ASTC_COMPUTE] = {"astc-compute", "ASTC is decoded by a compute shader, not on the CPU"},
    [TXS_GL_RECOMPRESS_ASTC] = {"recompress-astc",
                                "ASTC that the driver lacks is held as BC7, with some loss"},
    [TXS_GL_WARM_SHADERS] = {"warm-shaders",
                             "A few general shaders are compiled at start-up, and none on first use"},
    [TXS_GL_LEVEL_KERNEL] = {"level-kernel", "One compute shader uploads the smaller levels of a mip chain"},
    [TXS_GL_DEPTH_TWIN] = {"depth-twin", "Float depths outside 0 to 1 are kept beside the texture"},
    [TXS_GL_UNCLAMPED_DEPTH_CLEARS] = {"unclamped-depth-clears",
                                       "A float depth above 1 stays above 1 in a texture that has a twin"},
    [TXS_GL_DEPTH_ALPHA_SWIZZLE] = {"depth-alpha-swizzle",
                                    "The driver applies the swizzle 0, 0, 0, R to depth and stencil"},
    [TXS_GL_SHADER_TRANSFERS] = {"shader-transfers",
                                 "Shaders move depth, stencil and packed 16-bit colours on the GPU"},
    [TXS_GL_DEPTH24_SHADERS] = {"depth24-shaders", "Shader transfers also take 24-bit depth"},
    [TXS_GL_FLOAT_DEPTH_SHADERS] = {"float-depth-shaders", "Shaders also read D32F that has no twin"},
    [TXS_GL_CLIENT_UPLOADS] = {"client-uploads", "Uploads come from client memory, not from a pixel buffer"},
    [TXS_GL_PREFER_PUMP] = {"prefer-pump", "A host that can pump gets no flush worker"},
    [TXS_GL_RESET_SCISSOR] = {"reset-scissor", "The scissor test is turned off before an image copy"},
    [TXS_GL_COLOR_IMAGE_COPIES] = {"color-image-copies", "glCopyImageSubData copies colours"},
    [TXS_GL_DEPTH_IMAGE_COPIES] = {"depth-image-copies", "glCopyImageSubData copies depth and stencil"},
    [TXS_GL_COMPRESSED_IMAGE_COPIES] = {"compressed-image-copies",
                                        "glCopyImageSubData copies whole BC blocks"},
    [TXS_GL_NATIVE_MULTISAMPLE] = {"native-multisample", "Multisampled storages are multisampled textures"},
    [TXS_GL_TOP_LEVEL_FIRST] = {"top-level-first",
                                "The first write to a mip chain is its top level, from a pixel buffer"},
    [TXS_GL_TARGET_FIRST] = {"target-first",
                             "A texture is attached to a framebuffer once, before it is first written"},
    [TXS_GL_BINDLESS] = {"bindless", "The host can have resident handles of ARB_bindless_texture"},
    [TXS_GL_SHARED_FRAMEBUFFER] = {"shared-framebuffer",
                                   "Draws with at most one colour target take turns in one framebuffer"},
    [TXS_GL_COMPRESSED_DESTINATIONS] = {"compressed-destinations",
                                        "Copies and blits write a compressed texture in place"},
    [TXS_GL_DIRECT_DEPTH_CLEARS] = {"direct-depth-clears",
                                    "Depth is cleared by glClearTexSubImage, without a framebuffer"},
    [TXS_GL_EARLY_UPLOADS] = {"early-uploads", "Uploads are flushed to the GPU without waiting for a fence"},
    [TXS_GL_CLIENT_READBACK] = {"client-readback", "Downloads go to client memory, not to a pixel buffer"},
};

static bool is_word(const char *name, const char *word, size_t length)
{
    return strlen(name) == length && strncmp(name, word, length) == 0;
}

static enum txs_status force(struct txs_gl *gl, const char *word, size_t length)
{
    static const char off[] = "no-";
    size_t skipped = strncmp(word, off, strlen(off)) == 0 ? strlen(off) : 0;
    for (size_t i = 0; i < TXS_LENGTH(routes); i++) {
        if (is_word(routes[i].name, word + skipped, length - skipped)) {
            gl->routes[i] = !skipped;
            gl->forced_routes[i] = true;
            gl->route_reasons[i] = "forced";
            return TXS_OK;
        }
    }
    // Version 0.2 had this route, so a host may still name it.
    if (is_word("worker-shaders", word + skipped, length - skipped))
        return TXS_OK;
    return txs_fail(&gl->params.log, TXS_ERR_ARGUMENT,
                    "unknown route \"%.*s\"; txs_gl_describe_route lists the routes, and so does "
                    "`texsync inspect --routes`",
                    (int)txs_min64(length, 40), word);
}

enum txs_status txs_gl_choose_routes(struct txs_gl *gl, const char *forced)
{
    static const char separators[] = ", ";
    while (forced && *(forced += strspn(forced, separators))) {
        size_t length = strcspn(forced, separators);
        TXS_TRY(force(gl, forced, length));
        forced += length;
    }
    TXS_GL_COMMAND(gl, TXS_QUEUE_MAIN, "probe the driver", 0);
    return txs_gl_probe_routes(gl);
}

enum txs_status txs_gl_describe_route(const struct txs_gl *gl, uint32_t index, struct txs_gl_route *route)
{
    if (!gl || !route)
        return TXS_ERR_ARGUMENT;
    if (index >= TXS_LENGTH(routes))
        return TXS_ERR_INDEX;
    *route = (struct txs_gl_route){routes[index].name, routes[index].summary, gl->route_reasons[index],
                                   gl->routes[index], gl->forced_routes[index]};
    return TXS_OK;
}
