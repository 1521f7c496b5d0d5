// What the linker puts in place of the library's clock, and of the allocator behind ref_garbage.
//
// AddressSanitizer maps each large block afresh, and the page faults would take half of a run's time. So the
// rig's large blocks are used again, at the same size and so with the same red zones. The library's are not.
#include "console.h"

#include <sanitizer/asan_interface.h>

#define LARGE_B (64 * TXS_KIB)
// Staging buffers are mostly unused, so only their start is poisoned while they are free.
#define MAX_POISONED_B TXS_MIB

uint64_t stopped_clock_ns(void) __asm__("__wrap_txs_now_ns");
void *allocate(void *old, size_t count, size_t item_B) __asm__("__wrap_reallocarray");
void *real_allocate(void *old, size_t count, size_t item_B) __asm__("__real_reallocarray");
void release(void *bytes) __asm__("__wrap_free");
void real_free(void *bytes) __asm__("__real_free");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t takings;
static struct block {
    void *bytes;
    size_t size_B;
    uint64_t taken_at;
    bool is_taken;
} blocks[16];

// Both runs then write the same timestamps.
uint64_t stopped_clock_ns(void)
{
    return TXS_SECOND_NS;
}

// A free block of this size, or else the free one that has been idle longest, made anew.
static struct block *find_block(size_t size_B)
{
    struct block *idlest = NULL;
    for (struct block *block = blocks; block < blocks + TXS_LENGTH(blocks); block++) {
        if (block->is_taken)
            continue;
        if (block->size_B == size_B)
            return block;
        if (!idlest || block->taken_at < idlest->taken_at)
            idlest = block;
    }
    if (idlest) {
        real_free(idlest->bytes);
        *idlest = (struct block){real_allocate(NULL, size_B, 1), size_B};
    }
    return idlest;
}

void *allocate(void *old, size_t count, size_t item_B)
{
    if (old || item_B != 1 || count < LARGE_B || count > MAX_BUFFER_B)
        return real_allocate(old, count, item_B);
    pthread_mutex_lock(&lock);
    struct block *block = find_block(count);
    if (block) {
        block->is_taken = true;
        block->taken_at = ++takings;
        ASAN_UNPOISON_MEMORY_REGION(block->bytes, txs_min64(count, MAX_POISONED_B));
    }
    pthread_mutex_unlock(&lock);
    return block ? block->bytes : real_allocate(NULL, count, 1);
}

void release(void *bytes)
{
    pthread_mutex_lock(&lock);
    for (struct block *block = blocks; bytes && block < blocks + TXS_LENGTH(blocks); block++) {
        if (block->bytes == bytes) {
            block->is_taken = false;
            ASAN_POISON_MEMORY_REGION(bytes, txs_min64(block->size_B, MAX_POISONED_B));
            bytes = NULL;
        }
    }
    pthread_mutex_unlock(&lock);
    real_free(bytes);
}
