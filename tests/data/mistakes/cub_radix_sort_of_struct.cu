#include <cub/block/block_radix_sort.cuh>

struct Point {
    float x, y;
};

__global__ void order(Point* points) {
    Point keys[1] = {points[threadIdx.x]};
    cub::BlockRadixSort<Point, 128, 1>().Sort(keys);  // mistake
}
