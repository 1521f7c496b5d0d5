#include "gpu/texture/device/staging.h"

#include "gpu/texture/device/fence.h"
#include "gpu/texture/device/objects.h"

// With this share of the budget in buffers that the host GPU has yet to read, the GPU thread waits rather
// than ask for more.
#define IN_FLIGHT_DIVISOR 8
#define LEAST_IN_FLIGHT_B (32 * TXS_MIB)
#define MOST_IN_FLIGHT_B (256 * TXS_MIB)

// A readback can be held for frames and keeps its whole block alive, so a small one stays out of large
// blocks.
#define READBACK_BLOCK_B TXS_MIB
#define READBACKS_PER_LARGE_BLOCK 16

static const uint64_t least_B[] = {[TXS_BUFFER_UPLOAD] = 16 * TXS_MIB,
                                   [TXS_BUFFER_DOWNLOAD] = READBACK_BLOCK_B,
                                   [TXS_BUFFER_DEVICE] = 4 * TXS_MIB};

// Making a block and freeing it each hold up a frame, and a game streams in bursts. So this many of the least
// size outlast any pause.
#define RESERVED_BLOCKS 2U

// A block is a buffer that is lent out from front to back. It starts over once every loan has been returned
// and the GPU is done with it.
struct txs_block {
    enum txs_buffer_kind kind;
    txs_object buffer;
    uint8_t *mapping;
    uint64_t size_B;
    uint64_t used_B;
    uint64_t busy_until;
    uint32_t loans;
    uint32_t idle_frames;
    struct txs_block *prev, *next;
};

static void lend(struct txs_block *block, uint64_t size_B, struct txs_staging *staging)
{
    *staging = (struct txs_staging){block, block->buffer, block->used_B,
                                    block->mapping ? block->mapping + block->used_B : NULL};
    block->used_B += txs_round_up(size_B, TXS_STAGING_ALIGNMENT_B);
    block->loans++;
    block->idle_frames = 0;
}

// A search for room learns this about the blocks that had none.
struct shortage {
    uint64_t total_B;
    uint64_t latest;  // At this sync number the host GPU is done with all of them.
    uint64_t soonest; // At this sync number a block that is large enough becomes free. Zero means never.
};

static bool find_room(struct txs_device *device, enum txs_buffer_kind kind, uint64_t size_B,
                      struct txs_staging *staging, struct shortage *shortage)
{
    *shortage = (struct shortage){0};
    struct txs_block *block;
    pthread_mutex_lock(&device->lock);
    DL_FOREACH (device->blocks[kind], block) {
        if (!block->loans && block->busy_until <= device->context->timeline.passed)
            block->used_B = 0;
        if (kind == TXS_BUFFER_DOWNLOAD &&
            block->size_B > txs_max64(READBACK_BLOCK_B, size_B * READBACKS_PER_LARGE_BLOCK))
            continue;
        if (block->used_B + size_B <= block->size_B) {
            lend(block, size_B, staging);
            break;
        }
        shortage->total_B += block->size_B;
        shortage->latest = txs_max64(shortage->latest, block->busy_until);
        if (!block->loans && size_B <= block->size_B &&
            (!shortage->soonest || block->busy_until < shortage->soonest))
            shortage->soonest = block->busy_until;
    }
    pthread_mutex_unlock(&device->lock);
    return block;
}

static enum txs_status create_block(struct txs_device *device, enum txs_queue queue,
                                    enum txs_buffer_kind kind, uint64_t size_B, struct txs_staging *staging)
{
    struct txs_block *block = malloc(sizeof *block);
    if (!block)
        return TXS_ERR_NO_MEMORY;
    *block = (struct txs_block){.kind = kind, .size_B = least_B[kind]};
    while (block->size_B < size_B)
        block->size_B += txs_min64(block->size_B, 64 * TXS_MIB);

    void *mapping = NULL;
    enum txs_status status = txs_buffer_create(device, queue, kind, block->size_B, &block->buffer, &mapping);
    if (status != TXS_OK) {
        free(block);
        return status;
    }
    txs_count_overhead(device->context, block->size_B);
    block->mapping = kind == TXS_BUFFER_DEVICE ? NULL : mapping;
    pthread_mutex_lock(&device->lock);
    DL_APPEND(device->blocks[kind], block);
    lend(block, size_B, staging);
    pthread_mutex_unlock(&device->lock);
    return TXS_OK;
}

// Looks whether the GPU is done with a block, and waits for it if too much is in flight.
static enum txs_status reclaim(struct txs_device *device, enum txs_queue queue, struct shortage shortage)
{
    if (shortage.soonest == txs_timeline_open(&device->context->timeline)) {
        if (queue != TXS_QUEUE_MAIN)
            return TXS_OK;
        TXS_TRY(txs_fence_up_to(device, shortage.soonest));
    }
    enum txs_status status = txs_timeline_reach(&device->context->timeline, queue, shortage.soonest, 0);
    if (status != TXS_ERR_TIMEOUT)
        return status;
    if (queue != TXS_QUEUE_MAIN ||
        shortage.total_B <
            txs_min64(txs_max64(device->context->params.budget_B / IN_FLIGHT_DIVISOR, LEAST_IN_FLIGHT_B),
                      MOST_IN_FLIGHT_B))
        return TXS_OK;
    return txs_stall_until(device, shortage.soonest, TXS_STALL_STAGING, 0);
}

enum txs_status txs_staging_acquire(struct txs_device *device, enum txs_queue queue,
                                    enum txs_buffer_kind kind, uint64_t size_B, struct txs_staging *staging)
{
    struct shortage shortage;
    bool has_room = find_room(device, kind, size_B, staging, &shortage);
    // A full block gets its fence as soon as the next is begun. Otherwise loads without signals would find
    // every block busy when they come round again, and ask for one more each time.
    bool begins_block =
        kind == TXS_BUFFER_UPLOAD && queue == TXS_QUEUE_MAIN && (!has_room || !staging->offset_B);
    enum txs_status status = begins_block ? txs_fence_up_to(device, shortage.latest) : TXS_OK;
    if (status != TXS_OK && has_room)
        txs_staging_release(device, staging);
    if (status != TXS_OK || has_room)
        return status;
    if (shortage.soonest) {
        TXS_TRY(reclaim(device, queue, shortage));
        if (find_room(device, kind, size_B, staging, &shortage))
            return TXS_OK;
    }
    return create_block(device, queue, kind, size_B, staging);
}

enum txs_status txs_staging_forward(struct txs_device *device, struct txs_staging *to,
                                    const struct txs_staging *from, uint64_t size_B)
{
    TXS_TRY(txs_staging_acquire(device, TXS_QUEUE_MAIN, TXS_BUFFER_DEVICE, size_B, to));
    const struct txs_buffer_span span = {from->offset_B, to->offset_B, size_B};
    return TXS_BACKEND(device, copy_spans, to->buffer, from->buffer, &span, 1);
}

void txs_staging_release_after(struct txs_device *device, struct txs_staging *staging, uint64_t number)
{
    struct txs_block *block = staging->block;
    if (!block)
        return;
    pthread_mutex_lock(&device->lock);
    block->loans--;
    // Only the main queue touches a device buffer, and it keeps its own order.
    if (block->kind != TXS_BUFFER_DEVICE)
        block->busy_until = txs_max64(block->busy_until, number);
    pthread_mutex_unlock(&device->lock);
    *staging = (struct txs_staging){0};
}

void txs_staging_release(struct txs_device *device, struct txs_staging *staging)
{
    txs_staging_release_after(device, staging, txs_timeline_open(&device->context->timeline));
}

// Frees the blocks that have been idle for long, and others that are not lent out until `wanted_B` are gone.
static void destroy_blocks(struct txs_device *device, uint64_t wanted_B, bool ends_frame)
{
    struct txs_block *unused = NULL;
    struct txs_block *block;
    struct txs_block *next;
    pthread_mutex_lock(&device->lock);
    for (size_t kind = 0; kind < TXS_LENGTH(device->blocks); kind++) {
        struct txs_block *blocks = device->blocks[kind];
        device->blocks[kind] = NULL;
        uint32_t small_count = 0;
        DL_FOREACH_SAFE (blocks, block, next) {
            bool is_reserved = block->size_B == least_B[kind] && small_count++ < RESERVED_BLOCKS;
            block->idle_frames += ends_frame && !block->loans && !is_reserved;
            if (wanted_B != UINT64_MAX &&
                (block->loans || (!wanted_B && block->idle_frames < TXS_STAGING_IDLE_FRAMES))) {
                DL_APPEND(device->blocks[kind], block);
            } else {
                LL_PREPEND(unused, block);
                wanted_B -= wanted_B == UINT64_MAX ? 0 : txs_min64(wanted_B, block->size_B);
            }
        }
    }
    pthread_mutex_unlock(&device->lock);
    LL_FOREACH_SAFE (unused, block, next) {
        txs_object_destroy(device, &block->buffer);
        txs_count_overhead(device->context, 0 - block->size_B);
        free(block);
    }
}

void txs_staging_trim(struct txs_device *device)
{
    destroy_blocks(device, 0, true);
}

void txs_staging_shrink(struct txs_device *device, uint64_t size_B)
{
    destroy_blocks(device, size_B, false);
}
