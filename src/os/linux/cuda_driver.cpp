#include "os/cuda_driver.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "os/io.hpp"
#include "os/path.hpp"
#include "support/record.hpp"

namespace cudac::os {
namespace {

constexpr const char* driver_library = "libcuda.so.1";

}  // namespace

CudaDriverQuery::CudaDriverQuery() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail("make a pipe for", driver_library);
    answer_ = Descriptor(ends[0]);
    const Descriptor write_end(ends[1]);
    child_ = ::fork();
    if (child_ < 0) fail("start a process for", driver_library);
    if (child_ == 0)
        _exit(write_all(write_end.number(), record::encode(ask_cuda_driver(driver_library))) && ::close(ends[1]) == 0
                  ? 0
                  : 1);
}

CudaDriverQuery::~CudaDriverQuery() {
    ::kill(child_, SIGKILL);
    while (::waitpid(child_, nullptr, 0) < 0 && errno == EINTR) continue;
}

CudaDriver CudaDriverQuery::wait() {
    std::string answer;
    read_descriptor(answer_.number(), driver_library, [&](std::string_view piece) { answer += piece; });
    return record::decode<CudaDriver>(answer).value_or(CudaDriver{driver_library, 0, CudaDriver::unknown_error, {}});
}

std::string cuda_driver_fingerprint(const Environment& environment) {
    Words parts{read_file_or_nothing("/proc/sys/kernel/random/boot_id"),
                record::encode(status("/etc/ld.so.cache").stamp)};
    // Slurm hides GPUs with control groups.
    parts.push_back(read_file_or_nothing("/proc/self/cgroup"));
    for (const auto* name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "LD_LIBRARY_PATH", "LD_PRELOAD"}) {
        parts.push_back(environment.find(name).value_or("(unset)"));
    }
    for (const auto& directory : environment.list("LD_LIBRARY_PATH")) {
        parts.push_back(record::encode(status(path::join(directory, driver_library)).stamp));
    }
    for (const auto& name : list_directory("/dev")) {
        if (name.starts_with("nvidia")) parts.push_back(name);
    }
    return record::encode(parts);
}

}  // namespace cudac::os
