#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "driver/session.hpp"
#include "report/fields.hpp"
#include "report/views.hpp"

namespace cudac::cli {

int config_command(const QueryOptions& options) {
    const auto settings = driver::load_settings(options.settings, os::Environment::current(), false);
    for (const auto& warning : settings.warnings())
        os::print(os::Stream::err, fmt::format("cudac: warning: {}\n", warning));
    Words names;
    for (const auto& key : config::key_table()) names.emplace_back(key.name);
    if (!options.subject.empty()) names = {lower(options.subject)};

    report::Table table{"", {"Setting", "Value", "Source"}, 3};
    std::vector<report::Field> fields;
    for (const auto& name : names) {
        const auto& setting = settings.at(name);
        table.rows.push_back({name, config::to_text(setting.value), setting.source});
        append(fields, {{{name, "value"}, setting.value}, {{name, "source"}, setting.source}});
    }
    print_result(options.json ? report::fields_as_json(fields) : report::as_text(table));
    return 0;
}

}  // namespace cudac::cli
