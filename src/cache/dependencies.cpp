#include "cache/dependencies.hpp"

#include "os/path.hpp"

#include <iterator>

namespace cudac::cache {
namespace {

bool same_content(const FileDependency& left, const FileDependency& right) {
    return left.digest == right.digest && (left.digest || left.stamp == right.stamp);
}

bool merge_files(FileDependency& into, const FileDependency& from) {
    if (into.digest && from.digest) return into.digest == from.digest;
    into.digest.reset();
    return into.stamp == from.stamp;
}

template <typename Map, typename Agree = std::equal_to<>>
bool merge_maps(Map& into, const Map& from, Agree agree = {}) {
    return std::all_of(from.begin(), from.end(), [&](const auto& entry) {
        const auto [place, is_new] = into.insert(entry);
        return is_new || agree(place->second, entry.second);
    });
}

void merge_sorted(Words& into, const Words& from) {
    if (into == from) return;
    Words both;
    std::set_union(into.begin(), into.end(), from.begin(), from.end(), std::back_inserter(both));
    into = std::move(both);
}

bool merge_directories(DirectoryDependency& into, const DirectoryDependency& from) {
    // The directory changed between the two runs, so blank its stamp: each absent name must then be looked up again.
    if (into.stamp != from.stamp) into.stamp = {};
    merge_sorted(into.absent, from.absent);
    if (!into.listing) into.listing = from.listing;
    return !from.listing || into.listing == from.listing;
}

bool merge_real_paths(RealPathDependency& into, const RealPathDependency& from) {
    merge_sorted(into.plain_files, from.plain_files);
    return into.real_path == from.real_path;
}

}  // namespace

bool Dependencies::merge(const Dependencies& other) {
    return merge_maps(files, other.files, merge_files) &&
           merge_maps(directories, other.directories, merge_directories) && merge_maps(dates, other.dates) &&
           merge_maps(types, other.types) && merge_maps(programs, other.programs) &&
           merge_maps(variables, other.variables) && merge_maps(real_paths, other.real_paths, merge_real_paths) &&
           merge_maps(executables, other.executables) && merge_maps(circumstances, other.circumstances) &&
           merge_maps(libraries, other.libraries) && merge_maps(copies, other.copies);
}

bool Dependencies::forget_stamps() {
    for (auto& [path, directory] : directories) directory.stamp = {};
    for (auto& [path, file] : files) file.stamp = {};
    return std::all_of(files.begin(), files.end(), [](const auto& entry) { return entry.second.digest.has_value(); });
}

Words Dependencies::paths() const {
    Words paths;
    for (const auto& [path, file] : files) paths.push_back(path);
    for (const auto& [path, type] : types) paths.push_back(path);
    for (const auto& [path, directory] : directories) {
        for (const auto& name : directory.absent) paths.push_back(path::join(path, name));
    }
    return paths;
}

bool Dependencies::same_inputs(const Dependencies& other) const {
    const auto same_file = [](const auto& left, const auto& right) {
        return left.first == right.first && same_content(left.second, right.second);
    };
    return variables == other.variables && circumstances == other.circumstances && copies == other.copies &&
           std::equal(files.begin(), files.end(), other.files.begin(), other.files.end(), same_file);
}

}  // namespace cudac::cache
