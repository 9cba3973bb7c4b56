// Passes on what stages print, in the order in which nvcc would have run them, as soon as that order is certain.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "os/process.hpp"

namespace cudac::engine {

struct OutputListener {
    /// Given a stage's position, and more of its standard output and error. Calls never overlap.
    std::function<void(std::size_t stage, std::string_view out, std::string_view err)> on_output = {};
    /// Also pass on the messages of a stage that is still running. It may yet be run again, or by plain nvcc.
    bool wants_unfinished = false;
};

/// Its methods may be called from several threads.
class OrderedOutput {
  public:
    explicit OrderedOutput(OutputListener listener) : listener_(std::move(listener)) {}

    /// All that a running stage has written to standard error so far.
    void progress(std::size_t stage, std::string_view err);
    /// Nothing after a stage that failed is passed on.
    void finish(std::size_t stage, const os::Exit& exit);

  private:
    void pass_on(std::string_view out, std::string_view err);

    OutputListener listener_;
    std::mutex mutex_;
    std::size_t next_ = 0;
    bool has_failed_ = false;
    std::string passed_err_;  ///< Of the stage `next_`.
    std::map<std::size_t, os::Exit> finished_;
};

/// What is left of the text after the whole lines that it shares with `shown`.
std::string_view not_yet_shown(std::string_view text, std::string_view shown);

}  // namespace cudac::engine
