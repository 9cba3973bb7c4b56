#include "analysis/ranking.hpp"

#include "diagnostics/names.hpp"

namespace cudac::analysis {
namespace {

template <typename Ranked>
std::vector<Ranked> dearest_first(std::map<std::string, Ranked> by_name) {
    std::vector<Ranked> ranked;
    ranked.reserve(by_name.size());
    for (auto& [name, each] : by_name) ranked.push_back(std::move(each));
    std::ranges::stable_sort(ranked, std::greater(), &Ranked::ms);
    return ranked;
}

Words names_by_cost(const std::map<std::string, double>& costs) {
    Words names;
    for (const auto& [name, ms] : costs) names.push_back(name);
    std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) { return costs.at(name); });
    return names;
}

std::vector<RankedHeader> rank_headers(const std::vector<SourceCosts>& sources) {
    std::map<std::string, RankedHeader> headers;
    std::map<std::string, std::map<std::string, double>> includers;
    for (const auto& source : sources) {
        for (const auto& [name, cost] : source.headers) {
            auto& header = headers.try_emplace(name, RankedHeader{name}).first->second;
            header.ms += cost.ms;
            ++header.sources;
            for (const auto& [includer, ms] : cost.by_includer)
                includers[name][!includer.empty() ? includer : is_forced_header(name) ? "nvcc" : source.source] += ms;
        }
    }
    for (auto& [name, header] : headers) header.included_by = names_by_cost(includers[name]);
    return dearest_first(std::move(headers));
}

std::vector<RankedTemplate> rank_templates(const std::vector<SourceCosts>& sources) {
    std::map<std::string, RankedTemplate> templates;
    for (const auto& source : sources) {
        for (const auto& [name, cost] : source.templates) {
            auto& ranked = templates.try_emplace(name, RankedTemplate{name}).first->second;
            ranked.ms += cost.ms;
            ranked.instances += cost.instances;
        }
    }
    return dearest_first(std::move(templates));
}

std::vector<RankedKernel> rank_kernels(const std::vector<SourceCosts>& sources) {
    std::map<std::string, RankedKernel> kernels;
    std::map<std::string, std::map<std::string, double>> places;
    for (const auto& source : sources) {
        double named_ms = 0;
        for (const auto& [symbol, cost] : source.kernels) named_ms += cost.ms();
        for (const auto& [symbol, cost] : source.kernels) {
            const auto name = diagnostics::demangled(symbol);
            // Only a template's symbol holds the return type.
            const auto family = name.starts_with("void ") ? diagnostics::bare_name(name) + "<...>" : name;
            auto& kernel = kernels[family];
            kernel.name = ++kernel.instances == 1 ? name : family;
            kernel.cost = {kernel.cost.cicc_ms + cost.cicc_ms, kernel.cost.ptxas_ms + cost.ptxas_ms};
            kernel.ms = kernel.cost.ms();
            if (named_ms > 0) kernel.whole_ms += cost.ms() / named_ms * source.device_code_ms;
            places[family][source.source] += cost.ms();
        }
    }
    for (auto& [family, kernel] : kernels) kernel.source = names_by_cost(places[family]).at(0);
    return dearest_first(std::move(kernels));
}

}  // namespace

bool is_forced_header(std::string_view path) { return ends_with_any(path, {"/cuda_runtime.h", "/stdc-predef.h"}); }

Ranking rank(const std::vector<SourceCosts>& sources) {
    return {rank_headers(sources), rank_templates(sources), rank_kernels(sources)};
}

}  // namespace cudac::analysis
