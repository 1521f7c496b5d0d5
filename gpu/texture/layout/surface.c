#include "gpu/texture/layout/surface.h"

#include "gpu/texture/layout/extents.h"

enum txs_status txs_surface_locate(struct txs_space *space, uint64_t address, const struct txs_plane *plane,
                                   struct txs_rect rect, struct txs_extents *extents,
                                   struct txs_surface *surface)
{
    struct txs_window window = txs_plane_window(plane, rect);
    if (address + window.offset_B < address)
        return TXS_ERR_ADDRESS;
    TXS_TRY(
        txs_space_translate(space, (struct txs_range){address + window.offset_B, window.size_B}, extents));
    *surface = (struct txs_surface){extents, 0 - window.offset_B, *plane, rect};
    return TXS_OK;
}

// Takes the first piece off some offsets of the plane: as much as lies in one extent.
static struct txs_extent next_piece(const struct txs_surface *surface, struct txs_range *offsets)
{
    struct txs_extent piece = txs_extents_at(surface->extents, surface->offset_B + offsets->address);
    piece.offset_B = offsets->address;
    piece.size_B = txs_min64(piece.size_B, offsets->size_B);
    *offsets = (struct txs_range){offsets->address + piece.size_B, offsets->size_B - piece.size_B};
    return piece;
}

struct footprint_walk {
    const struct txs_surface *surface;
    struct txs_extents *footprint;
};

static enum txs_status add_to_footprint(void *user, struct txs_range offsets)
{
    const struct footprint_walk *walk = user;
    while (offsets.size_B)
        TXS_TRY(TXS_PUSH(walk->footprint, next_piece(walk->surface, &offsets)));
    return TXS_OK;
}

enum txs_status txs_surface_footprint(const struct txs_surface *surface, struct txs_extents *footprint)
{
    footprint->count = 0;
    return txs_plane_walk(&surface->plane, surface->rect, add_to_footprint,
                          &(struct footprint_walk){surface, footprint});
}

struct txs_range txs_surface_offsets(const struct txs_surface *surface)
{
    struct txs_window window = txs_plane_window(&surface->plane, surface->rect);
    return (struct txs_range){window.offset_B, window.size_B};
}

enum txs_status txs_surface_extents(const struct txs_surface *surface, struct txs_extents *extents)
{
    struct txs_range offsets = txs_surface_offsets(surface);
    TXS_TRY(add_to_footprint(&(struct footprint_walk){surface, extents}, offsets));
    TXS_EACH (extent, extents)
        extent->offset_B -= offsets.address;
    return TXS_OK;
}

uint64_t txs_surface_address(const struct txs_surface *surface)
{
    struct txs_range offsets = txs_surface_offsets(surface);
    struct txs_extent piece = next_piece(surface, &offsets);
    return offsets.size_B ? TXS_UNMAPPED : piece.address;
}
