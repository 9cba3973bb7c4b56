/* A small float32 kernel library with a C interface; docs/kernels.md is its manual.
 *
 * Arrays are dense, row-major and in memory that the current device can reach. Functions queue their work on
 * `stream`, which must belong to the current device, and may be called from any thread.
 *
 * Bad arguments give cudaErrorInvalidValue and queue nothing: a negative size, an array of more than
 * CK_MAX_ELEMENTS, a null or misaligned pointer to a non-empty array, or an output that overlaps an input. */
#ifndef CUDAC_KERNELS_H
#define CUDAC_KERNELS_H

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CK_MAX_ELEMENTS (INT64_C(1) << 38)

/* Element-wise operations. The output may be the very same array as an input. */

/* y += alpha * x */
cudaError_t ck_axpy(int64_t n, float alpha, const float* x, float* y, cudaStream_t stream);
cudaError_t ck_add(int64_t n, const float* a, const float* b, float* y, cudaStream_t stream);
cudaError_t ck_relu(int64_t n, const float* x, float* y, cudaStream_t stream);
cudaError_t ck_sigmoid(int64_t n, const float* x, float* y, cudaStream_t stream);
cudaError_t ck_tanh(int64_t n, const float* x, float* y, cudaStream_t stream);

/* Reductions to one float on the device. Of no elements, the sum is 0 and the maximum is -infinity. */

cudaError_t ck_sum(int64_t n, const float* x, float* result, cudaStream_t stream);
cudaError_t ck_max(int64_t n, const float* x, float* result, cudaStream_t stream);

/* c = alpha * A * B + beta * c, where A is m x k and B is k x n. A non-zero transpose flag says that the array holds
 * the transpose of that matrix. With beta = 0, c is not read. */
cudaError_t ck_matmul(int transpose_a, int transpose_b, int64_t m, int64_t n, int64_t k, float alpha, const float* a,
                      const float* b, float beta, float* c, cudaStream_t stream);

/* The NCHW shape of x, the input of a convolution or pooling. Only `batch` may be 0. */
typedef struct ck_shape {
    int64_t batch, channels, height, width;
} ck_shape;

/* A filter or pooling window that slides over images padded on both sides. */
typedef struct ck_window {
    int64_t height, width;
    int64_t stride_y, stride_x;
    int64_t pad_y, pad_x;
} ck_window;

/* Stores the height and width of y, each (size + 2 * pad - window) / stride + 1, in host memory. */
cudaError_t ck_output_size(ck_shape shape, ck_window window, int64_t* height, int64_t* width);

/* Convolution as neural networks define it: filters are not flipped, and padding is zero. w is filters x channels x
 * window.height x window.width; y has `filters` channels. dx, dw and dy are gradients; outputs are overwritten. */

cudaError_t ck_conv2d_forward(ck_shape shape, ck_window window, int64_t filters, const float* x, const float* w,
                              float* y, cudaStream_t stream);
cudaError_t ck_conv2d_input_gradient(ck_shape shape, ck_window window, int64_t filters, const float* dy, const float* w,
                                     float* dx, cudaStream_t stream);
cudaError_t ck_conv2d_filter_gradient(ck_shape shape, ck_window window, int64_t filters, const float* x,
                                      const float* dy, float* dw, cudaStream_t stream);

/* Pooling. Padding must be smaller than the window, and counts toward neither the maximum nor the average. The
 * gradient of a maximum goes to the first NaN in its window, or else to the first largest element. */

cudaError_t ck_max_pool_forward(ck_shape shape, ck_window window, const float* x, float* y, cudaStream_t stream);
cudaError_t ck_max_pool_backward(ck_shape shape, ck_window window, const float* x, const float* dy, float* dx,
                                 cudaStream_t stream);
cudaError_t ck_average_pool_forward(ck_shape shape, ck_window window, const float* x, float* y, cudaStream_t stream);
cudaError_t ck_average_pool_backward(ck_shape shape, ck_window window, const float* dy, float* dx, cudaStream_t stream);

/* Frees the scratch memory and the cuBLAS handle kept for the current device; later calls make new ones. Call it
 * before cudaDeviceReset and before unloading the library. */
cudaError_t ck_release(void);

#ifdef __cplusplus
}
#endif

#endif
