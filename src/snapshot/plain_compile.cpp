// `resume` for `cudac g++`. The head is the `#include <...>` lines with which a source starts. The compiler gets the
// precompiled header, and a copy of the source in which those lines are empty.
//
// Guards, besides those of every precompiled header: a head is refused if it names its own file, or if the user has
// precompiled its first header. The plain compile runs after any message, if the compiler asked for a date, and unless
// head and tail preprocess to the code of the real source. The depfile comes from that source too.
#include <cmath>

#include "os/file_system.hpp"
#include "os/path.hpp"
#include "snapshot/precompiled_header.hpp"
#include "snapshot/side_run.hpp"

namespace cudac::snapshot {
namespace {

class PrecompiledIncludes : public PrecompiledHeader {
  public:
    using PrecompiledHeader::PrecompiledHeader;

  private:
    static bool concerns_depfile(const plan::Argument& each) {
        return each.option.starts_with("-M") || (each.is_flag() && each.value.starts_with("-M"));
    }

    /// These macros differ between the targets that share a head. gcc refuses the head if it mentions one.
    static bool names_target(const plan::Argument& each) {
        return each.is_flag() && each.value.starts_with("-D") &&
               (each.value.starts_with("-DTORCH_EXTENSION_NAME=") || each.value.ends_with("_EXPORTS"));
    }

    [[nodiscard]] plan::Stage flags_of_head() const {
        auto command = attempt.command;
        std::erase_if(command.arguments, [](const plan::Argument& each) {
            return each.use != plan::Use::literal || each.role == plan::Role::source || concerns_depfile(each) ||
                   names_target(each);
        });
        return command;
    }

    static Words preprocessing_of(plan::Stage command) {
        std::erase_if(command.arguments, [](const plan::Argument& each) {
            return each.option == "-o" || (each.is_flag() && each.value == "-c");
        });
        command.arguments.insert(command.arguments.begin(), {{"-E"}, {"-P"}});
        return command.argv();
    }

    void take(os::Launch& launch) override {
        constexpr std::uint64_t preprocessor_kb = 200'000;
        constexpr std::uint64_t largest_source = 8U << 20U;
        source_ = stage.file(plan::Use::literal, plan::Role::source);
        stamp_ = os::status(source_).stamp;
        if (stamp_.size > largest_source) return;
        os::write_back(source_);
        text_ = os::read_file(source_);
        const auto command = digest_of_command(flags_of_head(), launch);
        source_key_ = os::Hasher().add(command).add(site.working_directory).add(source_).digest();
        std::vector<Candidate> all;
        for (auto cut : cuts_of_includes(text_)) {
            cut.digest = os::Hasher().add(command).add(cut.digest).digest();
            all.push_back({.cut = cut, .worth = std::exp2(all.size()), .key = cut.digest, .is_precompiled = true});
        }
        note_sightings(all);
        if (head_store->is_refused(source_key_)) return;
        std::optional<Record> record;
        const auto choice = choose_valid(all, record);
        if (choice.into != nullptr) into = *choice.into;
        if (choice.from == nullptr) note_refusal(all);
        auto tail = attempt.command;
        std::erase_if(tail.arguments, concerns_depfile);
        if (choice.from == nullptr || !messages_of(*choice.from).empty() || !include(*choice.from, *record, tail))
            return;
        os::write_file(own_file(path::name(protocol::source_file)), without_includes(text_, choice.from->cut));
        head_code_ = record->code;
        whole_run_.emplace(workspace, workspace.launch_of(preprocessing_of(attempt.command), attempt.variables), true);
        whole_.emplace(whole_run_->launch());
        use_idle_core("preprocessing the real source", preprocessor_kb, whole_->work());
        channel.emplace(launch, own_file());
        launch.argv = tail.argv();
        launch.environment.variables[protocol::program_variable] = "cc1plus";
        launch.environment.variables[protocol::input_variable] = source_;
        tail.arguments.push_back({"-fpch-preprocess"});
        tail_preprocessor_ = launch;
        tail_preprocessor_.argv = preprocessing_of(tail);
        attempt.note_shortcut(resume_name);
        is_in_doubt = true;
    }

    std::string doubt_about(launch::StageResult& result) override {
        constexpr std::uint64_t noisy_s = 600;
        if (!is_in_doubt) return "";
        if (!result.exit.ok() && !contains(result.exit.err, header_name)) return "it failed";
        const os::MappedFile object(workspace.path_of(stage.file(plan::Use::output, plan::Role::object)));
        // The compiler reads the copy, which the trace does not show.
        const auto message = channel->receive();
        const bool has_read_copy = message && message->event == protocol::Event::opened_copy;
        tool().skipped().read.emplace(source_, stamp_);
        if (result.exit.ok() && result.exit.out.empty() && result.exit.err.empty() && has_read_copy &&
            !tool().trace().used_clock && !contains(object.bytes(), protocol::run_directory) && has_real_code())
            return "";
        head_store->refuse(source_key_, noisy_s);
        return "it printed a message, or may have seen that its source was a copy";
    }

    /// After a precompiled header, gcc's preprocessor sees what parsing the head has done: builtins that were declared
    /// or hidden, and macros that a change of target has reset. It also skips any copy of a `#pragma once` header.
    bool has_real_code() {
        const launch::ToolRun preprocessor(workspace, tail_preprocessor_, true);
        const auto tail = os::run(preprocessor.launch());
        const auto& whole = whole_->result();
        if (!tail.ok() || !whole.ok() || !whole.err.empty()) return false;
        // Only this run has read the files of both, so only it shows a header in the head with a copy in the tail.
        const auto& read = whole_run_->trace().read;
        tool().skipped().read.insert(read.begin(), read.end());
        const auto code = code_in(whole.out);
        const auto tail_code = code_in(tail.out);
        return !find_hazard_in_tail(tail_code) && code.ends_with(tail_code) &&
               os::digest_of(std::string_view(code).substr(0, code.size() - tail_code.size())) == head_code_;
    }

    void make_head(const launch::Draft& draft) override {
        const auto& result = draft.result;
        constexpr std::size_t least_head = 900'000;
        constexpr double least_compile_ms = 500;
        constexpr std::uint64_t day_s = 86'400;
        const auto& started = tool().trace().started;
        const auto is_gcc = [](const os::TracedProgram& each) { return path::name(each.path) == "cc1plus"; };
        if (result.duration_ms < least_compile_ms || std::none_of(started.begin(), started.end(), is_gcc)) return;
        // Preprocessing the head shows its size, its pragmas and what it depends on.
        const auto head = includes_before(text_, into->cut);
        const auto file = path::join(plan::temporary_folder, header_name);
        os::write_file(workspace.path_of(file), std::string(known_gcc_only) + head);
        auto command = flags_of_head();
        // With that flag it looks for the user's own precompiled header, and names one in a pragma.
        append(command.arguments,
               {{"-E"}, {"-P"}, {"-fpch-preprocess"}, {.value = "c++", .option = "-x"}, {file, plan::Use::input}});
        launch::ToolRun preprocessor(workspace, workspace.launch_of(command.argv(), attempt.variables), true);
        const auto exit = os::run(preprocessor.launch());
        if (!exit.ok() || !exit.err.empty() || contains(exit.out, os::SharedDirectory::path_for_children))
            return refuse_for(*into, "it has a message, or names its own file");
        if (const auto hazard = find_hazard_in_head(exit.out))
            return refuse_for(*into, "it has " + quoted_text(hazard->text));
        if (exit.out.size() < least_head) return head_store->refuse(source_key_, day_s);
        const auto read = preprocessor.dependencies(site.cache.tracker(), [](const std::string&) { return false; },
                                                    {.preprocesses = true});
        auto trial = trial_of(result, plan::Role::object);
        std::erase_if(trial.compile.arguments, concerns_depfile);
        trial.variables = {{protocol::program_variable, "cc1plus"}, {protocol::input_variable, source_}};
        trial.input_name = path::name(protocol::source_file);
        trial.whole = text_;
        trial.tail = without_includes(text_, into->cut);
        precompile(precompiler(flags_of_head()), head, exit.out.size(),
                   {.dependencies = read, .code = os::digest_of(code_in(exit.out))}, trial);
    }

    std::string source_;
    std::string text_;
    os::Stamp stamp_;
    Digest source_key_;
    Digest head_code_;
    os::Launch tail_preprocessor_;
    std::optional<launch::ToolRun> whole_run_;
    std::optional<SideRun> whole_;  ///< The preprocessor on the real source. It writes the depfile too.
};

}  // namespace

std::unique_ptr<launch::Run> make_precompiled_includes(const launch::Site& site, launch::Attempt& attempt) {
    const auto& stage = attempt.stage;
    const bool is_c =
        stage.file(plan::Use::literal, plan::Role::source).ends_with(".c") || stage.option_value("-x") == "c";
    return is_c || !may_precompile(site, attempt) ? nullptr : std::make_unique<PrecompiledIncludes>(site, attempt);
}

}  // namespace cudac::snapshot
