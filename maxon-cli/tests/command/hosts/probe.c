/* Calls `probe.maxon`. It is C, and C++ too. With an argument, it has the library die in that way. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe.h"

#define CHECK(fact) ((fact) ? (void)0 : (printf("line %d: %s: %s\n", __LINE__, #fact, probe_error()), exit(1)))
#define FAILS(call, reason) CHECK((call) == 1 && strstr(probe_error(), reason) != NULL)
#define GIVES(call, expected) (CHECK((call) == 0 && strcmp(text, expected) == 0), free(text))

static long number;
static int small;
static char *text;

static void values(void) {
    const uint8_t bytes[] = {1, 0, 200};
    uint8_t byte;
    double real;
    bool truth;
    void *pointer;
    CHECK(probe_triple(-5000000000, &number) == 0 && number == -15000000000);
    GIVES(probe_mix(-1, 4000000000u, 5000000000u, 255, 0.5, true, &text), "-1 4000000000 5000000000 255 0.5 true");
    CHECK(probe_half(3, &real) == 0 && real == 1.5);
    CHECK(probe_isEmpty(NULL, &truth) == 0 && truth && probe_isEmpty("a", &truth) == 0 && !truth);
    CHECK(probe_last(bytes, 3, &byte) == 0 && byte == 200 && probe_last(NULL, 0, &byte) == 0 && byte == 0);
    CHECK(probe_same(&real, &pointer) == 0 && pointer == &real);
    CHECK(probe_digit(1, NULL) == 0);
    FAILS(probe_mix(0, 0, SIZE_MAX, 0, 0, false, &text), "argument 3 is 2^63 or more");
    FAILS(probe_last(NULL, 1, &byte), "argument 1 is NULL");
}

static void failures(void) {
    FAILS(probe_complain("why"), "Trouble.grave");
    CHECK(probe_startNap(1) == 0 && strcmp(probe_error(), "") == 0);
    FAILS(probe_digit(10, &text), "panic at probe.maxon:");
    CHECK(probe_finishNap(&small) == 0 && small == 7);

    FAILS(probe_failInCoroutine(&small), "the nap failed");
    FAILS(probe_finishNap(&small), "ended by an earlier panic");
    GIVES(probe_digit(9, &text), "held 9 9");
    CHECK(probe_callBack(&small) == 0 && small == 1);
}

static void *count_often(void *fails) {
    for (int step = 0; step < 200; step++) {
        CHECK(probe_count(NULL) == 0);
        if (fails != NULL) CHECK(probe_complain("") == 1);
        CHECK(strcmp(probe_error(), fails != NULL ? "Trouble.grave" : "") == 0);
    }
    return NULL;
}

static void threads(void) {
    pthread_t callers[4];
    for (int at = 0; at < 4; at++) CHECK(pthread_create(&callers[at], NULL, count_often, at % 2 ? callers : NULL) == 0);
    for (int at = 0; at < 4; at++) pthread_join(callers[at], NULL);
    CHECK(probe_count(&number) == 0 && number == 801);
}

static void between_calls(void) {
    remove("signal");
    CHECK(probe_signalLater() == 0);
    for (int look = 0; look < 6000 && access("signal", F_OK) != 0; look++) usleep(10000);
    CHECK(access("signal", F_OK) == 0);
}

static void signals(void) {
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGCHLD};
    sigset_t awaited;
    GIVES(probe_blockedInChild(&text), "SigBlk:\t0000000000000000\n");
    for (size_t at = 0; at < sizeof numbers / sizeof *numbers; at++) CHECK(signal(numbers[at], SIG_DFL) == SIG_DFL);
    /* A thread of the library that did not block it would be given it, and the process would end. */
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &awaited, NULL);
    CHECK(kill(getpid(), SIGTERM) == 0 && sigwait(&awaited, &small) == 0);
}

int main(int argc, char **argv) {
    for (int at = 1; at < 32; at++) signal(at, SIG_DFL);
    FAILS(probe_triple(1, &number), "not been started");
    CHECK(probe_start() == 0);
    if (argc > 1) {
        CHECK(probe_die(argv[1], &number) == 1 && probe_triple(1, &number) == 1);
        CHECK(probe_stop() == 1 && probe_start() == 1);
        puts(probe_error());
        return 0;
    }
    values();
    failures();
    threads();
    between_calls();
    signals();

    CHECK(probe_remember("a", NULL) == 0 && probe_start() == 0 && probe_stop() == 0);
    GIVES(probe_remember("b", &text), "a b");
    /* This also finds whatever the panics have leaked. */
    CHECK(probe_stop() == 0);
    FAILS(probe_stop(), "not been started");
    CHECK(probe_start() == 0 && probe_count(&number) == 0 && number == 1);
    GIVES(probe_remember("c", &text), "c");
    between_calls();
    CHECK(probe_stop() == 0);
    puts("ok");
    return 0;
}
