#include "builder/watcher.hpp"

#include <chrono>
#include <thread>

#include "os/path.hpp"
#include "os/signals.hpp"
#include "support/stopwatch.hpp"

namespace cudac::builder {
namespace {

/// A directory's own stamp moves with every output that is written into it.
bool is_unchanged(const os::FileStatus& before, const os::FileStatus& now) {
    return before.type == now.type && (now.type != os::FileType::regular || before.stamp == now.stamp);
}

/// An editor may move the old file away before it writes the new one, and may write that in pieces.
void wait_until_saved(const std::string& path) {
    constexpr std::chrono::milliseconds quiet_time{10};
    constexpr double longest_gap_ms = 250;
    const Stopwatch waited;
    for (auto before = os::status(path); waited.elapsed_ms() < longest_gap_ms;) {
        std::this_thread::sleep_for(quiet_time);
        const auto now = os::status(path);
        if (is_unchanged(std::exchange(before, now), now) && now.stamp.size > 0) return;
    }
}

}  // namespace

void Watcher::listen_beside(const std::string& path, const os::FileStatus& status) {
    Words places{path::parent(path)};
    if (status.type == os::FileType::regular && os::is_link(path)) places.push_back(path::parent(os::real_path(path)));
    for (auto directory : places) {
        // For a name in a directory that is not there yet, the nearest one that is will do.
        while (directories_.insert(directory).second && !events_.add(directory)) directory = path::parent(directory);
    }
}

void Watcher::start_build() {
    const std::lock_guard lock(mutex_);
    build_start_ns_ = os::wall_clock_ns();
    changed_before_watched_.reset();
    // A directory may have been removed and made again, as by a checkout.
    directories_.clear();
    for (auto& [path, state] : files_) {
        state = {os::status(path), false};
        listen_beside(path, state.status);
    }
}

void Watcher::add(const Words& paths) {
    const auto generated = os::user_runtime_directory();
    const std::lock_guard lock(mutex_);
    for (const auto& path : paths) {
        const bool is_system = starts_with_any(path, {"/proc/", "/sys/", "/dev/"}) &&
                               !starts_with_any(path, {"/proc/self/cwd/", "/dev/shm/"});
        if (is_system || (!generated.empty() && path::is_within(path, generated))) continue;
        const auto [entry, is_new] = files_.try_emplace(path);
        auto& [status, is_current] = entry->second;
        is_current = true;
        if (!is_new) continue;
        status = os::status(path);
        listen_beside(path, status);
        if (status.type == os::FileType::regular && status.stamp.changed_ns > build_start_ns_)
            changed_before_watched_ = path;
    }
}

void Watcher::forget_others() {
    const std::lock_guard lock(mutex_);
    std::erase_if(files_, [](const auto& entry) { return !entry.second.is_current; });
}

std::optional<std::string> Watcher::find_change() {
    const std::lock_guard lock(mutex_);
    // Relative paths, which are the ones that people edit, sort last.
    const auto changed = std::find_if(files_.rbegin(), files_.rend(), [](const auto& entry) {
        return !is_unchanged(entry.second.status, os::status(entry.first));
    });
    return changed == files_.rend() ? changed_before_watched_ : changed->first;
}

std::optional<std::string> Watcher::wait_for_change() {
    constexpr int moment_ms = 100;
    constexpr double polling_interval_ms = 1000;
    for (Stopwatch since_look; os::pending_signal() == 0;) {
        if (!events_.wait(moment_ms) && since_look.elapsed_ms() < polling_interval_ms) continue;
        since_look = {};
        if (auto changed = find_change()) return wait_until_saved(*changed), changed;
        // A busy directory must not keep a core busy too.
        std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(2 * since_look.elapsed_ms()));
    }
    return std::nullopt;
}

}  // namespace cudac::builder
