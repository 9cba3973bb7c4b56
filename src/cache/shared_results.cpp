#include "cache/shared_results.hpp"

#include <cmath>

#include "os/signals.hpp"
#include "support/log.hpp"
#include "support/pause.hpp"
#include "support/stopwatch.hpp"

namespace cudac::cache {
namespace {

constexpr std::chrono::milliseconds short_wait{10};
constexpr double near_ms = 20;

/// Runs the requests side by side, the last on this thread. True if all succeed.
bool all_together(const std::vector<std::function<bool()>>& requests) {
    std::vector<std::future<bool>> answers;
    for (std::size_t index = 0; index + 1 < requests.size(); ++index) answers.push_back(std::async(requests[index]));
    bool succeeded = requests.empty() || requests.back()();
    for (auto& answer : answers) succeeded = answer.get() && succeeded;
    return succeeded;
}

/// A shared cache is never a reason for a build to fail.
template <typename Value>
Value or_nothing(const std::function<Value()>& work) {
    try {
        return work();
    } catch (...) {
        return {};
    }
}

}  // namespace

SharedResults::SharedResults(SharedStore::Options options, const os::Environment& environment, Store& local,
                             DependencyTracker& tracker)
    : timeout_ms_(1000.0 * options.timeout_seconds),
      local_(local),
      tracker_(tracker),
      store_(std::move(options), environment, local),
      outbox_(local, store_.identity()) {}

SharedResults::~SharedResults() { store_.cancel(); }

bool SharedResults::is_near() const { return store_.quickest_answer_ms() < near_ms; }

/// Taking a result from a distant server costs two round trips, so a stage must run for longer than that to gain.
/// It is 0 for a server that is near, or has not answered yet.
double SharedResults::shortest_shared_stage_ms() const {
    constexpr double longest_ms = 500;
    const auto round_trip_ms = store_.quickest_answer_ms();
    return is_near() || std::isinf(round_trip_ms) ? 0 : std::min(3 * round_trip_ms, longest_ms);
}

std::shared_ptr<SharedLookup> SharedResults::look_up(const Digest& key, const Situation& situation, bool is_stage) {
    const std::lock_guard lock(mutex_);
    if (!manifests_.try_emplace(key.hex()).second) return nullptr;
    const auto promise = std::make_shared<std::promise<SharedLookup::Answer>>();
    auto lookup = std::make_shared<SharedLookup>();
    lookup->answer = promise->get_future();
    const std::chrono::duration<double, std::milli> delay(is_stage ? shortest_shared_stage_ms() / 2 : 0);
    lookups_.add([this, key, situation, promise, delay, wanted = std::weak_ptr(lookup)] {
        // A stage that ends in this time has let go of its lookup, and the server is spared the request.
        pause_for(delay, store_.cancellation());
        const auto held = wanted.lock();
        if (!held) return;
        promise->set_value(or_nothing<SharedLookup::Answer>([&] { return fetch(key, situation, *held); }));
    });
    return lookup;
}

SharedLookup::Answer SharedResults::fetch(const Digest& key, const Situation& situation, SharedLookup& lookup) {
    const auto manifest = read_manifest(store_.read_manifest(key));
    {
        const std::lock_guard lock(mutex_);
        manifests_[key.hex()] = manifest;
    }
    SharedLookup::Answer answer;
    for (const auto& encoded : manifest) {
        auto result = record::decode<Result>(encoded);
        if (!result || !result->dependencies.forget_stamps()) continue;
        auto change = tracker_.check(result->dependencies, situation).change;
        if (change.empty()) {
            for (const auto& transcript : result->transcripts) lookup.saving_ms += transcript.duration_ms;
            std::vector<std::function<bool()>> downloads;
            for (const auto& file : result->files)
                downloads.emplace_back([&] { return store_.fetch_file(file.digest); });
            answer.is_hit = all_together(downloads);
            change = "its result has left the cache";
        }
        if (answer.is_hit) {
            add_to_manifest(local_, key, *result);
            local_.count("results from the shared cache");
            break;
        }
        if (answer.change.empty()) answer = {false, change, result->notes};
    }
    log::debug("lookup of key {:.16}: {} in the shared cache", key.hex(), answer.is_hit ? "hit" : "miss");
    return answer;
}

double SharedResults::head_start_ms() {
    constexpr double near_server_ms = 250;
    store_.connect();
    return lost_ms_ == 0 && is_near() ? near_server_ms : 0;
}

std::optional<SharedLookup::Answer> SharedResults::wait_for(const SharedLookup& lookup,
                                                            std::function<void()> on_delay) {
    constexpr std::chrono::milliseconds first_wait{4};
    const double slow_ms = timeout_ms_ / 5;
    const auto patience_ms = [&] {
        if (lost_ms_ > 0) return 0.0;
        if (store_.quickest_answer_ms() > slow_ms) return slow_ms;
        return std::max(timeout_ms_ / 2, static_cast<double>(lookup.saving_ms) / 10);
    };
    // Loading libcurl is no fault of the server's.
    store_.connect();
    const Stopwatch waited;
    while (!lookup.is_answered() && waited.elapsed_ms() < patience_ms()) {
        os::throw_if_interrupted();
        lookup.answer.wait_for(on_delay ? first_wait : short_wait);
        if (on_delay && !is_near() && !lookup.is_answered()) std::exchange(on_delay, nullptr)();
    }
    if (lookup.is_answered()) {
        // No sooner, since an upload could hold up the first answer, and the server would then seem slow.
        take_over_uploads();
        return lookup.answer.get();
    }
    std::uint64_t none = 0;
    if (lost_ms_.compare_exchange_strong(none, static_cast<std::uint64_t>(waited.elapsed_ms()) + 1))
        store_.note_slowness(fmt::format("it took more than {:.1f} s to answer", waited.elapsed_ms() / 1000));
    return std::nullopt;
}

bool SharedResults::send(const Digest& key, const Result& result) {
    std::vector<std::function<bool()>> requests;
    requests.reserve(result.files.size() + 1);
    for (const auto& file : result.files) requests.emplace_back([&] { return store_.send_file(file.digest); });
    // The manifest need not wait for its files: to a reader who finds one missing, the result is a miss.
    requests.emplace_back([&] {
        std::unique_lock lock(mutex_);
        auto known = manifests_[key.hex()];
        lock.unlock();
        if (!known) known = read_manifest(store_.read_manifest(key));
        return store_.write_manifest(key, with_newest(*known, result));
    });
    return all_together(requests);
}

/// True also if there is nothing to send.
bool SharedResults::send_stored(const Digest& key) {
    const auto manifest = read_manifest(local_.read(EntryKind::manifest, key));
    auto result = manifest.empty() ? std::nullopt : record::decode<Result>(manifest.front());
    return !result || !result->dependencies.forget_stamps() || send(key, *result);
}

/// The caller holds the mutex.
void SharedResults::start_upload(const Digest& key, bool can_hand_over, std::function<void()> work) {
    uploads_.add([this, &upload = started_uploads_.emplace_back(Upload{key, can_hand_over}), work = std::move(work)] {
        work();
        const std::lock_guard lock(mutex_);
        upload.has_ended = true;
    });
}

void SharedResults::upload(const Digest& key, Result result, bool is_stage) {
    const auto is_slight = [&](const Transcript& stage) {
        return static_cast<double>(stage.duration_ms) < shortest_shared_stage_ms();
    };
    if (is_stage && std::ranges::all_of(result.transcripts, is_slight)) return;
    if (!store_.is_writable() || !result.dependencies.forget_stamps()) return;
    // A process that takes an upload over starts it afresh, which pays only if the round trip is most of its time.
    constexpr std::uint64_t small = 1U << 20U;
    std::uint64_t bytes = 0;
    for (const auto& file : result.files) bytes += os::status(local_.path_of(EntryKind::file, file.digest)).stamp.size;
    const std::lock_guard lock(mutex_);
    start_upload(key, bytes < small,
                 [this, key, result = std::move(result)] { or_nothing<bool>([&] { return send(key, result); }); });
}

/// Of results that were handed over. They are not handed on again, so that no backlog builds up.
void SharedResults::start_uploads(const std::vector<Digest>& keys) {
    for (const auto& key : keys) {
        start_upload(key, false, [this, key] {
            if (or_nothing<bool>([&] { return send_stored(key); })) return outbox_.note_sent(key);
            store_.warn("some results of earlier calls were not sent", "`cudac cache flush` sends them");
        });
    }
}

void SharedResults::drop(const Digest& key) {
    // A request under way must not bring the result back.
    while (!uploads_.wait(short_wait) || !lookups_.wait(short_wait)) os::throw_if_interrupted();
    if (store_.is_writable() && store_.read_manifest(key)) store_.write_manifest(key, record::encode(Manifest()));
}

std::string SharedResults::probe() {
    store_.ignore_outage();
    store_.read_manifest(Digest());
    return store_.warning();
}

void SharedResults::take_over_uploads() {
    const std::lock_guard lock(mutex_);
    if (!store_.is_writable() || store_.is_given_up() || !store_.warning().empty())
        return start_uploads(outbox_.stop_taking());
    outbox_.start_taking();
    start_uploads(outbox_.take());
}

bool SharedResults::hand_over_uploads() {
    std::vector<Digest> keys;
    for (const auto& upload : started_uploads_) {
        if (upload.has_ended) continue;
        if (!upload.can_hand_over) return false;
        keys.push_back(upload.key);
    }
    if (is_near() || !outbox_.hand_over(keys)) return false;
    log::debug("{} uploads are handed over to another process", keys.size());
    return true;
}

void SharedResults::finish() {
    {
        const std::lock_guard lock(mutex_);
        start_uploads(outbox_.stop_taking());
    }
    // The rest of the time-out is for ending the process.
    const auto patience_ms = 0.9 * timeout_ms_ - static_cast<double>(lost_ms_);
    const Stopwatch waited;
    for (std::chrono::milliseconds pause{0}; !uploads_.wait(pause); pause = short_wait) {
        os::throw_if_interrupted();
        const std::lock_guard lock(mutex_);
        if (hand_over_uploads()) return;
        if (waited.elapsed_ms() < patience_ms) continue;
        store_.note_slowness("some results were not sent in time, and `cudac cache flush` sends them", true);
        // Results share files, so one that counts as sent may lack a file that another was still sending.
        for (const auto& upload : started_uploads_) outbox_.keep_for_flush(upload.key);
        return store_.cancel();
    }
}

std::size_t SharedResults::send_unsent() {
    store_.ignore_outage();
    const auto sent = std::make_shared<std::atomic<std::size_t>>(0);
    for (const auto& mark : store_.is_writable() ? outbox_.marks() : Words()) {
        uploads_.add([this, mark, sent] {
            if (!or_nothing<bool>([&] { return send_stored(Outbox::key_of(mark).value_or(Digest())); })) return;
            outbox_.remove(mark);
            ++*sent;
        });
    }
    while (!uploads_.wait(short_wait)) os::throw_if_interrupted();
    return *sent;
}

}  // namespace cudac::cache
