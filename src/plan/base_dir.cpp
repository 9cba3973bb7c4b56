#include "plan/base_dir.hpp"

#include "os/path.hpp"

namespace cudac::plan {
namespace {

/// A path to an input or a search directory, in a stage's command.
struct Mention {
    enum class Role : std::uint8_t { input, forced_header, directory };

    Stage* stage = nullptr;
    std::string* word = nullptr;
    Role role = Role::directory;
    std::string given;
    std::string moved = {};  ///< Empty if it stays as it is.
};

bool needs_absolute_paths(const Stage& stage) {
    return stage.kind != StageKind::link &&
           stage.has_argument_starting({"-g", "--generate-line-info", "--debug", "-Wa,-g", "-Wa,--g", "-flto",
                                        "-fcoverage-mapping", "-ffile-prefix-map", "-fmacro-prefix-map"});
}

/// Macros and run paths are no mentions.
std::optional<Mention> mention_at(Stage& stage, std::size_t index, const std::set<std::string>& inputs) {
    using enum Mention::Role;
    const auto& before = stage.argv[index - 1];
    auto& word = stage.argv[index];
    if (before == "-Xlinker") return std::nullopt;
    if (before == "-include") return Mention{&stage, &word, forced_header, word};
    if (inputs.contains(word) || before == "--orig_src_path_name") return Mention{&stage, &word, input, word};
    if (is_one_of(before, {"-I", "-L", "-isystem", "-iquote"})) return Mention{&stage, &word, directory, word};
    if (starts_with_any(word, {"-I", "-L"}) && word.size() > 2)
        return Mention{&stage, &word, directory, word.substr(2)};
    if (word.starts_with("--ident=")) return Mention{&stage, &word, input, word.substr(word.find('=') + 1)};
    return std::nullopt;
}

std::string moved_path(const Mention& mention, const std::string& working_directory) {
    // A shared library with no soname is recorded by the path that the linker was given.
    if (mention.stage->kind == StageKind::link && mention.given == *mention.word &&
        contains(path::name(mention.given), ".so"))
        return "";
    return path::relative(mention.given, working_directory);
}

/// How the preprocessor begins the names of the files that it finds through this path.
std::string name_prefix(Mention::Role role, const std::string& text) {
    if (role == Mention::Role::directory) return path::join(text, "");
    const auto folder = text.substr(0, text.size() - path::name(text).size());
    return role == Mention::Role::forced_header && !path::is_absolute(text) ? "./" + folder : folder;
}

/// Nothing if a name could have come from a moved path as well as from one that the user gave as relative.
std::optional<Respellings> respellings_for(const std::vector<Mention>& mentions) {
    Respellings respellings;
    std::set<std::string> given_as_relative;
    for (const auto& mention : mentions) {
        // nvcc adds this header itself, and finds it in the toolkit.
        if (mention.stage->kind != StageKind::preprocess || mention.given == "cuda_runtime.h") continue;
        const auto given = name_prefix(mention.role, mention.given);
        if (!mention.moved.empty())
            respellings.emplace(name_prefix(mention.role, mention.moved), given);
        else if (!path::is_absolute(mention.given))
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

void make_paths_relative(Plan& plan, const Words& inputs, const std::string& working_directory,
                         const std::string& base_dir) {
    if (!path::is_within(working_directory, base_dir)) return;
    std::vector<bool> is_movable(plan.units.size(), true);
    bool has_depfile = false;
    for (const auto& stage : plan.stages) {
        if (needs_absolute_paths(stage)) is_movable[stage.unit] = false;
        has_depfile = has_depfile || stage.kind == StageKind::dependencies;
    }
    const std::set<std::string> input_set(inputs.begin(), inputs.end());
    std::vector<Mention> mentions;
    for (auto& stage : plan.stages) {
        for (std::size_t i = 1; i < stage.argv.size() && is_movable[stage.unit]; ++i) {
            auto mention = mention_at(stage, i, input_set);
            if (!mention) continue;
            if (path::is_within(mention->given, base_dir)) mention->moved = moved_path(*mention, working_directory);
            mentions.push_back(std::move(*mention));
        }
    }
    if (has_depfile) {
        auto respellings = respellings_for(mentions);
        if (!respellings) return;
        plan.respellings = std::move(*respellings);
    }
    for (std::size_t unit = 0; unit < plan.units.size(); ++unit) plan.units[unit].is_movable = is_movable[unit];
    for (const auto& [stage, word, role, given, moved] : mentions) {
        if (!moved.empty()) word->replace(word->size() - given.size(), given.size(), moved);
    }
}

}  // namespace cudac::plan
