/* One message and its descriptor, off a socket. */
#include "agent/message.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Keeps the first descriptor and closes any others. */
static int take_descriptor(struct msghdr *header)
{
    int first = -1;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(header); part; part = CMSG_NXTHDR(header, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len; at += sizeof(int)) {
            int fd;
            memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
            if (first < 0)
                first = fd;
            else
                close(fd);
        }
    }
    return first;
}

enum message_result message_receive(int connection, struct message *message)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct iovec parts[] = {{&message->request, sizeof message->request},
                            {message->body, sizeof message->body}};
    struct msghdr header = {.msg_iov = parts,
                            .msg_iovlen = 2,
                            .msg_control = control,
                            .msg_controllen = sizeof control};
    ssize_t length = recvmsg(connection, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    /* A peer that left an answer unread causes one ECONNRESET, ahead of its last messages. */
    if (length < 0)
        return errno == EAGAIN || errno == EINTR || errno == ECONNRESET ? MESSAGE_NONE_YET
                                                                        : MESSAGE_CLOSED;
    message->descriptor = take_descriptor(&header);
    if (length == 0 && message->descriptor < 0)
        return MESSAGE_CLOSED;
    if ((size_t)length < sizeof message->request || header.msg_flags & MSG_TRUNC) {
        message->request = 0;
        message->length = 0;
    } else {
        message->length = (size_t)length - sizeof message->request;
    }
    return MESSAGE_TAKEN;
}
