#include <cub/block/block_scan.cuh>

struct Pair {
    int a, b;
};

__global__ void scan(Pair* pairs) {
    cub::BlockScan<Pair, 128>().InclusiveSum(pairs[threadIdx.x], pairs[threadIdx.x]);  // mistake
}
