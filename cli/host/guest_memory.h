#ifndef CLI_HOST_GUEST_MEMORY_H
#define CLI_HOST_GUEST_MEMORY_H

#include "host.h"

// Fill and clear the machine's `memory`, `guest`, `size_B` and `tracker`.
enum txs_status guest_memory_create(struct machine *machine, const struct machine_params *params);
void guest_memory_destroy(struct machine *machine);

#endif
