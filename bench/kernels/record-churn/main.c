#include <stdio.h>
#include <stdlib.h>

typedef struct {
    long x, y;
} Point;

typedef struct {
    Point *head, *tail;
} Segment;

static Point *new_point(long x, long y) {
    Point *point = malloc(sizeof *point);
    *point = (Point){x, y};
    return point;
}

static Segment *new_segment(long seed) {
    Segment *segment = malloc(sizeof *segment);
    *segment = (Segment){new_point(seed, seed + 1), new_point(seed * 2, seed * 3)};
    return segment;
}

int main(void) {
    static Segment *pool[4096];
    for (long seed = 0; seed < 4096; seed++) pool[seed] = new_segment(seed);
    long state = 1, total = 0;
    for (long turn = 0; turn < 10000000; turn++) {
        state = state * 48271 % 2147483647;
        Segment *old = pool[state & 4095];
        total += old->tail->y - old->head->x;
        pool[state & 4095] = new_segment(state);
        free(old->head);
        free(old->tail);
        free(old);
    }
    printf("%ld\n", total);
}
