// Linux lets nobody write to the file of a running program, so a compiler that waits for a quarter of an hour would
// make `cp` over the toolkit fail with "Text file busy". That ban covers only the file that the kernel was asked to
// run. So a tool that may come to wait starts again as `ld.so TOOL ARG...`, and the loader maps it like a library.
//
// The tool must not notice: it gets its own argv[0] back, and the real path when it reads the link /proc/self/exe. Its
// file can now change under it, so it is watched: a waiting compiler then leaves, and a copy's result is discarded.
#include <link.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cstdio>
#include <cstdlib>

#include "os/linux/preloaded/trace_log.hpp"
#include "os/linux/preloaded/variables.hpp"
#include "snapshot/linux/preloaded/run.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace cudac::os::resume {
namespace {

constexpr const char* path_variable = "CUDAC_RESUME_PATH";
constexpr const char* name_variable = "CUDAC_RESUME_ARGV0";

char program[PATH_MAX];
struct stat program_file;

const char* name_in(const char* path) {
    const char* slash = strrchr(path, '/');
    return slash != nullptr ? slash + 1 : path;
}

/// Null if it is not found.
const char* path_of_loader() {
    const char* path = nullptr;
    dl_iterate_phdr(
        [](dl_phdr_info* library, size_t, void* found) {
            if (library->dlpi_addr == getauxval(AT_BASE)) *static_cast<const char**>(found) = library->dlpi_name;
            return 0;
        },
        static_cast<void*>(&path));
    return path;
}

void restart(char* path, char** argv) {
    const char* loader = path_of_loader();
    if (loader == nullptr || setenv(path_variable, path, 1) != 0 || setenv(name_variable, argv[0], 1) != 0) return;
    size_t count = 0;
    while (argv[count] != nullptr) ++count;
    auto** command = static_cast<char**>(alloca((count + 2) * sizeof(char*)));
    command[0] = const_cast<char*>(loader);
    command[1] = path;
    for (size_t i = 1; i <= count; ++i) command[i + 1] = argv[i];
    tracing::direct_call(SYS_execve, reinterpret_cast<long>(loader), reinterpret_cast<long>(command),
                         reinterpret_cast<long>(environ));
}

}  // namespace

void start_through_loader(char (&path)[PATH_MAX], char** argv) {
    const char* wanted = find_variable(snapshot::protocol::program_variable);
    if (wanted == nullptr || find_variable(snapshot::protocol::into_variable) == nullptr) return;
    // The kernel gives a base only if it has mapped a loader besides the program.
    if (getauxval(AT_BASE) != 0) {
        if (strcmp(wanted, name_in(path)) == 0) restart(path, argv);
    } else if (const char* real = find_variable(path_variable)) {
        snprintf(program, sizeof program, "%s", real);
        memcpy(path, program, sizeof program);
        argv[0] = const_cast<char*>(find_variable(name_variable));
        prctl(PR_SET_NAME, name_in(program));
        tracing::status_at(AT_FDCWD, program, program_file);
    }
}

const char* real_program() { return program[0] != '\0' ? program : nullptr; }

bool has_program_changed() {
    struct stat now {};
    return real_program() != nullptr &&
           (!tracing::status_at(AT_FDCWD, program, now) || now.st_ino != program_file.st_ino ||
            now.st_ctim.tv_sec != program_file.st_ctim.tv_sec || now.st_ctim.tv_nsec != program_file.st_ctim.tv_nsec);
}

}  // namespace cudac::os::resume
// NOLINTEND(modernize-avoid-c-arrays)
