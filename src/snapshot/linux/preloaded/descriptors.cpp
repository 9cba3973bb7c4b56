// A waiting compiler holds no file. Each copy opens again, in its own build's directories, those that the tool had
// open.
#include <unistd.h>

#include <climits>
#include <cstring>
#include <initializer_list>

#include "os/linux/preloaded/trace_log.hpp"
#include "snapshot/linux/preloaded/run.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace cudac::os::resume {

using namespace snapshot::protocol;

namespace {

/// From here on, descriptors are cudac's and this library's.
constexpr int first_reserved = 190;

struct OpenFile {
    int descriptor;
    int flags;
    off_t offset;
    char path[PATH_MAX];
};
OpenFile open_files[128];
size_t open_count = 0;
bool is_inherited[first_reserved];

template <typename Visit>
void for_each_descriptor(const Visit& visit) {
    const int directory = tracing::open_unseen("/proc/self/fd", O_RDONLY);
    tracing::for_each_name(directory, [&](const char* name) {
        int number = 0;
        for (const char* digit = name; *digit >= '0'; ++digit) number = number * 10 + (*digit - '0');
        if (name[0] != '.' && number != directory) visit(number);
    });
    close(directory);
}

void path_of(int descriptor, char (&path)[PATH_MAX]) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    tracing::read_link(link, path);
}

bool remember(int descriptor) {
    if (open_count == sizeof open_files / sizeof *open_files) return false;
    auto& file = open_files[open_count++];
    file = {descriptor, fcntl(descriptor, F_GETFL), lseek(descriptor, 0, SEEK_CUR), {}};
    path_of(descriptor, file.path);
    struct stat status {};
    if (!tracing::status_at(descriptor, "", status) || !S_ISREG(status.st_mode) || status.st_nlink == 0) return false;
    // The run's directory lies within the scratch directory.
    for (const int directory : {directory_descriptor, scratch_descriptor}) {
        char root[PATH_MAX];
        path_of(directory, root);
        const size_t length = strlen(root);
        if (strncmp(file.path, root, length) != 0 || file.path[length] != '/') continue;
        const size_t size = snprintf(root, sizeof root, "/proc/self/fd/%d%s", directory, file.path + length);
        memcpy(file.path, root, sizeof root);
        return size < sizeof root;
    }
    // gcc leaves a header open that __has_include has found. cudac checks that it is unchanged.
    return (file.flags & O_ACCMODE) == O_RDONLY;
}

}  // namespace

void note_inherited_descriptors() {
    for_each_descriptor([](int number) {
        if (number < first_reserved) is_inherited[number] = true;
    });
}

bool remember_own_descriptors() {
    bool can_reopen = true;
    open_count = 0;
    for_each_descriptor([&](int number) {
        if (number < first_reserved && !is_inherited[number]) can_reopen = remember(number) && can_reopen;
    });
    return can_reopen;
}

bool reopen_own_descriptors() {
    memset(is_inherited + STDERR_FILENO + 1, 0, sizeof is_inherited - STDERR_FILENO - 1);
    for (size_t i = 0; i < open_count; ++i) {
        const auto& file = open_files[i];
        const int opened = tracing::open_unseen(file.path, file.flags);
        if (opened != file.descriptor && (dup2(opened, file.descriptor) < 0 || close(opened) != 0)) return false;
        if (lseek(file.descriptor, file.offset, SEEK_SET) < 0) return false;
    }
    return true;
}

void close_descriptors(int kept, int also_kept) {
    for_each_descriptor([&](int number) {
        if (number != kept && number != also_kept) close(number);
    });
}

void close_descriptors_except_the_runs() {
    for_each_descriptor([](int number) {
        if (number > STDERR_FILENO && (number < first_reserved || number > scratch_descriptor)) close(number);
    });
}

}  // namespace cudac::os::resume
// NOLINTEND(modernize-avoid-c-arrays)
