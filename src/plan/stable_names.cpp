#include "plan/stable_names.hpp"

#include "os/io.hpp"
#include "os/linux/trace_record.hpp"

namespace cudac::plan {
namespace {

bool is_renamed(const Argument& argument) {
    return (argument.use == Use::literal && argument.role != Role::none) || is_one_of(argument.option, {"-MT", "-MQ"});
}

bool defines_macro(const Argument& argument) {
    return argument.option == "-D" || (argument.is_flag() && argument.value.starts_with("-D"));
}

}  // namespace

void use_stable_names(Graph& graph, const std::string& working_directory, const os::FolderAliases& aliases) {
    const auto stable = [&](const std::string& text) { return os::with_stable_names(text, aliases); };
    const auto can_take_them = [&](const Stage& stage) {
        if (stage.tool.empty()) return true;
        const auto tool = graph.find_program(stage.tool);
        // A tool may compare any other path with the renamed ones, as it does for -ffile-prefix-map.
        const auto is_safe = [&](const Argument& each) {
            return is_renamed(each) || defines_macro(each) || stable(each.value) == each.value;
        };
        return !stage.kind->joins_units && std::ranges::all_of(stage.arguments, is_safe) && stable(tool) == tool &&
               os::read_head(tool, 4) == "\177ELF";
    };
    if (aliases.empty() || !std::ranges::all_of(graph.stages, can_take_them)) return;
    graph.folder_aliases = aliases;
    graph.variables[os::aliases_variable] = os::encode_for_tracer(aliases);
    // Compilers prefer this variable to asking.
    if (stable(working_directory) != working_directory) graph.variables.emplace("PWD", stable(working_directory));
    for (const auto& [moved, given] : std::exchange(graph.header_respellings, {}))
        graph.header_respellings.emplace(stable(moved), stable(given));
    for (auto& unit : graph.units) unit.source = stable(unit.source);
    for (auto& stage : graph.stages) {
        for (auto& argument : stage.arguments) {
            if (!is_renamed(argument) || stable(argument.value) == argument.value) continue;
            graph.moved_paths.emplace(argument.value, stable(argument.value));
            argument.value = stable(argument.value);
        }
    }
}

}  // namespace cudac::plan
