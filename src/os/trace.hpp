// Watches what a tool, and everything that it starts, depends on. See linux/preloaded/trace_log.hpp.
#pragma once

#include <map>
#include <set>
#include <string>

#include "os/files.hpp"
#include "os/process.hpp"

namespace cudac::os {

/// One program that the tracing library got into.
struct TracedProgram {
    std::string path;  ///< With its links resolved.
    unsigned process = 0;
    std::pair<std::uint64_t, std::uint64_t> stream_inodes = {};  ///< Of its standard output and error.
    Words environment = {};                                      ///< Only for nvcc.
    std::string directory = {};                                  ///< Only for nvcc.
    bool used_clock = false;
};

/// What was done before the last nvcc started. It leaves out what nvcc's children do, such as a host compiler's script.
struct BeforeNvcc {
    std::set<std::string> written = {};
    std::set<std::string> read_by_scripts = {};
    std::string gap = {};
    bool goes_on = false;  ///< One of these earlier programs used a file or started a program later, too.
};

struct Trace {
    std::int64_t started_ns = 0;  ///< By the file clock.
    std::map<std::string, Stamp> read;
    std::set<std::string> libraries;  ///< Those of `read` that the loader mapped.
    /// Paths whose links were followed. Where one led to a file with another name, it has that file's stamp.
    std::map<std::string, Stamp> resolved;
    std::set<std::string> written;
    std::set<std::string> absent;
    std::set<std::string> probed;
    std::set<std::string> denied;
    std::set<std::string> listed;
    std::set<std::string> read_by_scripts;
    std::set<std::string> probed_by_scripts;
    std::set<std::string> variables;
    std::set<std::string> programs;      ///< As they were named: a bare name was looked for in PATH.
    std::vector<TracedProgram> started;  ///< In order.
    bool used_clock = false;
    bool is_tuned_natively = false;
    bool changed_directory = false;
    bool has_failed_write = false;
    std::string gap;  ///< What a tool did that the trace cannot show; empty if the trace is whole.
    BeforeNvcc before_nvcc;

    /// What the tools used, without the programs themselves.
    static auto fields(auto& self) {
        return std::tie(self.read, self.resolved, self.libraries, self.absent, self.probed, self.denied, self.listed,
                        self.variables);
    }
};

/// Adds what an earlier part of the same run used.
void add_uses(Trace& trace, const Trace& earlier);
void forget_paths(Trace& trace, const std::function<bool(const std::string&)>& is_forgotten);

struct TraceLog {
    std::string path;  ///< Empty if there is no tracing library.
    std::string program;
    std::int64_t started_ns = 0;
};

class Tracer {
  public:
    /// Where tools find the tracing library.
    static constexpr std::string_view library_path = "/proc/self/fd/198";

    Tracer();
    /// The digest of the tracing library.
    static const Digest& library();
    /// Makes the launch write a log at `log`, which the child reaches as `log_for_child`.
    TraceLog attach(Launch& launch, const std::string& log, const std::string& log_for_child) const;

  private:
    Descriptor library_;
};

/// Whether the loader has complained of the tracing library, as one for an older C library or another processor does.
inline bool complains_of_tracer(std::string_view messages) {
    while (!messages.empty()) {
        const auto line = take_line(messages);
        if (contains(line, Tracer::library_path) && !contains(line, "LD_PRELOAD=")) return true;
    }
    return false;
}

/// Reads the log of a launch that is standing still.
Trace read_trace(const TraceLog& log);
/// Reads the log of a launch that has ended, and removes it.
Trace collect_trace(const TraceLog& log);

}  // namespace cudac::os
