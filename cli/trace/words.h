// The words of a statement: numbers, hex digits, names from a list, and KEY=VALUE pairs.
#ifndef CLI_TRACE_WORDS_H
#define CLI_TRACE_WORDS_H

#include "trace.h"

// A word as messages show it: in quotes, and cut short.
#define WORD "'%.48s'"

struct number_rule {
    const char *name;
    uint64_t min;
    uint64_t max;
};

// A NULL word leaves the result as it is.
bool read_number(const char *word, struct number_rule rule, uint64_t *number, struct trace_error *error);
bool read_number32(const char *word, struct number_rule rule, uint32_t *number, struct trace_error *error);

// Reads up to `capacity` numbers with a separator between them. Returns their count, or 0 for any other word.
uint32_t read_numbers(const char *word, char separator, uint32_t *numbers, uint32_t capacity);

// Turns hex digits into bytes, in place.
bool read_hex(char *word, const char *key, uint64_t *size_B, struct trace_error *error);

// Finds a word among those `names` whose bit is set in `allowed`, ignoring case. `names` ends with NULL.
// Those past the 32nd are always allowed. A NULL word leaves the result as it is.
bool read_choice(const char *word, const char *what, const char *const *names, uint32_t allowed,
                 uint32_t *index, struct trace_error *error);

// Sorts KEY=VALUE words into `values`, which is indexed like `keys`.
bool read_pairs(char **words, const char *const *keys, uint32_t allowed, char **values,
                struct trace_error *error);

bool read_format(const char *word, enum txs_format *format, struct trace_error *error);

// A NULL word leaves the result as it is.
bool read_swizzle(const char *word, uint8_t swizzle[4], struct trace_error *error);

// Checks a statement's data against its size.
bool fit_data(const struct statement *statement, struct trace_error *error);

#endif
