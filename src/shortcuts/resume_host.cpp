// `resume` for the host compiler, which reads all its input before it parses any, and so cannot wait. The head of the
// host code becomes a precompiled header, which is made in the background after a compile that could have used it.
//
// Guards: it is only for the compiles that `split_host` has made, so for gcc with no debug data. A head ends before any
// pragma that gcc would lose. Messages from the head are replayed only if a plain compile began with the same.
// The plain stage runs after any message from the tail that does not concern the source's own lines alone.
#include "os/file_system.hpp"
#include "os/path.hpp"
#include "shortcuts/resume.hpp"
#include "support/log.hpp"

namespace cudac::shortcuts {
namespace {

std::string in_run_directory(std::string_view name) { return path::join(os::resume_protocol::run_directory, name); }

class PrecompiledHead : public ResumeHook {
  public:
    using ResumeHook::ResumeHook;

  private:
    void take(os::Launch& launch) override {
        const auto input = run.stage.file(plan::Use::input, plan::Role::host_code);
        const os::MappedFile text(workspace.path_of(input));
        const auto command = digest_of_command(precompiler(), launch);
        source_key_ = os::Hasher().add(command).add(run.context.working_directory).add(input).digest();
        std::vector<heads::Candidate> all;
        for (const auto& cut : heads::cuts_of_host_code(text.bytes()))
            all.push_back(
                {cut, false, static_cast<double>(cut.offset), os::Hasher().add(command).add(cut.digest).digest()});
        note_sightings(all, text.bytes().size());
        if (head_store->is_refused(source_key_)) return;
        std::optional<heads::Record> record;
        const auto choice = choose_valid(all, record);
        if (choice.into != nullptr) into_ = *choice.into;
        if (choice.from == nullptr) return;
        const auto directory = head_store->directory_of(choice.from->key);
        head_messages_ = os::read_file(path::join(directory, path::name(os::resume_protocol::messages_file)));
        if (!record->messages.starts_with(head_messages_)) return;
        source_name_ = between(text.bytes(), "\"", "\"");

        if (!run.dependencies.merge(record->dependencies)) return;

        // The tail keeps the file's name, which reaches the object.
        os::write_file(own_file(path::name(input)), heads::host_tail(text.bytes(), choice.from->cut));
        os::replace_with_link(own_file(heads::precompiled_name), path::join(directory, heads::precompiled_name));
        head_store->note_use(choice.from->key);
        auto tail = run.command;
        *tail.find(plan::Use::input, plan::Role::host_code) = {in_run_directory(path::name(input))};
        tail.arguments.insert(tail.arguments.begin(),
                              {{.value = in_run_directory("head.h"), .option = "-include"},
                               {.value = std::string(os::SharedDirectory::path_for_children), .option = "-iquote"}});
        channel_.emplace(launch, own_file());
        launch.argv = tail.argv();
        run.note_shortcut(resume_name);
        is_in_doubt = true;
    }

    std::string doubt_about(execute::StageResult& result) override {
        constexpr std::uint64_t noisy_s = 600;
        peak_kb_ = result.exit.peak_rss_kb;
        if (!is_in_doubt) return "";
        if (!result.exit.ok() || !result.exit.out.empty()) return "it failed";
        if (!would_follow_head(result.exit.err)) {
            head_store->refuse(source_key_, noisy_s);
            return "it printed a message that may differ from a plain compile's";
        }
        result.exit.err.insert(0, head_messages_);
        const os::MappedFile assembly(workspace.path_of(run.stage.file(plan::Use::output, plan::Role::assembly)));
        return contains_any(assembly.bytes(), {os::resume_protocol::run_directory, "head.cu"})
                   ? "the head's name reached the output"
                   : "";
    }

    /// gcc words a message after the one before it, and about a place in the head after how that was included.
    [[nodiscard]] bool would_follow_head(const std::string& messages) const {
        const auto lines = split(messages, "\n");
        return lines.empty() ||
               (head_messages_.empty() && std::all_of(lines.begin(), lines.end(), [&](const auto& line) {
                    return line.starts_with(' ') || line.starts_with(source_name_ + ':');
                }));
    }

    [[nodiscard]] plan::Stage precompiler() const {
        auto command = run.command;
        std::erase_if(command.arguments, [](const plan::Argument& each) { return each.is_implicit; });
        for (auto& argument : command.arguments) {
            if (argument.role == plan::Role::host_code) argument = {in_run_directory("head.h")};
            if (argument.option == "-o")
                argument = {.value = in_run_directory(heads::precompiled_name), .option = "-o"};
            if (argument.option == "-x") argument.value = "c++-header";
            if (argument.is_flag() && argument.value == "-S") argument.value = "-c";
        }
        return command;
    }

    void store(const execute::StageResult& result) override {
        try {
            if (into_) precompile(*into_, result.exit.err);
        } catch (const Failure& error) {
            log::debug("the head is not precompiled: {}", error.what());
        }
    }

    /// The head depends on nothing that the compile which has just ended did not.
    void precompile(const heads::Candidate& head, const std::string& messages) {
        constexpr std::uint64_t bytes_per_head_byte = 50;
        constexpr unsigned cores_per_compiler = 4;
        const auto expected_bytes = head.cut.offset * bytes_per_head_byte;
        const auto others = head_store->list();
        const auto under_way = std::count_if(others.begin(), others.end(), [](const heads::Listed& each) {
            return !each.is_ready && each.summary.stage == plan::kinds::host_compile.name;
        });
        if (under_way > os::usable_cores() / cores_per_compiler || os::memory().available_kb < 3 * peak_kb_ ||
            os::free_bytes(os::heads_directory()) < 4 * expected_bytes)
            return;
        const auto claim = head_store->try_claim(head.key);
        if (!claim || !head_store->create(head.key, summary_of(head, expected_bytes / 1024),
                                          {.dependencies = run.dependencies, .messages = messages}))
            return;
        const auto directory = head_store->directory_of(head.key);
        const os::MappedFile text(workspace.path_of(run.stage.file(plan::Use::input, plan::Role::host_code)));
        os::write_file(path::join(directory, "head.h"), heads::host_head(text.bytes(), head.cut));
        auto variables = run.variables;
        variables[os::resume_protocol::program_variable] = "";
        variables[os::resume_protocol::into_variable] = directory;
        variables[os::resume_protocol::idle_variable] = fmt::to_string(run.context.resume.idle_timeout_s);
        variables["TMPDIR"] = os::resume_protocol::run_directory;
        // The preloaded library moves the compiler into the background, so this returns at once.
        os::run(execute::ToolRun(workspace, workspace.launch_of(precompiler().argv(), variables), true).launch());
        log::debug("{} bytes of host code are being precompiled", head.cut.offset);
    }

    Digest source_key_;
    std::string source_name_;
    std::string head_messages_;
    std::optional<heads::Candidate> into_;
    std::optional<os::ResumeChannel> channel_;
    std::uint64_t peak_kb_ = 0;
};

}  // namespace

std::unique_ptr<execute::StageHook> make_precompiled_head(execute::StageRun& run) {
    const auto& stage = run.stage;
    const bool applies = stage.find(plan::Use::output, plan::Role::assembly) != nullptr &&
                         stage.option_value("-x") == "c++" && stage.option_value("-include").empty() &&
                         stage.option_value("-imacros").empty() &&
                         !stage.has_flag_starting({"-include", "-imacros", "-fsanitize", "-fplugin", "-fmodule",
                                                   "-fopenacc", "-fopt-info", "-fprofile", "-Wp,"});
    return applies ? std::make_unique<PrecompiledHead>(run) : nullptr;
}

}  // namespace cudac::shortcuts
