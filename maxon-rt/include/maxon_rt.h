/* Generated from maxon-rt/src/entry by `UPDATE_EXPECT=1 cargo test -p maxon-rt --test header`. */
#ifndef MAXON_RT_H
#define MAXON_RT_H

/* What an `MxValue` holds. */
#define MX_VALUE_INTEGER 0
#define MX_VALUE_UNSIGNED 1
#define MX_VALUE_REAL 2
#define MX_VALUE_TEXT 3
#define MX_VALUE_BYTES 4
/* Bytes that generated code may use without a check, on entry to any callback from the runtime
 * and after `mx_stack_low` says no. Runtime and libc calls have headroom of their own beyond this. A check runs with
 * its function's frame already claimed, so a frame larger than this must be counted in the `need` of a caller. */
#define MX_STACK_GUARANTEE (16 << 10)
/* Raised whenever a release changes a layout or a signature. `mx_main` refuses a mismatch. */
#define MX_ABI_VERSION (2)
/* What stands in for a process id or an exit code. */
#define MX_CHILD_NOT_FOUND (-1)
#define MX_CHILD_FAILED (-2)
#define MX_CHILD_RUNNING (-3)
/* How a child is started. */
#define MX_SPAWN_SEARCH_PATH (1)
#define MX_SPAWN_INHERIT_ENVIRONMENT (2)
#define MX_SPAWN_OWN_GROUP (4)
#define MX_SPAWN_DETACHED (8)
/* A hash function. */
#define MX_DIGEST_SHA256 0
#define MX_DIGEST_SHA512 1
/* How a call on a file or a directory went. */
#define MX_FILE_OK 0
#define MX_FILE_NOT_FOUND 1
#define MX_FILE_ACCESS_DENIED 2
#define MX_FILE_ALREADY_EXISTS 3
#define MX_FILE_IS_DIRECTORY 4
#define MX_FILE_NOT_DIRECTORY 5
#define MX_FILE_NOT_EMPTY 6
#define MX_FILE_NO_SPACE 7
#define MX_FILE_END_OF_FILE 8
#define MX_FILE_FAILED 9
/* What a file is opened for. */
#define MX_OPEN_READ 0
#define MX_OPEN_WRITE 1
#define MX_OPEN_APPEND 2
#define MX_OPEN_CREATE_NEW 3
/* What came of reading a request, unless it is the status with which to refuse it. */
#define MX_HTTP_REQUEST (0)
#define MX_HTTP_CLOSED (-1)
/* How the opening of a stream, a read or a write went. */
#define MX_STREAM_OK 0
#define MX_STREAM_END 1
#define MX_STREAM_TIMED_OUT 2
#define MX_STREAM_FAILED 3
#define MX_STREAM_CLOSED 4
#define MX_STREAM_UNRESOLVED 5
#define MX_STREAM_TOO_LONG 6
#define MX_STREAM_MALFORMED 7
/* What a read makes of a line that has no LF within its limit. */
#define MX_LINES_WHOLE 0
#define MX_LINES_PIECES 1
#define MX_LINES_ARRIVED 2
/* Blocks up to this size come from per-worker free lists, in steps of 8 bytes. */
#define MX_SMALL_MAX (512)
/* Pad with zeros after the sign, not with spaces before it. */
#define MX_FORMAT_ZERO (1)
/* Read the bits as unsigned. */
#define MX_FORMAT_UNSIGNED (2)
#define MX_FORMAT_HEX (4)
#define MX_FORMAT_UPPER_HEX (8)
#define MX_FORMAT_OCTAL (16)
#define MX_FORMAT_BINARY (32)
/* What an object of some type means for a graph that holds it. */
#define MX_NATURE_CONSTANT 0
#define MX_NATURE_WRITABLE 1
#define MX_NATURE_RESOURCE 2
#define MX_NATURE_BOUND 3
/* Why a graph is walked. */
#define MX_WALK_MOVE 0
#define MX_WALK_REPLY 1
#define MX_WALK_SPAWN 2
#define MX_WALK_LEND 3
#define MX_WALK_GLOBAL 4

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

/* ---- Child processes. */

/* `command` is the program and its arguments. `streams` has `null`, `inherit`, `pipe` or `file:PATH` for each of the
 * three standard streams. `flags` are `MX_SPAWN_` bits. Waits. */
MX_FRESH MxResource *mx_child_spawn(MxContext *cx, MxArray *command, MxString *directory, MxArray *environment,
    MxArray *streams, int64_t flags);
int64_t mx_child_pid(MxContext *cx, MxResource *child);
/* Why it did not start. */
MX_FRESH MxString *mx_child_failure(MxContext *cx, MxResource *child);
/* Takes our end of a standard stream. It is closed if that is no pipe. */
MX_FRESH MxResource *mx_child_pipe(MxContext *cx, MxResource *child, int64_t index);
/* The exit code; 128 + n for a death by signal n. */
int64_t mx_child_poll(MxContext *cx, MxResource *child);
/* The same, after waiting for at most so long; 0 is no limit. FAILED if the coroutine is cancelled. A child that has
 * been given a limit is killed if its handle or the program goes before it is released. */
int64_t mx_child_wait(MxContext *cx, MxResource *child, int64_t milliseconds);
/* Kills the child, and its group if it has its own. */
void mx_child_kill(MxContext *cx, MxResource *child);
/* Reaps a child that has ended, and leaves any other to run. It cannot be killed afterwards. */
void mx_child_release(MxContext *cx, MxResource *child);

/* ---- Counts of shared objects. */

/* Adds an owner of a shared object. */
void mx_retain_shared(void *object);
/* Removes an owner of a shared object. True if it was the last. */
bool mx_release_shared(void *object);

/* ---- Digests, Base64 and dates. Every array has one-byte elements. */

MX_FRESH MxArray *mx_sha512(MxContext *cx, MxArray *bytes);
/* `algorithm` is an `MX_DIGEST_` constant. */
MX_FRESH MxArray *mx_hmac(MxContext *cx, int64_t algorithm, MxArray *key, MxArray *message);
/* Takes a time that depends on the lengths alone. */
bool mx_constant_time_equal(MxContext *cx, MxArray *a, MxArray *b);
MX_FRESH MxString *mx_base64_encode(MxContext *cx, MxArray *bytes);
/* Empty if the text is invalid. */
MX_FRESH MxArray *mx_base64_decode(MxContext *cx, MxString *text);
/* The instant is read as unsigned. */
MX_FRESH MxString *mx_rfc3339_millis(MxContext *cx, int64_t unix_nanos);

/* ---- The checks of `--verify-facts`. A record is its address, or 0 for a value that is none. */

/* Watches a call until the result is released. `steps` has the paths that it may write, each closed by 0. */
MX_FRESH MxResource *mx_facts_enter(MxContext *cx, int64_t function, MxArray *steps, MxString *title);
void mx_facts_given(MxContext *cx, MxResource *watch, int64_t step, int64_t record);
void mx_facts_found(MxContext *cx, int64_t step, int64_t record, bool is_old);
void mx_facts_read(MxContext *cx, int64_t holder, int64_t step, int64_t record);
void mx_facts_store(MxContext *cx, int64_t record);
/* Ends the program if a watched call may not write the record. */
void mx_facts_write(MxContext *cx, int64_t record, MxString *what);
/* Ends the program if the two are one record. */
void mx_facts_distinct(MxContext *cx, int64_t left, int64_t right, MxString *names);

/* ---- Files and directories. All of these wait. An integer result is an `MX_FILE_` status. */

/* Appends the contents to `into`, which is empty. */
int64_t mx_file_read(MxContext *cx, MxString *path, MxString *into);
int64_t mx_file_read_bytes(MxContext *cx, MxString *path, MxArray *into);
/* A regular file is replaced in one step. */
int64_t mx_file_write(MxContext *cx, MxString *path, MxString *content, bool executable);
int64_t mx_file_write_bytes(MxContext *cx, MxString *path, MxArray *content, bool executable);
int64_t mx_file_delete(MxContext *cx, MxString *path);
int64_t mx_file_rename(MxContext *cx, MxString *from, MxString *to);
/* `int64_t`s: a status, and if that is OK: size; modified, created and accessed times; is a directory; is read-only. */
MX_FRESH MxArray *mx_file_info(MxContext *cx, MxString *path);
/* Appends the names to `into`, with a `/` between each two. */
int64_t mx_directory_list(MxContext *cx, MxString *path, MxString *into);
bool mx_directory_create(MxContext *cx, MxString *path);
int64_t mx_directory_delete(MxContext *cx, MxString *path);
int64_t mx_directory_remove_tree(MxContext *cx, MxString *path);
/* `mode` is an `MX_OPEN_` constant. A failure gives a closed file. */
MX_FRESH MxResource *mx_file_open(MxContext *cx, MxString *path, int64_t mode);
/* How the opening, or the last read, went. This one does not wait. */
int64_t mx_open_file_status(MxContext *cx, MxResource *file);
/* Up to `most` bytes, or none on a failure. */
MX_FRESH MxString *mx_open_file_read(MxContext *cx, MxResource *file, int64_t most);
/* A line without its terminator, or nothing on a failure. */
MX_FRESH MxString *mx_open_file_read_line(MxContext *cx, MxResource *file);
int64_t mx_open_file_write(MxContext *cx, MxResource *file, MxString *text);
int64_t mx_open_file_seek(MxContext *cx, MxResource *file, int64_t position);
int64_t mx_open_file_sync(MxContext *cx, MxResource *file);
int64_t mx_open_file_close(MxContext *cx, MxResource *file);

/* ---- Calls into the C functions that a program declares. `run(cx, frame)` makes the call itself. */

/* Runs it on a large stack with a guard. */
void mx_c_call(MxContext *cx, MxCallback run, void *frame);
/* The same on a helper thread, with a copy of the frame that is then stored back. Waits. */
void mx_c_call_blocking(MxContext *cx, MxCallback run, void *frame, size_t size);
/* The `errno` that this coroutine's latest call left. */
int64_t mx_c_errno(MxContext *cx);
/* A copy with a NUL at its end. */
MX_FRESH MxString *mx_c_text(MxContext *cx, MxString *text);
/* Stores a copy that C has written back in its array, as far as both still reach. */
void mx_c_store(MxContext *cx, MxArray *bytes, MxString *copy);
/* A copy of `text`, which may be NULL, for `mx_c_string` to take over. It may be called on any thread. */
MX_FRESH const char *mx_c_keep(MxContext *cx, const char *text);
/* A copy of `text`, which is empty if that is NULL. If it `was_kept` by `mx_c_keep`, it is freed. */
MX_FRESH MxString *mx_c_string(MxContext *cx, const char *text, bool was_kept);

/* ---- HTTP/1.1. A head is a stack of strings, to be popped: those of its first line, and then a name in lower case and a
 * value for each field. A body is appended to `body`, which is empty. */

/* The next final response. Its first words are the status, the reason, and `keep-alive` or `close`. They count only if
 * the stream's status is OK. That is END if the peer closed instead of answering. Waits. */
MX_FRESH MxArray *mx_http_read_response(MxContext *cx, MxResource *stream, bool was_head, MxString *body,
    int64_t limit);
/* An idle connection that was kept for `origin`, or a closed stream. */
MX_FRESH MxResource *mx_http_take_idle(MxContext *cx, MxString *origin);
/* Keeps the connection for any green thread's next request, and leaves the stream closed. Waits. */
void mx_http_keep_idle(MxContext *cx, MxString *origin, MxResource *stream);
/* What a server knows of its connections. Destroying it stops them. */
MX_FRESH MxResource *mx_http_server_new(MxContext *cx);
/* Has later connections use TLS, with a chain of certificates and a key in PEM. Returns what is wrong with those, if
 * anything is. */
MX_FRESH MxString *mx_http_server_secure(MxContext *cx, MxResource *server, MxResource *engine, MxString *chain,
    MxString *key);
/* For the connections that are admitted from now on. A time of 0 is no limit. */
void mx_http_server_limit(MxContext *cx, MxResource *server, int64_t head_bytes, int64_t body_bytes, int64_t read_ms,
    int64_t write_ms);
/* Moves an accepted connection to a resource that one other green thread may then use. */
MX_FRESH MxResource *mx_http_server_admit(MxContext *cx, MxResource *server, MxResource *accepted);
/* Idle connections close now, and the others after their present request. */
void mx_http_server_stop(MxContext *cx, MxResource *server);
/* Returns once every connection has closed, or at a cancel. Waits. */
void mx_http_server_drain(MxContext *cx, MxResource *server);
/* The next request. Its first words are the method and the target. They count only if `mx_http_outcome` says so. Waits. */
MX_FRESH MxArray *mx_http_read_request(MxContext *cx, MxResource *connection, MxString *body);
/* What came of the last read: `MX_HTTP_REQUEST`, `MX_HTTP_CLOSED`, or a status to respond with. That is 500 if the
 * request before was never answered. */
int64_t mx_http_outcome(MxContext *cx, MxResource *connection);
/* Sends a response, and closes the connection if it cannot or may not carry another request. `start` is the status
 * line and the fields, without those that frame the body or concern the connection. The rest is appended to it. Waits. */
void mx_http_respond(MxContext *cx, MxResource *connection, int64_t code, MxString *start, MxString *body, bool close);
bool mx_http_is_closed(MxContext *cx, MxResource *connection);
/* Appends the present time as a `Date` field has it. */
void mx_http_append_date(MxContext *cx, MxString *into);

/* ---- A program that is a library. The host's threads call the `mx_library` functions, which give 0, or else 1 and a
 * reason for `mx_library_error`. For each call the program's `main` is run, which uses the `mx_export` functions. */

/* Sets up the globals, unless an earlier start has and no stop has released them. */
int mx_library_start(const MxProgram *program, bool system_heap);
int mx_library_stop(void);
/* Why the calling thread's latest request failed, until its next. Empty if it did not. */
MX_FRESH const char *mx_library_error(void);
/* Calls an export by its position. `values` has `count` arguments, and then room for the result. Text that is
 * returned comes from `malloc`. */
int mx_library_call(int64_t index, MxValue *values, size_t count);
/* Frees text that was returned to a host which does not want it. */
void mx_library_discard(MxValue *result);
/* The position of the function that is called. */
int64_t mx_export_index(MxContext *cx);
/* This and the next three take an argument. */
int64_t mx_export_take_integer(MxContext *cx, int64_t position);
double mx_export_take_real(MxContext *cx, int64_t position);
MX_FRESH MxString *mx_export_take_text(MxContext *cx, int64_t position);
MX_FRESH MxArray *mx_export_take_bytes(MxContext *cx, int64_t position);
/* This and the next two give the result. */
void mx_export_give_integer(MxContext *cx, int64_t result);
void mx_export_give_real(MxContext *cx, double result);
void mx_export_give_text(MxContext *cx, MxString *result);
/* Says what the function has thrown. */
void mx_export_fail(MxContext *cx, MxString *reason);

/* ---- Memory and arrays. */

/* For `mx_alloc`, when its bin is empty or the block is large. */
MX_FRESH void *mx_alloc_slow(MxContext *cx, size_t size);
/* For `mx_free`, when its bin is full or the block is large. */
void mx_free_slow(MxContext *cx, void *block, size_t size);
/* Gives spare stack segments and other free memory back to the system. Returns the bytes of the former. */
int64_t mx_scavenge(MxContext *cx);
/* Makes room for at least `total` elements of `size` bytes, at least doubling if it has to grow. */
void mx_array_grow(MxContext *cx, MxArray *array, int64_t total, size_t size);
/* Makes room for exactly `total` elements of `size` bytes, unless there is more already. */
void mx_array_reserve(MxContext *cx, MxArray *array, int64_t total, size_t size);
/* Sorts the elements from `start` up to `end` of an array of 64-bit integers, in ascending order. */
void mx_sort_integers(MxContext *cx, MxArray *array, int64_t start, int64_t end);
/* Whether two arrays of integers of `width` bytes are equal. */
MX_PURE bool mx_same_integers(MxContext *cx, MxArray *one, MxArray *other, int64_t width);
/* Whether the bytes of `sequence` occur side by side in `array`. */
MX_PURE bool mx_contains_bytes(MxContext *cx, MxArray *array, MxArray *sequence);

/* ---- Numbers as text. `flags` are `MX_FORMAT_` bits; with no base among them an integer is decimal. */

void mx_string_append_bool(MxContext *cx, MxString *string, bool value);
void mx_string_append_int(MxContext *cx, MxString *string, int64_t value);
void mx_string_append_int_format(MxContext *cx, MxString *string, int64_t value, int64_t width, uint32_t flags);
/* The shortest decimal that reads back exactly. */
void mx_string_append_float(MxContext *cx, MxString *string, double value);
/* `places` is -1 for the shortest form. */
void mx_string_append_float_format(MxContext *cx, MxString *string, double value, int64_t width, int64_t places,
    uint32_t flags);
/* The nearest float to a decimal with optional sign, fraction and exponent. NaN for any other text. */
MX_PURE double mx_float_parse(MxContext *cx, MxString *text);

/* ---- Panics. Each `mx_panic` writes its message and a trace to stderr, and exits with 1. Its `mx_raise` twin does the
 * same, except in a supervised service: there it returns, with `cx->unwinding` set. `site` may be NULL. */

MX_NORETURN void mx_panic(MxContext *cx, const MxSite *site, MxString *text);
MX_COLD void mx_raise(MxContext *cx, const MxSite *site, MxString *text);
MX_NORETURN void mx_panic_text(MxContext *cx, const MxSite *site, const char *text);
MX_COLD void mx_raise_text(MxContext *cx, const MxSite *site, const char *text);
MX_NORETURN void mx_panic_range(MxContext *cx, const MxSite *site, const char *alias);
MX_COLD void mx_raise_range(MxContext *cx, const MxSite *site, const char *alias);
MX_NORETURN void mx_panic_shift(MxContext *cx, const MxSite *site);
MX_COLD void mx_raise_shift(MxContext *cx, const MxSite *site);
MX_NORETURN void mx_panic_overflow(MxContext *cx, const MxSite *site);
MX_COLD void mx_raise_overflow(MxContext *cx, const MxSite *site);
/* Exit 120: a deep copy met a value of the named type, which cannot be duplicated. */
MX_NORETURN void mx_abort_uncopyable(MxContext *cx, const char *name);

/* ---- The process: its arguments, its environment, its signals and its standard streams. */

/* An array of strings. */
MX_FRESH MxArray *mx_arguments(MxContext *cx);
/* An array of strings, each `NAME=VALUE`. */
MX_FRESH MxArray *mx_environment(MxContext *cx);
/* Empty on a failure. */
MX_FRESH MxString *mx_executable_path(MxContext *cx);
/* Empty on a failure. */
MX_FRESH MxString *mx_current_directory(MxContext *cx);
/* Appends a line without its terminator; false at the end, or at a cancel. Waits. */
bool mx_stdin_read_line(MxContext *cx, MxString *into);
/* May wait for its reader, but lets no sibling coroutine run. */
void mx_print(MxContext *cx, MxString *text);
/* As `mx_print`, to standard error. */
void mx_print_error(MxContext *cx, MxString *text);
int64_t mx_process_id(MxContext *cx);
/* Writes out what has been printed, and ends the program without the leak check. */
MX_NORETURN void mx_process_exit(MxContext *cx, int64_t code);
/* Bits 0 to 4 of `wanted` stand for SIGINT, SIGTERM, SIGHUP, SIGUSR1 and SIGUSR2, which are caught from now on.
 * Returns the bit of the oldest of them that has not been taken, or -1 at a cancel. Waits. */
int64_t mx_wait_for_signal(MxContext *cx, int64_t wanted);
/* 63 random bits, or -1 on a failure. */
int64_t mx_random_draw(MxContext *cx);
/* So many random bytes, or none on a failure. */
MX_FRESH MxArray *mx_random_bytes(MxContext *cx, int64_t count);
int64_t mx_unix_nanos(MxContext *cx);

/* ---- Coroutines and promises. A NULL promise counts as an empty cell. */

/* An uninitialised frame. Fill in the arguments, then give it to exactly one of `mx_async`, `mx_send`, `mx_ask` and
 * `mx_task_spawn`. */
MX_FRESH void *mx_frame_new(MxContext *cx, const MxTaskType *kind);
/* Frees a frame that an await returned, after the result has been moved out of it. */
void mx_frame_free(MxContext *cx, void *frame);
/* Queues a coroutine of the calling green thread. */
MX_FRESH MxPromise *mx_async(MxContext *cx, void *frame);
/* Empties the cell and returns the finished frame. Exit 118 if it is empty already. Waits. */
MX_FRESH void *mx_await(MxContext *cx, MxPromise *promise, const MxSite *site);
/* Due after each store to an array of promises, for `count` elements from `start` on. */
void mx_promises_stored(MxContext *cx, MxArray *promises, int64_t start, int64_t count);
/* The index of a finished promise, skipping empty cells. Consumes nothing. Waits. */
int64_t mx_await_any(MxContext *cx, MxArray *promises, const MxSite *site);
/* Whether the promise finished in time. Consumes nothing. Exit 118 if it is empty. Waits. */
bool mx_await_within(MxContext *cx, MxPromise *promise, int64_t milliseconds, const MxSite *site);
/* Empties the cell and drops its task; a parallel task is cancelled with all its descendants. Exit 118 if it is empty
 * already. */
void mx_cancel(MxContext *cx, MxPromise *promise, const MxSite *site);
/* A positive token for the task, or 0 for an empty cell. */
int64_t mx_promise_token(MxContext *cx, MxPromise *promise);
/* For storing a promise. Takes over the caller's count and returns a cell with no other owner: the same one, or a
 * fresh one that the task has been moved to. */
MxPromise *mx_promise_transfer(MxContext *cx, MxPromise *promise);
/* Frees a cell whose last owner has gone, and drops the task if it is still there. */
void mx_promise_destroy(MxContext *cx, MxPromise *promise);

/* ---- Stack growth, preemption, time and statistics. */

/* For a check that has failed. Gives up the processor if that is due (waits). True if the stack has to grow. */
MX_COLD bool mx_enter_slow(MxContext *cx, size_t need);
/* Runs `thunk(cx, frame)` on a new segment with at least `need` bytes. Panics beyond 1 GiB in all. */
MX_COLD void mx_grow(MxContext *cx, size_t need, MxCallback thunk, void *frame);
/* Gives up the processor if that is due (waits), and returns the heap to go on with, which the caller must store in
 * `cx->heap`. Only `mx_poll` calls it.
 * 
 * It is declared pure, so that a loop keeps its values in registers. That allows a C compiler to do three things, and
 * none does harm. It may keep what it has read from memory across the call: no sibling runs meanwhile and no other
 * green thread can write the caller's data, the stack limit is volatile, and the bins are reached only through the
 * pointer that the call returns. It may merge two calls with no store between them, or leave out one whose result is
 * unused: each is followed by the store to `cx->heap`, and a preemption that is left out is asked for again. It may
 * not delay a store to a bin until after the call, since a pure function may read any memory. */
MX_COLD MX_PURE MX_FRESH MxHeap *mx_preempt(MxContext *cx);
/* The duration is read as unsigned, as all are. Waits. */
void mx_sleep(MxContext *cx, int64_t milliseconds);
/* As `mx_sleep`, but false as soon as the calling coroutine is cancelled. Waits. */
bool mx_pause(MxContext *cx, int64_t milliseconds);
/* Whether the promise of the calling coroutine has been cancelled or dropped. */
bool mx_is_cancelled(MxContext *cx);
/* Waits. */
void mx_yield(MxContext *cx);
int64_t mx_processor_count(MxContext *cx);
int64_t mx_clock_nanos(MxContext *cx);
/* One of the counters of `RuntimeStats`, by its position among them. */
int64_t mx_statistic(MxContext *cx, int64_t index);
MX_FRESH MxString *mx_scheduler_name(MxContext *cx);
/* Opens the reactor if no I/O has yet. `none` if none can be opened. */
MX_FRESH MxString *mx_reactor_name(MxContext *cx);

/* ---- Services. */

/* Takes over `state`, which the caller has walked. NULL only if the caller is unwinding. */
MxService *mx_spawn(MxContext *cx, const MxServiceType *kind, void *state);
/* For a handle whose last owner has gone: the service stops after its queued messages. */
void mx_service_destroy(MxContext *cx, MxService *service);
/* Makes a service that has just been spawned, and has no other handle yet, supervised. `factory` is run for each new
 * life: it keeps its arguments, and its result is the state. `service` may be NULL if the caller is unwinding. */
void mx_supervise(MxContext *cx, MxService *service, void *factory);
/* Stops the service after the messages already queued. */
void mx_shutdown(MxContext *cx, MxService *service);
/* Sends a message and discards its result. May be delayed, as by preemption, behind a full mailbox. */
void mx_send(MxContext *cx, MxService *service, void *frame);
/* Sends a message and returns the promise of its reply. */
MX_FRESH MxPromise *mx_ask(MxContext *cx, MxService *service, void *frame);
/* Sends a message and awaits its reply. `frame` is the caller's own, usually a local, and holds the result
 * afterwards. An idle service runs the handler on the caller's stack. Waits. */
void mx_call(MxContext *cx, MxService *service, const MxTaskType *kind, void *frame, const MxSite *site);

/* ---- Waits between the coroutines of one green thread: the lines that channels are built on, and task groups. */

/* An empty line of waiters. */
MX_FRESH MxResource *mx_line_new(MxContext *cx);
/* For a receiver: joins the line, at its front if `again`, and waits to be woken. False at a cancel. Waits. */
bool mx_line_wait(MxContext *cx, MxResource *line, bool again);
/* For a sender: joins the line and waits. Gives -1 if it has been served, and -2 if it has only been woken. After a cancel
 * that came first, gives the place that it has left. Waits. */
int64_t mx_line_await_service(MxContext *cx, MxResource *line);
/* Wakes the first in line, and serves it unless it has been cancelled. Says whether it has served one. */
bool mx_line_serve_first(MxContext *cx, MxResource *line);
/* Wakes the first in line, if there is one. Says whether more are waiting. */
bool mx_line_wake_one(MxContext *cx, MxResource *line);
void mx_line_wake_all(MxContext *cx, MxResource *line);
/* For the start of a wait that a cancel ends: false if it must fail at once. Waits only then. */
bool mx_may_wait(MxContext *cx);
MX_FRESH MxResource *mx_group_new(MxContext *cx);
/* Moves a coroutine from its cell to the group. False if the cell is empty. */
bool mx_group_add(MxContext *cx, MxResource *group, MxPromise *promise);
/* How many members have not finished. */
int64_t mx_group_count(MxContext *cx, MxResource *group);
/* Until there is no member. Waits. */
void mx_group_wait(MxContext *cx, MxResource *group);
/* Whether all finished in time. Waits. */
bool mx_group_wait_within(MxContext *cx, MxResource *group, int64_t milliseconds);
/* Members that have not started never will. The others are told, and stay members until they end. */
void mx_group_cancel(MxContext *cx, MxResource *group);

/* ---- The start of a program. */

/* `mx_main`, told whether every block must come from `malloc`. MAXON_HEAP=system asks for that too. */
int mx_start(int argc, char **argv, const MxProgram *program, bool system_heap);

/* ---- Streams: sockets, listeners and pipes. A failure to open gives a closed stream.
 * A time limit is counted from the call, and 0 is none. `file` and `line` are the place of the program's own call. */

/* Waits. */
MX_FRESH MxResource *mx_tcp_connect(MxContext *cx, MxString *host, int64_t port, int64_t milliseconds);
/* Makes a new connection a TLS client's, and returns the status of the handshake. Waits. */
int64_t mx_tls_start(MxContext *cx, MxResource *stream, MxResource *engine, MxString *host, int64_t milliseconds);
/* `shared` lets this process's other listeners have the same port. Waits. */
MX_FRESH MxResource *mx_tcp_listen(MxContext *cx, MxString *host, int64_t port, bool shared);
/* Waits. */
MX_FRESH MxResource *mx_tcp_accept(MxContext *cx, MxResource *listener, MxString *file, int64_t line);
int64_t mx_tcp_port(MxContext *cx, MxResource *stream);
/* The peer's address and port, or an empty string. */
MX_FRESH MxString *mx_tcp_peer(MxContext *cx, MxResource *stream);
/* Moves the connection to a resource that any green thread may hold, and leaves the stream closed. Waits. */
MX_FRESH MxResource *mx_stream_detach(MxContext *cx, MxResource *stream);
/* Moves the connection back into a stream. After the first time, that stream is closed. */
MX_FRESH MxResource *mx_stream_attach(MxContext *cx, MxResource *detached);
/* How the opening, or the last read, went. */
int64_t mx_stream_status(MxContext *cx, MxResource *stream);
/* Between 1 and `limit` bytes, or none on a failure. Waits. */
MX_FRESH MxString *mx_stream_read(MxContext *cx, MxResource *stream, int64_t limit, MxString *file, int64_t line);
/* `count` bytes, unless the stream ends first, or none on a failure. Waits. */
MX_FRESH MxString *mx_stream_read_exactly(MxContext *cx, MxResource *stream, int64_t count, MxString *file,
    int64_t line);
/* A line without its terminator, or nothing on a failure. `lines` is an `MX_LINES_` constant. Waits. */
MX_FRESH MxString *mx_stream_read_line(MxContext *cx, MxResource *stream, int64_t limit, int64_t lines, MxString *file,
    int64_t line);
/* Whether a whole line has been received and not yet read. */
bool mx_stream_has_line(MxContext *cx, MxResource *stream);
/* Moves what has arrived in a pipe to its buffer; with `keeps_on`, until the pipe ends or the coroutine is cancelled.
 * It makes way for readers. Waits. */
void mx_stream_gather(MxContext *cx, MxResource *stream, bool keeps_on);
/* Writes everything, after the writes that came before, and returns a status. Waits. */
int64_t mx_stream_write(MxContext *cx, MxResource *stream, MxString *text);
/* Tells the peer that no more will be written. Waits. */
void mx_stream_finish_writing(MxContext *cx, MxResource *stream);
/* False if the stream is closed. */
bool mx_stream_set_deadline(MxContext *cx, MxResource *stream, bool writing, int64_t milliseconds);
void mx_stream_close(MxContext *cx, MxResource *stream);

/* ---- Strings: making, changing and searching them. */

/* An empty string with room for `capacity` bytes. */
MX_FRESH MxString *mx_string_new(MxContext *cx, int64_t capacity);
/* A fresh record over static text, which is copied at the first append. */
MX_FRESH MxString *mx_string_literal(MxContext *cx, const char *text, int64_t length);
MX_FRESH MxString *mx_string_clone(MxContext *cx, MxString *string);
/* Frees a string whose last owner has gone. */
void mx_string_destroy(MxContext *cx, MxString *string);
/* Makes room for `total` bytes in all, at least doubling if it has to grow. */
void mx_string_reserve(MxContext *cx, MxString *string, int64_t total);
/* Empties the string and keeps its capacity. */
void mx_string_clear(MxContext *cx, MxString *string);
/* `other` may be `string` itself. */
void mx_string_append(MxContext *cx, MxString *string, MxString *other);
void mx_string_append_range(MxContext *cx, MxString *string, MxString *other, int64_t start, int64_t end);
/* A fresh string of the bytes from `start` up to `end`. */
MX_FRESH MxString *mx_string_slice(MxContext *cx, MxString *string, int64_t start, int64_t end);
/* For `mx_string_find`, unless the needle is one byte. */
MX_PURE int64_t mx_string_find_slow(MxContext *cx, MxString *string, MxString *needle, int64_t from);
/* The last match that ends at or before `end`, or -1. */
MX_PURE int64_t mx_string_find_last(MxContext *cx, MxString *string, MxString *needle, int64_t end);
/* For `mx_string_compare`, where both are long and start alike. */
MX_PURE int64_t mx_string_compare_slow(MxContext *cx, MxString *a, MxString *b);
/* For `mx_string_front`, where less than a word can be read. */
MX_PURE int64_t mx_string_front_slow(MxContext *cx, void *bytes, int64_t length);
MX_PURE bool mx_string_is_ascii(MxContext *cx, MxString *string);
/* A copy with the ASCII letters changed. */
MX_FRESH MxString *mx_string_to_lower(MxContext *cx, MxString *string);
/* A copy with the ASCII letters changed. */
MX_FRESH MxString *mx_string_to_upper(MxContext *cx, MxString *string);
/* From an array of one-byte elements. */
MX_FRESH MxString *mx_string_from_bytes(MxContext *cx, MxArray *bytes);
/* To an array of one-byte elements. */
MX_FRESH MxArray *mx_string_to_bytes(MxContext *cx, MxString *string);
/* The low 32 bits of djb2. */
MX_PURE int64_t mx_string_djb2(MxContext *cx, MxString *string);
/* 64 well-mixed bits that depend on the seed. */
MX_PURE int64_t mx_string_hash(MxContext *cx, MxString *string);
/* Both arrays have one-byte elements. */
MX_FRESH MxArray *mx_sha256(MxContext *cx, MxArray *bytes);

/* ---- Parallel tasks. They form a tree under their spawners. Dropping the cell leaves the task running, `mx_cancel`
 * reaches its whole subtree, and those left when `main` returns are cancelled and joined. Once a wait has reported
 * cancellation, the task must release what it owns and return without writing a result. Captures and results cross
 * threads: they must have no other owner, or be shared. */

MX_FRESH MxPromise *mx_task_spawn(MxContext *cx, void *frame);
/* As `mx_await`, but NULL if the caller is cancelled or the task ended without a result. Waits. */
void *mx_task_await(MxContext *cx, MxPromise *promise, const MxSite *site);
/* False if the caller is cancelled. Waits. */
bool mx_task_sleep(MxContext *cx, int64_t milliseconds);

/* ---- Codepoints and grapheme clusters. A byte that is not UTF-8 counts as U+FFFD, one byte wide. */

/* For `mx_string_codepoint_at`, beyond ASCII: the first codepoint of `length` bytes. */
MX_PURE int64_t mx_string_codepoint_at_slow(MxContext *cx, void *bytes, int64_t length);
/* The bytes of the codepoint that starts at `offset`. */
MX_PURE int64_t mx_string_codepoint_width(MxContext *cx, MxString *string, int64_t offset);
void mx_string_append_codepoint(MxContext *cx, MxString *string, int64_t codepoint);
/* For `mx_character_from_codepoint`, beyond ASCII. A value that is not a Unicode scalar gives U+FFFD. */
MX_FRESH MxString *mx_character_from_codepoint_slow(MxContext *cx, int64_t codepoint);
/* For `mx_grapheme_after`, beyond ASCII. */
MX_PURE int64_t mx_grapheme_after_slow(MxContext *cx, MxString *string, int64_t offset);
/* For `mx_plain_until`: so many bytes from `offset` on are each a cluster. There may be more. */
MX_PURE int64_t mx_plain_length(MxContext *cx, MxString *string, int64_t offset);
/* Where some clusters end that follow `offset`: bit n is for n + 1 bytes on. One more bit follows the last of them.
 * It is 0 if that would take a search. */
MX_PURE int64_t mx_lone_ends(MxContext *cx, MxString *string, int64_t offset);
/* For `mx_grapheme_before`, beyond ASCII. */
MX_PURE int64_t mx_grapheme_before_slow(MxContext *cx, MxString *string, int64_t offset);
/* How many clusters lie from `start` up to `end`. */
MX_PURE int64_t mx_grapheme_count(MxContext *cx, MxString *string, int64_t start, int64_t end);
/* 0 Lu, 1 Ll, 2 Lt, 3 Lm, 4 Lo, 5 Mn, 6 Mc, 7 Me, 8 Nd, 9 Nl, 10 No, 11 Pc, 12 Pd, 13 Ps, 14 Pe, 15 Pi, 16 Pf,
 * 17 Po, 18 Sm, 19 Sc, 20 Sk, 21 So, 22 Zs, 23 Zl, 24 Zp, 25 Cc, 26 Cf, 27 Cs, 28 Co, 29 Cn. */
MX_PURE int64_t mx_unicode_category(MxContext *cx, int64_t codepoint);
/* 0 Other, 1 CR, 2 LF, 3 Control, 4 Extend, 5 ZWJ, 6 Regional_Indicator, 7 Prepend, 8 SpacingMark, 9 L, 10 V,
 * 11 T, 12 LV, 13 LVT. */
MX_PURE int64_t mx_unicode_grapheme_break(MxContext *cx, int64_t codepoint);
MX_PURE bool mx_unicode_is_pictographic(MxContext *cx, int64_t codepoint);

/* ---- The ownership walk. */

/* For `trace`: `slot` is the address of a field or an element, and `step` names it, as `.name` or `[]`. */
void mx_walk_edge(MxWalk *walk, void *slot, const MxType *kind, const char *step);
/* Until the result is released, a walk on this stack may take from the elements of the array `values` whatever it
 * needs. The array must live as long, and its elements must never be read again. */
MX_FRESH MxResource *mx_leftover(MxContext *cx, void *values, const MxType *kind);
/* Exit 96 unless the roots' graphs may cross for this purpose. A graph that moves may hold a writable frozen object
 * only with `constants_proved`, which says that the receiver never writes one. `subject` names the handler, the
 * service or the global. In a supervised service a refusal returns, with `cx->unwinding` set. */
void mx_walk(MxContext *cx, int64_t purpose, bool constants_proved, const MxRoot *roots, size_t count,
    const char *subject, const MxSite *site);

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

#endif
