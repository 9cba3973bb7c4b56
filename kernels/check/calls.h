// Every function that queues work, behind one signature, for the checks that apply to all of them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "../cudac_kernels.h"

namespace check {

// No array of a call with the default sizes is larger.
constexpr int64_t kCallFloats = 8192;

// A function uses the sizes and inputs that it needs.
struct CallArguments {
    const float* first;
    const float* second;
    float* output;
    cudaStream_t stream = nullptr;
    int64_t length = 5000;
    int64_t m = 33, n = 17, k = 65;
    ck_shape shape = {2, 16, 9, 9};
    ck_window window = {3, 3, 1, 1, 1, 1};
    int64_t filters = 16;
};

// Bits that say which arguments a function uses, and how.
enum Trait : unsigned {
    kUsesSecond = 1,
    kUsesLength = 2,
    kUsesMatrices = 4,
    kUsesWindow = 8,
    kConvolves = 16,
    kPools = 32,
    kNotInPlace = 64,
};

struct Call {
    std::string name;
    unsigned traits;
    std::function<cudaError_t(const CallArguments&)> run;
};

std::vector<Call> all_calls();

}  // namespace check
