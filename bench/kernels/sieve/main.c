#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static long count_primes(long limit) {
    bool *composite = calloc(limit, sizeof *composite);
    long primes = 0;
    for (long n = 2; n < limit; n++) {
        if (composite[n]) continue;
        primes++;
        for (long multiple = n * n; multiple < limit; multiple += n) composite[multiple] = true;
    }
    free(composite);
    return primes;
}

int main(void) {
    long total = 0;
    for (long round = 0; round < 60; round++) total += count_primes(1000000 + round);
    printf("%ld\n", total);
}
