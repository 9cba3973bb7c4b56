#include "driver/tally.hpp"

#include <fmt/format.h>

#include "driver/recording.hpp"
#include "modes/kernel_choice.hpp"
#include "modes/left_out.hpp"
#include "os/interception.hpp"
#include "os/io.hpp"
#include "os/linux/interceptor_protocol.hpp"
#include "os/path.hpp"

namespace cudac::driver {
namespace {

/// Under kernels.only, each kernel has a line that starts so.
constexpr std::string_view kernel_in_tally = "kernel ";

/// Empty if the line tells of nothing that was missed.
std::string missed_in(const std::string& line, const os::Environment& environment) {
    namespace protocol = os::interceptor_protocol;
    const auto program = line.substr(line.find(' ') + 1);
    const auto name = quoted_text(path::name(program));
    if (line.starts_with(protocol::dropped)) return name + ", which was started with other variables";
    if (line.starts_with(protocol::renamed)) return name + ", which was started under another name";
    return os::is_out_of_interceptors_reach(os::find_program(program, environment.get("PATH")))
               ? name + ", which is statically linked or changes its user"
               : "";
}

std::string describe_missed(const std::set<std::string>& lines, const os::Environment& environment) {
    constexpr std::size_t most_named = 4;
    Words missed;
    for (const auto& line : lines) add_once(missed, missed_in(line, environment));
    if (missed.size() > most_named) {
        missed[most_named - 1] = fmt::format("{} more", missed.size() - most_named + 1);
        missed.resize(most_named);
    }
    return missed.empty() ? "" : ". Not caught: " + join(missed, "; ");
}

}  // namespace

void add_to_tally(const CallResult& result, const os::Environment& environment) {
    const auto file = environment.get(os::interceptor_protocol::tally_variable);
    if (file.empty() || (result.fallback && result.fallback->reason == FallbackReason::query)) return;
    const bool was_resumed =
        std::ranges::any_of(result.stages, [](const auto& stage) { return has(stage.shortcuts, "resume"); });
    const auto outcome = result.fallback                                ? "whole"
                         : was_resumed && result.cache.result == "miss" ? "partial"
                                                                        : result.cache.result;
    auto lines = fmt::format("{} {}\n", saved_ms_of(result), outcome);
    for (const auto& symbol : result.listed_kernels) lines += fmt::format("{}{}\n", kernel_in_tally, symbol);
    os::write_all(os::open_file(file, os::Opening::to_append).number(), lines);
}

std::string describe_tally(std::string_view tally, const os::Environment& environment) {
    std::uint64_t saved_ms = 0;
    unsigned compiles = 0;
    std::map<std::string, unsigned> counts;
    std::set<std::string> interceptors_lines;
    for (const auto& line : split(tally, "\n")) {
        if (starts_with_any(line, {kernel_in_tally, modes::launch_in_tally})) continue;
        if (!is_digit(line[0])) {
            interceptors_lines.insert(line);
            continue;
        }
        ++compiles;
        saved_ms += leading_number(line);
        ++counts[line.substr(line.find(' ') + 1)];
    }
    const auto missed = describe_missed(interceptors_lines, environment);
    if (compiles == 0) return fmt::format("cudac: the command compiled nothing through cudac{}\n", missed);
    const auto whole = counts["whole"] == 0 ? "" : fmt::format(", left to the compiler: {}", counts["whole"]);
    return fmt::format(
        "cudac: compiles: {}, from the cache: {}, partly reused: {}{}; the cache and resuming saved {:.1f} s of "
        "compiling{}\n",
        compiles, counts["hit"], counts["partial"], whole, static_cast<double>(saved_ms) / 1000, missed);
}

KernelTally tally_kernels(std::string_view tally, std::string_view only) {
    std::set<std::string> symbols;
    KernelTally found;
    for (const auto& line : split(tally, "\n")) {
        if (line.starts_with(kernel_in_tally)) symbols.insert(line.substr(kernel_in_tally.size()));
        if (line.starts_with(modes::launch_in_tally))
            add_once(found.errors, line.substr(modes::launch_in_tally.size()));
    }
    if (!symbols.empty())
        found.warnings = modes::warn_of_unmatched(modes::read_patterns(only), {symbols.begin(), symbols.end()});
    return found;
}

}  // namespace cudac::driver
