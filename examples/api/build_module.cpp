// Builds a source from C++, and prints what came of it.
#include <cudac/cudac.hpp>
#include <iostream>

int main(int count, char** arguments) {
    cudac::Request request;
    request.sources.assign(arguments + 1, arguments + count);
    request.architectures = {"80"};

    const cudac::Report report = cudac::build(request);
    for (const auto& diagnostic : report.diagnostics) std::cerr << diagnostic.text;
    for (const auto& output : report.outputs) std::cout << output.path << ", cache " << report.cache.result << '\n';
    for (const auto& kernel : report.kernels) std::cout << kernel.name << ": " << kernel.registers << " registers\n";
    return report.exit_code;
}
