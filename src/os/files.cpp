#include "os/files.hpp"

#include <atomic>

#include "os/machine.hpp"
#include "os/path.hpp"

namespace cudac::os {

bool Stamp::settled(std::int64_t file_clock_ns) const {
    constexpr std::int64_t ns_per_second = 1'000'000'000;
    // A time with no fraction comes from a file system that counts in one or two seconds.
    const std::int64_t step = changed_ns % ns_per_second == 0 ? 2 * ns_per_second : 0;
    return changed_ns + step < file_clock_ns;
}

bool is_same_file(const std::string& left, const std::string& right) {
    if (name_exists(left)) return is_file(left) && status(left).stamp == status(right).stamp;
    return path::name(left) == path::name(right) && real_path(path::parent(left)) == real_path(path::parent(right));
}

FileSet::FileSet(const Words& paths) {
    for (const auto& path : paths) {
        if (const auto file = status(path); file.type == FileType::regular)
            devices_and_inodes_.emplace(file.stamp.device, file.stamp.inode);
    }
}

bool FileSet::contains(const std::string& path) const {
    const auto file = status(path);
    return file.type == FileType::regular && devices_and_inodes_.contains({file.stamp.device, file.stamp.inode});
}

void make_directories(const std::string& path, Access access) {
    if (is_directory(path)) return;
    if (const auto above = path::parent(path); above != path) make_directories(above);
    if (!make_directory(path, access) && !is_directory(path)) {
        fail("make the directory", path);
    }
}

std::string temporary_name_beside(const std::string& path) {
    static std::atomic<unsigned> serial;
    return path::join(path::parent(path),
                      fmt::format("{}{}-{}-{}", temporary_prefix, process_id(), wall_clock_ns(), serial++));
}

void remove_tree(const std::string& path) {
    if (remove_file(path)) return;
    for (const auto& name : is_link(path) ? Words() : list_directory(path)) remove_tree(path::join(path, name));
    remove_empty_directory(path);
}

std::optional<std::string> repository_of(std::string directory) {
    for (; !name_exists(path::join(directory, ".git")); directory = path::parent(directory)) {
        if (directory == path::parent(directory)) return std::nullopt;
    }
    return directory;
}

}  // namespace cudac::os
