#include "plan/planner.hpp"

#include "command/escape.hpp"
#include "os/files.hpp"
#include "os/path.hpp"
#include "plan/base_dir.hpp"
#include "plan/depfile.hpp"
#include "plan/module_id.hpp"
#include "plan/split_host.hpp"

namespace cudac::plan {
namespace {

bool is_host_tool(const Stage& stage) {
    return stage.kind == StageKind::preprocess || stage.kind == StageKind::host_compile ||
           stage.kind == StageKind::link;
}

void refuse_side_files(const Plan& plan) {
    for (const auto& stage : plan.stages) {
        if (!is_host_tool(stage)) continue;
        for (const auto& word : stage.argv) {
            const bool names_files = starts_with_any(word, {"--coverage",
                                                            "-coverage",
                                                            "-ftest-coverage",
                                                            "-fprofile-arcs",
                                                            "-fprofile-generate",
                                                            "-fprofile-use",
                                                            "-fbranch-probabilities",
                                                            "-gsplit-dwarf",
                                                            "-fstack-usage",
                                                            "-fcallgraph-info",
                                                            "-fdump-",
                                                            "-save-temps",
                                                            "--save-temps",
                                                            "-ftime-trace",
                                                            "-fsave-optimization-record",
                                                            "-fdiagnostics-format=sarif-file",
                                                            "-fdiagnostics-format=json-file",
                                                            "-MD",
                                                            "-MMD",
                                                            "-Wp,-M",
                                                            "--dependency-file",
                                                            "-Wl,--dependency-file"});
            if (names_files)
                throw NeedsRealOutputName(
                    fmt::format("the host flag {} makes files that are named after the output", word));
            if (word.starts_with('@') && stage.kind != StageKind::link)
                throw NotUnderstood(fmt::format("the host flags in {} cannot be seen", word));
        }
    }
}

/// With -lto, cicc stops after its front end and writes the IR. The tests hold that IR to deciding the PTX on these
/// toolkits and with these options of the optimiser.
bool can_stop_at_checkpoint(const Stage& cicc, toolkit::Version version) {
    if (!is_one_of(version.text(), {"12.0", "12.4", "12.9", "13.0", "13.2"}) || cicc.stub.empty()) return false;
    return std::all_of(cicc.argv.begin() + 1, cicc.argv.end(), [](const std::string& word) {
        if (word.starts_with("--"))
            return !starts_with_any(word, {"--emit", "--debug", "--device-syntax", "--split", "--time"});
        return !word.starts_with('-') ||
               is_one_of(word,
                         {"-arch", "-m64", "-tused", "-o", "-w", "-fast-math", "-generate-line-info", "-maxreg"}) ||
               starts_with_any(word, {"-ftz=", "-prec_div=", "-prec_sqrt=", "-fmad="});
    });
}

void describe_device_compiles(Plan& plan, bool use_checkpoints) {
    const auto file_after = [](const Stage& stage, std::string_view option) {
        return path::name(stage.argument_after(option));
    };
    for (auto& stage : plan.stages) {
        if (stage.kind != StageKind::cicc || stage.outputs.empty()) continue;
        if (const auto id = file_after(stage, "--module_id_file_name"); has(stage.inputs, id)) stage.module_id = id;
        stage.stub = file_after(stage, "--stub_file_name");
        stage.has_checkpoint =
            use_checkpoints && !stage.module_id.empty() && can_stop_at_checkpoint(stage, plan.version);
    }
}

void add_resource_stages(Plan& plan) {
    std::vector<Stage> stages;
    for (auto& stage : plan.stages) {
        stages.push_back(stage);
        if (stage.kind != StageKind::ptxas || stage.outputs.size() != 1) continue;
        // It keeps ptxas's command, to ask again, with -v, about the spills that a cubin does not record.
        stage.kind = StageKind::resources;
        const auto cubin = std::exchange(stage.outputs, {})[0];
        stage.inputs.push_back(cubin);
        stage.by_products = {path::name(cubin) + ".verbose"};
        std::replace(stage.argv.begin(), stage.argv.end(), in_scratch(cubin), in_scratch(stage.by_products[0]));
        if (!stage.has_argument("-v") && !stage.has_argument("--verbose")) stage.argv.emplace_back("-v");
        stages.push_back(std::move(stage));
    }
    plan.stages = std::move(stages);
}

}  // namespace

Words listing_command(const flags::Call& call, const CallFiles& files) {
    const auto& stand_ins = files.stand_ins;
    Words argv{call.nvcc, "--dryrun"};
    for (const auto& item : call.given) {
        if (item.has_role(flags::Role::scheduling)) continue;
        if (item.is("output-file") && !files.destinations.empty()) {
            append(argv, {"-o", "output"});
            continue;
        }
        const auto stand_in = std::find_if(stand_ins.begin(), stand_ins.end(), [&](const StandIn& each) {
            return item.option == nullptr && each.given == item.spelling[0];
        });
        append(argv, stand_in == stand_ins.end() ? item.spelling : Words{stand_in->name});
    }
    return argv;
}

std::vector<StandIn> stand_ins_for(const Words& inputs, const std::string& working_directory) {
    std::vector<StandIn> stand_ins;
    for (const auto& input : inputs) {
        const auto absolute = os::real_path(path::join(working_directory, input));
        auto name = path::name(input);
        if (!command::is_live_in_quotes(input + absolute) && !contains(name, ',')) continue;
        std::replace_if(
            name.begin(), name.end(), [](char c) { return c != '.' && !is_word_character(c); }, '_');
        stand_ins.push_back({fmt::format("/cudac-stand-in/{}/{}", stand_ins.size(), name), input, absolute});
    }
    return stand_ins;
}

Plan make_plan(Listing listing, const flags::Call& call, const Options& options) {
    auto plan = read_stages(std::move(listing), options.files);
    refuse_side_files(plan);
    make_paths_relative(plan, options.files.inputs, options.working_directory, options.base_dir);
    seed_module_ids(plan, options.working_directory, options.base_dir);
    plan_depfiles(plan, call, options.complete_depfiles);
    describe_device_compiles(plan, options.use_checkpoints);
    if (options.split_host) split_host_compiles(plan);
    if (options.list_resources) add_resource_stages(plan);
    return plan;
}

}  // namespace cudac::plan
