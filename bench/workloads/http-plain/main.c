/* Not an HTTP server, but a yardstick: it takes whatever one read gives as a request, and sends back fixed bytes from
 * one thread. Where Maxon is level with it, the client or the kernel is the limit. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

enum { BATCH = 256 };
static const char REPLY[] = "HTTP/1.1 200 OK\r\nDate: Thu, 01 Jan 1970 00:00:00 GMT\r\nContent-Length: 14\r\n"
                            "Content-Type: text/plain; charset=utf-8\r\n\r\nHello, world!\n";

static void watch(int poller, int fd) {
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}}) == 0);
}

static void answer(int fd) {
    char request[4096];
    if (recv(fd, request, sizeof request, 0) <= 0 || send(fd, REPLY, sizeof REPLY - 1, MSG_NOSIGNAL) < 0) close(fd);
}

int main(void) {
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), poller = epoll_create1(0), on = 1;
    /* Connections inherit this. */
    CHECK(setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0);
    CHECK(bind(listener, (struct sockaddr *)&address, length) == 0 && listen(listener, SOMAXCONN) == 0);
    CHECK(getsockname(listener, (struct sockaddr *)&address, &length) == 0);
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    watch(poller, listener);
    for (;;) {
        struct epoll_event events[BATCH];
        int ready = epoll_wait(poller, events, BATCH, -1);
        for (int index = 0; index < ready; index++) {
            int fd = events[index].data.fd;
            if (fd == listener) watch(poller, accept(listener, NULL, NULL));
            else answer(fd);
        }
    }
}
