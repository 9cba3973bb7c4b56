// Names on the disk: what they are, and making and removing them.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "os/descriptor.hpp"
#include "support/text.hpp"

namespace cudac::os {

enum class FileType : std::uint8_t { missing, regular, directory, other };

/// Moves whenever a file's content does, provided that it was taken after `settled` became true.
/// The change time is what catches an edit that keeps the size and the modification time.
struct Stamp {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::uint64_t size = 0;
    std::int64_t modified_ns = 0;
    std::int64_t changed_ns = 0;

    bool operator==(const Stamp&) const = default;
    static auto fields(auto& self) {
        return std::tie(self.device, self.inode, self.size, self.modified_ns, self.changed_ns);
    }
    /// Whether any write after `file_clock_ns` gives another stamp.
    [[nodiscard]] bool settled(std::int64_t file_clock_ns) const;
};

struct FileStatus {
    FileType type = FileType::missing;
    Stamp stamp;
    bool executable = false;
};

/// Follows links.
FileStatus status(const std::string& path);
inline bool is_file(const std::string& path) { return status(path).type == FileType::regular; }
inline bool is_directory(const std::string& path) { return status(path).type == FileType::directory; }
/// Whether it belongs to this user, or to root or the administrators.
bool has_trusted_owner(const std::string& path);
/// Whether it belongs to this user. On Windows anything does.
bool is_own(const std::string& path);
/// Whether it is this user's, and no one else may use it.
bool is_private(const std::string& path);
/// True of a dangling link too.
bool name_exists(const std::string& path);
bool is_link(const std::string& path);
/// Empty if it is no link.
std::string link_target(const std::string& path);
/// Whether two names lead to one file, whether or not that exists yet.
bool is_same_file(const std::string& left, const std::string& right);
bool is_writable_directory(const std::string& path);

/// Tells whether a name leads to one of some regular files, in a time that does not grow with their number.
class FileSet {
  public:
    explicit FileSet(const Words& paths);
    [[nodiscard]] bool contains(const std::string& path) const;

  private:
    std::set<std::pair<std::uint64_t, std::uint64_t>> devices_and_inodes_;
};

/// The time that a file written now would get. It lags the wall clock by up to a timer tick.
std::int64_t file_clock_ns();
std::int64_t wall_clock_ns();

std::string working_directory();
/// With links resolved; the path itself if it does not exist.
std::string real_path(const std::string& path);
/// The nearest directory, from this one up, that holds a `.git`.
std::optional<std::string> repository_of(std::string directory);
/// Sorted; empty if it cannot be read.
Words list_directory(const std::string& path);

/// False if it was not made.
bool make_directory(const std::string& path, Access access);
void make_directories(const std::string& path, Access access = Access::usual);
/// Gives a new file or directory to its parent's owner, if root made it. With `may_share`, also lets the parent's group
/// write it, if that may write the parent.
void inherit_access(const std::string& path, bool may_share);
/// Points `path` at `target` in one step, whatever stood there.
void replace_with_link(const std::string& path, const std::string& target);
/// In one step, whatever stood at `to`.
bool rename_file(const std::string& from, const std::string& to);
/// The same, for a file that can be made again: it is not rushed to the disk, so a crash may leave it empty.
bool rename_without_flush(const std::string& from, const std::string& to);
bool remove_file(const std::string& path);
void remove_empty_directory(const std::string& path);
void remove_tree(const std::string& path);
void touch(const std::string& path);

/// A name beside `path` that no other process or thread uses. It starts with `temporary_prefix`.
std::string temporary_name_beside(const std::string& path);
constexpr std::string_view temporary_prefix = ".cudac-tmp-";

/// A directory at a fixed place, whatever TMPDIR says, that only this user can write to. Empty if there is none.
std::string user_runtime_directory();

}  // namespace cudac::os
