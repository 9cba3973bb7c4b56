#include "diagnostics/hints.hpp"

#include <array>

namespace cudac::diagnostics {
namespace {

struct Rule {
    std::string_view sign;  ///< In the message.
    std::string_view hint;
    std::string (*detail)(const std::string& message, const Machine& machine) = nullptr;  ///< Takes the place of {}.
};

std::string architectures(const std::string& /*message*/, const Machine& machine) {
    return machine.supported_architectures();
}

std::string newer_gcc(const std::string& message, const Machine& machine) {
    return machine.compiler_advice("g++", static_cast<unsigned>(leading_number(between(message, "later than", "are"))));
}

std::string newer_clang(const std::string& message, const Machine& machine) {
    return machine.compiler_advice("clang++",
                                   static_cast<unsigned>(leading_number(between(message, "less than", "and"))) - 1);
}

std::string undefined_library(const std::string& message, const Machine& /*machine*/) {
    return library_of(message.substr(message.find_first_of("`':") + 1));
}

std::string needed_target(const std::string& message, const Machine& /*machine*/) {
    return std::string(between(message, ".target ", " or"));
}

constexpr std::string_view device_link =
    "The device link is missing: objects made with -rdc=true need one. Link them with `cudac build` or nvcc, or add "
    "the object from `nvcc -dlink`";
constexpr std::string_view separate_compilation =
    "Device code that calls into another file needs separate compilation: add --flags -rdc=true";
constexpr std::string_view missing_header = "Add the header's directory with -I, or install the package that has it";
constexpr std::string_view missing_library = "Add the library's directory with -L, or install its development package";
constexpr std::string_view library_prefix =
    "Name a library without `lib` or `-l`: libcublas.so is --libs cublas. If the name is right, add its directory with "
    "-L";
constexpr std::string_view memory =
    "The likely cause is a lack of memory. Try -j1, fewer architectures, or a higher memory limit";

// The first that fits is used.
constexpr auto rules = std::to_array<Rule>({
    {"unsupported GNU version", "{}", newer_gcc},
    {"unsupported clang version", "{}", newer_clang},
    {"Failed to preprocess host compiler properties",
     "The host compiler does not run. Install g++, or name one with --set nvcc.compiler_bindir=PATH"},
    {"Unsupported gpu architecture", "This toolkit supports {}", architectures},
    {"cannot find -llib", library_prefix},
    {"cannot find -l-l", library_prefix},
    {"cannot find -l", missing_library},
    {"unable to find library -l", missing_library},
    {"LNK1104", missing_library},
    {"Python.h", "To build a Python extension, add --python, which finds the interpreter's headers"},
    {"Cannot open include file", missing_header},
    {"' file not found", missing_header},
    {"__cudaRegisterLinkedBinary", device_link},
    {"Unresolved extern function", separate_compilation},
    {"requires separate compilation mode", separate_compilation},
    {"Undefined reference to '",
     "No source or library given defines this device symbol. Add the one that does, built with -rdc=true"},
    {"undefined reference to `main'", "A program needs a main function; for a library use --kind shared"},
    {"undefined reference to", "Add --libs {}", undefined_library},
    {"recompile with -fPIC", "Build the objects and archives of a shared library with --flags -fPIC"},
    {"extended-lambda", "Add --flags --extended-lambda"},
    {"expt-relaxed-constexpr", "Add --flags --expt-relaxed-constexpr"},
    {"requires .target sm_", "This needs a newer architecture: build with --arch {} or higher", needed_target},
    {"not supported on .target",
     "This needs another architecture, such as one with the suffix `a`: choose it with --arch"},
    {"killed by SIGKILL", memory},
    {"Killed signal terminated program", memory},
    {"out of memory", memory},
});

}  // namespace

std::string hint_for(const Diagnostic& diagnostic, const Machine& machine) {
    if (diagnostic.severity != "error" && diagnostic.severity != "warning") return "";
    for (const auto& rule : rules) {
        if (!contains(diagnostic.message, rule.sign) && diagnostic.code != rule.sign) continue;
        if (rule.detail == nullptr) return std::string(rule.hint);
        const auto detail = rule.detail(diagnostic.message, machine);
        return detail.empty() ? "" : replace_all(rule.hint, "{}", detail);
    }
    // gcc says this of a missing source too, but then with no line.
    return diagnostic.line > 0 && diagnostic.message.ends_with(": No such file or directory")
               ? std::string(missing_header)
               : "";
}

std::string library_of(std::string_view symbol) {
    for (const std::string_view library :
         {"cublasLt", "cublas", "cufft", "cudnn", "curand", "cusparse", "cusolver", "nccl", "nvrtc"}) {
        const auto rest = symbol.substr(std::min(library.size(), symbol.size()));
        if (symbol.starts_with(library) && !rest.empty() && rest[0] >= 'A' && rest[0] <= 'Z')
            return std::string(library);
    }
    return "";
}

}  // namespace cudac::diagnostics
