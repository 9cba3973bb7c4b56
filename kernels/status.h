// Passes a CUDA error on to the caller.
#pragma once

#include <cuda_runtime_api.h>

#define CK_TRY(call)                                  \
    do {                                              \
        const cudaError_t ck_error = (call);          \
        if (ck_error != cudaSuccess) return ck_error; \
    } while (false)
