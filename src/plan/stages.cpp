#include "plan/stages.hpp"

#include <set>

#include "os/path.hpp"
#include "support/error.hpp"

namespace cudac::plan {
namespace {

StageKind recognise(const Stage& stage) {
    const auto tool = path::name(stage.argv[0]);
    if (stage.argv[0] == depfile_command) return StageKind::dependencies;
    if (tool == "cudafe++") return StageKind::cudafe;
    if (tool == "cicc") return StageKind::cicc;
    if (tool == "ptxas") return StageKind::ptxas;
    if (tool == "fatbinary") return StageKind::fatbinary;
    if (tool == "nvlink") return StageKind::device_link;
    if (stage.argv.size() > 3 && stage.argv[1] == "cr") return StageKind::archive;
    // The host compiler goes by any name, but nvcc gives it this macro every time.
    if (stage.has_argument_starting({"-D__CUDA_ARCH_LIST__="}) && stage.has_argument("-o")) {
        if (stage.has_argument("-E")) return StageKind::preprocess;
        return stage.has_argument("-c") ? StageKind::host_compile : StageKind::link;
    }
    throw NotUnderstood(fmt::format("the stage list has an unknown tool: {}", quoted_text(tool)));
}

/// Where in the word a file that the stage writes begins.
std::optional<std::size_t> output_at(const Stage& stage, std::size_t index) {
    const auto& word = stage.argv[index];
    const auto& before = stage.argv[index - 1];
    if (stage.kind == StageKind::archive) return index == 2 ? std::optional<std::size_t>(0) : std::nullopt;
    if (starts_with_any(word, {"--create=", "--embedded-fatbin=", "--register-link-binaries="}))
        return word.find('=') + 1;
    const bool is_written = is_one_of(before, {"-o", "-olto", "--gen_c_file_name", "--gen_device_file_name"}) ||
                            (before == "--stub_file_name" && stage.kind == StageKind::cicc) ||
                            (before == "--module_id_file_name" && stage.has_argument("--gen_module_id_file"));
    return is_written && word != "-Xlinker" ? std::optional<std::size_t>(0) : std::nullopt;
}

std::string scratch_file_in(std::string_view word) {
    const auto prefix = in_scratch("");
    const auto start = word.find(prefix);
    if (start == std::string_view::npos) return "";
    if (word.ends_with('"')) word.remove_suffix(1);
    return std::string(word.substr(start + prefix.size()));
}

std::string value_of(const Stage& stage, std::string_view prefix) {
    const auto found =
        std::find_if(stage.argv.begin(), stage.argv.end(), [&](const auto& word) { return word.starts_with(prefix); });
    return found == stage.argv.end() ? "" : found->substr(prefix.size());
}

std::string architecture_of(const Stage& stage) {
    switch (stage.kind) {
        case StageKind::cicc: return stage.argument_after("-arch");
        case StageKind::ptxas: return value_of(stage, "-arch=");
        case StageKind::device_link: return value_of(stage, "--arch=");
        case StageKind::preprocess: {
            const auto number = leading_number(value_of(stage, "-D__CUDA_ARCH__="));
            return number == 0 ? "" : fmt::format("compute_{}", number / 10);
        }
        default: return "";
    }
}

class StageReader {
  public:
    explicit StageReader(const CallFiles& files) : files_(files), inputs_(files.inputs.begin(), files.inputs.end()) {}

    void add(Words argv) {
        Stage stage;
        stage.argv = std::move(argv);
        stage.kind = recognise(stage);
        stage.arch = architecture_of(stage);
        if (stage.kind == StageKind::dependencies) {
            if (plan.stages.empty()) throw NotUnderstood("the stage list starts with a depfile");
            stage.unit = plan.stages.back().unit;
        } else {
            restore_real_names(stage);
            find_files(stage);
            add_included_files(stage);
            stage.unit = unit_of(stage);
            describe_toolkit(stage);
        }
        for (const auto& file : stage.outputs) {
            if (has(stage.inputs, file))
                throw NotUnderstood(fmt::format("a stage reads and writes {}", quoted_text(file)));
            claim(file);
        }
        plan.stages.push_back(std::move(stage));
    }

    Plan plan;

  private:
    void restore_real_names(Stage& stage) const {
        for (const auto& stand_in : files_.stand_ins) {
            for (std::size_t i = 1; i < stage.argv.size(); ++i) {
                const bool wants_absolute = stage.argv[i - 1] == "--orig_src_path_name";
                stage.argv[i] =
                    replace_all(stage.argv[i], stand_in.name, wants_absolute ? stand_in.absolute : stand_in.given);
            }
        }
    }

    void find_files(Stage& stage) {
        for (std::size_t i = 1; i < stage.argv.size(); ++i) {
            auto& word = stage.argv[i];
            const auto file = scratch_file_in(word);
            if (const auto start = output_at(stage, i)) {
                stage.outputs.push_back(file.empty() ? deliver(word.substr(*start), stage.kind) : file);
                word.replace(*start, std::string::npos, in_scratch(stage.outputs.back()));
            } else if (!file.empty()) {
                add_once(stage.inputs, file);
            }
        }
    }

    /// A stage never writes to the user's file, which is replaced only when all has gone well.
    std::string deliver(const std::string& named, StageKind kind) {
        const auto index = plan.deliverables.size();
        if (!files_.destinations.empty() && index >= files_.destinations.size())
            throw NotUnderstood("the stage list has too many outputs");
        const auto destination = files_.destinations.empty() ? named : files_.destinations[index];
        // The linker writes the output's name into version definitions. Elsewhere the name would only spoil keys.
        auto file = fmt::format("{}/{}", output_folder,
                                kind == StageKind::link ? path::name(destination) : fmt::format("result{}", index));
        plan.deliverables.push_back({file, destination});
        return file;
    }

    /// The host code includes the stub that cudafe++ names, and the stub includes the fatbin that cicc names.
    void add_included_files(Stage& stage) const {
        if (stage.kind != StageKind::host_compile && stage.kind != StageKind::preprocess) return;
        if (stage.inputs.size() != 1 || writer_of(stage.inputs[0]).kind != StageKind::cudafe) return;
        const auto stub = writer_of(stage.inputs[0]).argument_after("--stub_file_name");
        append(stage.inputs, {stub, writer_of(stub).argument_after("--include_file_name")});
    }

    [[nodiscard]] const Stage& writer_of(const std::string& file) const {
        const auto found = writers_.find(file);
        if (found == writers_.end())
            throw NotUnderstood(fmt::format("no stage in the list writes {}", quoted_text(file)));
        return plan.stages[found->second];
    }

    std::size_t unit_of(const Stage& stage) {
        std::set<std::size_t> units;
        for (const auto& file : stage.inputs) units.insert(writer_of(file).unit);
        if (stage.kind == StageKind::device_link || stage.kind == StageKind::link || stage.kind == StageKind::archive)
            return 0;
        if (!units.empty()) return units.size() == 1 ? *units.begin() : 0;
        const auto source = std::find_if(stage.argv.rbegin(), stage.argv.rend(),
                                         [&](const auto& word) { return inputs_.contains(word); });
        if (source == stage.argv.rend())
            throw NotUnderstood(fmt::format("a stage of {} reads no known source", quoted_text(stage.argv[0])));
        const auto [place, is_new] = units_.emplace(*source, plan.units.size());
        if (is_new) plan.units.push_back({*source});
        return place->second;
    }

    /// Each architecture's nvlink writes the one registration file, and the last one's is used.
    void claim(const std::string& file) {
        if (const auto found = writers_.find(file); found != writers_.end()) {
            if (found->second == plan.stages.size())
                throw NotUnderstood(fmt::format("a stage writes {} twice", quoted_text(file)));
            auto& earlier = plan.stages[found->second];
            const auto is_read =
                std::any_of(plan.stages.begin() + static_cast<std::ptrdiff_t>(found->second), plan.stages.end(),
                            [&](const Stage& stage) { return has(stage.inputs, file); });
            if (is_read) throw NotUnderstood(fmt::format("two stages in the list write {}", quoted_text(file)));
            const auto unused = fmt::format("{}.{}", earlier.arch, file);
            for (auto& word : earlier.argv) word = replace_all(word, in_scratch(file), in_scratch(unused));
            std::replace(earlier.outputs.begin(), earlier.outputs.end(), file, unused);
        }
        writers_[file] = plan.stages.size();
    }

    void describe_toolkit(const Stage& stage) {
        if (const auto major = value_of(stage, "-D__CUDACC_VER_MAJOR__="); !major.empty()) {
            plan.version =
                toolkit::read_version(fmt::format("{}.{}", major, value_of(stage, "-D__CUDACC_VER_MINOR__=")));
        }
        if (plan.host_compiler.empty() && stage.has_argument_starting({"-D__CUDA_ARCH_LIST__="}))
            plan.host_compiler = stage.argv[0];
        for (const auto& word : stage.argv) {
            if (!word.starts_with("--image3=")) continue;
            const auto kind = between(word, "kind=", ",");
            add_once(plan.architectures, fmt::format("{}{}",
                                                     kind == "elf"   ? "sm_"
                                                     : kind == "ptx" ? "compute_"
                                                                     : "lto_",
                                                     between(word, "sm=", ",")));
        }
        const bool is_final =
            !stage.outputs.empty() && stage.outputs.back().starts_with(fmt::format("{}/", output_folder));
        if (is_final && (stage.kind == StageKind::cicc || stage.kind == StageKind::ptxas))
            add_once(plan.architectures, stage.arch);
    }

    const CallFiles& files_;
    std::set<std::string> inputs_;
    std::map<std::string, std::size_t> writers_;
    std::map<std::string, std::size_t> units_;
};

void set_aside_by_products(Plan& plan) {
    std::set<std::string> wanted;
    for (const auto& stage : plan.stages) wanted.insert(stage.inputs.begin(), stage.inputs.end());
    for (const auto& deliverable : plan.deliverables) wanted.insert(deliverable.file);
    for (auto& stage : plan.stages) {
        // A depfile is made from the preprocessor's output.
        if (stage.kind == StageKind::preprocess) continue;
        const auto unwanted = std::stable_partition(stage.outputs.begin(), stage.outputs.end(),
                                                    [&](const auto& file) { return wanted.contains(file); });
        stage.by_products.assign(unwanted, stage.outputs.end());
        stage.outputs.erase(unwanted, stage.outputs.end());
    }
}

}  // namespace

Plan read_stages(Listing listing, const CallFiles& files) {
    StageReader reader(files);
    for (auto& command : listing.commands) reader.add(std::move(command));
    auto plan = std::move(reader.plan);
    if (plan.deliverables.empty()) throw NotUnderstood("the stage list has no output");
    set_aside_by_products(plan);
    for (const auto& removed : listing.removed) {
        if (const auto file = scratch_file_in(removed); !file.empty()) plan.strays.insert(file);
    }
    plan.variables = std::move(listing.variables);
    plan.warnings = std::move(listing.warnings);
    return plan;
}

}  // namespace cudac::plan
