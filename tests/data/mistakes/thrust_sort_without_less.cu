#include <thrust/device_vector.h>
#include <thrust/sort.h>

struct Point {
    float x, y;
};

void order(thrust::device_vector<Point>& points) {
    thrust::sort(points.begin(), points.end());  // mistake
}
