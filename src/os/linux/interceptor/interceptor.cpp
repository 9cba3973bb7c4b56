// The library that `cudac exec` preloads into every program of a build, to catch the compilers.
//
// A compiler is caught from within. The loader runs this library's constructor before the program's main; if the
// program is a compiler, the constructor replaces it with `cudac COMPILER ARG...`, in the same process and with the
// same descriptors. So it does not matter who starts the compiler, or how: a statically linked ninja or a raw system
// call will do, as long as LD_PRELOAD is passed on. And nothing in front of the compiler is disturbed: a wrapper script
// or ccache runs as it always does, finds the real compiler at its real path, and that one is caught.
//
// The wrappers of exec and posix_spawn change nothing. They only note in the tally where the build gets out of reach,
// so that `cudac exec` can say so. They may run between vfork and exec, so nothing here allocates.
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "os/compiler_names.hpp"
#include "os/linux/interceptor_protocol.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays, bugprone-macro-parentheses, performance-no-int-to-ptr)
namespace {

using namespace cudac::os;
using namespace interceptor_protocol;
using Strings = char* const*;

char tally[PATH_MAX];

/// Null if it is not set.
char* value_in(Strings variables, std::string_view name) {
    for (; variables != nullptr && *variables != nullptr; ++variables) {
        if (strncmp(*variables, name.data(), name.size()) == 0 &&
            (*variables)[name.size()] == '=')  // NOLINT(bugprone-suspicious-stringview-data-usage)
            return *variables + name.size() + 1;
    }
    return nullptr;
}

void note(const char* event, const char* program) {
    const int file = open(tally, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0) return;
    const iovec line[] = {{const_cast<char*>(event), strlen(event)},
                          {const_cast<char*>(program), strcspn(program, "\n")},
                          {const_cast<char*>("\n"), 1}};
    [[maybe_unused]] const auto written = writev(file, line, 3);
    close(file);
}

bool names_nvcc(const char* program) { return after_last(program, '/') == "nvcc"; }

bool names_compiler(const char* program) { return names_nvcc(program) || names_host_compiler(program); }

void note_launch(const char* program, Strings variables) {
    const char* cudac = value_in(variables, program_variable);
    if (program == nullptr || (cudac != nullptr && cudac[0] == '\0')) return;
    const int saved = errno;
    const char* preloaded = value_in(variables, "LD_PRELOAD");
    struct stat file {};
    const bool is_path = strchr(program, '/') != nullptr;
    if (!is_path || stat(program, &file) == 0) {
        if (cudac == nullptr || preloaded == nullptr || strstr(preloaded, library_prefix) == nullptr)
            note(dropped, program);
        else if (names_compiler(program) || (file.st_mode & S_ISUID) != 0)
            note(launched, program);
    }
    errno = saved;
}

/// gcc and nvcc find their parts by looking up argv[0], and cudac will call them by their path.
bool leads_to(const char* name, const char* path) {
    if (strchr(name, '/') != nullptr || after_last(path, '/') != name) return strcmp(name, path) == 0;
    for (const char* rest = value_in(environ, "PATH"); rest != nullptr; ++rest) {
        const auto length = static_cast<int>(strcspn(rest, ":"));
        char candidate[PATH_MAX];
        snprintf(candidate, sizeof candidate, "%.*s%s%s", length, rest, length > 0 ? "/" : "", name);
        struct stat found {};
        struct stat own {};
        if (access(candidate, X_OK) == 0 && stat(candidate, &found) == 0 && S_ISREG(found.st_mode))
            return stat(path, &own) == 0 && own.st_ino == found.st_ino && own.st_dev == found.st_dev;
        if (*(rest += length) == '\0') break;
    }
    return false;
}

/// ldd would list this library among a program's own, and tools that bundle those would take it along.
void hide_from_ldd(char* cudac) {
    cudac[0] = '\0';
    char* preloaded = value_in(environ, "LD_PRELOAD");
    char* start = preloaded == nullptr ? nullptr : strstr(preloaded, library_prefix);
    if (start == nullptr) return;
    const char* end = start + strcspn(start, ": ");
    while (start > preloaded && start[-1] != ':' && start[-1] != ' ') --start;
    memmove(start, end, strlen(end) + 1);
}

/// Returns if the compiler is to run as it is.
void hand_to_cudac(char* cudac, const char* path, int count, char** argv) {
    char real[PATH_MAX] = "";
    // A script or a link to ccache may have a compiler's name too.
    if (readlink("/proc/self/exe", real, sizeof real - 1) < 0 || !names_compiler(real)) return;
    bool compiles = names_nvcc(real);
    for (int i = 1; i < count; ++i) compiles = compiles || strcmp(argv[i], "-c") == 0;
    if (!compiles || access(tally, W_OK) != 0) return;
    if (!names_compiler(path) || !leads_to(argv[0], path)) return note(renamed, path);

    char named[PATH_MAX];
    snprintf(named, sizeof named, "%s%s", strchr(path, '/') == nullptr ? "./" : "", path);
    auto** command = static_cast<char**>(alloca((count + 2) * sizeof(char*)));
    command[0] = cudac;
    command[1] = named;
    for (int i = 1; i <= count; ++i) command[i + 1] = argv[i];
    execv(cudac, command);
}

__attribute__((constructor)) void start(int count, char** argv) {
    char* cudac = value_in(environ, program_variable);
    const char* file = value_in(environ, tally_variable);
    const auto* path = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
    if (cudac == nullptr || cudac[0] == '\0' || file == nullptr || path == nullptr || count < 1) return;
    const int saved = errno;
    snprintf(tally, sizeof tally, "%s", file);
    after_last(path, '/') == "ldd" ? hide_from_ldd(cudac) : hand_to_cudac(cudac, path, count, argv);
    errno = saved;
}

template <typename Function>
Function next(Function& remembered, const char* name) {
    if (remembered == nullptr) remembered = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
    return remembered;
}

}  // namespace

#define WRAP_LAUNCH(name, parameters, arguments, variables)                                             \
    static int(*next_##name) parameters;                                                                \
    __attribute__((constructor)) static void find_##name() { next(next_##name, #name); }                \
    extern "C" __attribute__((visibility("default"))) int intercepted_##name parameters __asm__(#name); \
    int intercepted_##name parameters {                                                                 \
        note_launch(path, variables);                                                                   \
        return next(next_##name, #name) arguments;                                                      \
    }
WRAP_LAUNCH(execv, (const char* path, Strings argv), (path, argv), environ)
WRAP_LAUNCH(execvp, (const char* path, Strings argv), (path, argv), environ)
WRAP_LAUNCH(execve, (const char* path, Strings argv, Strings given), (path, argv, given), given)
WRAP_LAUNCH(execvpe, (const char* path, Strings argv, Strings given), (path, argv, given), given)
#define WRAP_SPAWN(name)                                                                                               \
    WRAP_LAUNCH(name,                                                                                                  \
                (pid_t * id, const char* path, const void* actions, const void* options, Strings argv, Strings given), \
                (id, path, actions, options, argv, given), given)
WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)

/// AddressSanitizer would refuse to run a build's own programs behind a preloaded library.
extern "C" __attribute__((visibility("default"))) const char* __asan_default_options() {
    return "verify_asan_link_order=0";
}
// NOLINTEND(modernize-avoid-c-arrays, bugprone-macro-parentheses, performance-no-int-to-ptr)
