// A table of the stages that all of this user's cudac processes are running. A slot is a locked range of
// one file, so the kernel frees it when its process dies.
#pragma once

#include <cstdint>
#include <string>

#include "os/descriptor.hpp"

namespace cudac::os {

struct SlotUse {
    unsigned stages = 0;
    std::uint64_t memory_kb = 0;  ///< The sum of their expected peaks.
};

class Slot {
  public:
    /// Takes the first free slot, or none if the table cannot be used.
    Slot(const std::string& table, std::uint64_t memory_kb);
    /// What the other slots hold.
    [[nodiscard]] SlotUse others() const;

  private:
    Descriptor file_;
};

}  // namespace cudac::os
