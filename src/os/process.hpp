// Child processes. They stay in cudac's process group, so Ctrl-C and Ctrl-Z reach them as they reach nvcc's.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "os/descriptor.hpp"
#include "os/environment.hpp"
#include "os/io.hpp"

namespace cudac::os {

/// Whether the text holds a path of standard input. A tool whose output is collected gets /dev/null there.
inline bool names_standard_input(std::string_view text) {
    return contains_any(text, {"/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"});
}

struct Launch {
    struct Passed {
        int ours;
        int theirs;
    };
    Words argv;  ///< The program is looked for in the PATH of `environment`.
    Environment environment;
    std::vector<Passed> descriptors = {};
    bool share_streams = false;          ///< Otherwise it reads nothing, and its output is collected.
    bool may_outlast_interrupt = false;  ///< A user's program decides for itself what Ctrl-C means.
    bool share_input = false;            ///< It reads cudac's standard input, although its output is collected.
};

struct Exit {
    int code = 0;  ///< As a shell gives it: 128 more than the signal, if there was one.
    int signal = 0;
    std::uint64_t peak_rss_kb = 0;
    std::string out;
    std::string err;

    [[nodiscard]] bool ok() const { return code == 0; }
};

class Process {
  public:
    explicit Process(const Launch& launch);
    ~Process();
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;

    /// Collects output for a moment. False once the child has closed its streams.
    bool pump(int moment_ms = 25);
    [[nodiscard]] std::size_t output_size() const { return exit_.out.size() + exit_.err.size(); }
    [[nodiscard]] std::string_view err_so_far() const { return exit_.err; }
    [[nodiscard]] bool is_running() const;
    /// What the child and all that it has started hold now, leaving out mapped files.
    [[nodiscard]] std::uint64_t memory_kb() const;
    /// Kills the child and all that it has started.
    void kill() const;
    /// Asks the child to stop, and kills it if it has not within a few seconds.
    void terminate();
    Exit wait();

  private:
    int id_ = 0;       ///< On Windows, its handle.
    Descriptor tree_;  ///< On Windows, the job that holds it and its children.
    bool may_outlast_interrupt_ = false;
    std::array<Descriptor, 2> streams_;
    Exit exit_;
};

/// What a process and all that it has started hold now, leaving out mapped files.
std::uint64_t memory_of_tree_kb(int root);

/// Goes on in a new process that has its own session and none of the open files, while this one exits. The process must
/// have one thread.
void leave_caller();

/// Runs to the end. Throws Interrupted, with the child stopped, if a signal arrives.
Exit run(const Launch& launch);

}  // namespace cudac::os
