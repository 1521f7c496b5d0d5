// Every row of the format table, against what its name says.
#include <texsync/format.h>

#include <criterion/criterion.h>
#include <glib.h>

static uint32_t component_of_letter(char letter)
{
    return strchr("rd", letter) ? 0 : strchr("gs", letter) ? 1 : letter == 'b' ? 2 : letter == 'a' ? 3 : 4;
}

// Vulkan names components of whole bytes from the lowest address, and packed ones from the highest bit.
static void check_components(const struct txs_format_info *info)
{
    char letters[4];
    uint32_t widths[4];
    uint32_t count = 0;
    bool packed = false;
    for (const char *at = info->name; *at; at++) {
        if (!g_ascii_isalpha(at[0]) || !g_ascii_isdigit(at[1]))
            continue;
        letters[count] = *at;
        widths[count] = g_ascii_strtoull(at + 1, NULL, 10);
        packed |= widths[count] % 8 || widths[count] == 24;
        count++;
    }
    struct txs_component components[5] = {0};
    uint32_t shift = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t nth = packed ? count - 1 - i : i;
        components[component_of_letter(letters[nth])] = (struct txs_component){shift, widths[nth]};
        shift += widths[nth];
    }
    cr_assert_arr_eq(info->components, components, sizeof info->components, "%s", info->name);
    cr_assert(info->el_size_B == (shift == 40 ? 8 : shift / 8), "%s", info->name);
    cr_assert(info->block_width_px == 1 && info->block_height_px == 1, "%s", info->name);
    cr_assert(info->family == (strchr("dsx", info->name[0]) ? TXS_FAMILY_DEPTH_STENCIL : TXS_FAMILY_COLOR),
              "%s", info->name);
}

static void check_block(const struct txs_format_info *info)
{
    bool astc = info->name[0] == 'a';
    g_autofree char *prefix = g_strdup_printf("astc_%ux%u_", info->block_width_px, info->block_height_px);
    cr_assert(astc ? g_str_has_prefix(info->name, prefix) : g_str_equal(prefix, "astc_4x4_"), "%s",
              info->name);
    cr_assert(info->family == (astc                   ? TXS_FAMILY_ASTC
                               : info->name[0] == 'b' ? TXS_FAMILY_BC
                                                      : TXS_FAMILY_ETC2),
              "%s", info->name);
    bool small = g_regex_match_simple("^(bc1|bc4|etc2_r8g8b8|etc2_r8g8b8a1|eac_r11)_", info->name, 0, 0);
    cr_assert(info->el_size_B == (small ? 8 : 16), "%s", info->name);
    cr_assert_arr_eq(info->components, (struct txs_component[4]){0}, sizeof info->components, "%s",
                     info->name);
}

Test(format, every_row_agrees_with_its_name)
{
    static const char *const numerics[] = {"_unorm",  "_snorm",  "_uint", "_sint",
                                           "_sfloat", "_ufloat", "_srgb"};
    for (enum txs_format format = TXS_FORMAT_NONE + 1; format < TXS_FORMAT_COUNT; format++) {
        const struct txs_format_info *info = txs_describe_format(format);
        cr_assert(info && info->name, "format %d has no row", format);
        cr_assert(txs_format_from_name(info->name) == format, "%s", info->name);
        cr_assert(strstr(info->name, numerics[info->numeric]), "%s", info->name);
        if (g_regex_match_simple("^(bc|etc2|eac|astc)", info->name, 0, 0))
            check_block(info);
        else
            check_components(info);
    }
}

Test(format, unknown_values_and_names_find_nothing)
{
    cr_assert_null(txs_describe_format(TXS_FORMAT_NONE));
    cr_assert_null(txs_describe_format(TXS_FORMAT_COUNT));
    cr_assert_null(txs_describe_format((enum txs_format)UINT32_MAX));
    cr_assert(txs_format_from_name("ASTC_6x5_sRGB") == TXS_FORMAT_ASTC_6X5_SRGB);
    cr_assert(txs_format_from_name("r8") == TXS_FORMAT_NONE);
    cr_assert(txs_format_from_name(NULL) == TXS_FORMAT_NONE);
}
