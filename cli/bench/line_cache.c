// The line-cache row: what the texel cache model adds to a simple software rasteriser.
//
// A frame is a PSP's 480x272: a clear, then 9,600 depth-tested bilinear triangles of about 40 pixels, in 192
// draws. Each draw flushes and changes the texture. The cache is attached to tracked memory, so it locks too.
#include "bench.h"

#include <texsync/line_cache.h>

#include <string.h>

enum {
    WIDTH_PX = 480,
    HEIGHT_PX = 272,
    PITCH_PX = 512,
    PIXEL = TXS_LINE_SUBPIXELS,
    TEXTURES = 32,
    TEXTURE_PX = 128,
    DRAWS = 192,
    MESH_CELLS = 5, // A side of a draw's grid of quads.
    MESH_TRIANGLES = 2 * MESH_CELLS * MESH_CELLS,
    FRAMES = 151, // For each side.
};

struct vertex {
    struct txs_line_vertex at;
    int32_t z;
};

struct mesh {
    int16_t x, y; // Its place on the screen.
    struct vertex triangles[MESH_TRIANGLES][3];
};

struct guest_memory {
    uint32_t colour[HEIGHT_PX][PITCH_PX];
    uint16_t depth[HEIGHT_PX][PITCH_PX];
    uint32_t textures[TEXTURES][TEXTURE_PX][TEXTURE_PX];
};

struct scene {
    struct guest_memory *guest;
    struct txs_line_cache *cache;
    struct mesh meshes[DRAWS];
    struct vertex on_screen[MESH_TRIANGLES][3]; // The latest draw's.
    uint32_t surprises; // Calls that failed, or took another route than the plain one.
};

static int32_t least(int32_t a, int32_t b, int32_t c)
{
    return MIN(MIN(a, b), c);
}

static int32_t most(int32_t a, int32_t b, int32_t c)
{
    return MAX(MAX(a, b), c);
}

// Two channels at a time.
static uint32_t mix(uint32_t a, uint32_t b, uint32_t weight)
{
    const uint32_t even = 0x00ff00ff;
    uint32_t low = (a & even) * (256 - weight) + (b & even) * weight;
    uint32_t high = (a >> 8 & even) * (256 - weight) + (b >> 8 & even) * weight;
    return (low >> 8 & even) | (high & ~even);
}

static uint32_t sample(const uint32_t *texels, int32_t u, int32_t v)
{
    uint32_t s = (uint32_t)u - TXS_LINE_SUBTEXELS / 2, t = (uint32_t)v - TXS_LINE_SUBTEXELS / 2;
    uint32_t left = s / 256 % TEXTURE_PX, right = (left + 1) % TEXTURE_PX;
    const uint32_t *top = texels + t / 256 % TEXTURE_PX * TEXTURE_PX;
    const uint32_t *bottom = texels + (t / 256 + 1) % TEXTURE_PX * TEXTURE_PX;
    return mix(mix(top[left], top[right], s % 256), mix(bottom[left], bottom[right], s % 256), t % 256);
}

// Twice the signed area of a, b and the point.
static int32_t edge(const struct txs_line_vertex *a, const struct txs_line_vertex *b, int32_t x, int32_t y)
{
    return (b->x - a->x) * (y - a->y) - (b->y - a->y) * (x - a->x);
}

static int32_t first_centre(int32_t from)
{
    return (from + PIXEL / 2 - 1) / PIXEL * PIXEL + PIXEL / 2;
}

static int32_t interpolate(int32_t a, int32_t b, int32_t c, float toward_b, float toward_c)
{
    return a + (int32_t)((float)(b - a) * toward_b + (float)(c - a) * toward_c);
}

// Never inlined, so that both sides run the very same code. The meshes lie on the screen, and need no
// clipping.
__attribute__((noinline)) static void rasterise(struct guest_memory *guest, const uint32_t *texels,
                                                const struct vertex corners[3])
{
    const struct txs_line_vertex a = corners[0].at, b = corners[1].at, c = corners[2].at;
    int32_t area = edge(&a, &b, c.x, c.y);
    if (area <= 0)
        return;
    float scale = 1 / (float)area;
    for (int32_t y = first_centre(least(a.y, b.y, c.y)); y < most(a.y, b.y, c.y); y += PIXEL) {
        uint32_t *colours = guest->colour[y / PIXEL];
        uint16_t *depths = guest->depth[y / PIXEL];
        for (int32_t x = first_centre(least(a.x, b.x, c.x)); x < most(a.x, b.x, c.x); x += PIXEL) {
            int32_t near_b = edge(&c, &a, x, y), near_c = edge(&a, &b, x, y);
            if ((near_b | near_c | (area - near_b - near_c)) < 0)
                continue;
            float s = (float)near_b * scale, t = (float)near_c * scale;
            int32_t z = interpolate(corners[0].z, corners[1].z, corners[2].z, s, t);
            uint32_t column = (uint32_t)x / PIXEL;
            if (z < depths[column])
                continue;
            depths[column] = (uint16_t)z;
            colours[column] =
                sample(texels, interpolate(a.u, b.u, c.u, s, t), interpolate(a.v, b.v, c.v, s, t));
        }
    }
}

static struct txs_line_texture describe_texture(uint32_t number)
{
    const uint32_t pitch_B = TEXTURE_PX * sizeof(uint32_t);
    uint64_t address = offsetof(struct guest_memory, textures) + number * TEXTURE_PX * pitch_B;
    return (struct txs_line_texture){
        .format = TXS_LINE_32_BIT, .level_count = 1, .levels = {{address, pitch_B, TEXTURE_PX, TEXTURE_PX}}};
}

// Textured triangles, or untextured sprites.
static void submit(struct scene *scene, const struct txs_line_texture *texture, const struct vertex *vertices,
                   uint32_t count)
{
    struct txs_line_draw draw = {
        .texture = texture,
        .colour = {offsetof(struct guest_memory, colour), sizeof scene->guest->colour[0], sizeof(uint32_t)},
        .depth = {offsetof(struct guest_memory, depth), sizeof scene->guest->depth[0], sizeof(uint16_t)},
        .width_px = WIDTH_PX,
        .height_px = HEIGHT_PX,
        .flags = texture ? TXS_LINE_BILINEAR | TXS_LINE_WRAP_U | TXS_LINE_WRAP_V : TXS_LINE_SPRITES,
        .vertex_stride_B = sizeof *vertices,
    };
    struct txs_line_verdict verdict;
    scene->surprises += txs_line_cache_draw(scene->cache, &draw, &vertices->at, count, &verdict) != TXS_OK ||
                        verdict.count != count || verdict.route != TXS_LINE_FROM_MEMORY;
}

static void clear(struct scene *scene, bool modelled)
{
    if (modelled)
        submit(scene, NULL, (struct vertex[2]){{.at = {.x = WIDTH_PX * PIXEL, .y = HEIGHT_PX * PIXEL}}}, 1);
    memset(scene->guest->colour, 0, sizeof scene->guest->colour);
    memset(scene->guest->depth, 0, sizeof scene->guest->depth);
}

// The least that a vertex stage can do.
static void transform(const struct mesh *mesh, struct vertex on_screen[MESH_TRIANGLES][3])
{
    for (uint32_t i = 0; i < MESH_TRIANGLES; i++) {
        for (uint32_t corner = 0; corner < 3; corner++) {
            struct vertex *vertex = &on_screen[i][corner];
            *vertex = mesh->triangles[i][corner];
            vertex->at.x = (int16_t)(vertex->at.x + mesh->x);
            vertex->at.y = (int16_t)(vertex->at.y + mesh->y);
        }
    }
}

static void draw_mesh(struct scene *scene, uint32_t number, bool modelled)
{
    transform(&scene->meshes[number], scene->on_screen);
    const uint32_t *texels = scene->guest->textures[number % TEXTURES][0];
    if (modelled) {
        struct txs_line_texture texture = describe_texture(number % TEXTURES);
        txs_line_cache_flush(scene->cache);
        submit(scene, &texture, scene->on_screen[0], MESH_TRIANGLES);
    }
    for (uint32_t i = 0; i < MESH_TRIANGLES; i++)
        rasterise(scene->guest, texels, scene->on_screen[i]);
}

static int32_t random_below(int32_t limit)
{
    uint32_t bits;
    fill_random(&bits, sizeof bits);
    return (int32_t)(bits % (uint32_t)limit);
}

// A grid of uneven quads, somewhere on the screen and at some depth, with about a texel to a pixel.
static void invent_mesh(struct mesh *mesh)
{
    int32_t cell_px = 4 + random_below(10), side_px = (MESH_CELLS + 1) * cell_px;
    int32_t left = random_below(WIDTH_PX - side_px), top = random_below(HEIGHT_PX - side_px),
            z = random_below(60000);
    mesh->x = (int16_t)(left * PIXEL);
    mesh->y = (int16_t)(top * PIXEL);
    struct vertex grid[MESH_CELLS + 1][MESH_CELLS + 1];
    for (int32_t row = 0; row <= MESH_CELLS; row++)
        for (int32_t column = 0; column <= MESH_CELLS; column++)
            grid[row][column] = (struct vertex){
                .at.x = (int16_t)(column * cell_px * PIXEL + random_below(cell_px * PIXEL / 2)),
                .at.y = (int16_t)(row * cell_px * PIXEL + random_below(cell_px * PIXEL / 2)),
                .at.u = (left + column * cell_px) * TXS_LINE_SUBTEXELS,
                .at.v = (top + row * cell_px) * TXS_LINE_SUBTEXELS,
                .z = z + random_below(500),
            };
    for (uint32_t i = 0; i < MESH_TRIANGLES; i++) {
        uint32_t row = i / 2 / MESH_CELLS, column = i / 2 % MESH_CELLS;
        mesh->triangles[i][0] = grid[row][column];
        mesh->triangles[i][1] = grid[row + i % 2][column + 1];
        mesh->triangles[i][2] = grid[row + 1][column + 1 - i % 2];
    }
}

// Step 0 is the clear, and the others are draws.
static double time_step(struct scene *scene, uint32_t step, bool modelled)
{
    double start_ns = now_ns();
    if (step == 0)
        clear(scene, modelled);
    else
        draw_mesh(scene, step - 1, modelled);
    return now_ns() - start_ns;
}

// The difference sought is smaller than the noise in a frame's time. So frames with and without the model
// take turns, and each step adds the median of its differences between neighbouring frames.
static void measure(struct trial *trial, struct scene *scene)
{
    struct {
        double plain_ns[FRAMES];
        double added_ns[FRAMES];
    } *steps = g_malloc((DRAWS + 1) * sizeof *steps);
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        for (uint32_t step = 0; step <= DRAWS; step++)
            steps[step].plain_ns[frame] = time_step(scene, step, false);
        for (uint32_t step = 0; step <= DRAWS; step++)
            steps[step].added_ns[frame] = time_step(scene, step, true) - steps[step].plain_ns[frame];
    }
    double plain_ns = 0, added_ns = 0;
    for (uint32_t step = 0; step <= DRAWS; step++) {
        plain_ns += percentile(steps[step].plain_ns, FRAMES, 50);
        added_ns += percentile(steps[step].added_ns, FRAMES, 50);
    }
    g_free(steps);
    trial->value = 100 * added_ns / plain_ns;
    add_detail(trial, "ours_ns", plain_ns + added_ns);
    add_detail(trial, "baseline_ns", plain_ns);
}

// The model must really have followed the last draw: after a write, its last triangle reads stale lines.
static void check_model(struct trial *trial, struct scene *scene, struct txs_memory *memory)
{
    check(trial, !scene->surprises, "%u draws did not take the plain route", scene->surprises);
    struct txs_range textures = {offsetof(struct guest_memory, textures), sizeof scene->guest->textures};
    check_status(trial, txs_memory_access(memory, textures, TXS_ACCESS_OVERWRITE, NULL),
                 "a write to the textures");
    fill_random(scene->guest->textures, textures.size_B);
    struct txs_line_texture texture = describe_texture(0);
    submit(scene, &texture, scene->on_screen[MESH_TRIANGLES - 1], 1);
    check(trial, scene->surprises == 1, "the cache did not hold the last draw's lines");
}

// Textures stay protected from the first frame on, so a real host's protection would not be timed either.
static bool accept_protection(void *user, const struct txs_protection *requests, uint32_t count)
{
    (void)user, (void)requests, (void)count;
    return true;
}

static void run(struct trial *trial, const void *argument)
{
    (void)argument;
    struct scene *scene = g_new0(struct scene, 1);
    scene->guest = (void *)random_pages(sizeof *scene->guest);
    for (uint32_t i = 0; i < DRAWS; i++)
        invent_mesh(&scene->meshes[i]);
    struct txs_memory_params host = {
        .view = scene->guest, .size_B = sizeof *scene->guest, .protect = accept_protection};
    struct txs_line_cache_params params = {0};
    if (check_status(trial, txs_memory_create(&host, &params.memory), "guest memory") &&
        check_status(trial, txs_line_cache_create(&params, &scene->cache), "the line cache")) {
        measure(trial, scene);
        check_model(trial, scene, params.memory);
    }
    txs_line_cache_destroy(&scene->cache);
    txs_memory_destroy(&params.memory);
    g_aligned_free(scene->guest);
    g_free(scene);
}

const struct row line_cache_rows[] = {
    {"line-cache/overhead", UNIT_PERCENT, 1, run, NULL},
    {0},
};
