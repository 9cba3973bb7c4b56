// cudac's side of waiting compilers. linux/preloaded/run.hpp is the side that runs within them.
#pragma once

#include <optional>

#include "os/process.hpp"
#include "snapshot/protocol.hpp"

namespace cudac::snapshot {

/// Connects cudac with one run of a tool, and gives that a directory at `protocol::run_directory`.
class ResumeChannel {
  public:
    ResumeChannel(os::Launch& launch, const std::string& run_directory);

    /// It does not wait.
    [[nodiscard]] std::optional<protocol::Message> receive() const;
    void answer(bool is_yes) const;

  private:
    os::Descriptor ours_;
    os::Descriptor theirs_;
    os::Descriptor directory_;
};

/// All that a fork inherits and cannot be handed: the user, limits, control group, namespaces, priority and cores.
const std::string& inherited_state();
std::string stand_in(std::size_t number);
bool has_one_thread(int process);

/// Holds a directory for each of this user's heads. Empty if there is no such place.
std::string heads_directory();
/// How the names start of the heads that count against this process's memory limit.
std::string heads_prefix();
bool can_listen_in(const std::string& directory);
/// The process that keeps a head; 0 if it cannot be seen from here, and nothing if there is none.
std::optional<int> keeper_of(const std::string& head);
/// Ends that process, and removes the directory.
void remove_head(const std::string& head);
/// Frees the memory of all the heads with that prefix. False if there were none.
bool remove_heads_for_memory();

/// Numbers in a file that processes share without a lock. It reads as zeros if it cannot be opened.
class SharedNumbers {
  public:
    explicit SharedNumbers(const std::string& path);
    [[nodiscard]] std::uint64_t get(std::size_t index) const;
    void set(std::size_t index, std::uint64_t value) const;

  private:
    os::Descriptor file_;
};

}  // namespace cudac::snapshot
