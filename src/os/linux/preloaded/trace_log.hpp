// The tracing library is preloaded into every tool whose result may be cached. It wraps the C library's calls, notes
// what each one depended on in a log, and changes a result only where a variable of trace_record.hpp asks for that.
// tests/data/libc_calls.ini lists the calls. It also runs between vfork and exec, and before allocators are ready, so
// it never allocates and has no C++ library.
#pragma once

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <climits>

#include "os/linux/trace_record.hpp"

namespace cudac::os::tracing {

/// None of these changes errno.
void note(TraceEvent event, const char* text, const struct stat* file = nullptr);
/// For a path that starts from an open directory, or from AT_FDCWD. An empty path names the descriptor's own file.
void note_at(TraceEvent event, int directory, const char* path, const struct stat* file = nullptr);
void note_libraries();
void note_end();
/// For a resumed compiler: its notes now go to the log that its variables name, as those of that process.
void continue_log_of(long process);

inline long address(const void* pointer) { return reinterpret_cast<long>(pointer); }
/// A system call that no wrapper sees. It returns -1 and sets errno, as `syscall` does.
long direct_call(long number, long a = 0, long b = 0, long c = 0, long d = 0, long e = 0, long f = 0);
/// By a direct call, and without changing errno.
bool status_at(int directory, const char* path, struct stat& file);
/// These leave no note either.
int open_unseen(const char* path, int flags);
/// Empty if it is no link.
void read_link(const char* path, char (&target)[PATH_MAX]);  // NOLINT(modernize-avoid-c-arrays)
/// The text ends with a null. False if it is cut short.
bool read_small_file(const char* path, char* text, size_t room);

template <typename Visit>
void for_each_name(int directory, const Visit& visit) {
    alignas(dirent64) char entries[4096];  // NOLINT(modernize-avoid-c-arrays)
    while (true) {
        const long size = direct_call(SYS_getdents64, directory, reinterpret_cast<long>(entries), sizeof entries);
        if (size <= 0) return;
        for (long at = 0; at < size; at += reinterpret_cast<const dirent64*>(entries + at)->d_reclen)
            visit(reinterpret_cast<const dirent64*>(entries + at)->d_name);
    }
}

template <typename Function>
Function next(Function& remembered, const char* name) {
    if (remembered == nullptr) remembered = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
    return remembered;
}

}  // namespace cudac::os::tracing

// NOLINTBEGIN(bugprone-macro-parentheses)

/// Defines the C library's function `name`. In C++ it has another name, since the headers declare some of those inline.
#define REPLACE(Result, name, parameters)                                                             \
    extern "C" __attribute__((visibility("default"))) Result traced_##name parameters __asm__(#name); \
    Result traced_##name parameters

/// The same, for a function that calls the original as REAL(name).
#define WRAP(Result, name, parameters)                                                   \
    static Result(*next_##name) parameters;                                              \
    __attribute__((constructor)) static void find_##name() { next(next_##name, #name); } \
    REPLACE(Result, name, parameters)
#define REAL(name) next(next_##name, #name)

/// Calls the original, and then notes what `noting` makes of its `result`.
#define WRAP_THEN(Result, name, parameters, arguments, noting) \
    WRAP(Result, name, parameters) {                           \
        Result result = REAL(name) arguments;                  \
        noting;                                                \
        return result;                                         \
    }

// NOLINTEND(bugprone-macro-parentheses)
