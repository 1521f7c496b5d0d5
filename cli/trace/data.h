// The DATA of a statement.
#ifndef CLI_TRACE_DATA_H
#define CLI_TRACE_DATA_H

#include "trace.h"

// `values` are those of hex=, file=, seed= and xxh3=, of which all but one must be NULL.
bool read_data(char **values, bool is_check, struct data *data, struct trace_error *error);

// Checks a statement's data against its size.
bool fit_data(const struct statement *statement, struct trace_error *error);

#endif
