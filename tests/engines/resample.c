// The resampler: its codec and filter against arithmetic in doubles, and its shader against its C.
#include "console.h"

#include <GL/glew.h>
#include <math.h>

#define MAX_EL 40U
#define PLANE_B (2 * MAX_EL * MAX_EL * TXS_MAX_EL_SIZE_B)
#define PLAIN_FORMATS TXS_FORMAT_BC1_RGB_UNORM

static double small_float(uint32_t bits, int mantissa_bits)
{
    double scaled = ldexp(bits, -mantissa_bits);
    int exponent = (int)scaled;
    double fraction = scaled - exponent;
    if (exponent == 31)
        return fraction ? NAN : INFINITY;
    return exponent ? ldexp(1 + fraction, exponent - 15) : ldexp(fraction, -14);
}

static uint32_t bits_at(const uint8_t *element, struct txs_component component)
{
    uint32_t bits = 0;
    for (uint32_t i = 0; i < component.bits; i++)
        bits |= (uint32_t)(element[(component.shift + i) / 8] >> (component.shift + i) % 8 & 1) << i;
    return bits;
}

// What a component's bits mean, by the Khronos Data Format Specification.
static double meaning(const struct txs_format_info *info, uint32_t index, uint32_t bits)
{
    int count = info->components[index].bits;
    double unorm = bits / (ldexp(1, count) - 1);
    switch (info->numeric) {
    case TXS_NUMERIC_SNORM:
        return fmax(-1,
                    (bits - (bits >= ldexp(1, count - 1) ? ldexp(1, count) : 0)) / (ldexp(1, count - 1) - 1));
    case TXS_NUMERIC_SFLOAT:
        return count == 32 ? (union txs_components){.u = {bits}}.f[0]
                           : (bits >> 15 ? -1 : 1) * small_float(bits & 0x7fff, 10);
    case TXS_NUMERIC_UFLOAT:
        return small_float(bits, count - 5);
    case TXS_NUMERIC_SRGB:
        return index == 3 ? unorm : unorm <= 0.04045 ? unorm / 12.92 : pow((unorm + 0.055) / 1.055, 2.4);
    default:
        return unorm;
    }
}

static bool is_integer(const struct txs_format_info *info)
{
    return info->numeric == TXS_NUMERIC_UINT || info->numeric == TXS_NUMERIC_SINT;
}

static struct txs_resample conversion(enum txs_format to, enum txs_format from)
{
    return (struct txs_resample){TXS_RESAMPLE_NEAREST,
                                 from,
                                 to,
                                 txs_describe_format(from)->el_size_B,
                                 txs_describe_format(to)->el_size_B,
                                 .from_width_el = 1,
                                 .from_height_el = 1,
                                 .width_el = 1,
                                 .height_el = 1};
}

static void convert(void *out, enum txs_format to, const void *in, enum txs_format from)
{
    struct txs_resample resample = conversion(to, from);
    txs_resample_rows(out, 0, in, 0, &resample);
}

static bool is_plain_color(enum txs_format format)
{
    const struct txs_format_info *info = txs_describe_format(format);
    return info->family == TXS_FAMILY_COLOR && !is_integer(info) && format != TXS_FORMAT_E5B9G9R9_UFLOAT;
}

Test(codec, decodes_to_the_nearest_float)
{
    uint64_t seed = 1;
    for (enum txs_format format = 1; format < PLAIN_FORMATS; format++) {
        const struct txs_format_info *info = txs_describe_format(format);
        for (uint32_t n = 0; n < 3000 && is_plain_color(format); n++) {
            uint8_t element[TXS_MAX_EL_SIZE_B];
            float color[4];
            fill_random(&seed, element, sizeof element);
            convert(color, TXS_FORMAT_R32G32B32A32_SFLOAT, element, format);
            for (uint32_t i = 0; i < 4; i++) {
                float expected = info->components[i].bits
                                     ? (float)meaning(info, i, bits_at(element, info->components[i]))
                                     : (float)(i == 3);
                if (color[i] != expected && !(isnan(color[i]) && isnan(expected)))
                    cr_assert_fail("%s, component %u: %a, not %a", info->name, i, color[i], expected);
            }
        }
    }
}

// sRGB rounds on its own scale.
static double distance(const struct txs_format_info *info, uint32_t index, uint32_t bits, double value)
{
    if (info->numeric != TXS_NUMERIC_SRGB || index == 3)
        return fabs(meaning(info, index, bits) - value);
    return fabs(bits / 255.0 - (value <= 0.0031308 ? 12.92 * value : 1.055 * pow(value, 1 / 2.4) - 0.055));
}

Test(codec, encodes_to_the_nearest_code)
{
    uint64_t seed = 2;
    for (enum txs_format format = 1; format < PLAIN_FORMATS; format++) {
        const struct txs_format_info *info = txs_describe_format(format);
        for (uint32_t n = 0; n < 3000 && is_plain_color(format); n++) {
            float value = ldexpf((float)(int32_t)next_random(&seed),
                                 -30 - (int)(next_random(&seed) % (n % 2 ? 30 : 3)));
            uint8_t element[TXS_MAX_EL_SIZE_B];
            convert(element, format, (float[]){value, value, value, value}, TXS_FORMAT_R32G32B32A32_SFLOAT);
            uint32_t i = n % 4;
            uint32_t bits = bits_at(element, info->components[i]);
            for (int step = -1; step <= 1 && info->components[i].bits; step += 2) {
                uint32_t other = (bits + step) & (uint32_t)((UINT64_C(1) << info->components[i].bits) - 1);
                if (distance(info, i, other, value) < distance(info, i, bits, value))
                    cr_assert_fail("%s, component %u: %a is nearer to %#x than to %#x", info->name, i, value,
                                   other, bits);
            }
        }
    }
}

Test(codec, packs_the_edge_cases_of_clear_values)
{
    static const struct {
        enum txs_format format;
        union txs_components value;
        uint64_t bits;
    } cases[] = {
        {TXS_FORMAT_R8G8B8A8_UNORM, {{NAN, -INFINITY, INFINITY, 0.5F}}, 0x80ff0000},
        {TXS_FORMAT_R8G8B8A8_SNORM, {{NAN, -2, 2, -0.0F}}, 0x007f8100},
        {TXS_FORMAT_R16G16B16A16_SFLOAT, {{65519, 65520, -0x1p-25F, 0x1.8p-24F}}, 0x000280007c007bff},
        {TXS_FORMAT_R16G16B16A16_SFLOAT, {{NAN, -INFINITY, 0x1.002p0F, 0x1.006p0F}}, 0x3c023c00fc007e00},
        {TXS_FORMAT_B10G11R11_UFLOAT, {{-1, 1e9F, INFINITY}}, 0x3e0U << 22 | 0x7bf << 11},
        {TXS_FORMAT_E5B9G9R9_UFLOAT, {{1, 0.5F, -1}}, 16U << 27 | 128 << 9 | 256},
        {TXS_FORMAT_E5B9G9R9_UFLOAT, {{0x1.ff8p0F, 0x1p-7F, NAN}}, 17U << 27 | 1 << 9 | 256},
        {TXS_FORMAT_E5B9G9R9_UFLOAT, {{INFINITY, 0, 128}}, 31U << 27 | 1 << 18 | 511},
        {TXS_FORMAT_R8G8B8A8_SINT, {.i = {-129, 128, -128, -1}}, 0xff807f80},
        {TXS_FORMAT_A2B10G10R10_UINT, {.u = {1024, 5, 0, 4}}, 3U << 30 | 5 << 10 | 1023},
        {TXS_FORMAT_R32G32_SINT, {.i = {INT32_MIN, INT32_MAX}}, 0x7fffffff80000000},
        {TXS_FORMAT_D24_UNORM_S8_UINT, {.u = {0x3e800000, 0x1ff}}, 0x400000ff},
        {TXS_FORMAT_D32_SFLOAT_S8_UINT, {.u = {0x40200000, 7}}, 0x0740200000},
    };
    for (uint32_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct txs_clear_desc clear = {.target.desc.format = cases[i].format};
        cr_assert_eq(txs_clear_set_value(&clear, &cases[i].value, 0xf), TXS_OK);
        cr_assert_arr_eq(clear.bits, &cases[i].bits, sizeof cases[i].bits, "case %u", i);
    }
    float color[4];
    convert(color, TXS_FORMAT_R32G32B32A32_SFLOAT, &cases[6].bits, TXS_FORMAT_E5B9G9R9_UFLOAT);
    cr_assert(color[0] == 2 && color[1] == 0x1p-7F && color[2] == 0 && color[3] == 1);
}

static double filtered(const struct txs_resample *resample, const uint8_t *from, uint32_t index,
                       uint32_t x_el, uint32_t y_el)
{
    const struct txs_format_info *info = txs_describe_format(resample->from_format);
    double x = fmin(fmax(ldexp((double)(resample->x + x_el * resample->step_x), -32) - 0.5, 0), MAX_EL - 1);
    double y = fmin(fmax(ldexp((double)(resample->y + y_el * resample->step_y), -32) - 0.5, 0), MAX_EL - 1);
    double sum = 0;
    for (uint32_t row = (uint32_t)y; row <= (uint32_t)ceil(y); row++) {
        for (uint32_t column = (uint32_t)x; column <= (uint32_t)ceil(x); column++) {
            uint32_t bits =
                bits_at(from + (row * MAX_EL + column) * info->el_size_B, info->components[index]);
            sum += meaning(info, index, bits) * (1 - fabs(x - column)) * (1 - fabs(y - row));
        }
    }
    return sum;
}

Test(filter, blends_in_linear_light)
{
    static const enum txs_format pairs[][2] = {
        {TXS_FORMAT_R8_UNORM, TXS_FORMAT_R8_UNORM},
        {TXS_FORMAT_R8G8B8A8_UNORM, TXS_FORMAT_B8G8R8A8_UNORM},
        {TXS_FORMAT_R8G8_UNORM, TXS_FORMAT_R8G8_UNORM},
        {TXS_FORMAT_R8G8B8A8_SRGB, TXS_FORMAT_R16G16B16A16_UNORM},
        {TXS_FORMAT_R5G6B5_UNORM, TXS_FORMAT_R5G6B5_UNORM},
        {TXS_FORMAT_R16G16_SNORM, TXS_FORMAT_R8G8_SNORM},
    };
    static uint8_t from[PLANE_B];
    static uint8_t to[PLANE_B];
    fill_random(&(uint64_t){3}, from, sizeof from);
    for (uint32_t pair = 0; pair < sizeof pairs / sizeof *pairs; pair++) {
        const struct txs_format_info *info = txs_describe_format(pairs[pair][1]);
        struct txs_resample resample = conversion(pairs[pair][1], pairs[pair][0]);
        resample.mode = TXS_RESAMPLE_BILINEAR;
        resample.from_width_el = resample.from_height_el = resample.width_el = resample.height_el = MAX_EL;
        resample.y = MAX_EL * TXS_FIXED_ONE;
        resample.step_x = TXS_FIXED_ONE / 256 * 273;
        resample.step_y = -TXS_FIXED_ONE / 256 * 77;
        txs_resample_rows(to, MAX_EL * info->el_size_B, from, MAX_EL * resample.from_el_size_B, &resample);
        for (uint32_t n = 0; n < MAX_EL * MAX_EL * 4; n++) {
            struct txs_component component = info->components[n % 4];
            if (!component.bits)
                continue;
            double got = meaning(info, n % 4, bits_at(to + n / 4 * info->el_size_B, component));
            double expected = filtered(&resample, from, n % 4, n / 4 % MAX_EL, n / 4 / MAX_EL);
            if (fabs(got - expected) > meaning(info, n % 4, 1) / 2 + 2e-7)
                cr_assert_fail("%s, component %u of element %u: %f, not %f", info->name, n % 4, n / 4, got,
                               expected);
        }
    }
}

static void choose_formats(struct txs_resample *resample, uint64_t *seed)
{
    const struct txs_format_info *from;
    const struct txs_format_info *to;
    do {
        resample->from_format = 1 + next_random(seed) % (PLAIN_FORMATS - 1);
        resample->to_format =
            next_random(seed) % 8 ? 1 + next_random(seed) % (PLAIN_FORMATS - 1) : resample->from_format;
        from = txs_describe_format(resample->from_format);
        to = txs_describe_format(resample->to_format);
    } while (from->family != to->family || is_integer(from) != is_integer(to));
    resample->from_el_size_B = from->el_size_B;
    resample->to_el_size_B = to->el_size_B;
    for (uint32_t i = 0; i < 4 && from->family == TXS_FAMILY_COLOR; i++)
        resample->swizzle[i] = next_random(seed) % 8 ? 0 : next_random(seed) % 7;
}

static void choose_operation(struct txs_resample *resample, uint64_t *seed)
{
    const struct txs_format_info *to = txs_describe_format(resample->to_format);
    struct txs_operation *operation = &resample->operation;
    fill_random(seed, operation, sizeof *operation);
    operation->kind %= to->family == TXS_FAMILY_COLOR && !is_integer(to) ? 5 : 2;
    operation->alpha %= 7;
    operation->pattern_shape %= 3;
    operation->copied_components &= next_random(seed) % 16;
    operation->skips_transparent = next_random(seed) % 2;
    operation->required_bits &= next_random(seed) % 4;
    operation->key_mask &= next_random(seed) % 4;
}

static struct txs_resample random_resample(uint64_t *seed, uint32_t width_el)
{
    struct txs_resample resample = {.mode = next_random(seed) % 3};
    uint32_t height_el = MAX_EL * MAX_EL / width_el;
    choose_formats(&resample, seed);
    resample.from_width_el = 1 + next_random(seed) % width_el;
    resample.from_height_el = 1 + next_random(seed) % height_el;
    resample.width_el = 1 + next_random(seed) % width_el;
    resample.height_el = 1 + next_random(seed) % height_el;
    resample.x = (int32_t)next_random(seed) * INT64_C(8) + resample.from_width_el * TXS_FIXED_ONE / 2;
    resample.y = (int32_t)next_random(seed) * INT64_C(8) + resample.from_height_el * TXS_FIXED_ONE / 2;
    resample.step_x = next_random(seed) % 4 ? (int32_t)next_random(seed) * INT64_C(3) : TXS_FIXED_ONE;
    resample.step_y = (int32_t)next_random(seed) * INT64_C(3);
    if (next_random(seed) % 4 == 0) { // Some samples, or all, lie right on an element.
        resample.x = resample.y = TXS_FIXED_ONE / 2;
        resample.step_x = TXS_FIXED_ONE >> next_random(seed) % 2;
        resample.step_y = TXS_FIXED_ONE / 2;
    }
    if (next_random(seed) % 3 == 0)
        choose_operation(&resample, seed);
    fill_random(seed, resample.constant, sizeof resample.constant);
    for (uint32_t i = 0; i < TXS_MAX_EL_SIZE_B; i++) {
        uint32_t choice = next_random(seed) % 8;
        resample.byte_sources[i] = choice > 1 ? next_random(seed) % resample.from_el_size_B
                                   : choice   ? TXS_BYTE_KEEP
                                              : TXS_BYTE_CONSTANT;
    }
    return resample;
}

Test(shader, gives_the_bytes_of_the_cpu)
{
    enum {
        UPLOAD = 1,
        DEVICE,
        DOWNLOAD
    };
    struct host *host = open_host();
    const struct txs_backend *backend = txs_gl_backend(host_gl(host));
    const struct txs_backend_ops *ops = &backend->ops;
    uint8_t *before;
    uint8_t *after;
    void *none;
    cr_assert_eq(ops->create_buffer(backend->user, TXS_QUEUE_MAIN, UPLOAD, TXS_BUFFER_UPLOAD, 2 * PLANE_B,
                                    (void **)&before),
                 TXS_OK);
    cr_assert_eq(
        ops->create_buffer(backend->user, TXS_QUEUE_MAIN, DEVICE, TXS_BUFFER_DEVICE, 2 * PLANE_B, &none),
        TXS_OK);
    cr_assert_eq(ops->create_buffer(backend->user, TXS_QUEUE_MAIN, DOWNLOAD, TXS_BUFFER_DOWNLOAD, 2 * PLANE_B,
                                    (void **)&after),
                 TXS_OK);
    const struct txs_buffer_span all = {0, 0, 2 * PLANE_B};
    static uint8_t expected[2 * PLANE_B];
    uint64_t seed = 4;
    for (uint32_t n = 0; n < 1000; n++) {
        uint32_t width_el = n % 2 ? MAX_EL : MAX_EL * MAX_EL / 2; // Within a batch of the CPU's, or many.
        struct txs_resample resample = random_resample(&seed, width_el);
        uint32_t slack_B = n % 3 ? 0 : n % 7;
        struct txs_buffer_place from = {DEVICE, .offset_B = slack_B,
                                        .plane.row_stride_B = width_el * resample.from_el_size_B + slack_B};
        struct txs_buffer_place to = {DEVICE, .offset_B = PLANE_B + slack_B,
                                      .plane.row_stride_B = width_el * resample.to_el_size_B + slack_B};
        fill_random(&seed, expected, PLANE_B / 2);
        fill_random(&seed, expected + PLANE_B, resample.operation.kind ? PLANE_B / 2 : 0);
        memcpy(before, expected, sizeof expected);
        txs_resample_rows(expected + to.offset_B, (int64_t)to.plane.row_stride_B, expected + from.offset_B,
                          (int64_t)from.plane.row_stride_B, &resample);

        cr_assert_eq(ops->copy_spans(backend->user, DEVICE, UPLOAD, &all, 1), TXS_OK);
        cr_assert_eq(ops->resample(backend->user, &to, &from, &resample), TXS_OK);
        cr_assert_eq(ops->copy_spans(backend->user, DOWNLOAD, DEVICE, &all, 1), TXS_OK);
        cr_assert_eq(ops->finish(backend->user, TXS_QUEUE_MAIN, UINT64_MAX), TXS_OK);
        cr_assert(memcmp(after, expected, sizeof expected) == 0, "case %u: mode %d from %s to %s", n,
                  resample.mode, txs_describe_format(resample.from_format)->name,
                  txs_describe_format(resample.to_format)->name);
    }
    host_close(&host);
}

// Blits once between two new storages, whose texels pass through the buffers 1 and 2.
static void blit_by_backend(const struct txs_backend *backend, const struct txs_resample *resample)
{
    const struct txs_backend_ops *ops = &backend->ops;
    const struct txs_region regions[] = {
        {3, 1, 2, 1, 1, resample->from_width_el, resample->from_height_el, 1},
        {4, 1, 1, 3, 0, resample->width_el, resample->height_el, 1}};
    const struct txs_buffer_place rows[] = {
        {1, .plane.row_stride_B = resample->from_width_el * resample->from_el_size_B},
        {2, .plane.row_stride_B = resample->width_el * resample->to_el_size_B}};
    for (uint32_t i = 0; i < 2; i++) {
        const struct txs_storage_desc desc = {i ? resample->to_format : resample->from_format,
                                              TXS_TARGET_2D_ARRAY,
                                              3 * MAX_EL,
                                              3 * MAX_EL,
                                              2,
                                              2,
                                              .samples = 1};
        cr_assert_eq(ops->create_storage(backend->user, regions[i].storage, &desc), TXS_OK);
    }
    cr_assert_eq(ops->upload(backend->user, &regions[0], &rows[0]), TXS_OK);
    cr_assert_eq(ops->blit(backend->user, &regions[1], &regions[0], resample), TXS_OK);
    cr_assert_eq(ops->download(backend->user, TXS_QUEUE_MAIN, &rows[1], &regions[1]), TXS_OK);
    cr_assert_eq(ops->finish(backend->user, TXS_QUEUE_MAIN, UINT64_MAX), TXS_OK);
    ops->destroy(backend->user, regions[0].storage);
    ops->destroy(backend->user, regions[1].storage);
}

// Half of them are between the formats that have a kernel of their own.
static struct txs_resample random_blit(uint64_t *seed, bool has_four_bytes)
{
    static const enum txs_format formats[] = {TXS_FORMAT_R8G8B8A8_UNORM, TXS_FORMAT_B8G8R8A8_UNORM};
    struct txs_resample resample;
    do {
        resample = random_resample(seed, MAX_EL);
        resample.operation = (struct txs_operation){0};
        if (has_four_bytes) {
            resample.from_format = formats[next_random(seed) % 2];
            resample.to_format = formats[next_random(seed) % 2];
            resample.from_el_size_B = resample.to_el_size_B = 4;
        }
    } while (resample.mode == TXS_RESAMPLE_BYTES);
    return resample;
}

Test(shader, gives_them_from_texture_to_texture_too)
{
    struct host *host = open_host();
    bool is_zink = strstr((const char *)glGetString(GL_RENDERER), "zink");
    host_close(&host);
    if (is_zink)
        cr_skip_test("zink cannot take the route warm-shaders");
    cr_assert_eq(host_open(&(struct host_params){.routes = "device-route,warm-shaders"}, &host), TXS_OK);
    const struct txs_backend *backend = txs_gl_backend(host_gl(host));
    uint8_t *from;
    uint8_t *to;
    cr_assert_eq(backend->ops.create_buffer(backend->user, TXS_QUEUE_MAIN, 1, TXS_BUFFER_UPLOAD, PLANE_B,
                                            (void **)&from),
                 TXS_OK);
    cr_assert_eq(backend->ops.create_buffer(backend->user, TXS_QUEUE_MAIN, 2, TXS_BUFFER_DOWNLOAD, PLANE_B,
                                            (void **)&to),
                 TXS_OK);
    static uint8_t expected[PLANE_B];
    uint64_t seed = 5;
    for (uint32_t n = 0; n < 600; n++) {
        struct txs_resample resample = random_blit(&seed, n % 2);
        uint32_t row_B = resample.width_el * resample.to_el_size_B;
        fill_random(&seed, from, PLANE_B / 2);
        txs_resample_rows(expected, row_B, from, resample.from_width_el * resample.from_el_size_B, &resample);
        blit_by_backend(backend, &resample);
        cr_assert(memcmp(to, expected, row_B * resample.height_el) == 0, "case %u: mode %d from %s to %s", n,
                  resample.mode, txs_describe_format(resample.from_format)->name,
                  txs_describe_format(resample.to_format)->name);
    }
    host_close(&host);
}
