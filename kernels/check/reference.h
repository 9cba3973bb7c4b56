// Convolution and pooling on the CPU, in double precision and straight from their definitions.
#pragma once

#include "device_array.h"
#include "layer.h"

namespace check {
namespace reference {

Doubles conv_forward(const Layer& layer, const Doubles& x, const Doubles& w);
Doubles conv_input_gradient(const Layer& layer, const Doubles& dy, const Doubles& w);
Doubles conv_filter_gradient(const Layer& layer, const Doubles& x, const Doubles& dy);

Doubles max_pool_forward(const Layer& layer, const Doubles& x);
Doubles max_pool_backward(const Layer& layer, const Doubles& x, const Doubles& dy);
Doubles average_pool_forward(const Layer& layer, const Doubles& x);
Doubles average_pool_backward(const Layer& layer, const Doubles& dy);

}  // namespace reference
}  // namespace check
