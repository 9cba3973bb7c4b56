#include "scratch.h"

#include "per_device.h"

namespace ck {
namespace {

// The device's default pool hands its memory back at every synchronization, and its settings are the caller's.
cudaError_t create_pool(cudaMemPool_t& pool) {
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    CK_TRY(cudaGetDevice(&properties.location.id));
    CK_TRY(cudaMemPoolCreate(&pool, &properties));
    uint64_t bytes_to_keep = UINT64_MAX;
    return cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes_to_keep);
}

}  // namespace

Scratch::~Scratch() {
    // This fails only with a broken stream or context, which the launches have reported or the next call will.
    if (data_) cudaFreeAsync(data_, stream_);
}

cudaError_t Scratch::allocate(int64_t floats) {
    return per_device<cudaMemPool_t>().use([&](cudaMemPool_t& pool) {
        if (!pool) CK_TRY(create_pool(pool));
        return cudaMallocFromPoolAsync(&data_, floats * sizeof(float), pool, stream_);
    });
}

cudaError_t release_scratch_pool() { return per_device<cudaMemPool_t>().release(cudaMemPoolDestroy); }

}  // namespace ck
