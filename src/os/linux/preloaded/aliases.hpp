// The tracer's half of os/folder_aliases.hpp.
#pragma once

#include <climits>
#include <cstring>

#include "os/linux/preloaded/variables.hpp"
#include "os/linux/trace_record.hpp"

namespace cudac::os::tracing {

enum class Naming : std::uint8_t { real, stable };

/// In place, since both names of a folder are equally long. The variable is read each time, since a resumed compiler
/// gets a new one.
inline void rename_folders(char* path, size_t size, Naming wanted) {
    for (const char* real = find_variable(aliases_variable); real != nullptr && *real == '/';) {
        const size_t length = 1 + strcspn(real + 1, "/");
        const char* stable = real + length;
        const char* from = wanted == Naming::real ? stable : real;
        for (void* at = path; (at = memmem(at, path + size - static_cast<char*>(at), from, length)) != nullptr;)
            memcpy(at, wanted == Naming::real ? real : stable, length);
        real = stable + length;
    }
}

/// For a path that the C library has written, or null.
inline char* with_stable_names(char* path) {
    if (path != nullptr) rename_folders(path, strlen(path), Naming::stable);
    return path;
}

/// A tool's path, as the kernel knows it.
class OnDisk {
  public:
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): clearing the copy would cost every call
    explicit OnDisk(const char* path) : path_(path) {
        if (path == nullptr || find_variable(aliases_variable) == nullptr || strlen(path) >= sizeof copy_) return;
        path_ = static_cast<char*>(memcpy(copy_, path, strlen(path) + 1));
        rename_folders(copy_, strlen(copy_), Naming::real);
    }
    OnDisk(const OnDisk&) = delete;
    OnDisk& operator=(const OnDisk&) = delete;

    operator const char*() const { return path_; }

  private:
    const char* path_;
    char copy_[PATH_MAX];  // NOLINT(modernize-avoid-c-arrays)
};

}  // namespace cudac::os::tracing
