#include "driver/checks.hpp"

#include "diagnostics/hints.hpp"
#include "driver/findings.hpp"
#include "support/elf.hpp"
#include "toolkit/gpu.hpp"

namespace cudac::driver {

void warn_of_unlinked_libraries(Report& report) {
    for (const auto& output : report.outputs) {
        const os::MappedFile file(output.path);
        const auto sections = elf::sections(file.bytes());
        const auto needed = elf::needed_libraries(sections);
        Words missing;
        Words examples;
        for (const auto& symbol : elf::symbols(sections, ".dynsym")) {
            const auto library = symbol.defined ? "" : diagnostics::library_of(symbol.name);
            const auto provides = [&](std::string_view name) { return contains(name, "lib" + library); };
            if (library.empty() || has(missing, library) || std::any_of(needed.begin(), needed.end(), provides))
                continue;
            missing.push_back(library);
            examples.emplace_back(symbol.name);
        }
        if (missing.empty()) continue;
        report.diagnostics.push_back(own_message(
            "warning", fmt::format("{} leaves {} unresolved, and may not load", output.path, join(examples, " and ")),
            "Add --libs " + join(missing, ",")));
    }
}

void warn_of_wrong_gpu(Report& report, const os::Gpu& gpu) {
    if (report.architectures.empty() || toolkit::can_run(gpu, report.architectures)) return;
    report.diagnostics.push_back(own_message("warning",
                                             fmt::format("code for {} cannot run on this machine's {} (sm_{})",
                                                         join(report.architectures, ", "), gpu.name, gpu.capability),
                                             fmt::format("To run it here, add {} to --arch", gpu.capability)));
}

bool check_gates(Report& report, const Request& request) {
    const auto before = report.diagnostics.size();
    const auto fail = [&](const Report::Kernel& kernel, const std::string& problem) {
        report.diagnostics.push_back(
            own_message("error", fmt::format("{} for {} {}", kernel.name, kernel.arch, problem)));
        report.diagnostics.back().file = kernel.source;
    };
    for (const auto& kernel : report.kernels) {
        if (request.max_registers && kernel.registers > *request.max_registers)
            fail(kernel,
                 fmt::format("uses {} registers, and --max-registers is {}", kernel.registers, *request.max_registers));
        if (request.fail_on_spill && kernel.spill_bytes > 0)
            fail(kernel, fmt::format("spills {} bytes (--fail-on-spill)", kernel.spill_bytes));
    }
    const bool has_machine_code = std::any_of(report.stages.begin(), report.stages.end(),
                                              [](const auto& stage) { return stage.kind == "resources"; });
    if ((request.max_registers || request.fail_on_spill) && !has_machine_code) {
        report.diagnostics.push_back(
            own_message("error", "--max-registers and --fail-on-spill have nothing to check: " +
                                     report.fallback.value_or("ptxas made no machine code")));
    }
    return report.diagnostics.size() == before;
}

}  // namespace cudac::driver
