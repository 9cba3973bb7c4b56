// The part of `resume` that is the same for every tool that waits as a process: choosing a head, answering the tool at
// the cut, and bringing what it did in the head into a later build.
#pragma once

#include "shortcuts/resume.hpp"

namespace cudac::shortcuts {

class ResumedProcess : public ResumeHook {
  public:
    using ResumeHook::ResumeHook;

    std::uint64_t measure_further_memory_kb() override;
    std::optional<execute::StageResult> poll(os::Process& tool) override;

  protected:
    /// Sets `from` and `into`, and waits if another run is making a better head. False if there is neither.
    bool pick(std::vector<heads::Candidate>& all, bool can_do_both);
    /// `input` is the path by which the tool opens it.
    void attach(os::Launch& launch, const std::string& program, const std::string& input);
    std::string doubt_about(execute::StageResult& result) override;
    /// No head of that kind is made if it is at least that long.
    void refuse_from(std::size_t offset, bool is_shared);
    /// Whether the tool may wait with this behind it. It may take out what does not belong to the head.
    virtual bool may_wait(heads::Record& /*record*/) { return true; }

    std::optional<heads::Candidate> from;
    std::optional<heads::Candidate> into;
    std::optional<heads::Record> head;  ///< Of `from`, once the run has resumed.
    bool is_attached = false;
    bool has_real_names = false;

  private:
    bool is_valid(const heads::Candidate& candidate, const heads::Record& record) override;
    void read_events(os::Process* tool);
    bool leave_head(os::Process& tool, int process);
    std::string path_here(const std::string& tools_path);

    std::vector<heads::Candidate> candidates_;
    std::optional<heads::Record> offered_;  ///< Of `from`.
    std::optional<os::FileLock> claim_;
    std::optional<os::ResumeChannel> channel_;
    std::string input_;
    Stopwatch since_start_;
    bool has_reached_cut_ = false;
    int copy_ = 0;
    std::uint64_t peak_kb_ = 0;
    std::string trouble_;
};

}  // namespace cudac::shortcuts
