// The calls by which a tool starts programs, asks about its surroundings, or does what cannot be followed.
#include <alloca.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <ctime>

#include "os/linux/preloaded/resume.hpp"
#include "os/linux/preloaded/trace_log.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
using namespace cudac::os::tracing;
using cudac::os::TraceEvent;
using Strings = char* const*;

namespace {

void note_launch(int directory, const char* program, Strings argv) {
    note_at(TraceEvent::launching, directory, program);
    // A wrapper can add -march=native where the stage list does not show it.
    for (; argv != nullptr && *argv != nullptr; ++argv) {
        if (strncmp(*argv, "-m", 2) == 0 && strstr(*argv, "=native") != nullptr) note(TraceEvent::native_tuning, "");
    }
}

}  // namespace

// Starting programs. An exec returns only if it failed.

#define WRAP_LAUNCH(Result, name, parameters, arguments, directory, program, argv, failed) \
    WRAP(Result, name, parameters) {                                                       \
        note_launch(directory, program, argv);                                             \
        Result result = REAL(name) arguments;                                              \
        if (failed) note_at(TraceEvent::launch_failed, directory, program);                \
        return result;                                                                     \
    }
WRAP_LAUNCH(int, execv, (const char* path, Strings argv), (path, argv), AT_FDCWD, path, argv, true)
WRAP_LAUNCH(int, execvp, (const char* path, Strings argv), (path, argv), AT_FDCWD, path, argv, true)
WRAP_LAUNCH(int, execve, (const char* path, Strings argv, Strings variables), (path, argv, variables), AT_FDCWD, path,
            argv, true)
WRAP_LAUNCH(int, execvpe, (const char* path, Strings argv, Strings variables), (path, argv, variables), AT_FDCWD, path,
            argv, true)
WRAP_LAUNCH(int, fexecve, (int file, Strings argv, Strings variables), (file, argv, variables), file, "", argv, true)
WRAP_LAUNCH(int, execveat, (int at, const char* path, Strings argv, Strings variables, int flags),
            (at, path, argv, variables, flags), at, path, argv, true)
#define WRAP_SPAWN(name)                                                                                           \
    WRAP_LAUNCH(                                                                                                   \
        int, name,                                                                                                 \
        (pid_t * id, const char* path, const void* actions, const void* options, Strings argv, Strings variables), \
        (id, path, actions, options, argv, variables), AT_FDCWD, path, argv, result != 0)
WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)
WRAP_LAUNCH(int, system, (const char* command), (command), AT_FDCWD, "/bin/sh", nullptr, result < 0)
WRAP_LAUNCH(FILE*, popen, (const char* command, const char* mode), (command, mode), AT_FDCWD, "/bin/sh", nullptr,
            result == nullptr)

/// The execl family lists its arguments. Each gathers them and becomes the execv that does the same.
#define REPLACE_EXECL(name, call)                                                      \
    REPLACE(int, name, (const char* path, char* first, ...)) {                         \
        va_list rest;                                                                  \
        size_t count = 1;                                                              \
        va_start(rest, first);                                                         \
        for (char* each = first; each != nullptr; each = va_arg(rest, char*)) ++count; \
        va_end(rest);                                                                  \
        auto** argv = static_cast<char**>(alloca(count * sizeof(char*)));              \
        argv[0] = first;                                                               \
        va_start(rest, first);                                                         \
        for (size_t i = 1; i < count; ++i) argv[i] = va_arg(rest, char*);              \
        const int result = call;                                                       \
        va_end(rest);                                                                  \
        return result;                                                                 \
    }
REPLACE_EXECL(execl, traced_execv(path, argv))
REPLACE_EXECL(execlp, traced_execvp(path, argv))
REPLACE_EXECL(execle, traced_execve(path, argv, va_arg(rest, Strings)))

// Ending. A plugin must be noted while it is still loaded.

WRAP(int, dlclose, (void* library)) {
    note_libraries();
    return REAL(dlclose)(library);
}
WRAP(void, _exit, (int code)) {
    note_end();
    cudac::os::resume::report_exit(code);
    REAL(_exit)(code);
}
WRAP(void, _Exit, (int code)) {
    note_end();
    cudac::os::resume::report_exit(code);
    REAL(_Exit)(code);
}

// Variables and the time. gcc and clang turn the time into a date only for __DATE__, __TIME__ and __TIMESTAMP__.

WRAP_THEN(char*, getenv, (const char* name), (name), note(TraceEvent::variable, name))
WRAP_THEN(char*, secure_getenv, (const char* name), (name), note(TraceEvent::variable, name))
WRAP_THEN(tm*, localtime, (const time_t* time), (time), note(TraceEvent::clock, ""))
WRAP_THEN(tm*, localtime_r, (const time_t* time, tm* out), (time, out), note(TraceEvent::clock, ""))

// After these, relative paths in the log no longer start from the call's directory.

#define NOTE_DIRECTORY note(TraceEvent::changed_directory, "")
WRAP_THEN(int, chdir, (const char* path), (path), NOTE_DIRECTORY)
WRAP_THEN(int, fchdir, (int directory), (directory), NOTE_DIRECTORY)
WRAP_THEN(int, posix_spawn_file_actions_addchdir_np, (void* actions, const char* path), (actions, path), NOTE_DIRECTORY)
WRAP_THEN(int, posix_spawn_file_actions_addfchdir_np, (void* actions, int directory), (actions, directory),
          NOTE_DIRECTORY)

// What these depend on cannot be followed. Their arguments, all pointers or integers, are passed on unread.

#define WRAP_UNTRACEABLE(name, deed)                             \
    WRAP(long, name, (long a, long b, long c, long d, long e)) { \
        note(TraceEvent::untraceable, deed);                     \
        return REAL(name)(a, b, c, d, e);                        \
    }
WRAP_UNTRACEABLE(socket, "talked to a server")
WRAP_UNTRACEABLE(getaddrinfo, "talked to a server")
WRAP_UNTRACEABLE(gethostbyname, "talked to a server")
WRAP_UNTRACEABLE(ftw, "walked a directory tree")
WRAP_UNTRACEABLE(ftw64, "walked a directory tree")
WRAP_UNTRACEABLE(nftw, "walked a directory tree")
WRAP_UNTRACEABLE(nftw64, "walked a directory tree")
WRAP_UNTRACEABLE(fts_open, "walked a directory tree")
WRAP_UNTRACEABLE(fts64_open, "walked a directory tree")
WRAP_UNTRACEABLE(scandirat, "walked a directory tree")
WRAP_UNTRACEABLE(wordexp, "expanded words as a shell does")
WRAP_UNTRACEABLE(chroot, "changed its view of the file system")
WRAP_UNTRACEABLE(mount, "changed its view of the file system")
WRAP_UNTRACEABLE(unshare, "changed its view of the file system")
WRAP_UNTRACEABLE(setns, "changed its view of the file system")
WRAP_UNTRACEABLE(shm_open, "shared memory with another process")
WRAP_UNTRACEABLE(shmget, "shared memory with another process")
WRAP_UNTRACEABLE(shmat, "shared memory with another process")
// NOLINTEND(bugprone-macro-parentheses)
