/* What a program that is linked against musl needs from glibc. Each is weak, so the C library's own wins if it is there. */
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* Declared under a name of our own, since musl's headers may have a macro for the real one. */
#define SUPPLY(result, name, parameters) \
    __attribute__((weak)) result mx_musl_##name parameters __asm__(#name); \
    result mx_musl_##name parameters

/* ---- For the unwinder of a gcc that was built for glibc, as the one behind musl-gcc is ------ */

/* It refers to these weakly and calls them regardless, so a static link has to be told to take them. */
typedef void (*Code)(void);
__attribute__((weak)) const Code mx_musl_wanted[] = {(Code)pthread_once, (Code)pthread_mutex_lock,
                                                     (Code)pthread_mutex_unlock};

/* The start of glibc's `struct dl_find_object`. */
struct Found {
    unsigned long long flags;
    uintptr_t start, end;
    void *link_map;
    uintptr_t eh_frame;
};

struct Search {
    uintptr_t address;
    struct Found *found;
};

static int search_object(struct dl_phdr_info *object, size_t size, void *data) {
    struct Search *search = data;
    struct Found found = {0, 0, 0, NULL, 0};
    (void)size;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        uintptr_t start = object->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_GNU_EH_FRAME) found.eh_frame = start;
        if (part->p_type == PT_LOAD && search->address - start < part->p_memsz) {
            found.start = start;
            found.end = start + part->p_memsz;
        }
    }
    if (found.end != 0) *search->found = found;
    return found.end != 0;
}

SUPPLY(int, _dl_find_object, (void *address, struct Found *found)) {
    struct Search search = {(uintptr_t)address, found};
    return dl_iterate_phdr(search_object, &search) ? 0 : -1;
}

/* ---- For the runtime that the compiler embeds ------------------------------------------------
 * On x86-64 musl lays out its structures as glibc does, so that runtime lacks only these names. */

#ifdef __x86_64__

/* Rust asks in order to avoid faults of releases before 2.26, which musl does not have. */
SUPPLY(const char *, gnu_get_libc_version, (void)) { return "2.26"; }
SUPPLY(int, __res_init, (void)) { return 0; }

/* musl gives memory back as it is freed. */
SUPPLY(int, malloc_trim, (size_t kept)) { return (void)kept, 0; }

SUPPLY(ssize_t, preadv2, (int fd, const struct iovec *parts, int count, off_t offset, int flags)) {
    return syscall(SYS_preadv2, fd, parts, count, offset, 0, flags);
}

/* Every offset has 64 bits, so musl has dropped the twins for large files. */
SUPPLY(int, open64, (const char *path, int flags, mode_t mode)) { return open(path, flags, mode); }
SUPPLY(int, openat64, (int at, const char *path, int flags, mode_t mode)) { return openat(at, path, flags, mode); }
SUPPLY(int, stat64, (const char *path, struct stat *status)) { return stat(path, status); }
SUPPLY(int, lstat64, (const char *path, struct stat *status)) { return lstat(path, status); }
SUPPLY(int, fstat64, (int fd, struct stat *status)) { return fstat(fd, status); }
SUPPLY(int, fstatat64, (int at, const char *path, struct stat *status, int flags)) {
    return fstatat(at, path, status, flags);
}
SUPPLY(int, ftruncate64, (int fd, off_t length)) { return ftruncate(fd, length); }
SUPPLY(off_t, lseek64, (int fd, off_t offset, int whence)) { return lseek(fd, offset, whence); }
SUPPLY(struct dirent *, readdir64, (DIR *directory)) { return readdir(directory); }
SUPPLY(void *, mmap64, (void *start, size_t length, int access, int flags, int fd, off_t offset)) {
    return mmap(start, length, access, flags, fd, offset);
}

#endif
