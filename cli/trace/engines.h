// The statements that stand for the engines' plain calls. `words` follow the keyword, and are overwritten.
#ifndef CLI_TRACE_ENGINES_H
#define CLI_TRACE_ENGINES_H

#include "words.h"

bool read_engine_image(const char *word, struct txs_engine_image *image, struct trace_error *error);

// `words` start after the name.
bool read_clear_call(char **words, const struct txs_texture_desc *desc, struct txs_clear_desc *clear,
                     struct trace_error *error);
bool read_copy_call(char **words, struct txs_copy_desc *copy, struct trace_error *error);
bool read_blit_call(char **words, struct txs_blit_desc *blit, struct trace_error *error);

#endif
