// `resume` for gcc's preprocessor. It gets a copy of the source with blank lines at the end, and waits when it first
// touches the tail. Every header that it has read by then is checked before it is resumed.
//
// Guards: the copy's end could show in an error, and its date in __TIMESTAMP__. So the plain stage runs after a
// failure, and if the tool asked for a date.
#include <cmath>

#include "shortcuts/resume_process.hpp"

namespace cudac::shortcuts {
namespace {

class ResumedPreprocessor : public ResumedProcess {
  public:
    using ResumedProcess::ResumedProcess;

  private:
    void take(os::Launch& launch) override {
        constexpr std::uint64_t largest_source = 8U << 20U;
        constexpr std::size_t most_cuts = 64;
        source_ = run.stage.file(plan::Use::literal, plan::Role::source);
        const auto status = os::status(source_);
        stamp_ = status.stamp;
        if (status.type != os::FileType::regular || stamp_.size > largest_source) return;
        const auto padded = heads::padded_source(os::read_file(source_));
        command_ = os::Hasher()
                       .add(digest_of_command(run.command, launch))
                       .add(os::inherited_state())
                       .add(cache::recorded_directory(run.context.working_directory, run.context.environment))
                       .add(fmt::to_string(padded.size()))
                       .digest();
        auto cuts = heads::cuts_of_source(padded);
        if (cuts.size() > most_cuts) cuts.erase(cuts.begin() + 1, cuts.end() - most_cuts);
        std::vector<heads::Candidate> all;
        for (auto cut : cuts) {
            // Only the source itself can use the head, and any one #include may be the costly one.
            cut.digest = os::Hasher().add(command_).add(cut.digest).digest();
            all.push_back({cut, false, std::exp2(all.size()), cut.digest});
        }
        note_sightings(all);
        if (head_store->is_refused(command_) || !pick(all, false)) return;
        os::write_file(own_file("source"), padded);
        attach(launch, "cc1plus", source_);
        is_in_doubt = true;
    }

    bool may_wait(heads::Record& record) override {
        // gcc's driver follows the source's links, and does so again in each run. Its content is no part of the head.
        if (const auto found = record.trace.resolved.find(source_); found != record.trace.resolved.end())
            found->second = {};
        return record.messages.empty();
    }

    std::string doubt_about(execute::StageResult& result) override {
        constexpr std::uint64_t dated_s = 300;
        if (!is_attached) return "";
        // The tool reads cudac's copy of the source, which the trace does not show.
        run.tool().skipped().read.emplace(source_, stamp_);
        if (auto doubt = ResumedProcess::doubt_about(result); !doubt.empty()) return doubt;
        if (result.exit.ok() && !run.tool().trace().used_clock) return "";
        if (result.exit.ok()) head_store->refuse(command_, dated_s);
        return "it failed, or asked for a date";
    }

    std::string source_;
    os::Stamp stamp_;
    Digest command_;
};

}  // namespace

std::unique_ptr<execute::StageHook> make_resumed_preprocessor(execute::StageRun& run) {
    const auto& stage = run.stage;
    // These flags show the padding, or read the source in another way.
    const bool applies =
        stage.option_value("-x") == "c++" && stage.find(plan::Use::literal, plan::Role::source) != nullptr &&
        !stage.has_flag_starting({"-traditional", "-fdirectives-only", "-fpreprocessed", "-fdebug-cpp",
                                  "-finput-charset", "-Wp,", "-Xpreprocessor", "-fplugin", "-fmodule", "-wrapper"});
    return applies ? std::make_unique<ResumedPreprocessor>(run) : nullptr;
}

}  // namespace cudac::shortcuts
