#include "cache/facts.hpp"

#include <iterator>

namespace cudac::cache {
namespace {

bool same_content(const FileFact& left, const FileFact& right) {
    return left.digest == right.digest && (left.digest || left.stamp == right.stamp);
}

bool merge_files(FileFact& into, const FileFact& from) {
    if (into.digest && from.digest) return into.digest == from.digest;
    into.digest.reset();
    return into.stamp == from.stamp;
}

template <typename Value, typename Agree>
bool merge_maps(std::map<std::string, Value>& into, const std::map<std::string, Value>& from, Agree agree) {
    return std::all_of(from.begin(), from.end(), [&](const auto& entry) {
        const auto [place, is_new] = into.insert(entry);
        return is_new || agree(place->second, entry.second);
    });
}

bool merge_directories(DirectoryFact& into, const DirectoryFact& from) {
    // Neither stamp vouches for the other's absences.
    if (into.stamp != from.stamp) into.stamp = {};
    if (into.absent != from.absent) {
        Words both;
        std::set_union(into.absent.begin(), into.absent.end(), from.absent.begin(), from.absent.end(),
                       std::back_inserter(both));
        into.absent = std::move(both);
    }
    if (!into.listing) into.listing = from.listing;
    return !from.listing || into.listing == from.listing;
}

}  // namespace

bool Facts::merge(const Facts& other) {
    return merge_maps(files, other.files, merge_files) &&
           merge_maps(directories, other.directories, merge_directories) &&
           merge_maps(dates, other.dates, std::equal_to()) && merge_maps(types, other.types, std::equal_to()) &&
           merge_maps(programs, other.programs, std::equal_to()) &&
           merge_maps(variables, other.variables, std::equal_to());
}

bool Facts::forget_stamps() {
    for (auto& [path, directory] : directories) directory.stamp = {};
    for (auto& [path, file] : files) file.stamp = {};
    return std::all_of(files.begin(), files.end(), [](const auto& entry) { return entry.second.digest.has_value(); });
}

bool Facts::same_inputs(const Facts& other) const {
    const auto same_file = [](const auto& left, const auto& right) {
        return left.first == right.first && same_content(left.second, right.second);
    };
    return variables == other.variables &&
           std::equal(files.begin(), files.end(), other.files.begin(), other.files.end(), same_file);
}

}  // namespace cudac::cache
