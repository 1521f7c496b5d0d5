// This file has a channel's life, and those of its calls that bind nothing.
#include "gpu/texture/binding/channel.h"

#include "gpu/descriptors/fit_texture.h"
#include "gpu/descriptors/layout.h"
#include "gpu/texture/lookup/find.h"

#include <texsync/maxwell.h>

static const struct txs_binding unbound;

static enum txs_status check_space(struct txs_binder *binder, const struct txs_space *space)
{
    TXS_TRY(txs_health(binder->context));
    if (!space || txs_space_head(space)->memory != binder->context->memory)
        return txs_fail(binder->context->log, TXS_ERR_ARGUMENT,
                        "a channel needs an address space over its cache's memory");
    return TXS_OK;
}

enum txs_status txs_channel_create_with(struct txs_binder *binder, struct txs_space *space,
                                        struct txs_channel **channel)
{
    TXS_TRY(channel ? check_space(binder, space) : TXS_ERR_ARGUMENT);
    struct txs_channel *made = calloc(1, sizeof *made);
    if (!made)
        return TXS_ERR_NO_MEMORY;
    made->binder = binder;
    made->space = txs_space_retain(space);
    for (uint32_t i = 0; i < TXS_MAX_STAGES; i++)
        made->bindings.textures[i] = &unbound;
    *channel = made;
    return TXS_OK;
}

static void clear_pools(struct txs_channel *channel)
{
    for (size_t kind = 0; kind < TXS_LENGTH(channel->pools); kind++)
        txs_pool_clear(channel->binder, &channel->pools[kind]);
}

void txs_channel_destroy(struct txs_channel **channel)
{
    if (!channel || !*channel)
        return;
    clear_pools(*channel);
    txs_space_destroy(&(*channel)->space);
    free(*channel);
    *channel = NULL;
}

enum txs_status txs_channel_set_space(struct txs_channel *channel, struct txs_space *space)
{
    TXS_TRY(channel ? check_space(channel->binder, space) : TXS_ERR_ARGUMENT);
    if (space == channel->space)
        return TXS_OK;
    // A view belongs to one space, so the channel forgets all of its views.
    clear_pools(channel);
    for (uint32_t i = 0; i < TXS_MAX_STAGES; i++)
        channel->slots[i].outcome = TXS_SLOT_UNBOUND;
    for (uint32_t i = 0; i < TXS_MAX_ATTACHMENTS; i++)
        channel->attachments[i].view = (struct txs_view_ref){0};
    memset(channel->known_pages, 0, sizeof channel->known_pages);
    txs_space_destroy(&channel->space);
    channel->space = txs_space_retain(space);
    channel->epoch = 0;
    return TXS_OK;
}

enum txs_status txs_channel_set_pool(struct txs_channel *channel, enum txs_pool_kind kind, uint64_t address,
                                     uint32_t entry_count)
{
    if (!channel || (uint32_t)kind >= TXS_LENGTH(channel->pools))
        return TXS_ERR_ARGUMENT;
    struct txs_binder *binder = channel->binder;
    struct txs_pool *pool = &channel->pools[kind];
    TXS_TRY(txs_health(binder->context));
    if (entry_count > TXS_MAX_POOL_ENTRIES)
        return txs_fail(binder->context->log, TXS_ERR_LIMIT, "a pool of %u entries: the limit is %u",
                        entry_count, TXS_MAX_POOL_ENTRIES);
    if (!txs_is_gpu_range((struct txs_range){address, (uint64_t)entry_count * TXS_DESCRIPTOR_SIZE_B}))
        return txs_fail(binder->context->log, TXS_ERR_ADDRESS,
                        "a pool at 0x%" PRIx64 " leaves the address space", address);
    if (pool->address != address || pool->count != entry_count) {
        txs_pool_move(binder, pool, address, entry_count);
        channel->epoch = 0;
    }
    return TXS_OK;
}

enum txs_status txs_channel_decode(struct txs_channel *channel, struct txs_pool_entry *entry,
                                   struct txs_texture_desc *desc)
{
    const struct txs_log *log = channel->binder->context->log;
    if (txs_is_zero(entry->bytes, sizeof entry->bytes))
        return TXS_ERR_FORMAT;
    TXS_TRY(txs_maxwell_decode_header(entry->bytes, desc, log));
    // No GPU maps its first page, and a header that was never filled in may still have a size and a format.
    return desc->address ? TXS_OK : txs_fail(log, TXS_ERR_ADDRESS, "a texture header has address 0");
}

static enum txs_status read_header(struct txs_channel *channel, uint32_t index, struct txs_texture_desc *desc)
{
    struct txs_pool_entry *entry;
    TXS_TRY(txs_pool_check(channel->binder, channel->space, &channel->pools[TXS_POOL_HEADERS]));
    TXS_TRY(txs_channel_entry(channel, TXS_POOL_HEADERS, index, &entry));
    return txs_channel_decode(channel, entry, desc);
}

enum txs_status txs_channel_describe(struct txs_channel *channel, struct txs_attachment *attachment)
{
    if (!(attachment->flags & TXS_ATTACHMENT_FROM_POOL))
        return TXS_OK;
    TXS_TRY(read_header(channel, attachment->header_index, &attachment->desc));
    attachment->level = txs_min32(attachment->level, UINT16_MAX) + attachment->desc.first_level;
    return TXS_OK;
}

enum txs_status txs_channel_peek(struct txs_channel *channel, uint32_t header_index,
                                 struct txs_texture_desc *desc)
{
    TXS_TRY(desc ? txs_channel_begin(channel) : TXS_ERR_ARGUMENT);
    return txs_channel_end(channel, read_header(channel, header_index, desc),
                           &(struct txs_event){TXS_EVENT_PEEK, .subject = desc, .number = header_index});
}

enum txs_status txs_bind_buffer(struct txs_binder *binder, const struct txs_texture_desc *desc,
                                struct txs_binding *binding)
{
    struct txs_layout layout;
    TXS_TRY(txs_buffer_layout_init(&layout, desc, binder->context->log));
    *binding = txs_sized_binding(desc->width_px, 1);
    binding->format = binding->guest_format = desc->format;
    binding->number = (uint8_t)txs_number_of(desc);
    memcpy(binding->outputs, desc->swizzle, sizeof binding->outputs);
    binding->target = TXS_TARGET_BUFFER;
    binding->buffer = (struct txs_range){desc->address, layout.size_B};
    return TXS_OK;
}

enum txs_status txs_find_texture(struct txs_channel *channel, const struct txs_texture_desc *desc,
                                 const struct txs_binding **binding)
{
    TXS_TRY(desc && binding ? txs_channel_begin(channel) : TXS_ERR_ARGUMENT);
    struct txs_view *view;
    enum txs_status status =
        txs_view_find(channel->binder->finder, channel->space, &(struct txs_view_key){.desc = *desc}, &view);
    if (status == TXS_OK)
        *binding = &view->binding;
    return txs_channel_end(channel, status, &(struct txs_event){TXS_EVENT_FIND, .subject = desc});
}
