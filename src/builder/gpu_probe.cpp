#include "builder/gpu_probe.hpp"

#include "support/record.hpp"

namespace cudac::builder {

GpuProbe::GpuProbe(driver::Session& session)
    : store_(session.cache.store()),
      key_(os::Hasher().add("gpus").add(os::cuda_driver_fingerprint(session.environment)).digest()) {
    if (const auto known = store_.read(cache::EntryKind::note, key_)) driver_ = record::decode<os::CudaDriver>(*known);
    if (!driver_) query_.emplace();
}

const os::CudaDriver& GpuProbe::driver() {
    if (!driver_) {
        driver_ = query_->wait();
        // Cache only success and "no device": any other driver error may be temporary.
        if (driver_->error == 0 || driver_->error == os::CudaDriver::no_device)
            store_.write(cache::EntryKind::note, key_, record::encode(*driver_));
    }
    return *driver_;
}

}  // namespace cudac::builder
