// Every layer uses these helpers for arithmetic, ranges, logging and sized structs.
#pragma once

#include <texsync/base.h>

#include <assert.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#define TXS_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define TXS_CONTAINER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

// Returns from the calling function, with a message that names the field, unless all of that is zero.
#define TXS_CHECK_RESERVED(log, field)                                                                       \
    TXS_TRY(txs_is_zero(&(field), sizeof(field))                                                             \
                ? TXS_OK                                                                                     \
                : txs_fail(log, TXS_ERR_ARGUMENT, "the reserved field %s is not zero", #field))

#define TXS_KIB UINT64_C(1024)
#define TXS_MIB (TXS_KIB * 1024)
#define TXS_CACHE_LINE_B 64U
#define TXS_SECOND_NS UINT64_C(1000000000)

// Returns from the calling function unless the expression gives TXS_OK.
#define TXS_TRY(expression)                                                                                  \
    do {                                                                                                     \
        enum txs_status tried_ = (expression);                                                               \
        if (tried_ != TXS_OK)                                                                                \
            return tried_;                                                                                   \
    } while (0)

static inline bool txs_is_zero(const void *bytes, size_t size_B)
{
    uint8_t all = 0;
    for (size_t i = 0; i < size_B; i++)
        all |= ((const uint8_t *)bytes)[i];
    return !all;
}

static inline uint32_t txs_min32(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static inline uint32_t txs_max32(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static inline uint64_t txs_min64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t txs_max64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

// The value must not be zero.
static inline uint32_t txs_log2_down(uint32_t value)
{
    return 31U - (uint32_t)__builtin_clz(value);
}

static inline uint32_t txs_div_up32(uint32_t value, uint32_t unit)
{
    return value / unit + (value % unit != 0);
}

static inline uint64_t txs_round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static inline uint64_t txs_round_down(uint64_t value, uint64_t unit)
{
    return value / unit * unit;
}

static inline uint64_t txs_range_end(struct txs_range range)
{
    return range.address + range.size_B;
}

// The range is empty if `end` is not past `begin`.
static inline struct txs_range txs_range_between(uint64_t begin, uint64_t end)
{
    return (struct txs_range){begin, end > begin ? end - begin : 0};
}

static inline struct txs_range txs_range_intersect(struct txs_range a, struct txs_range b)
{
    return txs_range_between(txs_max64(a.address, b.address), txs_min64(txs_range_end(a), txs_range_end(b)));
}

// Returns the least range that holds both. The first may be empty.
static inline struct txs_range txs_range_hull(struct txs_range a, struct txs_range b)
{
    return a.size_B ? txs_range_between(txs_min64(a.address, b.address),
                                        txs_max64(txs_range_end(a), txs_range_end(b)))
                    : b;
}

// Says whether the range lies within [0, limit), without overflow.
static inline bool txs_range_fits(struct txs_range range, uint64_t limit)
{
    return range.address <= limit && range.size_B <= limit - range.address;
}

// Logs a message under the ID `status`, and returns `status`. `log` may be NULL.
__attribute__((format(printf, 3, 4), cold)) enum txs_status
txs_fail(const struct txs_log *log, enum txs_status status, const char *format, ...);

// Copies a caller's struct that starts with `struct_size` into ours. Fields that the caller lacks become
// zero, and fields that we lack must be zero. A size of zero means the struct of version 0.2.0, which ended
// with the field `last`: nothing tells how much more such a caller has.
#define TXS_READ_SIZED(ours, theirs, last)                                                                   \
    txs_read_sized(ours, sizeof *(ours), theirs, offsetof(__typeof__(*(ours)), last) + sizeof((ours)->last))
enum txs_status txs_read_sized(void *ours, size_t size_B, const void *theirs, size_t default_B);

// Compares two structs of one type that has no padding.
#define TXS_IS_SAME(a, b) txs_same_bytes(a, b, sizeof *(a))

static inline bool txs_same_bytes(const void *a, const void *b, size_t size_B)
{
    return !memcmp(a, b, size_B);
}
