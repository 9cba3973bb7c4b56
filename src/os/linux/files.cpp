#include "os/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <ctime>
#include <filesystem>

#include "os/descriptor.hpp"
#include "os/folder_aliases.hpp"
#include "os/path.hpp"
#include "support/error.hpp"

namespace cudac::os {
namespace {

constexpr std::int64_t ns_per_second = 1'000'000'000;

std::int64_t nanoseconds(const timespec& time) { return time.tv_sec * ns_per_second + time.tv_nsec; }

std::int64_t read_clock(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return nanoseconds(now);
}

}  // namespace

FileStatus status(const std::string& path) {
    struct stat info {};
    if (::stat(on_disk(path).c_str(), &info) != 0) return {};
    FileType type = FileType::other;
    if (S_ISREG(info.st_mode)) type = FileType::regular;
    if (S_ISDIR(info.st_mode)) type = FileType::directory;
    return {.type = type,
            .stamp = {info.st_dev, info.st_ino, static_cast<std::uint64_t>(info.st_size), nanoseconds(info.st_mtim),
                      nanoseconds(info.st_ctim)},
            .executable = (info.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0};
}

bool has_trusted_owner(const std::string& path) {
    struct stat info {};
    return ::stat(path.c_str(), &info) == 0 && (info.st_uid == 0 || info.st_uid == geteuid());
}

bool is_own(const std::string& path) {
    struct stat info {};
    return ::stat(path.c_str(), &info) == 0 && info.st_uid == geteuid();
}

bool is_private(const std::string& path) {
    struct stat info {};
    return ::lstat(path.c_str(), &info) == 0 && info.st_uid == geteuid() && (info.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

bool name_exists(const std::string& path) {
    struct stat info {};
    return ::lstat(on_disk(path).c_str(), &info) == 0;
}

bool is_link(const std::string& path) {
    std::error_code error;
    return std::filesystem::is_symlink(on_disk(path), error);
}

std::string link_target(const std::string& path) {
    std::array<char, PATH_MAX> target;  // NOLINT(cppcoreguidelines-pro-type-member-init): readlink fills it
    return {target.data(), static_cast<std::size_t>(
                               std::max<ssize_t>(::readlink(on_disk(path).c_str(), target.data(), target.size()), 0))};
}

bool is_writable_directory(const std::string& path) {
    return is_directory(path) && ::access(path.c_str(), W_OK | X_OK) == 0;
}

std::int64_t file_clock_ns() { return read_clock(CLOCK_REALTIME_COARSE); }

std::int64_t wall_clock_ns() { return read_clock(CLOCK_REALTIME); }

std::string working_directory() {
    std::error_code error;
    auto directory = std::filesystem::current_path(error).string();
    if (error) throw Failure("cannot find the working directory: " + error.message());
    return directory;
}

std::string real_path(const std::string& path) {
    std::error_code error;
    auto real = std::filesystem::canonical(on_disk(path), error).string();
    return error ? path : real;
}

Words list_directory(const std::string& path) {
    Words names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(on_disk(path), error), end; !error && entry != end;
         entry.increment(error))
        names.push_back(entry->path().filename());
    std::sort(names.begin(), names.end());
    return names;
}

bool make_directory(const std::string& path, Access access) {
    return ::mkdir(path.c_str(), access == Access::private_to_user ? 0700 : 0777) == 0;
}

bool rename_file(const std::string& from, const std::string& to) { return ::rename(from.c_str(), to.c_str()) == 0; }

bool rename_without_flush(const std::string& from, const std::string& to) {
    // ext4 starts to write a file out when a rename replaces another with it, but not when the two change places.
    if (!is_file(to) || ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_EXCHANGE) != 0)
        return rename_file(from, to);
    remove_file(from);
    return true;
}

void replace_with_link(const std::string& path, const std::string& target) {
    const auto temporary = temporary_name_beside(path);
    if (::symlink(target.c_str(), temporary.c_str()) != 0) fail("make the link", path);
    if (!rename_file(temporary, path)) {
        const int cause = errno;
        remove_file(temporary);
        errno = cause;
        fail("make the link", path);
    }
}

bool remove_file(const std::string& path) { return ::unlink(path.c_str()) == 0; }

void remove_empty_directory(const std::string& path) { ::rmdir(path.c_str()); }

void touch(const std::string& path) { ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

std::string user_runtime_directory() {
    auto path = fmt::format("/tmp/cudac-user-{}", geteuid());
    ::mkdir(path.c_str(), 0700);
    struct stat info {};
    const bool safe = ::lstat(path.c_str(), &info) == 0 && S_ISDIR(info.st_mode) && info.st_uid == geteuid() &&
                      (info.st_mode & (S_IWGRP | S_IWOTH)) == 0;
    return safe ? path : "";
}

}  // namespace cudac::os
