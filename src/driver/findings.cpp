#include "driver/findings.hpp"

#include <cxxabi.h>

#include "diagnostics/hints.hpp"
#include "diagnostics/messages.hpp"
#include "execute/resources.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "report/summary.hpp"
#include "support/record.hpp"

namespace cudac::driver {
namespace {

std::string demangled(std::string symbol) {
    // Relocatable code gives a static kernel a prefix with its length: __nv_static_27__MODULE_ID_.
    if (symbol.starts_with("__nv_static_") && contains(symbol, "__Z")) symbol.erase(0, symbol.find("__Z") + 1);
    if (!symbol.starts_with("_Z")) return symbol;
    const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                      std::free);
    return name ? name.get() : symbol;
}

void add_kernels(Report& report, const Compiled::Stage& stage) {
    for (const auto& use :
         record::decode<std::vector<execute::KernelUse>>(stage.exit.out).value_or(std::vector<execute::KernelUse>())) {
        report.kernels.push_back({demangled(use.symbol), stage.record.arch, stage.record.source, use.registers,
                                  use.shared_bytes, use.stack_bytes, use.spill_bytes});
    }
}

std::string compiler_advice(const Report& report, const Session& session, const toolkit::Ask& ask,
                            std::string_view family, unsigned newest) {
    const auto& compiler = report.toolkit.host_compiler;
    const auto version = compiler.empty() ? "" : ask({compiler, "-dumpfullversion", "-dumpversion"}).out;
    auto advice = fmt::format("nvcc {} accepts {} up to version {}, and {} is {}. ", report.toolkit.version, family,
                              newest, compiler, trim(version));
    for (auto major = newest; major > 0 && major < 100; --major) {
        const auto found = os::find_program(fmt::format("{}-{}", family, major), session.environment.get("PATH"));
        if (!found.empty())
            return fmt::format("{}{} would do: add --set nvcc.compiler_bindir={}", advice, found, found);
    }
    return fmt::format("{}Install {}-{}, and name it with --set nvcc.compiler_bindir={}-{}", advice, family, newest,
                       family, newest);
}

void add_hints(Report& report, Session& session) {
    execute::Inquirer inquirer(session.surroundings);
    const auto ask = inquirer.as_function();
    const diagnostics::Machine machine{
        [&] { return join(toolkit::supported_architectures(report.toolkit.nvcc, ask), ", "); },
        [&](std::string_view family, unsigned newest) {
            return compiler_advice(report, session, ask, family, newest);
        }};
    for (auto& diagnostic : report.diagnostics) {
        if (diagnostic.hint.empty()) diagnostic.hint = diagnostics::hint_for(diagnostic, machine);
    }
}

void explain_silent_failure(Report& report, const Compiled::Stage& stage) {
    const auto label = report::label_of(stage.record);
    if (stage.exit.signal != 0) {
        report.diagnostics.push_back(own_message(
            "error", fmt::format("the stage {} was killed by {}", label, os::signal_name(stage.exit.signal))));
    } else if (std::none_of(report.diagnostics.begin(), report.diagnostics.end(),
                            [](const auto& each) { return each.severity == "error"; })) {
        report.diagnostics.push_back(
            own_message("error", fmt::format("the stage {} failed with exit code {}", label, stage.exit.code)));
    }
}

}  // namespace

void add_findings(Report& report, Compiled compiled, bool filter_noise, Session& session) {
    diagnostics::Collector collector(filter_noise);
    collector.add(compiled.warnings);
    for (auto& stage : compiled.stages) {
        if (stage.record.kind == plan::name_of(plan::StageKind::resources)) {
            add_kernels(report, stage);
        } else {
            collector.add(std::exchange(stage.exit.out, ""));
        }
        collector.add(std::exchange(stage.exit.err, ""));
        report.stages.push_back(stage.record);
    }
    std::move(collector.kept.begin(), collector.kept.end(), std::back_inserter(report.diagnostics));
    for (const auto& stage : compiled.stages) {
        if (!stage.exit.ok()) explain_silent_failure(report, stage);
    }
    for (const auto& trouble : compiled.troubles) report.diagnostics.push_back(own_message("warning", trouble));
    report.suppressed = collector.suppressed;
    report.outputs = std::move(compiled.outputs);
    report.cache = compiled.cache;
    report.fallback = compiled.fallback;
    report.toolkit.version = compiled.version;
    report.toolkit.host_compiler = compiled.host_compiler;
    if (!compiled.architectures.empty()) report.architectures = compiled.architectures;
    add_hints(report, session);
}

Report::Diagnostic own_message(const std::string& severity, const std::string& message, const std::string& hint) {
    return {.severity = severity,
            .code = "cudac",
            .message = message,
            .hint = hint,
            .text = fmt::format("cudac: {}{}\n", severity == "note" ? "" : severity + ": ", message)};
}

void close_report(Report& report, int exit_code, const Session& session) {
    report.exit_code = exit_code;
    report.status = exit_code == 0 ? "ok" : "failed";
    report.started_at_ms = session.started_at_ms;
    report.duration_ms = session.clock.elapsed_ms();
}

}  // namespace cudac::driver
