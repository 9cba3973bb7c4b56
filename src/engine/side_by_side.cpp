#include "engine/side_by_side.hpp"

#include "os/signals.hpp"

namespace cudac::engine {

void run_side_by_side(const std::vector<LabelledLaunch>& programs, unsigned most_at_once,
                      const std::function<void(const Progress&)>& on_progress,
                      const std::function<void(std::size_t, os::Exit)>& on_end) {
    constexpr int moment_ms = 5;
    std::map<std::size_t, os::Process> running;
    for (std::size_t next = 0; next < programs.size() || !running.empty();) {
        for (; next < programs.size() && running.size() < std::max(most_at_once, 1U); ++next)
            running.try_emplace(next, programs[next].launch);
        Progress progress{next - running.size(), programs.size(), {}};
        for (const auto& [index, process] : running) progress.running.push_back(programs[index].label);
        on_progress(progress);
        for (auto each = running.begin(); each != running.end();) {
            const bool goes_on = each->second.pump(each == running.begin() ? moment_ms : 0);
            os::throw_if_interrupted();
            if (!goes_on) on_end(each->first, each->second.wait());
            each = goes_on ? std::next(each) : running.erase(each);
        }
    }
}

}  // namespace cudac::engine
