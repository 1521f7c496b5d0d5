// The host class (clb06f.h): semaphores, syncpoints and wait-for-idle.
#include "gpu/maxwell/engines.h"

enum method {
    SEMAPHORE_A = 0x10,
    SEMAPHORE_D = 0x1c,
    SET_REFERENCE = 0x50,
    // Tegra's two are missing from the class header. The fields are those that deko3d sends.
    SYNCPOINT_PAYLOAD = 0x70,
    SYNCPOINT_OPERATION = 0x74,
    WAIT_FOR_IDLE = 0x78,
};

enum semaphore_operation {
    ACQUIRE = 1,
    RELEASE = 2,
    ACQUIRE_GEQ = 4,
    ACQUIRE_AND = 8,
    REDUCTION = 16,
};

static enum txs_status run_semaphore(struct txs_maxwell *maxwell, uint32_t command)
{
    uint32_t operation = txs_bits(command, 4, 0);
    bool four_words = (operation == RELEASE || operation == REDUCTION) && !txs_bit(command, 24);
    struct txs_release semaphore = txs_decode_release(&maxwell->host, SEMAPHORE_A, four_words);
    switch (operation) {
    case ACQUIRE:
        return txs_semaphore_acquire(maxwell->channel, semaphore.address, TXS_ACQUIRE_EQUAL,
                                     semaphore.payload);
    case ACQUIRE_GEQ:
        return txs_semaphore_acquire(maxwell->channel, semaphore.address, TXS_ACQUIRE_REACHED,
                                     semaphore.payload);
    case ACQUIRE_AND:
        return txs_semaphore_acquire(maxwell->channel, semaphore.address, TXS_ACQUIRE_ANY_BIT,
                                     semaphore.payload);
    case REDUCTION:
        TXS_TRY(txs_host_reduction(maxwell, txs_bits(command, 30, 27), &semaphore.op));
        semaphore.is_signed = !txs_bit(command, 31);
        return txs_semaphore_release(maxwell->channel, &semaphore);
    case RELEASE:
        return txs_semaphore_release(maxwell->channel, &semaphore);
    default:
        return txs_fail(maxwell->log, TXS_ERR_ARGUMENT, "unknown semaphore operation %#x", operation);
    }
}

static enum txs_status run_syncpoint(struct txs_maxwell *maxwell, uint32_t command)
{
    uint32_t id = txs_bits(command, 15, 8);
    if (txs_bit(command, 0))
        return txs_syncpoint_increment(maxwell->cache, id);
    return txs_syncpoint_acquire(maxwell->cache, id, txs_register(&maxwell->host, SYNCPOINT_PAYLOAD));
}

enum txs_status txs_host_method(struct txs_maxwell *maxwell, uint32_t offset_B, uint32_t value)
{
    switch (offset_B) {
    case SEMAPHORE_D:
        return run_semaphore(maxwell, value);
    case SYNCPOINT_OPERATION:
        return run_syncpoint(maxwell, value);
    case SET_REFERENCE:
    case WAIT_FOR_IDLE:
        return txs_barrier(maxwell->cache);
    default:
        return TXS_OK;
    }
}
