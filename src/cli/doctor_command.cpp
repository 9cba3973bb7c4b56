#include "builder/doctor.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "report/json.hpp"
#include "report/views.hpp"
#include "support/error.hpp"

namespace cudac::cli {

int doctor_command(const QueryOptions& options) {
    const auto checks = builder::examine_machine(options.settings);
    const bool healthy =
        std::none_of(checks.begin(), checks.end(), [](const auto& check) { return check.status == "failed"; });
    report::Table table{"", {"Check", "Status", "Detail"}, 3};
    report::Json json{{"healthy", healthy}};
    for (const auto& check : checks) {
        table.rows.push_back({check.name, check.status, check.detail});
        if (!check.advice.empty()) table.rows.push_back({"", "", "-> " + check.advice});
        json["checks"].push_back(
            {{"name", check.name}, {"status", check.status}, {"detail", check.detail}, {"advice", check.advice}});
    }
    print_result(options.json ? report::to_text(json) : report::as_text(table));
    return static_cast<int>(healthy ? ExitCode::ok : ExitCode::failed);
}

}  // namespace cudac::cli
