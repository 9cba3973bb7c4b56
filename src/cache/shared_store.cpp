#include "cache/shared_store.hpp"

#include "cache/token_policy.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "support/log.hpp"
#include "support/pause.hpp"
#include "support/stopwatch.hpp"

namespace cudac::cache {
namespace {

constexpr std::int64_t pause_seconds = 60;
constexpr std::int64_t second_ns = 1'000'000'000;

std::string remote_name(EntryKind kind, const Digest& key) {
    const auto hex = key.hex();
    return fmt::format("v1/{}/{}.{}", hex.substr(0, 2), hex, static_cast<char>(kind));
}

}  // namespace

Digest SharedStore::identity() const {
    // An outage is noted under this, so changing a credential retries a server that was marked as down.
    os::Hasher hasher;
    for (const auto& [name, value] : environment_.variables) {
        if (starts_with_any(name, {"CUDAC_REMOTE_TOKEN", "AWS_"}) ||
            is_one_of(name, {"CUDAC_REMOTE_USER", "SSL_CERT_FILE", "HOME"}))
            hasher.add(name).add(value);
    }
    return hasher.add(options_.url).digest();
}

void SharedStore::open() {
    const auto decision = decide_on_token(options_.url, options_.users_url, environment_);
    for (const auto& warning : decision.warnings) {
        const auto key = os::Hasher().add("warned").add(warning).digest();
        if (local_.read(EntryKind::note, key)) continue;
        local_.write(EntryKind::note, key, warning);
        token_warnings_.push_back(warning);
    }
    auto environment = environment_;
    if (!decision.may_send)
        std::erase_if(environment.variables,
                      [](const auto& entry) { return entry.first.starts_with("CUDAC_REMOTE_"); });
    remote_ = open_remote(options_.url, options_.timeout_seconds, environment, stop_.get_token());
}

Remote* SharedStore::remote() {
    const std::lock_guard lock(mutex_);
    if (!remote_ && !given_up_) {
        const auto failed_at =
            static_cast<std::int64_t>(leading_number(local_.read(EntryKind::note, identity()).value_or("")));
        given_up_ = !ignores_outage_ && std::abs(os::wall_clock_ns() - failed_at) < pause_seconds * second_ns;
        try {
            if (!given_up_) open();
        } catch (const Error& error) {
            give_up(error);
        }
    }
    return given_up_ || stop_.stop_requested() ? nullptr : remote_.get();
}

std::string SharedStore::scratch_file() {
    const std::lock_guard lock(mutex_);
    if (!scratch_) scratch_.emplace(environment_.temporary_directory());
    return os::temporary_name_beside(scratch_->path() + "/entry");
}

void SharedStore::warn(const std::string& problem, std::string_view consequence) {
    const std::lock_guard lock(mutex_);
    if (warning_.empty() && !stop_.stop_requested())
        warning_ = fmt::format("the shared cache {}: {}; {}", without_query(options_.url), problem, consequence);
}

void SharedStore::give_up(const std::exception& error) {
    if (given_up_.exchange(true) || os::pending_signal() != 0 || stop_.stop_requested()) return;
    warn(error.what(), fmt::format("going on without it for {} s", pause_seconds));
    note_outage();
}

void SharedStore::note_outage() {
    local_.count("shared cache failures");
    local_.write(EntryKind::note, identity(), fmt::to_string(os::wall_clock_ns()));
}

void SharedStore::note_slowness(const std::string& problem, bool replaces_warning) {
    const std::lock_guard lock(mutex_);
    const bool is_always_slow = quickest_answer_ms_ > 1000.0 * options_.timeout_seconds / 5;
    if (replaces_warning) warning_.clear();
    warn(problem, is_always_slow ? fmt::format("later calls go on without it for {} s", pause_seconds)
                                 : "going on without waiting");
    if (is_always_slow) note_outage();
}

void SharedStore::with_retries(const std::function<void()>& request) const {
    for (const unsigned pause_ms : {50, 250}) {
        try {
            return request();
        } catch (const TransientFailure& failure) {
            if (stop_.stop_requested()) throw;
            log::debug("the shared cache: {}; trying again", failure.what());
            pause_for(std::chrono::milliseconds(pause_ms), stop_.get_token());
        }
    }
    request();
}

/// Until the server has answered once, requests go one at a time, so that a dead one is waited for only once.
std::unique_lock<std::mutex> SharedStore::wait_for_turn() {
    std::unique_lock turn(first_request_mutex_);
    if (has_answered_) turn.unlock();
    return turn;
}

bool SharedStore::download(EntryKind kind, const Digest& key, const std::function<void(const std::string&)>& use) {
    const auto turn = wait_for_turn();
    auto* server = remote();
    if (server == nullptr) return false;
    std::string packed;
    try {
        packed = scratch_file();
        bool found = false;
        with_retries([&] {
            os::AtomicFile file(packed, os::Access::private_to_user);
            std::uint64_t size = 0;
            const auto asked_ms = options_.clock();
            found = server->get(remote_name(kind, key), [&](std::string_view piece) {
                size += piece.size();
                if (size > (kind == EntryKind::file ? largest_file : largest_record))
                    throw Failure("an entry is larger than the limit");
                file.write(piece);
            });
            quickest_answer_ms_ = std::min(quickest_answer_ms_.load(), options_.clock() - asked_ms);
            if (found) file.commit();
        });
        has_answered_ = true;
        if (!found) return false;
    } catch (const Failure& error) {
        give_up(error);
        return false;
    }
    bool usable = true;
    try {
        use(packed);
    } catch (const Failure& error) {
        warn(error.what(), "building that part here");
        usable = false;
    }
    os::remove_file(packed);
    return usable;
}

bool SharedStore::upload(EntryKind kind, const Digest& key, const std::string& packed) {
    const auto turn = wait_for_turn();
    auto* server = remote();
    if (server == nullptr || !is_writable()) return false;
    const auto asked_ms = options_.clock();
    try {
        with_retries([&] { server->put(remote_name(kind, key), packed); });
        quickest_answer_ms_ = std::min(quickest_answer_ms_.load(), options_.clock() - asked_ms);
        has_answered_ = true;
        return true;
    } catch (const EntryRefused& error) {
        warn(error.what(), "some results are not shared");
    } catch (const Failure& error) {
        // A prompt refusal, as of a token that may only read, is no reason to stop reading.
        if (options_.clock() - asked_ms > 500.0 * options_.timeout_seconds) give_up(error);
        warn(error.what(), "results are not shared");
        writes_failed_ = true;
    }
    return false;
}

std::optional<std::string> SharedStore::read_manifest(const Digest& key) {
    std::string bytes;
    const bool found = download(EntryKind::manifest, key, [&](const std::string& packed) {
        Store::check(EntryKind::manifest, key, packed, [&](std::string_view piece) { bytes += piece; });
    });
    return found ? std::optional(bytes) : std::nullopt;
}

bool SharedStore::write_manifest(const Digest& key, std::string_view bytes) {
    try {
        const auto packed = scratch_file();
        os::AtomicFile file(packed, os::Access::private_to_user);
        pack(
            key, bytes.size(), [&](const os::Sink& sink) { sink(bytes); },
            [&](std::string_view piece) { file.write(piece); });
        file.commit();
        const bool was_sent = upload(EntryKind::manifest, key, packed);
        os::remove_file(packed);
        return was_sent;
    } catch (const Failure& error) {
        warn(error.what(), "some results are not shared");
        return false;
    }
}

bool SharedStore::fetch_file(const Digest& digest) {
    if (local_.has_file(digest)) return true;
    return download(EntryKind::file, digest, [&](const std::string& packed) {
        local_.adopt_file(digest, packed);
        const std::lock_guard lock(mutex_);
        sent_.insert(digest.hex());
    });
}

bool SharedStore::send_file(const Digest& digest) {
    std::unique_lock lock(mutex_);
    if (!sent_.insert(digest.hex()).second) return true;
    lock.unlock();
    return upload(EntryKind::file, digest, local_.path_of(EntryKind::file, digest));
}

std::string SharedStore::warning() const {
    const std::lock_guard lock(mutex_);
    return warning_;
}

Words SharedStore::warnings() const {
    const std::lock_guard lock(mutex_);
    auto all = token_warnings_;
    add_once(all, warning_);
    return all;
}

}  // namespace cudac::cache
