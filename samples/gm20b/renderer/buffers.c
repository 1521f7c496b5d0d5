// The buffer cache: a host buffer for each buffer object that holds vertices, indices or constants.
//
// Three parties write those bytes. The guest's stores are found by watching blocks of RAM. texsync reports
// the GPU's copies, inline data and draws through `gpu_wrote`. What shaders write stays in the host's buffer
// until a signal, or until texsync or this emulator reads it.
#include "renderer.h"

// A block that the guest has stored to is likely to get more stores, and each would cost a fault. So for a
// while it is not watched, and each use uploads just the bytes that it needs.
#define STREAMING_FRAMES 64U

#define STAGING_B (4U << 20)

struct buffer {
    struct txs_range range; // Backing addresses, like all ranges here that are not a caller's.
    GLuint name;            // Zero until its first use.
};

struct block {
    struct buffer *buffer;
    bool is_cached; // It is watched, and all of it is in the host's buffer but for `stale`.
    struct txs_range stale;
    uint64_t streams_until; // A frame.
};

static struct buffer buffers[BLOCK_COUNT]; // By their first blocks.
static struct block blocks[BLOCK_COUNT];
static GSList *shader_writes; // Of struct txs_range: the bytes that only a host buffer has.

#define EACH_BLOCK(index, range)                                                                             \
    for (uint32_t index = (uint32_t)((range).address / BLOCK_B); (uint64_t)(index)*BLOCK_B < end_of(range);  \
         (index)++)

static struct buffer *buffer_at(uint64_t address)
{
    struct buffer *buffer = address < RAM_B ? blocks[address / BLOCK_B].buffer : NULL;
    return buffer && address < end_of(buffer->range) ? buffer : NULL;
}

// The backing addresses of a caller's range, within its buffer object.
static struct txs_range to_backing(struct txs_range range)
{
    range.address -= GPU_BASE;
    const struct buffer *buffer = buffer_at(range.address);
    return buffer ? intersect(range, buffer->range) : (struct txs_range){0};
}

static struct txs_range block_range(uint32_t index)
{
    return intersect((struct txs_range){(uint64_t)index * BLOCK_B, BLOCK_B}, blocks[index].buffer->range);
}

static void add_shader_write(struct txs_range range)
{
    if (range.size_B)
        shader_writes = g_slist_prepend(shader_writes, g_memdup2(&range, sizeof range));
}

// NVIDIA's driver may move a buffer that the CPU reads into system memory, where shaders' atomic operations
// have to cross the bus. So the CPU reads only a copy.
static void download(struct txs_range range)
{
    static GLuint staging;
    if (!staging) {
        glCreateBuffers(1, &staging);
        glNamedBufferStorage(staging, STAGING_B, NULL, GL_MAP_READ_BIT | GL_CLIENT_STORAGE_BIT);
    }
    const struct buffer *buffer = buffer_at(range.address);
    for (uint64_t address = range.address; address < end_of(range); address += STAGING_B) {
        GLsizeiptr size_B = (GLsizeiptr)MIN(end_of(range) - address, STAGING_B);
        glCopyNamedBufferSubData(buffer->name, staging, (GLintptr)(address - buffer->range.address), 0,
                                 size_B);
        glGetNamedBufferSubData(staging, 0, size_B, gpu.view + address);
    }
    counts[COUNT_BUFFER_WRITTEN_BACK_B] += range.size_B;
}

// Takes a range out of the shaders' writes, and either gives its bytes to guest memory or drops them.
static void take_shader_writes(struct txs_range range, bool writes_back)
{
    for (GSList *rest = g_steal_pointer(&shader_writes); rest; rest = g_slist_delete_link(rest, rest)) {
        g_autofree struct txs_range *written = rest->data;
        struct txs_range taken = intersect(*written, range);
        if (!taken.size_B) {
            add_shader_write(*written);
            continue;
        }
        add_shader_write(range_between(written->address, taken.address));
        add_shader_write(range_between(end_of(taken), end_of(*written)));
        if (writes_back)
            download(taken);
    }
}

void buffers_write_back(void)
{
    take_shader_writes((struct txs_range){0, RAM_B}, true);
}

void buffers_note_shader_write(struct txs_range range)
{
    range = to_backing(range);
    take_shader_writes(range, false);
    add_shader_write(range);
    accepted(txs_memory_invalidate(gpu.memory, range));
}

bool buffers_make_current(void *user, struct txs_range range, struct txs_host_buffer *source)
{
    (void)user;
    (void)source;
    take_shader_writes(range, true);
    return false;
}

void buffers_gpu_wrote(void *user, struct txs_range range)
{
    (void)user;
    take_shader_writes(range, false);
    EACH_BLOCK (index, range) {
        struct block *block = &blocks[index];
        if (!block->is_cached)
            continue;
        struct txs_range part = intersect(range, block_range(index));
        if (block->stale.size_B)
            part = range_between(MIN(part.address, block->stale.address),
                                 MAX(end_of(part), end_of(block->stale)));
        block->stale = part;
    }
}

const void *buffers_read(struct txs_range range)
{
    range.address -= GPU_BASE;
    if (range.address >= RAM_B || range.size_B > RAM_B - range.address)
        return NULL;
    take_shader_writes(range, true);
    if (txs_is_newer_on_gpu(gpu.cache, range))
        accepted(txs_flush(gpu.cache, range));
    return gpu.view + range.address;
}

// Bytes that a draw has left in a texture go to the buffer without leaving the host's GPU.
static void upload(const struct buffer *buffer, struct txs_range range)
{
    if (!range.size_B)
        return;
    const struct txs_host_buffer to = {.buffer = TXS_HOST_BUFFER | buffer->name,
                                       .offset_B = range.address - buffer->range.address};
    take_shader_writes(range, true);
    if (txs_is_newer_on_gpu(gpu.cache, range))
        accepted(txs_copy_to_buffer(gpu.cache, range, &to));
    else
        glNamedBufferSubData(buffer->name, (GLintptr)to.offset_B, (GLsizeiptr)range.size_B,
                             gpu.view + range.address);
    counts[COUNT_BUFFER_UPLOADED_B] += range.size_B;
}

static bool is_streamed(uint32_t index)
{
    struct block *block = &blocks[index];
    if (block->is_cached && !ram_is_watched(index)) {
        block->is_cached = false;
        block->streams_until = counts[COUNT_FRAMES] + STREAMING_FRAMES;
    }
    return counts[COUNT_FRAMES] < block->streams_until;
}

static void refresh(uint32_t index, struct txs_range used)
{
    struct block *block = &blocks[index];
    if (is_streamed(index)) {
        upload(block->buffer, intersect(used, block_range(index)));
        return;
    }
    // The watch starts before the bytes are read, so no store can fall in between.
    if (!block->is_cached) {
        ram_watch(index, true);
        block->is_cached = true;
        block->stale = block_range(index);
    }
    if (intersect(block->stale, used).size_B) {
        upload(block->buffer, block->stale);
        block->stale = (struct txs_range){0};
    }
}

struct host_range buffers_use(struct txs_range range)
{
    range = to_backing(range);
    struct buffer *buffer = buffer_at(range.address);
    if (!buffer)
        return (struct host_range){0};
    if (!buffer->name) {
        glCreateBuffers(1, &buffer->name);
        glNamedBufferStorage(buffer->name, (GLsizeiptr)buffer->range.size_B, NULL, GL_DYNAMIC_STORAGE_BIT);
    }
    if (range.size_B)
        EACH_BLOCK (index, range)
            refresh(index, range);
    return (struct host_range){buffer->name, (GLintptr)(range.address - buffer->range.address),
                               (GLsizeiptr)range.size_B};
}

bool buffers_is_streamed(struct txs_range range)
{
    range = to_backing(range);
    EACH_BLOCK (index, range)
        if (is_streamed(index))
            return true;
    return false;
}

struct txs_range buffers_object_at(uint64_t address)
{
    const struct buffer *buffer = buffer_at(address - GPU_BASE);
    return buffer ? (struct txs_range){GPU_BASE + buffer->range.address, buffer->range.size_B}
                  : (struct txs_range){0};
}

static void remove_buffer(struct buffer *buffer)
{
    take_shader_writes(buffer->range, false);
    EACH_BLOCK (index, buffer->range) {
        ram_watch(index, false);
        blocks[index] = (struct block){0};
    }
    // GL may give the name to another buffer, which must not be taken for bound already.
    if (buffer->name) {
        glDeleteBuffers(1, &buffer->name);
        constants_forget();
        vertices_forget();
    }
}

void buffers_remove(struct txs_range range)
{
    EACH_BLOCK (index, range)
        if (blocks[index].buffer)
            remove_buffer(blocks[index].buffer);
}

void buffers_add(struct txs_range object)
{
    buffers_remove(object);
    struct buffer *buffer = &buffers[object.address / BLOCK_B];
    *buffer = (struct buffer){.range = object};
    EACH_BLOCK (index, object)
        blocks[index].buffer = buffer;
}
