// Properties of the file system that a path lies on.
#pragma once

#include "os/files.hpp"

namespace cudac::os {

/// Whether two contents may have had this same stamp. The files of a read-only image have the times that its maker
/// chose, and the next image can be mounted as the same device.
bool may_have_pinned_times(const std::string& path, const Stamp& stamp);

/// The largest number if it is not known.
std::uint64_t free_bytes(const std::string& directory);

/// False on a file system that is mounted noexec.
bool allows_programs(const std::string& directory);

}  // namespace cudac::os
