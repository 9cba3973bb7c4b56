// Most of a compile parses headers that have not changed. The shortcut `resume` does that once: the preprocessor,
// cudafe++ and cicc wait after the head and are forked for each tail, and the host compiler gets a precompiled header.
// docs/resume.md gives the guards.
#pragma once

#include "execute/stage_run.hpp"
#include "heads/head_store.hpp"

namespace cudac::shortcuts {

constexpr std::string_view resume_name = "resume";

/// What the hooks of this shortcut have in common.
class ResumeHook : public execute::StageHook {
  public:
    explicit ResumeHook(execute::StageRun& run);

    void before_launch(os::Launch& launch) final;
    bool trusts(execute::StageResult& result) final;
    /// No message is shown that may have to be taken back.
    execute::Verdict verdict() final { return is_in_doubt ? execute::Verdict::undecided : execute::Verdict::holds; }

  protected:
    /// It must change `launch` last, when nothing can fail any more.
    virtual void take(os::Launch& launch) = 0;
    /// Why the plain stage must run after all; empty if it need not.
    virtual std::string doubt_about(execute::StageResult& result) = 0;

    /// Of the command, and of all that reaches the tool in other ways and leaves no trace.
    [[nodiscard]] Digest digest_of_command(const plan::Stage& command, const os::Launch& launch) const;
    /// A file in the directory that the tool knows as `os::resume_protocol::run_directory`, or that directory.
    std::string own_file(std::string_view name = "");
    /// It then drops the heads that are too small a part of `input_size` to pay.
    void note_sightings(std::vector<heads::Candidate>& candidates, std::size_t input_size = 0) const;
    /// Leaves out the candidates that prove to be out of date, until `from` has a record or there is none.
    heads::Choice choose_valid(std::vector<heads::Candidate>& candidates, std::optional<heads::Record>& record);
    virtual bool is_valid(const heads::Candidate& head, const heads::Record& record) = 0;
    [[nodiscard]] heads::Summary summary_of(const heads::Candidate& head, std::uint64_t memory_kb) const;

    execute::StageRun& run;
    execute::Workspace& workspace;
    std::optional<heads::HeadStore> head_store;
    bool is_in_doubt = false;

  private:
    [[nodiscard]] std::string source_path() const;

    std::string own_directory_;
};

std::unique_ptr<execute::StageHook> make_resumed_front_end(execute::StageRun& run);
std::unique_ptr<execute::StageHook> make_resumed_preprocessor(execute::StageRun& run);
std::unique_ptr<execute::StageHook> make_precompiled_host_code(execute::StageRun& run);
std::unique_ptr<execute::StageHook> make_precompiled_includes(execute::StageRun& run);

}  // namespace cudac::shortcuts
