#include "driver/recording.hpp"

#include "driver/fallback.hpp"
#include "driver/findings.hpp"
#include "report/history.hpp"
#include "support/record.hpp"

namespace cudac::driver {
namespace {

/// Short and fixed, to be counted.
std::string_view kind_of_miss(std::string_view reason) {
    if (contains(reason, "not all of it can be kept")) return "it cannot be cached";
    if (reason.starts_with("it is not in the cache"))
        return contains(reason, "cache.base_dir") ? "built in another folder" : "not built before";
    if (reason.starts_with("the command changed")) return "the command changed";
    if (starts_with_any(reason, {"the variable ", "a variable ", "PATH ", "LD_LIBRARY_PATH "}))
        return "a variable changed";
    return reason.starts_with("its result has left") ? "trimmed from the cache" : "a file changed";
}

/// The command may hold a secret, so it lies in the cache, beside the results that hold the same.
Digest keep_command(const Invocation& invocation, const CallResult& result, cache::Store& store) {
    if (invocation.is_plain_compile || (result.fallback && result.fallback->reason == FallbackReason::not_nvcc))
        return {};
    const auto command = record::encode(invocation.call.argv());
    const auto key = os::Hasher().add("command").add(command).digest();
    if (result.cache.result != "hit" || !os::is_file(store.path_of(cache::EntryKind::note, key)))
        store.write(cache::EntryKind::note, key, command);
    return key;
}

}  // namespace

std::uint64_t saved_ms_of(const CallResult& result) {
    double saved_ms = 0;
    for (const auto& stage : result.stages)
        saved_ms += std::max(static_cast<double>(stage.saved_ms) - stage.duration_ms, 0.0);
    return static_cast<std::uint64_t>(saved_ms);
}

void record_call(const Invocation& invocation, const CallResult& result, Session& session) {
    if (result.fallback && (result.fallback->reason == FallbackReason::query ||
                            result.fallback->reason == FallbackReason::preprocessing_only))
        return;
    auto& store = session.cache.store();
    const auto saved_ms = saved_ms_of(result);
    store.count(saved_counter, saved_ms);
    if (result.exit_code == 0 && is_one_of(result.cache.result, {"miss", "partial"}))
        store.count(fmt::format("{}{}", miss_counter, kind_of_miss(result.cache.reason)));

    Report report{.outputs = result.outputs, .cache = result.cache};
    // Most details quote the command or a tool's output, which may hold a secret. This kind names only a flag.
    if (const auto& fallback = result.fallback)
        report.fallback = fallback->reason == FallbackReason::writes_other_files
                              ? fallback->detail
                              : std::string(name_of(fallback->reason));
    // A hit must stay quick, and its stages have nothing to tell.
    if (result.cache.result == "hit")
        report.stages = {{.kind = "all", .status = "cached", .saved_ms = static_cast<double>(saved_ms)}};
    else
        report.stages = describe_stages(result);
    for (auto& stage : report.stages) {
        if (result.fallback) stage.reason = *report.fallback;
    }
    close_report(report, result.exit_code, session);
    report::add_to_history(report, os::build_origin(session.environment), keep_command(invocation, result, store),
                           session.environment);
}

std::optional<Words> recorded_command(const Digest& key, cache::Store& store) {
    return record::decode<Words>(store.read(cache::EntryKind::note, key).value_or(""));
}

}  // namespace cudac::driver
