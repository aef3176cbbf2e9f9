/* A merge sort with the comparison inlined, which is faster than qsort. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void sort(long *target, long *scratch, long count) {
    if (count <= 8) {
        for (long next = 1; next < count; next++) {
            long item = target[next], at = next;
            for (; at > 0 && item < target[at - 1]; at--) target[at] = target[at - 1];
            target[at] = item;
        }
        return;
    }
    long middle = count / 2, left = 0, right = middle;
    sort(scratch, target, middle);
    sort(scratch + middle, target + middle, count - middle);
    while (left < middle && right < count) {
        long takes_right = scratch[right] < scratch[left];
        *target++ = takes_right ? scratch[right] : scratch[left];
        right += takes_right;
        left += 1 - takes_right;
    }
    while (left < middle) *target++ = scratch[left++];
    while (right < count) *target++ = scratch[right++];
}

int main(void) {
    enum { COUNT = 2000000 };
    long *items = malloc(COUNT * sizeof *items), *scratch = malloc(COUNT * sizeof *items), state = 1, checksum = 0;
    for (long i = 0; i < COUNT; i++) items[i] = state = state * 48271 % 2147483647;
    memcpy(scratch, items, COUNT * sizeof *items);
    sort(items, scratch, COUNT);
    for (long i = 0; i < COUNT; i++) checksum = (checksum * 31 + items[i]) & 0xFFFFFFFF;
    printf("%ld\n", checksum);
    free(items);
    free(scratch);
}
