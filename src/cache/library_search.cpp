#include "cache/library_search.hpp"

#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/path.hpp"

namespace cudac::cache {
namespace {

/// The loader tries a directory's folders for particular processors first.
bool has_folders_for_processors(const std::string& directory) {
    const Names folders{"glibc-hwcaps", "tls", "x86_64", "haswell", "avx512_1", "xeon_phi", "aarch64", "atomics"};
    return std::ranges::any_of(
        folders, [&](std::string_view folder) { return os::is_directory(path::join(directory, folder)); });
}

}  // namespace

std::string LibrarySearch::find(const std::string& name) {
    if (library_path_.empty()) return "";
    for (auto& candidate : os::program_candidates(name, replace_all(library_path_, ";", ":"))) {
        const auto [known, is_new] = has_folders_for_processors_.try_emplace(path::parent(candidate));
        if (is_new) known->second = has_folders_for_processors(known->first);
        if (known->second) return library_path_;
        // The loader expands names such as $ORIGIN.
        if (contains(candidate, '$') || os::name_exists(candidate)) return candidate;
    }
    return "";
}

}  // namespace cudac::cache
