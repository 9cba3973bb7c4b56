#include "plan/planner.hpp"

#include "command/escape.hpp"
#include "os/files.hpp"
#include "os/path.hpp"
#include "plan/base_dir.hpp"
#include "plan/device_code.hpp"
#include "plan/module_id.hpp"
#include "plan/stable_names.hpp"
#include "support/error.hpp"

namespace cudac::plan {
namespace {

/// A stage that reads resource use from a cubin. Cubins do not record spills, so if ptxas wrote it, the stage keeps
/// ptxas's command to rerun with -v.
Stage resource_stage(const Stage& writer, const std::string& cubin, bool count_spills) {
    Stage stage{.kind = &kinds::resources, .unit = writer.unit, .arch = writer.arch, .traits = writer.traits};
    if (writer.is(kinds::ptxas) && count_spills) {
        stage.tool = writer.tool;
        stage.arguments = writer.arguments;
        auto& unused = *stage.find(Use::output, Role::cubin);
        unused.value = path::name(cubin) + ".verbose";
        unused.is_by_product = true;
        if (!stage.has_flag("-v") && !stage.has_flag("--verbose")) stage.arguments.push_back({"-v"});
    }
    if (!writer.is(kinds::ptxas)) stage.arguments.push_back({std::string(linked_cubin)});
    append(stage.arguments, {implicit_file(cubin, Use::input, Role::cubin),
                             implicit_file(path::name(cubin) + ".resources", Use::output, Role::resources)});
    return stage;
}

void add_resource_stages(Graph& graph, bool count_spills) {
    std::vector<Stage> stages;
    for (auto& stage : graph.stages) {
        stages.push_back(std::move(stage));
        const auto* cubin = stages.back().find(Use::output, Role::cubin);
        if (cubin != nullptr && !cubin->is_by_product)
            stages.push_back(resource_stage(stages.back(), cubin->value, count_spills));
    }
    graph.stages = std::move(stages);
}

/// Any other file that a link writes, or names after its output, shows in the scratch directory. This one would hold
/// the scratch paths, wherever it is written.
void refuse_links_depfile(const Stage& link) {
    for (const auto& argument : link.arguments) {
        if (contains(argument.value, "-dependency-file"))
            throw NeedsFallback(FallbackReason::writes_other_files, "the linker is asked for a depfile");
    }
}

}  // namespace

void judge_host_flags(Stage& stage) {
    if (stage.is(kinds::link)) return refuse_links_depfile(stage);
    if (!stage.kind->preprocesses) return;
    stage.traits.safety = FlagSafety::precompilable;
    for (const auto& argument : stage.arguments) {
        const bool is_cudacs_to_read =
            argument.use != Use::literal || argument.role == Role::source ||
            (argument.is_flag() && !starts_with_any(argument.value, {"-", "@"})) ||
            is_one_of(argument.option, {"-o", "-x"}) ||
            (argument.is_flag() && argument.value == (stage.is(kinds::preprocess) ? "-E" : "-c"));
        const auto safety = is_cudacs_to_read ? FlagSafety::precompilable : safety_of(argument);
        if (safety >= stage.traits.safety) continue;
        stage.traits.safety = safety;
        stage.traits.least_safe_flag = trim(fmt::format("{} {}", argument.option, argument.value));
    }
    if (stage.traits.safety == FlagSafety::unknown)
        throw NeedsFallback(
            FallbackReason::writes_other_files,
            fmt::format("cudac does not know all that the host flag {} does", stage.traits.least_safe_flag));
}

Words listing_command(const flags::Call& call, const CallFiles& files) {
    const auto& plain_names = files.plain_names;
    Words argv{call.nvcc, "--dryrun"};
    for (const auto& item : call.given) {
        if (item.has_role(flags::Role::scheduling)) continue;
        if (item.is("output-file") && !files.destinations.empty()) {
            append(argv, {"-o", "output"});
            continue;
        }
        const auto plain_name = std::find_if(plain_names.begin(), plain_names.end(), [&](const PlainName& each) {
            return item.option == nullptr && each.given == item.spelling[0];
        });
        append(argv, plain_name == plain_names.end() ? item.spelling : Words{plain_name->name});
    }
    return argv;
}

std::vector<PlainName> plain_names_for(const Words& inputs, const std::string& working_directory) {
    std::vector<PlainName> plain_names;
    for (const auto& input : inputs) {
        const auto absolute = os::real_path(path::join(working_directory, input));
        auto name = path::name(input);
        if (!command::is_live_in_quotes(input + absolute) && !contains(name, ',')) continue;
        std::replace_if(
            name.begin(), name.end(), [](char c) { return c != '.' && !is_word_character(c); }, '_');
        plain_names.push_back({fmt::format("/cudac-plain-name/{}/{}", plain_names.size(), name), input, absolute});
    }
    return plain_names;
}

Graph make_graph(Listing listing, const flags::Call& call, const Options& options) {
    auto graph = read_graph(std::move(listing), options.files);
    for (auto& stage : graph.stages) judge_host_flags(stage);
    make_paths_relative(graph, options.working_directory, options.base_dirs, options.relocate);
    use_stable_names(graph, options.working_directory, options.folder_aliases);
    seed_module_ids(graph, options.working_directory, options.base_dirs.real);
    if (options.only_product != Role::none) keep_device_code(graph, options.only_product);
    plan_depfiles(graph, call, options.depfile_style);
    if (options.list_resources) add_resource_stages(graph, options.count_spills);
    return graph;
}

}  // namespace cudac::plan
