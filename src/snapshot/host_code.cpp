// `resume` for the compile of the host code that cudafe++ has written.
//
// Guards, besides those of every precompiled header: it is only for the compiles that `split_host` has made. Messages
// from the head are replayed only if a plain compile began with the same. The plain stage runs after any message from
// the tail that does not concern the source's own lines alone.
#include "os/path.hpp"
#include "snapshot/precompiled_header.hpp"
#include "snapshot/unnamed_namespace.hpp"

namespace cudac::snapshot {
namespace {

class PrecompiledHostCode : public PrecompiledHeader {
  public:
    using PrecompiledHeader::PrecompiledHeader;

  private:
    [[nodiscard]] std::string input() const { return stage.file(plan::Use::input, plan::Role::host_code); }

    [[nodiscard]] std::string_view text() const { return renamed_ ? renamed_->text : original_->bytes(); }

    /// It is refused while this source must have the real name for libcu++'s unnamed namespace.
    [[nodiscard]] Digest renaming_key() const { return os::Hasher().add(source_key_).add("renamed").digest(); }

    void stop_renaming() const {
        constexpr std::uint64_t day_s = 86'400;
        if (renamed_) head_store->refuse(renaming_key(), day_s);
    }

    [[nodiscard]] plan::Stage head_command() const {
        auto command = attempt.command;
        std::erase_if(command.arguments, [](const plan::Argument& each) { return each.use != plan::Use::literal; });
        return precompiler(command);
    }

    void take(os::Launch& launch) override {
        const auto command = digest_of_command(head_command(), launch);
        source_key_ = os::Hasher().add(command).add(site.working_directory).add(input()).digest();
        original_.emplace(workspace.path_of(input()));
        if (!head_store->is_refused(renaming_key())) renamed_ = RenamedHostCode::of(original_->bytes());
        std::vector<Candidate> all;
        for (const auto& cut : cuts_of_host_code(text()))
            all.push_back({.cut = cut,
                           .worth = static_cast<double>(cut.offset),
                           .key = os::Hasher().add(command).add(cut.digest).digest(),
                           .is_precompiled = true});
        note_sightings(all, text().size());

        std::optional<Record> record;
        const auto choice = choose_valid(all, record);
        // Some header may use the renamed variable.
        if (!all.empty() && all.back().is_refused) stop_renaming();
        if (choice.into != nullptr) into = *choice.into;
        candidates_ = all;
        if (choice.from == nullptr) return note_refusal(all);
        noisy_key_ = os::Hasher().add(choice.from->key).add("noisy").digest();
        if (head_store->is_refused(noisy_key_))
            return attempt.note_miss(resume_name, "a compile after this head has lately printed a warning");
        if (const auto hazard = find_hazard_in_tail(text().substr(choice.from->cut.offset)))
            return attempt.note_miss(resume_name, "the text after the head has " + quoted_text(hazard->text));
        head_messages_ = messages_of(*choice.from);
        source_name_ = between(text(), "\"", "\"");
        auto tail = attempt.command;
        if (!record->messages.starts_with(head_messages_) || !include(*choice.from, *record, tail)) return;

        // The tail keeps the file's name, which reaches the object.
        os::write_file(own_file(path::name(input())), host_tail(text(), choice.from->cut));
        *tail.find(plan::Use::input, plan::Role::host_code) = {in_run_directory(path::name(input()))};
        tail.arguments.insert(tail.arguments.begin(),
                              {.value = std::string(os::SharedDirectory::path_for_children), .option = "-iquote"});
        channel.emplace(launch, own_file());
        launch.argv = tail.argv();
        attempt.note_shortcut(resume_name);
        is_in_doubt = true;
    }

    std::string doubt_about(launch::StageResult& result) override {
        constexpr std::uint64_t noisy_s = 600;
        if (!is_in_doubt) return "";
        if (renamed_ && contains(result.exit.err, result.exit.ok() ? namespace_alias : "_GLOBAL__N_")) {
            stop_renaming();
            return "it uses the variable in libcu++'s unnamed namespace";
        }
        if (!result.exit.ok() || !result.exit.out.empty()) return "it failed";
        if (!would_follow_head(result.exit.err)) {
            // Other sources would most likely be compiled twice for the same warning.
            head_store->refuse(noisy_key_, noisy_s);
            return "it printed a message that may differ from a plain compile's";
        }
        result.exit.err.insert(0, head_messages_);
        const auto output = workspace.path_of(stage.file(plan::Use::output, plan::Role::assembly));
        const auto assembly = os::read_file(output);
        if (contains_any(assembly, {protocol::run_directory, "\"head.cu"})) return "the head's name reached the output";
        if (!renamed_) return "";
        const auto real = renamed_->with_real_name(assembly);
        if (real) os::write_file(output, *real);
        return real ? "" : "the namespace's alias was left";
    }

    /// gcc words a message after the one before it, and about a place in the head after how that was included.
    [[nodiscard]] bool would_follow_head(const std::string& messages) const {
        const auto lines = split(messages, "\n");
        return lines.empty() ||
               (head_messages_.empty() && std::all_of(lines.begin(), lines.end(), [&](const auto& line) {
                    return line.starts_with(' ') || line.starts_with(source_name_ + ':');
                }));
    }

    /// The head depends on nothing that the compile which has just ended did not.
    void make_head(const launch::Draft& draft) override {
        const auto& result = draft.result;
        while (const auto hazard = find_hazard_in_head(text().substr(0, into->cut.offset))) {
            const auto first = std::ranges::lower_bound(candidates_, hazard->offset, {},
                                                        [](const auto& each) { return each.cut.offset; });
            refuse_for(*first, "it has " + quoted_text(hazard->text));
            if (first == candidates_.begin() || std::prev(first)->exists || channel) return;
            into = *std::prev(first);
        }
        auto trial = trial_of(result, plan::Role::assembly);
        trial.input_name = path::name(input());
        trial.compile.arguments.push_back({in_run_directory(trial.input_name)});
        trial.whole = original_->bytes();
        trial.tail = host_tail(text(), into->cut);
        trial.included_files = workspace.paths_of(stage.inputs());
        std::erase(trial.included_files, workspace.path_of(input()));
        precompile(head_command(), host_head(text(), into->cut), into->cut.offset,
                   {.dependencies = draft.dependencies,
                    .messages = result.exit.err,
                    .renamed = renamed_ ? renamed_->real_name : ""},
                   trial);
    }

    std::vector<Candidate> candidates_;
    std::optional<os::MappedFile> original_;
    std::optional<RenamedHostCode> renamed_;
    Digest source_key_;
    Digest noisy_key_;
    std::string source_name_;
    std::string head_messages_;
};

}  // namespace

std::unique_ptr<launch::Run> make_precompiled_host_code(const launch::Site& site, launch::Attempt& attempt) {
    const auto& stage = attempt.stage;
    const bool applies = stage.find(plan::Use::output, plan::Role::assembly) != nullptr &&
                         stage.option_value("-x") == "c++" && may_precompile(site, attempt);
    return applies ? std::make_unique<PrecompiledHostCode>(site, attempt) : nullptr;
}

}  // namespace cudac::snapshot
