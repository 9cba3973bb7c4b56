#include "report/compilation_database.hpp"

#include <set>

#include "os/io.hpp"
#include "os/lock.hpp"
#include "os/path.hpp"
#include "report/json.hpp"
#include "support/error.hpp"

namespace cudac::report {

void update_compilation_database(const std::string& database, const std::vector<CompileCommand>& commands) {
    const auto lock = os::FileLock::take(database + ".lock");
    const auto before = os::is_file(database) ? os::read_file(database) : "";
    const auto entries = trim(before).empty() ? Json::array() : Json::parse(before, nullptr, false);
    const auto is_entry = [](const Json& entry) {
        return entry.is_object() && entry.value("file", Json()).is_string() &&
               entry.value("directory", Json()).is_string();
    };
    if (!entries.is_array() || !std::all_of(entries.begin(), entries.end(), is_entry)) {
        throw Failure(fmt::format("{} is not a list of compile commands; mend or remove it", quoted_text(database)));
    }
    std::set<std::string> replaced;
    for (const auto& command : commands) replaced.insert(path::normal(path::join(command.directory, command.file)));
    Json kept = Json::array();
    for (const auto& entry : entries) {
        if (!replaced.contains(
                path::normal(path::join(entry["directory"].get<std::string>(), entry["file"].get<std::string>()))))
            kept.push_back(entry);
    }
    for (const auto& command : commands)
        kept.push_back({{"directory", command.directory}, {"file", command.file}, {"arguments", command.arguments}});
    if (const auto after = to_text(kept); after != before) os::write_file(database, after);
}

}  // namespace cudac::report
