// The half of the dependency tracker that tells whether dependencies are unchanged. Every cache hit runs through it.
#include "cache/header_copies.hpp"
#include "cache/keys.hpp"
#include "cache/library_search.hpp"
#include "cache/real_paths.hpp"
#include "cache/tracker.hpp"
#include "cache/variables.hpp"
#include "os/file_system.hpp"
#include "os/machine.hpp"
#include "os/path.hpp"

namespace cudac::cache {
namespace {

std::string check_directory(const std::string& path, DirectoryDependency& directory) {
    const auto now_ns = os::file_clock_ns();
    const auto status = os::status(path);
    if (status.type == os::FileType::directory && status.stamp == directory.stamp) return "";
    for (const auto& name : directory.absent) {
        if (const auto file = path::join(path, name); os::name_exists(file)) return file + " appeared";
    }
    if (directory.listing && *directory.listing != digest_of_listing(path))
        return fmt::format("the directory {} changed", path);
    directory.stamp = trusted_stamp(path, status.stamp, now_ns);
    return "";
}

}  // namespace

Digest digest_of_listing(const std::string& directory) {
    return os::Hasher().add(os::list_directory(directory)).digest();
}

std::string DependencyTracker::check_file(const std::string& path, FileDependency& file, Verdict& verdict) {
    const auto status = os::status(path);
    if (status.type != os::FileType::regular) return path + " is gone";
    const bool has_same_stamp = status.stamp == file.stamp;
    if (has_same_stamp && os::does_stamp_follow_content(path, status.stamp)) return "";
    const auto now_ns = os::file_clock_ns();
    if (!file.digest || digests_.at(path, status.stamp) != file.digest) return path + " changed";
    if (has_same_stamp) return "";
    file.stamp = trusted_stamp(path, status.stamp, now_ns);
    ++verdict.restamped;
    return "";
}

std::string DependencyTracker::check_circumstance(Circumstance circumstance, const Digest& digest,
                                                  const Situation& situation) const {
    switch (circumstance) {
        case Circumstance::whole_environment:
            return digest == digest_of_environment(environment_)
                       ? ""
                       : "a variable changed, and a wrapper may use any of them";
        case Circumstance::processor:
            return digest == os::digest_of(os::processor_identity()) ? "" : "it was built for another processor";
        case Circumstance::working_directory:
            return digest == os::digest_of(recorded_directory(os::working_directory(), environment_))
                       ? ""
                       : "it may hold another working directory";
        case Circumstance::output_paths:
            return digest == situation.output_paths.value_or(digest) ? ""
                                                                     : "its random module id belongs to another output";
    }
    return "a later cudac stored it";
}

DependencyTracker::Verdict DependencyTracker::check(Dependencies& dependencies, const Situation& situation) {
    Verdict verdict;
    // It stops at the first change.
    const auto check_range = [&](auto first, auto last, const auto& change_of) {
        for (; first != last && verdict.change.empty(); ++first)
            verdict.change = change_of(first->first, first->second);
    };
    const auto check_all = [&](auto& map, const auto& change_of) { check_range(map.begin(), map.end(), change_of); };

    check_all(dependencies.variables, [&](const auto& name, const auto& value) {
        return digest_of_variable(environment_, name) == value ? "" : fmt::format("the variable {} changed", name);
    });
    check_all(dependencies.circumstances, [&](auto circumstance, const auto& digest) {
        return check_circumstance(circumstance, digest, situation);
    });
    check_all(dependencies.programs, [&](const auto& name, const auto& found) {
        const auto& search_path = situation.search_path;
        return search_path.empty() || os::find_program(name, search_path) == found ? "" : "PATH finds another " + name;
    });
    LibrarySearch libraries(situation.library_path.value_or(""));
    check_all(dependencies.libraries, [&](const auto& name, const auto& found) {
        return !situation.library_path || libraries.find(name) == found ? "" : "LD_LIBRARY_PATH finds another " + name;
    });
    // Relative paths, which are the ones that people edit, sort last.
    check_range(dependencies.files.rbegin(), dependencies.files.rend(),
                [&](const auto& path, auto& file) { return check_file(path, file, verdict); });
    check_all(dependencies.directories, check_directory);
    check_all(dependencies.dates, [](const auto& path, const auto& date) {
        const auto stamp = os::status(path).stamp;
        return DateDependency{stamp.size, stamp.modified_ns} == date
                   ? ""
                   : fmt::format("the date of {}, which a tool used, changed", path);
    });
    check_all(dependencies.types,
              [](const auto& path, auto type) { return os::status(path).type == type ? "" : path + " changed"; });
    check_all(dependencies.executables, [](const auto& path, bool was_executable) {
        const auto status = os::status(path);
        return status.type == os::FileType::regular && status.executable == was_executable ? "" : path + " changed";
    });
    if (!verdict.change.empty()) return verdict;
    if (const auto path = find_redirected_path(dependencies, verdict.restamped > 0); !path.empty()) {
        verdict.change = path + " now leads to another place";
    } else if (const auto header = verdict.restamped > 0 ? find_regrouped_copies(dependencies) : ""; !header.empty()) {
        verdict.change = fmt::format("the copies of {} differ in which share a date or an inode", header);
    }
    return verdict;
}

}  // namespace cudac::cache
