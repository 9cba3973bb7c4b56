#include "plan/depfile.hpp"

#include "os/path.hpp"
#include "support/error.hpp"

namespace cudac::plan {
namespace {

std::string target_of(const flags::Call& call, const std::string& source) {
    const auto* named = flags::find_item(call.all, "dependency-target-name");
    if (named == nullptr) named = flags::find_item(call.all, "output-file");
    const auto target = named != nullptr ? named->value : path::stem(source) + ".o";
    const auto* directory = flags::find_item(call.all, "output-directory");
    return directory != nullptr ? fmt::format("{}/{}", directory->value, target) : target;
}

Stage depfile_stage(const flags::Call& call, const std::string& source, bool complete, const Respellings& respellings) {
    Stage stage{.kind = StageKind::depfile, .argv = {"depfile", target_of(call, source)}};
    if (flags::find_item(call.all, "generate-dependency-targets") != nullptr) stage.argv.emplace_back("-MP");
    if (complete) stage.argv.emplace_back("--complete");
    for (const auto& [moved, given] : respellings) append(stage.argv, {"--respell", moved, given});
    return stage;
}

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

Respellings respellings_in(const Words& argv) {
    Respellings respellings;
    for (std::size_t i = 2; i + 2 < argv.size(); ++i) {
        if (argv[i] == "--respell") respellings.emplace(argv[i + 1], argv[i + 2]);
    }
    return respellings;
}

/// make may read the depfile in another directory, and knows a generated header by one spelling only.
std::string as_nvcc_names_it(const std::string& file, const Respellings& respellings) {
    if (respellings.empty() || path::is_absolute(file)) return file;
    const auto plain = unescaped(file);
    for (auto end = plain.rfind('/') + 1;; end = end < 2 ? 0 : plain.rfind('/', end - 2) + 1) {
        if (const auto found = respellings.find(plain.substr(0, end)); found != respellings.end())
            return backslash_before(found->second + plain.substr(end), "\\\"");
        if (end == 0) return file;
    }
}

}  // namespace

void plan_depfiles(Plan& plan, const flags::Call& call, bool complete) {
    const auto last_kind = std::find_if(call.all.rbegin(), call.all.rend(), [](const flags::Item& item) {
        return item.is("generate-dependencies-with-compile") || item.is("generate-nonsystem-dependencies-with-compile");
    });
    std::vector<Stage> stages;
    std::map<std::size_t, Words> preprocessed;
    std::map<std::string, std::size_t> depfiles;
    for (auto& stage : plan.stages) {
        if (stage.kind == StageKind::preprocess) append(preprocessed[stage.unit], stage.outputs);
        if (stage.kind != StageKind::dependencies) {
            stages.push_back(std::move(stage));
            continue;
        }
        const auto destination = stage.argv[1];
        stage.inputs = std::exchange(preprocessed[stage.unit], {});
        if (stage.inputs.empty() || last_kind == call.all.rend())
            throw NotUnderstood("the stage list has an unexpected depfile");
        stage.argv = {"dependencies", fmt::format("-{}", last_kind->option->short_name)};
        stage.outputs = {stage.inputs.back() + ".list"};

        auto writer = depfile_stage(call, plan.units[stage.unit].source, complete, plan.respellings);
        if (const auto earlier = depfiles.find(destination); earlier != depfiles.end()) {
            auto& replaced = stages[earlier->second];
            writer.outputs = std::exchange(replaced.outputs, {});
            if (complete) writer.inputs = std::move(replaced.inputs);
        } else {
            writer.outputs = {fmt::format("{}/depfile{}", output_folder, plan.deliverables.size())};
            plan.deliverables.push_back({writer.outputs[0], destination, true});
        }
        append(writer.inputs, stage.outputs);
        stages.push_back(std::move(stage));
        depfiles[destination] = stages.size();
        stages.push_back(std::move(writer));
    }
    std::erase_if(stages, [](const Stage& stage) { return stage.kind == StageKind::depfile && stage.outputs.empty(); });
    plan.stages = std::move(stages);
}

void DependencyList::read_line(std::string_view line) {
    if (line.size() < 3 || !line.starts_with("# ") || !is_digit(line[2])) return;
    const auto opening = line.find('"');
    const auto closing = line.rfind('"');
    if (opening == closing) return;
    const auto name = line.substr(opening + 1, closing - opening - 1);
    const auto marks = line.substr(closing + 1);
    // Mark 1 enters a file, and 3 says that it is the system's. A #line directive leaves no mark.
    const bool is_entered = marks.starts_with(" 1") || seen_.empty();
    if (!is_entered || name.starts_with('<') || (!with_system_ && contains(marks, '3')) || seen_.contains(name)) return;
    seen_.emplace(name);
    text_ += fmt::format("{}\n", name);
}

std::string escaped_for_make(std::string_view file) { return replace_all(backslash_before(file, " #"), "$", "$$"); }

std::string depfile_text(const Stage& stage, const Words& lists) {
    const bool complete = stage.has_argument("--complete");
    const auto respellings = respellings_in(stage.argv);
    std::set<std::string> seen;
    Words prerequisites;
    std::string phony_targets;
    for (const auto& list : lists) {
        auto files = split(list, "\n");
        for (auto& file : files) {
            file = as_nvcc_names_it(file, respellings);
            if (!seen.insert(file).second) continue;
            prerequisites.push_back(complete ? escaped_for_make(unescaped(file)) : backslash_before(file, " "));
            if (stage.has_argument("-MP") && (complete || &file != files.data()))
                phony_targets += fmt::format("\n{}:\n", prerequisites.back());
        }
    }
    return fmt::format("{} : {}\n{}", stage.argv[1], join(prerequisites, " \\\n    "), phony_targets);
}

}  // namespace cudac::plan
