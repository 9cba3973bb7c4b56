// What users have stored must open in every later release. These files are never made anew.
#include "cache/action_cache.hpp"
#include "report/report_file.hpp"
#include "support/record.hpp"
#include "testing.hpp"

namespace cudac {

TEST_CASE("a cached result of format 1 opens") {
    std::string bytes;
    cache::Store::check(cache::EntryKind::manifest, {}, TEST_DATA "/format-1/result",
                        [&](std::string_view piece) { bytes += piece; });
    const auto result = record::decode<cache::Result>(bytes).value();
    CHECK(result.label == "cicc k.cu");
    CHECK(result.dependencies.files.at("k.cu").stamp == os::Stamp{1, 2, 3, 4, 5});
    CHECK(result.dependencies.directories.at("include").absent == Words{"a.h", "b.h"});
    CHECK(result.files.at(0).digest == os::digest_of("ptx"));
    CHECK(result.transcripts.at(0).err == "err");
}

TEST_CASE("a report of format 1 opens") {
    const auto report = report::read_report(os::read_file(TEST_DATA "/format-1/report.json"));
    CHECK(report.status == "ok");
    CHECK(report.stages.at(2).kind == "ptxas");
    CHECK(report.diagnostics.at(0).code == "177");
    CHECK(report.kernels.at(0).registers == 8);
}

}  // namespace cudac
