#include "gpu/texture/pulse.h"

#include <stdlib.h>

#define SLAB_PULSES 1024

struct txs_pulse_slab {
    struct txs_pulse_slab *next;
    uint32_t used;
    struct txs_pulse pulses[SLAB_PULSES];
};

struct txs_pulse *txs_pulse_create(struct txs_pulses *pulses)
{
    struct txs_pulse *pulse = pulses->spare;
    if (pulse) {
        pulses->spare = pulse->next_spare;
        pulse->used_tick = 0;
        return pulse;
    }
    if (!pulses->slabs || pulses->slabs->used == SLAB_PULSES) {
        struct txs_pulse_slab *slab = calloc(1, sizeof *slab);
        if (!slab)
            return NULL;
        slab->next = pulses->slabs;
        pulses->slabs = slab;
    }
    return &pulses->slabs->pulses[pulses->slabs->used++];
}

void txs_pulse_destroy(struct txs_pulses *pulses, struct txs_pulse *pulse)
{
    if (!pulse)
        return;
    pulse->beat++;
    pulse->next_spare = pulses->spare;
    pulses->spare = pulse;
}

void txs_pulses_destroy(struct txs_pulses *pulses)
{
    while (pulses->slabs) {
        struct txs_pulse_slab *slab = pulses->slabs;
        pulses->slabs = slab->next;
        free(slab);
    }
}
