#include "plan/plain_compile.hpp"

#include "os/io.hpp"
#include "os/path.hpp"
#include "plan/base_dir.hpp"
#include "plan/read_command.hpp"
#include "plan/stable_names.hpp"

namespace cudac::plan {
namespace {

bool is_positional(const Argument& argument) { return argument.is_flag() && !argument.value.starts_with('-'); }

bool concerns_depfile(const Argument& argument) {
    return is_one_of(argument.option, {"-MF", "-MT", "-MQ"}) ||
           (argument.is_flag() && is_one_of(argument.value, {"-MD", "-MMD", "-MP"}));
}

bool belongs_to_plain_compile(const Argument& argument) {
    if (argument.option == "-x") return argument.value == "c" || argument.value == "c++";
    if (os::names_standard_input(argument.value) || argument.value.starts_with('@')) return false;
    return argument.option == "-o" || is_positional(argument) || concerns_depfile(argument) ||
           (argument.is_flag() && argument.value == "-c") || safety_of(argument) >= FlagSafety::divisible;
}

std::string with_extension(const std::string& file, std::string_view extension) {
    return file.substr(0, file.size() - path::extension(file).size()).append(extension);
}

/// The work of the `depfile` stage. Under cache.base_dir, it gives the files the paths that the call would have.
void respell_depfile(const Stage& stage, const Graph& graph, const std::string& directory) {
    const auto& respellings = graph.header_respellings;
    auto text = os::read_file(path::join(directory, stage.inputs().at(0)));
    const auto ends_word = [&](std::size_t at) { return contains(" \n", text[at]) && text[at - 1] != '\\'; };
    for (auto at = text.find(": ") + 1; !respellings.empty() && at > 0 && at < text.size();) {
        const auto start = std::min(text.find_first_not_of(" \n\\", at), text.size());
        for (at = start; at < text.size() && !ends_word(at);) ++at;
        // -MP adds each file as a target.
        if (at > start && text[at - 1] == ':') --at;
        const auto word = text.substr(start, at - start);
        if (at == text.size()) break;
        const auto respelled = word.empty() ? word : as_the_call_names_it(word, respellings, escaped_for_make);
        text.replace(start, word.size(), respelled);
        at = start + respelled.size() + 1;
    }
    os::write_file(path::join(directory, stage.outputs().at(0)), text);
}

/// Takes every such option out of the stage, and returns the last one's value.
std::string take_option(Stage& stage, std::string_view option) {
    auto value = stage.option_value(option);
    std::erase_if(stage.arguments, [&](const Argument& each) { return each.option == option; });
    return value;
}

}  // namespace

std::optional<flags::Call> read_plain_compile(const Words& argv, const os::Environment& environment) {
    // A script may choose its flags by the output's name, which cudac changes.
    if (os::read_head(argv[0], 4) != "\177ELF") return std::nullopt;
    const auto stage = read_host_command(argv, {});
    flags::Call call{argv[0]};
    for (const auto& argument : stage.arguments) {
        if (!belongs_to_plain_compile(argument)) return std::nullopt;
        argument.spell(call.given.emplace_back().spelling);
    }
    call.all = call.given;
    const auto inputs = call.inputs();
    // With two of these, or with other depfile flags and neither, the order and the compiler decide what happens.
    const auto depfiles = std::ranges::count_if(stage.arguments, [](const Argument& each) {
        return each.is_flag() && is_one_of(each.value, {"-MD", "-MMD"});
    });
    if (depfiles != (std::ranges::any_of(stage.arguments, concerns_depfile) ? 1 : 0)) return std::nullopt;
    const bool is_plain = stage.has_flag("-c") && inputs.size() == 1 && os::is_file(inputs[0]) &&
                          ends_with_any(inputs[0], {".c", ".cc", ".cpp", ".cxx", ".c++", ".C"}) &&
                          std::count_if(stage.arguments.begin(), stage.arguments.end(), is_positional) == 1 &&
                          !environment.find("DEPENDENCIES_OUTPUT") && !environment.find("SUNPRO_DEPENDENCIES");
    return is_plain ? std::optional(call) : std::nullopt;
}

Graph make_plain_graph(const flags::Call& call, const Options& options) {
    const auto source = call.inputs().at(0);
    auto stage = read_host_command(call.argv(), {source});
    stage.unit = 1;
    Graph graph{.units = {{}, {source}}, .host_compiler = call.nvcc};
    auto object = take_option(stage, "-o");
    if (object.empty()) object = path::stem(source) + ".o";
    const bool has_depfile = stage.has_flag("-MD") || stage.has_flag("-MMD");
    auto depfile = has_depfile ? take_option(stage, "-MF") : "";
    auto checked = stage;
    std::erase_if(checked.arguments, concerns_depfile);
    judge_host_flags(checked);
    stage.traits = checked.traits;
    graph.deliverables.push_back({path::join(output_folder, "result0"), object});
    stage.arguments.push_back({graph.deliverables[0].file, Use::output, Role::object, "-o"});
    if (has_depfile) {
        if (stage.option_value("-MT").empty() && stage.option_value("-MQ").empty())
            stage.arguments.push_back({.value = object, .option = "-MQ"});
        stage.arguments.push_back({"dependencies", Use::output, Role::depfile, "-MF"});
        graph.deliverables.push_back(
            {path::join(output_folder, "depfile1"), depfile.empty() ? with_extension(object, ".d") : depfile, true});
    }
    graph.stages.push_back(std::move(stage));
    if (has_depfile)
        graph.stages.push_back({.kind = &kinds::depfile,
                                .arguments = {implicit_file("dependencies", Use::input),
                                              implicit_file(graph.deliverables[1].file, Use::output)},
                                .builtin = respell_depfile});
    make_paths_relative(graph, options.working_directory, options.base_dirs, options.relocate);
    use_stable_names(graph, options.working_directory, options.folder_aliases);
    return graph;
}

}  // namespace cudac::plan
