// The one cache of results. An action is anything that makes files or messages: a question to a tool, a stage, all the
// stages of a source, or a whole call. Its key covers what is known beforehand, and the dependencies that are stored
// with each result cover the rest.
#pragma once

#include <memory>

#include "cache/shared_results.hpp"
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

/// Where a result's files go, or nothing if the result will not do.
using Destinations = std::function<std::optional<Words>(const Result&)>;

struct Lookup {
    std::optional<Result> result;
    std::string change;      ///< Why the newest result under the key would not do; empty if there is none.
    std::string notes = {};  ///< Those of that result.
    std::shared_ptr<SharedLookup> race =
        {};  ///< Set if the shared cache has yet to answer. If it has a result, look again.
};

class ActionCache {
  public:
    /// With no directory it holds nothing. Builds that take different `shortcuts` share no result.
    ActionCache(const std::string& directory, const os::Environment& environment, const Words& shortcuts);

    void share_through(const SharedStore::Options& options, const os::Environment& environment) {
        shared_ = std::make_unique<SharedResults>(options, environment, store_, tracker_);
    }

    /// Ends the requests that are still under way.
    void stop_sharing() { shared_.reset(); }
    /// The observer is told, from any thread, what each result that is found or stored depends on.
    void observe_with(std::function<void(const Dependencies&)> observer) { observer_ = std::move(observer); }

    [[nodiscard]] Digest key_of(const Action& action) const;
    /// On a hit the files are in place. `on_delay` is called if a distant shared cache is being waited for.
    /// A stage's lookup never waits, since it holds a core.
    Lookup find(const Action& action, const Destinations& destinations, std::function<void()> on_delay = {});
    /// `paths` are where the result's files are now.
    void put(const Action& action, Result result, const Words& paths);
    /// Removes the results under a key, from the shared cache too. If that is read-only, it is no longer asked for
    /// them.
    void drop(const Digest& key);

    [[nodiscard]] bool is_on() const { return !store_.directory().empty(); }
    Store& store() { return store_; }
    DependencyTracker& tracker() { return tracker_; }
    [[nodiscard]] SharedResults* shared() const { return shared_.get(); }

  private:
    [[nodiscard]] bool is_shared(const Action& action) const;
    Lookup search(const Action& action, const Destinations& destinations, const Manifest& manifest);
    bool restore(const Result& result, const Words& destinations);

    Digest base_key_;
    Store store_;
    DependencyTracker tracker_;
    std::unique_ptr<SharedResults> shared_;
    std::function<void(const Dependencies&)> observer_ = [](const Dependencies&) {};
};

}  // namespace cudac::cache
