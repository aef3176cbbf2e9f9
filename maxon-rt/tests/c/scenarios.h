/* Programs written straight against the runtime's header. One executable holds them all. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "maxon_rt.h"

typedef struct Scenario {
    const char *name;
    void (*run)(MxContext *cx);
} Scenario;

/* Each ends with an empty entry. */
extern const Scenario scheduling_scenarios[], exit_scenarios[], io_scenarios[];

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(2)))

/* The frame of every coroutine and message here. */
typedef struct Frame {
    int64_t result, number;
    void *pointer;
} Frame;

/* Defines the task type `name`, whose body follows and sees `cx`, `state` and `frame`. */
#define TASK(name)                                                                                         \
    static void name##_body(MxContext *cx, int64_t *state, Frame *frame);                                  \
    static void name##_run(MxContext *cx, void *state, void *frame) { name##_body(cx, state, frame); }     \
    static const MxTaskType name = {sizeof(Frame), name##_run, answer_stopped, NULL, #name, false};         \
    static void name##_body(MX_UNUSED MxContext *cx, MX_UNUSED int64_t *state, MX_UNUSED Frame *frame)

/* The result of a message that a stopped service never ran. */
#define STOPPED (-1)

void answer_stopped(MxContext *cx, void *frame);
MxString *string_of(MxContext *cx, const char *text);
void say(MxContext *cx, const char *format, ...);
Frame *frame_of(MxContext *cx, const MxTaskType *type, int64_t number, void *pointer);
/* A service whose state is one integer, at first 0. */
MxService *spawn(MxContext *cx);
int64_t call(MxContext *cx, MxService *service, const MxTaskType *type, int64_t number, void *pointer);
/* Awaits and releases a promise. */
int64_t finish(MxContext *cx, MxPromise *promise);
