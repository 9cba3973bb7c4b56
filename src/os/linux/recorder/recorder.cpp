// Notes each kernel that a program launches. The CUDA driver loads this library because CUDA_INJECTION64_PATH names it,
// and NVIDIA's CUPTI then tells it of every call to the driver. The few types of CUPTI's that it needs are declared
// here, so that building cudac needs no toolkit.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "os/kernel_recording.hpp"

namespace {

namespace protocol = cudac::os::recorder_protocol;

/// The start of CUpti_CallbackData.
struct Call {
    int site;
    const char* function;
    const void* parameters;
    void* result;
    const char* kernel;
};

void add_line(std::string_view text) {
    const char* path = std::getenv(protocol::file_variable);
    const int file = path == nullptr ? -1 : ::open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0) return;
    char end = '\n';
    const std::array<iovec, 2> pieces{{{const_cast<char*>(text.data()), text.size()}, {&end, 1}}};
    [[maybe_unused]] const auto written = ::writev(file, pieces.data(), pieces.size());
    ::close(file);
}

/// It may forget a name, which is then only written twice.
bool is_new(std::string_view name) {
    static std::array<std::atomic<std::uint64_t>, 4096> seen;
    std::uint64_t hash = 14695981039346656037ULL;
    for (const char c : name) hash = (hash ^ static_cast<unsigned char>(c)) * 1099511628211ULL;
    return seen[hash % seen.size()].exchange(hash) != hash;
}

void on_call(void* /*context*/, int /*domain*/, std::uint32_t /*id*/, const Call* call) {
    const std::string_view function = call->function;
    const bool launches = function.starts_with("cuLaunch") && !function.starts_with("cuLaunchHostFunc");
    if (call->site == 0 && launches && call->kernel != nullptr && is_new(call->kernel)) add_line(call->kernel);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {  // NOLINT(readability-identifier-naming)
    constexpr int driver_domain = 1;
    const char* path = std::getenv(protocol::cupti_variable);
    void* cupti = path == nullptr ? nullptr : ::dlopen(path, RTLD_LAZY);
    using Subscribe = int (*)(void**, decltype(&on_call), void*);
    using EnableDomain = int (*)(std::uint32_t, void*, int);
    const auto subscribe = reinterpret_cast<Subscribe>(cupti == nullptr ? nullptr : ::dlsym(cupti, "cuptiSubscribe"));
    const auto enable =
        reinterpret_cast<EnableDomain>(cupti == nullptr ? nullptr : ::dlsym(cupti, "cuptiEnableDomain"));
    void* subscriber = nullptr;
    if (subscribe == nullptr || enable == nullptr || subscribe(&subscriber, on_call, nullptr) != 0 ||
        enable(1, subscriber, driver_domain) != 0)
        add_line(protocol::failure);
    return 1;
}
