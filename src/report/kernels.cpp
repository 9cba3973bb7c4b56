#include "report/kernels.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "diagnostics/messages.hpp"
#include "diagnostics/names.hpp"
#include "os/path.hpp"

namespace cudac::report {
namespace {

using Kernel = Report::Kernel;
using diagnostics::own_message;

constexpr auto resources = std::to_array<std::pair<std::string_view, std::uint64_t Kernel::*>>({
    {"registers", &Kernel::registers},
    {"shared_bytes", &Kernel::shared_bytes},
    {"stack_bytes", &Kernel::stack_bytes},
    {"spill_bytes", &Kernel::spill_bytes},
});

/// The newest first, without those that a later call has built again.
std::vector<const Report*> current_reports(const Reports& reports) {
    std::vector<const Report*> sorted;
    sorted.reserve(reports.read.size());
    for (const auto& report : reports.read) sorted.push_back(&report);
    std::ranges::stable_sort(sorted, std::greater(), &Report::started_at_ms);
    std::vector<const Report*> current;
    std::set<std::string> built;
    for (const auto* report : sorted) {
        Words outputs;
        Words sources;
        for (const auto& output : report->outputs) outputs.push_back(path::join(report->directory, output.path));
        for (const auto& stage : report->stages) {
            if (!stage.source.empty()) add_once(sources, path::join(report->directory, stage.source));
        }
        // A call that failed a gate, or went to nvcc whole, lists no output.
        const auto& subjects = outputs.empty() ? sources : outputs;
        const bool is_replaced =
            !subjects.empty() && std::ranges::all_of(subjects, [&](const auto& each) { return built.contains(each); });
        if (!is_replaced) current.push_back(report);
        if (outputs.empty() && report->kernels.empty()) continue;
        built.insert(outputs.begin(), outputs.end());
        built.insert(sources.begin(), sources.end());
    }
    return current;
}

/// Only the compile knows the spills, and it knows them all unless the kernel calls into another file.
void take_linked_figures(Kernel& compiled, Kernel linked) {
    linked.source = compiled.source;
    linked.spill_bytes = std::max(linked.spill_bytes, compiled.spill_bytes);
    linked.has_unknown_spills = linked.has_unknown_spills && (compiled.calls_other_file || compiled.has_unknown_spills);
    compiled = std::move(linked);
}

bool has_same_figures(const Kernel& left, const Kernel& right) {
    return std::ranges::all_of(resources, [&](const auto& each) { return left.*each.second == right.*each.second; });
}

bool hides_kernels(const Report& report) {
    return report.fallback && !is_one_of(*report.fallback, {"query", "preprocessing only"}) && report.exit_code == 0 &&
           std::ranges::any_of(report.command, [](const auto& word) { return word.ends_with(".cu") || word == "cu"; });
}

}  // namespace

std::vector<Kernel> kernels_of(const Reports& reports) {
    std::map<std::pair<std::string, std::string>, std::vector<Kernel>> by_name;
    auto current = current_reports(reports);
    // The oldest first, so that a device link comes after the compiles that it joins.
    std::reverse(current.begin(), current.end());
    for (const auto* report : current) {
        for (auto kernel : report->kernels) {
            if (!report->outputs.empty()) kernel.output = report->outputs[0].path;
            auto& namesakes = by_name[{kernel.name, kernel.arch}];
            if (kernel.source.empty() && namesakes.size() == 1 && !namesakes[0].source.empty())
                take_linked_figures(namesakes[0], kernel);
            else if (std::ranges::none_of(namesakes,
                                          [&](const Kernel& each) { return has_same_figures(each, kernel); }))
                namesakes.push_back(kernel);
        }
    }
    std::vector<Kernel> kernels;
    for (const auto& [name, namesakes] : by_name) append(kernels, namesakes);
    return kernels;
}

std::vector<KernelChange> changes_between(const std::vector<Kernel>& before, const std::vector<Kernel>& after) {
    std::map<std::pair<std::string_view, std::string_view>, std::vector<const Kernel*>> old_by_name;
    for (const auto& kernel : before) old_by_name[{kernel.name, kernel.arch}].push_back(&kernel);
    std::vector<KernelChange> changes;
    for (const auto& kernel : after) {
        const auto& namesakes = old_by_name[{kernel.name, kernel.arch}];
        if (namesakes.empty()) continue;
        // Static kernels of different sources may share a name. The directory may differ between checkouts.
        const auto* old = *std::ranges::max_element(namesakes, {}, [&](const Kernel* each) {
            return std::pair(has_same_figures(*each, kernel), path::name(each->source) == path::name(kernel.source));
        });
        for (const auto& [resource, member] : resources) {
            if (kernel.*member != old->*member) changes.push_back({kernel, resource, old->*member, kernel.*member});
        }
    }
    return changes;
}

bool have_common_kernel(const Reports& before, const Reports& after) {
    std::set<std::pair<std::string, std::string>> names;
    for (const auto& kernel : kernels_of(before)) names.emplace(kernel.name, kernel.arch);
    return std::ranges::any_of(kernels_of(after), [&](const Kernel& kernel) {
        return names.contains({kernel.name, kernel.arch});
    });
}

std::vector<Report::Diagnostic> check_gates(const std::vector<Kernel>& kernels, const Gates& gates) {
    std::vector<Report::Diagnostic> findings;
    if (!gates.is_set()) return findings;
    for (const auto& kernel : kernels) {
        const auto add = [&](const std::string& severity, const std::string& problem) {
            findings.push_back(own_message(
                severity, fmt::format("{} for {} {}", diagnostics::short_name(kernel.name), kernel.arch, problem)));
            findings.back().file = kernel.source;
        };
        if (gates.max_registers && kernel.registers > *gates.max_registers)
            add("error",
                fmt::format("uses {} registers, and --max-registers is {}", kernel.registers, *gates.max_registers));
        if (gates.fail_on_spill && kernel.spill_bytes > 0)
            add("error", fmt::format("spills {} bytes (--fail-on-spill)", kernel.spill_bytes));
        else if (gates.fail_on_spill && kernel.has_unknown_spills)
            add("error",
                "may spill: it uses the stack in code that ptxas did not compile in this build (--fail-on-spill)");
        if (kernel.calls_other_file)
            add("warning",
                "calls into another file, so its figures are final only after the device link; gate that too");
    }
    return findings;
}

std::vector<Report::Diagnostic> check_gates(const Reports& reports, const Gates& gates) {
    const auto kernels = kernels_of(reports);
    auto findings = check_gates(kernels, gates);
    const auto add = [&](const std::string& problem) { findings.push_back(own_message("error", problem)); };
    for (const auto* report : current_reports(reports)) {
        if (hides_kernels(*report))
            add(fmt::format("the gates cannot see the kernels of a call that went to nvcc whole ({}): {}",
                            *report->fallback, join(report->command, " ")));
    }
    if (!reports.skipped.empty()) add("the gates cannot see the kernels of the reports that were skipped");
    if (kernels.empty()) add("the gates have nothing to check: the reports list no kernel");
    return findings;
}

bool has_error(const std::vector<Report::Diagnostic>& diagnostics) {
    return std::ranges::any_of(diagnostics, [](const auto& each) { return each.severity == "error"; });
}

}  // namespace cudac::report
