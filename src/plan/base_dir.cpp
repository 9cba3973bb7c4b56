#include "plan/base_dir.hpp"

#include "os/linux/trace_record.hpp"
#include "os/path.hpp"

namespace cudac::plan {
namespace {

/// One of the user's paths in a stage's command.
struct UsersPath {
    const Stage* stage = nullptr;
    Argument* argument = nullptr;
    std::string moved;  ///< Empty if it stays as it is.
};

/// The path as it is spelled below a base directory's real path; empty if it is below none.
std::string below_base(const std::string& path, const BaseDirs& base_dirs) {
    for (const auto& [link, target] : base_dirs.links) {
        if (path::is_within(path, link)) return target + path.substr(link.size());
    }
    return base_of(path, base_dirs.real).empty() ? "" : path;
}

std::string moved_path(const Stage& stage, const Argument& argument, const std::string& working_directory,
                       const BaseDirs& base_dirs) {
    // The linker records a shared library with no soname by the path that it was given.
    if (stage.is(kinds::link) && argument.role == Role::source && contains(path::name(argument.value), ".so"))
        return "";
    const auto real = below_base(argument.value, base_dirs);
    return real.empty() ? "" : path::relative(real, working_directory);
}

/// How the preprocessor begins the names of the files that it finds through this path.
std::string name_prefix(Role role, const std::string& text) {
    if (role == Role::search_directory) return path::join(text, "");
    const auto folder = text.substr(0, text.size() - path::name(text).size());
    return role == Role::forced_header && !path::is_absolute(text) ? "./" + folder : folder;
}

/// Maps each path prefix that was made relative back to its original. Returns nullopt if one overlaps a relative path
/// that the user gave.
std::optional<Respellings> header_respellings(const std::vector<UsersPath>& paths) {
    Respellings respellings;
    std::set<std::string> given_as_relative;
    for (const auto& [stage, argument, moved] : paths) {
        // nvcc adds this header itself, and finds it in the toolkit.
        if ((!stage->is(kinds::preprocess) && !stage->is(kinds::plain_compile)) || argument->value == "cuda_runtime.h")
            continue;
        const auto given = name_prefix(argument->role, argument->value);
        if (!moved.empty())
            respellings.emplace(name_prefix(argument->role, moved), given);
        else if (!path::is_absolute(argument->value))
            given_as_relative.insert(given);
    }
    for (const auto& [moved, original] : respellings) {
        for (const auto& relative : given_as_relative) {
            if (moved.starts_with(relative) || relative.starts_with(moved)) return std::nullopt;
        }
    }
    return respellings;
}

bool is_prefix_map(const Argument& argument) {
    return argument.is_flag() &&
           starts_with_any(argument.value, {"-ffile-prefix-map=", "-fmacro-prefix-map=", "-fdebug-prefix-map="});
}

/// Such a map, as in -ffile-prefix-map=$PWD=., has nothing left to do once the paths are relative.
bool only_removes_base(const Argument& map, const BaseDirs& base_dirs) {
    const auto from = map.value.find('=') + 1;
    const auto to = map.value.rfind('=') + 1;
    return to > from && is_one_of(map.value.substr(to), {"", ".", "./"}) &&
           !below_base(path::normal(map.value.substr(from, to - from - 1)), base_dirs).empty();
}

bool can_relocate(const Graph& graph, const BaseDirs& base_dirs) {
    return std::ranges::all_of(graph.stages, [&](const Stage& stage) {
        return !stage.traits.needs_real_paths && std::ranges::all_of(stage.arguments, [&](const Argument& each) {
            return !is_prefix_map(each) || only_removes_base(each, base_dirs);
        });
    });
}

void hide_working_directory(Graph& graph) {
    graph.is_relocated = true;
    graph.variables[os::hidden_directory_variable] = "1";
    // Compilers prefer this variable to asking, if it holds an absolute path.
    graph.variables["PWD"] = ".";
    for (auto& stage : graph.stages) std::erase_if(stage.arguments, is_prefix_map);
}

/// A tool can learn the working directory from a relative path or by asking. The tracer checks the first again in each
/// place. Only debug data, coverage and the like hold the answer to the second, and no flag that is blind to lines asks
/// for those. So another build folder can have the results of a source that is named by its absolute path.
void mark_absolute_sources_movable(Graph& graph) {
    for (auto& unit : graph.units) unit.is_movable = path::is_absolute(unit.source);
    for (const auto& stage : graph.stages) {
        if (stage.traits.records_paths || stage.traits.link_time_code ||
            (stage.kind->preprocesses && stage.traits.safety < FlagSafety::line_blind))
            graph.units[stage.unit].is_movable = false;
    }
}

}  // namespace

std::string base_of(const std::string& path, const Words& base_dirs) {
    const auto found =
        std::find_if(base_dirs.begin(), base_dirs.end(), [&](const auto& each) { return path::is_within(path, each); });
    return found == base_dirs.end() ? "" : *found;
}

void make_paths_relative(Graph& graph, const std::string& working_directory, const BaseDirs& base_dirs, bool relocate) {
    if (base_of(working_directory, base_dirs.real).empty()) return mark_absolute_sources_movable(graph);
    const bool records_paths =
        std::ranges::any_of(graph.stages, [](const Stage& stage) { return stage.traits.records_paths; });
    graph.has_sharing_settings = relocate || !records_paths;
    std::vector<bool> is_movable(graph.units.size(), true);
    bool has_depfile = false;
    relocate = relocate && records_paths && can_relocate(graph, base_dirs);
    for (const auto& stage : graph.stages) {
        if (stage.traits.records_paths && !relocate) is_movable[stage.unit] = false;
        has_depfile = has_depfile || stage.is(kinds::dependencies) || stage.is(kinds::depfile);
    }
    std::vector<UsersPath> paths;
    for (auto& stage : graph.stages) {
        for (auto& argument : stage.arguments) {
            if (!is_movable[stage.unit] || argument.use != Use::literal || argument.role == Role::none) continue;
            paths.push_back({&stage, &argument, moved_path(stage, argument, working_directory, base_dirs)});
        }
    }
    if (has_depfile) {
        auto respellings = header_respellings(paths);
        if (!respellings) return;
        graph.header_respellings = std::move(*respellings);
    }
    for (std::size_t unit = 0; unit < graph.units.size(); ++unit) graph.units[unit].is_movable = is_movable[unit];
    for (const auto& [stage, argument, moved] : paths) {
        if (!moved.empty()) graph.moved_paths.emplace(std::exchange(argument->value, moved), moved);
    }
    if (relocate) hide_working_directory(graph);
}

}  // namespace cudac::plan
