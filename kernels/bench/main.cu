// The kernel library's benchmark. Exit codes: 0 every target met, 1 a target missed or an error, 77 no GPU.
#include "../check/find_gpu.h"
#include "benchmarks.h"

int main() {
    check::find_gpu_or_skip();
    const bool bandwidth_met = bench::compare_with_copy();
    const bool convolution_met = bench::compare_with_cudnn();
    const bool pooling_met = bench::compare_pooling_with_cudnn();
    return bandwidth_met && convolution_met && pooling_met ? EXIT_SUCCESS : EXIT_FAILURE;
}
