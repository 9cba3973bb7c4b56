// --record-kernels: writes the kernels that a command launches.
#pragma once

#include "config/settings.hpp"
#include "os/files.hpp"

namespace cudac::cli {

class KernelRecorder {
  public:
    /// It does nothing if the file's name is empty. Throws if the launches could not be seen, or the file not written.
    KernelRecorder(std::string file, const config::Settings& settings, os::Environment& commands_environment);
    void finish() const;

  private:
    std::string file_;
    std::optional<os::TemporaryDirectory> scratch_;
    std::string log_;
};

}  // namespace cudac::cli
