// Properties of the file system that a path lies on.
#pragma once

#include "os/files.hpp"

namespace cudac::os {

/// Whether two contents may have had this same stamp. The files of a read-only image have the times that its maker
/// chose, and the next image can be mounted as the same device.
bool may_have_pinned_times(const std::string& path, const Stamp& stamp);

/// Whether the file lies on a file system that is known to move its stamp with every change that follows
/// `write_back`. tmpfs, for one, lets a mapping change a file and never moves its dates.
bool does_stamp_follow_content(const std::string& path, const Stamp& stamp);
/// For a file that is about to be read, and to be known by its stamp from then on. See linux/write_back.hpp.
void write_back(const std::string& path);
/// False also if this user may not ask.
bool is_open_for_writing(const std::string& path);

/// The largest number if it is not known.
std::uint64_t free_bytes(const std::string& directory);

/// False on a file system that is mounted noexec.
bool allows_programs(const std::string& directory);

}  // namespace cudac::os
