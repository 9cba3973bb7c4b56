#include "report/timeline.hpp"

#include <map>
#include <set>

namespace cudac::report {

std::vector<Bar> lay_out_stages(const Reports& reports, std::size_t most) {
    const auto origin_ms = totals_of(reports).first_start_ms;
    std::vector<Bar> bars;
    for (const auto& report : reports.read) {
        for (const auto& stage : report.stages) {
            if (stage.duration_ms > 0) bars.push_back({&stage, report.started_at_ms - origin_ms + stage.start_ms, 0});
        }
    }
    if (bars.size() > most) {
        std::sort(bars.begin(), bars.end(),
                  [](const Bar& left, const Bar& right) { return left.stage->duration_ms > right.stage->duration_ms; });
        bars.resize(most);
    }
    std::stable_sort(bars.begin(), bars.end(),
                     [](const Bar& left, const Bar& right) { return left.start_ms < right.start_ms; });
    std::multimap<double, std::size_t> busy_until;
    std::set<std::size_t> free_lanes;
    for (auto& bar : bars) {
        for (; !busy_until.empty() && busy_until.begin()->first <= bar.start_ms; busy_until.erase(busy_until.begin()))
            free_lanes.insert(busy_until.begin()->second);
        bar.lane = free_lanes.empty() ? busy_until.size() : free_lanes.extract(free_lanes.begin()).value();
        busy_until.emplace(bar.start_ms + bar.stage->duration_ms, bar.lane);
    }
    return bars;
}

}  // namespace cudac::report
