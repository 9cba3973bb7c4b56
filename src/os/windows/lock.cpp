#include "os/lock.hpp"

#include "os/files.hpp"
#include "os/path.hpp"
#include "os/windows/win32.hpp"

namespace cudac::os {

/// The lock is the file's one handle that may write.
std::optional<FileLock> FileLock::try_take(const std::string& path) {
    auto file = descriptor_of(CreateFileW(native_path(path).c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                          nullptr, OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr));
    if (file) return FileLock(path, std::move(file));
    const auto error = GetLastError();
    // Access is denied for a moment while the last holder's file is being removed.
    if (error == ERROR_SHARING_VIOLATION ||
        (error == ERROR_ACCESS_DENIED && !name_exists(path) && is_writable_directory(path::parent(path))))
        return std::nullopt;
    SetLastError(error);
    fail("lock", path);
}

}  // namespace cudac::os
