#include "plan/base_dir.hpp"

#include "os/path.hpp"

namespace cudac::plan {
namespace {

/// One of the user's paths in a stage's command.
struct UsersPath {
    const Stage* stage = nullptr;
    Argument* argument = nullptr;
    std::string moved;  ///< Empty if it stays as it is.
};

std::string moved_path(const Stage& stage, const Argument& argument, const std::string& working_directory) {
    // The linker records a shared library with no soname by the path that it was given.
    if (stage.is(kinds::link) && argument.role == Role::source && contains(path::name(argument.value), ".so"))
        return "";
    return path::relative(argument.value, working_directory);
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

}  // namespace

std::string base_of(const std::string& path, const Words& base_dirs) {
    const auto found =
        std::find_if(base_dirs.begin(), base_dirs.end(), [&](const auto& each) { return path::is_within(path, each); });
    return found == base_dirs.end() ? "" : *found;
}

void make_paths_relative(Graph& graph, const std::string& working_directory, const Words& base_dirs) {
    if (base_of(working_directory, base_dirs).empty()) return;
    std::vector<bool> is_movable(graph.units.size(), true);
    bool has_depfile = false;
    for (const auto& stage : graph.stages) {
        if (stage.traits.records_paths) is_movable[stage.unit] = false;
        has_depfile = has_depfile || stage.is(kinds::dependencies) || stage.is(kinds::depfile);
    }
    std::vector<UsersPath> paths;
    for (auto& stage : graph.stages) {
        for (auto& argument : stage.arguments) {
            if (!is_movable[stage.unit] || argument.use != Use::literal || argument.role == Role::none) continue;
            const bool is_below = !base_of(argument.value, base_dirs).empty();
            paths.push_back({&stage, &argument, is_below ? moved_path(stage, argument, working_directory) : ""});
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
}

}  // namespace cudac::plan
