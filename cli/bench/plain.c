// The plain route, as a competent emulator writes it: one fault opens a whole image, and a whole image moves
// through a persistently mapped buffer, tiled or untiled by the thread that needs it.
//
// It is spared what would only slow it down. It looks nothing up, its GPU thread is always free to serve the
// guest, and each image has staging of its own, which the rows leave idle between rounds.
#include "side.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#define NO_PAGE UINT64_MAX

enum owner {
    GUEST_IS_NEWER,
    BOTH_AGREE,
    GPU_IS_NEWER,
};

struct image {
    GLuint texture;
    _Atomic enum owner owner;
};

struct staging {
    GLuint buffer;
    uint8_t *rows;
};

struct plain_side {
    struct side side;
    uint8_t *open_view; // Of the guest's memory, never protected.
    struct image *images;
    GLuint rg32_texture;
    GLuint timestamp;
    struct staging up;
    struct staging down;
    uint32_t drawn; // The image that was drawn last. No row leaves an earlier one to be read.
    bool copying;   // Its copy to staging has begun.
    bool copied_at_signal;
    atomic_bool guest_is_done;
    sem_t guest_calls;
    sem_t rows_landed;
    uint64_t open_page_B; // The floor's: the offset of the one page that the guest has written, or NO_PAGE.
    struct sigaction next_handler;
};

// A signal handler has no other way to find them.
static struct plain_side *faulting_side;
static struct plain_side *faulting_floor;

static size_t image_B(const struct plain_side *plain)
{
    return plain->side.images->layout.size_B;
}

static size_t memory_B(const struct plain_side *plain)
{
    return image_B(plain) * plain->side.images->count;
}

static void set_owner(struct plain_side *plain, uint32_t image, enum owner owner)
{
    static const int protections[] = {
        [GUEST_IS_NEWER] = PROT_READ | PROT_WRITE, [BOTH_AGREE] = PROT_READ, [GPU_IS_NEWER] = PROT_NONE};
    if (atomic_exchange(&plain->images[image].owner, owner) != owner)
        mprotect(plain->side.guest + image * image_B(plain), image_B(plain), protections[owner]);
}

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static void start_download(struct plain_side *plain)
{
    glBindBuffer(GL_PIXEL_PACK_BUFFER, plain->down.buffer);
    const struct txs_texture_desc *desc = &plain->side.images->layout.desc;
    glGetTextureSubImage(plain->images[plain->drawn].texture, 0, 0, 0, 0, (GLsizei)desc->width_px,
                         (GLsizei)desc->height_px, 1, GL_RGBA, GL_UNSIGNED_BYTE,
                         (GLsizei)image_rows_B(plain->side.images), NULL);
    plain->copying = true;
}

// No work follows the download, so this waits no longer than a fence would. On zink (Mesa 22.3) fences
// sometimes pass early, and glFinish waits only if some command, here the query, is not yet flushed.
static void finish_download(struct plain_side *plain)
{
    if (!plain->copying)
        start_download(plain);
    glQueryCounter(plain->timestamp, GL_TIMESTAMP);
    glFinish();
    plain->copying = false;
}

static void write_back(struct plain_side *plain, uint32_t image)
{
    tile_image(plain->side.images, plain->open_view + image * image_B(plain), plain->down.rows);
    set_owner(plain, image, BOTH_AGREE);
}

static void open_image(struct plain_side *plain, uint64_t offset_B)
{
    uint32_t image = (uint32_t)(offset_B / image_B(plain));
    if (plain->images[image].owner != GPU_IS_NEWER) {
        set_owner(plain, image, GUEST_IS_NEWER);
        return;
    }
    if (!plain->copied_at_signal)
        sem_post(&plain->guest_calls);
    wait_for(&plain->rows_landed);
    write_back(plain, image);
}

static void open_page(struct plain_side *plain, uint64_t offset_B)
{
    plain->open_page_B = offset_B - offset_B % TXS_GUEST_PAGE_B;
    mprotect(plain->side.guest + plain->open_page_B, TXS_GUEST_PAGE_B, PROT_READ | PROT_WRITE);
}

static bool serves(struct plain_side *plain, const void *address,
                   void (*open)(struct plain_side *plain, uint64_t offset_B))
{
    if (!plain || (uintptr_t)address - (uintptr_t)plain->side.guest >= memory_B(plain))
        return false;
    open(plain, (uintptr_t)address - (uintptr_t)plain->side.guest);
    return true;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    if (!serves(faulting_side, info->si_addr, open_image) &&
        !serves(faulting_floor, info->si_addr, open_page))
        (faulting_floor ? faulting_floor : faulting_side)->next_handler.sa_sigaction(number, info, context);
}

// A page is eight GOBs of a block, one above the other.
static void upload_open_page(struct plain_side *plain)
{
    const struct txs_plane *plane = &plain->side.images->layout.levels[0].plane;
    uint64_t in_band_B = plain->open_page_B % plane->row_stride_B;
    uint64_t y_gob = (plain->open_page_B / plane->row_stride_B << plane->block_height_log2) +
                     in_band_B % plane->block_stride_B / TXS_GOB_SIZE_B;
    const struct txs_rect rect = {(uint32_t)(in_band_B / plane->block_stride_B) * TXS_GOB_WIDTH_B,
                                  (uint32_t)y_gob * TXS_GOB_HEIGHT_EL, TXS_GOB_WIDTH_B,
                                  TXS_GUEST_PAGE_B / TXS_GOB_WIDTH_B};
    mprotect(plain->side.guest + plain->open_page_B, TXS_GUEST_PAGE_B, PROT_READ);
    plain->open_page_B = NO_PAGE;
    txs_untile(plain->up.rows, rect.width_B, plain->open_view, plane, &rect);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, plain->up.buffer);
    glTextureSubImage2D(plain->images->texture, 0, (GLint)rect.x_B / 4, (GLint)rect.y_el,
                        (GLsizei)rect.width_B / 4, (GLsizei)rect.height_el, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
}

static void upload(struct plain_side *plain, uint32_t image, GLuint texture, bool as_rg32)
{
    const struct images *images = plain->side.images;
    size_t offset_B = image * image_rows_B(images);
    untile_image(images, plain->up.rows + offset_B, plain->open_view + image * image_B(plain));
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, plain->up.buffer);
    glTextureSubImage2D(texture, 0, 0, 0, (GLsizei)images->layout.desc.width_px / (as_rg32 ? 2 : 1),
                        (GLsizei)images->layout.desc.height_px, as_rg32 ? GL_RG_INTEGER : GL_RGBA,
                        as_rg32 ? GL_UNSIGNED_INT : GL_UNSIGNED_BYTE, (const void *)offset_B);
}

static GLuint sample(struct side *side, uint32_t image)
{
    struct plain_side *plain = (struct plain_side *)side;
    if (plain->images[image].owner == GUEST_IS_NEWER) {
        set_owner(plain, image, BOTH_AGREE);
        upload(plain, image, plain->images[image].texture, false);
    } else if (plain->open_page_B != NO_PAGE) {
        upload_open_page(plain);
    }
    return plain->images[image].texture;
}

static GLuint sample_as_rg32(struct side *side, uint32_t image)
{
    struct plain_side *plain = (struct plain_side *)side;
    if (plain->images[image].owner == GPU_IS_NEWER) {
        finish_download(plain);
        write_back(plain, image);
    }
    upload(plain, image, plain->rg32_texture, true);
    return plain->rg32_texture;
}

static GLuint overwrite(struct side *side, uint32_t image)
{
    struct plain_side *plain = (struct plain_side *)side;
    plain->drawn = image;
    set_owner(plain, image, GPU_IS_NEWER);
    return plain->images[image].texture;
}

static void signal_guest(struct side *side)
{
    struct plain_side *plain = (struct plain_side *)side;
    plain->copied_at_signal =
        side->images->read_every_frame && plain->images[plain->drawn].owner == GPU_IS_NEWER;
    if (plain->copied_at_signal)
        start_download(plain);
    glFlush();
}

struct guest_job {
    struct plain_side *plain;
    void (*run)(void *user);
    void *user;
};

static void *guest_main(void *argument)
{
    struct guest_job *job = argument;
    job->run(job->user);
    job->plain->guest_is_done = true;
    sem_post(&job->plain->guest_calls);
    return NULL;
}

// The guest has no context, so this thread waits for downloads on its behalf.
static void run_guest(struct side *side, void (*run)(void *user), void *user)
{
    struct plain_side *plain = (struct plain_side *)side;
    struct guest_job job = {plain, run, user};
    plain->guest_is_done = false;
    GThread *guest = g_thread_new("guest", guest_main, &job);
    for (;;) {
        if (!plain->copying) {
            wait_for(&plain->guest_calls);
            if (plain->guest_is_done)
                break;
        }
        finish_download(plain);
        sem_post(&plain->rows_landed);
    }
    g_thread_join(guest);
}

static void close_side(struct side *side)
{
    struct plain_side *plain = (struct plain_side *)side;
    sigaction(SIGSEGV, &plain->next_handler, NULL);
    *(plain == faulting_floor ? &faulting_floor : &faulting_side) = NULL;
    for (uint32_t i = 0; i < side->images->count; i++)
        glDeleteTextures(1, &plain->images[i].texture);
    glDeleteTextures(1, &plain->rg32_texture);
    glDeleteQueries(1, &plain->timestamp);
    glDeleteBuffers(2, (GLuint[]){plain->up.buffer, plain->down.buffer});
    if (side->guest)
        munmap(side->guest, memory_B(plain));
    if (plain->open_view)
        munmap(plain->open_view, memory_B(plain));
    sem_destroy(&plain->guest_calls);
    sem_destroy(&plain->rows_landed);
    g_free(plain->images);
    g_free(plain);
}

static struct staging create_staging(size_t size_B, GLbitfield access)
{
    struct staging staging;
    access |= GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    glCreateBuffers(1, &staging.buffer);
    glNamedBufferStorage(staging.buffer, (GLsizeiptr)size_B, NULL, access | GL_CLIENT_STORAGE_BIT);
    staging.rows = glMapNamedBufferRange(staging.buffer, 0, (GLsizeiptr)size_B, access);
    return staging;
}

static uint8_t *map_view(int file, size_t size_B)
{
    void *view = mmap(NULL, size_B, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return view == MAP_FAILED ? NULL : view;
}

static void map_memory(struct plain_side *plain)
{
    int file = memfd_create("plain-guest", MFD_CLOEXEC);
    if (file < 0)
        return;
    if (ftruncate(file, (off_t)memory_B(plain)) == 0) {
        plain->side.guest = map_view(file, memory_B(plain));
        plain->open_view = map_view(file, memory_B(plain));
    }
    close(file);
}

static struct side *open_side(struct trial *trial, const struct images *images, bool is_floor)
{
    const struct txs_texture_desc *desc = &images->layout.desc;
    struct plain_side *plain = g_new0(struct plain_side, 1);
    plain->side = (struct side){
        .name = is_floor ? "the floor" : "the plain route",
        .trial = trial,
        .images = images,
        .sample = sample,
        .sample_as_rg32 = sample_as_rg32,
        .overwrite = overwrite,
        .signal = signal_guest,
        .run_guest = run_guest,
        .close = close_side,
    };
    plain->open_page_B = NO_PAGE;
    map_memory(plain);
    plain->images = g_new0(struct image, images->count);
    for (uint32_t i = 0; i < images->count; i++)
        plain->images[i].texture = create_texture(GL_RGBA8, desc->width_px, desc->height_px);
    plain->rg32_texture = create_texture(GL_RG32UI, desc->width_px / 2, desc->height_px);
    glGenQueries(1, &plain->timestamp);
    plain->up = create_staging(image_rows_B(images) * images->count, GL_MAP_WRITE_BIT);
    plain->down = create_staging(image_rows_B(images), GL_MAP_READ_BIT);
    sem_init(&plain->guest_calls, 0, 0);
    sem_init(&plain->rows_landed, 0, 0);
    *(is_floor ? &faulting_floor : &faulting_side) = plain;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER},
              &plain->next_handler);

    if (check(trial, plain->side.guest && plain->open_view && plain->up.rows && plain->down.rows,
              "no memory for the plain route"))
        return &plain->side;
    close_side(&plain->side);
    return NULL;
}

struct side *open_plain_side(struct trial *trial, const struct images *images)
{
    return open_side(trial, images, false);
}

struct side *open_floor_side(struct trial *trial, const struct images *images)
{
    return open_side(trial, images, true);
}
