// A channel holds one command stream's address space, pools and bindings. Thread: GPU.
#pragma once

#include "gpu/texture/binding/operation.h"
#include "gpu/texture/binding/pool.h"
#include "gpu/texture/flush/halt.h"
#include "gpu/texture/group/write.h"

#define TXS_MAX_ATTACHMENTS (TXS_MAX_IMAGES + TXS_MAX_COLOR_TARGETS + 1)

enum txs_slot_outcome {
    TXS_SLOT_UNBOUND,
    TXS_SLOT_TEXTURE,
    TXS_SLOT_OTHER, // The slot holds a dummy, or a buffer texture that is left to the host.
    TXS_SLOT_FAILED,
};

// A slot remembers what a stage was last bound to.
struct txs_slot {
    struct txs_stage stage;
    struct txs_view_ref view; // Without one, `other_bindings` describes the slot.
    struct txs_summary *summary;
    uint64_t pool_versions[2]; // Its entries were still the same at these versions of the pools.
    uint32_t sampler_serial;
    uint8_t outcome; // enum txs_slot_outcome
    // Unless its sampler was fitted to the view, it suits every view with this variant and these mismatches.
    bool is_fitted;
    uint16_t variant;
    uint8_t mismatches;
};

// The slots lie in banks of 64, so that a set of them is a bit mask.
#define TXS_BANK_SLOTS 64U
struct txs_bank {
    uint64_t enabled;
    uint64_t unreported; // These changed in a draw that failed, and no draw has used them since.
    uint64_t described;  // These have a description of their own.
    uint64_t plain;      // These are clean, as long as nothing but the stages' state changes.
};

struct txs_attachment_state {
    struct txs_attachment attachment;
    struct txs_view_ref view;
    bool is_written;
};

// This caches what a render target resolved to. It holds while the view exists and stays mapped.
#define TXS_KNOWN_TARGETS_LOG2 6
struct txs_known_target {
    struct txs_attachment attachment;
    struct txs_view_ref view;
    struct txs_subresource range;
    struct txs_binding binding;
};

// This caches where a page is mapped. It holds for one generation of the space.
#define TXS_KNOWN_PAGES 16
struct txs_known_page {
    uint64_t address;
    uint64_t mapping_generation;
    struct txs_range backing; // It runs from the page to the end of its mapping.
};

struct txs_channel {
    struct txs_binder *binder;
    struct txs_space *space;

    // These describe the last draw, if it succeeded. A draw that finds them all unchanged keeps its bindings.
    uint64_t epoch; // This was the ownership's epoch when the draw began. Zero forces a new look.
    uint64_t mapping_generation;
    uint32_t stage_count;
    uint32_t image_count;
    uint32_t color_count;
    bool has_depth;
    bool keeps_snapshot; // It samples a snapshot whose other aspect is out of date.
    bool stores;         // It stores to images.
    bool is_unordered;   // It has images, or samples its own target.
    bool reported;       // The host has seen the masks of what changed.
    struct txs_bank banks[TXS_MAX_STAGES / TXS_BANK_SLOTS + 1];
    uint32_t write_count;
    uint32_t used_count;
    uint64_t overwritten; // This has a bit for each of `used` that need not be loaded.
    struct txs_subresource used[TXS_MAX_ATTACHMENTS];
    struct txs_write writes[TXS_MAX_ATTACHMENTS];
    struct txs_stage stages[TXS_MAX_STAGES];
    struct txs_bindings bindings;

    // While attachments are bound, this is their draw, until its stages have been looked up for a new target.
    const struct txs_draw *unforeseen;
    struct txs_slot slots[TXS_MAX_STAGES];
    struct txs_texture_desc stage_descs[TXS_MAX_STAGES];
    struct txs_sampler_desc stage_samplers[TXS_MAX_STAGES];
    struct txs_binding other_bindings[TXS_MAX_STAGES];
    struct txs_attachment_state attachments[TXS_MAX_ATTACHMENTS];       // Depth, colours and images.
    struct txs_pool pools[2];                                           // The index is an enum txs_pool_kind.
    struct txs_known_target known_targets[1 << TXS_KNOWN_TARGETS_LOG2]; // The index is a hash of the address.
    struct txs_known_page known_pages[TXS_KNOWN_PAGES];
    uint64_t observed; // This is the observer's.
};

enum txs_status txs_channel_create_with(struct txs_binder *binder, struct txs_space *space,
                                        struct txs_channel **channel);

// Says whether the group of a summary holds one of the present draw's attachments.
static inline bool txs_channel_attaches(const struct txs_channel *channel, const struct txs_summary *summary)
{
    for (uint32_t i = 0; i < channel->used_count; i++)
        if (channel->used[i].group->watch.summary == summary)
            return true;
    return false;
}

// These two bracket a call on a channel. The observer hears of both ends.
static inline enum txs_status txs_channel_begin(struct txs_channel *channel)
{
    if (!channel)
        return TXS_ERR_ARGUMENT;
    TXS_OBSERVE(channel->binder->context, TXS_EVENT_BEGIN, .channel = channel);
    return txs_begin_operation(channel->binder);
}

static inline enum txs_status txs_channel_end(struct txs_channel *channel, enum txs_status status,
                                              struct txs_event *event)
{
    event->channel = channel;
    event->status = status;
    TXS_TELL(channel->binder->context, event, event);
    return txs_halt_if_lost(channel->binder->flush, status);
}

// Fills the binding of a buffer texture that is left to the host.
enum txs_status txs_bind_buffer(struct txs_binder *binder, const struct txs_texture_desc *desc,
                                struct txs_binding *binding);

// Gives a pool's entry, with its present bytes. The pointer is valid until the next call.
static inline enum txs_status txs_channel_entry(struct txs_channel *channel, enum txs_pool_kind kind,
                                                uint32_t index, struct txs_pool_entry **entry)
{
    struct txs_pool *pool = &channel->pools[kind];
    if (index >= pool->usable || pool->entries[index].read_version != pool->version)
        TXS_TRY(txs_pool_read(channel->binder, channel->space, pool, index));
    *entry = &pool->entries[index];
    return TXS_OK;
}

// Decodes a header. Junk is logged, but an empty entry is ordinary and is not.
enum txs_status txs_channel_decode(struct txs_channel *channel, struct txs_pool_entry *entry,
                                   struct txs_texture_desc *desc);

// If an attachment names a pool entry, this fills in its description and adds the header's first level.
enum txs_status txs_channel_describe(struct txs_channel *channel, struct txs_attachment *attachment);
