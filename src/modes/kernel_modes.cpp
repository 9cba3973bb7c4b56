#include "modes/kernel_modes.hpp"

#include <deque>

#include "modes/kernel_choice.hpp"
#include "modes/left_out.hpp"
#include "modes/ptx_join.hpp"
#include "os/path.hpp"
#include "plan/depfile.hpp"
#include "support/elf.hpp"

namespace cudac::modes {
namespace {

using plan::implicit_file;
using plan::Role;
using plan::Stage;
using plan::Use;

constexpr plan::StageKind mark_kind{.name = "mark", .is_cached = false, .is_auxiliary = true};
// Its cost stands for the stages that it adds, so that those before it are not taken for the end of a chain.
constexpr plan::StageKind choose_kind{.name = "choose", .cost = {5000}, .is_cached = false, .is_auxiliary = true};
constexpr plan::StageKind join_kind{.name = "join", .is_cached = false, .is_auxiliary = true};
constexpr std::string_view listing_part = " listing";
constexpr std::string_view threads_flag = "--split-compile=";

Words values_of(const Stage& stage, std::string_view option) {
    Words values;
    for (const auto& argument : stage.arguments) {
        if (argument.option == option) values.push_back(argument.value);
    }
    return values;
}

void mark_kernels(const Stage& stage, const plan::Graph& /*graph*/, const std::string& directory) {
    std::set<KernelId> wanted;
    for (const auto& id : values_of(stage, "--keep")) wanted.insert(KernelId::read(id));
    const os::MappedFile text(path::join(directory, stage.inputs().at(0)));
    os::write_file(path::join(directory, stage.outputs().at(0)), with_bodies_of(text.bytes(), wanted));
}

/// Makes cicc read a text of its own, and returns the stage that writes that.
Stage marker_for(Stage& cicc, const std::string& source, const std::string& prefix, const std::set<KernelId>& wanted) {
    auto& input = *cicc.find(Use::input, Role::preprocessed);
    input.value = prefix + source;
    Stage marker{
        .kind = &mark_kind,
        .unit = cicc.unit,
        .arch = cicc.arch,
        .part = cicc.part,
        .arguments = {implicit_file(source, Use::input), implicit_file(input.value, Use::output, Role::preprocessed)},
        .builtin = mark_kernels};
    for (const auto& id : wanted) marker.arguments.push_back({.value = id.text(), .option = "--keep"});
    return marker;
}

struct Choice {
    Words kernels;
    Words left_out;
    std::vector<std::set<KernelId>> parts;
};

/// Neighbours tend to cost alike, so the kernels are dealt out in turn. Each round starts at another part, by the sum
/// of the number's digits, since costs also follow the cycles of a template's arguments.
std::size_t part_for(std::size_t number, std::size_t parts) {
    std::size_t sum = 0;
    for (; parts > 1 && number > 0; number /= parts) sum += number % parts;
    return sum % parts;
}

Choice choose(const Stage& stage, const std::string& directory) {
    const auto listed = list_kernels(os::MappedFile(path::join(directory, stage.file(Use::input, Role::ptx))).bytes());
    const auto patterns = values_of(stage, "--only");
    const auto most_parts = leading_number(stage.option_value("--parts"));
    Choice choice;
    std::set<KernelId> chosen;
    for (const auto& kernel : listed) {
        choice.kernels.push_back(kernel.symbol);
        if (!kernel.id || (stage.has_flag("--some") && !is_chosen(kernel.symbol, patterns))) continue;
        const auto part = part_for(chosen.size(), most_parts);
        if (!chosen.insert(*kernel.id).second) continue;
        if (part == choice.parts.size()) choice.parts.emplace_back();
        choice.parts[part].insert(*kernel.id);
    }
    for (const auto& kernel : listed) {
        if (kernel.id && !chosen.contains(*kernel.id)) choice.left_out.push_back(kernel.symbol);
    }
    return choice;
}

void write_stub(const Stage& stage, const plan::Graph& /*graph*/, const std::string& directory) {
    if (stage.outputs().empty()) return;
    const auto stub = os::read_file(path::join(directory, stage.file(Use::input, Role::stub)));
    os::write_file(path::join(directory, stage.outputs()[0]),
                   with_failing_launches(stub, choose(stage, directory).left_out));
}

/// Its first input is the listing, and the others are the parts.
void join_parts(const Stage& stage, const plan::Graph& /*graph*/, const std::string& directory) {
    std::deque<os::MappedFile> files;
    std::vector<std::string_view> parts;
    for (const auto& file : stage.inputs()) parts.push_back(files.emplace_back(path::join(directory, file)).bytes());
    // The stub is the listing's, so it registers only what that has. It need not register other variables that the host
    // never names, but a managed one has no memory until it is.
    const auto registered = [](std::string_view ptx) {
        constexpr std::string_view managed = ".attribute(.managed)";
        std::set<std::string> names;
        for (const auto& kernel : list_kernels(ptx)) names.insert(kernel.symbol);
        for (auto at = ptx.find(managed); at != std::string_view::npos; at = ptx.find(managed, at + 1))
            names.emplace(ptx.substr(at, ptx.find_first_of("=;", at) - at));
        return names;
    };
    const auto ptx = join_ptx({parts.begin() + (parts.size() > 1 ? 1 : 0), parts.end()});
    if (registered(ptx) != registered(parts[0]))
        throw NotUnderstood("a kernel's body brings a further kernel or managed variable into being");
    const auto lacks_body = [](const ListedKernel& kernel) { return kernel.id.has_value(); };
    if (std::ranges::count_if(list_kernels(ptx), lacks_body) != std::stol(stage.option_value("--left-out")))
        throw NotUnderstood("a kernel has another name in its part than in the listing");
    os::write_file(path::join(directory, stage.outputs().at(0)), with_failing_kernels(ptx));
}

/// The listing's command, with other files and with its warnings.
Stage part_of(Stage cicc, const std::string& prefix, bool is_alone) {
    if (cicc.guard)
        std::erase_if(cicc.arguments, [&](const plan::Argument& each) { return each.value == cicc.guard->copy; });
    // Without the other parts' bodies, much seems unused. C++14 warns of `if constexpr`.
    cicc.arguments.front() = {"--diag_suppress=177,550,2912"};
    cicc.guard.reset();
    for (auto& argument : cicc.arguments) {
        argument.is_optional = false;
        if (argument.use != Use::output) continue;
        argument.value = prefix + argument.value;
        argument.is_by_product = argument.role != Role::ptx && (argument.role != Role::device_text || is_alone);
    }
    return cicc;
}

engine::Expansion add_parts(const launch::Site& site, const Stage& stage, launch::Provenance& provenance) {
    auto choice = choose(stage, site.workspace.directory());
    const auto listed = stage.file(Use::input, Role::ptx);
    const auto& listing = *std::ranges::find(site.graph.stages, listed,
                                             [](const Stage& each) { return each.file(Use::output, Role::ptx); });
    Stage joiner{.kind = &join_kind,
                 .arch = stage.arch,
                 .arguments = {implicit_file(listed, Use::input),
                               implicit_file(stage.promises().at(0), Use::output, Role::ptx),
                               {.value = fmt::to_string(choice.left_out.size()), .option = "--left-out"}},
                 .builtin = join_parts};
    engine::Expansion expansion;
    for (std::size_t index = 0; index < choice.parts.size(); ++index) {
        const auto prefix = fmt::format("part{}.", index + 1);
        auto cicc = part_of(listing, prefix, choice.parts.size() == 1);
        cicc.part = fmt::format(" part {} of {}", index + 1, choice.parts.size());
        joiner.arguments.push_back(implicit_file(cicc.file(Use::output, Role::ptx), Use::input));
        expansion.more.push_back(
            marker_for(cicc, stage.file(Use::input, Role::preprocessed), prefix, choice.parts[index]));
        expansion.more.push_back(std::move(cicc));
    }
    expansion.more.push_back(std::move(joiner));
    provenance.kernels = std::move(choice.kernels);
    provenance.left_out = std::move(choice.left_out);
    return expansion;
}

/// The front end tells the optimiser that each variable is also used from outside. If it did not, a part that only
/// writes one could drop the write, and a part that only reads it could take it for a constant.
void require_shared_variables(std::string_view device_text) {
    if (!contains(device_text, "__var_used__")) throw NotUnderstood("cicc does not say which variables it keeps");
    while (!device_text.empty()) {
        const auto line = take_line(device_text);
        const auto declaration = line.substr(0, line.find_first_of("=\"("));
        if (contains_any(declaration, {" __device__ ", " __constant__ "}) && !contains(declaration, " __var_used__ "))
            throw NotUnderstood("cicc may optimise away " + quoted_text(line));
    }
}

engine::Expansion review_for_modes(const launch::Site& site, launch::Attempt& attempt, launch::Draft& draft) {
    const auto& stage = attempt.stage;
    const auto output = [&](Role role) {
        return os::MappedFile(site.workspace.path_of(stage.file(Use::output, role)));
    };
    if (stage.is(choose_kind)) return add_parts(site, stage, draft.provenance);
    const auto writes = [&](Role role) { return has(stage.outputs(), stage.file(Use::output, role)); };
    if (stage.is(plan::kinds::ptxas) && writes(Role::cubin))
        draft.provenance.machine_code = machine_code_of(output(Role::cubin).bytes());
    // Only for one of several parts is this an output, and not a by-product.
    if (writes(Role::device_text)) require_shared_variables(output(Role::device_text).bytes());
    return {};
}

void fit_threads(const launch::Site& /*site*/, launch::Attempt& attempt) {
    if (attempt.stage.most_cores > 1 && !attempt.is_remote)
        attempt.command.arguments.back().value = fmt::format("{}{}", threads_flag, attempt.cores);
}

std::vector<Stage> stages_for(Stage cicc, const Modes& modes, unsigned parts) {
    const auto source = cicc.file(Use::input, Role::preprocessed);
    cicc.part = listing_part;
    cicc.arguments.insert(cicc.arguments.begin(), {"-w"});
    Stage chooser{.kind = &choose_kind,
                  .unit = cicc.unit,
                  .arch = cicc.arch,
                  .arguments = {implicit_file(source, Use::input, Role::preprocessed),
                                {.value = fmt::to_string(parts), .option = "--parts"}},
                  .builtin = write_stub};
    for (auto& argument : cicc.arguments) {
        if (argument.use != Use::output) continue;
        // The stub comes with the parts even if it stays as it is, or the host compiler would take a core before them.
        const bool is_stub = argument.role == Role::stub && !argument.is_by_product;
        if (argument.role != Role::ptx && !is_stub) continue;
        chooser.arguments.push_back(
            implicit_file(argument.value, is_stub ? Use::output : Use::promise, is_stub ? Role::none : Role::ptx));
        argument.value = "listing." + path::name(argument.value);
        chooser.arguments.push_back(implicit_file(argument.value, Use::input, argument.role));
    }
    if (modes.only) chooser.arguments.push_back({"--some"});
    for (const auto& pattern : modes.only.value_or(Words()))
        chooser.arguments.push_back({.value = pattern, .option = "--only"});
    auto marker = marker_for(cicc, source, "listing.", {});
    return {std::move(marker), std::move(cicc), std::move(chooser)};
}

/// Why this cicc can compile its kernels only all at once; empty if there is no such reason.
std::string_view obstacle_to_modes(const Stage& cicc) {
    if (!cicc.has_flag_starting({"--c++14", "--c++17", "--c++2"})) return "it needs C++14 or later";
    if (cicc.has_flag_starting({"-lto", "-gen-lto", "-gen-opt-lto", "--emit-optix-ir"}) ||
        !cicc.option_value("-olto").empty())
        return "the device code is compiled to IR, as with -dlto";
    if (!cicc.option_value("--tile_bc_file_name").empty()) return "it may have tile kernels";
    return cicc.find(Use::input, Role::preprocessed) == nullptr ? "the source is preprocessed already" : "";
}

std::string_view obstacle_to_parts(const Stage& cicc, unsigned parts) {
    if (cicc.traits.relocatable) return "the device code is relocatable";
    if (cicc.has_flag("-g")) return "the device code has debug data (-G)";
    if (cicc.find(Use::output, Role::device_text) == nullptr) return "the output is PTX";
    return parts == 1 ? "`jobs` is 1" : "";
}

}  // namespace

std::string apply_modes(plan::Graph& graph, const Modes& modes) {
    const auto first = std::ranges::find(graph.stages, &plan::kinds::cicc, &Stage::kind);
    if (first == graph.stages.end() || !modes.is_on()) return "";
    for (const auto& stage : graph.stages) {
        if (const auto obstacle = stage.is(plan::kinds::cicc) ? obstacle_to_modes(stage) : ""; !obstacle.empty())
            return fmt::format("{} is not applied: {}", modes.only ? "kernels.only" : "kernels.split", obstacle);
    }
    const auto obstacle = modes.parts == 0 ? "" : obstacle_to_parts(*first, modes.parts);
    const auto parts = obstacle.empty() ? std::max(modes.parts, 1U) : 1;
    auto note = obstacle.empty() ? "" : fmt::format("kernels.split is not applied: {}", obstacle);
    if (!modes.only && parts == 1) return note;

    std::vector<Stage> stages;
    for (auto& stage : graph.stages) {
        if (stage.is(plan::kinds::ptxas) && parts > 1 && graph.version >= toolkit::Version{12, 8} &&
            !stage.has_flag_starting({"-split-compile", "--split-compile"})) {
            stage.arguments.push_back({fmt::format("{}{}", threads_flag, parts)});
            stage.most_cores = parts;
        }
        if (stage.is(plan::kinds::depfile) && modes.only)
            stage.arguments.push_back({std::string(plan::never_up_to_date)});
        append(stages, stage.is(plan::kinds::cicc) ? stages_for(stage, modes, parts) : std::vector{stage});
    }
    graph.stages = std::move(stages);
    if (modes.only) graph.modes.emplace_back("only_kernels");
    if (parts > 1) graph.modes.emplace_back("split_kernels");
    return note;
}

bool reads_changed_text(const Stage& stage) { return stage.part == listing_part || stage.is(choose_kind); }

std::map<std::string, Digest> machine_code_of(std::string_view cubin) {
    constexpr std::string_view prefix = ".text.";
    std::map<std::string, Digest> digests;
    for (const auto& section : elf::sections(cubin)) {
        if (section.name.starts_with(prefix))
            digests[std::string(section.name.substr(prefix.size()))] = os::digest_of(section.data);
    }
    return digests;
}

extern const engine::Pass kernel_modes{.name = "kernel modes", .prepare = fit_threads, .review = review_for_modes};

}  // namespace cudac::modes
