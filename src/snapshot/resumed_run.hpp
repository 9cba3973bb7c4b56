// What every run has in common that may start from a snapshot. snapshot/launcher.hpp describes the whole.
#pragma once

#include "launch/process_run.hpp"
#include "snapshot/head_store.hpp"
#include "snapshot/launcher.hpp"

namespace cudac::snapshot {

class ResumedRun : public launch::ProcessRun {
  public:
    using ProcessRun::ProcessRun;

    launch::Draft execute(const launch::Monitor& monitor) final;

  protected:
    /// It must change `launch` last, when nothing can fail any more.
    virtual void take(os::Launch& launch) = 0;
    /// Why the plain stage must run after all; empty if it need not.
    virtual std::string doubt_about(launch::StageResult& result) = 0;

    void watch(os::Process& /*process*/, launch::Pulse& pulse) override { pulse.is_in_doubt = is_in_doubt; }
    /// Of the command, and of all that reaches the tool in other ways and leaves no trace.
    [[nodiscard]] Digest digest_of_command(const plan::Stage& command, const os::Launch& launch) const;
    /// A file in the directory that the tool knows as `protocol::run_directory`, or that directory.
    std::string own_file(std::string_view name = "");
    /// It then drops the heads that are too small a part of `input_size` to pay.
    void note_sightings(std::vector<Candidate>& candidates, std::size_t input_size = 0) const;
    /// Leaves out the candidates that prove to be out of date, until `from` has a record or there is none.
    Choice choose_valid(std::vector<Candidate>& candidates, std::optional<Record>& record);
    virtual bool is_valid(const Candidate& head, const Record& record) = 0;
    [[nodiscard]] Summary summary_of(const Candidate& head, std::uint64_t memory_kb) const;

    std::optional<HeadStore> head_store;
    decltype(launch::Monitor::use_idle_core) use_idle_core;
    bool is_in_doubt = false;            ///< No message is shown that may have to be taken back.
    std::function<bool()> is_head_made;  ///< `take` sets this to postpone the run.
    cache::Dependencies dependencies;    ///< Those that the tool's trace will not show.
    std::uint64_t skipped_ms = 0;

  private:
    [[nodiscard]] std::string source_path() const;

    std::string own_directory_;
};

std::unique_ptr<launch::Run> make_resumed_front_end(const launch::Site& site, launch::Attempt& attempt);
std::unique_ptr<launch::Run> make_resumed_preprocessor(const launch::Site& site, launch::Attempt& attempt);
std::unique_ptr<launch::Run> make_precompiled_host_code(const launch::Site& site, launch::Attempt& attempt);
std::unique_ptr<launch::Run> make_precompiled_includes(const launch::Site& site, launch::Attempt& attempt);

}  // namespace cudac::snapshot
