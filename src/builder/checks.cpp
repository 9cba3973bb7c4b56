#include "builder/checks.hpp"

#include "diagnostics/hints.hpp"
#include "driver/findings.hpp"
#include "support/elf.hpp"
#include "toolkit/gpu.hpp"

namespace cudac::builder {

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
        report.diagnostics.push_back(driver::own_message(
            "warning", fmt::format("{} leaves {} unresolved, and may not load", output.path, join(examples, " and ")),
            "Add --libs " + join(missing, ",")));
    }
}

void warn_of_wrong_gpu(Report& report, const os::Gpu& gpu) {
    if (report.architectures.empty() || toolkit::can_run(gpu, report.architectures)) return;
    report.diagnostics.push_back(
        driver::own_message("warning",
                            fmt::format("code for {} cannot run on this machine's {} (sm_{})",
                                        join(report.architectures, ", "), gpu.name, gpu.capability),
                            fmt::format("To run it here, add {} to --arch", gpu.capability)));
}

std::vector<Report::Diagnostic> check_gates(const driver::KernelList& list, const Request& request) {
    std::vector<Report::Diagnostic> findings;
    if (!request.max_registers && !request.fail_on_spill) return findings;
    for (const auto& kernel : list.kernels) {
        const auto add = [&](const std::string& severity, const std::string& problem) {
            findings.push_back(driver::own_message(
                severity, fmt::format("{} for {} {}", driver::demangled(kernel.symbol), kernel.arch, problem)));
            findings.back().file = kernel.source;
        };
        if (request.max_registers && kernel.registers > *request.max_registers)
            add("error",
                fmt::format("uses {} registers, and --max-registers is {}", kernel.registers, *request.max_registers));
        if (request.fail_on_spill && kernel.spill_bytes > 0)
            add("error", fmt::format("spills {} bytes (--fail-on-spill)", kernel.spill_bytes));
        else if (request.fail_on_spill && kernel.has_unknown_spills)
            add("error",
                "may spill: it uses the stack in code that ptxas did not compile in this build (--fail-on-spill)");
        if (kernel.calls_other_file)
            add("warning",
                "calls into another file, so its figures are final only after the device link; gate that too");
    }
    if (!list.has_machine_code)
        findings.push_back(driver::own_message("error",
                                               "--max-registers and --fail-on-spill have nothing to check: no machine "
                                               "code was made, or the call needs nvcc whole"));
    return findings;
}

bool has_error(const std::vector<Report::Diagnostic>& diagnostics) {
    return std::any_of(diagnostics.begin(), diagnostics.end(),
                       [](const auto& each) { return each.severity == "error"; });
}

}  // namespace cudac::builder
