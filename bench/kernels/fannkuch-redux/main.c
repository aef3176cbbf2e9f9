#include <stdbool.h>
#include <stdio.h>

static long count_flips(const long *order, long *scratch, long size) {
    for (long i = 0; i < size; i++) scratch[i] = order[i];
    long flips = 0;
    for (; scratch[0] != 0; flips++) {
        for (long low = 0, high = scratch[0]; low < high; low++, high--) {
            long held = scratch[low];
            scratch[low] = scratch[high];
            scratch[high] = held;
        }
    }
    return flips;
}

static bool step(long *order, long *turns, long size) {
    for (long last = 1; last < size; last++) {
        long first = order[0];
        for (long i = 0; i < last; i++) order[i] = order[i + 1];
        order[last] = first;
        if (++turns[last] <= last) return true;
        turns[last] = 0;
    }
    return false;
}

int main(void) {
    enum { SIZE = 10 };
    long order[SIZE], scratch[SIZE], turns[SIZE] = {0}, checksum = 0, sign = 1, most = 0;
    for (long i = 0; i < SIZE; i++) order[i] = i;
    do {
        long flips = count_flips(order, scratch, SIZE);
        most = flips > most ? flips : most;
        checksum += sign * flips;
        sign = -sign;
    } while (step(order, turns, SIZE));
    printf("%ld %ld\n", checksum, most);
}
