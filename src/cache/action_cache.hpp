// The one cache of results. An action is anything that makes files or messages: a question to a tool, a stage, all the
// stages of a source, or a whole call. Its key covers what is known beforehand, and the dependencies that are stored
// with each result cover the rest.
#pragma once

#include <memory>

#include "cache/shared_store.hpp"
#include "cache/tracker.hpp"

namespace cudac::cache {

/// Queries and calls name this machine's paths, so only stages and units reach a shared cache.
enum class Level : std::uint8_t { query, call, unit, stage };

struct Action {
    Level level = Level::stage;
    std::string label;  ///< For people.
    Digest identity;    ///< Of its commands and inputs.
    Situation situation = {};
};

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
                        self.transcripts, self.notes, on.real_paths, on.executables, on.circumstances,
                        self.provenances);
    }
};

/// The encoded results under one key, the newest first.
using Manifest = Words;

/// Where a result's files go, or nothing if the result will not do.
using Destinations = std::function<std::optional<Words>(const Result&)>;

struct Lookup {
    std::optional<Result> result;
    std::string change;  ///< Why the newest result under the key would not do; empty if there is none.
};

class ActionCache {
  public:
    /// With no directory it holds nothing. Builds that take different `shortcuts` share no result.
    ActionCache(const std::string& directory, const os::Environment& environment, const Words& shortcuts);

    void share_through(std::unique_ptr<SharedStore> shared) { shared_ = std::move(shared); }

    /// The observer is told, from any thread, what each result that is found or stored depends on.
    void observe_with(std::function<void(const Dependencies&)> observer) { observer_ = std::move(observer); }

    [[nodiscard]] Digest key_of(const Action& action) const;
    /// On a hit the files are in place.
    Lookup find(const Action& action, const Destinations& destinations);
    /// `paths` are where the result's files are now.
    void put(const Action& action, Result result, const Words& paths);
    /// Removes the results under a key, from the shared cache too. If that is read-only, it is no longer asked for
    /// them.
    void drop(const Digest& key);

    [[nodiscard]] bool is_on() const { return !store_.directory().empty(); }
    Store& store() { return store_; }
    DependencyTracker& tracker() { return tracker_; }
    [[nodiscard]] SharedStore* shared() const { return shared_.get(); }

  private:
    [[nodiscard]] bool is_shared(const Action& action) const;
    Lookup search(const Action& action, const Destinations& destinations, const Manifest& manifest, bool is_foreign);
    bool restore(const Action& action, const Result& result, const Words& destinations);
    void put_locally(const Digest& key, const Result& result);

    Digest base_key_;
    Store store_;
    DependencyTracker tracker_;
    std::unique_ptr<SharedStore> shared_;
    std::function<void(const Dependencies&)> observer_ = [](const Dependencies&) {};
};

}  // namespace cudac::cache
