#include "plan/stable_names.hpp"

#include "os/environment.hpp"
#include "os/io.hpp"
#include "os/linux/trace_record.hpp"

namespace cudac::plan {

void use_stable_names(Graph& graph, const std::string& working_directory, const os::FolderAliases& aliases) {
    const auto stable = [&](const std::string& text) { return os::with_stable_names(text, aliases); };
    const auto can_take_them = [&](const Stage& stage) {
        if (stage.tool.empty()) return true;
        const auto tool =
            os::find_program(stage.tool, graph.variables.contains("PATH") ? graph.variables.at("PATH") : "");
        return !stage.kind->joins_units && stable(tool) == tool && os::read_head(tool, 4) == "\177ELF";
    };
    if (aliases.empty() || !std::ranges::all_of(graph.stages, can_take_them)) return;
    graph.folder_aliases = aliases;
    graph.variables[os::aliases_variable] = os::encode_for_tracer(aliases);
    // Compilers prefer this variable to asking.
    if (stable(working_directory) != working_directory) graph.variables.emplace("PWD", stable(working_directory));
    for (auto& unit : graph.units) unit.source = stable(unit.source);
    for (auto& stage : graph.stages) {
        for (auto& argument : stage.arguments) {
            const bool is_path = argument.use == Use::literal && argument.role != Role::none;
            if ((!is_path && !is_one_of(argument.option, {"-MT", "-MQ"})) || stable(argument.value) == argument.value)
                continue;
            graph.moved_paths.emplace(argument.value, stable(argument.value));
            argument.value = stable(argument.value);
        }
    }
}

}  // namespace cudac::plan
