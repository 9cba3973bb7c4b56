// Lets children reach a directory by a path that is the same in every run, wherever the directory really is.
// Temporary paths reach command lines, generated code and debug data; this makes all three repeatable.
#pragma once

#include <string>
#include <string_view>

#include "os/process.hpp"

namespace cudac::os {

class SharedDirectory {
  public:
    static constexpr std::string_view path_for_children = "/proc/self/fd/199";
    /// Likewise for a directory that one run of a tool has to itself, if it is given one.
    static constexpr std::string_view path_of_run = "/proc/self/fd/197";

    /// Why children cannot be given such a path here; empty if they can.
    static std::string obstacle();

    explicit SharedDirectory(const std::string& path);
    void attach(Launch& launch) const;

  private:
    Descriptor directory_;
};

}  // namespace cudac::os
