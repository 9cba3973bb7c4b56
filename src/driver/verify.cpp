#include "driver/verify.hpp"

#include <random>

#include "diagnostics/names.hpp"
#include "driver/planning.hpp"
#include "driver/reference_build.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "support/log.hpp"
#include "support/record.hpp"

namespace cudac::driver {
namespace {

using launch::Provenance;

/// Without what differs between two runs of nvcc itself: ptxas's timings, and the names of temporary files.
std::string steady_messages(std::string_view text) {
    const auto scratch = plan::in_scratch("");
    std::string steady;
    while (!text.empty()) {
        std::string line(take_line(text));
        if (contains_any(line, {"Compile time = ", "(CPU)"})) continue;
        for (auto at = line.find(scratch); at != std::string::npos; at = line.find(scratch, at))
            line.erase(at, line.find_first_of(" :,'\"()", at) - at);
        steady += line + '\n';
    }
    return steady;
}

/// For a call whose paths were moved. nvcc was given the new ones, and cudac's depfile may have the old. A file in a
/// temporary folder goes by its content, since chance decides which copies of a header are listed.
std::set<std::string> files_in_depfile(const std::string& path, const os::FolderAliases& aliases) {
    std::set<std::string> files;
    for (const auto& word : split(replace_all(os::read_file_or_nothing(path), "\\ ", "\1"), " \t\n\\:")) {
        const auto file = os::with_stable_names(os::real_path(replace_all(word, "\1", " ")), aliases);
        const bool is_temporary = os::on_disk(file) != file && os::is_file(file);
        files.insert(is_temporary ? os::digest_of_file(file).hex() : file);
    }
    return files;
}

class Comparison {
  public:
    Comparison(const Invocation& invocation, const plan::Graph& graph, const CallResult& ours,
               const std::vector<Provenance>& provenances, const ReferenceBuild& theirs)
        : invocation_(invocation), graph_(graph), ours_(ours), provenances_(provenances), theirs_(theirs) {}

    /// What differs, and in which stage; empty if nothing does.
    [[nodiscard]] std::string difference_in_conduct() const {
        std::string out;
        std::string err = ours_.plan.warnings;
        const auto their_out = steady_messages(theirs_.exit().out);
        const auto their_err = steady_messages(theirs_.exit().err);
        std::optional<std::size_t> first;
        for (std::size_t index = 0; index < ours_.stages.size(); ++index) {
            const auto& exit = ours_.stages[index].exit;
            out += exit.out;
            err += exit.err;
            const bool is_theirs_too =
                contains(their_err, steady_messages(exit.err)) && contains(their_out, steady_messages(exit.out));
            if (!first && (!is_theirs_too || !exit.ok())) first = index;
        }
        if (ours_.exit_code != theirs_.exit().code)
            return fmt::format("nvcc exits with {} and cudac with {}{}", theirs_.exit().code, ours_.exit_code,
                               stage_text(first));
        if (steady_messages(out) != their_out || steady_messages(err) != their_err)
            return "the messages differ" + stage_text(first);
        return "";
    }

    [[nodiscard]] std::string difference_in_files() const {
        if (ours_.exit_code != 0) return "";
        for (const auto& deliverable : graph_.deliverables) {
            if (!is_same(deliverable))
                return fmt::format("{} differs{}", deliverable.destination, stage_text(writer_of(deliverable.file)));
        }
        return "";
    }

    /// Under a mode: the compiled kernels whose machine code is not nvcc's, and how many were compared.
    [[nodiscard]] std::pair<Words, std::size_t> differing_kernels() const {
        std::set<std::string> compiled;
        for (const auto& each : provenances_) compiled.insert(each.kernels.begin(), each.kernels.end());
        for (const auto& each : provenances_) {
            for (const auto& symbol : each.left_out) compiled.erase(symbol);
        }
        std::pair<Words, std::size_t> found;
        for (std::size_t index = 0; index < provenances_.size(); ++index) {
            if (provenances_[index].machine_code.empty()) continue;
            const auto cubin = graph_.stages[index].file(plan::Use::output, plan::Role::cubin);
            const auto delivered = std::ranges::find(graph_.deliverables, cubin, &plan::Deliverable::file);
            auto theirs = modes::machine_code_of(os::read_file_or_nothing(
                delivered == graph_.deliverables.end() ? theirs_.path_of_intermediate(cubin)
                                                       : theirs_.path_of_output(delivered->destination)));
            for (const auto& [symbol, digest] : provenances_[index].machine_code) {
                if (!compiled.contains(symbol)) continue;
                ++found.second;
                if (theirs[symbol] != digest)
                    found.first.push_back(fmt::format("{} for {}",
                                                      diagnostics::short_name(diagnostics::demangled(symbol)),
                                                      graph_.stages[index].arch));
            }
        }
        return found;
    }

  private:
    [[nodiscard]] bool is_same(const plan::Deliverable& deliverable) const {
        // `build` writes a fuller depfile than nvcc does.
        if (deliverable.is_depfile && invocation_.mode == Mode::build) return true;
        const auto theirs = theirs_.path_of_output(deliverable.destination);
        if (!os::is_file(theirs) || !os::is_file(deliverable.destination)) return false;
        if (deliverable.is_depfile && (!graph_.moved_paths.empty() || !graph_.folder_aliases.empty()))
            return files_in_depfile(theirs, graph_.folder_aliases) ==
                   files_in_depfile(deliverable.destination, graph_.folder_aliases);
        return os::digest_of_file(theirs) == os::digest_of_file(deliverable.destination);
    }

    [[nodiscard]] std::optional<std::size_t> writer_of(const std::string& file) const {
        for (std::size_t index = 0; index < graph_.stages.size(); ++index) {
            if (has(graph_.stages[index].outputs(), file)) return index;
        }
        return std::nullopt;
    }

    /// The first stage whose output differs from the file of the same name that nvcc kept.
    [[nodiscard]] std::optional<std::size_t> first_with_other_output() const {
        for (std::size_t index = 0; index < provenances_.size(); ++index) {
            for (const auto& [file, digest] : provenances_[index].outputs) {
                const auto kept = theirs_.path_of_intermediate(file);
                if (os::is_file(kept) && os::digest_of_file(kept) != digest) return index;
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] std::string stage_text(std::optional<std::size_t> suspect) const {
        auto index = first_with_other_output();
        if (!index || (suspect && *suspect < *index)) index = suspect;
        if (!index) return "";
        const auto& stage = ours_.plan.stages[*index];
        return fmt::format(", from the stage {} on",
                           trim(fmt::format("{} {} {}", stage.kind, stage.source, stage.arch)));
    }

    const Invocation& invocation_;
    const plan::Graph& graph_;
    const CallResult& ours_;
    const std::vector<Provenance>& provenances_;
    const ReferenceBuild& theirs_;
};

struct Finding {
    std::string difference;
    std::string obstacle = {};  ///< Why the two cannot be compared.
    std::string kernels = {};   ///< What came of comparing the kernels of a mode.
    bool do_kernels_differ = false;
};

/// Whether a later run of nvcc gives the same again. It does not with __TIME__, say, or with gcc's -flto.
bool is_repeatable(const ReferenceBuild& first, const ReferenceRecipe& recipe, const plan::Graph& graph,
                   const os::Environment& environment) {
    constexpr int second_ms = 1000;
    os::sleep_ms(second_ms);
    const ReferenceBuild second(recipe, graph, environment);
    const auto is_same = [&](const plan::Deliverable& deliverable) {
        return os::read_file_or_nothing(first.path_of_output(deliverable.destination)) ==
               os::read_file_or_nothing(second.path_of_output(deliverable.destination));
    };
    return steady_messages(first.exit().out + first.exit().err) ==
               steady_messages(second.exit().out + second.exit().err) &&
           std::ranges::all_of(graph.deliverables, is_same);
}

Finding compare_with_nvcc(const Invocation& invocation, Session& session, launch::ToolQuery& query,
                          const CallResult& result, const std::vector<Provenance>& provenances) {
    if (result.exit_code == 0 && result.outputs.empty()) return {"", "no output was written"};
    const auto planned = plan_call(invocation, session, query);
    const auto* call = std::get_if<PlannedCall>(&planned);
    if (call == nullptr || call->graph.stages.size() != result.stages.size())
        return {"", "nvcc lists no stages, or other ones than before"};

    std::set<std::string> seeds;
    for (const auto& provenance : provenances) {
        if (provenance.random_seed) seeds.insert(*provenance.random_seed);
    }
    const auto recipe = plan_reference_build(invocation, call->graph, seeds);
    if (!recipe.obstacle.empty()) return {"", recipe.obstacle};
    const ReferenceBuild theirs(recipe, call->graph, session.environment);
    const Comparison comparison(invocation, call->graph, result, provenances, theirs);
    if (!result.plan.modes.empty() && result.exit_code == 0) {
        if (!theirs.exit().ok()) return {"nvcc fails on the whole source"};
        const auto [differing, compared] = comparison.differing_kernels();
        if (compared == 0) return {"", "no kernel was compiled to machine code"};
        return {
            .kernels = fmt::format("verify: {} of {} kernels have nvcc's machine code{}{}", compared - differing.size(),
                                   compared, differing.empty() ? "" : ". These do not:\n  ", join(differing, "\n  ")),
            .do_kernels_differ = !differing.empty()};
    }
    Finding finding{comparison.difference_in_conduct()};
    if (finding.difference.empty()) finding.difference = comparison.difference_in_files();
    if (finding.difference.empty()) return finding;
    finding.obstacle = recipe.excuse;
    if (finding.obstacle.empty() && result.exit_code == theirs.exit().code &&
        !is_repeatable(theirs, recipe, call->graph, session.environment))
        finding.obstacle = "two runs of nvcc differ from each other";
    return finding;
}

}  // namespace

bool is_chosen_for_verifying(double share) {
    if (share <= 0 || share >= 1) return share > 0;
    std::random_device random;
    return std::bernoulli_distribution(share)(random);
}

void verify(const Invocation& invocation, Session& session, const Digest& call_key, CallResult& result) {
    std::vector<Provenance> provenances;
    provenances.reserve(result.stages.size());
    for (const auto& stage : result.stages)
        provenances.push_back(record::decode<Provenance>(stage.provenance).value_or(Provenance()));
    launch::ToolQuery query(session.context);
    const auto [difference, obstacle, kernels, do_kernels_differ] =
        compare_with_nvcc(invocation, session, query, result, provenances);
    auto& cache = session.cache;
    if (!obstacle.empty()) {
        log::debug("not verified: {}", obstacle);
        cache.store().count("verified: not comparable");
        result.cache.reason += "; not verified: " + obstacle;
        return;
    }
    add_once(do_kernels_differ ? result.warnings : result.notes, kernels);
    result.verified = difference.empty() && !do_kernels_differ ? "same" : "different";
    log::debug("verified: {} {}", *result.verified, difference);
    cache.store().count("verified: " + *result.verified);
    if (difference.empty()) return;

    cache.drop(call_key);
    for (const auto& key : query.keys()) cache.drop(key);
    for (const auto& provenance : provenances) {
        for (const auto& key : provenance.keys) cache.drop(key);
    }
    for (const auto& output : result.outputs) os::remove_file(output.path);
    result = {.fallback = Fallback{FallbackReason::differs_from_nvcc, difference},
              .verified = result.verified,
              .warnings = result.warnings};
    result.warnings.push_back(
        fmt::format("verify: {}. You get plain nvcc's result, and the cache entries were dropped", difference));
}

}  // namespace cudac::driver
