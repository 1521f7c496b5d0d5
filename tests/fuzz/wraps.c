// What the linker puts in place of the library's clock and of the fake GPU's allocator.
#include "console.h"

#include <string.h>

#define SLOT_COUNT 8U

uint64_t stopped_clock_ns(void) __asm__("__wrap_txs_now_ns");
void *allocate_garbage(size_t size_B, uint8_t value) __asm__("__wrap_ref_garbage");
void *real_garbage(size_t size_B, uint8_t value) __asm__("__real_ref_garbage");
void release(void *bytes) __asm__("__wrap_free");
void real_free(void *bytes) __asm__("__real_free");

// Fresh staging buffers would take most of a run's time, so they are used again. The fake's lock guards them.
static uint8_t slots[SLOT_COUNT][MAX_BUFFER_B];
static bool is_taken[SLOT_COUNT];

// Both runs then write the same timestamps.
uint64_t stopped_clock_ns(void)
{
    return TXS_SECOND_NS;
}

void *allocate_garbage(size_t size_B, uint8_t value)
{
    for (uint32_t i = 0; i < SLOT_COUNT && size_B >= TXS_MIB && size_B <= MAX_BUFFER_B; i++) {
        if (!is_taken[i]) {
            is_taken[i] = true;
            return memset(slots[i], value, WINDOW_B);
        }
    }
    return real_garbage(size_B, value);
}

void release(void *bytes)
{
    uintptr_t slot = ((uintptr_t)bytes - (uintptr_t)slots) / MAX_BUFFER_B;
    if (slot < SLOT_COUNT)
        is_taken[slot] = false;
    else
        real_free(bytes);
}
