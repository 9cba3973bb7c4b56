// Kernels that depend on each other in every way that splitting could break. An argument chooses how `unused` is
// launched.
#include <cstdio>
#include <new>
#include <string>

__device__ int counter;
static __constant__ int table[4];
__managed__ int results[8];
static __device__ const char* greeting = "hello";
static __device__ int (*operation)(int);

__device__ int& kept() {
    static int value;
    return value;
}
__device__ int twice(int x) { return 2 * x; }
__noinline__ __device__ int scaled(int x, int by) { return x * by; }

struct Shape {
    __device__ virtual int corners() { return 0; }
};
struct Square : Shape {
    __device__ int corners() override { return 4; }
};
__device__ long room[1];

template <int N>
__global__ void count() {
    counter += scaled(table[N], N + 1);
    printf("count %d %s\n", N, greeting);
}

__global__ void writer() {
    kept() = 7;
    operation = twice;
    new (room) Square;
}

namespace {
__global__ void reader() {
    results[0] = counter;
    results[1] = kept();
    results[2] = operation(21);
    results[3] = reinterpret_cast<Shape*>(room)->corners();
    results[4] = operation == twice;
}
}  // namespace

extern "C" __global__ void unused() { results[7] = 1; }

int main(int argc, char** argv) {
    const std::string way = argc > 1 ? argv[1] : "";
    if (way == "chevrons") unused<<<2, 32>>>();
    if (way == "api") cudaLaunchKernel(reinterpret_cast<void*>(unused), 2, 32, nullptr);
    if (!way.empty()) return 0;
    const int values[4] = {1, 10, 100, 1000};
    if (cudaMemcpyToSymbol(table, values, sizeof values) != cudaSuccess) return 77;
    count<0><<<1, 1>>>();
    count<1><<<1, 1>>>();
    count<2><<<1, 1>>>();
    count<3><<<1, 1>>>();
    writer<<<1, 1>>>();
    reader<<<1, 1>>>();
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;
    std::printf("%d %d %d %d %d\n", results[0], results[1], results[2], results[3], results[4]);
}
