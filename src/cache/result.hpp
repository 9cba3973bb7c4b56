// What the cache holds under a key.
#pragma once

#include "cache/store.hpp"
#include "cache/tracker.hpp"
#include "support/record.hpp"

namespace cudac::cache {

struct StoredFile {
    Digest digest;
    std::uint64_t size = 0;
    bool executable = false;

    static auto fields(auto& self) { return std::tie(self.digest, self.size, self.executable); }
};

/// What one tool printed, and how long it took.
struct Transcript {
    std::string out;
    std::string err;
    std::uint64_t duration_ms = 0;

    static auto fields(auto& self) { return std::tie(self.out, self.err, self.duration_ms); }
};

/// It holds no path to write to: whoever looks it up says where each file goes.
struct Result {
    std::string label;
    Dependencies dependencies;
    std::vector<StoredFile> files;
    std::vector<Transcript> transcripts;
    std::string notes;  ///< A record that only its level reads.
    Words provenances;  ///< One record for each transcript, which says how the stage's result came about.

    /// Results of release 0.1.0 end after the notes.
    static constexpr std::size_t required_fields = 10;
    static auto fields(auto& self) {
        auto& on = self.dependencies;
        return std::tie(self.label, on.files, on.directories, on.dates, on.types, on.programs, on.variables, self.files,
                        self.transcripts, self.notes, on.real_paths, on.executables, on.circumstances, self.provenances,
                        on.libraries, on.copies);
    }
};

/// The encoded results under one key, the newest first.
using Manifest = Words;

/// Empty if there are no bytes, or they are damaged.
Manifest read_manifest(const std::optional<std::string>& bytes);
/// The encoded manifest, with this result in the place of any for the same inputs.
std::string with_newest(const Manifest& manifest, const Result& result);
void add_to_manifest(Store& store, const Digest& key, const Result& result);

}  // namespace cudac::cache
