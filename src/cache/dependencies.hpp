// Everything outside its command line that a result depended on. While all of it is unchanged, the result holds.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "os/files.hpp"
#include "support/digest.hpp"

namespace cudac::cache {

/// A file that was read. If its stamp still matches, it need not be read again. If the stamp has moved, the digest
/// decides, and a file with no digest counts as changed.
struct FileDependency {
    os::Stamp stamp;
    std::optional<Digest> digest;

    static auto fields(auto& self) { return std::tie(self.stamp, self.digest); }
};

/// A directory that was listed, or searched in vain. If its stamp still matches, no name in it need be looked up.
struct DirectoryDependency {
    os::Stamp stamp;
    Words absent;  ///< Sorted.
    std::optional<Digest> listing;

    static auto fields(auto& self) { return std::tie(self.stamp, self.absent, self.listing); }
};

/// A file whose size and modification time reached the result, as they do through ptxas's line tables.
struct DateDependency {
    std::uint64_t size = 0;
    std::int64_t modified_ns = 0;

    bool operator==(const DateDependency&) const = default;
    static auto fields(auto& self) { return std::tie(self.size, self.modified_ns); }
};

/// A path whose links a tool followed.
struct RealPathDependency {
    std::string real_path;
    /// Files in this directory whose links were followed too, and which were no links. Sorted.
    Words plain_files = {};

    static auto fields(auto& self) { return std::tie(self.real_path, self.plain_files); }
};

/// Which copies of one header a compiler would take for the same file. See header_copies.hpp.
struct CopiesDependency {
    std::vector<std::size_t> grouping;
    bool ignores_dates = false;

    bool operator==(const CopiesDependency&) const = default;
    static auto fields(auto& self) { return std::tie(self.grouping, self.ignores_dates); }
};

/// Parts of a call's circumstances on which only a few results depend.
enum class Circumstance : std::uint8_t { whole_environment, processor, output_paths, working_directory };

struct Dependencies {
    std::map<std::string, FileDependency> files;
    std::map<std::string, DirectoryDependency> directories;
    std::map<std::string, DateDependency> dates;
    std::map<std::string, os::FileType> types;    ///< Of paths that were only asked about.
    std::map<std::string, std::string> programs;  ///< What a search of PATH found for a name.
    std::map<std::string, std::optional<Digest>> variables;
    std::map<std::string, RealPathDependency> real_paths;
    std::map<std::string, bool> executables;  ///< Whether a file that was asked about could be run.
    std::map<Circumstance, Digest> circumstances;
    std::map<std::string, std::string> libraries;  ///< What a search of LD_LIBRARY_PATH found for a name, if anything.
    std::map<Words, CopiesDependency> copies;

    static auto fields(auto& self) {
        return std::tie(self.files, self.directories, self.dates, self.types, self.programs, self.variables,
                        self.real_paths, self.executables, self.circumstances, self.libraries, self.copies);
    }

    /// False if the two disagree, as when a header changed between two passes.
    [[nodiscard]] bool merge(const Dependencies& other);
    /// Stamps mean nothing on another machine. False if some file is known by nothing else.
    [[nodiscard]] bool forget_stamps();
    /// Every name on the disk that counts, the absent ones too.
    [[nodiscard]] Words paths() const;
    /// Whether the two describe the same inputs, whatever their stamps.
    [[nodiscard]] bool same_inputs(const Dependencies& other) const;
};

}  // namespace cudac::cache
