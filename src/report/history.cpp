#include "report/history.hpp"

#include <fmt/format.h>
#include <cmath>

#include "os/io.hpp"
#include "os/path.hpp"
#include "support/record.hpp"

namespace cudac::report {
namespace {

constexpr std::uint64_t largest_history_file = 4U << 20U;
/// Starts each record, before its size and a line feed. It lets the reader find the next after one that is cut short.
constexpr std::string_view record_mark = "\ncudac call 1 ";

struct RecordedStage {
    Words
        texts;  ///< Its kind, source, architecture, status, place and reason; then each missed shortcut and its reason.
    std::vector<std::size_t> after;
    std::int64_t start_ms = 0;
    std::int64_t duration_ms = 0;
    std::int64_t saved_ms = 0;
    std::int64_t most_cost_ms = 0;
    std::uint64_t peak_rss_kb = 0;

    static auto fields(auto& self) {
        return std::tie(self.texts, self.after, self.start_ms, self.duration_ms, self.saved_ms, self.most_cost_ms,
                        self.peak_rss_kb);
    }
};

struct RecordedCall {
    std::string build;
    std::string origin;
    std::string directory;
    std::int64_t started_at_us = 0;
    std::int64_t duration_us = 0;
    int exit_code = 0;
    std::string result;
    std::optional<std::string> fallback;
    Digest command;
    Words outputs = {};
    std::vector<RecordedStage> stages = {};

    static auto fields(auto& self) {
        return std::tie(self.build, self.origin, self.directory, self.started_at_us, self.duration_us, self.exit_code,
                        self.result, self.fallback, self.command, self.outputs, self.stages);
    }
};

std::string history_file(const os::Environment& environment) {
    const auto state = environment.get("XDG_STATE_HOME");
    return path::join(path::is_absolute(state) ? state : environment.home() + "/.local/state", "cudac/history");
}

/// A single word, such as a keyword, stays.
std::string without_quoted_code(const std::string& reason) {
    const auto quote = reason.find(" '");
    if (quote == std::string::npos) return reason;
    const auto quoted = std::string_view(reason).substr(quote + 2, reason.size() - quote - 3);
    return std::ranges::all_of(quoted, is_word_character) ? reason
                                                          : reason.substr(0, quote) + " a directive or a literal";
}

RecordedStage recorded(const Report::Stage& stage) {
    RecordedStage kept{{stage.kind, stage.source, stage.arch, stage.status, stage.where, without_values(stage.reason)},
                       stage.after,
                       std::llround(stage.start_ms),
                       std::llround(stage.duration_ms),
                       std::llround(stage.saved_ms),
                       0,
                       stage.peak_rss_kb};
    for (const auto& miss : stage.missed_shortcuts) {
        append(kept.texts, {miss.name, without_values(without_quoted_code(miss.reason))});
        kept.most_cost_ms = std::llround(miss.most_cost_ms);
    }
    return kept;
}

Report::Stage restored(RecordedStage kept) {
    constexpr std::size_t own_texts = 6;
    auto& texts = kept.texts;
    texts.resize(std::max(texts.size(), own_texts));
    Report::Stage stage{texts[0],
                        texts[1],
                        texts[2],
                        texts[3],
                        static_cast<double>(kept.start_ms),
                        static_cast<double>(kept.duration_ms),
                        kept.peak_rss_kb,
                        texts[4],
                        texts[5],
                        static_cast<double>(kept.saved_ms),
                        kept.after};
    for (auto at = own_texts; at + 1 < texts.size(); at += 2)
        stage.missed_shortcuts.push_back({texts[at], texts[at + 1], static_cast<double>(kept.most_cost_ms)});
    return stage;
}

Report restored(const RecordedCall& call) {
    Report report{.status = call.exit_code == 0 ? "ok" : "failed",
                  .exit_code = call.exit_code,
                  .started_at_ms = static_cast<double>(call.started_at_us) / 1000,
                  .duration_ms = static_cast<double>(call.duration_us) / 1000,
                  .cache = {call.result, ""},
                  .fallback = call.fallback,
                  .directory = call.directory};
    for (const auto& output : call.outputs) report.outputs.push_back({output});
    for (const auto& stage : call.stages) report.stages.push_back(restored(stage));
    return report;
}

void read_calls(const std::string& file, std::vector<RecordedCall>& calls) {
    const auto bytes = os::read_file_or_nothing(file);
    for (auto at = bytes.find(record_mark); at != std::string::npos; at = bytes.find(record_mark, at + 1)) {
        auto rest = std::string_view(bytes).substr(at + record_mark.size());
        const auto size = leading_number(take_line(rest));
        if (auto call = record::decode<RecordedCall>(rest.substr(0, size))) calls.push_back(std::move(*call));
    }
}

}  // namespace

std::string without_values(std::string_view reason) {
    constexpr std::size_t longest_number = 5;
    if (!contains(reason, '=')) return std::string(reason);
    Words kept;
    for (const auto& word : split(replace_all(reason, "\\ ", "_"), " ")) {
        const auto equals = std::min(word.find('='), word.size());
        const auto name = word.substr(0, equals);
        const bool ends_clause = word.ends_with(';');
        const auto value = word.substr(0, word.size() - (ends_clause ? 1 : 0))
                               .substr(std::min(equals + 1, word.size() - (ends_clause ? 1 : 0)));
        const bool is_option =
            name.starts_with('-') && !starts_with_any(name, {"-D", "-define", "--define"}) && !contains(name, "-D");
        const bool is_plain =
            equals == word.size() || (is_option && value.size() <= longest_number && to_number(value)) ||
            is_one_of(name, {"-arch", "-std", "-gencode", "arch", "-code", "-rdc", "-march", "-fsanitize"});
        kept.push_back(is_plain ? word : fmt::format("{}=...{}", name, ends_clause ? ";" : ""));
        // Only in this kind of reason can one tell where a value ends.
        if (!is_plain && !reason.starts_with("the command changed")) break;
    }
    return join(kept, " ");
}

void add_to_history(const Report& report, const os::BuildOrigin& origin, const Digest& command,
                    const os::Environment& environment) {
    RecordedCall call{origin.id,
                      origin.directory,
                      report.directory,
                      std::llround(report.started_at_ms * 1000),
                      std::llround(report.duration_ms * 1000),
                      report.exit_code,
                      report.cache.result,
                      report.fallback ? std::optional(without_values(*report.fallback)) : std::nullopt,
                      command};
    for (const auto& output : report.outputs) call.outputs.push_back(output.path);
    for (const auto& stage : report.stages) call.stages.push_back(recorded(stage));
    const auto bytes = record::encode(call);
    if (bytes.size() > largest_history_file) return;

    const auto file = history_file(environment);
    const auto status = os::status(file);
    const bool is_full = status.stamp.size + bytes.size() > largest_history_file;
    if (is_full || status.type == os::FileType::missing) {
        // Under sudo the home may be another user's, who could then not write to their own folders.
        if (!os::is_own(environment.home())) return;
        try {
            os::make_directories(path::parent(file), os::Access::private_to_user);
        } catch (const Failure&) {
            return;
        }
        if (is_full) os::rename_file(file, file + ".old");
        os::open_file(file, os::Opening::to_create, os::Access::private_to_user);
    }
    os::write_all(os::open_file(file, os::Opening::to_append).number(),
                  fmt::format("{}{}\n{}", record_mark, bytes.size(), bytes));
}

RecordedBuild last_build(const std::string& directory, const os::Environment& environment) {
    std::vector<RecordedCall> calls;
    read_calls(history_file(environment) + ".old", calls);
    read_calls(history_file(environment), calls);
    const auto last = std::find_if(calls.rbegin(), calls.rend(), [&](const RecordedCall& call) {
        return path::is_within(call.directory, directory) ||
               (!call.origin.empty() && path::is_within(call.origin, directory));
    });
    if (last == calls.rend())
        throw Failure(fmt::format("no recent build was started in or below {}. Build through cudac first",
                                  quoted_text(directory)));
    RecordedBuild build;
    for (const auto& call : calls) {
        if (last->build.empty() ? &call != &*last : call.build != last->build) continue;
        build.reports.read.push_back(restored(call));
        build.commands.push_back(call.command);
    }
    return build;
}

}  // namespace cudac::report
