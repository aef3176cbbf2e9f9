/* A growing buffer with its own digit loop, which is faster than sprintf. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *bytes;
    size_t length, capacity;
} Buffer;

static inline void append(Buffer *buffer, const char *bytes, size_t length) {
    if (buffer->length + length > buffer->capacity) {
        buffer->capacity = 2 * (buffer->length + length);
        buffer->bytes = realloc(buffer->bytes, buffer->capacity);
    }
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
}

static void append_number(Buffer *buffer, unsigned long number) {
    char digits[20], *end = digits + sizeof digits, *start = end;
    do *--start = (char)('0' + number % 10);
    while (number /= 10);
    append(buffer, start, (size_t)(end - start));
}

int main(void) {
    size_t total = 0;
    for (unsigned long round = 0; round < 500; round++) {
        Buffer report = {0};
        for (unsigned long line = 0; line < 10000; line++) {
            append(&report, "item ", 5);
            append_number(&report, line);
            append(&report, " of round ", 10);
            append_number(&report, round);
            append(&report, ": ", 2);
            append_number(&report, line * round);
            append(&report, "\n", 1);
        }
        total += report.length;
        free(report.bytes);
    }
    printf("%zu\n", total);
}
