#include "data.h"
#include "words.h"

#include <inttypes.h>
#include <string.h>

bool read_data(char **values, bool is_check, struct data *data, struct trace_error *error)
{
    char *word = NULL;
    uint32_t count = 0;
    for (enum data_kind kind = DATA_HEX; kind <= DATA_XXH3; kind++) {
        if (values[kind - DATA_HEX]) {
            data->kind = kind;
            data->text = word = values[kind - DATA_HEX];
            count++;
        }
    }
    if (count != 1)
        return trace_fail(error, "the data is given %u times, expected one of hex=, file=, seed=%s", count,
                          is_check ? ", xxh3=" : "");
    if (data->kind == DATA_FILE)
        return true;
    if (data->kind == DATA_HEX)
        return read_hex(word, "hex", &data->number, error);
    if (data->kind == DATA_SEED)
        return read_number(word, "seed", 0, UINT64_MAX, &data->number, error);
    bool read = read_bytes(word, "xxh3", &data->number, sizeof data->number, error);
    data->number = GUINT64_FROM_BE(data->number);
    return read;
}

bool fit_data(const struct statement *statement, struct trace_error *error)
{
    if (statement->size_B > TRACE_MAX_DATA_B)
        return trace_fail(error, "the data takes %" PRIu64 " bytes, expected at most %" PRIu64,
                          statement->size_B, TRACE_MAX_DATA_B);
    if (statement->data.kind == DATA_HEX && statement->data.number != statement->size_B)
        return trace_fail(error, "hex has %" PRIu64 " bytes, expected %" PRIu64, statement->data.number,
                          statement->size_B);
    return true;
}

void trace_seed_bytes(uint8_t *bytes, size_t size_B, uint64_t seed)
{
    // SplitMix64, by Steele, Lea and Flood.
    for (size_t at = 0; at < size_B; at += sizeof seed) {
        seed += UINT64_C(0x9e3779b97f4a7c15);
        uint64_t mixed = (seed ^ seed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
        mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
        mixed = GUINT64_TO_LE(mixed ^ mixed >> 31);
        memcpy(bytes + at, &mixed, MIN(sizeof mixed, size_B - at));
    }
}
