/* A C program that calls the Maxon library in `calc.maxon`, which says how to build both. */
#include <stdio.h>
#include <stdlib.h>

#include "calc.h"

static int fail(void) {
    fprintf(stderr, "calc: %s\n", calc_error());
    return 1;
}

int main(void) {
    long number;
    char *text;
    if (calc_start() != 0) return fail();

    if (calc_triple(14, &number) != 0) return fail();
    printf("%ld\n", number);

    if (calc_divide(1, 0, &number) != 0) printf("cannot divide: %s\n", calc_error());

    if (calc_summary("C", &text) != 0) return fail();
    puts(text);
    free(text);

    return calc_stop() != 0 ? fail() : 0;
}
