#include "tape.h"

void need_driver(const struct setup *setup)
{
    struct setup on_gl = *setup;
    on_gl.gl = true;
    if (rig_obstacle(&on_gl))
        cr_skip_test("%s", rig_obstacle(&on_gl));
}

static bool append(void *tape, const char *text, size_t size_B)
{
    g_string_append_len(tape, text, (gssize)size_B);
    return size_B && text[size_B - 1] == '\n';
}

GString *start_tape(struct txs_cache *cache)
{
    GString *tape = g_string_new(NULL);
    cr_assert_eq(txs_record_start(cache, &(struct txs_record_params){.write = append, .user = tape}), TXS_OK);
    return tape;
}

uint32_t count_statements(const GString *tape, const char *keyword)
{
    g_autofree char *start = g_strconcat("\n", keyword, NULL);
    uint32_t count = 0;
    for (const char *at = tape->str; (at = strstr(at, start));) {
        at += strlen(start);
        count += *at == ' ' || *at == '\n';
    }
    return count;
}
