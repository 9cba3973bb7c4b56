// The calls by which a tool reads, looks for and changes files.
#include <dirent.h>
#include <stdio_ext.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "os/linux/preloaded/aliases.hpp"
#include "os/linux/preloaded/resume.hpp"
#include "os/linux/preloaded/trace_log.hpp"
#include "os/linux/write_back.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays, bugprone-macro-parentheses, performance-no-int-to-ptr)
using namespace cudac::os::tracing;
using cudac::os::TraceEvent;
namespace resume = cudac::os::resume;

namespace {

bool is_absent() { return errno == ENOENT || errno == ENOTDIR; }

void note_probe(int directory, const char* path, bool found) {
    // With no path it is an fstat, of a file whose opening has been noted.
    if (path != nullptr && path[0] != '\0')
        note_at(!found && is_absent() ? TraceEvent::absent : TraceEvent::probed, directory, path);
}

/// ptxas writes each source's size and date into its line tables, and zeros for a file that it cannot find.
bool hide_date(const char* path, void* status) {
    if (status == nullptr || path == nullptr || path[0] == '/' || path[0] == '\0' ||
        cudac::os::find_variable(cudac::os::hidden_dates_variable) == nullptr)
        return false;
    auto& file = *static_cast<struct stat*>(status);
    file.st_size = 0;
    file.st_mtim = {};
    return true;
}

void note_open(int directory, const char* path, bool for_writing, long descriptor) {
    struct stat file {};
    if (path == nullptr) return;
    if (descriptor < 0)
        return errno == EACCES ? note_at(TraceEvent::denied, directory, path) : note_probe(directory, path, false);
    if (for_writing) return note_at(TraceEvent::written, directory, path);
    status_at(static_cast<int>(descriptor), "", file);
    // The scratch directory's files, which no other process maps, lie under /proc.
    if (S_ISREG(file.st_mode) && strncmp(path, "/proc/self/fd/19", strlen("/proc/self/fd/19")) != 0)
        cudac::os::write_back_pages(static_cast<int>(descriptor));
    note_at(S_ISDIR(file.st_mode) ? TraceEvent::probed : TraceEvent::read, directory, path, &file);
}

void note_real_path(const char* path, const char* target) {
    struct stat file {};
    if (target == nullptr) return note_probe(AT_FDCWD, path, false);
    const bool leads_elsewhere =
        strcmp(path, target) != 0 && status_at(AT_FDCWD, target, file) && S_ISREG(file.st_mode);
    note(TraceEvent::resolved, path, leads_elsewhere ? &file : nullptr);
}

/// For a tool that was started through the loader, the kernel's link leads to that.
const char* past_loader(const char* path) {
    const char* real = resume::real_program();
    return real != nullptr && path != nullptr && strcmp(path, "/proc/self/exe") == 0 ? real : path;
}

long read_link(int directory, const char* path, char* out, size_t size) {
    if (const char* real = past_loader(path); real != path) {
        const size_t length = strnlen(real, size);
        memcpy(out, real, length);  // NOLINT(bugprone-not-null-terminated-result): nor is readlink's
        return static_cast<long>(length);
    }
    const long length =
        direct_call(SYS_readlinkat, directory, address(OnDisk(path)), address(out), static_cast<long>(size));
    if (length > 0) rename_folders(out, static_cast<size_t>(length), Naming::stable);
    note_at(length < 0 && is_absent() ? TraceEvent::absent : TraceEvent::resolved, directory, path);
    return length;
}

void note_change(int directory, const char* path, bool succeeded) {
    succeeded ? note_at(TraceEvent::written, directory, path) : note_probe(directory, path, false);
}

void note_write(long result) {
    if (result < 0 && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO))
        note(TraceEvent::failed_write, "");
}

void note_glob(const char* pattern) {
    char directory[PATH_MAX] = ".";
    if (const char* slash = strrchr(pattern, '/'))
        snprintf(directory, sizeof directory, "%.*s", static_cast<int>(slash - pattern + 1), pattern);
    if (strpbrk(directory, "*?[{~\\") != nullptr)
        return note(TraceEvent::untraceable, "searched many directories for a pattern");
    note(TraceEvent::listed, directory);
}

bool writes(int flags) { return (flags & O_ACCMODE) != O_RDONLY || (flags & O_CREAT) != 0; }

bool writes(const char* mode) { return mode[0] != 'r' || strchr(mode, '+') != nullptr; }

}  // namespace

// Opening.

#define WRAP_OPEN(name, directory, parameters, ...)                                       \
    WRAP(int, name, parameters) {                                                         \
        if (const int input = resume::open_whole(path); input >= 0) return input;         \
        va_list rest;                                                                     \
        va_start(rest, flags);                                                            \
        const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; \
        const int mode = has_mode ? va_arg(rest, int) : 0;                                \
        va_end(rest);                                                                     \
        const int descriptor = REAL(name)(__VA_ARGS__, mode);                             \
        note_open(directory, path, writes(flags), descriptor);                            \
        return descriptor;                                                                \
    }
WRAP_OPEN(open, AT_FDCWD, (const char* path, int flags, ...), OnDisk(path), flags)
WRAP_OPEN(open64, AT_FDCWD, (const char* path, int flags, ...), OnDisk(path), flags)
WRAP_OPEN(__open_2, AT_FDCWD, (const char* path, int flags, ...), OnDisk(path), flags & ~O_CREAT)
WRAP_OPEN(__open64_2, AT_FDCWD, (const char* path, int flags, ...), OnDisk(path), flags & ~O_CREAT)
WRAP_OPEN(openat, at, (int at, const char* path, int flags, ...), at, OnDisk(path), flags)
WRAP_OPEN(openat64, at, (int at, const char* path, int flags, ...), at, OnDisk(path), flags)
WRAP_OPEN(__openat_2, at, (int at, const char* path, int flags, ...), at, OnDisk(path), flags & ~O_CREAT)
WRAP_OPEN(__openat64_2, at, (int at, const char* path, int flags, ...), at, OnDisk(path), flags & ~O_CREAT)

#define NOTE_STREAM note_open(AT_FDCWD, path, writes(mode), result != nullptr ? fileno(result) : -1)
#define WRAP_FOPEN(name)                                                                    \
    WRAP(FILE*, name, (const char* path, const char* mode)) {                               \
        if (FILE* input = writes(mode) ? nullptr : resume::open_stream(path)) return input; \
        FILE* result = REAL(name)(OnDisk(path), mode);                                      \
        NOTE_STREAM;                                                                        \
        return result;                                                                      \
    }
WRAP_FOPEN(fopen)
WRAP_FOPEN(fopen64)
WRAP_THEN(FILE*, freopen, (const char* path, const char* mode, FILE* old), (OnDisk(path), mode, old), NOTE_STREAM)
WRAP_THEN(FILE*, freopen64, (const char* path, const char* mode, FILE* old), (OnDisk(path), mode, old), NOTE_STREAM)

// The C library opens this file in the child, where no wrapper sees it.
WRAP(int, posix_spawn_file_actions_addopen, (void* actions, int number, const char* path, int flags, mode_t mode)) {
    struct stat file {};
    const bool exists = status_at(AT_FDCWD, path, file);
    note(writes(flags) ? TraceEvent::written : exists ? TraceEvent::read : TraceEvent::absent, path, &file);
    return REAL(posix_spawn_file_actions_addopen)(actions, number, OnDisk(path), flags, mode);
}

// Not a dependency: it only hands a preprocessor its source. An allocator may call it too early for dlsym.
WRAP(ssize_t, read, (int file, char* bytes, size_t size)) {
    if (resume::is_whole_input(file)) return resume::read_whole(file, bytes, size);
    if (next_read != nullptr) return next_read(file, bytes, size);
    return direct_call(SYS_read, file, reinterpret_cast<long>(bytes), static_cast<long>(size));
}
// Ubuntu builds gcc with _FORTIFY_SOURCE=3, so that it reads through this.
WRAP(ssize_t, __read_chk, (int file, char* bytes, size_t size, size_t room)) {
    return size <= room ? traced_read(file, bytes, size) : REAL(__read_chk)(file, bytes, size, room);
}

// Asking about a name.

#define WRAP_ASKING(name, directory, parameters, arguments, out)                            \
    WRAP(int, name, parameters) {                                                           \
        path = past_loader(path);                                                           \
        const int result = REAL(name) arguments;                                            \
        if (result != 0 || !hide_date(path, out)) note_probe(directory, path, result == 0); \
        return result;                                                                      \
    }
#define WRAP_PROBE(name, directory, parameters, arguments) WRAP_ASKING(name, directory, parameters, arguments, nullptr)
#define WRAP_STAT(name, directory, parameters, arguments) WRAP_ASKING(name, directory, parameters, arguments, out)
WRAP_PROBE(access, AT_FDCWD, (const char* path, int mode), (OnDisk(path), mode))
WRAP_PROBE(eaccess, AT_FDCWD, (const char* path, int mode), (OnDisk(path), mode))
WRAP_PROBE(euidaccess, AT_FDCWD, (const char* path, int mode), (OnDisk(path), mode))
WRAP_PROBE(faccessat, at, (int at, const char* path, int mode, int flags), (at, OnDisk(path), mode, flags))
WRAP_STAT(stat, AT_FDCWD, (const char* path, void* out), (OnDisk(path), out))
WRAP_STAT(stat64, AT_FDCWD, (const char* path, void* out), (OnDisk(path), out))
WRAP_STAT(lstat, AT_FDCWD, (const char* path, void* out), (OnDisk(path), out))
WRAP_STAT(lstat64, AT_FDCWD, (const char* path, void* out), (OnDisk(path), out))
WRAP_STAT(fstatat, at, (int at, const char* path, void* out, int flags), (at, OnDisk(path), out, flags))
WRAP_STAT(fstatat64, at, (int at, const char* path, void* out, int flags), (at, OnDisk(path), out, flags))
WRAP_PROBE(statx, at, (int at, const char* path, int flags, unsigned mask, void* out),
           (at, OnDisk(path), flags, mask, out))
// Programs that were built before glibc 2.33 call these, the toolkit's among them.
WRAP_STAT(__xstat, AT_FDCWD, (int version, const char* path, void* out), (version, OnDisk(path), out))
WRAP_STAT(__xstat64, AT_FDCWD, (int version, const char* path, void* out), (version, OnDisk(path), out))
WRAP_STAT(__lxstat, AT_FDCWD, (int version, const char* path, void* out), (version, OnDisk(path), out))
WRAP_STAT(__lxstat64, AT_FDCWD, (int version, const char* path, void* out), (version, OnDisk(path), out))
WRAP_STAT(__fxstatat, at, (int version, int at, const char* path, void* out, int flags),
          (version, at, OnDisk(path), out, flags))
WRAP_STAT(__fxstatat64, at, (int version, int at, const char* path, void* out, int flags),
          (version, at, OnDisk(path), out, flags))

// Following links. An allocator calls readlink as it starts, too early for dlsym.

REPLACE(ssize_t, readlink, (const char* path, char* out, size_t size)) { return read_link(AT_FDCWD, path, out, size); }
REPLACE(ssize_t, readlinkat, (int at, const char* path, char* out, size_t size)) {
    return read_link(at, path, out, size);
}
REPLACE(ssize_t, __readlink_chk, (const char* path, char* out, size_t size, size_t room)) {
    return read_link(AT_FDCWD, path, out, size < room ? size : room);
}
REPLACE(ssize_t, __readlinkat_chk, (int at, const char* path, char* out, size_t size, size_t room)) {
    return read_link(at, path, out, size < room ? size : room);
}
WRAP_THEN(char*, canonicalize_file_name, (const char* path), (OnDisk(path)),
          note_real_path(path, with_stable_names(result)))
WRAP_THEN(char*, __realpath_chk, (const char* path, char* out, size_t size), (OnDisk(path), out, size),
          note_real_path(path, with_stable_names(result)))
// Unversioned, dlsym may find the realpath from before glibc 2.3, which cannot allocate.
WRAP(char*, realpath, (const char* path, char* out)) {
    path = past_loader(path);
    char* result = out != nullptr ? REAL(realpath)(OnDisk(path), out) : REAL(canonicalize_file_name)(OnDisk(path));
    note_real_path(path, with_stable_names(result));
    return result;
}

// Listing directories.

WRAP_THEN(DIR*, opendir, (const char* path), (OnDisk(path)),
          result != nullptr ? note(TraceEvent::listed, path) : note_open(AT_FDCWD, path, false, -1))
WRAP_THEN(DIR*, fdopendir, (int at), (at), note_at(TraceEvent::listed, at, ""))
WRAP_THEN(ssize_t, getdents64, (int at, void* out, size_t size), (at, out, size), note_at(TraceEvent::listed, at, ""))
WRAP_THEN(int, scandir, (const char* path, void* out, void* keep, void* order), (OnDisk(path), out, keep, order),
          note(TraceEvent::listed, path))
WRAP_THEN(int, scandir64, (const char* path, void* out, void* keep, void* order), (OnDisk(path), out, keep, order),
          note(TraceEvent::listed, path))
WRAP_THEN(int, glob, (const char* pattern, int flags, void* on_error, void* out), (pattern, flags, on_error, out),
          note_glob(pattern))
WRAP_THEN(int, glob64, (const char* pattern, int flags, void* on_error, void* out), (pattern, flags, on_error, out),
          note_glob(pattern))

// Making, removing and changing names.

#define WRAP_CHANGE(name, directory, parameters, arguments) \
    WRAP_THEN(int, name, parameters, arguments, note_change(directory, path, result >= 0))
WRAP_CHANGE(creat, AT_FDCWD, (const char* path, mode_t mode), (path, mode))
WRAP_CHANGE(creat64, AT_FDCWD, (const char* path, mode_t mode), (path, mode))
WRAP_CHANGE(mkstemp, AT_FDCWD, (char* path), (path))
WRAP_CHANGE(mkstemp64, AT_FDCWD, (char* path), (path))
WRAP_CHANGE(mkstemps, AT_FDCWD, (char* path, int suffix), (path, suffix))
WRAP_CHANGE(mkstemps64, AT_FDCWD, (char* path, int suffix), (path, suffix))
WRAP_CHANGE(mkostemp, AT_FDCWD, (char* path, int flags), (path, flags))
WRAP_CHANGE(mkostemp64, AT_FDCWD, (char* path, int flags), (path, flags))
WRAP_THEN(char*, mkdtemp, (char* path), (path), note_change(AT_FDCWD, path, result != nullptr))
WRAP_CHANGE(mkdir, AT_FDCWD, (const char* path, mode_t mode), (path, mode))
WRAP_CHANGE(mkdirat, at, (int at, const char* path, mode_t mode), (at, path, mode))
WRAP_CHANGE(mkfifo, AT_FDCWD, (const char* path, mode_t mode), (path, mode))
WRAP_CHANGE(mkfifoat, at, (int at, const char* path, mode_t mode), (at, path, mode))
WRAP_CHANGE(mknod, AT_FDCWD, (const char* path, mode_t mode, dev_t device), (path, mode, device))
WRAP_CHANGE(mknodat, at, (int at, const char* path, mode_t mode, dev_t device), (at, path, mode, device))
WRAP_CHANGE(symlink, AT_FDCWD, (const char* target, const char* path), (target, path))
WRAP_CHANGE(symlinkat, at, (const char* target, int at, const char* path), (target, at, path))
WRAP_CHANGE(rmdir, AT_FDCWD, (const char* path), (path))
WRAP_CHANGE(unlinkat, at, (int at, const char* path, int flags), (at, path, flags))
WRAP_CHANGE(truncate, AT_FDCWD, (const char* path, off_t size), (path, size))
WRAP_CHANGE(truncate64, AT_FDCWD, (const char* path, off_t size), (path, size))
WRAP_CHANGE(chmod, AT_FDCWD, (const char* path, mode_t mode), (path, mode))
WRAP_CHANGE(fchmodat, at, (int at, const char* path, mode_t mode, int flags), (at, path, mode, flags))
WRAP_CHANGE(chown, AT_FDCWD, (const char* path, uid_t user, gid_t group), (path, user, group))
WRAP_CHANGE(lchown, AT_FDCWD, (const char* path, uid_t user, gid_t group), (path, user, group))
WRAP_CHANGE(fchownat, at, (int at, const char* path, uid_t user, gid_t group, int flags),
            (at, path, user, group, flags))
WRAP_CHANGE(utime, AT_FDCWD, (const char* path, const void* times), (path, times))
WRAP_CHANGE(utimes, AT_FDCWD, (const char* path, const void* times), (path, times))
WRAP_CHANGE(utimensat, at, (int at, const char* path, const void* times, int flags), (at, path, times, flags))

// A file that is renamed or linked into the scratch directory brings its content along, so both names count.
#define WRAP_MOVE(name, from_directory, to_directory, parameters, arguments) \
    WRAP_THEN(int, name, parameters, arguments,                              \
              (note_change(from_directory, from, result == 0), note_change(to_directory, to, result == 0)))
WRAP_MOVE(rename, AT_FDCWD, AT_FDCWD, (const char* from, const char* to), (from, to))
WRAP_MOVE(link, AT_FDCWD, AT_FDCWD, (const char* from, const char* to), (from, to))
WRAP_MOVE(renameat, from_at, at, (int from_at, const char* from, int at, const char* to), (from_at, from, at, to))
WRAP_MOVE(renameat2, from_at, at, (int from_at, const char* from, int at, const char* to, unsigned flags),
          (from_at, from, at, to, flags))
WRAP_MOVE(linkat, from_at, at, (int from_at, const char* from, int at, const char* to, int flags),
          (from_at, from, at, to, flags))

// cicc removes a file with this ending when its front end is done, but keeps the end of its stub in a buffer until it
// exits. Flushing then lets the host compile start while the optimiser works.
#define NOTE_REMOVAL                          \
    note_change(AT_FDCWD, path, result == 0); \
    if (result == 0 && strstr(path, ".lgenfe.bc") != nullptr) fflush(nullptr)
WRAP_THEN(int, unlink, (const char* path), (path), NOTE_REMOVAL)
WRAP_THEN(int, remove, (const char* path), (path), NOTE_REMOVAL)

// Writes that fail, which not every tool notices.

WRAP_THEN(ssize_t, write, (int file, const void* bytes, size_t size), (file, bytes, size), note_write(result))
WRAP_THEN(ssize_t, writev, (int file, const void* parts, int count), (file, parts, count), note_write(result))
WRAP_THEN(ssize_t, pwrite, (int file, const void* bytes, size_t size, off_t at), (file, bytes, size, at),
          note_write(result))
WRAP_THEN(ssize_t, pwrite64, (int file, const void* bytes, size_t size, off_t at), (file, bytes, size, at),
          note_write(result))
WRAP(int, fclose, (FILE * stream)) {
    const bool has_failed =
        stream != nullptr && ferror(stream) != 0 && __fwritable(stream) != 0 && fileno(stream) > STDERR_FILENO;
    const int result = REAL(fclose)(stream);
    has_failed ? note(TraceEvent::failed_write, "") : note_write(result);
    return result;
}

// syscall(2) itself. Allocators use it to open files, and Rust programs to stat them.

REPLACE(long, syscall, (long number, long a, long b, long c, long d, long e, long f)) {
    const auto text = [](long value) { return reinterpret_cast<const char*>(value); };
    switch (number) {
#if defined(SYS_open)
        case SYS_open: return traced_syscall(SYS_openat, AT_FDCWD, a, b, c, 0, 0);
        case SYS_readlink: return traced_syscall(SYS_readlinkat, AT_FDCWD, a, b, c, 0, 0);
        case SYS_stat:
        case SYS_lstat:
        case SYS_access:
        case SYS_getdents:
#endif
        case SYS_openat2:
        case SYS_faccessat:
        case SYS_getdents64:
        case SYS_execve:
        case SYS_execveat:
        case SYS_chdir:
        case SYS_renameat2:
        case SYS_socket:
        case SYS_io_uring_setup: note(TraceEvent::untraceable, "made a system call by its number"); break;
        case SYS_readlinkat:
            return read_link(static_cast<int>(a), text(b), reinterpret_cast<char*>(c), static_cast<size_t>(d));
        default: break;
    }
    const bool has_path = number == SYS_openat || number == SYS_statx || number == SYS_newfstatat;
    const long result = direct_call(number, a, has_path ? address(OnDisk(text(b))) : b, c, d, e, f);
    if (number == SYS_openat) note_open(static_cast<int>(a), text(b), writes(static_cast<int>(c)), result);
    if (number == SYS_statx || number == SYS_newfstatat) note_probe(static_cast<int>(a), text(b), result == 0);
    return result;
}
// NOLINTEND(modernize-avoid-c-arrays, bugprone-macro-parentheses, performance-no-int-to-ptr)
