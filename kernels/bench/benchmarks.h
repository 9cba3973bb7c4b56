// Each benchmark prints a table, and returns whether every row met its target.
#pragma once

namespace bench {

bool compare_with_copy();
bool compare_with_cudnn();
bool compare_pooling_with_cudnn();

}  // namespace bench
