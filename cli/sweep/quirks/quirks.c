// Finds a quirk, runs it, and asks whether the backend has a way around what it shows.
#include "quirks.h"
#include "sweep/cases.h"

static const struct quirk *find_quirk(uint32_t index)
{
    static const struct quirk *const lists[] = {transfer_quirks, first_use_quirks, drawing_quirks,
                                                ordering_quirks, move_quirks};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (const struct quirk *quirk = lists[i]; quirk->name; quirk++) {
            if (!index--)
                return quirk;
        }
    }
    return NULL;
}

const char *quirk_name(uint32_t index)
{
    const struct quirk *quirk = find_quirk(index);
    return quirk ? quirk->name : NULL;
}

void run_quirk(struct host *host, const struct report *driver, uint32_t index, struct result *result)
{
    const struct quirk *quirk = find_quirk(index);
    struct trial *trial = trial_start(host, result);
    quirk->try(trial);
    trial_end(trial);
    if (result->verdict != VERDICT_TEXSYNC_WRONG)
        return;

    bool covered = quirk->fallback ? report_has_routes(driver, quirk->fallback) : quirk->avoided != NULL;
    g_autofree char *evidence = result->detail;
    g_autofree char *remedy =
        quirk->fallback ? g_strconcat(covered ? "the backend chose " : "the backend did not choose ",
                                      quirk->fallback, NULL)
                        : g_strdup(covered ? quirk->avoided : "texsync has no way around it");
    result->detail = g_strdup_printf("%s (%s); %s", quirk->symptom, evidence, remedy);
    if (covered)
        result->verdict = VERDICT_DRIVER_WRONG;
}
