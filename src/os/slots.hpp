// A table of the stages that all of this user's cudac processes are running. A slot is a locked range of
// one file, so the kernel frees it when its process dies.
#pragma once

#include <cstdint>
#include <string>

#include "os/descriptor.hpp"

namespace cudac::os {

class Slot {
  public:
    /// Takes the first free slot, or none if the table cannot be used.
    explicit Slot(const std::string& table);
    /// How many other slots are taken.
    [[nodiscard]] unsigned others() const;

  private:
    Descriptor file_;
};

}  // namespace cudac::os
