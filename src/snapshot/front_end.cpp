// `resume` for cudafe++ and cicc.
//
// A head of one source is right by construction: the tool gets the same command and the same bytes. A shared head is
// started with stand-ins for the file names, and lacks the line markers that lead to no text. Guards: the tool must
// pass a probe first, with the same flags, debug flags too; it is ended if it uses a stand-in within the head; and no
// output may hold one.
#include "os/path.hpp"
#include "plan/module_id.hpp"
#include "snapshot/stand_in_probe.hpp"
#include "snapshot/waiting_tool.hpp"
#include "support/log.hpp"

namespace cudac::snapshot {
namespace {

/// The toolkits whose tools are known to store these arguments as they are while they start.
bool stores_names_as_they_are(toolkit::Version version) {
    return version >= toolkit::Version{12, 0} && version <= toolkit::Version{13, 5};
}

bool names_the_source(const plan::Argument& argument) {
    return argument.use != plan::Use::literal || argument.role == plan::Role::source_name ||
           is_one_of(argument.option,
                     {plan::seed_option, "--stub_file_name", "--include_file_name", "--include_alt_file_name"});
}

class ResumedFrontEnd : public WaitingTool {
  public:
    using WaitingTool::WaitingTool;

  private:
    void take(os::Launch& launch) override {
        // A script in the tool's place may do anything with the names, or around the tool.
        const auto tool = os::find_program(attempt.command.tool, launch.environment.get("PATH"));
        if (os::read_head(tool, 4) != "\177ELF") return;
        const auto input = stage.file(plan::Use::input, plan::Role::preprocessed);
        const os::MappedFile text(workspace.path_of(input));
        std::vector<Candidate> all;
        const auto add = [&](const std::vector<Cut>& cuts, const plan::Stage& command, bool is_shared, bool is_placed) {
            const auto common = os::Hasher()
                                    .add(digest_of_command(command, launch))
                                    .add(inherited_state())
                                    .add(is_placed ? directory() : "")
                                    .digest();
            for (const auto& cut : cuts)
                all.push_back({cut, is_shared, static_cast<double>(cut.skipped),
                               os::Hasher().add(common).add(cut.digest).digest()});
        };
        add(cuts_of_preprocessed(text.bytes()), attempt.command, false, true);
        const auto shared =
            stores_names_as_they_are(site.graph.version) ? share_head(text.bytes(), stand_in(0)) : SharedHead();
        std::string names = shared.source + '\n';
        const auto anonymous = with_stand_ins(names);
        const bool is_placed =
            (shared.has_relative_paths || has_debug_data()) && !site.graph.units[stage.unit].is_movable;
        if (std::count(names.begin(), names.end(), '\n') == name_count_) add(shared.cuts, anonymous, true, is_placed);
        note_sightings(all, text.bytes().size());
        // A seed that follows the whole text is never seen again.
        if (const auto seed = attempt.command.option_value(plan::seed_option);
            seed != stage.option_value(plan::seed_option))
            std::erase_if(all, [](const Candidate& each) { return !each.is_shared; });
        if (!pick(all, true)) return;

        const auto& deepest = into ? *into : *from;
        const auto program = path::name(os::real_path(tool));
        if (!deepest.is_shared) return attach(launch, program, plan::in_scratch(input));
        if (into && !passes_stand_in_probe(site, attempt, anonymous, program, names)) {
            log::debug("{} shares no head: with stand-ins it compiles a probe otherwise", stage.kind->name);
            return refuse_from(0, true);
        }
        os::write_file(own_file(path::name(shared_input)), shared.input(text.bytes(), deepest.cut));
        attach(launch, program, std::string(shared_input));
        launch.argv = anonymous.argv();
        launch.environment.variables[protocol::names_variable] = names;
        launch.environment.variables[protocol::prologue_variable] = fmt::to_string(shared.prologue);
        is_shared_ = true;
    }

    [[nodiscard]] std::string directory() const {
        return cache::recorded_directory(site.working_directory, site.environment);
    }

    /// That holds the working directory, which the tool may ask for as it starts.
    [[nodiscard]] bool has_debug_data() const {
        return std::ranges::any_of(site.graph.stages, [](const plan::Stage& each) { return each.traits.debug_data; });
    }

    /// Adds the real names to `names`, one a line.
    plan::Stage with_stand_ins(std::string& names) {
        auto command = attempt.command;
        for (auto& argument : command.arguments) {
            if (argument.is_implicit || !names_the_source(argument)) continue;
            if (argument.role == plan::Role::preprocessed) {
                argument = {std::string(shared_input)};
                continue;
            }
            // The tool looks at a path's start to tell whether it is absolute.
            const auto kept = argument.value.starts_with(plan::in_scratch("")) ? plan::in_scratch("").size()
                              : argument.value.starts_with('/')                ? 1
                                                                               : 0;
            names += argument.value.substr(kept) + '\n';
            argument.value = argument.value.substr(0, kept) + stand_in(name_count_++);
        }
        return command;
    }

    void watch(os::Process& process, launch::Pulse& pulse) override {
        WaitingTool::watch(process, pulse);
        pulse.is_in_doubt = is_shared_ && !has_real_names;
    }

    std::string doubt_about(launch::StageResult& result) override {
        if (auto doubt = WaitingTool::doubt_about(result); !doubt.empty()) return doubt;
        if (head && result.exit.ok() && has_process_id_in_module_id()) return "its module id holds a process id";
        if (!is_shared_) return "";
        const auto holds_stand_in = [](std::string_view text) {
            return contains_any(text, {protocol::stand_in_start, protocol::run_directory, "yyyyyyyyyyyyyyyyyyyyyyyy"});
        };
        auto outputs = workspace.paths_of(attempt.command.outputs());
        if (has_real_names && !holds_stand_in(result.exit.err) &&
            std::none_of(outputs.begin(), outputs.end(),
                         [&](const auto& path) { return holds_stand_in(os::MappedFile(path).bytes()); }))
            return "";
        constexpr std::uint64_t hour_s = 3600;
        if (result.exit.ok()) head_store->refuse((into ? *into : *from).key, hour_s);
        return "a stand-in was left";
    }

    /// Toolkits before 12.9 take no seed, and all copies of one compiler might then give their objects the same id.
    [[nodiscard]] bool has_process_id_in_module_id() const {
        const auto id = stage.file(plan::Use::output, plan::Role::module_id);
        const auto input = workspace.path_of(stage.file(plan::Use::input, plan::Role::preprocessed));
        return !id.empty() && attempt.command.option_value(plan::seed_option).empty() &&
               plan::is_random(os::read_file_or_nothing(workspace.path_of(id)), attempt.command) &&
               plan::exports_module_id(stage, os::MappedFile(input).bytes());
    }

    std::ptrdiff_t name_count_ = 1;
    bool is_shared_ = false;
};

}  // namespace

std::unique_ptr<launch::Run> make_resumed_front_end(const launch::Site& site, launch::Attempt& attempt) {
    if (attempt.stage.find(plan::Use::input, plan::Role::preprocessed) == nullptr) return nullptr;
    return std::make_unique<ResumedFrontEnd>(site, attempt);
}

}  // namespace cudac::snapshot
