#include "driver/kernels.hpp"

#include <set>

#include "diagnostics/names.hpp"

namespace cudac::driver {
namespace {

using launch::FunctionUse;
using Origin = launch::CubinUse::Origin;
using FunctionsByName = std::map<std::string_view, const FunctionUse*>;

/// The kernel, and all that it calls, directly or not.
std::vector<const FunctionUse*> reachable_from(const FunctionUse& kernel, const FunctionsByName& functions) {
    std::vector<const FunctionUse*> reached{&kernel};
    std::set<const FunctionUse*> seen{&kernel};
    for (std::size_t next = 0; next < reached.size(); ++next) {
        for (const auto& name : reached[next]->callees) {
            if (const auto callee = functions.find(name);
                callee != functions.end() && seen.insert(callee->second).second)
                reached.push_back(callee->second);
        }
    }
    return reached;
}

/// The driver provides these when it loads the code.
bool is_system_call(std::string_view symbol) {
    return is_one_of(symbol, {"vprintf", "malloc", "free", "__assertfail"});
}

}  // namespace

KernelList list_kernels(const std::vector<ListedCubin>& cubins) {
    using ArchAndSymbol = std::pair<std::string_view, std::string_view>;
    KernelList list;
    std::map<ArchAndSymbol, std::uint64_t> spills;
    std::multimap<ArchAndSymbol, std::size_t> unlinked;
    for (const auto& [source, arch, cubin] : cubins) {
        list.has_machine_code =
            list.has_machine_code || cubin.origin != Origin::device_link || !cubin.functions.empty();
        FunctionsByName functions;
        for (const auto& function : cubin.functions) {
            functions[function.symbol] = &function;
            if (cubin.origin == Origin::relocatable && function.is_defined) {
                auto& most = spills[{arch, function.symbol}];
                most = std::max(most, function.spill_bytes.value_or(0));
            }
        }
        for (const auto& function : cubin.functions) {
            if (!function.is_kernel) continue;
            KernelUse kernel{function.symbol,     arch, source, function.registers, function.shared_bytes,
                             function.stack_bytes};
            kernel.is_left_out = function.is_left_out;
            for (const auto* each : reachable_from(function, functions)) {
                const auto compiled = spills.find({arch, each->symbol});
                const auto spill_bytes = compiled != spills.end() && cubin.origin == Origin::device_link
                                             ? compiled->second
                                             : each->spill_bytes;
                kernel.spill_bytes += spill_bytes.value_or(0);
                kernel.has_unknown_spills = kernel.has_unknown_spills || !spill_bytes;
                if (cubin.origin != Origin::relocatable) continue;
                kernel.registers = std::max(kernel.registers, each->registers);
                kernel.stack_bytes = std::max(kernel.stack_bytes, each->stack_bytes);
                kernel.calls_other_file =
                    kernel.calls_other_file || (!each->is_defined && !is_system_call(each->symbol));
            }
            // Several sources may instantiate one template kernel.
            const auto [first, last] = unlinked.equal_range({arch, function.symbol});
            if (cubin.origin == Origin::device_link && first != last) {
                for (auto place = first; place != last; ++place) {
                    kernel.source = list.kernels[place->second].source;
                    list.kernels[place->second] = kernel;
                }
                continue;
            }
            if (cubin.origin == Origin::relocatable)
                unlinked.emplace(ArchAndSymbol(arch, function.symbol), list.kernels.size());
            list.kernels.push_back(std::move(kernel));
        }
    }
    // What the device link did not keep is never launched.
    if (std::any_of(cubins.begin(), cubins.end(),
                    [](const auto& each) { return each.use.origin == Origin::device_link; })) {
        for (auto& kernel : list.kernels) kernel.calls_other_file = false;
    }
    return list;
}

Report::Kernel describe_kernel(const KernelUse& use) {
    return {diagnostics::demangled(use.symbol),
            use.arch,
            use.source,
            use.registers,
            use.shared_bytes,
            use.stack_bytes,
            use.spill_bytes,
            use.calls_other_file,
            use.has_unknown_spills,
            {},
            use.is_left_out};
}

std::vector<Report::Kernel> describe_kernels(const KernelList& list) {
    std::vector<Report::Kernel> kernels;
    kernels.reserve(list.kernels.size());
    for (const auto& use : list.kernels) kernels.push_back(describe_kernel(use));
    return kernels;
}

}  // namespace cudac::driver
