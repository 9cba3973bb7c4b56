// Counts something that all of this user's cudac processes do, such as running a stage. A slot is a locked range of
// one file, so the kernel frees it when its process dies.
#pragma once

#include <cstdint>
#include <string>

#include "os/descriptor.hpp"

namespace cudac::os {

class Slot {
  public:
    /// Takes the first free slot in one of the file's tables, or none if the file cannot be used.
    explicit Slot(const std::string& path, std::uint32_t table = 0);
    /// How many other slots of that table are taken.
    [[nodiscard]] unsigned others() const;
    /// The others can still be counted afterwards.
    void release() const;

  private:
    Descriptor file_;
    std::int64_t start_ = 0;
};

}  // namespace cudac::os
