#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum { SIZE = 1800 };

static double entry(long row, long column) { return 1.0 / (double)((row + column) * (row + column + 1) / 2 + row + 1); }

static void multiply(double *product, const double *vector, bool transposed) {
    for (long i = 0; i < SIZE; i++) {
        double sum = 0;
        for (long j = 0; j < SIZE; j++) sum += (transposed ? entry(j, i) : entry(i, j)) * vector[j];
        product[i] = sum;
    }
}

static double dot(const double *left, const double *right) {
    double sum = 0;
    for (long i = 0; i < SIZE; i++) sum += left[i] * right[i];
    return sum;
}

int main(void) {
    static double u[SIZE], v[SIZE], between[SIZE];
    for (long i = 0; i < SIZE; i++) u[i] = 1;
    for (int round = 0; round < 10; round++) {
        multiply(between, u, false);
        multiply(v, between, true);
        multiply(between, v, false);
        multiply(u, between, true);
    }
    printf("%.9f\n", sqrt(dot(u, v) / dot(v, v)));
}
