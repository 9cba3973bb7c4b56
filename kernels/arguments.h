// Checks of the sizes and pointers that callers pass in.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "cudac_kernels.h"

namespace ck {

// Whether no size is negative and their product is within the limit. An empty dimension does not excuse the others,
// so every partial product is safe to compute too.
inline bool valid_sizes(std::initializer_list<int64_t> sizes) {
    int64_t room = CK_MAX_ELEMENTS;
    for (int64_t size : sizes) {
        if (size < 0 || size > room) return false;
        if (size > 0) room /= size;
    }
    return true;
}

// A caller's array, whose count has passed valid_sizes.
struct Array {
    const float* data;
    int64_t count;

    uintptr_t begin() const { return reinterpret_cast<uintptr_t>(data); }
    uintptr_t end() const { return begin() + count * sizeof(float); }
    bool usable() const { return count == 0 || (data != nullptr && begin() % alignof(float) == 0); }
    bool overlaps(Array other) const {
        return count > 0 && other.count > 0 && begin() < other.end() && other.begin() < end();
    }
};

enum class InPlace { kRefused, kAllowed };

inline bool valid_arrays(std::initializer_list<Array> inputs, Array output, InPlace in_place = InPlace::kRefused) {
    for (Array input : inputs) {
        const bool may_overlap = in_place == InPlace::kAllowed && input.data == output.data;
        if (!input.usable() || (input.overlaps(output) && !may_overlap)) return false;
    }
    return output.usable();
}

}  // namespace ck
