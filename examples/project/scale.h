#pragma once

constexpr int scale_factor = 2;

// Does nothing if `values` is null.
void scale(float* values, int count);
