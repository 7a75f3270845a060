/* A message is its kind and length, and then its body. Both sides are of one build. */
#include "fabric/talk.h"

#include <errno.h>
#include <stdint.h>
#include <sys/socket.h>

struct heading {
    uint32_t kind, length;
};

static bool move_all(int fd, char *bytes, size_t length, bool sending)
{
    while (length) {
        ssize_t moved =
            sending ? send(fd, bytes, length, MSG_NOSIGNAL) : recv(fd, bytes, length, 0);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return false;
        bytes += moved;
        length -= (size_t)moved;
    }
    return true;
}

bool talk_send(int fd, enum talk_kind kind, const void *bytes, size_t length)
{
    struct heading heading = {kind, (uint32_t)length};
    return move_all(fd, (char *)&heading, sizeof heading, true) &&
           move_all(fd, (char *)bytes, length, true);
}

enum talk_kind talk_receive(int fd, struct buffer *body)
{
    struct heading heading;
    body->length = 0;
    if (!move_all(fd, (char *)&heading, sizeof heading, false) ||
        !move_all(fd, buffer_reserve(body, heading.length), heading.length, false))
        return TALK_ENDED;
    body->length = heading.length;
    return heading.kind;
}
