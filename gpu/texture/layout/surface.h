// A surface is a rectangle of a plane that lies somewhere in guest memory, perhaps scattered or with holes.
#pragma once

#include "gpu/texture/layout/extents.h"
#include "gpu/texture/layout/plane.h"

struct txs_surface {
    const struct txs_extents *extents; // They cover the rectangle's window.
    uint64_t offset_B; // The plane starts here among the extents. It may have wrapped below zero.
    struct txs_plane plane;
    struct txs_rect rect; // It is not empty, and its rows do not overlap.
};

static inline bool txs_is_gpu_range(struct txs_range range)
{
    return txs_range_fits(range, TXS_SPACE_B);
}

// Places a rectangle of the plane that starts at a GPU address. The surface borrows `extents`, which this
// fills. If it leaves the address space, the result is TXS_ERR_ADDRESS and nothing is logged.
enum txs_status txs_surface_locate(struct txs_space *space, uint64_t address, const struct txs_plane *plane,
                                   struct txs_rect rect, struct txs_extents *extents,
                                   struct txs_surface *surface);

static inline struct txs_surface txs_linear_surface(const struct txs_extents *extents, uint64_t offset_B,
                                                    uint32_t size_B)
{
    struct txs_rect rect = {0, 0, size_B, 1};
    return (struct txs_surface){extents, offset_B, txs_rows_plane(rect), rect};
}

static inline struct txs_surface txs_surface_part(const struct txs_surface *surface, struct txs_rect rect)
{
    return (struct txs_surface){surface->extents, surface->offset_B, surface->plane, rect};
}

// Steps through a surface in parts that fit into staging. `part` starts zeroed.
static inline bool txs_surface_next_part(const struct txs_surface *surface, struct txs_surface *part)
{
    *part = txs_surface_part(surface, part->rect);
    return txs_plane_next_part(&surface->plane, surface->rect, &part->rect);
}

// Replaces `footprint` with the exact bytes of the rectangle, holes included, by their offsets in the plane.
enum txs_status txs_surface_footprint(const struct txs_surface *surface, struct txs_extents *footprint);

// Fills `extents` with the whole of the rectangle's window, by their offsets in it.
enum txs_status txs_surface_extents(const struct txs_surface *surface, struct txs_extents *extents);

// Returns the offsets of the rectangle's window in the plane.
struct txs_range txs_surface_offsets(const struct txs_surface *surface);

// Returns the offsets of that window among the surface's extents.
static inline struct txs_range txs_surface_reach(const struct txs_surface *surface)
{
    struct txs_range offsets = txs_surface_offsets(surface);
    return (struct txs_range){surface->offset_B + offsets.address, offsets.size_B};
}

// Loops over the stretches of guest memory that the rectangle's window has.
#define TXS_EACH_STRETCH(range, surface)                                                                     \
    TXS_EACH_MAPPED (range, (surface)->extents, txs_surface_reach(surface))

// Returns the backing address of the rectangle's window if that is in one piece, else TXS_UNMAPPED.
uint64_t txs_surface_address(const struct txs_surface *surface);
