/* C has no map, so this is the usual one: open addressing with linear probing, FNV-1a and stored hashes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *key;
    unsigned long hash;
    long value;
} Slot;

typedef struct {
    Slot *slots;
    size_t size, count;
} Map;

static unsigned long hash_of(const char *key) {
    unsigned long hash = 0xCBF29CE484222325ul;
    for (; *key; key++) hash = (hash ^ (unsigned char)*key) * 0x100000001B3ul;
    return hash ^ hash >> 32;
}

static Slot *find(const Map *map, const char *key, unsigned long hash) {
    for (size_t at = hash;; at++) {
        Slot *slot = &map->slots[at & (map->size - 1)];
        if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0)) return slot;
    }
}

static void upsert(Map *map, const char *key, long value) {
    if (map->count * 4 >= map->size * 3) {
        Map larger = {calloc(map->size * 2, sizeof(Slot)), map->size * 2, map->count};
        for (Slot *slot = map->slots; slot < map->slots + map->size; slot++) {
            if (slot->key) *find(&larger, slot->key, slot->hash) = *slot;
        }
        free(map->slots);
        *map = larger;
    }
    unsigned long hash = hash_of(key);
    Slot *slot = find(map, key, hash);
    if (!slot->key) {
        *slot = (Slot){strdup(key), hash, 0};
        map->count++;
    }
    slot->value = value;
}

int main(void) {
    enum { WORDS = 20000 };
    static char words[WORDS][24];
    for (long number = 0; number < WORDS; number++) sprintf(words[number], "word-%ld", number * 7919);
    Map counts = {calloc(16, sizeof(Slot)), 16, 0};
    long state = 1, repeats = 0;
    for (long draw = 0; draw < 5000000; draw++) {
        state = state * 48271 % 2147483647;
        const char *word = words[state % WORDS];
        long seen = find(&counts, word, hash_of(word))->value;
        upsert(&counts, word, seen + 1);
        repeats += seen;
    }
    printf("%zu %ld\n", counts.count, repeats);
}
