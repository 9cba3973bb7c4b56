#include "execute/surprises.hpp"

#include <set>

#include "plan/planner.hpp"

namespace cudac::execute {
namespace {

void refuse_unexpected_files(const Workshop& workshop) {
    auto expected = workshop.plan.strays;
    for (const auto& stage : workshop.plan.stages) {
        expected.insert(stage.outputs.begin(), stage.outputs.end());
        if (!stage.module_id.empty()) expected.insert(plan::own_module_id(stage));
    }
    for (const auto& file : workshop.workspace.files()) {
        if (!expected.contains(file))
            throw plan::NeedsRealOutputName(fmt::format("a tool wrote {} beside its output", file));
    }
}

bool lost_scratch_directory(const os::Exit& exit) {
    const auto lines = split(exit.err, "\n");
    return std::any_of(lines.begin(), lines.end(), [](const std::string& line) {
        return contains(line, plan::in_scratch("")) && contains_any(line, {"No such file", "no such file"});
    });
}

}  // namespace

void refuse_surprises(const Workshop& workshop, const Execution& execution) {
    if (!execution.failure) {
        refuse_unexpected_files(workshop);
    } else if (lost_scratch_directory(execution.stages[*execution.failure].exit)) {
        throw NotUnderstood("a tool cannot reach the scratch directory, perhaps since a wrapper closes its files");
    }
}

}  // namespace cudac::execute
