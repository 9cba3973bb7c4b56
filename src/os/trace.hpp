// Watches what a tool, and everything that it starts, depends on. See linux/preloaded/tracing.cpp.
#pragma once

#include <map>
#include <set>
#include <string>

#include "os/files.hpp"
#include "os/process.hpp"

namespace cudac::os {

struct Trace {
    std::int64_t started_ns = 0;  ///< By the file clock.
    std::map<std::string, Stamp> read;
    std::map<std::string, Stamp> resolved;
    std::set<std::string> written;
    std::set<std::string> absent;
    std::set<std::string> probed;
    std::set<std::string> listed;
    std::set<std::string> variables;
    std::set<std::string> programs;  ///< As they were named: a bare name was looked for in PATH.
    std::set<std::string> started;   ///< The real paths of those that the library got into.
    bool used_clock = false;
    std::string gap;  ///< Why the trace may be incomplete; empty if it is whole.
};

class Tracer {
  public:
    Tracer();
    /// Makes the launch write a log at `log`, which the child reaches as `log_for_child`. Returns the start time.
    std::int64_t attach(Launch& launch, const std::string& log, const std::string& log_for_child) const;

  private:
    Descriptor library_;
};

/// Reads the log of a finished launch of `program`, and removes it.
Trace collect_trace(const std::string& log, const std::string& program, std::int64_t started_ns);

}  // namespace cudac::os
