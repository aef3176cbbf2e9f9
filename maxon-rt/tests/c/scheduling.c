/* What every scheduler must do. */
#include <stdatomic.h>

#include "scenarios.h"

TASK(add) { frame->result = *state += frame->number; }

TASK(nap) {
    mx_sleep(cx, frame->number);
    say(cx, "%d ", (int)frame->number);
    frame->result = frame->number;
}

TASK(next_in_order) { CHECK(frame->number == (*state)++); }

static void messages_keep_their_order(MxContext *cx) {
    MxService *service = spawn(cx);
    for (int64_t number = 0; number < 20000; number++) mx_send(cx, service, frame_of(cx, &next_in_order, number, NULL));
    say(cx, "%d", (int)call(cx, service, &add, 0, NULL));
    mx_service_release(cx, service);
}

static void sleepers_wake_by_deadline(MxContext *cx) {
    MxPromise *naps[3];
    for (int index = 0; index < 3; index++) naps[index] = mx_async(cx, frame_of(cx, &nap, 200 - 100 * index, NULL));
    for (int index = 0; index < 3; index++) CHECK(finish(cx, naps[index]) == 200 - 100 * index);
}

TASK(doze) { mx_sleep(cx, frame->number); }

TASK(pause_long) { say(cx, mx_pause(cx, 3600000) ? "slept " : "cancelled "); }

static void a_cancel_ends_a_pause_but_no_sleep(MxContext *cx) {
    MxPromise *sleeper = mx_async(cx, frame_of(cx, &nap, 3600000, NULL));
    MxPromise *pauser = mx_async(cx, frame_of(cx, &pause_long, 0, NULL));
    mx_yield(cx);
    mx_promise_release(cx, mx_async(cx, frame_of(cx, &nap, 1, NULL)));
    mx_promise_release(cx, sleeper);
    mx_promise_release(cx, pauser);
    mx_yield(cx);
}

static void shutdown_answers_later_messages(MxContext *cx) {
    MxService *service = spawn(cx);
    MxPromise *before = mx_ask(cx, service, frame_of(cx, &add, 5, NULL));
    mx_shutdown(cx, service);
    MxPromise *after = mx_ask(cx, service, frame_of(cx, &add, 1, NULL));
    int first = (int)finish(cx, before);
    say(cx, "%d %d", first, (int)finish(cx, after));
    mx_service_release(cx, service);
}

static void services_drain_after_main(MxContext *cx) {
    MxService *service = spawn(cx);
    mx_send(cx, service, frame_of(cx, &nap, 5, NULL));
    mx_send(cx, service, frame_of(cx, &nap, 1, NULL));
    mx_service_release(cx, service);
}

static atomic_bool released;

TASK(spin) {
    while (!released) mx_poll(cx);
}

static void a_busy_service_is_preempted(MxContext *cx) {
    MxService *services[] = {spawn(cx), spawn(cx), spawn(cx)};
    for (int index = 0; index < 3; index++) mx_send(cx, services[index], frame_of(cx, &spin, 0, NULL));
    for (int round = 0; round < 3; round++) mx_sleep(cx, 1);
    released = true;
    for (int index = 0; index < 3; index++) mx_service_release(cx, services[index]);
    say(cx, "woke");
}

static atomic_int moves;

/* The loop has no call but the poll's, so the C compiler keeps all that it may in registers. If that included a bin, two
 * workers would soon hand out one block, and a marker would be overwritten. */
static void churn_until_moved(MxContext *cx, int64_t marker) {
    int64_t *held[8] = {0};
    for (int64_t round = 0; moves < 24 && round < 2000000000; round++) {
        int64_t **slot = &held[round % 8];
        if (*slot != NULL) {
            CHECK((*slot)[0] == marker && (*slot)[1] == round - 8);
            mx_free(cx, *slot, 16);
        }
        *slot = mx_alloc(cx, 16);
        (*slot)[0] = marker;
        (*slot)[1] = round;
        MxHeap *before = cx->heap;
        mx_poll(cx);
        if (cx->heap != before) moves++;
    }
    for (int index = 0; index < 8; index++)
        if (held[index] != NULL) mx_free(cx, held[index], 16);
}

TASK(churn) { churn_until_moved(cx, frame->number); }

static void a_loop_changes_workers(MxContext *cx) {
    for (int marker = 0; marker < 5; marker++) {
        MxService *service = spawn(cx);
        mx_send(cx, service, frame_of(cx, &churn, marker, NULL));
        mx_service_release(cx, service);
    }
    while (moves < 24) mx_sleep(cx, 1);
    say(cx, "moved");
}

static atomic_long handled;

TASK(slow_count) {
    for (volatile int step = 0; step < 2000; step++) continue;
    handled++;
}

static void a_flood_is_held_back(MxContext *cx) {
    MxService *service = spawn(cx);
    long longest = 0;
    for (long sent = 1; sent <= 60000; sent++) {
        mx_send(cx, service, frame_of(cx, &slow_count, 0, NULL));
        if (sent - handled > longest) longest = sent - handled;
    }
    say(cx, longest < 20000 ? "bounded" : "%ld queued", longest);
    mx_service_release(cx, service);
}

static void a_stalled_receiver_blocks_nobody(MxContext *cx) {
    MxService *service = spawn(cx);
    mx_send(cx, service, frame_of(cx, &spin, 0, NULL));
    for (int sent = 0; sent < 10000; sent++) mx_send(cx, service, frame_of(cx, &add, 1, NULL));
    released = true;
    say(cx, "%d", (int)call(cx, service, &add, 0, NULL));
    mx_service_release(cx, service);
}

/* More of each than a mapping apiece would allow. */
static void many_wait_at_once(MxContext *cx) {
    enum { COUNT = 70000 };
    static MxPromise *sleepers[COUNT];
    static MxService *services[COUNT];
    for (int index = 0; index < COUNT; index++) {
        sleepers[index] = mx_async(cx, frame_of(cx, &doze, 3600000, NULL));
        services[index] = spawn(cx);
    }
    mx_yield(cx);
    int64_t total = 0;
    for (int index = 0; index < COUNT; index++) {
        total += call(cx, services[index], &add, 1, NULL);
        mx_service_release(cx, services[index]);
        mx_promise_release(cx, sleepers[index]);
    }
    say(cx, "%d", (int)total);
}

static void descend(MxContext *cx, void *argument) {
    Frame *frame = argument, inner = {0, frame->number - 1, NULL};
    if (mx_stack_low(cx, 0) && mx_enter_slow(cx, 0)) {
        mx_grow(cx, 0, descend, frame);
    } else if (frame->number == 0) {
        mx_sleep(cx, 1);
    } else {
        descend(cx, &inner);
        frame->result = inner.result + 1;
    }
}

TASK(recurse) { descend(cx, frame); }

static MX_NOINLINE bool is_low_in_a_large_frame(MxContext *cx) {
    volatile char room[2048];
    room[0] = mx_stack_low(cx, 0);
    return room[0];
}

/* The frame that has failed the check is gone when the runtime is asked, as it is after a tail call. */
static MX_NOINLINE int depth_of_growth(MxContext *cx, int depth) {
    volatile int here = depth;
    for (int tries = 0; is_low_in_a_large_frame(cx); tries++) {
        if (mx_enter_slow(cx, 0)) return depth;
        CHECK(tries < 100);
    }
    return depth_of_growth(cx, depth + 1) + here - depth;
}

static void stacks_grow(MxContext *cx) {
    CHECK(depth_of_growth(cx, 0) > 0);
    MxService *service = spawn(cx);
    int in_coroutine = (int)finish(cx, mx_async(cx, frame_of(cx, &recurse, 500000, NULL)));
    say(cx, "%d %d", in_coroutine, (int)finish(cx, mx_ask(cx, service, frame_of(cx, &recurse, 500000, NULL))));
    mx_service_release(cx, service);
}

static void a_stack_overflows(MxContext *cx) { finish(cx, mx_async(cx, frame_of(cx, &recurse, -1, NULL))); }

TASK(announce) { say(cx, "%d", (int)frame->number); }

static void services_race(MxContext *cx) {
    for (int number = 0; number < 8; number++) {
        MxService *service = spawn(cx);
        mx_send(cx, service, frame_of(cx, &announce, number, NULL));
        mx_service_release(cx, service);
    }
}

TASK(forward) { mx_send(cx, frame->pointer, frame_of(cx, &add, 1, NULL)); }

static void a_send_races_a_call(MxContext *cx) {
    MxService *writer = spawn(cx), *cell = spawn(cx);
    mx_send(cx, writer, frame_of(cx, &forward, 0, cell));
    say(cx, "%d", (int)call(cx, cell, &add, 0, NULL));
    call(cx, writer, &add, 0, NULL);
    mx_service_release(cx, writer);
    mx_service_release(cx, cell);
}

static void an_hour_passes(MxContext *cx) {
    int64_t start = mx_clock_nanos(cx);
    mx_sleep(cx, 3600000);
    say(cx, "%d", (int)((mx_clock_nanos(cx) - start) / 1000000000));
}

const Scenario scheduling_scenarios[] = {
    {"messages keep their order", messages_keep_their_order},
    {"sleepers wake by deadline", sleepers_wake_by_deadline},
    {"a cancel ends a pause but no sleep", a_cancel_ends_a_pause_but_no_sleep},
    {"shutdown answers later messages", shutdown_answers_later_messages},
    {"services drain after main", services_drain_after_main},
    {"a busy service is preempted", a_busy_service_is_preempted},
    {"a loop changes workers", a_loop_changes_workers},
    {"a flood is held back", a_flood_is_held_back},
    {"a stalled receiver blocks nobody", a_stalled_receiver_blocks_nobody},
    {"many wait at once", many_wait_at_once},
    {"stacks grow", stacks_grow},
    {"a stack overflows", a_stack_overflows},
    {"services race", services_race},
    {"a send races a call", a_send_races_a_call},
    {"an hour passes", an_hour_passes},
    {NULL, NULL},
};
