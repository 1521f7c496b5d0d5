#include "host.h"

#include <glib.h>

void print_line(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    char *line = printable(text);
    fprintf(stream, "%s\n", line);
    fflush(stream);
    g_free(line);
    g_free(text);
}

char *printable(const char *text)
{
    size_t size_B = 4 * strlen(text) + 1;
    char *result = g_malloc0(size_B);
    for (char *out = result; *text;) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (g_unichar_isprint(character)) {
            out += g_unichar_to_utf8(character, out);
            text += g_unichar_to_utf8(character, NULL);
        } else {
            out += g_snprintf(out, sizeof "\\xff", "\\x%02x", (uint8_t)*text++);
        }
    }
    return result;
}
