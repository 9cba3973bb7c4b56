// Takes a NumPy array through a kernel:
//     cudac build squares.cu --python
//     python3 -c 'import squares; print(squares.square([1, 2, 3]))'
#include <Python.h>
#include <numpy/arrayobject.h>

static __global__ void square_each(size_t count, float* values) {
    const size_t i = blockIdx.x * static_cast<size_t>(blockDim.x) + threadIdx.x;
    if (i < count) values[i] *= values[i];
}

static cudaError_t square_on_gpu(size_t count, float* host) {
    if (count == 0) return cudaSuccess;
    const size_t bytes = count * sizeof(float);
    float* device = nullptr;
    cudaError_t status = cudaMalloc(&device, bytes);
    if (status == cudaSuccess) status = cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice);
    if (status == cudaSuccess) {
        square_each<<<(count + 255) / 256, 256>>>(count, device);
        status = cudaGetLastError();
    }
    if (status == cudaSuccess) status = cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost);
    cudaFree(device);
    return status;
}

static PyObject* square(PyObject*, PyObject* argument) {
    PyObject* result =
        PyArray_FROM_OTF(argument, NPY_FLOAT32, NPY_ARRAY_CARRAY | NPY_ARRAY_ENSURECOPY | NPY_ARRAY_FORCECAST);
    if (result == nullptr) return nullptr;
    auto* array = reinterpret_cast<PyArrayObject*>(result);
    const cudaError_t status = square_on_gpu(PyArray_SIZE(array), static_cast<float*>(PyArray_DATA(array)));
    if (status == cudaSuccess) return result;
    Py_DECREF(result);
    return PyErr_Format(PyExc_RuntimeError, "CUDA: %s", cudaGetErrorString(status));
}

static PyMethodDef methods[] = {{"square", square, METH_O, "A float32 array of the squares."}, {}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "squares", nullptr, -1, methods};

PyMODINIT_FUNC PyInit_squares() {
    import_array();
    return PyModule_Create(&module);
}
