/* What every reactor must do under every scheduler. All traffic stays on the loopback interface. */
#define _DEFAULT_SOURCE
#include <fcntl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "scenarios.h"

static MxString loopback = MX_STRING_STATIC("127.0.0.1", 9), greeting = MX_STRING_STATIC("hello\r\n", 7);
static MxString here = MX_STRING_STATIC("io.c", 4);

typedef struct Link {
    MxResource *listener, *near, *far;
} Link;

static Link link_up(MxContext *cx) {
    Link link = {mx_tcp_listen(cx, &loopback, 0, false), NULL, NULL};
    link.near = mx_tcp_connect(cx, &loopback, mx_tcp_port(cx, link.listener), 0);
    link.far = mx_tcp_accept(cx, link.listener, &here, __LINE__);
    CHECK(mx_stream_status(cx, link.near) == MX_STREAM_OK && mx_stream_status(cx, link.far) == MX_STREAM_OK);
    return link;
}

static void link_down(MxContext *cx, Link link) {
    mx_resource_destroy(cx, link.listener);
    mx_resource_destroy(cx, link.near);
    mx_resource_destroy(cx, link.far);
}

static MxString *pattern(MxContext *cx, int64_t length) {
    MxString *text = mx_string_new(cx, length);
    for (int64_t at = 0; at < length; at++) mx_string_append_byte(cx, text, at % 251);
    return text;
}

TASK(read_once) {
    mx_string_release(cx, mx_stream_read(cx, frame->pointer, 100, &here, __LINE__));
    frame->result = mx_stream_status(cx, frame->pointer);
}

TASK(read_pattern) {
    while (frame->result < frame->number) {
        MxString *piece = mx_stream_read(cx, frame->pointer, 10000, &here, __LINE__);
        CHECK(piece->length > 0);
        for (int64_t at = 0; at < piece->length; at++) CHECK(piece->bytes[at] == frame->result++ % 251);
        mx_string_release(cx, piece);
    }
}

static void a_long_write_arrives_whole(MxContext *cx) {
    Link link = link_up(cx);
    MxString *text = pattern(cx, 16 << 20);
    MxPromise *reader = mx_async(cx, frame_of(cx, &read_pattern, text->length, link.far));
    CHECK(mx_stream_write(cx, link.near, text) == MX_STREAM_OK);
    CHECK(finish(cx, reader) == text->length);
    mx_string_release(cx, text);
    link_down(cx, link);
}

static void a_deadline_loses_nothing(MxContext *cx) {
    Link link = link_up(cx);
    mx_stream_set_deadline(cx, link.far, false, 5);
    CHECK(finish(cx, mx_async(cx, frame_of(cx, &read_once, 0, link.far))) == MX_STREAM_TIMED_OUT);
    mx_stream_set_deadline(cx, link.far, false, 0);
    mx_stream_write(cx, link.near, &greeting);
    MxString *line = mx_stream_read_line(cx, link.far, 5, MX_LINES_WHOLE, &here, __LINE__);
    CHECK(line->length == 5 && memcmp(line->bytes, "hello", 5) == 0);
    mx_string_release(cx, line);
    link_down(cx, link);
}

static void a_close_ends_a_read(MxContext *cx) {
    Link link = link_up(cx);
    MxPromise *reader = mx_async(cx, frame_of(cx, &read_once, 0, link.far));
    mx_sleep(cx, 2);
    mx_stream_close(cx, link.far);
    CHECK(finish(cx, reader) == MX_STREAM_CLOSED);
    CHECK(finish(cx, mx_async(cx, frame_of(cx, &read_once, 0, link.near))) == MX_STREAM_END);
    int writes = 0;
    while (mx_stream_write(cx, link.near, &greeting) == MX_STREAM_OK) CHECK(++writes < 100000);
    link_down(cx, link);
}

TASK(hold_and_read) {
    Link link = link_up(cx);
    frame->result = finish(cx, mx_async(cx, frame_of(cx, &read_once, 0, link.far)));
}

static void exit_leaves_a_read_behind(MxContext *cx) {
    MxPromise *reader = mx_async(cx, frame_of(cx, &hold_and_read, 0, NULL));
    mx_sleep(cx, 20);
    mx_promise_release(cx, reader);
}

TASK(accept_one) {
    MxResource *accepted = mx_tcp_accept(cx, frame->pointer, &here, __LINE__);
    frame->result = mx_stream_status(cx, accepted);
    mx_resource_destroy(cx, accepted);
}

static void accept_outlasts_a_lack_of_descriptors(MxContext *cx) {
    Link link = link_up(cx);
    MxResource *waiting = mx_tcp_connect(cx, &loopback, mx_tcp_port(cx, link.listener), 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    int last = -1;
    for (int next; (next = open("/dev/null", O_RDONLY)) >= 0;) last = next;
    MxPromise *acceptor = mx_async(cx, frame_of(cx, &accept_one, 0, link.listener));
    clock_t before = clock();
    CHECK(!mx_await_within(cx, acceptor, 200, NULL));
    CHECK(clock() - before < CLOCKS_PER_SEC / 10);
    close(last);
    CHECK(finish(cx, acceptor) == MX_STREAM_OK);
    mx_resource_destroy(cx, waiting);
    link_down(cx, link);
}

static void a_file_reads_back(MxContext *cx) {
    mx_service_release(cx, spawn(cx));
    MxString *path = string_of(cx, getenv("SCRATCH_FILE"));
    MxString *written = pattern(cx, 300000), *read = mx_string_new(cx, 0);
    CHECK(mx_file_write(cx, path, written, false) == MX_FILE_OK && mx_file_read(cx, path, read) == MX_FILE_OK);
    CHECK(mx_string_equals(cx, written, read));
    CHECK(mx_file_delete(cx, path) == MX_FILE_OK && mx_file_read(cx, path, read) == MX_FILE_NOT_FOUND);
    mx_string_release(cx, path);
    mx_string_release(cx, written);
    mx_string_release(cx, read);
}

TASK(print_much) {
    for (int line = 0; line < 10000; line++) say(cx, "%099d\n", line);
}

/* On one processor, `main` alone reads what a service prints. */
static void a_full_pipe_holds_up_only_the_printer(MxContext *cx) {
    int ends[2];
    CHECK(pipe(ends) == 0 && dup2(ends[1], 1) == 1 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0);
    MxService *printer = spawn(cx);
    mx_send(cx, printer, frame_of(cx, &print_much, 0, NULL));
    for (ssize_t missing = 1000000; missing > 0; mx_sleep(cx, 1)) {
        static char buffer[1 << 16];
        ssize_t count = read(ends[0], buffer, sizeof buffer);
        if (count > 0) missing -= count;
    }
    mx_service_release(cx, printer);
}

/* Prints the kinds of the anonymous descriptors, such as `[io_uring]` or `[eventpoll]`. */
static void name_the_reactor(MxContext *cx) {
    link_down(cx, link_up(cx));
    for (int fd = 3; fd < 64; fd++) {
        char path[40], target[80] = "";
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        if (readlink(path, target, sizeof target - 1) > 0 && strchr(target, '[')) say(cx, "%s\n", target);
    }
}

const Scenario io_scenarios[] = {
    {"a long write arrives whole", a_long_write_arrives_whole},
    {"a deadline loses nothing", a_deadline_loses_nothing},
    {"a close ends a read", a_close_ends_a_read},
    {"exit leaves a read behind", exit_leaves_a_read_behind},
    {"accept outlasts a lack of descriptors", accept_outlasts_a_lack_of_descriptors},
    {"a file reads back", a_file_reads_back},
    {"a full pipe holds up only the printer", a_full_pipe_holds_up_only_the_printer},
    {"name the reactor", name_the_reactor},
    {NULL, NULL},
};
