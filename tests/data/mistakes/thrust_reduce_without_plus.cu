#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

struct Point {
    float x, y;
};

Point sum(const Point* points, int count) {
    return thrust::reduce(thrust::device, points, points + count, Point{});  // mistake
}
