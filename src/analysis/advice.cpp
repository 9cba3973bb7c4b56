#include "analysis/advice.hpp"

#include <fmt/format.h>

#include <numeric>
#include <set>

namespace cudac::analysis {
namespace {

using Sources = std::vector<SourceCosts>;

std::string in_seconds(double ms) { return fmt::format("{:.1f} s", ms / 1000); }

double total_ms(const Sources& sources) {
    return std::accumulate(sources.begin(), sources.end(), 0.0,
                           [](double sum, const SourceCosts& each) { return sum + each.ms; });
}

Advice on_architectures(const Sources& sources, const Setting& setting) {
    std::map<unsigned, double> costs;
    for (const auto& source : sources) {
        for (const auto& [architecture, ms] : source.by_architecture) costs[architecture] += ms;
    }
    if (costs.size() < 2) return {};
    // A GPU runs the newest code that is not newer than itself. With none here, the dearest is taken to stay.
    std::set<unsigned> needed;
    for (const auto gpu : setting.gpus) {
        if (const auto newer = costs.upper_bound(gpu); newer != costs.begin()) needed.insert(std::prev(newer)->first);
    }
    const bool is_known = !needed.empty();
    if (!is_known) needed = {std::ranges::max_element(costs, {}, [](const auto& each) { return each.second; })->first};
    Advice advice{"architectures"};
    Words named;
    for (const auto& [architecture, ms] : costs) {
        if (!needed.contains(architecture)) advice.saves_ms += ms;
        if (!is_known || !needed.contains(architecture))
            named.push_back(fmt::format("sm_{} ({})", architecture, in_seconds(ms)));
    }
    advice.text = is_known ? fmt::format("No GPU here needs {}. Leave that out while you develop, as with -arch=native",
                                         join(named, ", "))
                           : fmt::format(
                                 "The build is for {}, and no GPU here runs any of them. While you develop, build only "
                                 "for the one that you test on",
                                 join(named, ", "));
    return advice;
}

Advice on_kernels(const Ranking& ranking, const Setting& setting) {
    const auto worth = [](const RankedKernel& each) {
        return each.whole_ms - each.whole_ms / static_cast<double>(each.instances);
    };
    const auto kernel = std::ranges::max_element(ranking.kernels, {}, worth);
    if (kernel == ranking.kernels.end()) return {};
    return {"kernels",
            fmt::format("{} has {} instances, of {:.0f} ms each, most of all in {}. While you work on it, instantiate "
                        "only the one that you run, as behind a macro",
                        kernel->name, kernel->instances, kernel->whole_ms / static_cast<double>(kernel->instances),
                        setting.shown(kernel->source)),
            worth(*kernel)};
}

Advice on_splitting(const Sources& sources, const Setting& setting) {
    const auto& longest = *std::ranges::max_element(sources, {}, &SourceCosts::ms);
    const auto repeated_ms = longest.ms - longest.device_code_ms;
    // No part can be quicker than the dearest kernel, and no build than the next source.
    double least_ms = 0;
    for (const auto& [symbol, cost] : longest.kernels) least_ms = std::max(least_ms, repeated_ms + cost.ms());
    for (const auto& source : sources) least_ms = std::max(least_ms, &source == &longest ? 0 : source.ms);
    const auto wall_ms_in = [&](std::size_t count) {
        const auto parts = static_cast<double>(count);
        return std::max({least_ms, repeated_ms + longest.device_code_ms / parts,
                         (total_ms(sources) + (parts - 1) * repeated_ms) / setting.cores});
    };
    std::size_t best = 1;
    // A further part must be worth the trouble.
    constexpr double least_gain = 0.95;
    for (std::size_t parts = 2; parts <= std::min<std::size_t>(setting.cores, longest.kernels.size()); ++parts) {
        if (wall_ms_in(parts) < least_gain * wall_ms_in(best)) best = parts;
    }
    return {"split",
            fmt::format("Split {} into {} sources with a share of its {} kernels each. They take {} of its {}, on one "
                        "core. On {} cores the build then takes {} in place of {}",
                        setting.shown(longest.source), best, longest.kernels.size(), in_seconds(longest.device_code_ms),
                        in_seconds(longest.ms), setting.cores, in_seconds(wall_ms_in(best)), in_seconds(wall_ms_in(1))),
            wall_ms_in(1) - wall_ms_in(best)};
}

/// cudafe++ and the host compiler parse a header too, and take about as long each as cicc does for one architecture.
double with_other_parsers(double ms, const SourceCosts& source) {
    return ms + 2 * ms / static_cast<double>(std::max<std::size_t>(source.by_architecture.size(), 1));
}

/// Sources share the parsing of a header only if they have the same text before it.
Advice on_sharing(const Sources& sources, const std::string& header, const Setting& setting) {
    std::map<Words, std::vector<const SourceCosts*>> by_start;
    for (const auto& source : sources) {
        const auto& includes = source.own_includes;
        if (const auto place = std::ranges::find(includes, header); place != includes.end())
            by_start[{includes.begin(), place}].push_back(&source);
    }
    const auto& [usual, sharers] = *std::ranges::max_element(
        by_start, {}, [](const auto& each) { return std::pair(each.second.size(), ~each.first.size()); });
    Advice advice{"head"};
    Words obstacles;
    // The first two sources with a head parse it.
    auto paying = sharers.size() < 2 ? 1 : 0;
    for (const auto& [start, others] : by_start) {
        const auto odd =
            std::ranges::find_if(start, [&usual = usual](const std::string& each) { return !has(usual, each); });
        if (odd == start.end()) continue;
        for (const auto* source : others) {
            obstacles.push_back(fmt::format("{} in {}", setting.shown(*odd), setting.shown(source->source)));
            if (paying-- <= 0) advice.saves_ms += with_other_parsers(source->headers.at(header).ms, *source);
        }
    }
    constexpr std::size_t most_named = 3;
    const auto count = obstacles.size();
    obstacles.resize(std::min(count, most_named));
    advice.text = fmt::format(
        "{} of the sources cannot share the parsing of {}, since another header comes before it: {}{}. Include it "
        "first",
        count, setting.shown(header), join(obstacles, ", "), count > most_named ? ", and more" : "");
    return advice;
}

/// These two concern the headers that the sources themselves include.
std::vector<Advice> on_headers(const Sources& sources, const Setting& setting) {
    std::map<std::string, double> costs;
    for (const auto& source : sources) {
        for (const auto& header : source.own_includes) {
            if (!is_forced_header(header)) costs[header] += with_other_parsers(source.headers.at(header).ms, source);
        }
    }
    Advice sharing;
    Advice dearest{"header"};
    for (const auto& [header, ms] : costs) {
        if (auto each = on_sharing(sources, header, setting); each.saves_ms > sharing.saves_ms)
            sharing = std::move(each);
        if (ms <= dearest.saves_ms) continue;
        dearest.saves_ms = ms;
        dearest.text = fmt::format(
            "Of the headers that the sources include, {} is the dearest. If they can do without it, include only what "
            "they use of it",
            setting.shown(header));
    }
    return {sharing, dearest};
}

}  // namespace

std::vector<Advice> advise(const Sources& sources, const Ranking& ranking, const Setting& setting) {
    constexpr double least_share = 0.05;
    if (sources.empty()) return {};
    std::vector<Advice> all{on_architectures(sources, setting), on_kernels(ranking, setting),
                            on_splitting(sources, setting)};
    append(all, on_headers(sources, setting));
    // Splitting saves waiting, and the others save work, of which the cores do their share each.
    const auto wall_ms =
        std::max(total_ms(sources) / setting.cores, std::ranges::max_element(sources, {}, &SourceCosts::ms)->ms);
    std::erase_if(all, [&](const Advice& each) {
        return each.saves_ms < least_share * (each.kind == "split" ? wall_ms : total_ms(sources));
    });
    std::ranges::stable_sort(all, std::greater(), &Advice::saves_ms);
    return all;
}

}  // namespace cudac::analysis
