#include "cache/shared_store.hpp"

#include "cache/token_policy.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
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

Digest SharedStore::outage_key() const {
    // The key includes the credential variables, so that changing one retries a server that was marked as down.
    os::Hasher hasher;
    for (const auto* name : {"CUDAC_REMOTE_USER", "CUDAC_REMOTE_TOKEN", "CUDAC_REMOTE_TOKEN_FILE",
                             "CUDAC_REMOTE_TOKEN_HOST", "SSL_CERT_FILE"})
        hasher.add(environment_.get(name));
    return hasher.add(options_.url).digest();
}

void SharedStore::connect() {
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
    remote_ = open_remote(options_.url, options_.timeout_seconds, environment);
}

Remote* SharedStore::remote() {
    const std::lock_guard lock(mutex_);
    if (!remote_ && !given_up_) {
        const auto failed_at =
            static_cast<std::int64_t>(leading_number(local_.read(EntryKind::note, outage_key()).value_or("")));
        given_up_ = std::abs(os::wall_clock_ns() - failed_at) < pause_seconds * second_ns;
        try {
            if (!given_up_) connect();
        } catch (const Error& error) {
            give_up(error);
        }
    }
    return given_up_ ? nullptr : remote_.get();
}

std::string SharedStore::scratch_file() {
    const std::lock_guard lock(mutex_);
    if (!scratch_) scratch_.emplace(environment_.temporary_directory());
    return os::temporary_name_beside(scratch_->path() + "/entry");
}

void SharedStore::warn(const std::string& problem, std::string_view consequence) {
    const std::lock_guard lock(mutex_);
    if (warning_.empty()) warning_ = fmt::format("the shared cache {}: {}; {}", options_.url, problem, consequence);
}

void SharedStore::give_up(const std::exception& error) {
    if (given_up_.exchange(true) || os::pending_signal() != 0) return;
    warn(error.what(), fmt::format("going on without it for {} s", pause_seconds));
    local_.count("shared cache failures");
    local_.write(EntryKind::note, outage_key(), fmt::to_string(os::wall_clock_ns()));
}

bool SharedStore::download(EntryKind kind, const Digest& key, const std::function<void(const std::string&)>& use) {
    // Until the server has answered once, requests go one at a time, so that a dead one is waited for only once.
    std::unique_lock first_request(first_request_mutex_);
    if (has_answered_) first_request.unlock();
    auto* server = remote();
    if (server == nullptr) return false;
    std::string packed;
    try {
        packed = scratch_file();
        os::AtomicFile file(packed, os::Access::private_to_user);
        std::uint64_t size = 0;
        const bool found = server->get(remote_name(kind, key), [&](std::string_view piece) {
            size += piece.size();
            if (size > (kind == EntryKind::file ? largest_file : largest_record))
                throw Failure("an entry is larger than the limit");
            file.write(piece);
        });
        has_answered_ = true;
        if (!found) return false;
        file.commit();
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
    auto* server = remote();
    if (server == nullptr || !is_writable()) return false;
    const Stopwatch waited;
    try {
        server->put(remote_name(kind, key), packed);
        return true;
    } catch (const EntryRefused& error) {
        warn(error.what(), "some results are not shared");
    } catch (const Failure& error) {
        // A prompt refusal, as of a token that may only read, is no reason to stop reading.
        if (waited.elapsed_ms() > 500.0 * options_.timeout_seconds) give_up(error);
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

void SharedStore::write_manifest(const Digest& key, std::string_view bytes) {
    try {
        const auto packed = scratch_file();
        os::AtomicFile file(packed, os::Access::private_to_user);
        pack(
            key, bytes.size(), [&](const os::Sink& sink) { sink(bytes); },
            [&](std::string_view piece) { file.write(piece); });
        file.commit();
        upload(EntryKind::manifest, key, packed);
        os::remove_file(packed);
    } catch (const Failure& error) {
        warn(error.what(), "some results are not shared");
    }
}

bool SharedStore::fetch_file(const Digest& digest) {
    return download(EntryKind::file, digest, [&](const std::string& packed) { local_.adopt_file(digest, packed); });
}

bool SharedStore::send_file(const Digest& digest) {
    {
        const std::lock_guard lock(mutex_);
        if (sent_.contains(digest.hex())) return true;
    }
    if (!upload(EntryKind::file, digest, local_.path_of(EntryKind::file, digest))) return false;
    const std::lock_guard lock(mutex_);
    sent_.insert(digest.hex());
    return true;
}

Words SharedStore::warnings() const {
    const std::lock_guard lock(mutex_);
    auto all = token_warnings_;
    add_once(all, warning_);
    return all;
}

std::string SharedStore::warning() const {
    const std::lock_guard lock(mutex_);
    return warning_;
}

}  // namespace cudac::cache
