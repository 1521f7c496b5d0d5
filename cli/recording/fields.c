// This file has a table of every record's fields. It serves to print them, and to check their ranges.
#include "recording.h"
#include "support/base.h"

#include <texsync/sync.h>

// No more of a record's data than this is printed.
#define PRINTED_DATA_B 64U

enum style {
    DECIMAL,
    SIGNED,
    HEX,
    FLOAT,
    BYTES,
    TEXT,
    FORMAT,
    STATUS,
    CHOICE, // `names` has the values, apart by blanks.
    GROUP,  // `members` has its fields.
};

struct field {
    const char *name; // NULL ends a list.
    size_t offset_B;
    size_t size_B;
    enum style style;
    bool is_shown;  // It is printed even if it is zero.
    uint32_t limit; // Unless this is zero, the value is less.
    const char *names;
    const struct field *members;
};

// These describe a member of the type that PARENT is at the time.
#define AT(label, member) label, offsetof(PARENT, member), sizeof((PARENT *)NULL)->member
#define NUMBER(label, member)                                                                                \
    {                                                                                                        \
        AT(label, member), .style = DECIMAL                                                                  \
    }
#define ADDRESS(label, member)                                                                               \
    {                                                                                                        \
        AT(label, member), .style = HEX                                                                      \
    }
#define STYLED(label, member, how)                                                                           \
    {                                                                                                        \
        AT(label, member), .style = (how)                                                                    \
    }
#define BELOW(label, member, count)                                                                          \
    {                                                                                                        \
        AT(label, member), DECIMAL, true, .limit = (count)                                                   \
    }
#define BOOLEAN(label, member)                                                                               \
    {                                                                                                        \
        AT(label, member), .limit = 2                                                                        \
    }
#define ONE_OF(label, member, choices)                                                                       \
    {                                                                                                        \
        AT(label, member), CHOICE, .names = (choices)                                                        \
    }
#define NAMED(label, member, choices)                                                                        \
    {                                                                                                        \
        AT(label, member), CHOICE, true, .names = (choices)                                                  \
    }
#define WITHIN(label, member, fields)                                                                        \
    {                                                                                                        \
        AT(label, member), GROUP, .members = (fields)                                                        \
    }
// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is a designator.
#define RANGE(member) {AT("address", member.address), HEX, .is_shown = true}, NUMBER("size", member.size_B)
#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {0}})

#define TARGETS "2d 2d-array 1d 1d-array 3d cube cube-array buffer"
#define NUMBERS "any float uint sint"
#define USES "stage color depth image element frame"
#define WRAPS "repeat mirror edge border clamp mirror-edge mirror-border mirror-clamp"

// clang-format off
#define PARENT struct txs_texture_desc
static const struct field desc_fields[] = {
    ADDRESS("address", address), STYLED("format", format, FORMAT), ONE_OF("target", target, TARGETS),
    NUMBER("width", width_px), NUMBER("height", height_px), NUMBER("depth", depth_px), NUMBER("layers", layers),
    NUMBER("pitch", pitch_B), NUMBER("layer-stride", layer_stride_B), NUMBER("levels", levels),
    NUMBER("samples", samples), NUMBER("block-height", block_height_log2), NUMBER("block-depth", block_depth_log2),
    NUMBER("tile-width", tile_width_log2), NUMBER("first-level", first_level), NUMBER("level-count", level_count),
    ADDRESS("flags", flags), STYLED("swizzle", swizzle, BYTES), NUMBER("anisotropy", max_anisotropy),
    STYLED("lod-bias", lod_bias, FLOAT), STYLED("min-lod", min_lod, FLOAT), {0}};
#undef PARENT

#define PARENT struct txs_sampler_desc
static const struct field sampler_fields[] = {
    ONE_OF("min", min_filter, "nearest linear"), ONE_OF("mag", mag_filter, "nearest linear"),
    ONE_OF("mip", mip_filter, "none nearest linear"), ONE_OF("wrap-u", wrap[0], WRAPS),
    ONE_OF("wrap-v", wrap[1], WRAPS), ONE_OF("wrap-w", wrap[2], WRAPS), NUMBER("compares", compare_enabled),
    ONE_OF("compare", compare, "never less equal lequal greater notequal gequal always"),
    ONE_OF("reduction", reduction, "average min max"), STYLED("min-lod", min_lod, FLOAT),
    STYLED("max-lod", max_lod, FLOAT), STYLED("lod-bias", lod_bias, FLOAT),
    STYLED("anisotropy", max_anisotropy, FLOAT), STYLED("border", border_bits, BYTES), ADDRESS("flags", flags), {0}};
#undef PARENT

#define PARENT struct txs_shader_type
static const struct field type_fields[] = {
    ONE_OF("shape", shape, "any 1d 1d-array 2d 2d-array 2d-ms 2d-ms-array 3d cube cube-array buffer"),
    ONE_OF("number", number, NUMBERS), BOOLEAN("shadow", shadow), STYLED("format", format, FORMAT),
    ADDRESS("flags", flags), {0}};
#undef PARENT

#define PARENT struct txs_recorded_binding
static const struct field binding_fields[] = {
    STYLED("reason", reason, STATUS), STYLED("format", format, FORMAT), STYLED("guest-format", guest_format, FORMAT),
    ONE_OF("target", target, TARGETS), NUMBER("width", width_px), NUMBER("height", height_px),
    NUMBER("layers", layer_count), NUMBER("levels", level_count), ONE_OF("number", number, NUMBERS),
    NUMBER("samples", samples), BOOLEAN("object", has_object), STYLED("outputs", outputs, BYTES),
    ADDRESS("flags", flags), ADDRESS("lookup-flags", lookup_flags), ADDRESS("buffer", buffer.address),
    NUMBER("buffer-size", buffer.size_B), {0}};
#undef PARENT

#define PARENT struct txs_attachment
static const struct field attachment_fields[] = {
    WITHIN("desc", desc, desc_fields), NUMBER("header-index", header_index), NUMBER("level", level),
    NUMBER("layer", layer), NUMBER("layers", layer_count), ADDRESS("flags", flags), NUMBER("x", rect.x_px),
    NUMBER("y", rect.y_px), NUMBER("width", rect.width_px), NUMBER("height", rect.height_px),
    WITHIN("type", type, type_fields), STYLED("outputs", outputs, BYTES), {0}};
#undef PARENT

#define PARENT struct txs_engine_image
static const struct field image_fields[] = {
    ADDRESS("address", address), ONE_OF("tiling", tiling, "pitch block-linear"), STYLED("pitch", pitch_B, SIGNED),
    NUMBER("width", width_el), NUMBER("height", height_el), NUMBER("slice", slice),
    NUMBER("block-height", block_height_log2), NUMBER("block-depth", block_depth_log2), {0}};
#undef PARENT

#define PARENT struct txs_operation
static const struct field operation_fields[] = {
    ONE_OF("kind", kind, "copy rop scale blend blend-premultiplied"), ADDRESS("rop", rop), NUMBER("alpha", alpha),
    NUMBER("alpha-factor", alpha_factor), STYLED("factors", factors, BYTES), ADDRESS("copied", copied_components),
    ONE_OF("pattern-shape", pattern_shape, "8x8 64x1 1x64"), NUMBER("pattern-x", pattern_x),
    NUMBER("pattern-y", pattern_y), BOOLEAN("skips-transparent", skips_transparent),
    ADDRESS("required", required_bits), ADDRESS("key-mask", key_mask), ADDRESS("key", key),
    STYLED("pattern", pattern, BYTES), {0}};
#undef PARENT

#define PARENT union txs_record_fields
static const struct field mapping_fields[] = {
    BELOW("space", mapping.space, TXS_RECORDING_OBJECTS), RANGE(mapping.range), ADDRESS("backing", mapping.backing),
    ONE_OF("kind", mapping.kind, "block-linear pitch"), {0}};
static const struct field array_fields[] = {
    BELOW("array", array.array, TXS_RECORDING_OBJECTS), NUMBER("first", array.first), NUMBER("count", array.count),
    WITHIN("type", array.type, type_fields), {0}};
static const struct field bytes_fields[] = {RANGE(bytes.range), ADDRESS("xxh3", bytes.hash), {0}};
static const struct field stage_fields[] = {
    NUMBER("header-index", stage.header_index), STYLED("sampler-index", stage.sampler_index, SIGNED),
    WITHIN("type", stage.type, type_fields), STYLED("header", stage.header, BYTES),
    BOOLEAN("gives-desc", stage.gives_desc), WITHIN("desc", stage.desc, desc_fields),
    BOOLEAN("gives-sampler", stage.gives_sampler), WITHIN("sampler", stage.sampler, sampler_fields),
    WITHIN("binding", stage.binding, binding_fields), {0}};
static const struct field texels_fields[] = {
    NAMED("of", texels.use, USES), BELOW("index", texels.index, TXS_MAX_STAGES), NUMBER("level", texels.level),
    NUMBER("layer", texels.layer), NUMBER("x-bytes", texels.rect.x_B), NUMBER("y", texels.rect.y_el),
    NUMBER("width-bytes", texels.rect.width_B), NUMBER("height", texels.rect.height_el), ADDRESS("xxh3", texels.hash), {0}};
static const struct field texture_fields[] = {
    NUMBER("header-index", texture.header_index), {AT("space-plus-1", texture.space), .limit = TXS_RECORDING_OBJECTS + 1},
    WITHIN("desc", texture.desc, desc_fields), {0}};
static const struct field syncpoint_fields[] = {
    BELOW("id", syncpoint.id, TXS_SYNCPOINT_COUNT), NUMBER("value", syncpoint.value), {0}};

#define KIND(name, keyword, member, fields) [TXS_RECORD_##name] = {keyword, sizeof((PARENT *)NULL)->member, fields}

static const struct {
    const char *keyword;
    size_t size_B;
    const struct field *fields;
} kinds[TXS_RECORD_KIND_COUNT] = {
    KIND(START, "start", start, FIELDS(STYLED("texsync", start.version, TEXT), ADDRESS("memory", start.memory_B),
        NUMBER("budget", start.budget_B), NUMBER("page-size", start.page_size_B),
        ADDRESS("disabled-shortcuts", start.disabled_shortcuts), NAMED("fences", start.fence_style, "at-once on-completion"))),
    [TXS_RECORD_END] = {.keyword = "end"},
    KIND(SPACE, "space", mapping, FIELDS(BELOW("space", mapping.space, TXS_RECORDING_OBJECTS))),
    KIND(MAP, "map", mapping, mapping_fields),
    KIND(UNMAP, "unmap", mapping, mapping_fields),
    KIND(CHANNEL, "channel", channel, FIELDS(BELOW("channel", channel.channel, TXS_RECORDING_OBJECTS),
        BELOW("space", channel.space, TXS_RECORDING_OBJECTS), BOOLEAN("new", channel.is_new))),
    KIND(POOL, "pool", pool, FIELDS(NAMED("of", pool.kind, "headers samplers"), ADDRESS("address", pool.address),
        NUMBER("entries", pool.entry_count))),
    [TXS_RECORD_ENGINES] = {.keyword = "engines"},
    KIND(ARRAY, "array", array, array_fields),
    KIND(ARRAY_SET, "array-set", array, array_fields),
    KIND(STORE, "store", bytes, bytes_fields),
    KIND(ACCESS, "access", access, FIELDS(RANGE(access.range),
        NAMED("as", access.flags, "read-fault write-fault read write 4 5 6 overwrite"))),
    KIND(INVALIDATE, "invalidate", bytes, bytes_fields),
    KIND(CHECK_LOAD, "check-load", bytes, bytes_fields),
    KIND(CHECK_MEMORY, "check-memory", bytes, bytes_fields),
    KIND(METHODS, "methods", methods, FIELDS(ADDRESS("class", methods.engine),
        {AT("offset", methods.offset_B), HEX, .is_shown = true}, NUMBER("step", methods.step_B))),
    KIND(CHECK_TARGETS, "check-targets", hash, FIELDS(ADDRESS("xxh3", hash))),
    KIND(STAGE, "stage", stage, FIELDS(BELOW("index", stage.index, TXS_MAX_STAGES), WITHIN("", stage, stage_fields))),
    KIND(ATTACHMENT, "attachment", attachment, FIELDS(NAMED("as", attachment.use, USES),
        BELOW("index", attachment.index, TXS_MAX_IMAGES), WITHIN("", attachment.attachment, attachment_fields),
        WITHIN("binding", attachment.binding, binding_fields))),
    KIND(DRAW, "draw", draw, FIELDS(BELOW("stages", draw.stage_count, TXS_MAX_STAGES + 1),
        BELOW("colors", draw.color_count, TXS_MAX_COLOR_TARGETS + 1), BELOW("depth", draw.has_depth, 2),
        BELOW("images", draw.image_count, TXS_MAX_IMAGES + 1), STYLED("disabled", draw.disabled_stages, BYTES))),
    KIND(CHECK_ELEMENT, "check-element", stage, FIELDS(BELOW("array", stage.array, TXS_RECORDING_OBJECTS),
        BELOW("index", stage.index, TXS_MAX_POOL_ENTRIES), WITHIN("", stage, stage_fields))),
    KIND(CHECK_TEXELS, "check-texels", texels, texels_fields),
    KIND(PIXELS, "pixels", texels, texels_fields),
    KIND(PEEK, "peek", texture, texture_fields),
    KIND(FIND, "find", texture, texture_fields),
    KIND(PRESENT, "present", texture, texture_fields),
    KIND(CLEAR, "clear", clear, FIELDS(WITHIN("target", clear.target, attachment_fields), NUMBER("x", clear.x_px),
        NUMBER("y", clear.y_px), NUMBER("width", clear.width_px), NUMBER("height", clear.height_px),
        STYLED("bits", clear.bits, BYTES), STYLED("keep", clear.keep, BYTES))),
    KIND(COPY, "copy", copy, FIELDS(WITHIN("from", copy.from, image_fields), WITHIN("to", copy.to, image_fields),
        NUMBER("from-x", copy.from_x_el), NUMBER("from-y", copy.from_y_el), NUMBER("to-x", copy.to_x_el),
        NUMBER("to-y", copy.to_y_el), NUMBER("width", copy.width_el), NUMBER("height", copy.height_el),
        NUMBER("component-size", copy.remap.component_size_B), NUMBER("from-components", copy.remap.from_components),
        NUMBER("to-components", copy.remap.to_components), STYLED("sources", copy.remap.sources, BYTES),
        STYLED("constants", copy.remap.constants, BYTES))),
    KIND(COPY_LINEAR, "copy-linear", copy_linear, FIELDS(ADDRESS("from", copy_linear.from),
        ADDRESS("to", copy_linear.to), NUMBER("size", copy_linear.size_B))),
    KIND(BLIT, "blit", blit, FIELDS(WITHIN("from", blit.from, image_fields), STYLED("from-format", blit.from_format, FORMAT),
        WITHIN("to", blit.to, image_fields), STYLED("to-format", blit.to_format, FORMAT), NUMBER("x", blit.x_el),
        NUMBER("y", blit.y_el), NUMBER("width", blit.width_el), NUMBER("height", blit.height_el),
        ADDRESS("from-x", blit.from_x), ADDRESS("from-y", blit.from_y), ADDRESS("step-x", blit.step_x),
        ADDRESS("step-y", blit.step_y), STYLED("swizzle", blit.swizzle, BYTES), BOOLEAN("bilinear", blit.bilinear),
        WITHIN("operation", blit.operation, operation_fields))),
    KIND(UPLOAD, "upload", upload, FIELDS(WITHIN("to", upload.to, image_fields), NUMBER("x-bytes", upload.rect.x_B),
        NUMBER("y", upload.rect.y_el), NUMBER("width-bytes", upload.rect.width_B), NUMBER("height", upload.rect.height_el))),
    KIND(GPU_READ, "gpu-read", bytes, bytes_fields),
    KIND(GPU_WRITE, "gpu-write", bytes, bytes_fields),
    KIND(COPY_TO_BUFFER, "copy-to-buffer", bytes, bytes_fields),
    [TXS_RECORD_SIGNAL] = {.keyword = "signal"},
    [TXS_RECORD_BARRIER] = {.keyword = "barrier"},
    KIND(SYNCPOINT, "syncpoint", syncpoint, syncpoint_fields),
    KIND(SYNCPOINT_SET, "syncpoint-set", syncpoint, syncpoint_fields),
    KIND(FLUSH, "flush", bytes, bytes_fields),
    [TXS_RECORD_RESET] = {.keyword = "reset"},
    [TXS_RECORD_FRAME] = {.keyword = "frame"},
};
// clang-format on

const char *record_keyword(enum txs_record_kind kind)
{
    return kinds[kind].keyword;
}

size_t record_fields_B(enum txs_record_kind kind)
{
    return kinds[kind].size_B;
}

static uint64_t value_of(const struct field *field, const uint8_t *bytes)
{
    uint64_t value = 0;
    memcpy(&value, bytes, MIN(field->size_B, sizeof value));
    return value;
}

// NOLINTNEXTLINE(misc-no-recursion): the tables nest three deep.
static const char *find_bad_field(const struct field *fields, const uint8_t *parent)
{
    const char *bad = NULL;
    for (const struct field *field = fields; field && field->name && !bad; field++) {
        if (field->style == GROUP)
            bad = find_bad_field(field->members, parent + field->offset_B);
        else if (field->limit && value_of(field, parent + field->offset_B) >= field->limit)
            bad = field->name;
    }
    return bad;
}

const char *record_find_bad_field(const struct record *record)
{
    return find_bad_field(kinds[record->head.kind].fields, (const uint8_t *)&record->fields);
}

static void print_bytes(GString *text, const uint8_t *bytes, size_t size_B)
{
    for (size_t i = 0; i < size_B; i++) {
        g_string_append_c(text, "0123456789abcdef"[bytes[i] >> 4]);
        g_string_append_c(text, "0123456789abcdef"[bytes[i] & 15]);
    }
}

// Returns false if the value has no name.
static bool print_choice(GString *text, const char *names, uint64_t value)
{
    for (; value && names; value--)
        names = strchr(names, ' ') ? strchr(names, ' ') + 1 : NULL;
    if (names)
        g_string_append_len(text, names, (gssize)strcspn(names, " "));
    return names;
}

static void print_value(GString *text, const struct field *field, const uint8_t *bytes)
{
    uint64_t value = value_of(field, bytes);
    const struct txs_format_info *format =
        field->style == FORMAT ? txs_describe_format((enum txs_format)value) : NULL;
    union txs_components number = {.u = {(uint32_t)value}};
    if (field->style == SIGNED)
        g_string_append_printf(text, "%d", number.i[0]);
    else if (field->style == HEX)
        g_string_append_printf(text, "0x%" PRIx64, value);
    else if (field->style == FLOAT)
        g_string_append_printf(text, "%.9g", (double)number.f[0]);
    else if (field->style == BYTES)
        print_bytes(text, bytes, field->size_B);
    else if (field->style == TEXT)
        for (size_t i = 0; i < field->size_B && g_ascii_isgraph(bytes[i]); i++)
            g_string_append_c(text, (char)bytes[i]);
    else if (field->style == STATUS)
        g_string_append_printf(text, "\"%s\"", txs_status_text((enum txs_status)value));
    else if (format)
        g_string_append(text, format->name);
    else if (field->style != CHOICE || !print_choice(text, field->names, value))
        g_string_append_printf(text, "%" PRIu64, value);
}

// NOLINTNEXTLINE(misc-no-recursion): the tables nest three deep.
static void print_fields(GString *text, const struct field *fields, const void *parent)
{
    for (const struct field *field = fields; field && field->name; field++) {
        const uint8_t *bytes = (const uint8_t *)parent + field->offset_B;
        if (!field->is_shown && txs_is_zero(bytes, field->size_B))
            continue;
        if (*field->name)
            g_string_append_printf(text, " %s=", field->name);
        if (field->style != GROUP) {
            print_value(text, field, bytes);
            continue;
        }
        g_string_append(text, *field->name ? "{" : "");
        print_fields(text, field->members, bytes);
        g_string_append(text, *field->name ? " }" : "");
    }
}

static void print_data(GString *text, const struct record *record)
{
    size_t size_B = MIN(record->head.data_B, PRINTED_DATA_B);
    if (record->head.kind == TXS_RECORD_METHODS || record->head.kind == TXS_RECORD_DRAW) {
        g_string_append(text, record->head.kind == TXS_RECORD_DRAW ? " arrays=" : " values=");
        for (size_t i = 0; i < size_B / sizeof(uint32_t); i++)
            g_string_append_printf(text, "%s0x%x", i ? "," : "",
                                   ((const uint32_t *)(const void *)record->data)[i]);
    } else {
        g_string_append(text, " data=");
        print_bytes(text, record->data, size_B);
    }
    if (size_B < record->head.data_B)
        g_string_append_printf(text, "... (%u bytes)", record->head.data_B);
}

void record_print(GString *text, const struct record *record)
{
    const struct txs_record_head *head = &record->head;
    g_string_append(text, head->flags & TXS_RECORD_DECODED ? "  " : "");
    g_string_append(text, kinds[head->kind].keyword);
    print_fields(text, kinds[head->kind].fields, &record->fields);
    if (head->data_B)
        print_data(text, record);
    if (head->status)
        g_string_append_printf(text, " status=\"%s\"", txs_status_text(head->status));
    if (head->flags & TXS_RECORD_UNKNOWN)
        g_string_append(text, " unchecked");
}

void record_print_binding(GString *text, const struct txs_recorded_binding *binding)
{
    print_fields(text, binding_fields, binding);
}

void record_print_desc(GString *text, const struct txs_texture_desc *desc)
{
    print_fields(text, desc_fields, desc);
}

void record_print_sampler(GString *text, const struct txs_sampler_desc *sampler)
{
    print_fields(text, sampler_fields, sampler);
}
