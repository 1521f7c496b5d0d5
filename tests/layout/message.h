// A log that keeps its last message.
#ifndef TESTS_LAYOUT_MESSAGE_H
#define TESTS_LAYOUT_MESSAGE_H

#include <texsync/base.h>

#include <stdio.h>

struct message {
    enum txs_status id;
    char text[512];
};

static inline void keep_message(void *user, enum txs_status id, const char *text)
{
    struct message *message = user;
    message->id = id;
    snprintf(message->text, sizeof message->text, "%s", text);
}

#endif
