// Turns the trace of a run into dependencies, and later tells whether they are unchanged.
// It fails closed: what it cannot vouch for makes a result uncacheable.
#pragma once

#include "cache/file_digests.hpp"
#include "os/trace.hpp"

namespace cudac::cache {

/// A result cannot be reused; the message says why.
struct Uncacheable : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Which traced reads count as dependencies of this tool. Many tools read the clock and file dates, but few put them in
/// their output.
struct Sensitivity {
    bool preprocesses = false;  ///< The date, and which directories and headers are one and the same.
    bool to_file_dates = false;
    /// A wrapper may put the time, or anything else, into the flags that it adds. False for a question of cudac's own.
    bool to_unknown_programs = true;
};

/// What dependencies are checked against, besides the disk and the environment.
/// A part is left out where the action's key already covers it.
struct Situation {
    std::string search_path = {};
    std::optional<Digest> output_paths = {};
    std::optional<std::string> library_path = {};
};

/// True of the files in the build's own scratch directory.
using IsPrivate = std::function<bool(const std::string& path)>;

class DependencyTracker {
  public:
    DependencyTracker(Store& store, const os::Environment& environment) : digests_(store), environment_(environment) {}

    /// `tool_environment` is what the tool was started with. Throws Uncacheable if the trace has a gap, if a file was
    /// written outside the scratch directory, or if one that was read has changed since.
    Dependencies observe(const os::Trace& trace, const os::Environment& tool_environment, Sensitivity sensitivity,
                         const IsPrivate& is_private);

    struct Verdict {
        std::string change;         ///< Empty if nothing has changed.
        std::size_t restamped = 0;  ///< How many files have the same content under a new stamp.
    };
    /// Also brings the stamps of unchanged files up to date.
    Verdict check(Dependencies& dependencies, const Situation& situation);

    /// Spares `observe` the reading of these files, for as long as they keep their stamps.
    void remember(const Dependencies& dependencies) {
        for (const auto& [path, file] : dependencies.files) digests_.remember(path, file);
    }

    /// Nothing if the file cannot be read.
    std::optional<Digest> digest_now(const std::string& path) { return digests_.at(path, os::status(path).stamp); }

  private:
    std::string check_file(const std::string& path, FileDependency& file, Verdict& verdict);
    [[nodiscard]] std::string check_circumstance(Circumstance circumstance, const Digest& digest,
                                                 const Situation& situation) const;

    FileDigests digests_;
    const os::Environment& environment_;
};

/// Of a directory's names.
Digest digest_of_listing(const std::string& directory);

}  // namespace cudac::cache
