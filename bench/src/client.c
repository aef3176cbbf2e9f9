/* client echo|http PORT CONNECTIONS: keeps one request in flight on each loopback connection for a fixed time, checks
 * each reply, and prints the seconds for each request and the 99th percentile of their latency.
 * client echo PORT CONNECTIONS PID: falls silent after one request on each, and prints the server's share of a processor. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

enum { SIZE = 64, LONGEST_REPLY = 511, MAX_SAMPLES = 1 << 22, BATCH = 256 };
static const double WARM_UP = 0.08, ECHO_DURATION = 0.3, HTTP_DURATION = 1;
static const char GET[] = "GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n";

typedef struct {
    int fd;
    size_t received;
    double sent_at;
    char request[SIZE], reply[LONGEST_REPLY + 1];
} Connection;

static double latencies[MAX_SAMPLES];
static bool is_http;

static double seconds(clockid_t clock) {
    struct timespec time;
    CHECK(clock_gettime(clock, &time) == 0);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double now(void) { return seconds(CLOCK_MONOTONIC); }

static void ask(Connection *connection) {
    connection->received = 0;
    connection->sent_at = now();
    memcpy(connection->request, &connection->sent_at, sizeof(double));
    size_t length = is_http ? strlen(GET) : SIZE;
    CHECK(send(connection->fd, is_http ? GET : connection->request, length, 0) == (ssize_t)length);
}

/* Whether the whole reply has come. A wrong one ends the program. */
static bool is_answered(Connection *connection) {
    static const char OK[] = "HTTP/1.1 200 ", LENGTH[] = "\r\nContent-Length: ", BLANK[] = "\r\n\r\n";
    char *reply = connection->reply;
    if (!is_http) {
        CHECK(connection->received <= SIZE && memcmp(connection->request, reply, connection->received) == 0);
        return connection->received == SIZE;
    }
    reply[connection->received] = '\0';
    const char *blank = strstr(reply, BLANK), *length = strstr(reply, LENGTH);
    if (blank == NULL) return false;
    CHECK(strncmp(reply, OK, strlen(OK)) == 0 && length != NULL && length < blank);
    size_t whole = (size_t)(blank - reply) + strlen(BLANK) + strtoul(length + strlen(LENGTH), NULL, 10);
    CHECK(connection->received <= whole);
    return connection->received == whole;
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static int watch_idle(Connection *connections, int count, pid_t server) {
    for (Connection *it = connections; it < connections + count; it++)
        CHECK(recv(it->fd, it->reply, SIZE, MSG_WAITALL) == SIZE && memcmp(it->request, it->reply, SIZE) == 0);
    clockid_t clock;
    CHECK(clock_getcpuclockid(server, &clock) == 0);
    usleep(100000);
    double start = now(), used = seconds(clock);
    sleep(1);
    printf("%.9f 0\n", (seconds(clock) - used) / (now() - start));
    return 0;
}

int main(int argc, char **argv) {
    struct rlimit files;
    CHECK(argc >= 4 && getrlimit(RLIMIT_NOFILE, &files) == 0);
    is_http = strcmp(argv[1], "http") == 0;
    files.rlim_cur = files.rlim_max;
    CHECK(setrlimit(RLIMIT_NOFILE, &files) == 0);
    struct sockaddr_in server = {AF_INET, htons((uint16_t)atoi(argv[2])), {htonl(INADDR_LOOPBACK)}, {0}};
    int count = atoi(argv[3]), poller = epoll_create1(0), on = 1;
    Connection *connections = calloc((size_t)count, sizeof(Connection));
    CHECK(connections != NULL);
    for (Connection *it = connections; it < connections + count; it++) {
        it->fd = socket(AF_INET, SOCK_STREAM, 0);
        CHECK(connect(it->fd, (struct sockaddr *)&server, sizeof server) == 0);
        CHECK(setsockopt(it->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0);
        /* A reset at exit leaves no port in TIME_WAIT to slow the next run. */
        CHECK(setsockopt(it->fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger)) == 0);
        CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, it->fd, &(struct epoll_event){EPOLLIN, {.ptr = it}}) == 0);
    }
    for (int index = 0; index < count; index++) ask(&connections[index]);
    if (argc == 5) return watch_idle(connections, count, atoi(argv[4]));

    size_t samples = 0;
    double start = now() + WARM_UP;
    while (now() < start + (is_http ? HTTP_DURATION : ECHO_DURATION) && samples + BATCH <= MAX_SAMPLES) {
        struct epoll_event events[BATCH];
        int ready = epoll_wait(poller, events, BATCH, 5000);
        CHECK(ready > 0);
        for (int index = 0; index < ready; index++) {
            Connection *it = events[index].data.ptr;
            ssize_t got = recv(it->fd, it->reply + it->received, LONGEST_REPLY - it->received, 0);
            CHECK(got > 0);
            it->received += (size_t)got;
            if (!is_answered(it)) continue;
            double time = now();
            if (time >= start) latencies[samples++] = time - it->sent_at;
            ask(it);
        }
    }
    double elapsed = now() - start;
    CHECK(samples > 0);
    qsort(latencies, samples, sizeof(double), ascending);
    printf("%.12f %.9f\n", elapsed / (double)samples, latencies[samples * 99 / 100]);
    return 0;
}
