#include "inspect/kernels.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "diagnostics/names.hpp"
#include "driver/kernels.hpp"
#include "support/elf.hpp"

namespace cudac::inspect {
namespace {

using Found = std::vector<FoundKernel>;

Found kernels_in_ptx(const Image& image) {
    constexpr std::string_view mark = ".entry ";
    Found found;
    std::string_view left_out;
    for (auto rest = image.bytes; !rest.empty();) {
        const auto line = take_line(rest);
        if (line.starts_with(".global")) left_out = between(line, launch::left_out_prefix, "[");
        const auto at = line.find(mark);
        if (at == std::string_view::npos || !line.starts_with('.') || line.starts_with(".extern")) continue;
        const auto name = trim(line.substr(at + mark.size()));
        const std::string symbol(name.substr(0, name.find('(')));
        found.push_back({{diagnostics::demangled(symbol), image.arch}, symbol});
        found.back().figures.left_out = symbol == left_out;
    }
    return found;
}

Found kernels_in_cubin(const Image& image, const launch::CubinUse& use) {
    const auto bounds = launch::read_launch_bounds(image.bytes);
    Found found;
    for (const auto& kernel : driver::list_kernels({{"", image.arch, use}}).kernels) {
        found.push_back({driver::describe_kernel(kernel), kernel.symbol});
        if (const auto bound = bounds.find(kernel.symbol); bound != bounds.end()) found.back().bounds = bound->second;
    }
    return found;
}

}  // namespace

Found find_kernels(std::string_view file, ImageKind kind) {
    Found linked;
    Found relocatable;
    std::size_t images = 0;
    for_each_image(file, kind, [&](const Image& image) {
        auto use = kind == ImageKind::ptx ? launch::CubinUse() : launch::read_cubin_use(image.bytes, image.arch);
        const bool is_linked = use.origin != launch::CubinUse::Origin::relocatable;
        for (auto& kernel : kind == ImageKind::ptx ? kernels_in_ptx(image) : kernels_in_cubin(image, use)) {
            kernel.image = images;
            (is_linked ? linked : relocatable).push_back(std::move(kernel));
        }
        ++images;
    });
    std::set<std::pair<std::string, std::string>> names;
    for (const auto& kernel : linked) names.emplace(kernel.figures.name, kernel.figures.arch);
    std::erase_if(relocatable, [&](const auto& kernel) {
        return names.contains({kernel.figures.name, kernel.figures.arch});
    });
    append(linked, relocatable);
    // Every source that uses a template kernel has its own copy. Static kernels that differ may share a name too.
    std::set<std::string> seen;
    std::erase_if(linked, [&](const FoundKernel& kernel) {
        const auto& figures = kernel.figures;
        return !seen.insert(fmt::format("{} {} {} {} {}", figures.name, figures.arch, figures.registers,
                                        figures.shared_bytes, figures.stack_bytes))
                    .second;
    });
    std::ranges::stable_sort(
        linked, {}, [](const FoundKernel& kernel) -> auto& { return kernel.figures.name; });
    return linked;
}

Found matching(const Found& kernels, const std::string& text) {
    const auto closeness = [&](const FoundKernel& kernel) {
        const auto& name = kernel.figures.name;
        if (text == name || text == kernel.symbol || ('#' + text).ends_with(diagnostics::tag_of(name))) return 3;
        if (("::" + diagnostics::bare_name(name)).ends_with("::" + text)) return 2;
        return contains(name, text) || contains(diagnostics::short_name(name), text) ? 1 : 0;
    };
    Found best;
    int closest = 1;
    for (const auto& kernel : kernels) {
        const auto match = text.empty() ? 1 : closeness(kernel);
        if (match > closest) best.clear();
        closest = std::max(closest, match);
        if (match == closest) best.push_back(kernel);
    }
    return best;
}

}  // namespace cudac::inspect
