#include "plan/module_id.hpp"

#include "os/hasher.hpp"
#include "os/path.hpp"

namespace cudac::plan {
namespace {

constexpr int hexadecimal = 16;
constexpr std::size_t seed_digits = 8;
constexpr const char* seed_option = "--frandom-seed";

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

void seed_module_ids(Plan& plan, const std::string& working_directory, const std::string& base_dir) {
    for (const auto& deliverable : plan.deliverables) {
        const auto absolute = path::normal(path::join(working_directory, deliverable.destination));
        plan.output_paths += path::is_within(absolute, base_dir) ? path::relative(absolute, base_dir) : absolute;
        plan.output_paths += '\n';
    }
    std::map<std::size_t, Words> preprocessing;
    for (auto& stage : plan.stages) {
        if (stage.kind == StageKind::preprocess && stage.inputs.empty()) {
            auto& words = preprocessing[stage.unit];
            if (words.empty()) words = stage.argv;
        }
        if ((stage.kind != StageKind::cudafe && stage.kind != StageKind::cicc) || stage.has_argument(seed_option))
            continue;
        stage.salt =
            seed_from(os::Hasher().add(preprocessing[stage.unit]).add(stage.argument_after("--module_id_file_name")));
        stage.makes_module_id = stage.has_argument("--gen_module_id_file") && !stage.inputs.empty();
        if (plan.version >= toolkit::Version{12, 9})
            stage.argv.insert(stage.argv.begin() + 1, {seed_option, stage.salt});
    }
}

bool exports_module_id(const Stage& stage, std::string_view preprocessed) {
    return stage.has_argument("--device-c") || (stage.kind == StageKind::cudafe && has_unnamed_namespace(preprocessed));
}

Words with_unique_seed(const Plan& plan, const Stage& stage, const Digest& input) {
    auto argv = stage.argv;
    if (argv.at(1) == seed_option)
        argv.at(2) = seed_from(os::Hasher().add(stage.salt).add(plan.output_paths).add(input));
    return argv;
}

bool is_random(std::string_view module_id, const Words& command) {
    const std::string ending(trim(module_id.substr(module_id.rfind('_') + 1)));
    // With no seed, it is a process id.
    if (command.at(1) != seed_option)
        return ending.size() < seed_digits && std::all_of(ending.begin(), ending.end(), is_digit);
    return ending.empty() || std::strtoul(ending.c_str(), nullptr, hexadecimal) == std::stoul(command.at(2));
}

}  // namespace cudac::plan
