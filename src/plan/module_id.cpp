#include "plan/module_id.hpp"

#include "os/hasher.hpp"
#include "os/path.hpp"
#include "plan/base_dir.hpp"

namespace cudac::plan {
namespace {

constexpr int hexadecimal = 16;
constexpr std::size_t seed_digits = 8;

std::string seed_from(const os::Hasher& hasher) {
    return std::to_string(std::stoul(hasher.digest().hex().substr(0, seed_digits), nullptr, hexadecimal));
}

bool has_unnamed_namespace(std::string_view text) {
    constexpr std::string_view keyword = "namespace";
    for (auto at = text.find(keyword); at != std::string_view::npos; at = text.find(keyword, at + 1)) {
        const auto next = text.find_first_not_of(" \t\r\n", at + keyword.size());
        // A line marker or an attribute may stand before the brace.
        if (starts_with_any(text.substr(std::min(next, text.size())), {"{", "#", "[[", "__attribute"})) return true;
    }
    return false;
}

}  // namespace

void seed_module_ids(Graph& graph, const std::string& working_directory, const Words& base_dirs) {
    for (const auto& deliverable : graph.deliverables) {
        const auto absolute = path::normal(path::join(working_directory, deliverable.destination));
        const auto base_dir = base_of(absolute, base_dirs);
        graph.output_paths += base_dir.empty() ? os::with_stable_names(absolute, graph.folder_aliases)
                                               : path::relative(absolute, base_dir);
        graph.output_paths += '\n';
    }
    for (auto& stage : graph.stages) {
        if (stage.is(kinds::preprocess)) graph.output_paths += os::Hasher().add(stage.argv()).digest().view();
        const bool has_users_seed = !stage.option_value(seed_option).empty() || stage.has_flag_starting({seed_option});
        if ((!stage.is(kinds::cudafe) && !stage.is(kinds::cicc)) || has_users_seed) continue;
        stage.seed = seed_from(os::Hasher().add(stage.option_value("--module_id_file_name")));
        if (graph.version >= toolkit::Version{12, 9})
            stage.arguments.insert(stage.arguments.begin(), {.value = stage.seed, .option = seed_option});
    }
}

bool exports_module_id(const Stage& stage, std::string_view preprocessed) {
    return stage.traits.relocatable || (stage.is(kinds::cudafe) && has_unnamed_namespace(preprocessed));
}

void make_seed_unique(Stage& stage, const Graph& graph, const Digest& input) {
    for (auto& argument : stage.arguments) {
        if (argument.option == seed_option)
            argument.value = seed_from(os::Hasher().add(stage.seed).add(graph.output_paths).add(input));
    }
}

bool is_random(std::string_view module_id, const Stage& stage) {
    const std::string ending(trim(module_id.substr(module_id.rfind('_') + 1)));
    const auto seed = stage.option_value(seed_option);
    // With no seed, the number is a process id.
    if (seed.empty()) return ending.size() < seed_digits && std::all_of(ending.begin(), ending.end(), is_digit);
    return ending.empty() || std::strtoul(ending.c_str(), nullptr, hexadecimal) == std::stoul(seed);
}

}  // namespace cudac::plan
