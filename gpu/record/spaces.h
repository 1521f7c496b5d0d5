// The address spaces of a recording. Each gets a channel of the trace, and its mappings are recorded as they
// stand when a call uses it. Thread: GPU.
#ifndef TXS_RECORD_SPACES_H
#define TXS_RECORD_SPACES_H

#include "gpu/record/text.h"
#include "memory_tracking/space.h"

// As many as a trace may have. Beyond that, spaces take turns.
#define TXS_RECORDED_SPACES 64U

struct txs_recorded_mappings {
    TXS_ARRAY(struct txs_recorded_mapping);
};

struct txs_spaces {
    struct txs_recorded_space {
        uint64_t serial;
        uint64_t generation;
        struct txs_recorded_mappings mappings;
    } slots[TXS_RECORDED_SPACES];
    uint32_t current;
    uint32_t next; // The slot for a new space.
};

// Makes the statements that follow belong to a space.
void txs_spaces_select(struct txs_spaces *spaces, struct txs_space *space, struct txs_text *text);

// Whether the selected space has been remapped since.
bool txs_spaces_have_moved(const struct txs_spaces *spaces, const struct txs_space *space);

void txs_spaces_destroy(struct txs_spaces *spaces);

#endif
