#include "builder/checks.hpp"

#include "diagnostics/hints.hpp"
#include "diagnostics/messages.hpp"
#include "os/path.hpp"
#include "report/kernels.hpp"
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
        report.diagnostics.push_back(diagnostics::own_message(
            "warning", fmt::format("{} leaves {} unresolved, and may not load", output.path, join(examples, " and ")),
            "Add --libs " + join(missing, ",")));
    }
}

void warn_of_wrong_gpu(Report& report, const os::Gpu& gpu) {
    if (report.architectures.empty() || toolkit::can_run(gpu, report.architectures)) return;
    report.diagnostics.push_back(
        diagnostics::own_message("warning",
                                 fmt::format("code for {} cannot run on this machine's {} (sm_{})",
                                             join(report.architectures, ", "), gpu.name, gpu.capability),
                                 fmt::format("To run it here, add {} to --arch", gpu.capability)));
}

void warn_of_missing_entry_point(Report& report) {
    constexpr std::string_view prefix = "PyInit_";
    for (const auto& output : report.outputs) {
        const os::MappedFile file(output.path);
        const auto symbols = elf::symbols(elf::sections(file.bytes()), ".dynsym");
        Words modules;
        for (const auto& symbol : symbols) {
            if (symbol.defined && symbol.name.starts_with(prefix))
                modules.emplace_back(symbol.name.substr(prefix.size()));
        }
        // Python takes a module's name from its file's.
        const auto imported = split(path::name(output.path), ".").at(0);
        if (symbols.empty() || has(modules, imported)) continue;
        report.diagnostics.push_back(diagnostics::own_message(
            "warning",
            fmt::format("{} does not export {}{}, so Python cannot import it", output.path, prefix, imported),
            modules.empty()
                ? "Define it with PyMODINIT_FUNC"
                : fmt::format("It exports {}{}: rename that, or use --name {}", prefix, modules[0], modules[0])));
    }
}

std::vector<Report::Diagnostic> check_gates(const driver::KernelList& list, const Request& request) {
    const report::Gates gates{request.max_registers, request.fail_on_spill};
    if (!gates.is_set()) return {};
    auto findings = report::check_gates(driver::describe_kernels(list), gates);
    if (!list.has_machine_code)
        findings.push_back(
            diagnostics::own_message("error",
                                     "--max-registers and --fail-on-spill have nothing to check: no machine "
                                     "code was made, or the call needs nvcc whole"));
    return findings;
}

}  // namespace cudac::builder
