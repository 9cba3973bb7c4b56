// The part of `resume` that is the same for every tool that waits as a process: choosing a head, answering the tool at
// the cut, and bringing what it did in the head into a later build.
#pragma once

#include "snapshot/resumed_run.hpp"
#include "support/stopwatch.hpp"

namespace cudac::snapshot {

class WaitingTool : public ResumedRun {
  public:
    using ResumedRun::ResumedRun;

  protected:
    void watch(os::Process& process, launch::Pulse& pulse) override;
    /// Sets `from` and `into`. False if there is neither, or if the run is postponed while another makes a better head.
    bool pick(std::vector<Candidate>& all, bool can_do_both);
    /// `input` is the path by which the tool opens it.
    void attach(os::Launch& launch, const std::string& program, const std::string& input);
    std::string doubt_about(launch::StageResult& result) override;
    /// No head of that kind is made if it is at least that long.
    void refuse_from(std::size_t offset, bool is_shared);
    /// Whether the tool may wait with this behind it. It may take out what does not belong to the head.
    virtual bool may_wait(Record& /*record*/) { return true; }

    std::optional<Candidate> from;
    std::optional<Candidate> into;
    std::optional<Record> head;  ///< Of `from`, once the run has resumed.
    bool is_attached = false;
    bool has_real_names = false;

  private:
    bool is_valid(const Candidate& candidate, const Record& record) override;
    void read_events(os::Process* process);
    bool leave_head(os::Process& process, int waiter);
    std::string path_here(const std::string& tools_path);

    std::vector<Candidate> candidates_;
    std::optional<Record> offered_;  ///< Of `from`.
    std::optional<os::FileLock> claim_;
    std::optional<ResumeChannel> channel_;
    std::string input_;
    Stopwatch since_start_;
    bool has_reached_cut_ = false;
    int copy_ = 0;
    std::uint64_t peak_kb_ = 0;
    std::string trouble_;
};

}  // namespace cudac::snapshot
