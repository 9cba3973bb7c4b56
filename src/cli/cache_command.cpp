#include "cache/maintenance.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "driver/recording.hpp"
#include "driver/session.hpp"
#include "report/json.hpp"
#include "report/views.hpp"
#include "support/record.hpp"

namespace cudac::cli {
namespace {

using report::Json;

/// As text, each value has a line with the names that lead to it.
std::string as_lines(const Json& object, const std::string& names = "") {
    std::string text;
    for (const auto& [key, value] : object.items()) {
        const auto name = names + replace_all(key, "_", " ");
        text += value.is_object()
                    ? as_lines(value, name + ", ")
                    : fmt::format("{}: {}\n", name, value.is_string() ? value.get<std::string>() : value.dump());
    }
    return text;
}

Json statistics(const cache::Store& store, std::uint64_t max_size) {
    constexpr std::string_view passed = "passed through: ";
    const auto entries = cache::list_entries(store);
    std::uint64_t bytes = 0;
    for (const auto& entry : entries) bytes += entry.size;
    auto counters = store.counters();
    Json json{{"directory", store.directory()},
              {"entries", entries.size()},
              {"bytes", bytes},
              {"max_bytes", max_size},
              {"hits", counters["hit"]},
              {"partial_hits", counters["partial"]},
              {"misses", counters["miss"]},
              {"failed_builds", counters["failed"]},
              {"remote_hits", counters["results from the shared cache"]},
              {"remote_failures", counters["shared cache failures"]},
              {"damaged_entries", counters["damaged entries removed"]},
              {"verified_same", counters["verified: same"]},
              {"verified_different", counters["verified: different"]},
              {"not_comparable", counters["verified: not comparable"]}};
    for (const auto& [name, count] : counters) {
        if (name.starts_with(passed)) json["passed_through"][name.substr(passed.size())] = count;
        if (name.starts_with(driver::miss_counter))
            json["reasons_for_misses"][name.substr(driver::miss_counter.size())] = count;
    }
    const auto calls = counters["hit"] + counters["partial"] + counters["miss"];
    json["hit_rate"] = calls == 0 ? Json() : Json(static_cast<double>(counters["hit"]) / static_cast<double>(calls));
    json["saved_ms"] = counters[driver::saved_counter];
    return json;
}

std::string readable_size(double bytes) {
    std::size_t unit = 0;
    for (; bytes >= 1024 && unit < 4; ++unit) bytes /= 1024;
    return unit == 0 ? fmt::format("{} bytes", bytes) : fmt::format("{:.1f} {}iB", bytes, " KMGT"[unit]);
}

std::string readable_time(double seconds) {
    return seconds < 120    ? fmt::format("{:.1f} s", seconds)
           : seconds < 7200 ? fmt::format("{:.1f} min", seconds / 60)
                            : fmt::format("{:.1f} h", seconds / 3600);
}

std::string statistics_text(Json json) {
    const auto limit = json["max_bytes"] == 0 ? "no limit" : "at most " + readable_size(json["max_bytes"]);
    const Json first{
        {"directory", json["directory"]},
        {"size", fmt::format("{}, of {}", readable_size(json["bytes"]), limit)},
        {"hit_rate",
         json["hit_rate"].is_null() ? "no call yet" : fmt::format("{:.1f}%", 100 * json["hit_rate"].get<double>())},
        {"time_saved", readable_time(json["saved_ms"].get<double>() / 1000)}};
    for (const auto* shown : {"directory", "bytes", "max_bytes", "hit_rate", "saved_ms"}) json.erase(shown);
    return as_lines(first) + as_lines(json);
}

std::string describe(const cache::StoredEntry& entry) {
    if (entry.kind != cache::EntryKind::manifest) return entry.kind == cache::EntryKind::file ? "file" : "note";
    std::string bytes;
    try {
        // Reading through the store would count as a use of the entry.
        cache::Store::check(entry.kind, entry.key, entry.path, [&](std::string_view piece) { bytes += piece; });
    } catch (const Failure&) {
        return "damaged";
    }
    const auto manifest = record::decode<cache::Manifest>(bytes);
    if (!manifest || manifest->empty()) return manifest ? "dropped by verify" : "damaged";
    return std::string(trim(record::decode<cache::Result>(manifest->front()).value_or(cache::Result()).label));
}

void print_list(const cache::Store& store, bool as_json) {
    report::Table table{"", {"Key", "What", "Bytes", "Seconds unused"}, 2};
    Json json = Json::array();
    for (const auto& entry : cache::list_entries(store)) {
        const auto what = describe(entry);
        const auto unused = std::max<std::int64_t>(os::wall_clock_ns() - entry.used_ns, 0) / 1'000'000'000;
        if (as_json)
            json.push_back(
                {{"key", entry.key.hex()}, {"what", what}, {"bytes", entry.size}, {"seconds_unused", unused}});
        else
            table.rows.push_back(
                {entry.key.hex().substr(0, 16), what, fmt::to_string(entry.size), fmt::to_string(unused)});
    }
    print_result(as_json ? report::to_text(json) : report::as_text(table));
}

}  // namespace

int cache_command(const QueryOptions& options) {
    const auto environment = os::Environment::current();
    const auto settings = driver::load_settings(options.settings, environment, true);
    const auto max_size = settings.cache_max_size;
    const auto& action = options.subject;
    const auto print = [&](const Json& json) { print_result(options.json ? report::to_text(json) : as_lines(json)); };
    cache::Store store(settings.cache_dir);
    const auto print_statistics = [&] {
        const auto json = statistics(store, max_size);
        print_result(options.json ? report::to_text(json) : statistics_text(json));
    };
    if (action == "dir") {
        print_result(options.json ? report::to_text({{"directory", store.directory()}}) : store.directory() + '\n');
    } else if (action == "stats") {
        print_statistics();
    } else if (action == "flush") {
        driver::Session session(options.settings, true, {});
        auto* shared = session.cache.shared();
        print({{"sent_results", shared == nullptr ? 0 : shared->send_unsent()}});
        const auto warnings = shared == nullptr ? Words() : shared->warnings();
        for (const auto& warning : warnings) print_warning(warning);
        if (shared != nullptr && shared->has_unsent()) return static_cast<int>(ExitCode::failed);
    } else if (action == "zero") {
        store.zero_counters();
        print_statistics();
    } else if (action == "list") {
        print_list(store, options.json);
    } else {
        os::remove_abandoned_directories(environment.temporary_directory());
        if (action == "clear") stop_heads(settings);
        const auto removal = action == "verify"  ? cache::verify(store)
                             : action == "clear" ? cache::clear(store)
                                                 : cache::shrink(store, max_size == 0 ? UINT64_MAX : max_size);
        print({{action == "verify" ? "damaged_entries" : "removed_entries", removal.entries},
               {"removed_bytes", removal.bytes}});
        if (action == "verify" && removal.entries > 0) return static_cast<int>(ExitCode::failed);
    }
    return 0;
}

}  // namespace cudac::cli
