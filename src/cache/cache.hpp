// Results under keys. A key covers what is known beforehand; the facts of each result under it cover the rest.
// Whole calls, sources, stages and queries are all stored this one way.
#pragma once

#include <memory>

#include "cache/shared_store.hpp"
#include "cache/witness.hpp"

namespace cudac::cache {

struct StoredFile {
    Digest digest;
    std::uint64_t size = 0;
    bool executable = false;

    static auto fields(auto& self) { return std::tie(self.digest, self.size, self.executable); }
};

struct Transcript {
    std::string out;
    std::string err;
    std::uint64_t duration_ms = 0;

    static auto fields(auto& self) { return std::tie(self.out, self.err, self.duration_ms); }
};

/// It holds no path to write to: whoever asks says where each file goes.
struct Result {
    std::string label;  ///< For people.
    Facts facts;
    std::vector<StoredFile> files;
    std::vector<Transcript> transcripts;
    std::string notes;

    static auto fields(auto& self) {
        return std::tie(self.label, self.facts, self.files, self.transcripts, self.notes);
    }
};

/// The encoded results under one key, the newest first.
using Manifest = Words;

enum class Reach : std::uint8_t { local, shared };

struct Query {
    Digest key;
    Reach reach = Reach::local;
    std::string search_path = {};
    /// Where the result's files go, or nothing if the result will not do.
    std::function<std::optional<Words>(const Result&)> destinations = [](const Result&) { return Words(); };
};

struct Lookup {
    std::optional<Result> result;
    std::string change;  ///< Why the newest result under the key would not do; empty if there is none.
};

class Cache {
  public:
    Cache(const std::string& directory, const os::Environment& environment)
        : store_(directory), witness_(store_, environment) {}

    void share_through(std::unique_ptr<SharedStore> shared) { shared_ = std::move(shared); }

    /// On a hit the files are in place.
    Lookup find(const Query& query);
    /// `paths` are where the result's files are now.
    void remember(const Digest& key, Reach reach, const Result& result, const Words& paths);

    [[nodiscard]] bool is_on() const { return !store_.directory().empty(); }
    Store& store() { return store_; }
    Witness& witness() { return witness_; }
    [[nodiscard]] SharedStore* shared() const { return shared_.get(); }

  private:
    Lookup search(const Query& query, const Manifest& manifest, bool is_foreign);
    bool restore(const Result& result, const Words& destinations, Reach reach);
    Manifest local_manifest(const Digest& key);

    Store store_;
    Witness witness_;
    std::unique_ptr<SharedStore> shared_;
};

}  // namespace cudac::cache
