#include "plan/module_id.hpp"

#include "os/hasher.hpp"
#include "os/path.hpp"

namespace cudac::plan {
namespace {

std::string seed_from(const os::Hasher& hasher) {
    constexpr int hexadecimal = 16;
    return std::to_string(std::stoul(hasher.digest().hex().substr(0, 8), nullptr, hexadecimal));
}

}  // namespace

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
        if (plan.version < toolkit::Version{12, 9}) continue;
        stage.argv.insert(stage.argv.begin() + 1, {"--frandom-seed", stage.salt});
        stage.seeds_from_input = stage.kind == StageKind::cudafe && stage.has_argument("--device-c");
    }
}

Words seeded_command(const Stage& stage, const Digest& input) {
    auto argv = stage.argv;
    std::replace(argv.begin(), argv.end(), stage.salt, seed_from(os::Hasher().add(stage.salt).add(input)));
    return argv;
}

}  // namespace cudac::plan
