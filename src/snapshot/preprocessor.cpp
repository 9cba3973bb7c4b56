// `resume` for gcc's preprocessor. It gets a copy of the source with blank lines at the end, and waits when it first
// touches the tail. Every header that it has read by then is checked before it is resumed.
//
// Guards: the copy's end could show in an error, and its date in __TIMESTAMP__. So the plain stage runs after a
// failure, and if the tool asked for a date. With a shared head it also runs after any message, since that would hold
// the source's alias.
#include <cmath>

#include "os/file_system.hpp"
#include "os/path.hpp"
#include "snapshot/source_alias.hpp"
#include "snapshot/waiting_tool.hpp"

namespace cudac::snapshot {
namespace {

class ResumedPreprocessor : public WaitingTool {
  public:
    using WaitingTool::WaitingTool;

  private:
    void take(os::Launch& launch) override {
        constexpr std::uint64_t largest_source = 8U << 20U;
        constexpr std::size_t most_cuts = 64;
        source_ = stage.file(plan::Use::literal, plan::Role::source);
        const auto status = os::status(source_);
        stamp_ = status.stamp;
        if (status.type != os::FileType::regular || stamp_.size > largest_source) return;
        os::write_back(source_);
        const auto text = os::read_file(source_);
        const auto padded = padded_source(text);
        command_ = os::Hasher().add(identity_of(attempt.command, launch)).add(fmt::to_string(padded.size())).digest();
        auto cuts = cuts_of_source(padded);
        if (cuts.size() > most_cuts) cuts.erase(cuts.begin() + 1, cuts.end() - most_cuts);
        std::vector<Candidate> all;
        const auto add = [&](Cut cut, const Digest& command, bool is_shared) {
            cut.digest = os::Hasher().add(command).add(cut.digest).digest();
            // Any one #include may be the costly one. A shared head is worth what the own one of that line is.
            const auto place = std::ranges::lower_bound(cuts, cut.skipped, {}, &Cut::skipped) - cuts.begin();
            all.push_back({cut, is_shared, std::exp2(place), cut.digest});
        };
        for (const auto& cut : cuts) add(cut, command_, false);
        if (!head_store->is_refused(sharing_key())) alias_ = SourceAlias::of(attempt.command, text, launch.environment);
        if (alias_) {
            const auto shared = identity_of(alias_->shared_command(attempt.command), launch);
            for (const auto& cut : shared_cuts_of_source(text)) add(cut, shared, true);
        }
        note_sightings(all);
        if (head_store->is_refused(command_) || !pick(all, false)) return;

        const auto& chosen = into ? *into : *from;
        if (!chosen.is_shared) alias_.reset();
        os::write_file(own_file("source"), alias_ ? padded_source(text, chosen.cut) : padded);
        attach(launch, "cc1plus", source_);
        is_in_doubt = true;
        if (!alias_) return;
        launch.argv = SourceAlias::with_fixed_output(attempt.command).argv();
        launch.environment.variables[protocol::alias_variable] = alias_->path();
    }

    [[nodiscard]] Digest identity_of(const plan::Stage& command, const os::Launch& launch) const {
        return os::Hasher()
            .add(digest_of_command(command, launch))
            .add(inherited_state())
            .add(cache::recorded_directory(site.working_directory, site.environment))
            .digest();
    }

    /// It is refused while this source cannot use shared heads.
    [[nodiscard]] Digest sharing_key() const { return os::Hasher().add(command_).add("shared").digest(); }

    bool may_wait(Record& record) override {
        if (alias_ && alias_->may_show_in(record.trace)) return false;
        // gcc's driver follows the source's links, and does so again in each run. Its content is no part of the head.
        if (alias_) os::forget_paths(record.trace, [&](const std::string& path) { return path == source_; });
        if (const auto found = record.trace.resolved.find(source_); found != record.trace.resolved.end())
            found->second = {};
        return record.messages.empty();
    }

    std::string doubt_about(launch::StageResult& result) override {
        constexpr std::uint64_t dated_s = 300;
        if (!is_attached) return "";
        if (auto doubt = WaitingTool::doubt_about(result); !doubt.empty()) return doubt;
        if (!result.exit.ok()) return "it failed";
        if (tool().trace().used_clock) {
            head_store->refuse(command_, dated_s);
            return "it asked for a date";
        }
        if (auto doubt = alias_ ? write_real_output(result.exit) : ""; !doubt.empty()) return doubt;
        // The tool reads cudac's copy of the source, which the trace does not show.
        tool().skipped().read.emplace(source_, stamp_);
        return "";
    }

    /// Returns the doubt, if there is one.
    std::string write_real_output(const os::Exit& exit) {
        constexpr std::uint64_t hour_s = 3600;
        if (!exit.err.empty() || !exit.out.empty() || alias_->may_show_in(tool().trace())) {
            head_store->refuse(sharing_key(), hour_s);
            return "the source's alias may show";
        }
        const auto written = own_file(path::name(SourceAlias::output_path));
        const auto output =
            os::is_file(written) ? alias_->with_real_name(os::MappedFile(written).bytes()) : std::nullopt;
        if (!output) {
            head_store->refuse((into ? *into : *from).key, hour_s);
            return "it did not take the source's alias";
        }
        os::write_file(workspace.path_of(attempt.command.file(plan::Use::output, plan::Role::preprocessed)), *output);
        return "";
    }

    std::string source_;
    os::Stamp stamp_;
    Digest command_;
    std::optional<SourceAlias> alias_;  ///< Set if the head is a shared one.
};

}  // namespace

std::unique_ptr<launch::Run> make_resumed_preprocessor(const launch::Site& site, launch::Attempt& attempt) {
    const auto& stage = attempt.stage;
    if (std::ranges::none_of(site.graph.stages, [](const auto& each) { return each.traits.gcc_major > 0; }))
        return nullptr;

    const bool applies = stage.option_value("-x") == "c++" &&
                         stage.find(plan::Use::literal, plan::Role::source) != nullptr &&
                         stage.traits.safety >= plan::FlagSafety::divisible;
    return applies ? std::make_unique<ResumedPreprocessor>(site, attempt) : nullptr;
}

}  // namespace cudac::snapshot
