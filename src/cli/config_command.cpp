#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "driver/session.hpp"
#include "report/json.hpp"
#include "report/views.hpp"

namespace cudac::cli {

int config_command(const QueryOptions& options) {
    const auto settings = driver::load_settings(options.settings, os::Environment::current(), false);
    for (const auto& warning : settings.warnings()) print_warning(warning);
    Words names;
    for (const auto& key : config::key_table()) names.emplace_back(key.name);
    if (!options.subject.empty()) names = {lower(options.subject)};

    report::Table table{"", {"Setting", "Value", "Source"}, 3};
    report::Json json;
    for (const auto& name : names) {
        auto setting = settings.at(name);
        if (name == "cache.remote") setting.value = without_query(settings.cache_remote);
        table.rows.push_back({name, config::to_text(setting.value), setting.source});
        std::visit(
            [&](const auto& value) {
                json[name] = {{"value", value}, {"source", setting.source}};
            },
            setting.value);
    }
    print_result(options.json ? report::to_text(json) : report::as_text(table));
    return 0;
}

}  // namespace cudac::cli
