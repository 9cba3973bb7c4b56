#include "report/reports.hpp"

#include "os/files.hpp"
#include "os/io.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "report/report_file.hpp"
#include "support/error.hpp"

namespace cudac::report {
namespace {

void load_file(const std::string& file, Reports& reports) {
    constexpr std::size_t largest_report = 256U << 20U;
    os::throw_if_interrupted();
    try {
        reports.read.push_back(read_report(os::read_file(file, largest_report)));
    } catch (const Error& error) {
        reports.skipped.push_back(fmt::format("{}: {}", file, error.what()));
    }
}

}  // namespace

Reports load_reports(const Words& paths) {
    Reports reports;
    for (const auto& place : paths) {
        const auto type = os::status(place).type;
        if (type == os::FileType::missing)
            throw UsageError(fmt::format("no such report or directory: {}", quoted_text(place)));
        if (type != os::FileType::directory) load_file(place, reports);
        for (const auto& name : os::list_directory(place)) {
            if (name.ends_with(".json")) load_file(path::join(place, name), reports);
        }
    }
    return reports;
}

}  // namespace cudac::report
