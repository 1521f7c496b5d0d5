// Reads the bit fields of a 32-byte texture header or sampler.
#ifndef TXS_MAXWELL_DESCRIPTOR_H
#define TXS_MAXWELL_DESCRIPTOR_H

#include <stdint.h>
#include <string.h>

// A field as one constant, from its highest and lowest bit. None crosses a 32-bit word.
#define TXS_DESCRIPTOR_BITS(high, low) ((high) << 8 | (low))

static inline uint32_t txs_descriptor_field(const uint8_t *descriptor, uint32_t field)
{
    uint32_t high = field >> 8;
    uint32_t low = field & 0xff;
    uint32_t word;
    memcpy(&word, descriptor + low / 32 * sizeof word, sizeof word);
    return word >> (low % 32) & UINT32_MAX >> (31 - (high - low));
}

#endif
