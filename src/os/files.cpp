#include "os/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <ctime>
#include <filesystem>

#include "os/descriptor.hpp"
#include "support/path.hpp"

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

bool Stamp::settled(std::int64_t file_clock_ns) const {
    // A time with no fraction comes from a file system that counts in one or two seconds.
    const std::int64_t step = changed_ns % ns_per_second == 0 ? 2 * ns_per_second : 0;
    return changed_ns + step < file_clock_ns;
}

FileStatus status(const std::string& path) {
    struct stat facts {};
    if (::stat(path.c_str(), &facts) != 0) return {};
    FileType type = FileType::other;
    if (S_ISREG(facts.st_mode)) type = FileType::regular;
    if (S_ISDIR(facts.st_mode)) type = FileType::directory;
    static const uid_t user = geteuid();
    return {.type = type,
            .stamp = {facts.st_dev, facts.st_ino, static_cast<std::uint64_t>(facts.st_size), nanoseconds(facts.st_mtim),
                      nanoseconds(facts.st_ctim)},
            .executable = (facts.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0,
            .owner_is_trusted = facts.st_uid == 0 || facts.st_uid == user};
}

bool name_exists(const std::string& path) {
    struct stat facts {};
    return ::lstat(path.c_str(), &facts) == 0;
}

bool is_link(const std::string& path) {
    struct stat facts {};
    return ::lstat(path.c_str(), &facts) == 0 && S_ISLNK(facts.st_mode);
}

bool is_same_file(const std::string& left, const std::string& right) {
    if (name_exists(left)) return is_file(left) && status(left).stamp == status(right).stamp;
    return path::name(left) == path::name(right) && real_path(path::parent(left)) == real_path(path::parent(right));
}

bool is_writable_directory(const std::string& path) {
    return is_directory(path) && ::access(path.c_str(), W_OK | X_OK) == 0;
}

std::int64_t file_clock_ns() { return read_clock(CLOCK_REALTIME_COARSE); }

std::int64_t wall_clock_ns() { return read_clock(CLOCK_REALTIME); }

std::string working_directory() {
    std::array<char, PATH_MAX> buffer{};
    if (::getcwd(buffer.data(), buffer.size()) == nullptr) fail("find the working directory", ".");
    return buffer.data();
}

std::string real_path(const std::string& path) {
    std::array<char, PATH_MAX> buffer{};
    return ::realpath(path.c_str(), buffer.data()) != nullptr ? buffer.data() : path;
}

Words list_directory(const std::string& path) {
    Words names;
    DIR* directory = ::opendir(path.c_str());
    if (directory == nullptr) return names;
    while (const dirent* entry = ::readdir(directory)) {
        if (!is_one_of(entry->d_name, {".", ".."})) names.emplace_back(entry->d_name);
    }
    ::closedir(directory);
    std::sort(names.begin(), names.end());
    return names;
}

void make_directories(const std::string& path, Access access) {
    if (is_directory(path)) return;
    if (const auto above = path::parent(path); above != path) make_directories(above);
    if (::mkdir(path.c_str(), access == Access::private_to_user ? 0700 : 0777) != 0 && !is_directory(path)) {
        fail("make the directory", path);
    }
}

std::string temporary_name_beside(const std::string& path) {
    static std::atomic<unsigned> serial;
    return path::join(path::parent(path), concat(temporary_prefix, getpid(), '-', wall_clock_ns(), '-', serial++));
}

void replace_with_link(const std::string& path, const std::string& target) {
    const auto temporary = temporary_name_beside(path);
    if (::symlink(target.c_str(), temporary.c_str()) != 0) fail("make the link", path);
    if (::rename(temporary.c_str(), path.c_str()) != 0) {
        const int cause = errno;
        remove_file(temporary);
        errno = cause;
        fail("make the link", path);
    }
}

bool remove_file(const std::string& path) { return ::unlink(path.c_str()) == 0; }

void remove_empty_directory(const std::string& path) { ::rmdir(path.c_str()); }

void remove_tree(const std::string& path) {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
}

void touch(const std::string& path) { ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

std::string user_runtime_directory() {
    auto path = concat("/tmp/cudac-user-", geteuid());
    ::mkdir(path.c_str(), 0700);
    struct stat facts {};
    const bool safe = ::lstat(path.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == geteuid() &&
                      (facts.st_mode & (S_IWGRP | S_IWOTH)) == 0;
    return safe ? path : "";
}

TemporaryDirectory::TemporaryDirectory(const std::string& parent)
    : path_(path::join(is_writable_directory(parent) ? real_path(parent) : "/tmp", "cudac-XXXXXX")) {
    if (::mkdtemp(path_.data()) == nullptr) fail("make a temporary directory in", path::parent(path_));
}

}  // namespace cudac::os
