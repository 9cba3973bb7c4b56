#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "driver/session.hpp"
#include "os/host.hpp"
#include "report/json.hpp"
#include "report/views.hpp"
#include "snapshot/head_store.hpp"

namespace cudac::cli {
namespace {

std::vector<snapshot::Listed> list_heads(const config::Settings& settings) {
    if (!os::host().can_trace) return {};
    return snapshot::HeadStore(settings.cache_dir, settings.resume_memory_limit()).list();
}

}  // namespace

std::size_t stop_heads(const config::Settings& settings) {
    if (os::host().can_trace) snapshot::HeadStore(settings.cache_dir, 0).forget_compiles();
    const auto heads = list_heads(settings);
    for (const auto& head : heads) snapshot::remove_head(head.directory);
    return heads.size();
}

int resume_command(const QueryOptions& options) {
    const auto settings = driver::load_settings(options.settings, os::Environment::current(), true);
    if (options.subject == "stop") {
        const auto count = stop_heads(settings);
        print_result(options.json ? report::to_text({{"stopped", count}}) : fmt::format("stopped: {}\n", count));
        return 0;
    }
    const auto heads = list_heads(settings);
    report::Table table{"", {"Stage", "Made for", "State", "Process", "Head bytes", "MB", "Seconds idle"}, 3};
    auto json = report::Json::array();
    for (const auto& [directory, head, process, idle_s, was_used, is_ready] : heads) {
        const std::string state = is_ready ? "waiting" : "being made";
        json.push_back({{"stage", head.stage},
                        {"source", head.source},
                        {"state", state},
                        {"has_stand_ins", head.is_shared},
                        {"process", process},
                        {"head_bytes", head.head_bytes},
                        {"memory_bytes", head.memory_kb * 1024},
                        {"seconds_idle", idle_s}});
        table.rows.push_back({head.stage, head.source + (head.is_shared ? " and others" : ""), state,
                              fmt::to_string(process), fmt::to_string(head.head_bytes),
                              fmt::to_string(head.memory_kb / 1024), fmt::to_string(idle_s)});
    }
    print_result(options.json    ? report::to_text(json)
                 : heads.empty() ? "No compiler is waiting.\n"
                                 : report::as_text(table));
    return 0;
}

}  // namespace cudac::cli
