#include "plan/depfile.hpp"

#include "os/io.hpp"
#include "os/path.hpp"
#include "plan/line_marker.hpp"
#include "support/error.hpp"

namespace cudac::plan {
namespace {

/// A line marker holds a name as a C string, which nvcc copies as it is.
std::string unescaped(std::string_view name) {
    std::string plain;
    for (std::size_t i = 0; i < name.size(); ++i) {
        if (name[i] != '\\' || i + 1 == name.size()) {
            plain += name[i];
        } else if (is_digit(name[i + 1]) && i + 3 < name.size()) {
            // clang writes other bytes than ASCII in octal.
            plain += static_cast<char>((name[i + 1] - '0') * 64 + (name[i + 2] - '0') * 8 + (name[i + 3] - '0'));
            i += 3;
        } else {
            plain += name[++i];
        }
    }
    return plain;
}

/// The work of a `dependencies` stage: the files that its inputs name, one a line.
void list_dependencies(const Stage& stage, const Graph& /*graph*/, const std::string& directory) {
    const bool with_system = stage.has_flag("-MD");
    std::set<std::string, std::less<>> seen;
    std::string list;
    for (const auto& input : stage.inputs()) {
        os::read_lines(path::join(directory, input), [&](std::string_view line) {
            // nvcc takes the first marker, and every one for a line 1, as from `#line 1`. Under -g, gcc has one for the
            // directory.
            const auto marker = read_line_marker(line);
            if (!marker || (marker->line != 1 && !seen.empty()) || marker->file.empty() ||
                marker->file.starts_with('<') || marker->file.ends_with('/') ||
                (!with_system && contains(marker->flags, '3')))
                return;
            if (seen.emplace(marker->file).second) list.append(marker->file) += '\n';
        });
    }
    os::write_file(path::join(directory, stage.outputs().at(0)), list);
}

/// The work of a `depfile` stage.
void write_depfile(const Stage& stage, const Graph& graph, const std::string& directory) {
    const bool is_complete = stage.has_flag("--complete");
    std::set<std::string> seen;
    Words prerequisites;
    std::string phony_targets;
    for (const auto& list : stage.inputs()) {
        auto files = split(os::read_file(path::join(directory, list)), "\n");
        for (auto& file : files) {
            file = as_the_call_names_it(file, graph.header_respellings,
                                        [](std::string_view path) { return backslash_before(path, "\\\""); });
            if (!seen.insert(file).second) continue;
            prerequisites.push_back(is_complete ? escaped_for_make(unescaped(file)) : backslash_before(file, " "));
            if (stage.has_flag("-MP") && (is_complete || &file != files.data()))
                phony_targets += fmt::format("\n{}:\n", prerequisites.back());
        }
    }
    if (stage.has_flag(never_up_to_date)) {
        prerequisites.emplace_back("cudac-left-kernels-out");
        phony_targets += fmt::format("\n{}:\n", prerequisites.back());
    }
    os::write_file(
        path::join(directory, stage.outputs().at(0)),
        fmt::format("{} : {}\n{}", stage.option_value("-MT"), fmt::join(prerequisites, " \\\n    "), phony_targets));
}

std::string target_of(const flags::Call& call, const std::string& source) {
    const auto* named = flags::find_item(call.all, "dependency-target-name");
    if (named == nullptr) named = flags::find_item(call.all, "output-file");
    const auto target = named != nullptr ? named->value : path::stem(source) + ".o";
    const auto* directory = flags::find_item(call.all, "output-directory");
    return directory != nullptr ? directory->value + '/' + target : target;
}

}  // namespace

std::string as_the_call_names_it(const std::string& file, const Respellings& respellings,
                                 std::string (*escaped)(std::string_view)) {
    if (respellings.empty() || path::is_absolute(file)) return file;
    const auto plain = unescaped(file);
    for (auto end = plain.rfind('/') + 1;; end = end < 2 ? 0 : plain.rfind('/', end - 2) + 1) {
        if (const auto found = respellings.find(plain.substr(0, end)); found != respellings.end())
            return escaped(found->second + plain.substr(end));
        if (end == 0) return file;
    }
}

std::string escaped_for_make(std::string_view file) {
    // make looks for a recipe's semicolon before and after it expands a line, and removes escapes each time.
    return replace_all(replace_all(backslash_before(file, " #:"), "$", "$$"), ";", R"(\\\;)");
}

void plan_depfiles(Graph& graph, const flags::Call& call, DepfileStyle style) {
    const auto request = std::find_if(call.all.rbegin(), call.all.rend(), [](const flags::Item& item) {
        return item.is("generate-dependencies-with-compile") || item.is("generate-nonsystem-dependencies-with-compile");
    });
    const bool with_phony_targets = flags::find_item(call.all, "generate-dependency-targets") != nullptr;
    std::vector<Stage> stages;
    std::map<std::size_t, std::vector<Argument>> preprocessed;
    std::map<std::string, std::size_t> writers;
    for (auto& stage : graph.stages) {
        if (stage.is(kinds::preprocess))
            preprocessed[stage.unit].push_back(implicit_file(stage.file(Use::output, Role::preprocessed), Use::input));
        if (!stage.is(kinds::dependencies)) {
            stages.push_back(std::move(stage));
            continue;
        }
        const auto destination = stage.arguments.at(0).value;
        stage.arguments = std::exchange(preprocessed[stage.unit], {});
        if (stage.arguments.empty() || request == call.all.rend())
            throw NotUnderstood("the stage list has an unexpected depfile");
        const auto list = stage.arguments.back().value + ".list";
        append(stage.arguments, {{fmt::format("-{}", request->option->short_name)}, implicit_file(list, Use::output)});
        stage.builtin = list_dependencies;

        // One stage writes each depfile, in the place of the last source that nvcc would write it for.
        Stage writer{.kind = &kinds::depfile, .builtin = write_depfile};
        if (const auto earlier = writers.find(destination); earlier != writers.end()) {
            writer.arguments = std::exchange(stages[earlier->second].arguments, {});
            std::erase_if(writer.arguments, [&](const Argument& each) {
                return each.use == Use::literal || (each.use == Use::input && style == DepfileStyle::nvcc);
            });
        } else {
            const auto file = fmt::format("{}/depfile{}", output_folder, graph.deliverables.size());
            writer.arguments = {implicit_file(file, Use::output)};
            graph.deliverables.push_back({file, destination, true});
        }
        writer.arguments.push_back(implicit_file(list, Use::input));
        writer.arguments.push_back({.value = target_of(call, graph.units[stage.unit].source), .option = "-MT"});
        if (with_phony_targets) writer.arguments.push_back({"-MP"});
        if (style == DepfileStyle::complete) writer.arguments.push_back({"--complete"});
        stages.push_back(std::move(stage));
        writers[destination] = stages.size();
        stages.push_back(std::move(writer));
    }
    std::erase_if(stages, [](const Stage& stage) { return stage.is(kinds::depfile) && stage.arguments.empty(); });
    graph.stages = std::move(stages);
}

}  // namespace cudac::plan
