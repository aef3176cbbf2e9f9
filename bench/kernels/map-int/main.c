/* C has no map, so this is the usual one: open addressing with linear probing. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    long key, value;
    bool used;
} Slot;

typedef struct {
    Slot *slots;
    size_t size, count;
} Map;

static Slot *find(const Map *map, long key) {
    unsigned long hash = (unsigned long)key * 0x9E3779B97F4A7C15ul;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93ul;
    size_t at = (hash >> 32) & (map->size - 1);
    while (map->slots[at].used && map->slots[at].key != key) at = (at + 1) & (map->size - 1);
    return &map->slots[at];
}

static void upsert(Map *map, long key, long value) {
    if (map->count * 4 >= map->size * 3) {
        Map larger = {calloc(map->size * 2, sizeof(Slot)), map->size * 2, map->count};
        for (size_t at = 0; at < map->size; at++) {
            if (map->slots[at].used) *find(&larger, map->slots[at].key) = map->slots[at];
        }
        free(map->slots);
        *map = larger;
    }
    Slot *slot = find(map, key);
    map->count += !slot->used;
    *slot = (Slot){key, value, true};
}

int main(void) {
    Map counts = {calloc(16, sizeof(Slot)), 16, 0};
    long state = 1, repeats = 0;
    for (long draw = 0; draw < 10000000; draw++) {
        state = state * 48271 % 2147483647;
        long key = state % 100000, seen = find(&counts, key)->value;
        upsert(&counts, key, seen + 1);
        repeats += seen;
    }
    printf("%zu %ld\n", counts.count, repeats);
    free(counts.slots);
}
