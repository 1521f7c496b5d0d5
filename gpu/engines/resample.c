// The resampling kernel on the CPU, with fast paths for moving bytes and for blending 8-bit colours.
#include "gpu/engines/kernel.h"
#include "support/base.h"

// The output is made in strips of so many columns, whose taps are worked out once.
#define STRIP_EL 512U

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef uint64_t Vector __attribute__((vector_size(16)));

// A rearrangement within elements that tile a 64-bit word: the bytes that move equally far move together.
struct shuffle {
    uint64_t constant;
    uint64_t keep;
    uint32_t move_count;
    struct {
        uint64_t mask;
        uint32_t left;
        uint32_t right;
    } moves[8];
};

struct strip {
    const struct txs_resample *resample;
    const Lane *lanes;
    struct shuffle shuffle;
    bool has_shuffle;
    bool is_identity; // Of `byte_sources`.
    bool is_in_order; // Each column is the source's next.
    uint32_t width_el;
    Tap columns[STRIP_EL];
};

// The source rows of one output row, and the weight of the lower.
struct row_pair {
    const uint8_t *upper;
    const uint8_t *lower;
    uint32_t weight;
};

static void add_move(struct shuffle *shuffle, uint32_t to_B, uint32_t from_B)
{
    uint32_t left = to_B > from_B ? 8 * (to_B - from_B) : 0;
    uint32_t right = from_B > to_B ? 8 * (from_B - to_B) : 0;
    uint32_t i = 0;
    while (i < shuffle->move_count && (shuffle->moves[i].left != left || shuffle->moves[i].right != right))
        i++;
    shuffle->move_count = txs_max32(shuffle->move_count, i + 1);
    shuffle->moves[i].mask |= UINT64_C(0xff) << 8 * to_B;
    shuffle->moves[i].left = left;
    shuffle->moves[i].right = right;
}

static bool plan_shuffle(struct shuffle *shuffle, const struct txs_resample *resample)
{
    uint32_t size_B = resample->to_el_size_B;
    if (size_B != resample->from_el_size_B || sizeof(uint64_t) % size_B)
        return false;
    *shuffle = (struct shuffle){0};
    for (uint32_t i = 0; i < sizeof(uint64_t); i++) {
        uint32_t source = resample->byte_sources[i % size_B];
        if (source == TXS_BYTE_KEEP)
            shuffle->keep |= UINT64_C(0xff) << 8 * i;
        else if (source == TXS_BYTE_CONSTANT)
            shuffle->constant |= (uint64_t)resample->constant[i % size_B] << 8 * i;
        else
            add_move(shuffle, i, i - i % size_B + source);
    }
    return true;
}

// Returns how many bytes it has done.
static uint32_t shuffle_vectors(uint8_t *to, const uint8_t *from, uint32_t size_B, struct shuffle shuffle)
{
    uint32_t done_B = 0;
    for (; done_B + sizeof(Vector) <= size_B; done_B += sizeof(Vector)) {
        Vector in;
        Vector out = {0};
        memcpy(&in, from + done_B, sizeof in);
        if (shuffle.keep)
            memcpy(&out, to + done_B, sizeof out);
        out = (out & shuffle.keep) | shuffle.constant;
        for (uint32_t i = 0; i < shuffle.move_count; i++)
            out |= (in << shuffle.moves[i].left >> shuffle.moves[i].right) & shuffle.moves[i].mask;
        memcpy(to + done_B, &out, sizeof out);
    }
    return done_B;
}

// Applies `byte_sources` to a run of elements.
static void rearrange(uint8_t *to, const uint8_t *from, const struct strip *strip)
{
    const struct txs_resample *resample = strip->resample;
    uint32_t from_size_B = resample->from_el_size_B;
    uint32_t to_size_B = resample->to_el_size_B;
    uint32_t width_el = strip->width_el;
    uint32_t first_el =
        strip->has_shuffle ? shuffle_vectors(to, from, width_el * to_size_B, strip->shuffle) / to_size_B : 0;
    for (uint32_t byte = 0; byte < to_size_B; byte++) {
        uint32_t source = resample->byte_sources[byte];
        if (source == TXS_BYTE_KEEP)
            continue;
        const uint8_t *in = source == TXS_BYTE_CONSTANT ? &resample->constant[byte] : from + source;
        uint32_t stride_B = source == TXS_BYTE_CONSTANT ? 0 : from_size_B;
        for (uint32_t x = first_el; x < width_el; x++)
            to[x * to_size_B + byte] = in[x * stride_B];
    }
}

ALWAYS_INLINE void pick_sized(uint8_t *to, const uint8_t *row, const struct strip *strip, size_t size_B)
{
    for (uint32_t x = 0, width_el = strip->width_el; x < width_el; x++)
        memcpy(to + x * size_B, row + strip->columns[x].first * size_B, size_B);
}

// An element of up to four bytes, with each byte in a 16-bit lane: the even ones in the low half.
ALWAYS_INLINE uint64_t spread_bytes(const uint8_t *row, uint32_t x_el, size_t size_B)
{
    uint32_t element = 0;
    memcpy(&element, row + x_el * size_B, size_B);
    return (element | (uint64_t)element << 24) & UINT64_C(0x00ff00ff00ff00ff);
}

ALWAYS_INLINE uint64_t blend_across(const uint8_t *row, Tap tap, size_t size_B)
{
    return spread_bytes(row, tap.first, size_B) * (WEIGHT_ONE - tap.weight) +
           spread_bytes(row, tap.second, size_B) * tap.weight;
}

// Blends the 16-bit lanes 0 and 2, leaving each result in the low byte of a 32-bit lane.
ALWAYS_INLINE uint64_t blend_down(uint64_t upper, uint64_t lower, uint32_t weight)
{
    const uint64_t lanes = UINT64_C(0x0000ffff0000ffff);
    const uint64_t halves = UINT64_C(0x0000800000008000);
    return ((upper & lanes) * (WEIGHT_ONE - weight) + (lower & lanes) * weight + halves) >> 16 & lanes;
}

ALWAYS_INLINE void blend_sized(uint8_t *to, struct row_pair rows, const struct strip *strip, size_t size_B)
{
    for (uint32_t x = 0, width_el = strip->width_el; x < width_el; x++) {
        uint64_t upper = blend_across(rows.upper, strip->columns[x], size_B);
        uint64_t lower = blend_across(rows.lower, strip->columns[x], size_B);
        uint64_t spread =
            blend_down(upper, lower, rows.weight) | blend_down(upper >> 16, lower >> 16, rows.weight) << 16;
        uint32_t element = (uint32_t)(spread | spread >> 24);
        memcpy(to + x * size_B, &element, size_B);
    }
}

// Picks or blends the strip's elements, still in the source's format.
static void sample_bytes(uint8_t *to, struct row_pair rows, const struct strip *strip)
{
    bool blends = strip->resample->mode == TXS_RESAMPLE_BILINEAR;
    switch (strip->resample->from_el_size_B) {
    case 1:
        blends ? blend_sized(to, rows, strip, 1) : pick_sized(to, rows.upper, strip, 1);
        break;
    case 2:
        blends ? blend_sized(to, rows, strip, 2) : pick_sized(to, rows.upper, strip, 2);
        break;
    case 4:
        blends ? blend_sized(to, rows, strip, 4) : pick_sized(to, rows.upper, strip, 4);
        break;
    case 8:
        pick_sized(to, rows.upper, strip, 8);
        break;
    case 16:
        pick_sized(to, rows.upper, strip, 16);
        break;
    default:
        pick_sized(to, rows.upper, strip, strip->resample->from_el_size_B);
    }
}

static void move_row(uint8_t *to, struct row_pair rows, const struct strip *strip)
{
    size_t size_B = strip->resample->from_el_size_B;
    const uint8_t *in_order = rows.upper + strip->columns[0].first * size_B;
    uint8_t sampled[STRIP_EL * TXS_MAX_EL_SIZE_B];
    if (!strip->is_in_order)
        sample_bytes(strip->is_identity ? to : sampled, rows, strip);
    if (!strip->is_identity)
        rearrange(to, strip->is_in_order ? in_order : sampled, strip);
    else if (strip->is_in_order)
        memcpy(to, in_order, strip->width_el * size_B);
}

// Copies an element without a call for the common sizes.
ALWAYS_INLINE void copy_element(void *to, const void *from, size_t size_B)
{
    if (size_B == 4)
        memcpy(to, from, 4);
    else if (size_B == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, size_B);
}

static void convert_row(uint8_t *to, struct row_pair rows, const struct strip *strip)
{
    size_t from_size_B = strip->resample->from_el_size_B;
    size_t to_size_B = strip->resample->to_el_size_B;
    Words corners[4] = {0};
    for (uint32_t x = 0; x < strip->width_el; x++) {
        Tap tap = strip->columns[x];
        for (uint32_t i = 0; i < (tap.weight + rows.weight ? 4U : 1U); i++) {
            const uint8_t *row = i & 2 ? rows.lower : rows.upper;
            copy_element(&corners[i], row + (i & 1 ? tap.second : tap.first) * from_size_B, from_size_B);
        }
        Words element = resample_element(corners, tap.weight, rows.weight, strip->lanes);
        copy_element(to + x * to_size_B, &element, to_size_B);
    }
}

static void fill_rows(uint8_t *to, int64_t pitch_B, const struct txs_resample *resample)
{
    size_t width_B = (size_t)resample->width_el * resample->to_el_size_B;
    memcpy(to, resample->constant, resample->to_el_size_B);
    for (size_t done_B = resample->to_el_size_B; done_B < width_B; done_B *= 2)
        memcpy(to + done_B, to, txs_min64(done_B, width_B - done_B));
    for (uint32_t y = 1; y < resample->height_el; y++)
        memcpy(to + y * pitch_B, to, width_B);
}

static bool is_8_bit_unorm(enum txs_format format)
{
    const struct txs_format_info *info = txs_describe_format(format);
    return info->family == TXS_FAMILY_COLOR && info->numeric == TXS_NUMERIC_UNORM &&
           info->components[0].bits == 8;
}

static void start_strip(struct strip *strip, Axis axis, uint32_t x_el)
{
    strip->width_el = txs_min32(STRIP_EL, strip->resample->width_el - x_el);
    strip->is_in_order = strip->resample->mode == TXS_RESAMPLE_BYTES;
    strip->columns[0] = axis_tap(axis, x_el);
    for (uint32_t x = 1; x < strip->width_el; x++) {
        strip->columns[x] = axis_tap(axis, x_el + x);
        strip->is_in_order &= strip->columns[x].first == strip->columns[0].first + x;
    }
}

void txs_resample_rows(void *to, int64_t to_pitch_B, const void *from, int64_t from_pitch_B,
                       const struct txs_resample *resample)
{
    struct txs_resample job = *resample;
    txs_simplify_resample(&job);
    if (!txs_resample_reads(&job) && !txs_resample_keeps(&job)) {
        fill_rows(to, to_pitch_B, &job);
        return;
    }
    bool moves_bytes =
        job.mode == TXS_RESAMPLE_BYTES || (is_8_bit_unorm(job.from_format) && txs_resample_as_bytes(&job));
    struct txs_resample_plan plan = txs_plan_resample(&job);
    struct strip strip;
    strip.resample = &job;
    strip.lanes = plan.lanes;
    strip.is_identity = moves_bytes && txs_resample_is_identity(&job);
    strip.has_shuffle = moves_bytes && plan_shuffle(&strip.shuffle, &job);

    const uint8_t *source = from;
    for (uint32_t x = 0; x < job.width_el; x += strip.width_el) {
        start_strip(&strip, plan.x, x);
        for (uint32_t y = 0; y < job.height_el; y++) {
            Tap tap = axis_tap(plan.y, y);
            struct row_pair rows = {source + tap.first * from_pitch_B, source + tap.second * from_pitch_B,
                                    tap.weight};
            uint8_t *out = (uint8_t *)to + y * to_pitch_B + (size_t)x * job.to_el_size_B;
            (moves_bytes ? move_row : convert_row)(out, rows, &strip);
        }
    }
}
