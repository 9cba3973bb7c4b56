// A client of GNU make's jobserver, in its pipe and fifo styles.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "os/descriptor.hpp"

namespace cudac::os {

class Jobserver {
  public:
    /// Null if make offers none. Call it before opening any file: in a recipe without `+`, MAKEFLAGS names
    /// descriptors that were not inherited, and a file of ours could take their numbers.
    static std::unique_ptr<Jobserver> connect(const std::string& makeflags);

    Jobserver(Descriptor read_end, Descriptor write_end, std::uint64_t pipe)
        : identity(pipe), read_end_(std::move(read_end)), write_end_(std::move(write_end)) {}
    ~Jobserver();
    Jobserver(const Jobserver&) = delete;
    Jobserver& operator=(const Jobserver&) = delete;

    std::optional<char> try_take();
    void give_back(char token);

    const std::uint64_t identity;  ///< The same in all clients of one jobserver.

  private:
    bool start_guardian();

    Descriptor read_end_;
    Descriptor write_end_;
    // A small process that returns the tokens we hold if we are killed.
    int guardian_ = 0;
    Descriptor lifeline_;
    std::atomic<int>* held_ = nullptr;
};

}  // namespace cudac::os
