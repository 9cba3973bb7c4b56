#include "driver/tally.hpp"

namespace cudac::driver {

void add_to_tally(const CallResult& result, const os::Environment& environment) {
    const auto file = environment.get(tally_variable);
    if (file.empty() || (result.fallback && result.fallback->reason == FallbackReason::query)) return;
    std::uint64_t saved_ms = 0;
    bool was_resumed = false;
    for (const auto& stage : result.stages) {
        if (stage.status == execute::Status::cached) saved_ms += stage.saved_ms;
        was_resumed = was_resumed || has(stage.shortcuts, "resume");
    }
    const auto outcome = was_resumed && result.cache.result == "miss" ? "partial" : result.cache.result;
    os::write_all(os::open_file(file, os::Opening::to_append).number(), fmt::format("{} {}\n", saved_ms, outcome));
}

std::string describe_tally(const std::string& file) {
    const auto lines = split(os::read_file_or_nothing(file), "\n");
    if (lines.empty()) return "cudac: the command compiled nothing through cudac\n";
    std::uint64_t saved_ms = 0;
    std::map<std::string, unsigned> counts;
    for (const auto& line : lines) {
        saved_ms += leading_number(line);
        ++counts[line.substr(line.find(' ') + 1)];
    }
    return fmt::format(
        "cudac: compiles: {}, from the cache: {}, partly reused: {}; the cache saved {:.1f} s of compiling\n",
        lines.size(), counts["hit"], counts["partial"], static_cast<double>(saved_ms) / 1000);
}

}  // namespace cudac::driver
