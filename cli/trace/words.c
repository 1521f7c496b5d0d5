#include "words.h"

#include <inttypes.h>
#include <string.h>

bool trace_fail(struct trace_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

// Returns the text after the number, or NULL. Unlike strtoull it takes no sign, no blank and no octal.
static const char *scan_number(const char *text, uint64_t *number)
{
    bool hex = text[0] == '0' && g_ascii_tolower(text[1]) == 'x';
    const char *digits = hex ? text + 2 : text;
    uint64_t base = hex ? 16 : 10;
    *number = 0;
    for (text = digits; hex ? g_ascii_isxdigit(*text) : g_ascii_isdigit(*text); text++) {
        uint64_t digit = (uint64_t)g_ascii_xdigit_value(*text);
        if (*number > (UINT64_MAX - digit) / base)
            return NULL;
        *number = *number * base + digit;
    }
    return text == digits ? NULL : text;
}

bool read_number(const char *word, struct number_rule rule, uint64_t *number, struct trace_error *error)
{
    if (!word)
        return true;
    const char *end = scan_number(word, number);
    if (end && !*end && *number >= rule.min && *number <= rule.max)
        return true;
    return trace_fail(error,
                      rule.max > TXS_MAX_SIZE_PX
                          ? "%s is " WORD ", expected a number from %" PRIu64 " to 0x%" PRIx64
                          : "%s is " WORD ", expected a number from %" PRIu64 " to %" PRIu64,
                      rule.name, word, rule.min, rule.max);
}

bool read_number32(const char *word, struct number_rule rule, uint32_t *number, struct trace_error *error)
{
    uint64_t wide = *number;
    bool read = read_number(word, rule, &wide, error);
    *number = (uint32_t)wide;
    return read;
}

uint32_t read_numbers(const char *word, char separator, uint32_t *numbers, uint32_t capacity)
{
    for (uint32_t count = 0; count < capacity; word++) {
        uint64_t number;
        word = scan_number(word, &number);
        if (!word || number > UINT32_MAX)
            return 0;
        numbers[count++] = (uint32_t)number;
        if (g_ascii_tolower(*word) != separator)
            return *word ? 0 : count;
    }
    return 0;
}

bool read_hex(char *word, const char *key, uint64_t *size_B, struct trace_error *error)
{
    size_t length = strspn(word, "0123456789abcdefABCDEF");
    if (word[length])
        return trace_fail(error, "%s has " WORD " after %zu digits, expected only hex digits", key,
                          word + length, length);
    if (length % 2)
        return trace_fail(error, "%s has %zu hex digits, expected two for each byte", key, length);
    *size_B = length / 2;
    for (size_t i = 0; i < length / 2; i++)
        word[i] = (char)(g_ascii_xdigit_value(word[2 * i]) * 16 + g_ascii_xdigit_value(word[2 * i + 1]));
    return true;
}

static bool is_allowed(uint32_t allowed, uint32_t index)
{
    return index >= 32 || allowed >> index & 1;
}

bool read_choice(const char *word, const char *what, const char *const *names, uint32_t allowed,
                 uint32_t *index, struct trace_error *error)
{
    if (!word)
        return true;
    for (*index = 0; names[*index]; ++*index) {
        if (is_allowed(allowed, *index) && !g_ascii_strcasecmp(word, names[*index]))
            return true;
    }
    trace_fail(error, "unknown %s " WORD ", expected one of", what, word);
    const char *separator = ": ";
    for (uint32_t i = 0; names[i]; i++) {
        if (is_allowed(allowed, i)) {
            g_strlcat(error->message, separator, sizeof error->message);
            g_strlcat(error->message, names[i], sizeof error->message);
            separator = ", ";
        }
    }
    return false;
}

bool read_pairs(char **words, const char *const *keys, uint32_t allowed, char **values,
                struct trace_error *error)
{
    for (; *words; words++) {
        char *equals = strchr(*words, '=');
        if (!allowed || !equals)
            return trace_fail(error, "found " WORD ", expected %s", *words,
                              allowed ? "KEY=VALUE, with no blanks in it" : "the end of the line");
        *equals = '\0';
        uint32_t key = 0;
        if (!read_choice(*words, "key", keys, allowed, &key, error))
            return false;
        if (values[key])
            return trace_fail(error, "%s is given twice, expected it once", keys[key]);
        if (!equals[1])
            return trace_fail(error, "%s= is empty, expected a value with no blank before it", keys[key]);
        values[key] = equals + 1;
    }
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
