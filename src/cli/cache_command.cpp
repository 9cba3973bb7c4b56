#include "cache/maintenance.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "driver/session.hpp"
#include "report/fields.hpp"
#include "report/views.hpp"
#include "support/record.hpp"

namespace cudac::cli {
namespace {

using Fields = std::vector<report::Field>;

void print_fields(const Fields& fields, bool json) {
    std::string text;
    for (const auto& field : fields)
        text += fmt::format("{}: {}\n", replace_all(join(field.path, ", "), "_", " "), config::to_text(field.value));
    print_result(json ? report::fields_as_json(fields) : text);
}

Fields statistics(const cache::Store& store, std::uint64_t max_size) {
    constexpr std::string_view passed = "passed through: ";
    const auto entries = cache::list_entries(store);
    std::uint64_t bytes = 0;
    for (const auto& entry : entries) bytes += entry.size;
    auto counters = store.counters();
    Fields fields{{{"directory"}, store.directory()},
                  {{"entries"}, std::uint64_t{entries.size()}},
                  {{"bytes"}, bytes},
                  {{"max_bytes"}, max_size}};
    for (const auto& [field, counter] : {std::pair{"hits", "hit"},
                                         {"partial_hits", "partial"},
                                         {"misses", "miss"},
                                         {"failed_builds", "failed"},
                                         {"remote_hits", "results from the shared cache"},
                                         {"remote_failures", "shared cache failures"},
                                         {"damaged_entries", "damaged entries removed"}}) {
        fields.push_back({{field}, counters[counter]});
    }
    for (const auto& [name, count] : counters) {
        if (name.starts_with(passed)) fields.push_back({{"passed_through", name.substr(passed.size())}, count});
    }
    return fields;
}

std::string describe(const cache::StoredEntry& entry) {
    if (entry.shelf != cache::Shelf::manifest) return entry.shelf == cache::Shelf::file ? "file" : "note";
    std::string bytes;
    try {
        // Not through the store, which would count this as a use.
        cache::Store::check(entry.shelf, entry.key, entry.path, [&](std::string_view piece) { bytes += piece; });
    } catch (const Failure&) {
        return "damaged";
    }
    const auto manifest = record::decode<cache::Manifest>(bytes).value_or(cache::Manifest());
    return manifest.empty()
               ? "damaged"
               : std::string(trim(record::decode<cache::Result>(manifest[0]).value_or(cache::Result()).label));
}

void print_list(const cache::Store& store, bool json) {
    report::Table table{"", {"Key", "What", "Bytes", "Seconds unused"}, 2};
    Fields fields;
    for (const auto& entry : cache::list_entries(store)) {
        const auto index = fmt::to_string(table.rows.size());
        const auto what = describe(entry);
        const auto unused =
            static_cast<std::uint64_t>(std::max<std::int64_t>(os::wall_clock_ns() - entry.used_ns, 0) / 1'000'000'000);
        table.rows.push_back({entry.key.hex().substr(0, 16), what, fmt::to_string(entry.size), fmt::to_string(unused)});
        if (json)
            append(fields, {{{index, "key"}, entry.key.hex()},
                            {{index, "what"}, what},
                            {{index, "bytes"}, entry.size},
                            {{index, "seconds_unused"}, unused}});
    }
    print_result(json ? report::fields_as_json(fields, true) : report::as_text(table));
}

}  // namespace

int cache_command(const QueryOptions& options) {
    const auto settings = driver::load_settings(options.settings, os::Environment::current(), true);
    const auto max_size = settings.number("cache.max_size");
    const auto& action = options.subject;
    cache::Store store(settings.text("cache.dir"));
    if (action == "dir") {
        print_result(options.json ? report::fields_as_json({{{"directory"}, store.directory()}})
                                  : store.directory() + '\n');
    } else if (action == "stats") {
        print_fields(statistics(store, max_size), options.json);
    } else if (action == "list") {
        print_list(store, options.json);
    } else {
        const auto removal = action == "verify"  ? cache::verify(store)
                             : action == "clear" ? cache::clear(store)
                                                 : cache::shrink(store, max_size == 0 ? UINT64_MAX : max_size);
        print_fields({{{action == "verify" ? "damaged_entries" : "removed_entries"}, removal.entries},
                      {{"removed_bytes"}, removal.bytes}},
                     options.json);
        if (action == "verify" && removal.entries > 0) return static_cast<int>(ExitCode::failed);
    }
    return 0;
}

}  // namespace cudac::cli
