// The stub includes this. The toolkit's own ends by including the C++ library and the math, which no stub uses.
#pragma GCC system_header
#define __COMMON_FUNCTIONS_H__
#include <crt/host_runtime.h>
