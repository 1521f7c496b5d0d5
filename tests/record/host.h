// A host on OpenGL for the directed tests of the suite `recording`, with short words for what it does.
#ifndef TESTS_RECORD_HOST_H
#define TESTS_RECORD_HOST_H

#include "tape.h"

#include "trace/trace.h"

#define MEMORY_B (64 * TXS_MIB)
#define SIDE_PX 64U
#define IMAGE_B (SIDE_PX * SIDE_PX * 4UL)
#define STORED_AT sizeof(struct txs_range) // A store's data follows its range.
#define OK(call) cr_assert_eq(call, TXS_OK, "%s: %s", #call, latest_message)

extern struct host *host;
extern struct machine *machine;
extern struct txs_maxwell *maxwell;
extern GString *tape;
extern char latest_message[512];
extern uint32_t message_count;

// The host's buffer cache: its newer bytes, and the buffer that has them too, if any.
extern struct txs_range cached_range;
extern uint8_t cached_bytes[IMAGE_B];
extern uint32_t cached_buffer;

// A machine with a buffer cache announces its accesses, so that its memory is always writable.
void open_machine(bool has_buffer_cache);

void start(bool has_buffer_cache);
void start_with_pixels(bool has_buffer_cache);
const char *stop_and_replay(void);
void assert_checks_all(const char *output);
uint32_t count(enum txs_record_kind kind);
uint32_t count_unknown(enum txs_record_kind kind);
const char *replay_tampered(enum txs_record_kind kind, size_t offset_B, uint8_t mask);
uint8_t *seeded(uint64_t size_B, uint64_t seed);
void store(uint64_t at, uint64_t size_B, uint64_t seed);
void assert_loads(uint64_t at, uint64_t size_B, uint64_t seed);
void gpu_read(struct txs_channel *channel, uint64_t at, uint64_t size_B);
struct txs_texture_desc image(uint64_t at, uint32_t side_px);
void draw(struct txs_texture_desc desc, struct texel_rect rect, uint64_t seed);
void draw_all(uint64_t at, uint32_t side_px, uint64_t seed);
void sample(uint64_t at);
void play_a_frame(uint64_t seed);

// Sends values to methods that follow each other, and returns the result.
#define SEND(engine, offset_B, ...)                                                                          \
    send_values(engine, offset_B, (const uint32_t[]){__VA_ARGS__},                                           \
                sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))
enum txs_status send_values(enum txs_maxwell_class engine, uint32_t offset_B, const uint32_t *values,
                            uint32_t value_count);

// Puts a header of a 2x1 R8 texture at the start of memory into a pool.
void store_header(uint64_t at, uint32_t texture_at);

#endif
