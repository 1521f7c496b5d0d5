// The bugs that OpenGL drivers are known to have had, each tried by the very calls that show it.
#ifndef CLI_SWEEP_QUIRKS_H
#define CLI_SWEEP_QUIRKS_H

#include "plain_gl.h"

// `fallback` is the route that the backend must choose if the bug shows. Without one, `avoided` says how the
// backend keeps clear of it on every driver. With neither, texsync depends on the driver here.
struct quirk {
    const char *name;
    void (*try)(struct trial *trial);
    const char *symptom;
    const char *fallback;
    const char *avoided;
};

// Each list ends with a quirk that has no name.
extern const struct quirk transfer_quirks[];
extern const struct quirk first_use_quirks[];
extern const struct quirk drawing_quirks[];
extern const struct quirk ordering_quirks[];
extern const struct quirk move_quirks[];

#endif
