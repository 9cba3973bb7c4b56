#include "os/cuda_driver.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "os/io.hpp"
#include "support/path.hpp"
#include "support/record.hpp"

namespace cudac::os {
namespace {

constexpr const char* driver_library = "libcuda.so.1";

template <typename... Arguments>
int call_driver(void* library, const char* name, Arguments... arguments) {
    constexpr int not_found = 500;
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
    return function != nullptr ? function(arguments...) : not_found;
}

Gpu describe_gpu(void* library, int ordinal) {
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

CudaDriver load_and_ask() {
    CudaDriver driver;
    void* library = dlopen(driver_library, RTLD_LAZY);
    if (library == nullptr) return driver;
    Dl_info place{};
    driver.library = dladdr(dlsym(library, "cuInit"), &place) != 0 ? place.dli_fname : driver_library;
    int version = 0;
    int count = 0;
    call_driver(library, "cuDriverGetVersion", &version);
    driver.version = static_cast<unsigned>(version);
    driver.error = static_cast<unsigned>(call_driver(library, "cuInit", 0U));
    if (driver.error == 0) call_driver(library, "cuDeviceGetCount", &count);
    for (int ordinal = 0; ordinal < count; ++ordinal) driver.gpus.push_back(describe_gpu(library, ordinal));
    return driver;
}

}  // namespace

CudaDriverQuery::CudaDriverQuery() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail("make a pipe for", driver_library);
    answer_ = Descriptor(ends[0]);
    const Descriptor write_end(ends[1]);
    child_ = ::fork();
    if (child_ < 0) fail("start a process for", driver_library);
    if (child_ == 0)
        _exit(write_all(write_end.number(), record::encode(load_and_ask())) && ::close(ends[1]) == 0 ? 0 : 1);
}

CudaDriverQuery::~CudaDriverQuery() {
    ::kill(child_, SIGKILL);
    while (::waitpid(child_, nullptr, 0) < 0 && errno == EINTR) continue;
}

CudaDriver CudaDriverQuery::wait() {
    std::string answer;
    read_descriptor(answer_.number(), driver_library, [&](std::string_view piece) { answer += piece; });
    constexpr unsigned unknown_error = 999;
    return record::decode<CudaDriver>(answer).value_or(CudaDriver{driver_library, 0, unknown_error, {}});
}

std::string cuda_driver_fingerprint(const Environment& environment) {
    Words parts{read_file_or_nothing("/proc/sys/kernel/random/boot_id"),
                record::encode(status("/etc/ld.so.cache").stamp)};
    // Slurm hides GPUs with control groups.
    parts.push_back(read_file_or_nothing("/proc/self/cgroup"));
    for (const auto* name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "LD_LIBRARY_PATH", "LD_PRELOAD"}) {
        parts.push_back(environment.find(name).value_or("(unset)"));
    }
    for (const auto& directory : split(environment.get("LD_LIBRARY_PATH"), ":")) {
        parts.push_back(record::encode(status(path::join(directory, driver_library)).stamp));
    }
    for (const auto& name : list_directory("/dev")) {
        if (name.starts_with("nvidia")) parts.push_back(name);
    }
    return record::encode(parts);
}

}  // namespace cudac::os
