// The results in a shared cache. Lookups and uploads run beside the build, which waits for them only so long.
#pragma once

#include <future>

#include "cache/outbox.hpp"
#include "cache/result.hpp"
#include "cache/shared_store.hpp"
#include "support/task_pool.hpp"

namespace cudac::cache {

/// A lookup that is under way. When it has found a result, that is in the local store.
struct SharedLookup {
    struct Answer {
        bool is_hit = false;
        std::string change = {};  ///< Why the newest result under the key would not do.
        std::string notes = {};   ///< Those of that result.
    };

    std::shared_future<Answer> answer;
    std::atomic<std::uint64_t> saving_ms = 0;  ///< Set once a result fits, while its files are still coming.

    [[nodiscard]] bool is_answered() const {
        return answer.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    }
};

class SharedResults {
  public:
    SharedResults(SharedStore::Options options, const os::Environment& environment, Store& local,
                  DependencyTracker& tracker);
    ~SharedResults();
    SharedResults(const SharedResults&) = delete;
    SharedResults& operator=(const SharedResults&) = delete;

    /// Null if this process has asked for the key before. A lookup that nobody holds any more may never be made.
    std::shared_ptr<SharedLookup> look_up(const Digest& key, const Situation& situation, bool is_stage);
    /// Waits while that is likely to pay, and returns the answer if there is one by then. `on_delay` is called once, if
    /// the server proves not to be near.
    std::optional<SharedLookup::Answer> wait_for(const SharedLookup& lookup, std::function<void()> on_delay);
    /// How long a stage, which can run beside its lookup, should be put off for the answer.
    double head_start_ms();

    /// The result's files are in the local store.
    void upload(const Digest& key, Result result, bool is_stage);
    void drop(const Digest& key);
    /// Starts the uploads that other processes of this build have handed over. They may hand over more until `finish`.
    void take_over_uploads();
    /// Hands the uploads over, or waits for them for what is left of the time-out. Those that do not finish are noted
    /// for `send_unsent`.
    void finish();
    /// Sends what earlier builds left, however long it takes. Returns how many results there were.
    std::size_t send_unsent();
    [[nodiscard]] bool has_unsent() const { return !outbox_.marks().empty(); }

    /// Asks the server once, and returns what went wrong; empty if nothing did.
    std::string probe();
    [[nodiscard]] Words warnings() const { return store_.warnings(); }

  private:
    SharedLookup::Answer fetch(const Digest& key, const Situation& situation, SharedLookup& lookup);
    bool send(const Digest& key, const Result& result);
    bool send_stored(const Digest& key);
    void start_upload(const Digest& key, bool can_hand_over, std::function<void()> work);
    void start_uploads(const std::vector<Digest>& keys);
    bool hand_over_uploads();
    [[nodiscard]] bool is_near() const;
    [[nodiscard]] double shortest_shared_stage_ms() const;

    double timeout_ms_;
    Store& local_;
    DependencyTracker& tracker_;
    SharedStore store_;
    Outbox outbox_;
    std::atomic<std::uint64_t> lost_ms_ = 0;  ///< In a wait that was given up. After one, nothing is waited for.
    std::mutex mutex_;
    std::map<std::string, std::optional<Manifest>> manifests_;  ///< By key, for each that was asked for.
    struct Upload {
        Digest key;
        bool can_hand_over = false;
        bool has_ended = false;
    };
    std::deque<Upload> started_uploads_;
    static constexpr std::size_t most_at_once = 16;
    TaskPool lookups_{most_at_once};
    TaskPool uploads_{most_at_once};
};

}  // namespace cudac::cache
