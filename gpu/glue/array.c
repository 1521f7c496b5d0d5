// A texture array resolves an element again only when something has named it as stale. Thread: GPU.
#include "gpu/glue/array.h"

#include "gpu/descriptors/fit_texture.h"
#include "gpu/texture/binding/dummy.h"
#include "gpu/texture/binding/resolve.h"

#include <texsync/array.h>

// An element can be found by its header, by its sampler and by its group. The first two are the pools' kinds.
enum key {
    BY_GROUP = TXS_POOL_SAMPLERS + 1,
    KEY_COUNT,
};

struct element {
    uintptr_t keys[KEY_COUNT]; // The last is a summary, or zero.
    struct element *prev[KEY_COUNT], *next[KEY_COUNT];
    struct txs_view_ref view;
    struct txs_lookup lookup;
    uint32_t version;
    uint8_t reason; // This enum txs_status says why it is a dummy.
    bool is_stale;
    bool has_changed;
};

struct txs_texture_array {
    struct txs_array_head head;
    struct txs_shader_type type;
    struct txs_array_bindings bindings;
    struct element *(*buckets)[KEY_COUNT]; // These are three hash tables, with a bucket for each element.
    txs_object *objects, *samplers;
    uint32_t *changed, *stale;
    uint32_t stale_count;
    bool is_reported;
    uint64_t pool_versions[2];
    uint64_t mapping_generation;
    uint64_t invalidation_count;
    uint32_t sampler_serial;
    struct element elements[];
};

static struct txs_summary *summary_of(const struct element *element)
{
    return (struct txs_summary *)element->keys[BY_GROUP];
}

static struct element **bucket(const struct txs_texture_array *array, uint32_t kind, uintptr_t key)
{
    assert(array->bindings.count);
    return &array->buckets[(kind == BY_GROUP ? key / sizeof(struct txs_summary) : key) %
                           array->bindings.count][kind];
}

static void set_key(struct txs_texture_array *array, struct element *element, uint32_t kind, uintptr_t key)
{
    if (element->prev[kind])
        DL_DELETE2(*bucket(array, kind, element->keys[kind]), element, prev[kind], next[kind]);
    if (kind == BY_GROUP && summary_of(element))
        summary_of(element)->array_count--;
    element->keys[kind] = key;
    element->prev[kind] = NULL;
    if (kind == BY_GROUP && key)
        summary_of(element)->array_count++;
    if (kind == BY_GROUP ? key != 0 : key < TXS_MAX_POOL_ENTRIES)
        DL_APPEND2(*bucket(array, kind, key), element, prev[kind], next[kind]);
}

static void mark_stale(struct txs_texture_array *array, struct element *element)
{
    if (!element->is_stale)
        array->stale[array->stale_count++] = (uint32_t)(element - array->elements);
    element->is_stale = true;
}

static void mark_users_stale(struct txs_texture_array *array, uint32_t kind, uintptr_t key)
{
    for (struct element *element = *bucket(array, kind, key); element; element = element->next[kind])
        if (element->keys[kind] == key)
            mark_stale(array, element);
}

void txs_array_destroy(struct txs_texture_array **array)
{
    if (!array || !*array)
        return;
    for (uint32_t i = 0; i < (*array)->bindings.count; i++)
        set_key(*array, &(*array)->elements[i], BY_GROUP, 0);
    free(*array);
    *array = NULL;
}

enum txs_status txs_array_set(struct txs_texture_array *array, uint32_t first, uint32_t count,
                              const struct txs_array_element *elements)
{
    if (!array || !elements || !txs_range_fits((struct txs_range){first, count}, array->bindings.count))
        return TXS_ERR_ARGUMENT;
    for (uint32_t i = 0; i < count; i++) {
        struct element *element = &array->elements[first + i];
        const uint32_t indices[] = {elements[i].header_index, elements[i].sampler_index};
        for (uint32_t kind = 0; kind < BY_GROUP; kind++) {
            if (element->keys[kind] == indices[kind] && (element->prev[kind] || indices[kind]))
                continue;
            set_key(array, element, kind, indices[kind]);
            mark_stale(array, element);
        }
    }
    TXS_OBSERVE(array->head.channel->binder->context, TXS_EVENT_ARRAY_SET, .object = array,
                .range = {first, count}, .bytes = elements);
    return TXS_OK;
}

struct txs_stage txs_array_stage(const struct txs_texture_array *array, uint32_t index)
{
    const struct element *element = &array->elements[index];
    return (struct txs_stage){NULL, (uint32_t)element->keys[TXS_POOL_HEADERS],
                              (uint32_t)element->keys[TXS_POOL_SAMPLERS], .type = array->type};
}

struct txs_view *txs_array_view(const struct txs_texture_array *array, uint32_t index)
{
    return array->elements[index].view.view;
}

// Looks at the entries on the pages of a pool that have been written.
static void follow_pool(struct txs_texture_array *array, enum txs_pool_kind kind)
{
    const struct txs_pool *pool = &array->head.channel->pools[kind];
    uint64_t known = array->pool_versions[kind];
    for (uint32_t page = 0; known != pool->version && page * TXS_POOL_PAGE_ENTRIES < pool->usable; page++) {
        uint32_t end = txs_min32((page + 1) * TXS_POOL_PAGE_ENTRIES, pool->usable);
        for (uint32_t i = page * TXS_POOL_PAGE_ENTRIES; pool->page_versions[page] > known && i < end; i++) {
            struct txs_pool_entry *entry;
            if (*bucket(array, kind, i) &&
                (txs_channel_entry(array->head.channel, kind, i, &entry) != TXS_OK ||
                 entry->changed_version > known))
                mark_users_stale(array, kind, i);
        }
    }
}

// Returns false if more groups have been invalidated than the ownership remembers.
static bool follow_groups(struct txs_texture_array *array)
{
    struct txs_binder *binder = array->head.channel->binder;
    txs_lock(binder->context);
    uint64_t end = binder->ownership->invalidation_count;
    bool is_remembered = end - array->invalidation_count <= TXS_REMEMBERED_INVALIDATIONS;
    for (uint64_t i = array->invalidation_count; is_remembered && i < end; i++)
        mark_users_stale(array, BY_GROUP,
                         (uintptr_t)binder->ownership->invalidated[i % TXS_REMEMBERED_INVALIDATIONS]);
    txs_unlock(binder->context);
    array->invalidation_count = end;
    return is_remembered;
}

static void find_stale(struct txs_texture_array *array)
{
    struct txs_channel *channel = array->head.channel;
    uint64_t generation = txs_space_head(channel->space)->generation;
    bool is_all_stale = array->sampler_serial != channel->binder->sampler_serial;
    for (uint32_t kind = 0; kind < BY_GROUP; kind++) {
        is_all_stale |= channel->pools[kind].moved_version > array->pool_versions[kind];
        if (!is_all_stale)
            follow_pool(array, kind);
    }
    bool checks_all = !follow_groups(array) || is_all_stale || array->mapping_generation != generation;
    for (struct element *element = array->elements;
         checks_all && element < array->elements + array->bindings.count; element++) {
        struct txs_view *view = txs_view_deref(element->view);
        if (is_all_stale || element->reason == TXS_ERR_ADDRESS ||
            (element->view.view && (!view || summary_of(element)->version != element->version ||
                                    !txs_view_is_mapped(view, channel->space))))
            mark_stale(array, element);
    }
    for (uint32_t i = 0; i < channel->write_count; i++)
        mark_users_stale(array, BY_GROUP, (uintptr_t)channel->writes[i].slices.group->watch.summary);
    for (uint32_t kind = 0; kind < BY_GROUP; kind++)
        array->pool_versions[kind] = channel->pools[kind].version;
    array->mapping_generation = generation;
}

static enum txs_status resolve(struct txs_texture_array *array, uint32_t index, bool has_new_samplers)
{
    struct element *element = &array->elements[index];
    const struct txs_stage stage = txs_array_stage(array, index);
    struct txs_request request;
    struct txs_choice choice;
    struct txs_binding dummy = {0};
    TXS_TRY(txs_resolve_stage(array->head.channel, &request,
                              txs_make_request(array->head.channel, &stage, &request), &choice, &dummy));
    txs_object object = choice.view.view ? choice.object : dummy.object;
    // IDs are used again, so the same one may name another object.
    if (!element->has_changed &&
        (has_new_samplers || array->objects[index] != object || array->samplers[index] != choice.sampler ||
         element->view.view != choice.view.view || element->view.serial != choice.view.serial ||
         element->reason != dummy.reason)) {
        element->has_changed = true;
        array->changed[array->bindings.changed_count++] = index;
    }
    set_key(array, element, BY_GROUP, (uintptr_t)choice.summary);
    array->objects[index] = object;
    array->samplers[index] = choice.sampler;
    element->view = choice.view;
    element->lookup = choice.lookup;
    element->version = choice.version;
    element->reason = (uint8_t)dummy.reason;
    return TXS_OK;
}

static enum txs_status resolve_stale(struct txs_texture_array *array)
{
    uint32_t sampler_serial = array->head.channel->binder->sampler_serial;
    find_stale(array);
    for (uint32_t i = array->stale_count; i--;) {
        struct element *element = &array->elements[array->stale[i]];
        TXS_TRY(resolve(array, array->stale[i], array->sampler_serial != sampler_serial));
        // A snapshot serves only the draw that it was taken for.
        element->is_stale = element->view.view && element->view.view->key.use == TXS_VIEW_SNAPSHOT;
        if (!element->is_stale)
            array->stale[i] = array->stale[--array->stale_count];
    }
    array->sampler_serial = sampler_serial;
    return TXS_OK;
}

static enum txs_status update(struct txs_texture_array *array)
{
    const struct txs_channel *channel = array->head.channel;
    while (array->is_reported && array->bindings.changed_count)
        array->elements[array->changed[--array->bindings.changed_count]].has_changed = false;
    array->is_reported = false;
    TXS_TRY(resolve_stale(array));
    // If that has made the channel watch more of a pool, a second look spares the next draw all those
    // entries.
    bool has_grown = array->pool_versions[0] != channel->pools[0].version ||
                     array->pool_versions[1] != channel->pools[1].version;
    return has_grown ? resolve_stale(array) : TXS_OK;
}

static void mark_reported(struct txs_texture_array *array)
{
    struct txs_array_bindings *bindings = &array->bindings;
    if (bindings->changed_count && !array->is_reported) {
        bindings->previous_version = bindings->version;
        bindings->version = txs_memory_new_serial(array->head.channel->binder->context->memory);
    }
    array->is_reported = true;
}

enum txs_status txs_array_create(struct txs_channel *channel, uint32_t count, struct txs_shader_type type,
                                 struct txs_texture_array **array)
{
    TXS_TRY(channel && array ? txs_health(channel->binder->context) : TXS_ERR_ARGUMENT);
    if (!count || count > TXS_MAX_POOL_ENTRIES || !type.shape || type.format ||
        !txs_shader_type_is_valid(type))
        return txs_fail(
            channel->binder->context->log, count > TXS_MAX_POOL_ENTRIES ? TXS_ERR_LIMIT : TXS_ERR_ARGUMENT,
            "an array needs a shape and 1 to %u elements, and has %u", TXS_MAX_POOL_ENTRIES, count);
    struct txs_texture_array *made = *array = calloc(
        1, sizeof *made + count * (sizeof *made->elements + sizeof *made->buckets + 4 * sizeof(uint32_t)));
    if (!made)
        return TXS_ERR_NO_MEMORY;
    *made = (struct txs_texture_array){
        {channel, update, .mark_reported = mark_reported}, type, .buckets = (void *)&made->elements[count]};
    made->objects = (txs_object *)&made->buckets[count];
    made->samplers = made->objects + count;
    made->changed = made->samplers + count;
    made->stale = made->changed + count;
    made->bindings = (struct txs_array_bindings){
        .count = count, .changed = made->changed, .objects = made->objects, .samplers = made->samplers};
    for (uint32_t i = 0; i < count; i++)
        txs_array_set(made, i, 1, &(struct txs_array_element){i, i});
    return TXS_OK;
}

const struct txs_array_bindings *txs_array_get_bindings(const struct txs_texture_array *array)
{
    return array ? &array->bindings : NULL;
}

enum txs_status txs_array_describe(struct txs_texture_array *array, uint32_t index,
                                   struct txs_binding *binding, struct txs_lookup *lookup)
{
    if (!array || !binding || !lookup || index >= array->bindings.count || !array->is_reported)
        return TXS_ERR_ARGUMENT;
    const struct element *element = &array->elements[index];
    *lookup = element->lookup;
    if (!element->view.view)
        return txs_bind_dummy(array->head.channel->binder, array->type, element->reason, binding);
    *binding = element->view.view->binding;
    return TXS_OK;
}
