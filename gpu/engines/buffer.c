// The GPU's reads and writes of plain bytes, and its semaphores.
#include "gpu/engines/dispatch.h"
#include "gpu/engines/scatter.h"

#include <texsync/sync.h>

#include <inttypes.h>

// Reads the range into `to` if that is given, and otherwise writes `from` to it.
static enum txs_status access_buffer(struct txs_channel *channel, struct txs_range range, void *to,
                                     const void *from)
{
    TXS_TRY(to || from || !range.size_B ? txs_channel_begin(channel) : TXS_ERR_ARGUMENT);
    if (!range.size_B)
        return TXS_OK;
    struct txs_event event = {
        .kind = to ? TXS_EVENT_READ : TXS_EVENT_WRITE, .range = range, .bytes = to ? to : from};
    struct txs_range backing;
    if (!to && txs_find_short_line(channel, range, &backing))
        return txs_channel_end(channel, txs_write_line(txs_cache_of(channel), backing, from), &event);
    struct txs_lines lines;
    TXS_TRY(txs_find_linear_lines(&lines, "a buffer", range, txs_channel_log(channel)));
    lines.role = NULL; // Its holes are not logged.
    enum txs_status status = to ? txs_dispatch_download(channel, to, &lines)
                                : txs_dispatch_upload(channel, &lines, from, lines.width_B);
    return txs_channel_end(channel, status, &event);
}

enum txs_status txs_gpu_read(struct txs_channel *channel, struct txs_range range, void *bytes)
{
    return access_buffer(channel, range, bytes, NULL);
}

enum txs_status txs_gpu_write(struct txs_channel *channel, struct txs_range range, const void *bytes)
{
    return access_buffer(channel, range, NULL, bytes);
}

static uint32_t add_floats(uint32_t a, uint32_t b)
{
    union txs_components sum = {.u = {a, b}};
    sum.f[0] += sum.f[1];
    return sum.u[0];
}

static uint32_t reduce(const struct txs_release *release, uint32_t value)
{
    uint32_t payload = release->payload;
    bool is_less = release->is_signed ? (int32_t)value < (int32_t)payload : value < payload;
    switch (release->op) {
    case TXS_RELEASE_MIN:
        return is_less ? value : payload;
    case TXS_RELEASE_MAX:
        return is_less ? payload : value;
    case TXS_RELEASE_XOR:
        return value ^ payload;
    case TXS_RELEASE_AND:
        return value & payload;
    case TXS_RELEASE_OR:
        return value | payload;
    case TXS_RELEASE_ADD:
        return value + payload;
    case TXS_RELEASE_INC:
        return value >= payload ? 0 : value + 1;
    case TXS_RELEASE_DEC:
        return value == 0 || value > payload ? payload : value - 1;
    case TXS_RELEASE_FLOAT_ADD:
        return add_floats(value, payload);
    default:
        return payload;
    }
}

static enum txs_status check_semaphore(const struct txs_channel *channel, struct txs_range range,
                                       bool is_known)
{
    if (!is_known)
        return txs_fail(txs_channel_log(channel), TXS_ERR_ARGUMENT,
                        "the semaphore at %#" PRIx64 " is given an unknown operation", range.address);
    if (range.address % sizeof(uint32_t) || !txs_is_gpu_range(range))
        return txs_fail(txs_channel_log(channel), TXS_ERR_ADDRESS,
                        "the semaphore at %#" PRIx64 " is not at a multiple of 4 in the address space",
                        range.address);
    return TXS_OK;
}

enum txs_status txs_semaphore_release(struct txs_channel *channel, const struct txs_release *release)
{
    if (!channel || !release)
        return TXS_ERR_ARGUMENT;
    TXS_CHECK_RESERVED(txs_channel_log(channel), release->reserved);
    const uint32_t rest[] = {0, (uint32_t)release->timestamp, (uint32_t)(release->timestamp >> 32)};
    struct txs_range word = {release->address, sizeof release->payload};
    struct txs_range after = {txs_range_end(word), release->four_words ? sizeof rest : 0};
    TXS_TRY(check_semaphore(channel, (struct txs_range){word.address, word.size_B + after.size_B},
                            release->op <= TXS_RELEASE_FLOAT_ADD));
    TXS_TRY(txs_signal(txs_cache_of(channel), NULL));

    uint32_t value = 0;
    if (release->op != TXS_RELEASE_STORE)
        TXS_TRY(txs_gpu_read(channel, word, &value));
    value = reduce(release, value);
    TXS_TRY(txs_gpu_write(channel, after, rest));
    TXS_OBSERVE(&txs_cache_of(channel)->context, TXS_EVENT_TIMED, .channel = channel, .range = after);
    return txs_gpu_write(channel, word, &value);
}

enum txs_status txs_semaphore_acquire(struct txs_channel *channel, uint64_t address,
                                      enum txs_acquire condition, uint32_t payload)
{
    if (!channel)
        return TXS_ERR_ARGUMENT;
    uint32_t value = 0;
    struct txs_range word = {address, sizeof value};
    TXS_TRY(check_semaphore(channel, word, condition <= TXS_ACQUIRE_ANY_BIT));
    TXS_TRY(txs_gpu_read(channel, word, &value));
    const bool is_met[] = {
        [TXS_ACQUIRE_EQUAL] = value == payload,
        [TXS_ACQUIRE_REACHED] = value - payload <= INT32_MAX,
        [TXS_ACQUIRE_ANY_BIT] = value & payload,
    };
    return is_met[condition] ? TXS_OK : TXS_BLOCKED;
}
