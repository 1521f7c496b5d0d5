// The line cache as a client of tracked memory: it copies lines when the CPU is about to write their sources.
//
// A page stays watched until it is written, through any number of flushes: protecting it again for each
// texture would cost more than all the rest of the model.
#ifndef TXS_LINE_CACHE_WATCH_H
#define TXS_LINE_CACHE_WATCH_H

#include "gpu/line_cache/lines.h"
#include "memory_tracking/memory.h"

struct txs_line_watch {
    struct txs_memory_client client;
    struct txs_lines *lines;
    txs_page_mask *watched; // By chunk.
    bool complete;          // Every CPU write to the bound texture traps.
};

// These two take the state lock.
enum txs_status txs_line_watch_start(struct txs_line_watch *watch, struct txs_lines *lines);
void txs_line_watch_stop(struct txs_line_watch *watch);

// Needs the state lock. Watches the bound texture; that is not complete while a begun write holds part of it.
enum txs_status txs_line_watch_texture(struct txs_line_watch *watch);

#endif
