#include "cli/command_table.hpp"

#include <array>

namespace cudac::cli {
namespace {

constexpr std::string_view about_sources =
    "SOURCE is a .cu, .cpp or .c file, an object, an archive, a shared library, or - for standard input.\n"
    "Compiler flags may stand among the options.";

constexpr auto command_texts = std::to_array<CommandText>({
    {"build", "Compile and link", "[OPTION...] SOURCE... [FLAG...]",
     "cudac build mod.cu --libs cublas\ncudac build main.cu scale.cu -O2 -lineinfo -o app", about_sources},
    {"run", "Build a program and run it", "[OPTION...] SOURCE... [FLAG...] [-- ARG...]",
     "cudac run hello.cu -- --size 100\ncudac run hello.cu --watch -O2", about_sources},
    {"exec", "Run any build so that it compiles through cudac", "[OPTION...] -- COMMAND...",
     "cudac exec -- make -j8\ncudac exec --explain -- pip install .",
     "nvcc, gcc and clang are caught as they start, so the build needs no change."},
    {"nvcc", "Stand in for nvcc", "ARG...", "cudac nvcc -c k.cu -O3\nmake NVCC=\"cudac nvcc\"",
     "Every argument is nvcc's, and so are the outputs, messages and exit code."},
    {"g++", "Stand in for a C or C++ compiler", "ARG...", "cudac g++ -c a.cpp -O2\nmake CXX=\"cudac g++\"",
     "gcc, cc, c++, clang and clang++ work too. Every argument is the compiler's."},
    {"inspect", "Show the kernels of a source, object or library, or what an edit did to them",
     "[OPTION...] FILE [FLAG...]\n--diff OLD NEW [OPTION...] [FLAG...]\n--watch SOURCE [OPTION...] [FLAG...]",
     "cudac inspect k.cu -O3 -arch=sm_90\ncudac inspect --diff old.o k.cu --show sass",
     "Compiler flags may stand among the options. Those that name or link an output are ignored."},
    {"sweep", "Build a source for every combination of some macros, and compare the kernels",
     "SOURCE --vary NAME=V1,V2... [OPTION...] [FLAG...] [-- ARG...]",
     "cudac sweep k.cu --vary TILE=16,32,64 --vary UNROLL=1,4\ncudac sweep bench.cu --vary TILE=16,32 --run --metric "
     "'ms:'",
     "A variant that fails is a row, and the rest go on."},
    {"analyze", "Rank headers, templates and kernels by compile time, and say what to change",
     "[OPTION...] [SOURCE [FLAG...]]\n[OPTION...] TRACE.json...",
     "cudac analyze k.cu -O3 -arch=sm_90\ncudac analyze --format html -o build.html",
     "With no source it takes the last build that was started in or below this directory.\n"
     "Plain nvcc, 12.8 or later, compiles each source once more. A TRACE is from its --fdevice-time-trace."},
    {"report", "Show what the last build did and why, or summarise or compare reports",
     "[OPTION...] [FILE|DIR...]\n--compare OLD NEW [OPTION...]",
     "cudac report\ncudac report reports/ --format html -o build.html",
     "With no file it shows the last build that was started in or below this directory."},
    {"config", "Show each setting and where it came from, or change one",
     "[KEY] [OPTION...]\nset KEY VALUE [--project]\nunset KEY [--project]",
     "cudac config cache.dir\ncudac config set cache.max_size 20G"},
    {"cache", "Look into the cache, or empty it", "ACTION [OPTION...]", "cudac cache stats",
     "Actions:\n"
     "  dir     Print the cache's directory\n"
     "  stats   Show the size, the hit rate, the time saved and the reasons for misses\n"
     "  list    List the entries, the least recently used first\n"
     "  verify  Read every entry, and remove the damaged ones\n"
     "  trim    Remove the least recently used entries, down to cache.max_size\n"
     "  clear   Remove all entries and counts, and end the waiting compilers\n"
     "  zero    Reset the counts\n"
     "  flush   Send the results that a slow shared cache did not take in time"},
    {"resume", "Show or end the compilers that wait after their headers", "ACTION [OPTION...]", "cudac resume list",
     "Actions:\n"
     "  list  Show each one, with its source and memory\n"
     "  stop  End them all"},
    {"doctor", "Check the toolkit, host compiler, driver, GPU and cache", "[OPTION...]", "cudac doctor"},
    {"worker", "Run one stage for remote.launcher", "< REQUEST", "cudac build k.cu --set 'remote.launcher=ssh HOST'",
     "cudac starts this itself, on the other machine."},
    {"help", "Show the help", "[COMMAND]", "cudac help build"},
});

}  // namespace

std::span<const CommandText> command_table() { return command_texts; }

}  // namespace cudac::cli
