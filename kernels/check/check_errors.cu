// Checks that bad arguments are refused, and that CUDA's errors reach the caller.
#include "calls.h"
#include "checks.h"
#include "report.h"

namespace check {
namespace {

float* misaligned(const float* pointer) { return reinterpret_cast<float*>(reinterpret_cast<uintptr_t>(pointer) + 2); }

// Within the limit by itself, but its square wraps around to 0.
constexpr int64_t kWrappingSize = int64_t{1} << 32;

// One change that spoils good arguments for every function with these traits.
constexpr struct {
    const char* name;
    unsigned traits;
    void (*apply)(CallArguments&);
} kMistakes[] = {
    {"a null input", 0, [](CallArguments& a) { a.first = nullptr; }},
    {"a null second input", kUsesSecond, [](CallArguments& a) { a.second = nullptr; }},
    {"a null output", 0, [](CallArguments& a) { a.output = nullptr; }},
    {"a misaligned input", 0, [](CallArguments& a) { a.first = misaligned(a.first); }},
    {"a misaligned output", 0, [](CallArguments& a) { a.output = misaligned(a.output); }},
    {"an output inside the input", 0, [](CallArguments& a) { a.first = a.output - 1; }},
    {"an input inside the output", kUsesSecond, [](CallArguments& a) { a.second = a.output + 1; }},
    {"working in place", kNotInPlace, [](CallArguments& a) { a.first = a.output; }},
    {"a negative length", kUsesLength, [](CallArguments& a) { a.length = -1; }},
    {"a length whose bytes wrap", kUsesLength, [](CallArguments& a) { a.length = int64_t{1} << 62; }},
    {"a negative m", kUsesMatrices, [](CallArguments& a) { a.m = -1; }},
    {"a negative n", kUsesMatrices, [](CallArguments& a) { a.n = -1; }},
    {"a negative k", kUsesMatrices, [](CallArguments& a) { a.k = -1; }},
    {"matrix sizes that wrap", kUsesMatrices, [](CallArguments& a) { a.m = a.n = a.k = kWrappingSize; }},
    {"a negative batch", kUsesWindow, [](CallArguments& a) { a.shape.batch = -1; }},
    {"no channels", kUsesWindow, [](CallArguments& a) { a.shape.channels = 0; }},
    {"no columns", kUsesWindow, [](CallArguments& a) { a.shape.width = 0; }},
    {"a shape that wraps", kUsesWindow, [](CallArguments& a) { a.shape.batch = a.shape.channels = kWrappingSize; }},
    {"an empty window", kUsesWindow, [](CallArguments& a) { a.window.height = 0; }},
    {"a window past the padding", kUsesWindow, [](CallArguments& a) { a.window.width = a.shape.width + 3; }},
    {"a stride of 0", kUsesWindow, [](CallArguments& a) { a.window.stride_y = 0; }},
    {"negative padding", kUsesWindow, [](CallArguments& a) { a.window.pad_x = -1; }},
    {"padding that wraps", kUsesWindow, [](CallArguments& a) { a.window.pad_y = INT64_MAX; }},
    {"no filters", kConvolves, [](CallArguments& a) { a.filters = 0; }},
    {"a window of only padding", kPools, [](CallArguments& a) { a.window.pad_x = a.window.width; }},
};

void check_refusals(const Call& call) {
    const DeviceArray first(random_floats(kCallFloats)), second(random_floats(kCallFloats));
    // Larger, so that a pointer just before the output is still inside an allocation.
    const DeviceArray output(random_floats(kCallFloats + 1));
    const CallArguments good = {first, second, output + 1};
    const Floats before = output.read();
    for (const auto& mistake : kMistakes) {
        if ((call.traits & mistake.traits) != mistake.traits) continue;
        CallArguments bad = good;
        mistake.apply(bad);
        expect(call.name + " refuses " + mistake.name, call.run(bad) == cudaErrorInvalidValue);
    }
    expect(call.name + " writes nothing when it refuses", output.read() == before);
    expect(call.name + " takes the good arguments", call.run(good) == cudaSuccess && output.read() != before);
}

void check_output_size_refusals() {
    const CallArguments good = {};
    int64_t size = 0;
    expect("output size refuses a null height",
           ck_output_size(good.shape, good.window, nullptr, &size) == cudaErrorInvalidValue);
    expect("output size refuses a null width",
           ck_output_size(good.shape, good.window, &size, nullptr) == cudaErrorInvalidValue);
    expect("output size refuses an empty window",
           ck_output_size(good.shape, {}, &size, &size) == cudaErrorInvalidValue);
}

void check_out_of_memory() {
    // The arrays are small, but the patch matrix takes about 640 GB.
    constexpr int64_t kImage = 1264, kFilter = 632, kOutput = kImage - kFilter + 1;
    const DeviceArray x(kImage * kImage), w(kFilter * kFilter), y(kOutput * kOutput);
    const cudaError_t error =
        ck_conv2d_forward({1, 1, kImage, kImage}, {kFilter, kFilter, 1, 1, 0, 0}, 1, x, w, y, nullptr);
    expect("convolution reports a lack of memory", error == cudaErrorMemoryAllocation);
    expect("the next call is not blamed for it", ck_sum(x.size(), x, y, nullptr) == cudaSuccess);
    cudaGetLastError();
}

}  // namespace

void check_errors(Depth depth) {
    for (const Call& call : all_calls()) check_refusals(call);
    check_output_size_refusals();
    // compute-sanitizer would count the failed allocation as an error.
    if (depth == Depth::kFull) check_out_of_memory();
}

}  // namespace check
