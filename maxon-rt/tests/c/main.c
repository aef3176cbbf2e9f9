/* Runs the scenario that the first argument names. */
#define _DEFAULT_SOURCE
#include <errno.h>
#include <stdarg.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

#include "scenarios.h"

static const MxSite here = {"scenario.maxon", 7, "main"};

void answer_stopped(MX_UNUSED MxContext *cx, void *frame) { ((Frame *)frame)->result = STOPPED; }

MxString *string_of(MxContext *cx, const char *text) {
    MxString *string = mx_string_new(cx, 0);
    mx_string_append_bytes(cx, string, text, (int64_t)strlen(text));
    return string;
}

void say(MxContext *cx, const char *format, ...) {
    char line[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    MxString *text = string_of(cx, line);
    mx_print(cx, text);
    mx_string_release(cx, text);
}

Frame *frame_of(MxContext *cx, const MxTaskType *type, int64_t number, void *pointer) {
    Frame *frame = mx_frame_new(cx, type);
    *frame = (Frame){0, number, pointer};
    return frame;
}

static void drop_counter(MxContext *cx, void *state) { mx_free(cx, state, sizeof(int64_t)); }

MxService *spawn(MxContext *cx) {
    static const MxServiceType counter = {"Counter", drop_counter};
    int64_t *state = mx_alloc(cx, sizeof(int64_t));
    *state = 0;
    return mx_spawn(cx, &counter, state);
}

int64_t call(MxContext *cx, MxService *service, const MxTaskType *type, int64_t number, void *pointer) {
    Frame frame = {0, number, pointer};
    mx_call(cx, service, type, &frame, &here);
    return frame.result;
}

int64_t finish(MxContext *cx, MxPromise *promise) {
    Frame *frame = mx_await(cx, promise, &here);
    int64_t result = frame->result;
    mx_frame_free(cx, frame);
    mx_promise_release(cx, promise);
    return result;
}

/* Makes `io_uring_setup` fail in this process, as a container's default filter does. */
static void refuse_io_uring(void) {
#ifdef __linux__
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
#endif
}

static const Scenario *chosen;

static int64_t run_chosen(MxContext *cx) {
    chosen->run(cx);
    return 0;
}

int main(int argc, char **argv) {
    static MxProgram program = {.abi_version = MX_ABI_VERSION, .main = run_chosen, .spawns = true};
    const Scenario *tables[] = {scheduling_scenarios, exit_scenarios, io_scenarios};
    CHECK(argc == 2);
    for (size_t table = 0; table < sizeof tables / sizeof *tables; table++)
        for (const Scenario *scenario = tables[table]; scenario->name != NULL; scenario++)
            if (strcmp(scenario->name, argv[1]) == 0) chosen = scenario;
    CHECK(chosen != NULL);
    if (getenv("REFUSE_IO_URING")) refuse_io_uring();
    if (getenv("OTHER_ABI")) program.abi_version++;
    program.reactor = getenv("BUILT_FOR_REACTOR");
    alarm(60);
    return mx_main(argc, argv, &program);
}
