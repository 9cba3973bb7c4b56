// The driver's answer, kept in the cache so that only the first build after a change pays for starting it.
#pragma once

#include "driver/session.hpp"
#include "os/cuda_driver.hpp"

namespace cudac::builder {

class GpuProbe {
  public:
    /// If the answer is not known, starts asking in the background.
    explicit GpuProbe(driver::Session& session);

    [[nodiscard]] bool is_known() const { return driver_.has_value(); }
    const os::CudaDriver& driver();

  private:
    cache::Store& store_;
    Digest key_;
    std::optional<os::CudaDriver> driver_;
    std::optional<os::CudaDriverQuery> query_;
};

}  // namespace cudac::builder
