// The folders that pip, uv and `python -m build` make for one build, and name at random. Under `cudac exec` they get
// stable names, as nvcc's own temporary files do, so that the next build can come from the cache.
#pragma once

#include "driver/invocation.hpp"
#include "os/folder_aliases.hpp"

namespace cudac::driver {

/// For the folders that the call names, or runs in. Each stable name has X in place of the random part.
os::FolderAliases find_temporary_folders(const flags::Call& call, const std::string& working_directory,
                                         const os::Environment& environment);

/// Gives the messages, the sources and the depfiles the real names, which people and build tools need.
void restore_real_names(CallResult& result, const os::FolderAliases& aliases);

}  // namespace cudac::driver
