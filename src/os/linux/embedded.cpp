#include "os/linux/embedded.hpp"

#include <cstdint>

// NOLINTBEGIN(modernize-avoid-c-arrays, bugprone-macro-parentheses)
#define EMBED(name, file)                                                                                     \
    asm(".pushsection .rodata\n"                                                                              \
        "cudac_" #name "_start: .incbin \"" file                                                              \
        "\"\n"                                                                                                \
        "cudac_" #name                                                                                        \
        "_end:\n"                                                                                             \
        ".popsection");                                                                                       \
    extern "C" __attribute__((visibility("hidden"))) const char cudac_##name##_start[], cudac_##name##_end[]; \
    std::string_view cudac::os::name##_bytes() {                                                              \
        return {cudac_##name##_start, reinterpret_cast<std::uintptr_t>(cudac_##name##_end) -                  \
                                          reinterpret_cast<std::uintptr_t>(cudac_##name##_start)};            \
    }

EMBED(tracer, CUDAC_PRELOADED_LIBRARY)
EMBED(interceptor, CUDAC_INTERCEPTOR_LIBRARY)
EMBED(recorder, CUDAC_RECORDER_LIBRARY)
// NOLINTEND(modernize-avoid-c-arrays, bugprone-macro-parentheses)
