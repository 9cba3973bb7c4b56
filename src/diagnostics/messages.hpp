// Tool output as whole messages, each with its excerpt, notes and backtrace.
#pragma once

#include <set>

#include "diagnostics/headline.hpp"

namespace cudac::diagnostics {

/// Every byte of the output is in the `text` of exactly one message, in order.
/// Text that is not recognised has the severity "info".
std::vector<Diagnostic> read_messages(std::string_view output);

/// Unused variables, functions and labels, unreachable statements, and skipped libraries. Never an error.
bool is_noise(const Diagnostic& diagnostic);

/// A message of cudac's own.
Diagnostic own_message(const std::string& severity, const std::string& message, const std::string& hint = "");

/// Gathers the messages of a build's stages.
class Collector {
  public:
    explicit Collector(bool filter) : filter_(filter) {}
    /// When filtering, drops noise, and what an earlier pass over the same source has said.
    /// `source` is that of the stage, if it has one.
    void add(std::string_view output, const std::string& source = "");

    std::vector<Diagnostic> kept;
    unsigned suppressed = 0;

  private:
    bool filter_;
    std::set<std::string> seen_;
};

}  // namespace cudac::diagnostics
