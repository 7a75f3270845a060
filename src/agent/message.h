/* Receives the messages of record/channel.h. */
#ifndef SONDE_AGENT_MESSAGE_H
#define SONDE_AGENT_MESSAGE_H

#include "record/channel.h"

struct message {
    uint32_t request; /* 0 if the message was too short or too long */
    char body[CHANNEL_MAX_MESSAGE];
    size_t length;
    int descriptor; /* for the caller to close, or -1 */
};

enum message_result {
    MESSAGE_TAKEN,
    MESSAGE_NONE_YET,
    MESSAGE_CLOSED,
};

/* Never blocks. */
enum message_result message_receive(int connection, struct message *message);

#endif
