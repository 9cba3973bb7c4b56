#include "driver/reference_build.hpp"

#include <deque>

#include "command/escape.hpp"
#include "os/linux/trace_record.hpp"
#include "os/path.hpp"
#include "plan/module_id.hpp"

namespace cudac::driver {
namespace {

/// Keeps a file under another name, with its date, and puts it back over whatever has been written since.
class MovedAside {
  public:
    explicit MovedAside(std::string path) : path_(std::move(path)), aside_(os::temporary_name_beside(path_)) {
        if (!os::rename_file(path_, aside_) && os::name_exists(path_)) os::fail("move", path_);
    }
    ~MovedAside() {
        if (!os::rename_file(aside_, path_)) os::remove_file(path_);
    }
    MovedAside(const MovedAside&) = delete;
    MovedAside& operator=(const MovedAside&) = delete;

  private:
    std::string path_;
    std::string aside_;
};

/// Puts all flags on the command line, with the relative paths of cache.base_dir and without --threads.
void spell_out_flags(ReferenceRecipe& recipe, const flags::Call& call, const plan::Graph& graph) {
    auto unplaced = graph.moved_paths;
    recipe.holds_all_flags = true;
    recipe.argv = {call.nvcc};
    for (auto item : call.all) {
        if (item.is("options-file") || item.has_role(flags::Role::scheduling)) continue;
        const bool is_path = item.option == nullptr || item.is("include-path") || item.is("library-path") ||
                             item.is("system-include") || item.is("pre-include");
        const auto path = item.option == nullptr ? item.spelling[0] : item.value;
        if (const auto moved = graph.moved_paths.find(path); is_path && moved != graph.moved_paths.end()) {
            auto& word = item.spelling.back();
            word.replace(word.size() - path.size(), path.size(), moved->second);
            unplaced.erase(path);
        }
        append(recipe.argv, item.spelling);
    }
    if (graph.moved_paths.empty()) return;
    // The module id follows the source's path, which nvcc makes absolute. One option overrides that, for all sources.
    std::set<std::string> source_paths;
    for (const auto& stage : graph.stages) {
        if (const auto path = stage.option_value("--orig_src_path_name"); !path.empty()) source_paths.insert(path);
    }
    if (source_paths.size() == 1 && !has_any_of(*source_paths.begin(), " ,'\"")) {
        append(recipe.argv, {"-Xcudafe", "--orig_src_path_name=" + *source_paths.begin()});
        std::erase_if(unplaced, [&](const auto& entry) { return source_paths.contains(entry.second); });
    }
    if (!unplaced.empty() || source_paths.size() > 1)
        recipe.excuse = "nvcc cannot be given all the relative paths of cache.base_dir";
}

/// Sources with one stem would overwrite each other's files under --keep, so cudac has given them other names.
bool has_renamed_files(const plan::Graph& graph) {
    std::set<std::string> stems;
    return std::any_of(graph.units.begin() + 1, graph.units.end(), [&](const plan::Unit& unit) {
        const auto stem = path::stem(unit.source);
        return !stems.insert(stem).second || (!stem.empty() && is_digit(stem[0]));
    });
}

}  // namespace

ReferenceRecipe plan_reference_build(const Invocation& invocation, const plan::Graph& graph,
                                     const std::set<std::string>& seeds) {
    const auto& call = invocation.call;
    if (invocation.is_plain_compile) {
        auto argv = call.argv();
        if (graph.folder_aliases.empty() || graph.has_sharing_settings) {
            const bool is_moved = graph.is_relocated || !graph.moved_paths.empty();
            return {.argv = argv, .excuse = is_moved ? "cache.base_dir has changed its paths" : ""};
        }
        for (std::size_t i = 1; i < argv.size(); ++i) {
            const auto moved = graph.moved_paths.find(argv[i].substr(argv[i].starts_with("-I") ? 2 : 0));
            if (moved != graph.moved_paths.end() && argv[i - 1] != "-o")
                argv[i] = replace_all(argv[i], moved->first, moved->second);
        }
        return {argv};
    }
    ReferenceRecipe recipe{{call.nvcc}};
    for (const auto& item : call.given) {
        if (!item.has_role(flags::Role::scheduling)) append(recipe.argv, item.spelling);
    }
    // --threads changes which failure nvcc reports, and may stand in a variable or an options file.
    if (!graph.moved_paths.empty() || flags::find_item(call.all, "threads") != nullptr)
        spell_out_flags(recipe, call, graph);
    append(recipe.argv, {"--keep", "--keep-dir", std::string(os::SharedDirectory::path_for_children)});

    // nvcc would pass its own --frandom-seed on to gcc, which records it in debug data.
    if (seeds.size() == 1 && !seeds.begin()->empty())
        append(recipe.argv, {"-Xcudafe", fmt::format("{}={}", plan::seed_option, *seeds.begin())});
    else if (!seeds.empty())
        recipe.excuse = seeds.size() > 1 ? "several sources have random module ids, and nvcc takes one seed"
                                         : "a source has a random module id, and this nvcc takes no seed";

    if (graph.is_relocated) recipe.excuse = "cache.relocate has changed the paths in its debug data";

    auto paths = real_inputs(call);
    append(paths, call.inputs());
    append(paths, invocation.destinations);
    if (invocation.mode == Mode::build && std::any_of(paths.begin(), paths.end(), command::is_live_in_quotes))
        recipe.obstacle = "nvcc would let a shell run one of the paths";
    if (has_renamed_files(graph)) recipe.obstacle = "nvcc cannot give its temporary files the names that cudac does";
    return recipe;
}

ReferenceBuild::ReferenceBuild(const ReferenceRecipe& recipe, const plan::Graph& graph,
                               const os::Environment& environment)
    : workspace_(environment) {
    std::deque<MovedAside> ours;
    for (const auto& deliverable : graph.deliverables) ours.emplace_back(deliverable.destination);
    auto launch = workspace_.launch_of(recipe.argv, {});
    for (const auto* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
        if (recipe.holds_all_flags) launch.environment.variables.erase(name);
    }
    // The tracer is what shows nvcc the stable names.
    for (const auto* name : {os::aliases_variable, "PWD"}) {
        if (!graph.folder_aliases.empty() && graph.variables.contains(name))
            launch.environment.variables[name] = graph.variables.at(name);
    }
    if (!graph.folder_aliases.empty()) workspace_.start_trace(launch);
    exit_ = os::run(launch);
    for (const auto& deliverable : graph.deliverables) {
        if (os::is_file(deliverable.destination))
            os::copy_file(deliverable.destination, path_of_output(deliverable.destination));
    }
}

std::string ReferenceBuild::path_of_output(const std::string& destination) const {
    return workspace_.path_of(path::join(plan::temporary_folder, os::digest_of(destination).hex()));
}

}  // namespace cudac::driver
