/* Programs that the runtime must stop. */
#define _DEFAULT_SOURCE
#include <sys/resource.h>

#include "scenarios.h"

static const MxSite there = {"other.maxon", 12, "Counter.relay"};

TASK(rest) { mx_yield(cx); }

static void forget_a_promise(MxContext *cx) { (void)mx_async(cx, frame_of(cx, &rest, 0, NULL)); }

static void leak(MxContext *cx) { (void)mx_alloc(cx, 24); }

static void await_twice(MxContext *cx) {
    MxPromise *promise = mx_async(cx, frame_of(cx, &rest, 0, NULL));
    mx_frame_free(cx, mx_await(cx, promise, NULL));
    (void)mx_await(cx, promise, &there);
}

TASK(relay) {
    Frame inner = {0};
    mx_call(cx, frame->pointer, &rest, &inner, &there);
}

static void deadlock(MxContext *cx) {
    MxService *service = spawn(cx);
    call(cx, service, &relay, 0, service);
}

static const MxType text_type = {"String", NULL, NULL, MX_NATURE_WRITABLE};

static void trace_pair(void *pair, MxWalk *walk) {
    mx_walk_edge(walk, (void **)pair + 1, &text_type, ".first");
    mx_walk_edge(walk, (void **)pair + 2, &text_type, ".second");
}

static void send_a_second_owner(MxContext *cx) {
    static const MxType pair_type = {"Pair", trace_pair, NULL, MX_NATURE_WRITABLE};
    MxString *text = string_of(cx, "twice");
    struct { int64_t count; void *first, *second; } pair = {1, text, text}, *sent = &pair;
    MxRoot root = {&sent, &pair_type, "pair"};
    mx_retain(text);
    mx_walk(cx, MX_WALK_MOVE, false, &root, 1, "Counter.take", &there);
    say(cx, "crossed");
    mx_retain(text);
    mx_walk(cx, MX_WALK_MOVE, false, &root, 1, "Counter.take", &there);
}

static void print_and_panic(MxContext *cx) {
    for (int line = 0; line < 1000; line++) say(cx, "%d\n", line);
    mx_panic_text(cx, &there, "enough");
}

static void limit_address_space(rlim_t bytes) { CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}) == 0); }

static void exhaust_memory(MxContext *cx) {
    limit_address_space(1 << 28);
    for (int block = 0; block < 1 << 20; block++) (void)mx_alloc(cx, 512);
}

static void exhaust_threads(MxContext *cx) {
    (void)mx_alloc(cx, 8);
    limit_address_space(1 << 20);
    (void)spawn(cx);
}

const Scenario exit_scenarios[] = {
    {"forget a promise", forget_a_promise},
    {"leak", leak},
    {"await twice", await_twice},
    {"deadlock", deadlock},
    {"send a second owner", send_a_second_owner},
    {"print and panic", print_and_panic},
    {"exhaust memory", exhaust_memory},
    {"exhaust threads", exhaust_threads},
    {NULL, NULL},
};
