// Everything outside its command line that a result depended on. While these facts hold, the result does.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "os/files.hpp"
#include "support/digest.hpp"

namespace cudac::cache {

/// A stamp that still matches saves reading the file. One that has moved decides nothing, unless there is no digest.
struct FileFact {
    os::Stamp stamp;
    std::optional<Digest> digest;

    static auto fields(auto& self) { return std::tie(self.stamp, self.digest); }
};

/// A stamp that still matches covers all the absences at once.
struct DirectoryFact {
    os::Stamp stamp;
    Words absent;  ///< Sorted.
    std::optional<Digest> listing;

    static auto fields(auto& self) { return std::tie(self.stamp, self.absent, self.listing); }
};

/// ptxas writes these two of a source file into line tables.
struct DateFact {
    std::uint64_t size = 0;
    std::int64_t modified_ns = 0;

    bool operator==(const DateFact&) const = default;
    static auto fields(auto& self) { return std::tie(self.size, self.modified_ns); }
};

struct Facts {
    std::map<std::string, FileFact> files;
    std::map<std::string, DirectoryFact> directories;
    std::map<std::string, DateFact> dates;
    std::map<std::string, os::FileType> types;    ///< Of paths that were only asked about.
    std::map<std::string, std::string> programs;  ///< What a search of PATH found for a name.
    std::map<std::string, std::optional<Digest>> variables;

    static auto fields(auto& self) {
        return std::tie(self.files, self.directories, self.dates, self.types, self.programs, self.variables);
    }

    /// False if the two disagree, as when a header changed between two passes.
    [[nodiscard]] bool merge(const Facts& other);
    /// Stamps mean nothing on another machine. False if some file is known by nothing else.
    [[nodiscard]] bool forget_stamps();
    /// Whether the two describe the same inputs, whatever their stamps.
    [[nodiscard]] bool same_inputs(const Facts& other) const;
};

}  // namespace cudac::cache
