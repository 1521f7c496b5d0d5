// The frame/ue4 row.
#include "../bench.h"
#include "scene.h"

#include <string.h>

enum {
    WARM_UP_FRAMES = 1 + UE4_PERIOD,
    TIMED_FRAMES = 102,
};

struct frame_times {
    double p50_ns;
    double p99_ns;
};

static struct frame_times play(struct trial *trial, const struct ue4_scene *scene, bool plain,
                               const struct ue4_outcome *expected)
{
    double frames_ns[WARM_UP_FRAMES + TIMED_FRAMES] = {0};
    struct ue4_outcome outcome = ue4_play(trial, scene, plain, frames_ns);
    const char *side = plain ? "the plain route" : "texsync";
    check(trial, !memcmp(outcome.loads, expected->loads, sizeof outcome.loads),
          "%s: a guest loaded wrong bytes", side);
    check(trial, outcome.textures == expected->textures, "%s: a host texture has wrong bytes", side);
    check(trial, outcome.memory == expected->memory, "%s: guest memory has wrong bytes", side);
    add_detail(trial, plain ? "baseline_load_ns" : "ours_load_ns", frames_ns[0]);
    double *timed_ns = frames_ns + WARM_UP_FRAMES;
    return (struct frame_times){percentile(timed_ns, TIMED_FRAMES, 50),
                                percentile(timed_ns, TIMED_FRAMES, 99)};
}

// The row's value is the lesser of the two speed-ups.
static void run(struct trial *trial, const void *unused)
{
    (void)unused;
    struct ue4_scene scene;
    ue4_scene_init(&scene, g_random_int(), WARM_UP_FRAMES + TIMED_FRAMES);
    struct ue4_outcome expected = ue4_model(&scene);
    struct frame_times ours = play(trial, &scene, false, &expected);
    struct frame_times plain = play(trial, &scene, true, &expected);
    trial->value = MIN(plain.p50_ns / ours.p50_ns, plain.p99_ns / ours.p99_ns);
    add_detail(trial, "ours_p50_ns", ours.p50_ns);
    add_detail(trial, "ours_p99_ns", ours.p99_ns);
    add_detail(trial, "baseline_p50_ns", plain.p50_ns);
    add_detail(trial, "baseline_p99_ns", plain.p99_ns);
    ue4_scene_free(&scene);
}

const struct row ue4_rows[] = {
    {"frame/ue4", UNIT_SPEEDUP, 3, run, NULL},
    {0},
};
