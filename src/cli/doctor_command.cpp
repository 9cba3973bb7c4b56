#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "driver/doctor.hpp"
#include "report/fields.hpp"
#include "report/views.hpp"
#include "support/error.hpp"

namespace cudac::cli {

int doctor_command(const QueryOptions& options) {
    const auto checks = driver::examine_machine(options.settings);
    const bool healthy =
        std::none_of(checks.begin(), checks.end(), [](const auto& check) { return check.status == "failed"; });
    report::Table table{"", {"Check", "Status", "Detail"}, 3};
    std::vector<report::Field> fields{{{"healthy"}, healthy}};
    for (const auto& check : checks) {
        const auto index = fmt::to_string(&check - checks.data());
        table.rows.push_back({check.name, check.status, check.detail});
        if (!check.advice.empty()) table.rows.push_back({"", "", "-> " + check.advice});
        append(fields, {{{"checks", index, "name"}, check.name},
                        {{"checks", index, "status"}, check.status},
                        {{"checks", index, "detail"}, check.detail},
                        {{"checks", index, "advice"}, check.advice}});
    }
    print_result(options.json ? report::fields_as_json(fields) : report::as_text(table));
    return static_cast<int>(healthy ? ExitCode::ok : ExitCode::failed);
}

}  // namespace cudac::cli
