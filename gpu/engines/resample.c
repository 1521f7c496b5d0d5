// Runs a resample on the CPU. It divides the rows among the threads, and each thread works through its rows
// in batches.
#include "gpu/engines/batch.h"
#include "support/thread_pool.h"

// The output is made in vertical strips this many batches wide. A strip's source columns are computed once
// for all of its rows.
#define STRIP_BATCHES 8U

// The least work that a thread takes at a time, in elements and in rows.
#define SHARE_EL 16384U
#define SHARE_ROWS 32U

// Unoptimised code has no vectors to widen. On Windows, GCC does not align the stack for wide ones.
#if defined(__x86_64__) && defined(__OPTIMIZE__) && !defined(_WIN32)
#define HAS_AVX2 __builtin_cpu_supports("avx2")
#define FOR_AVX2 __attribute__((target("avx2")))
#else
#define HAS_AVX2 false
#define FOR_AVX2
#endif

// Clang, and SSE2, shuffle by a variable one byte at a time, which is slower than a batch.
#ifdef __clang__
#define SHUFFLE_PAYS false
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE_PAYS HAS_AVX2
#define SHUFFLE __builtin_shuffle
#endif

typedef uint8_t Bytes __attribute__((vector_size(16)));

struct job {
    uint8_t *to;
    int64_t to_pitch_B;
    const uint8_t *from;
    int64_t from_pitch_B;
    uint32_t width_el;
    uint32_t height_el;
    uint32_t share_rows;
    struct txs_resample_plan plan;
    const uint32_t *pattern;
    struct recipe recipe;
    bool is_identity;
    // Reordering the bytes of elements whose size divides 16 takes one shuffle instruction.
    bool shuffles;
    Bytes sources;
    Bytes moved;
    Bytes constant;
};

// Turns `byte_sources` into lanes. Adjacent bytes share a lane if they share a word in both the source and
// the output.
static void plan_moves(struct recipe *recipe, const struct txs_resample *resample)
{
    for (uint32_t i = 0; i < resample->to_el_size_B; i++) {
        uint32_t source = resample->byte_sources[i];
        bool continues_lane = i % 4 && source % 4 && source == resample->byte_sources[i - 1] + 1U;
        Lane *next = &recipe->lanes[recipe->lane_count];
        Field to = {8 * i, 8, KIND_UINT};
        if (source == TXS_BYTE_KEEP)
            recipe->kept = with_field(recipe->kept, to, UINT8_MAX);
        else if (source == TXS_BYTE_CONSTANT)
            recipe->constant = with_field(recipe->constant, to, resample->constant[i]);
        else if (continues_lane)
            next[-1].from.bits = next[-1].to.bits += 8;
        else
            recipe->lanes[recipe->lane_count++] = (Lane){{8 * source, 8, KIND_UINT}, to, 0};
    }
}

static void plan_shuffle(struct job *job, const struct txs_resample *resample)
{
    uint32_t size_B = resample->to_el_size_B;
    job->shuffles = SHUFFLE_PAYS && size_B == resample->from_el_size_B && sizeof(Bytes) % size_B == 0 &&
                    !job->recipe.keeps;
    for (uint32_t i = 0; i < sizeof(Bytes) && job->shuffles; i++) {
        uint32_t byte = i & (size_B - 1);
        if (resample->byte_sources[byte] == TXS_BYTE_CONSTANT) {
            job->constant[i] = resample->constant[byte];
        } else {
            job->sources[i] = (uint8_t)(i - byte + resample->byte_sources[byte]);
            job->moved[i] = UINT8_MAX;
        }
    }
}

static void plan_conversions(struct recipe *recipe, const Lane lanes[4])
{
    recipe->shares_exponent = lanes[0].to.kind == KIND_SHARED_EXPONENT;
    for (uint32_t i = 0; i < 4; i++) {
        Lane lane = lanes[i];
        if (recipe->shares_exponent)
            lane.to.shift = 32 * i;
        if (lane.from.bits && lane.to.bits)
            recipe->lanes[recipe->lane_count++] = lane;
        else
            recipe->constant = with_field(recipe->constant, lane.to, lane.constant);
    }
}

FUNCTION void shuffle(uint8_t *restrict to, const uint8_t *restrict from, size_t size_B,
                      const struct job *restrict job)
{
    for (size_t at_B = 0; at_B < size_B; at_B += sizeof(Bytes)) {
        Bytes bytes;
        memcpy(&bytes, from + at_B, sizeof bytes);
        bytes = (SHUFFLE(bytes, job->sources) & job->moved) | job->constant;
        memcpy(to + at_B, &bytes, sizeof bytes);
    }
}

// Makes one batch of the output, in the cheapest way that applies.
FUNCTION void run_batch(uint8_t *to, const struct rows *rows, const struct columns *columns,
                        const struct job *job, struct scratch *scratch)
{
    size_t size_B = job->recipe.from_size_B;
    const uint8_t *first = rows->upper + columns->first.at[0] * size_B;
    if (job->is_identity && columns->is_in_order)
        memcpy(to, first, columns->count * size_B);
    else if (job->is_identity)
        BY_SIZE(pick, size_B, to, rows->upper, &columns->first, columns->count);
    else if (job->shuffles && columns->is_in_order && columns->count == BATCH_EL)
        shuffle(to, first, BATCH_EL * size_B, job);
    else
        make_batch(to, rows, columns, &job->recipe, scratch);
}

FUNCTION void make_strip(const struct job *job, uint32_t x_el, uint32_t begin_y_el, uint32_t end_y_el)
{
    struct columns strip[STRIP_BATCHES];
    uint32_t count = 0;
    for (uint32_t x = x_el; count < STRIP_BATCHES && x < job->width_el; x += BATCH_EL)
        find_columns(&strip[count++], job->plan.x, x, txs_min32(BATCH_EL, job->width_el - x));
    struct scratch scratch = {0};
    size_t size_B = job->recipe.to_size_B;
    for (uint32_t y = begin_y_el; y < end_y_el; y++) {
        Tap tap = axis_tap(job->plan.y, y);
        struct rows rows = {job->from + tap.first * job->from_pitch_B,
                            job->from + tap.second * job->from_pitch_B, tap.weight};
        for (size_t i = 0; i < count; i++) {
            uint8_t *to = job->to + y * job->to_pitch_B + (x_el + i * BATCH_EL) * size_B;
            run_batch(to, &rows, &strip[i], job, &scratch);
        }
    }
}

FUNCTION void make_share(const struct job *job, uint32_t share)
{
    uint32_t y_el = share * job->share_rows;
    for (uint32_t x_el = 0; x_el < job->width_el; x_el += STRIP_BATCHES * BATCH_EL)
        make_strip(job, x_el, y_el, txs_min32(y_el + job->share_rows, job->height_el));
}

static void make_share_baseline(void *job, uint32_t share)
{
    make_share(job, share);
}

FOR_AVX2 static void make_share_avx2(void *job, uint32_t share)
{
    make_share(job, share);
}

static Words load_element(const uint8_t *row, uint32_t x_el, size_t size_B)
{
    Words element = {{0}};
    memcpy(&element, row + x_el * size_B, size_B);
    return element;
}

// No known driver sends an operation that cannot be simplified away, so these go an element at a time.
static void operate_share(void *user, uint32_t share)
{
    const struct job *job = user;
    const struct txs_resample_plan *plan = &job->plan;
    size_t to_size_B = job->recipe.to_size_B;
    uint32_t end_y_el = txs_min32((share + 1) * job->share_rows, job->height_el);
    for (uint32_t y_el = share * job->share_rows; y_el < end_y_el; y_el++) {
        Tap y = axis_tap(plan->y, y_el);
        uint8_t *row = job->to + y_el * job->to_pitch_B;
        for (uint32_t x_el = 0; x_el < job->width_el; x_el++) {
            Tap x = axis_tap(plan->x, x_el);
            Words corners[4];
            for (uint32_t i = 0; i < 4; i++)
                corners[i] = load_element(job->from + (i & 2 ? y.second : y.first) * job->from_pitch_B,
                                          i & 1 ? x.second : x.first, job->recipe.from_size_B);
            Words old = job->recipe.keeps ? load_element(row, x_el, to_size_B) : (Words){{0}};
            Words element = operate(corners, x.weight, y.weight, plan->lanes, plan->operation, old,
                                    job->pattern[pattern_cell(plan->operation, x_el, y_el)]);
            memcpy(row + x_el * to_size_B, &element, to_size_B);
        }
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

void txs_run_resample(struct txs_thread_pool *threads, uint8_t *to, int64_t to_pitch_B, const uint8_t *from,
                      int64_t from_pitch_B, const struct txs_resample *resample)
{
    if (!txs_resample_reads(resample) && !txs_resample_keeps(resample)) {
        fill_rows(to, to_pitch_B, resample);
        return;
    }
    struct job job = {
        .to = to,
        .to_pitch_B = to_pitch_B,
        .from = from,
        .from_pitch_B = from_pitch_B,
        .width_el = resample->width_el,
        .height_el = resample->height_el,
        .share_rows = txs_max32(SHARE_EL / resample->width_el, SHARE_ROWS),
        .plan = txs_plan_resample(resample),
        .pattern = resample->operation.pattern,
        .recipe = {.from_size_B = resample->from_el_size_B,
                   .to_size_B = resample->to_el_size_B,
                   .keeps = txs_resample_keeps(resample)},
    };
    void (*make)(void *, uint32_t) = HAS_AVX2 ? make_share_avx2 : make_share_baseline;
    if (txs_resample_operates(resample)) {
        make = operate_share;
    } else if (resample->mode == TXS_RESAMPLE_BYTES) {
        job.is_identity = txs_resample_is_identity(resample);
        plan_moves(&job.recipe, resample);
        plan_shuffle(&job, resample);
    } else {
        plan_conversions(&job.recipe, job.plan.lanes);
    }
    uint64_t size_B = (uint64_t)job.width_el * job.height_el * resample->to_el_size_B;
    txs_thread_pool_run(threads, &(struct txs_shared_job){TXS_WORK_RESAMPLING,
                                                          txs_div_up32(job.height_el, job.share_rows), size_B,
                                                          make, &job});
}

void txs_resample_rows(void *to, int64_t to_pitch_B, const void *from, int64_t from_pitch_B,
                       const struct txs_resample *resample)
{
    struct txs_resample simple = *resample;
    txs_simplify_resample(&simple);
    txs_run_resample(NULL, to, to_pitch_B, from, from_pitch_B, &simple);
}
