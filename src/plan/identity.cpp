#include "plan/identity.hpp"

#include <set>

#include "os/hasher.hpp"
#include "os/path.hpp"

namespace cudac::plan {
namespace {

bool records_absolute_paths(const Stage& stage) {
    return stage.kind != StageKind::link &&
           stage.has_argument_starting({"-g", "--generate-line-info", "--debug_mode", "-flto"});
}

/// Where in the word a path to an input or a search directory begins. Macros and run paths stay as they are.
std::size_t path_at(const std::string& before, const std::string& word, const std::set<std::string>& inputs) {
    if (before == "-Xlinker") return std::string::npos;
    if (inputs.contains(word) ||
        is_one_of(before, {"-I", "-L", "-isystem", "-iquote", "-include", "--orig_src_path_name"}))
        return 0;
    if (starts_with_any(word, {"-I", "-L"})) return 2;
    return word.starts_with("--ident=") ? word.find('=') + 1 : std::string::npos;
}

std::string seed_from(const os::Hasher& hasher) {
    constexpr int hexadecimal = 16;
    return std::to_string(std::stoul(hasher.digest().hex().substr(0, 8), nullptr, hexadecimal));
}

}  // namespace

void make_paths_relative(Plan& plan, const Words& inputs, const std::string& working_directory,
                         const std::string& base_dir) {
    if (!path::is_within(working_directory, base_dir)) return;
    for (auto& unit : plan.units) unit.is_movable = true;
    for (const auto& stage : plan.stages) {
        if (records_absolute_paths(stage)) plan.units[stage.unit].is_movable = false;
    }
    const std::set<std::string> input_set(inputs.begin(), inputs.end());
    for (auto& stage : plan.stages) {
        for (std::size_t i = 1; i < stage.argv.size() && plan.units[stage.unit].is_movable; ++i) {
            auto& word = stage.argv[i];
            const auto start = path_at(stage.argv[i - 1], word, input_set);
            if (start == std::string::npos || !path::is_within(word.substr(start), base_dir)) continue;
            // A shared library with no soname is recorded by the path that the linker was given.
            if (stage.kind == StageKind::link && start == 0 && contains(path::name(word), ".so")) continue;
            word.replace(start, std::string::npos, path::relative(word.substr(start), working_directory));
        }
    }
}

void seed_module_ids(Plan& plan, const std::string& working_directory, const std::string& base_dir) {
    // Relocatable code exports its id. Elsewhere the output's name stays out, so that renaming it costs no rebuild.
    Words destinations;
    for (const auto& deliverable : plan.deliverables) {
        const auto absolute = path::normal(path::join(working_directory, deliverable.destination));
        destinations.push_back(path::is_within(absolute, base_dir) ? path::relative(absolute, base_dir) : absolute);
    }
    const auto outputs = join(destinations, "\n");
    std::map<std::size_t, Words> preprocessing;
    for (auto& stage : plan.stages) {
        if (stage.kind == StageKind::preprocess && stage.inputs.empty()) {
            auto& words = preprocessing[stage.unit];
            if (words.empty()) words = stage.argv;
        }
        if ((stage.kind != StageKind::cudafe && stage.kind != StageKind::cicc) || stage.has_argument("--frandom-seed"))
            continue;
        os::Hasher hasher;
        hasher.add(preprocessing[stage.unit]).add(stage.argument_after("--module_id_file_name"));
        if (stage.has_argument("--device-c")) hasher.add(outputs);
        stage.salt = seed_from(hasher);
        if (plan.version >= toolkit::Version{12, 9})
            stage.argv.insert(stage.argv.begin() + 1, {"--frandom-seed", stage.salt});
    }
}

}  // namespace cudac::plan
