// A remote cache as a build sees it: untrusted, and never a reason to fail or to wait twice.
#pragma once

#include <atomic>
#include <limits>
#include <set>

#include "cache/remote.hpp"
#include "cache/store.hpp"
#include "support/stopwatch.hpp"

namespace cudac::cache {

class SharedStore {
  public:
    struct Options {
        std::string url;
        bool read_only = false;
        unsigned timeout_seconds = 0;
        std::string users_url = {};  ///< What cache.remote would be without the checkout's cudac.ini.
        /// Times the server's answers, in milliseconds.
        std::function<double()> clock = [start = Stopwatch()] { return start.elapsed_ms(); };
    };

    /// Connects on first use. A failure is noted in `local`, so that later calls leave the server alone for a while.
    SharedStore(Options options, const os::Environment& environment, Store& local)
        : options_(std::move(options)), environment_(environment), local_(local) {}

    std::optional<std::string> read_manifest(const Digest& key);
    bool write_manifest(const Digest& key, std::string_view bytes);
    /// Into the local store.
    bool fetch_file(const Digest& digest);
    /// From the local store.
    bool send_file(const Digest& digest);

    /// Any request does this too. The server itself is not asked yet.
    void connect() { remote(); }
    /// Ends the requests that are under way, and makes no more.
    void cancel() { stop_.request_stop(); }
    [[nodiscard]] std::stop_token cancellation() const { return stop_.get_token(); }
    /// Uses the server even if an earlier call gave it up.
    void ignore_outage() { ignores_outage_ = true; }
    /// Only the first warning is kept.
    void warn(const std::string& problem, std::string_view consequence);
    /// Warns. A server that has never answered quickly is also left alone by later calls, for a while.
    void note_slowness(const std::string& problem, bool replaces_warning = false);
    /// Of the address and the credentials.
    [[nodiscard]] Digest identity() const;
    /// Infinite until there has been an answer.
    [[nodiscard]] double quickest_answer_ms() const { return quickest_answer_ms_; }

    [[nodiscard]] bool is_given_up() const { return given_up_; }
    [[nodiscard]] bool is_writable() const { return !options_.read_only && !writes_failed_; }
    /// Any warnings about the token that have not been shown before, followed by the shared cache's first error.
    [[nodiscard]] Words warnings() const;
    /// The first thing that went wrong; empty if nothing did.
    [[nodiscard]] std::string warning() const;

  private:
    Remote* remote();
    void open();
    std::unique_lock<std::mutex> wait_for_turn();
    void with_retries(const std::function<void()>& request) const;
    void note_outage();
    std::string scratch_file();
    bool download(EntryKind kind, const Digest& key, const std::function<void(const std::string& packed)>& use);
    bool upload(EntryKind kind, const Digest& key, const std::string& packed);
    void give_up(const std::exception& error);

    Options options_;
    const os::Environment& environment_;
    Store& local_;
    mutable std::recursive_mutex mutex_;
    std::unique_ptr<Remote> remote_;
    std::optional<os::TemporaryDirectory> scratch_;
    std::set<std::string> sent_;
    std::atomic<bool> given_up_ = false;
    std::atomic<bool> writes_failed_ = false;
    std::mutex first_request_mutex_;
    std::atomic<bool> has_answered_ = false;
    std::atomic<double> quickest_answer_ms_ = std::numeric_limits<double>::infinity();
    bool ignores_outage_ = false;
    std::stop_source stop_;
    std::string warning_;
    Words token_warnings_;
};

}  // namespace cudac::cache
