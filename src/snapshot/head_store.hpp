// The heads that one user keeps for one cache. Each is a directory with a process that keeps it: a waiting compiler, or
// a small one for a precompiled header. That process removes the directory when it leaves.
#pragma once

#include "cache/tracker.hpp"
#include "os/lock.hpp"
#include "snapshot/choice.hpp"
#include "snapshot/system.hpp"

namespace cudac::snapshot {

/// What `cudac resume list` shows.
struct Summary {
    std::string stage;
    std::string source;  ///< The one whose build made it.
    bool is_shared = false;
    std::uint64_t head_bytes = 0;
    std::uint64_t memory_kb = 0;

    static auto fields(auto& self) {
        return std::tie(self.stage, self.source, self.is_shared, self.head_bytes, self.memory_kb);
    }
};

struct Listed {
    std::string directory;
    Summary summary;
    int process = 0;
    std::uint64_t idle_s = 0;
    bool was_used = false;
    bool is_ready = false;  ///< False while a precompiled header is being made.
};

/// What the tool did in the head, besides reading it.
struct Record {
    cache::Dependencies dependencies;
    os::Trace trace = {};
    std::map<std::string, Digest> scratch_reads = {};  ///< By the tool's paths.
    Words scratch_writes = {};  ///< Their contents lie in the directory, named by their places here.
    std::string messages = {};
    Digest code = {};            ///< Of what a C++ source's leading includes preprocess to.
    std::uint64_t saves_ms = 0;  ///< How long a waiting compiler took to read the head.
    std::string renamed =
        {};  ///< The unnamed namespace that has an alias, by its name in the source that made the head.

    static auto fields(auto& self) {
        return std::tie(self.dependencies, self.trace, self.scratch_reads, self.scratch_writes, self.messages,
                        self.code, self.renamed, self.saves_ms);
    }
};

constexpr std::string_view header_name = "head.h";
constexpr std::string_view trace_name = "trace";  ///< Of the compiler that has made the precompiled header.
constexpr std::string_view precompiled_name = "head.h.gch";

class HeadStore {
  public:
    HeadStore(const std::string& cache_directory, std::uint64_t max_memory);

    /// Why no compiler can wait here; empty if one can.
    [[nodiscard]] std::string obstacle() const;
    [[nodiscard]] std::string directory_of(const Digest& key) const;

    /// Fills in what was seen, and remembers that this source has these heads. `subject` names the tool.
    void note_sightings(std::vector<Candidate>& candidates, std::string_view subject, const std::string& source) const;
    /// Fills in the other facts.
    void survey(std::vector<Candidate>& candidates) const;
    void refuse(const Digest& key, std::uint64_t seconds) const;
    [[nodiscard]] bool is_refused(const Digest& key) const;

    /// Whether several other sources have just got heads of their own that nothing has used. A full rebuild would
    /// otherwise fill every place with such heads.
    [[nodiscard]] bool is_rebuild_under_way(const std::string& source) const;

    /// Notes that a compile has begun, by a number that is not 0. False if another is under way, or has just ended.
    [[nodiscard]] bool begin_compile(std::uint32_t number) const;
    void end_compile(std::uint32_t number) const;
    /// Whether none has begun since.
    [[nodiscard]] bool is_latest_compile(std::uint32_t number) const;
    /// Makes that false of all.
    void forget_compiles() const;

    /// Whoever holds it makes that head.
    [[nodiscard]] std::optional<os::FileLock> try_claim(const Digest& key) const;
    [[nodiscard]] bool is_claimed(const Digest& key) const;
    /// Makes the head's directory, and room for it by removing others. False, leaving nothing, if there is no room.
    [[nodiscard]] bool create(const Digest& key, const Summary& summary, const Record& record) const;
    /// Nothing if the head is gone, or something that it read has changed.
    [[nodiscard]] std::optional<Record> open(const Digest& key, cache::DependencyTracker& tracker,
                                             const cache::Situation& situation) const;
    void note_use(const Digest& key) const;
    [[nodiscard]] bool was_used(const Digest& key) const;
    void remove(const Digest& key) const { remove_head(directory_of(key)); }

    /// The longest idle first. It clears away those whose process was killed.
    [[nodiscard]] std::vector<Listed> list() const;

  private:
    std::string root_;
    std::string scope_;  ///< Of the cache.
    std::string prefix_;
    std::uint64_t budget_kb_;
    SharedNumbers table_;
};

}  // namespace cudac::snapshot
