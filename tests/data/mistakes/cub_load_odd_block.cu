#include <cub/block/block_load.cuh>

__global__ void load(int* x) {
    int items[4];
    cub::BlockLoad<int, 100, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>().Load(x, items);  // mistake
}
