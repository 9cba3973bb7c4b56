// Asks the NVIDIA driver about the GPUs. cudac does not link to it.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "os/descriptor.hpp"
#include "os/environment.hpp"

namespace cudac::os {

struct Gpu {
    std::string name;
    unsigned capability = 0;  ///< 90 for 9.0.

    static auto fields(auto& self) { return std::tie(self.name, self.capability); }
};

struct CudaDriver {
    static constexpr unsigned no_device = 100;
    static constexpr unsigned unknown_error = 999;

    std::string library;   ///< Empty if no driver is installed.
    unsigned version = 0;  ///< The newest CUDA that it runs: 13000 for 13.0.
    unsigned error = 0;    ///< What cuInit returned.
    std::vector<Gpu> gpus;

    static auto fields(auto& self) { return std::tie(self.library, self.version, self.error, self.gpus); }
};

/// Loads the driver into this process, which takes up to seconds where there is a GPU.
CudaDriver ask_cuda_driver(const std::string& library_name);

/// On Linux a child asks, starting at once. Make it before any thread or lock.
class CudaDriverQuery {
  public:
    CudaDriverQuery();
    ~CudaDriverQuery();
    CudaDriverQuery(const CudaDriverQuery&) = delete;
    CudaDriverQuery& operator=(const CudaDriverQuery&) = delete;

    CudaDriver wait();

  private:
    int child_ = 0;
    Descriptor answer_;
};

/// Text that changes when the answer may: with a reboot, other devices, another driver or another selection.
std::string cuda_driver_fingerprint(const Environment& environment);

}  // namespace cudac::os
