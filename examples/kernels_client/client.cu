// Links against the bundled kernels:
//     cudac build kernels/*.cu --libs cublas --unity --module --name cudac_kernels
//     cudac run examples/kernels_client/client.cu -I kernels --libs cudac_kernels
#include <cstdio>

#include "cudac_kernels.h"

int main() {
    constexpr int skipped = 77;
    constexpr int count = 4;
    float host[count + 1] = {-2, 3, -5, 7, 0};
    float* values = nullptr;
    cudaError_t status = cudaMalloc(&values, sizeof host);
    if (status == cudaErrorInsufficientDriver || status == cudaErrorNoDevice) {
        std::puts("The module loads, but there is no GPU to run it on.");
        return skipped;
    }
    if (status == cudaSuccess) status = cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice);
    if (status == cudaSuccess) status = ck_relu(count, values, values, nullptr);
    if (status == cudaSuccess) status = ck_sum(count, values, values + count, nullptr);
    if (status == cudaSuccess) status = cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost);
    std::printf("%s: the positive values add up to %g\n", cudaGetErrorString(status), host[count]);
    cudaFree(values);
    return status != cudaSuccess || host[count] != 10;
}
