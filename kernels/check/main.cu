// The kernel library's self-check. Exit codes: 0 passed, 1 failed, 2 bad usage, 77 no GPU.
#include "../cudac_kernels.h"
#include "checks.h"
#include "find_gpu.h"
#include "report.h"

namespace check {
namespace {

constexpr int kExitUsage = 2;

constexpr struct {
    const char* name;
    void (*run)(Depth);
} kGroups[] = {
    {"element-wise", check_elementwise},
    {"reductions", check_reductions},
    {"matrix product", check_matmul},
    {"convolution by im2col", check_im2col_convolution},
    {"convolution by Winograd", check_winograd_convolution},
    {"convolution by Fourier transform", check_fourier_convolution},
    {"pooling", check_pooling},
    {"layers past 2^31 elements", check_huge_layers},
    {"errors", check_errors},
    {"streams and threads", check_streams},
};

}  // namespace
}  // namespace check

int main(int argc, char** argv) {
    using namespace check;
    const std::string option = argc > 1 ? argv[1] : "";
    if (argc > 2 || (argc == 2 && option != "--quick" && option != "--cpu-gradients")) {
        std::fprintf(stderr, "usage: %s [--quick | --cpu-gradients]\n", argv[0]);
        return kExitUsage;
    }
    if (option == "--cpu-gradients") {
        check_reference_gradients();
        finish_group("CPU gradients");
        return finish_report();
    }
    find_gpu_or_skip();
    for (const auto& group : kGroups) {
        group.run(option == "--quick" ? Depth::kQuick : Depth::kFull);
        REQUIRE_CUDA(cudaDeviceSynchronize());
        REQUIRE_CUDA(ck_release());
        finish_group(group.name);
    }
    return finish_report();
}
