/* The Maxon runtime: everything that compiled programs may call.
 *
 * Conventions
 *   - `cx` is the context of the calling stack. Pass it on; never store it.
 *   - Arguments are borrowed and counted results are owned, unless a comment says otherwise.
 *   - A function marked "waits" may return on another OS thread, and so may any function that
 *     runs generated code. Keep no thread-local address and no `errno` across one.
 *   - During a wait a coroutine's stack may be moved away and back: no other may hold an address in it.
 *   - Offsets into strings count bytes. Nothing here checks bounds.
 */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(__TINYC__)
#define MX_GNU 1
#ifdef __OPTIMIZE__
#define MX_INLINE static inline __attribute__((always_inline, unused))
#else
/* Without optimisation, copies would only make the build slower. */
#define MX_INLINE static inline __attribute__((unused))
#endif
#define MX_COLD __attribute__((cold))
#define MX_NOINLINE __attribute__((noinline))
#define MX_NORETURN __attribute__((noreturn, cold))
#define MX_PURE __attribute__((pure))
#define MX_FRESH __attribute__((returns_nonnull))
#define MX_UNUSED __attribute__((unused))
#define MX_LIKELY(x) __builtin_expect(!!(x), 1)
#define MX_UNLIKELY(x) __builtin_expect(!!(x), 0)
#define MX_UNREACHABLE() __builtin_unreachable()
#else
#define MX_GNU 0
#define MX_INLINE static inline
#define MX_COLD
#define MX_NOINLINE
#define MX_NORETURN _Noreturn
#define MX_PURE
#define MX_FRESH
#define MX_UNUSED
#define MX_LIKELY(x) (x)
#define MX_UNLIKELY(x) (x)
#define MX_UNREACHABLE() for (;;)
#endif

#if MX_GNU
#define mx_memcpy __builtin_memcpy
#define mx_memmove __builtin_memmove
#define mx_memset __builtin_memset
#define mx_memcmp __builtin_memcmp
#define mx_memchr __builtin_memchr
#else
void *memcpy(void *, const void *, size_t);
void *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t);
void *memchr(const void *, int, size_t);
#define mx_memcpy memcpy
#define mx_memmove memmove
#define mx_memset memset
#define mx_memcmp memcmp
#define mx_memchr memchr
#endif

/* ---- Context ------------------------------------------------------------------------------- */

/* One free list. `room` is how many more blocks it takes before some go back to the shared pool. */
typedef struct MxBin {
    struct MxBlock *head;
    size_t room;
} MxBin;

typedef struct MxHeap {
    MxBin bins[MX_SMALL_MAX / 8 + 1];
} MxHeap;

/* One per stack of execution. Its address is stable; `heap` changes when the stack changes worker. */
typedef struct MxContext {
    volatile uintptr_t stack_limit; /* an odd one fails loop polls, and UINTPTR_MAX entry checks too */
    MxHeap *heap;
    const struct MxSite *site; /* the program's call of a library function that may wait, while it lasts; for reports */
    bool unwinding; /* a panic has ended the life of the calling service: release everything and return */
} MxContext;

/* Generated code that acts on one frame or one object. */
typedef void (*MxCallback)(MxContext *cx, void *argument);

/* A place in the source, as a static. `file` has no directory; `function` is `name` or `Type.name`. */
typedef struct MxSite {
    const char *file;
    int64_t line;
    const char *function;
} MxSite;

/* ---- Memory -------------------------------------------------------------------------------- */

/* Generated code may have stored any type where the link now is. */
#if MX_GNU
typedef struct __attribute__((may_alias)) MxBlock {
#else
typedef struct MxBlock {
#endif
    struct MxBlock *next;
} MxBlock;

/* ---- Counts -------------------------------------------------------------------------------- */

/* A counted object starts with an `int64_t`: n > 0 is n owners on one green thread, -n is n owners
 * that step it atomically, and MX_IMMORTAL is never stepped or written. A new object starts at 1. */
#define MX_IMMORTAL 0

/* ---- Arrays -------------------------------------------------------------------------------- */

/* Generated code reads, writes, retains and releases the elements. `data` is never NULL. It has a type of its own,
 * so that a C compiler need not read it again after each store of a pointer. */
typedef struct MxArray {
    int64_t count;
    int64_t length;
    int64_t capacity;
    struct MxElements *data;
} MxArray;

/* ---- Strings and characters ---------------------------------------------------------------- */

/* UTF-8, not validated. `bytes` lies just behind the record, or in a buffer of its own, or in static
 * text. As many can be read as its length or its capacity says. A Character has the same layout. */
typedef struct MxString {
    int64_t count;
    int64_t length;
    int64_t capacity;
    uint8_t *bytes;
} MxString;

/* The capacity of the only strings at whose start fewer than eight bytes can be read: views near the end of another. */
#define MX_NO_WORD 1

/* `static MxString s = MX_STRING_STATIC("text", 4);` is immortal, and must never be appended to. */
#define MX_STRING_STATIC(text, length) {MX_IMMORTAL, (length), (length) < 8 ? 8 : 0, (uint8_t *)(text "\0\0\0\0\0\0\0")}

/* The immortal one-byte Characters. */
extern MxString mx_ascii_characters[128];

/* ---- Hashing ------------------------------------------------------------------------------- */

/* Random, and fixed before the first global is initialised. */
extern uint64_t mx_hash_seed_value;

/* ---- OS resources -------------------------------------------------------------------------- */

/* The counted head of a socket, a child process or the like. */
typedef struct MxResource {
    int64_t count;
    bool is_bound; /* coroutines of its green thread depend on it */
    void (*destroy)(MxContext *cx, struct MxResource *resource);
} MxResource;

/* Follows a declaration, and gives the name by which the linker knows it. */
#ifdef __APPLE__
#define MX_SYMBOL(name) __asm__("_" name)
#else
#define MX_SYMBOL(name) __asm__(name)
#endif

/* The TLS engine, which is immortal. It is the one symbol of `libmaxon_tls.a`. */
MX_FRESH MxResource *mx_tls_engine(MxContext *cx);

/* ---- Tasks and promises -------------------------------------------------------------------- */

/* Describes a coroutine, a message or a parallel task. Its frame holds the result and the
 * arguments, needs no more than 8-byte alignment and may be moved. One with a result starts with
 * an `int64_t` that says whether it failed, and then has the value or the error. A wait whose caller
 * is unwinding gives a failure in which all else is zero. */
typedef struct MxTaskType {
    size_t frame_size;
    /* Consumes the arguments and writes the result. `state` is the service's, else NULL. */
    void (*run)(MxContext *cx, void *state, void *frame);
    /* In place of `run`: releases the arguments. For a message with a reply it also writes the
     * `stopped` error as the result; nothing else has a result afterwards. NULL if it has nothing to do. */
    void (*abandon)(MxContext *cx, void *frame);
    /* Releases a result that nobody will take. NULL if it has nothing to do. */
    void (*drop_result)(MxContext *cx, void *frame);
    const char *name;
    /* For a message: whether its handler runs as a coroutine of the service. */
    bool overlaps;
} MxTaskType;

/* A promise value: a counted cell. Reading one from an array or a field retains the cell, so that
 * consuming the read empties the slot. NULL counts as an empty cell in every function below. */
typedef struct MxPromise {
    int64_t count;
    struct MxTask *task;
} MxPromise;

/* ---- Services ------------------------------------------------------------------------------ */

/* A handle. It is a counted object that is always shared, so `mx_retain` works on it too. */
typedef struct MxService MxService;

typedef struct MxServiceType {
    const char *name;
    /* Releases the state when the service stops. */
    void (*drop_state)(MxContext *cx, void *state);
} MxServiceType;

/* ---- The ownership walk -------------------------------------------------------------------- */

typedef struct MxWalk MxWalk;

typedef struct MxType {
    const char *name;
    /* Calls `mx_walk_edge` once for each counted reference in the object. NULL if it has none. */
    void (*trace)(void *object, MxWalk *walk);
    /* Puts a shallow copy in place of the slot's object, and releases that. NULL if a walk may not copy one. */
    void (*unshare)(MxContext *cx, void *slot);
    int64_t nature; /* an MX_NATURE_ constant */
} MxType;

/* Where a walk starts: a variable that has one count of an object. */
typedef struct MxRoot {
    void *slot; /* its address, or NULL */
    const MxType *type;
    const char *name; /* NULL for a viewer, which only looks into the graphs that are lent */
} MxRoot;

/* ---- The program --------------------------------------------------------------------------- */

/* Maps a C function to its name in a panic trace. Functions that are not listed are left out. */
typedef struct MxSymbol {
    const char *symbol;
    const char *name;
} MxSymbol;

typedef struct MxProgram {
    int64_t abi_version; /* MX_ABI_VERSION */
    /* Runs the global initialisers and, if the program spawns, shares the `let`s. May be NULL. */
    void (*init_globals)(MxContext *cx);
    /* Returns the exit code. */
    int64_t (*main)(MxContext *cx);
    /* Runs after the services have drained. May be NULL. */
    void (*drop_globals)(MxContext *cx);
    /* Whether any service or parallel task may be started. */
    bool spawns;
    /* Whether to trace to stderr if MAXON_TRACE names no file. */
    bool traces;
    /* Defaults that MAXON_REACTOR and MAXON_SCHEDULER override. NULL means "auto" and "native". */
    const char *reactor;
    const char *scheduler;
    const MxSymbol *symbols;
    size_t symbol_count;
} MxProgram;

/* An argument or a result of a library's function. Text is `data` up to its NUL, bytes are `integer` of them at
 * `data`, and either is empty if that is NULL. */
typedef struct MxValue {
    int64_t kind; /* an MX_VALUE_ constant */
    int64_t integer;
    double real;
    const void *data;
} MxValue;
