// Stable names for folders whose real names are random, as those of pip's builds are.
//
// A tool that is traced is given the stable name, and the tracer turns that into the real one at each call to the file
// system, and back in what the call returns. cudac's own functions that read files do the first half too. So commands,
// outputs, traces and dependencies all hold the stable name alone, just as if the folder had it.
#pragma once

#include <string>
#include <vector>

namespace cudac::os {

/// Two names of one length, without a directory.
struct FolderAlias {
    std::string real;
    std::string stable;
};

using FolderAliases = std::vector<FolderAlias>;

std::string with_stable_names(std::string text, const FolderAliases& aliases);
std::string with_real_names(std::string text, const FolderAliases& aliases);
/// The value of the tracer's variable.
std::string encode_for_tracer(const FolderAliases& aliases);

/// Like the working directory, they hold for the whole process. Set them before it starts any thread.
void use_folder_aliases(FolderAliases aliases);
/// The path as the kernel knows it.
std::string on_disk(const std::string& path);

}  // namespace cudac::os
