#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#include "helpers.h"

/* Each level has a frame larger than a coroutine's whole stack. */
long deep(int levels) {
    volatile char frame[FRAME_BYTES];
    for (int at = 0; at < FRAME_BYTES; at += 512) frame[at] = 1;
    return (levels > 1 ? deep(levels - 1) : 0) + frame[0];
}

long deepElsewhere(int levels) { return deep(levels); }

bool fits(uint8_t small, unsigned large, bool strictly) { return strictly ? small < large : small <= large; }

static int gate[2];

int openGate(void) { return pipe(gate); }

int passGate(uint8_t value) { return (int)write(gate[1], &value, 1); }

/* Blocks until `passGate` is called. */
const char *awaitGate(const char *name, uint8_t *into) {
    static char text[64];
    if (read(gate[0], into, 1) != 1) return NULL;
    snprintf(text, sizeof text, "%s passed", name);
    errno = ERANGE;
    return text;
}
