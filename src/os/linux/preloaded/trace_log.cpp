#include "os/linux/preloaded/trace_log.hpp"

#include <link.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <cerrno>
#include <climits>
#include <cstdio>

#include "os/linux/preloaded/aliases.hpp"
#include "os/linux/preloaded/resume.hpp"
#include "os/linux/preloaded/variables.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace cudac::os::tracing {
namespace {

char log_path[PATH_MAX];
long log_descriptor = -1;
struct stat log_file;
long own_process = 0;
ProgramKind own_kind = ProgramKind::tool;

void open_log() {
    // The log's number is far above those that shells and tools pick for themselves, and not flock's usual 200.
    constexpr long high_number = 237;
    if (log_path[0] == '\0') {
        const char* path = find_variable(trace_variable);
        if (path == nullptr) return;
        strncpy(log_path, path, sizeof log_path - 1);
    }
    const long low = direct_call(SYS_openat, AT_FDCWD, address(log_path), O_WRONLY | O_APPEND | O_CLOEXEC);
    log_descriptor = direct_call(SYS_fcntl, low, F_DUPFD_CLOEXEC, high_number);
    direct_call(SYS_close, low);
    if (own_kind == ProgramKind::script) status_at(static_cast<int>(log_descriptor), "", log_file);
}

/// A script may redirect any descriptor to a file of its own.
bool is_log_replaced() {
    struct stat now {};
    return own_kind == ProgramKind::script && status_at(static_cast<int>(log_descriptor), "", now) &&
           (now.st_ino != log_file.st_ino || now.st_dev != log_file.st_dev);
}

void note_loaded(const char* path) {
    struct stat file {};
    if (status_at(AT_FDCWD, path, file)) note(TraceEvent::loaded, path, &file);
}

bool serves_scripts(const char* program) {
    constexpr const char* names[] = {"sh",   "dash", "bash", "ash", "ksh",  "mksh", "zsh",  "busybox",
                                     "test", "[",    "stat", "ls",  "find", "awk",  "gawk", "mawk"};
    for (const char* name : names) {
        if (strcmp(program, name) == 0) return true;
    }
    return strncmp(program, "python", strlen("python")) == 0 || strncmp(program, "perl", strlen("perl")) == 0;
}

__attribute__((constructor)) void start(int /*count*/, char** argv) {
    const int saved = errno;
    char path[PATH_MAX];
    read_link("/proc/self/exe", path);
    resume::start_through_loader(path, argv);
    const char* slash = strrchr(path, '/');
    const char* name = slash != nullptr ? slash + 1 : path;
    own_process = direct_call(SYS_getpid);
    if (serves_scripts(name)) own_kind = ProgramKind::script;
    if (strncmp(name, "nvcc", strlen("nvcc")) == 0) own_kind = ProgramKind::nvcc;

    struct stat out {};
    struct stat streams {};
    status_at(STDOUT_FILENO, "", out);
    status_at(STDERR_FILENO, "", streams);
    streams.st_dev = out.st_ino;
    note(TraceEvent::started, path, &streams);
    note_loaded(path);
    note_libraries();
    // What a wrapper in nvcc's place has prepared for nvcc must reach the stages too.
    if (own_kind == ProgramKind::nvcc) {
        for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
            note(TraceEvent::environment, *entry);
        read_link("/proc/self/cwd", path);
        note(TraceEvent::directory, path);
    } else {
        resume::start(name, argv);
    }
    errno = saved;
}

__attribute__((destructor)) void finish() { note_end(); }

}  // namespace

long direct_call(long number, long a, long b, long c, long d, long e, long f) {
    constexpr long largest_error = 4095;
#if defined(__x86_64__)
    long result = number;
    asm volatile("mov %4, %%r10; mov %5, %%r8; mov %6, %%r9; syscall"
                 : "+a"(result)
                 : "D"(a), "S"(b), "d"(c), "rm"(d), "rm"(e), "rm"(f)
                 : "rcx", "r8", "r9", "r10", "r11", "memory");
#else
    static long (*next_syscall)(long, ...);
    const long returned = next(next_syscall, "syscall")(number, a, b, c, d, e, f);
    const long result = returned == -1 ? -errno : returned;
#endif
    if (result >= 0 || result < -largest_error) return result;
    errno = static_cast<int>(-result);
    return -1;
}

bool status_at(int directory, const char* path, struct stat& file) {
    const int saved = errno;
    const bool found =
        direct_call(SYS_newfstatat, directory, address(OnDisk(path)), address(&file), AT_EMPTY_PATH) == 0;
    errno = saved;
    return found;
}

int open_unseen(const char* path, int flags) {
    return static_cast<int>(direct_call(SYS_openat, AT_FDCWD, address(path), flags, S_IRUSR | S_IWUSR));
}

void read_link(const char* path, char (&target)[PATH_MAX]) {
    const long length = direct_call(SYS_readlinkat, AT_FDCWD, address(path), address(target), sizeof target - 1);
    target[length > 0 ? length : 0] = '\0';
}

bool read_small_file(const char* path, char* text, size_t room) {
    const int file = open_unseen(path, O_RDONLY | O_CLOEXEC);
    long size = 0;
    long got = 0;
    const auto most = static_cast<long>(room) - 1;
    while (size < most && (got = direct_call(SYS_read, file, address(text + size), most - size)) > 0) size += got;
    text[size] = '\0';
    direct_call(SYS_close, file);
    return got == 0;
}

void continue_log_of(long process) {
    own_process = process;
    log_path[0] = '\0';
    open_log();
}

void note(TraceEvent event, const char* text, const struct stat* file) {
    if (text == nullptr) return;
    const int saved = errno;
    TraceRecord record{event, own_kind, static_cast<uint32_t>(own_process), strlen(text), 0, 0, 0, 0, 0};
    if (file != nullptr) {
        constexpr int64_t second = 1'000'000'000;
        record.device = file->st_dev;
        record.inode = file->st_ino;
        record.size = static_cast<uint64_t>(file->st_size);
        record.modified_ns = file->st_mtim.tv_sec * second + file->st_mtim.tv_nsec;
        record.changed_ns = file->st_ctim.tv_sec * second + file->st_ctim.tv_nsec;
    }
    const iovec parts[] = {{&record, sizeof record}, {const_cast<char*>(text), record.length}};
    const auto append = [&] {
        return direct_call(SYS_writev, log_descriptor, address(parts), 2) ==
               static_cast<long>(sizeof record + record.length);
    };
    if (is_log_replaced() || !append()) {
        open_log();
        // A log with a gap must not pass for a whole one.
        if (!append()) direct_call(SYS_unlinkat, AT_FDCWD, address(log_path));
    }
    errno = saved;
}

void note_at(TraceEvent event, int directory, const char* path, const struct stat* file) {
    if (path == nullptr || (path[0] == '\0' && directory == AT_FDCWD)) return;
    if (directory == AT_FDCWD || path[0] == '/') return note(event, path, file);
    const int saved = errno;
    char link[32];
    char start[PATH_MAX];
    char whole[2 * PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", directory);
    read_link(link, start);
    with_stable_names(start);
    snprintf(whole, sizeof whole, "%s%s%s", start, path[0] == '\0' ? "" : "/", path);
    note(start[0] == '/' ? event : TraceEvent::untraceable, start[0] == '/' ? whole : "used a file with no name", file);
    errno = saved;
}

void note_libraries() {
    dl_iterate_phdr(
        [](dl_phdr_info* library, size_t, void*) {
            if (strchr(library->dlpi_name, '/') != nullptr) note_loaded(library->dlpi_name);
            return 0;
        },
        nullptr);
}

void note_end() {
    // A child that was forked, and has not become another program, is no process of its own in the log.
    if (direct_call(SYS_getpid) != own_process) return;
    // Plugins come in by dlopen, which cannot be wrapped without changing whose run path it searches.
    note_libraries();
}

}  // namespace cudac::os::tracing
// NOLINTEND(modernize-avoid-c-arrays)
