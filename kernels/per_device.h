// State that exists once for each device and is used by one thread at a time.
#pragma once

#include <map>
#include <mutex>

#include "status.h"

namespace ck {

// Handles are not destroyed at exit, when CUDA may be gone already; ck_release destroys them.
template <typename Handle>
class PerDevice {
  public:
    // Returns action(handle), run under a lock on the current device's handle. The handle starts as null.
    template <typename Action>
    cudaError_t use(Action action) {
        int device = 0;
        CK_TRY(cudaGetDevice(&device));
        Slot& slot = slot_of(device);
        const std::lock_guard<std::mutex> lock(slot.mutex);
        return action(slot.handle);
    }

    // Returns destroy(handle) if the current device has a handle, and forgets it.
    template <typename Destroy>
    cudaError_t release(Destroy destroy) {
        return use([&](Handle& handle) {
            const cudaError_t error = handle ? destroy(handle) : cudaSuccess;
            handle = nullptr;
            return error;
        });
    }

  private:
    struct Slot {
        std::mutex mutex;
        Handle handle = nullptr;
    };

    Slot& slot_of(int device) {
        const std::lock_guard<std::mutex> lock(slots_mutex_);
        return slots_[device];
    }

    std::mutex slots_mutex_;
    std::map<int, Slot> slots_;
};

// Made on first use and never destroyed, so that a caller's static constructors and destructors can use it too.
template <typename Handle>
PerDevice<Handle>& per_device() {
    static auto* const handles = new PerDevice<Handle>;
    return *handles;
}

}  // namespace ck
