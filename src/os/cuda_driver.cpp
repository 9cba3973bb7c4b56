#include "os/cuda_driver.hpp"

#include <array>

#include "os/library.hpp"
#include "support/error.hpp"

namespace cudac::os {
namespace {

template <typename... Arguments>
int call_driver(const Library& library, const char* name, Arguments... arguments) {
    return library.function<int(Arguments...)>(name)(arguments...);
}

Gpu describe_gpu(const Library& library, int ordinal) {
    constexpr int major_attribute = 75;
    constexpr int minor_attribute = 76;
    int device = 0;
    int major = 0;
    int minor = 0;
    std::array<char, 256> name{};
    call_driver(library, "cuDeviceGet", &device, ordinal);
    call_driver(library, "cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    call_driver(library, "cuDeviceGetAttribute", &major, major_attribute, device);
    call_driver(library, "cuDeviceGetAttribute", &minor, minor_attribute, device);
    return {name.data(), static_cast<unsigned>(major * 10 + minor)};
}

}  // namespace

CudaDriver ask_cuda_driver(const std::string& library_name) {
    CudaDriver driver;
    try {
        const Library library({library_name});
        driver.library = library.file_of("cuInit");
        int version = 0;
        int count = 0;
        call_driver(library, "cuDriverGetVersion", &version);
        driver.version = static_cast<unsigned>(version);
        driver.error = static_cast<unsigned>(call_driver(library, "cuInit", 0U));
        if (driver.error == 0) call_driver(library, "cuDeviceGetCount", &count);
        for (int ordinal = 0; ordinal < count; ++ordinal) driver.gpus.push_back(describe_gpu(library, ordinal));
    } catch (const Failure&) {
        if (!driver.library.empty()) driver.error = CudaDriver::unknown_error;
    }
    return driver;
}

}  // namespace cudac::os
