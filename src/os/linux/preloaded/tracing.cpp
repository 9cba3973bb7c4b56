// Preloaded into every tool whose result may be cached. It notes each file that the tool reads, writes or looks
// for in vain, each variable that it asks for, and each program that it starts, and changes no result.
// It runs between vfork and exec, so it must not allocate. It does not use the C++ library.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <ctime>

#include "os/linux/preloaded/variables.hpp"
#include "os/linux/trace_record.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays, bugprone-macro-parentheses)
namespace {

using cudac::os::TraceEvent;

char log_path[PATH_MAX];
int log_descriptor = -1;

void open_log() {
    // Far above the numbers that shells and tools pick for themselves.
    constexpr int high_number = 200;
    if (log_path[0] == '\0') {
        const char* path = cudac::os::find_variable(cudac::os::trace_variable);
        if (path == nullptr) return;
        strncpy(log_path, path, sizeof log_path - 1);
    }
    const int low = static_cast<int>(syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_APPEND | O_CLOEXEC));
    log_descriptor = fcntl(low, F_DUPFD_CLOEXEC, high_number);
    close(low);
}

void note(TraceEvent event, const char* text, const struct stat* file = nullptr) {
    if (text == nullptr) return;
    const int saved = errno;
    cudac::os::TraceRecord record{event, static_cast<uint32_t>(strlen(text)), 0, 0, 0, 0, 0};
    if (file != nullptr) {
        constexpr int64_t second = 1'000'000'000;
        record.device = file->st_dev;
        record.inode = file->st_ino;
        record.size = static_cast<uint64_t>(file->st_size);
        record.modified_ns = file->st_mtim.tv_sec * second + file->st_mtim.tv_nsec;
        record.changed_ns = file->st_ctim.tv_sec * second + file->st_ctim.tv_nsec;
    }
    const iovec parts[] = {{&record, sizeof record}, {const_cast<char*>(text), record.length}};
    const auto size = static_cast<ssize_t>(sizeof record + record.length);
    if (writev(log_descriptor, parts, 2) != size) {
        open_log();
        // A log with a gap must not pass for a whole one.
        if (writev(log_descriptor, parts, 2) != size) syscall(SYS_unlinkat, AT_FDCWD, log_path, 0);
    }
    errno = saved;
}

void note_at(TraceEvent event, int directory, const char* path, const struct stat* file = nullptr) {
    if (path == nullptr || path[0] == '\0') return;
    if (directory == AT_FDCWD || path[0] == '/') return note(event, path, file);
    const int saved = errno;
    char link[32];
    char whole[2 * PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", directory);
    const ssize_t length = readlink(link, whole, PATH_MAX);
    if (length > 0) snprintf(whole + length, PATH_MAX, "/%s", path);
    note(length > 0 ? event : TraceEvent::untraceable, length > 0 ? whole : "used a directory with no name", file);
    errno = saved;
}

void note_probe(int directory, const char* path, bool found) {
    note_at(!found && (errno == ENOENT || errno == ENOTDIR) ? TraceEvent::absent : TraceEvent::probed, directory, path);
}

void note_open(int directory, const char* path, bool for_writing, int descriptor) {
    struct stat file {};
    if (path == nullptr) return;
    if (descriptor < 0) return note_probe(directory, path, false);
    if (for_writing) return note_at(TraceEvent::written, directory, path);
    syscall(SYS_newfstatat, descriptor, "", &file, AT_EMPTY_PATH);
    note_at(S_ISDIR(file.st_mode) ? TraceEvent::probed : TraceEvent::read, directory, path, &file);
}

void note_loaded(const char* path) {
    struct stat file {};
    if (syscall(SYS_newfstatat, AT_FDCWD, path, &file, 0) == 0) note(TraceEvent::read, path, &file);
}

void note_resolved(const char* path, const char* target) {
    struct stat file {};
    if (target == nullptr || strcmp(path, target) == 0) return;
    if (syscall(SYS_newfstatat, AT_FDCWD, target, &file, 0) == 0 && S_ISREG(file.st_mode))
        note(TraceEvent::resolved, path, &file);
}

void note_libraries() {
    dl_iterate_phdr(
        [](dl_phdr_info* library, size_t, void*) {
            if (strchr(library->dlpi_name, '/') != nullptr) note_loaded(library->dlpi_name);
            return 0;
        },
        nullptr);
}

__attribute__((constructor)) void start() {
    const int saved = errno;
    char program[PATH_MAX] = {};
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0) {
        note(TraceEvent::started, program);
        note_loaded(program);
    }
    note_libraries();
    errno = saved;
}

// Plugins come in by dlopen, which cannot be wrapped without changing whose run path it searches.
__attribute__((destructor)) void finish() { note_libraries(); }

bool writes(int flags) { return (flags & O_ACCMODE) != O_RDONLY; }

bool writes(const char* mode) { return mode[0] != 'r' || strchr(mode, '+') != nullptr; }

template <typename Function>
Function next(Function& remembered, const char* name) {
    if (remembered == nullptr) remembered = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
    return remembered;
}

}  // namespace

// Each wrapper has a name of its own and the library function's as its symbol, since the headers declare some of
// those inline. `real` calls the function that it stands before.
#define WRAP(Result, name, parameters)                                                                \
    extern "C" __attribute__((visibility("default"))) Result traced_##name parameters __asm__(#name); \
    static Result(*next_##name) parameters;                                                           \
    __attribute__((constructor)) static void find_##name() { next(next_##name, #name); }              \
    Result traced_##name parameters
#define REAL(name) next(next_##name, #name)

#define WRAP_OPEN(name, directory, parameters, ...)                                       \
    WRAP(int, name, parameters) {                                                         \
        va_list rest;                                                                     \
        va_start(rest, flags);                                                            \
        const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; \
        const int mode = has_mode ? va_arg(rest, int) : 0;                                \
        va_end(rest);                                                                     \
        const int descriptor = REAL(name)(__VA_ARGS__, mode);                             \
        note_open(directory, path, writes(flags), descriptor);                            \
        return descriptor;                                                                \
    }
WRAP_OPEN(open, AT_FDCWD, (const char* path, int flags, ...), path, flags)
WRAP_OPEN(open64, AT_FDCWD, (const char* path, int flags, ...), path, flags)
WRAP_OPEN(__open_2, AT_FDCWD, (const char* path, int flags, ...), path, flags & ~O_CREAT)
WRAP_OPEN(__open64_2, AT_FDCWD, (const char* path, int flags, ...), path, flags & ~O_CREAT)
WRAP_OPEN(openat, at, (int at, const char* path, int flags, ...), at, path, flags)
WRAP_OPEN(openat64, at, (int at, const char* path, int flags, ...), at, path, flags)
WRAP_OPEN(__openat_2, at, (int at, const char* path, int flags, ...), at, path, flags & ~O_CREAT)
WRAP_OPEN(__openat64_2, at, (int at, const char* path, int flags, ...), at, path, flags & ~O_CREAT)

/// Calls the function, then notes what `noting` makes of its `result`.
#define WRAP_THEN(Result, name, parameters, arguments, noting) \
    WRAP(Result, name, parameters) {                           \
        Result result = REAL(name) arguments;                  \
        noting;                                                \
        return result;                                         \
    }

#define NOTE_STREAM note_open(AT_FDCWD, path, writes(mode), result != nullptr ? fileno(result) : -1)
WRAP_THEN(FILE*, fopen, (const char* path, const char* mode), (path, mode), NOTE_STREAM)
WRAP_THEN(FILE*, fopen64, (const char* path, const char* mode), (path, mode), NOTE_STREAM)
WRAP_THEN(FILE*, freopen, (const char* path, const char* mode, FILE* old), (path, mode, old), NOTE_STREAM)
WRAP_THEN(FILE*, freopen64, (const char* path, const char* mode, FILE* old), (path, mode, old), NOTE_STREAM)

#define WRAP_PROBE(name, directory, parameters, arguments) \
    WRAP_THEN(int, name, parameters, arguments, note_probe(directory, path, result == 0))
WRAP_PROBE(access, AT_FDCWD, (const char* path, int mode), (path, mode))
WRAP_PROBE(eaccess, AT_FDCWD, (const char* path, int mode), (path, mode))
WRAP_PROBE(euidaccess, AT_FDCWD, (const char* path, int mode), (path, mode))
WRAP_PROBE(faccessat, at, (int at, const char* path, int mode, int flags), (at, path, mode, flags))
WRAP_PROBE(stat, AT_FDCWD, (const char* path, void* out), (path, out))
WRAP_PROBE(stat64, AT_FDCWD, (const char* path, void* out), (path, out))
WRAP_PROBE(lstat, AT_FDCWD, (const char* path, void* out), (path, out))
WRAP_PROBE(lstat64, AT_FDCWD, (const char* path, void* out), (path, out))
WRAP_PROBE(fstatat, at, (int at, const char* path, void* out, int flags), (at, path, out, flags))
WRAP_PROBE(fstatat64, at, (int at, const char* path, void* out, int flags), (at, path, out, flags))
WRAP_PROBE(statx, at, (int at, const char* path, int flags, unsigned mask, void* out), (at, path, flags, mask, out))
// What programs built before glibc 2.33 call, the toolkit's among them.
WRAP_PROBE(__xstat, AT_FDCWD, (int version, const char* path, void* out), (version, path, out))
WRAP_PROBE(__xstat64, AT_FDCWD, (int version, const char* path, void* out), (version, path, out))
WRAP_PROBE(__lxstat, AT_FDCWD, (int version, const char* path, void* out), (version, path, out))
WRAP_PROBE(__lxstat64, AT_FDCWD, (int version, const char* path, void* out), (version, path, out))
WRAP_PROBE(__fxstatat, at, (int version, int at, const char* path, void* out, int flags),
           (version, at, path, out, flags))
WRAP_PROBE(__fxstatat64, at, (int version, int at, const char* path, void* out, int flags),
           (version, at, path, out, flags))

WRAP_THEN(DIR*, opendir, (const char* path), (path),
          result != nullptr ? note(TraceEvent::listed, path) : note_probe(AT_FDCWD, path, false))

// Unversioned, dlsym may find the realpath from before glibc 2.3, which cannot allocate.
WRAP_THEN(char*, canonicalize_file_name, (const char* path), (path), note_resolved(path, result))
WRAP_THEN(char*, __realpath_chk, (const char* path, char* out, size_t size), (path, out, size),
          note_resolved(path, result))
WRAP(char*, realpath, (const char* path, char* out)) {
    char* result = out != nullptr ? REAL(realpath)(path, out) : REAL(canonicalize_file_name)(path);
    note_resolved(path, result);
    return result;
}

#define NOTE_WRITE(directory, path) \
    if (result >= 0) note_at(TraceEvent::written, directory, path)
WRAP_THEN(int, creat, (const char* path, mode_t mode), (path, mode), NOTE_WRITE(AT_FDCWD, path))
WRAP_THEN(int, creat64, (const char* path, mode_t mode), (path, mode), NOTE_WRITE(AT_FDCWD, path))
WRAP_THEN(int, rename, (const char* from, const char* to), (from, to), NOTE_WRITE(AT_FDCWD, to))
WRAP_THEN(int, renameat, (int from_at, const char* from, int at, const char* to), (from_at, from, at, to),
          NOTE_WRITE(at, to))
WRAP_THEN(int, link, (const char* from, const char* to), (from, to), NOTE_WRITE(AT_FDCWD, to))
WRAP_THEN(int, symlink, (const char* from, const char* to), (from, to), NOTE_WRITE(AT_FDCWD, to))

// cicc removes this file when its front end is done, but keeps the end of its stub in a buffer until it exits.
// Flushing then lets the host compile start while the optimiser works.
#define FLUSH_AFTER_FRONT_END \
    if (result == 0 && strstr(path, ".lgenfe.bc") != nullptr) fflush(nullptr)
WRAP_THEN(int, unlink, (const char* path), (path), FLUSH_AFTER_FRONT_END)
WRAP_THEN(int, remove, (const char* path), (path), FLUSH_AFTER_FRONT_END)

WRAP_THEN(char*, getenv, (const char* name), (name), note(TraceEvent::variable, name))
WRAP_THEN(char*, secure_getenv, (const char* name), (name), note(TraceEvent::variable, name))

// gcc and clang turn the time into a date only for __DATE__, __TIME__ and __TIMESTAMP__.
WRAP_THEN(tm*, localtime, (const time_t* time), (time), note(TraceEvent::clock, ""))
WRAP_THEN(tm*, localtime_r, (const time_t* time, tm* out), (time, out), note(TraceEvent::clock, ""))

WRAP_THEN(int, chdir, (const char* path), (path), note(TraceEvent::untraceable, "changed its working directory"))
WRAP_THEN(int, fchdir, (int directory), (directory), note(TraceEvent::untraceable, "changed its working directory"))
WRAP_THEN(int, connect, (int socket, const sockaddr* address, socklen_t size), (socket, address, size),
          note(TraceEvent::untraceable, "talked to a server"))

/// An exec returns only if it failed.
#define WRAP_LAUNCH(Result, name, parameters, arguments, program, failed) \
    WRAP(Result, name, parameters) {                                      \
        note(TraceEvent::launching, program);                             \
        Result result = REAL(name) arguments;                             \
        if (failed) note(TraceEvent::launch_failed, program);             \
        return result;                                                    \
    }
using Strings = char* const*;
WRAP_LAUNCH(int, execv, (const char* path, Strings argv), (path, argv), path, true)
WRAP_LAUNCH(int, execvp, (const char* path, Strings argv), (path, argv), path, true)
WRAP_LAUNCH(int, execve, (const char* path, Strings argv, Strings variables), (path, argv, variables), path, true)
WRAP_LAUNCH(int, execvpe, (const char* path, Strings argv, Strings variables), (path, argv, variables), path, true)
#define WRAP_SPAWN(name)                                                                                           \
    WRAP_LAUNCH(                                                                                                   \
        int, name,                                                                                                 \
        (pid_t * id, const char* path, const void* actions, const void* options, Strings argv, Strings variables), \
        (id, path, actions, options, argv, variables), path, result != 0)
WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)
WRAP_LAUNCH(int, system, (const char* command), (command), "/bin/sh", result < 0)
WRAP_LAUNCH(FILE*, popen, (const char* command, const char* mode), (command, mode), "/bin/sh", result == nullptr)
// NOLINTEND(modernize-avoid-c-arrays, bugprone-macro-parentheses)
