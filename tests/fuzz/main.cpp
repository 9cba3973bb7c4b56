// libFuzzer's entry. FUZZ_PARSER names the parser, whose samples are written into the directory FUZZ_CORPUS.
#include "os/environment.hpp"
#include "os/io.hpp"
#include "parsers.hpp"

namespace {

const cudac::fuzz::Parser* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
    using namespace cudac;
    const auto environment = os::Environment::current();
    for (const auto& parser : fuzz::parsers()) {
        if (parser.name == environment.get("FUZZ_PARSER")) chosen = &parser;
    }
    if (chosen == nullptr) throw std::invalid_argument("FUZZ_PARSER names no parser");
    if (const auto corpus = environment.find("FUZZ_CORPUS")) {
        for (const auto& sample : chosen->samples())
            os::write_file(*corpus + '/' + os::digest_of(sample).hex(), sample);
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    cudac::fuzz::accepts(*chosen, {bytes, size});
    return 0;
}
