/* ---- Memory -------------------------------------------------------------------------------- */

/* `size` uninitialised bytes (at least 1), aligned to 8. Ends the program if memory has run out. */
MX_INLINE void *mx_alloc(MxContext *cx, size_t size) {
    if (size <= MX_SMALL_MAX) {
        MxBin *bin = &cx->heap->bins[(size + 7) / 8];
        MxBlock *block = bin->head;
        if (MX_LIKELY(block != NULL)) {
            bin->head = block->next;
            bin->room++;
            return block;
        }
    }
    return mx_alloc_slow(cx, size);
}

/* Frees a block, on any worker. `size` is the one it was allocated with. */
MX_INLINE void mx_free(MxContext *cx, void *block, size_t size) {
#ifdef __clang__
    /* The block's next use may store another type, past which clang would let earlier reads drift. */
    __asm__ volatile("" ::: "memory");
#endif
    if (size <= MX_SMALL_MAX) {
        MxBin *bin = &cx->heap->bins[(size + 7) / 8];
        if (MX_LIKELY(bin->room != 0)) {
            ((MxBlock *)block)->next = bin->head;
            bin->head = (MxBlock *)block;
            bin->room--;
            return;
        }
    }
    mx_free_slow(cx, block, size);
}

/* ---- Counts -------------------------------------------------------------------------------- */

/* Adds an owner. `object` is not NULL. */
MX_INLINE void mx_retain(void *object) {
    int64_t count = *(int64_t *)object;
    if (MX_LIKELY(count > 0)) *(int64_t *)object = count + 1;
    else if (count != MX_IMMORTAL) mx_retain_shared(object);
}

/* Removes an owner. True if it was the last: the caller then destroys the object. Not NULL. */
MX_INLINE bool mx_release(void *object) {
    int64_t count = *(int64_t *)object;
    if (count == 1) return true;
    if (MX_LIKELY(count > 0)) {
        *(int64_t *)object = count - 1;
        return false;
    }
    return count != MX_IMMORTAL && mx_release_shared(object);
}

/* ---- Arrays -------------------------------------------------------------------------------- */

/* An empty array with no capacity. */
MX_INLINE MxArray *mx_array_new(MxContext *cx) {
    MxArray *array = (MxArray *)mx_alloc(cx, sizeof(MxArray));
    array->count = 1;
    array->length = 0;
    array->capacity = 0;
    array->data = (struct MxElements *)(void *)cx;
    return array;
}

/* Frees the buffer and the record, once the elements have been released. */
MX_INLINE void mx_array_free(MxContext *cx, MxArray *array, size_t size) {
    if (array->capacity > 0) mx_free(cx, array->data, (size_t)array->capacity * size);
    mx_free(cx, array, sizeof(MxArray));
}

/* ---- Strings and characters ---------------------------------------------------------------- */

/* Removes an owner and frees the string if it was the last. */
MX_INLINE void mx_string_release(MxContext *cx, MxString *string) {
    if (mx_release(string)) mx_string_destroy(cx, string);
}

/* The first eight bytes, the earliest lowest, with zeros for any that are missing. Most strings are told apart by
 * these, and reading them needs no branch on the length, which would often be mispredicted. */
MX_INLINE int64_t mx_string_front(MxContext *cx, MxString *string) {
    static const uint64_t masks[] = {0, 0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, UINT64_MAX >> 8, UINT64_MAX};
    uint64_t word;
    if (MX_UNLIKELY(string->capacity == MX_NO_WORD)) return mx_string_front_slow(cx, string->bytes, string->length);
    mx_memcpy(&word, string->bytes, 8);
    return (int64_t)(word & masks[string->length < 8 ? string->length : 8]);
}

/* Not forced inline: a long `match` would repeat all of it in every arm. */
static inline bool mx_string_equals(MxContext *cx, MxString *a, MxString *b) {
    size_t length = (size_t)a->length;
    if ((a->length != b->length) | (mx_string_front(cx, a) != mx_string_front(cx, b))) return false;
    if (length <= 8) return true;
    if (length <= 16) return mx_memcmp(a->bytes + length - 8, b->bytes + length - 8, 8) == 0;
    return mx_memcmp(a->bytes + 8, b->bytes + 8, length - 8) == 0;
}

/* A word with its bytes in the opposite order. */
MX_INLINE uint64_t mx_reversed(uint64_t word) {
#if MX_GNU
    return __builtin_bswap64(word);
#else
    uint64_t reversed = 0;
    for (int shift = 0; shift < 64; shift += 8) reversed = reversed << 8 | (word >> shift & 255);
    return reversed;
#endif
}

/* Below, at or above 0, by bytes. Where the first words are equal and one string ends there, the lengths decide. */
static inline int64_t mx_string_compare(MxContext *cx, MxString *a, MxString *b) {
    uint64_t x = mx_reversed((uint64_t)mx_string_front(cx, a)), y = mx_reversed((uint64_t)mx_string_front(cx, b));
    int64_t shorter = a->length < b->length ? a->length : b->length;
    if (MX_UNLIKELY(((x ^ y) | (shorter <= 8)) == 0)) return mx_string_compare_slow(cx, a, b);
    return 2 * ((x > y) - (x < y)) + (a->length > b->length) - (a->length < b->length);
}

/* The first match that starts at or after `from`, or -1. */
MX_INLINE int64_t mx_string_find(MxContext *cx, MxString *string, MxString *needle, int64_t from) {
    if (needle->length != 1 || (uint64_t)from > (uint64_t)string->length) return mx_string_find_slow(cx, string, needle, from);
    const uint8_t *found = (const uint8_t *)mx_memchr(string->bytes + from, needle->bytes[0], (size_t)(string->length - from));
    return found == NULL ? -1 : found - string->bytes;
}

/* Whether `needle` lies at `offset`. False, not a fault, if it would lie outside the string. */
MX_INLINE bool mx_string_matches_at(MxContext *cx, MxString *string, MxString *needle, int64_t offset) {
    (void)cx;
    if (offset < 0 || offset > string->length - needle->length) return false;
    return mx_memcmp(string->bytes + offset, needle->bytes, (size_t)needle->length) == 0;
}

/* `bytes` does not point into `string`. */
MX_INLINE void mx_string_append_bytes(MxContext *cx, MxString *string, const char *bytes, int64_t length) {
    int64_t total = string->length + length;
    if (MX_UNLIKELY(total > string->capacity)) mx_string_reserve(cx, string, total);
    uint8_t *end = string->bytes + string->length;
    string->length = total;
    mx_memcpy(end, bytes, (size_t)length);
}

MX_INLINE void mx_string_append_byte(MxContext *cx, MxString *string, int64_t byte) {
    char text = (char)byte;
    mx_string_append_bytes(cx, string, &text, 1);
}

MX_INLINE void mx_string_append_character(MxContext *cx, MxString *string, MxString *character) {
    if (MX_LIKELY(character->length == 1)) mx_string_append_byte(cx, string, character->bytes[0]);
    else mx_string_append(cx, string, character);
}

/* For the library, to say which way a test mostly goes. */
MX_INLINE bool mx_usually(MxContext *cx, bool condition) {
    (void)cx;
    return MX_LIKELY(condition);
}

/* An offset up to which each byte from `offset` on is known to be a cluster. It looks ahead only if that may pay. */
MX_INLINE int64_t mx_plain_until(MxContext *cx, MxString *string, int64_t offset) {
    uint64_t words[2];
    if (string->length - offset < 24) return offset;
    mx_memcpy(words, string->bytes + offset, 16);
    return ((words[0] | words[1]) & 0x8080808080808080) != 0 ? offset : offset + mx_plain_length(cx, string, offset);
}

/* The end of the cluster that starts at `offset`, which is below the length. */
MX_INLINE int64_t mx_grapheme_after(MxContext *cx, MxString *string, int64_t offset) {
    if (MX_UNLIKELY(offset + 1 >= string->length)) return offset + 1;
    uint8_t byte = string->bytes[offset];
    if (MX_LIKELY((byte | string->bytes[offset + 1]) < 128 && byte != '\r')) return offset + 1;
    return mx_grapheme_after_slow(cx, string, offset);
}

/* The start of the cluster that ends at `offset`, which is above 0. */
MX_INLINE int64_t mx_grapheme_before(MxContext *cx, MxString *string, int64_t offset) {
    if (MX_UNLIKELY(offset == 1)) return 0;
    uint8_t earlier = string->bytes[offset - 2];
    if (MX_LIKELY((earlier | string->bytes[offset - 1]) < 128 && earlier != '\r')) return offset - 1;
    return mx_grapheme_before_slow(cx, string, offset);
}

/* The Character made of the bytes from `start` up to `end`. Immortal if it is one ASCII byte. */
MX_INLINE MxString *mx_character_from_range(MxContext *cx, MxString *string, int64_t start, int64_t end) {
    if (MX_LIKELY(end - start == 1 && string->bytes[start] < 128)) return &mx_ascii_characters[string->bytes[start]];
    return mx_string_slice(cx, string, start, end);
}

/* The Character of one codepoint. Immortal for ASCII. */
MX_INLINE MxString *mx_character_from_codepoint(MxContext *cx, int64_t codepoint) {
    return MX_LIKELY((uint64_t)codepoint < 128) ? &mx_ascii_characters[codepoint] : mx_character_from_codepoint_slow(cx, codepoint);
}

/* The codepoint that starts at `offset`, which is below the length. The call is not given the string's address, so a
 * loop's view of each character can stay in registers. */
MX_INLINE int64_t mx_string_codepoint_at(MxContext *cx, MxString *string, int64_t offset) {
    uint8_t *first = string->bytes + offset;
    return MX_LIKELY(*first < 128) ? *first : mx_string_codepoint_at_slow(cx, first, string->length - offset);
}

/* ---- Hashing ------------------------------------------------------------------------------- */

MX_INLINE int64_t mx_hash_seed(MxContext *cx) {
    (void)cx;
    return (int64_t)mx_hash_seed_value;
}

/* ---- OS resources -------------------------------------------------------------------------- */

/* Closes and frees a resource whose last owner has gone. */
MX_INLINE void mx_resource_destroy(MxContext *cx, MxResource *resource) { resource->destroy(cx, resource); }

/* ---- Stack growth and preemption ----------------------------------------------------------- */

MX_INLINE uintptr_t mx_stack_pointer(void) {
    uintptr_t pointer;
#if MX_GNU && defined(__x86_64__)
    __asm__ volatile("movq %%rsp, %0" : "=r"(pointer));
#elif MX_GNU && defined(__aarch64__)
    __asm__ volatile("mov %0, sp" : "=r"(pointer));
#elif MX_GNU
    pointer = (uintptr_t)__builtin_frame_address(0);
#else
    pointer = (uintptr_t)&pointer;
#endif
    return pointer;
}

/* True if fewer than `need` bytes may be left, or if preemption is due. Use:
 *
 *     if (mx_stack_low(cx, need) && mx_enter_slow(cx, need)) {
 *         struct f_frame frame = {arguments};
 *         mx_grow(cx, need, f_thunk, &frame);
 *         return frame.result;
 *     }
 */
MX_INLINE bool mx_stack_low(MxContext *cx, size_t need) {
    if (need > MX_STACK_GUARANTEE) return MX_UNLIKELY(mx_stack_pointer() - (need - MX_STACK_GUARANTEE) < cx->stack_limit);
#if MX_GNU && defined(__x86_64__) && defined(__GCC_ASM_FLAG_OUTPUTS__)
    bool low;
    __asm__ volatile("cmpq %1, %%rsp" : "=@ccb"(low) : "m"(cx->stack_limit));
    return MX_UNLIKELY(low);
#else
    return MX_UNLIKELY(mx_stack_pointer() < cx->stack_limit);
#endif
}

/* For the back edges of loops, in programs that spawn. Waits. */
MX_INLINE void mx_poll(MxContext *cx) {
#if MX_GNU && defined(__x86_64__) && defined(__GCC_ASM_FLAG_OUTPUTS__)
    bool due;
    __asm__ volatile("testb $1, %1" : "=@ccne"(due) : "m"(cx->stack_limit));
#else
    bool due = (cx->stack_limit & 1) != 0;
#endif
    if (MX_UNLIKELY(due)) cx->heap = mx_preempt(cx);
}

/* ---- Tasks and promises -------------------------------------------------------------------- */

MX_INLINE void mx_promise_release(MxContext *cx, MxPromise *promise) {
    if (promise != NULL && mx_release(promise)) mx_promise_destroy(cx, promise);
}

/* ---- Services ------------------------------------------------------------------------------ */

MX_INLINE void mx_service_retain(MxContext *cx, MxService *service) {
    (void)cx;
    mx_retain_shared(service);
}

MX_INLINE void mx_service_release(MxContext *cx, MxService *service) {
    if (service != NULL && mx_release_shared(service)) mx_service_destroy(cx, service);
}

/* ---- The ownership walk -------------------------------------------------------------------- */

/* True if a root with no counted children may be moved without a walk. */
MX_INLINE bool mx_leaf_move(void *object) { return *(uint64_t *)object <= 1; }

/* True if a root with no counted children may be lent without a walk; it is then frozen. */
MX_INLINE bool mx_leaf_lend(void *object) {
    int64_t count = *(int64_t *)object;
    if (count == 1) *(int64_t *)object = -1;
    return count <= 1;
}

/* Whether an object has been lent, or belongs to a module-level `let` that services share. */
MX_INLINE bool mx_is_frozen(void *object) { return MX_UNLIKELY(*(int64_t *)object < 0); }

/* ---- Time and scheduling ------------------------------------------------------------------- */

/* Does nothing, but counts as a wait. */
MX_INLINE void mx_parallel_boundary(MxContext *cx) { (void)cx; }

/* ---- The program --------------------------------------------------------------------------- */

#if defined(__SANITIZE_ADDRESS__)
#define MX_SYSTEM_HEAP true
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define MX_SYSTEM_HEAP true
#endif
#endif
#ifndef MX_SYSTEM_HEAP
#define MX_SYSTEM_HEAP false
#endif

/* Runs the program to its end, leak check included, and exits. Call it once, from C's `main`. */
MX_INLINE int mx_main(int argc, char **argv, const MxProgram *program) {
    return mx_start(argc, argv, program, MX_SYSTEM_HEAP);
}
