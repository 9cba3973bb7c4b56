#include "os/scratch.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/hasher.hpp"
#include "os/machine.hpp"
#include "os/path.hpp"

namespace cudac::os {
namespace {

constexpr std::string_view scratch_prefix = "cudac-scratch-";
constexpr std::string_view random_part = "XXXXXX";

std::string usable_parent(const std::string& parent) {
    return is_writable_directory(parent) ? real_path(parent) : "/tmp";
}

/// A lock on a directory is not seen from other machines, so the name says which machine made it.
std::string prefix_on_this_machine() { return fmt::format("{}{:.8}-", scratch_prefix, digest_of(host_name()).hex()); }

}  // namespace

TemporaryDirectory::TemporaryDirectory(const std::string& parent)
    : path_(path::join(usable_parent(parent), prefix_on_this_machine().append(random_part))) {
    if (::mkdtemp(path_.data()) == nullptr) fail("make a temporary directory in", path::parent(path_));
    lock_ = open_file(path_, Opening::to_read);
    ::flock(lock_.number(), LOCK_SH);
}

void remove_abandoned_directories(const std::string& parent) {
    // The shorter time covers the moment between making a directory and locking it.
    constexpr std::int64_t minute_s = 60;
    constexpr std::int64_t week_s = minute_s * 60 * 24 * 7;
    const auto place = usable_parent(parent);
    const auto own_prefix = prefix_on_this_machine();
    for (const auto& name : list_directory(place)) {
        if (!name.starts_with(scratch_prefix) || name.size() != own_prefix.size() + random_part.size()) continue;
        const auto path = path::join(place, name);
        struct stat info {};
        if (::lstat(path.c_str(), &info) != 0 || !S_ISDIR(info.st_mode) || info.st_uid != geteuid()) continue;
        const auto age_s = wall_clock_ns() / 1'000'000'000 - info.st_mtim.tv_sec;
        if (age_s < (name.starts_with(own_prefix) ? minute_s : week_s)) continue;
        if (const auto directory = open_file(path, Opening::to_read);
            ::flock(directory.number(), LOCK_EX | LOCK_NB) == 0)
            remove_tree(path);
    }
}

}  // namespace cudac::os
