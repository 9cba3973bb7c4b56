#include "driver/mode_findings.hpp"

#include "modes/kernel_choice.hpp"
#include "os/build_origin.hpp"
#include "support/record.hpp"

namespace cudac::driver {

void add_mode_findings(CallResult& result, const Invocation& invocation, const Session& session) {
    const auto& [modes, refusal] = session.mode_settings;
    if (invocation.is_plain_compile || result.exit_code != 0 || (!modes.is_on() && refusal.empty())) return;
    if (result.fallback && modes.only && result.fallback->reason >= FallbackReason::not_understood)
        result.notes.push_back("kernels.only is not applied: " + result.fallback->detail);
    const bool compiles_kernels = std::ranges::count(result.plan.stages, "cicc", &CallResult::PlannedStage::kind) > 0;
    if (const auto& note = refusal.empty() ? result.plan.mode_note : refusal; compiles_kernels && !note.empty()) {
        result.cache.reason += "; " + note;
        if (note.starts_with("kernels.only")) result.notes.push_back(note);
    }
    if (!has(result.plan.modes, "only_kernels")) return;
    for (std::size_t index = 0; index < result.stages.size(); ++index) {
        const auto found =
            record::decode<launch::Provenance>(result.stages[index].provenance).value_or(launch::Provenance());
        result.listed_kernels.insert(found.kernels.begin(), found.kernels.end());
        if (!found.left_out.empty())
            add_once(result.notes,
                     fmt::format("kernels.only left out {} of the {} kernels of {}", found.left_out.size(),
                                 found.kernels.size(), result.plan.stages[index].source));
    }
    if (os::build_origin(session.environment).id.empty())
        append(result.warnings,
               modes::warn_of_unmatched(*modes.only, {result.listed_kernels.begin(), result.listed_kernels.end()}));
}

}  // namespace cudac::driver
