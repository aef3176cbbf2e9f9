/* The operations that the C of a Maxon program is written in. */
#ifndef MAXON_PRELUDE_H
#define MAXON_PRELUDE_H

#include "maxon_rt.h"

/* A Maxon program may compare a value with itself, or with a constant that it can never have. */
#if MX_GNU
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#endif

/* gcc knows the size of a literal, but does not always see the test that keeps a read within it. */
#if MX_GNU && __GNUC__ >= 11
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wstringop-overread"
#endif

/* ---- Values -------------------------------------------------------------------------------- */

/* Where `int64_t` is `long`, a store to a field or an element cannot alias a count or a length. */
typedef long long MxInt;
typedef unsigned long long MxUint;
typedef char MxUnit;

/* A function value. A closure's captures follow this head: their values if it owns them, and otherwise their
 * addresses. Only a closure that owns them has a count and can be dropped; any other is immortal. */
typedef void (*MxCode)(void);
typedef struct MxClosure {
    int64_t count;
    MxCode code;
    void (*drop)(MxContext *cx, const struct MxClosure *closure);
    void (*trace)(void *closure, MxWalk *walk); /* NULL unless the walk may meet it in a leftover */
} MxClosure;

/* A value held at an interface type. The tag 0 is no value. */
typedef struct MxDynamic {
    MxInt tag;
    union {
        MxInt integer;
        double real;
#if UINTPTR_MAX == UINT32_MAX
        /* An initialiser zeroes the other half, which `mx_same_dynamic` compares too. */
        struct {
            void *pointer;
            uint32_t unused;
        };
#else
        void *pointer;
#endif
    } as;
} MxDynamic;

#define MX_NO_DYNAMIC ((MxDynamic){0, {0}})

MX_INLINE bool mx_same_dynamic(MxDynamic a, MxDynamic b) { return a.tag == b.tag && a.as.integer == b.as.integer; }

/* After a recursive call: keeps it a call, so that endless recursion overflows the stack. */
#if MX_GNU
#define MX_KEEP_FRAME() __asm__ volatile("")
#else
#define MX_KEEP_FRAME() ((void)0)
#endif

/* Keeps a line in the counts of `maxon test --coverage`. */
MX_INLINE void mx_line_reached(MxContext *cx) { (void)cx; }

/* ---- Integers, which wrap ------------------------------------------------------------------ */

#define mx_add(a, b) ((MxInt)((MxUint)(a) + (MxUint)(b)))
#define mx_sub(a, b) ((MxInt)((MxUint)(a) - (MxUint)(b)))
#define mx_mul(a, b) ((MxInt)((MxUint)(a) * (MxUint)(b)))
#define mx_outside(value, low, high) MX_UNLIKELY((MxUint)(value) - (MxUint)(low) > (MxUint)(high) - (MxUint)(low))

/* The divisor is never zero. */
MX_INLINE MxInt mx_div(MxContext *cx, MxInt a, MxInt b, const MxSite *site) {
    if (MX_UNLIKELY(b == -1 && a == INT64_MIN)) mx_panic_overflow(cx, site);
    return a / b;
}
MX_INLINE MxInt mx_div_or_raise(MxContext *cx, MxInt a, MxInt b, const MxSite *site, bool *raised) {
    if (MX_LIKELY(b != -1 || a != INT64_MIN)) return a / b;
    mx_raise_overflow(cx, site);
    *raised = true;
    return 0;
}
MX_INLINE MxInt mx_rem(MxInt a, MxInt b) { return MX_UNLIKELY(b == -1) ? 0 : a % b; }
MX_INLINE MxInt mx_div_unsigned(MxInt a, MxInt b) { return (MxInt)((MxUint)a / (MxUint)b); }
MX_INLINE MxInt mx_rem_unsigned(MxInt a, MxInt b) { return (MxInt)((MxUint)a % (MxUint)b); }

MX_INLINE MxInt mx_compare_integers(MxInt a, MxInt b) { return (a > b) + (a >= b); }

MX_INLINE MxInt mx_shl(MxInt a, MxInt n) { return (MxUint)n < 64 ? (MxInt)((MxUint)a << n) : 0; }
MX_INLINE MxInt mx_shr(MxInt a, MxInt n) { return a >> ((MxUint)n < 64 ? n : 63); }
MX_INLINE MxInt mx_shr_unsigned(MxInt a, MxInt n) { return (MxUint)n < 64 ? (MxInt)((MxUint)a >> n) : 0; }

MX_INLINE MxInt mx_trailing_zeros(MxInt a) {
    if (a == 0) return 64;
#if MX_GNU
    return __builtin_ctzll((MxUint)a);
#else
    MxInt count = 0;
    while ((((MxUint)a >> count) & 1) == 0) count++;
    return count;
#endif
}

/* The two halves of the 128-bit product, xor-ed. */
MX_INLINE MxInt mx_mix(MxInt a, MxInt b) {
#ifdef __SIZEOF_INT128__
    __extension__ unsigned __int128 product = (unsigned __int128)(MxUint)a * (MxUint)b;
    return (MxInt)((MxUint)product ^ (MxUint)(product >> 64));
#else
    MxUint a_low = (uint32_t)a, a_high = (MxUint)a >> 32, b_low = (uint32_t)b, b_high = (MxUint)b >> 32;
    MxUint first = a_high * b_low + (a_low * b_low >> 32), second = a_low * b_high + (uint32_t)first;
    return (MxInt)((MxUint)a * (MxUint)b ^ (a_high * b_high + (first >> 32) + (second >> 32)));
#endif
}

/* ---- Floats -------------------------------------------------------------------------------- */

/* Declared here because <math.h> takes many names that a program may want. */
double fabs(double), sqrt(double), floor(double), ceil(double), rint(double);
double sin(double), cos(double), tan(double), atan(double), atan2(double, double);
double exp(double), log(double), log2(double), log10(double), pow(double, double);

typedef union MxFloatBits {
    double real;
    MxInt bits;
} MxFloatBits;

MX_INLINE MxInt mx_float_bits(double a) { return (MxFloatBits){.real = a}.bits; }
MX_INLINE double mx_float_from_bits(MxInt a) { return (MxFloatBits){.bits = a}.real; }
MX_INLINE MxInt mx_compare_floats(double a, double b) { return (a > b) + (a >= b); }
MX_INLINE double mx_min(double a, double b) { return a < b ? a : b; }
MX_INLINE double mx_max(double a, double b) { return a > b ? a : b; }

/* Saturates, and gives 0 for NaN. */
MX_INLINE MxInt mx_trunc(double a) {
    if (MX_LIKELY(fabs(a) < 9223372036854775808.0)) return (MxInt)a;
    return a > 0 ? INT64_MAX : a < 0 ? INT64_MIN : 0;
}

/* ---- Text ---------------------------------------------------------------------------------- */

MX_INLINE bool mx_string_is(const MxString *text, const MxString *literal) {
    return text->length == literal->length && mx_memcmp(text->bytes, literal->bytes, (size_t)literal->length) == 0;
}

/* A character has at least one byte. With its length that mostly decides, in one comparison. */
MX_INLINE bool mx_character_is(const MxString *character, const MxString *literal) {
    return character->length * 256 + character->bytes[0] == literal->length * 256 + literal->bytes[0] &&
           mx_memcmp(character->bytes + 1, literal->bytes + 1, (size_t)literal->length - 1) == 0;
}

/* Whether `part` is neither `string` nor a view of it. */
MX_INLINE bool mx_lies_apart(const MxString *part, const MxString *string) {
    return (uintptr_t)part->bytes - (uintptr_t)string->bytes > (uintptr_t)string->length;
}

/* A string to append to that starts with the text of `old`, which is about to lose a count. */
MX_INLINE MxString *mx_continue(MxContext *cx, MxString *old, bool may_grow, MxInt room) {
    if (may_grow && old->count == 1) {
        old->count = 2;
        return old;
    }
    MxString *string = mx_string_new(cx, room);
    mx_string_append(cx, string, old);
    return string;
}

/* Appends `part`. If that is `string` itself, only its first `before` bytes count. */
MX_INLINE void mx_append_as_before(MxContext *cx, MxString *string, MxString *part, MxInt before) {
    mx_string_append_range(cx, string, part, 0, part == string ? before : part->length);
}

/* Equal ASCII characters are nearly always one object. */
MX_INLINE bool mx_character_equals(MxContext *cx, MxString *a, MxString *b) { return a == b || mx_string_equals(cx, a, b); }

/* Makes `view` a part of `source`, for reading. It counts as immortal, but has a capacity, so a clone copies it. That
 * is MX_NO_WORD if fewer than eight bytes can be read at its start. */
MX_INLINE MxString *mx_view(MxString *view, const MxString *source, MxInt start, MxInt end) {
    view->count = MX_IMMORTAL;
    view->length = end - start;
    view->capacity = start + 8 <= (source->length > source->capacity ? source->length : source->capacity) ? 8 : MX_NO_WORD;
    view->bytes = source->bytes + start;
    return view;
}

/* ---- Arrays. Only `mx_has` checks an index, and nothing steps a count. -------------------- */

#define mx_has(array, index) MX_LIKELY((MxUint)(index) < (MxUint)(array)->length)
#define mx_at(T, array, index) (((T *)(array)->data)[index])

/* The head of an array that is only read, and whose elements lie in a C array. */
#define MX_TABLE(elements, count) {MX_IMMORTAL, (count), (count), (struct MxElements *)(void *)(elements)}

/* A small object may straddle two lines of the cache. */
#if MX_GNU
#define mx_prefetch(object) (__builtin_prefetch(object), __builtin_prefetch((const void *)((uintptr_t)(object) + 39)))
#else
#define mx_prefetch(object) ((void)(object))
#endif

/* Adds `count` uninitialised elements, and returns the first. */
MX_INLINE void *mx_array_extend(MxContext *cx, MxArray *array, MxInt count, size_t size) {
    int64_t length = array->length;
    if (MX_UNLIKELY(count > array->capacity - length)) {
        mx_array_grow(cx, array, count > INT64_MAX - length ? INT64_MAX : length + count, size);
    }
    array->length = length + count;
    return (char *)array->data + (size_t)length * size;
}

#define mx_push(cx, T, array, value) (*(T *)mx_array_extend(cx, array, 1, sizeof(T)) = (value))
#define mx_pop(T, array) mx_at(T, array, --(array)->length)

/* An array of `length` uninitialised elements. */
MX_INLINE MxArray *mx_array_with(MxContext *cx, MxInt length, size_t size) {
    MxArray *array = mx_array_new(cx);
    if (length > 0) mx_array_reserve(cx, array, length, size);
    array->length = length;
    return array;
}

MX_INLINE MxArray *mx_array_from(MxContext *cx, const void *elements, MxInt length, size_t size) {
    MxArray *array = mx_array_with(cx, length, size);
    mx_memcpy(array->data, elements, (size_t)length * size);
    return array;
}

/* Opens a gap of one element, and returns it. */
MX_INLINE void *mx_array_open(MxContext *cx, MxArray *array, MxInt index, size_t size) {
    size_t behind = (size_t)(array->length - index) * size;
    char *gap = (char *)mx_array_extend(cx, array, 1, size) - behind;
    mx_memmove(gap + size, gap, behind);
    return gap;
}

MX_INLINE void mx_array_close(MxArray *array, MxInt index, size_t size) {
    char *gap = (char *)array->data + (size_t)index * size;
    array->length--;
    mx_memmove(gap, gap + size, (size_t)(array->length - index) * size);
}

MX_INLINE void mx_array_extend_zeroed(MxContext *cx, MxArray *array, MxInt length, size_t size) {
    MxInt count = length - array->length;
    if (count > 0) mx_memset(mx_array_extend(cx, array, count, size), 0, (size_t)count * size);
}

/* `source` may be `array` itself. */
MX_INLINE void mx_array_append(MxContext *cx, MxArray *array, MxArray *source, MxInt start, MxInt end, size_t size) {
    if (start >= end) return;
    void *room = mx_array_extend(cx, array, end - start, size);
    mx_memcpy(room, (char *)source->data + (size_t)start * size, (size_t)(end - start) * size);
}

#define mx_exchange(T, array, i, other, j) \
    do { \
        T *mx_one = &mx_at(T, array, i); \
        T *mx_other = &mx_at(T, other, j); \
        T mx_held = *mx_one; \
        *mx_one = *mx_other; \
        *mx_other = mx_held; \
    } while (0)

/* ---- The same as calls, where a large program can afford one ------------------------------- */

MxArray *mx_array_new_call(MxContext *cx);
void *mx_array_extend_call(MxContext *cx, MxArray *array, size_t size);
void mx_retain_call(void *object);
void mx_string_append_bytes_call(MxContext *cx, MxString *string, const char *bytes, int64_t length);

#define mx_push_call(cx, T, array, value) (*(T *)mx_array_extend_call(cx, array, sizeof(T)) = (value))

/* One unit of such a program has them. */
#ifdef MX_DEFINE_CALLS
MxArray *mx_array_new_call(MxContext *cx) { return mx_array_new(cx); }
void *mx_array_extend_call(MxContext *cx, MxArray *array, size_t size) { return mx_array_extend(cx, array, 1, size); }
void mx_retain_call(void *object) { mx_retain(object); }

void mx_string_append_bytes_call(MxContext *cx, MxString *string, const char *bytes, int64_t length) {
    mx_string_append_bytes(cx, string, bytes, length);
}
#endif

/* ---- The frames of coroutines, messages and tasks ------------------------------------------ */

/* A frame with an outcome starts with whether it failed, and then has the value or the error. */
#define mx_failed(frame) (*(int64_t *)(frame) != 0)
#define mx_outcome(T, frame) (*(T *)((int64_t *)(frame) + 1))

static inline void mx_trace_closure(void *closure, MxWalk *walk) {
    if (((const MxClosure *)closure)->trace != NULL) ((const MxClosure *)closure)->trace(closure, walk);
}

MX_INLINE void mx_walk_root(MxWalk *walk, MxRoot root) {
    if (root.slot != NULL) mx_walk_edge(walk, root.slot, root.type, root.name);
}

#endif
