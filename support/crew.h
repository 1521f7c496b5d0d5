// A few threads that help whoever has a large job of equal parts.
#ifndef TXS_SUPPORT_CREW_H
#define TXS_SUPPORT_CREW_H

#include <texsync/base.h>

struct txs_crew;

// `size` counts the calling thread. A crew of one is NULL.
enum txs_status txs_crew_create(uint32_t size, struct txs_crew **crew);
void txs_crew_destroy(struct txs_crew **crew);

// Into how many parts to cut one pass over so many bytes.
uint32_t txs_crew_parts(uint64_t size_B);

// Thread: any. Calls `work` for each part below `parts` and returns when all are done. The caller works too,
// and works alone if the crew is busy.
void txs_crew_run(struct txs_crew *crew, uint32_t parts, void (*work)(void *job, uint32_t part), void *job);

#endif
