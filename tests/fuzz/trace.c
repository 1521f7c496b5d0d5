// The trace parser. What it accepts must be safe to replay, and what it refuses must be explained.
#include "trace/trace.h"

#include "fuzz.h"
#include "support/base.h"

#include <string.h>

static void check_texels(const struct statement *statement)
{
    struct txs_layout layout;
    const struct texel_rect *rect = &statement->rect;
    DEMAND(txs_layout_init(&layout, statement->desc, NULL) == TXS_OK, "an impossible texture");
    DEMAND(rect->level < layout.desc.level_count, "a level past the last");
    const struct txs_level_layout *level = &layout.levels[layout.desc.first_level + rect->level];
    uint32_t samples = layout.desc.samples;
    DEMAND(rect->layer < level->slices && rect->width_el && rect->height_el &&
               (uint64_t)rect->x_el + rect->width_el <=
                   (uint64_t)level->width_px * host_samples_across(samples) &&
               (uint64_t)rect->y_el + rect->height_el <=
                   (uint64_t)level->height_px * host_samples_down(samples),
           "texels outside their texture");
}

static void check_statement(const struct trace *trace, const struct statement *statement)
{
    enum statement_kind kind = statement->kind;
    DEMAND(kind < STATEMENT_KIND_COUNT && statement->channel < TRACE_MAX_CHANNELS, "no such kind or channel");
    if (kind < STATEMENT_DRAW && kind != STATEMENT_UNMAP)
        DEMAND(txs_range_fits((struct txs_range){statement->address, statement->size_B}, trace->memory_B),
               "%s leaves guest memory", trace_keyword(kind));
    DEMAND(txs_range_fits((struct txs_range){statement->gpu_address, statement->size_B}, TXS_SPACE_B),
           "%s leaves the address space", trace_keyword(kind));
    DEMAND(!statement->data.kind || statement->size_B <= TRACE_MAX_DATA_B, "too much data");
    if (statement->desc && kind >= STATEMENT_DRAW && kind <= STATEMENT_SAMPLE_RGBA8)
        check_texels(statement);
    // AddressSanitizer checks that these bytes are there.
    if (statement->data.kind == DATA_HEX)
        g_free(g_memdup2(statement->data.text, statement->size_B));
    g_free(g_memdup2(statement->methods.values, statement->methods.count * sizeof(uint32_t)));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_B)
{
    struct trace_error error = {0};
    struct trace *trace = trace_parse((const char *)bytes, size_B, &error);
    if (!trace) {
        DEMAND(error.line <= size_B + 1 && *error.message, "a refusal without its line or reason");
        char *message = printable(error.message);
        DEMAND(g_utf8_validate(message, -1, NULL) && !strpbrk(message, "\n\033"),
               "a message that is no text");
        g_free(message);
        return 0;
    }
    for (uint32_t i = 0; i < trace->statement_count; i++)
        check_statement(trace, &trace->statements[i]);
    trace_free(trace);
    return 0;
}
