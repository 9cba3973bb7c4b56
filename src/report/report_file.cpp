#include "report/report_file.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "os/io.hpp"
#include "os/machine.hpp"
#include "os/path.hpp"
#include "report/json.hpp"
#include "support/error.hpp"

namespace cudac::report {
namespace {

double rounded(double milliseconds) { return std::round(milliseconds * 100) / 100; }

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json or_null(unsigned position) { return position == 0 ? Json() : Json(position); }

Json stage_as_json(const Report::Stage& stage) {
    return {{"kind", stage.kind},
            {"source", or_null(stage.source)},
            {"arch", or_null(stage.arch)},
            {"status", stage.status},
            {"start_ms", rounded(stage.start_ms)},
            {"duration_ms", rounded(stage.duration_ms)},
            {"peak_rss_kb", stage.peak_rss_kb},
            {"where", stage.where},
            {"reason", or_null(stage.reason)},
            {"saved_ms", stage.saved_ms},
            {"after", stage.after}};
}

/// A field that is null or missing keeps its default.
template <typename T>
void read_field(const Json& object, const char* name, T& value) {
    if (const auto found = object.find(name); found != object.end() && !found->is_null()) found->get_to(value);
}

template <typename T, typename... More>
void read_field(const Json& object, const char* name, T& value, const char* next, More&&... more) {
    read_field(object, name, value);
    read_field(object, next, std::forward<More>(more)...);
}

const Json& list_in(const Json& object, const char* name) {
    static const Json empty = Json::array();
    const auto found = object.find(name);
    if (found != object.end() && !found->is_array()) throw Failure(fmt::format("its {} are not a list", name));
    return found == object.end() ? empty : *found;
}

Report from_json(const Json& json) {
    if (!json.is_object() || !json.contains("schema_version") || !json.contains("stages"))
        throw Failure("it is not a cudac report");
    if (json.at("schema_version") != schema_version)
        throw Failure("its schema_version is not one that this cudac knows");
    Report report;
    read_field(json, "status", report.status, "exit_code", report.exit_code, "duration_ms", report.duration_ms,
               "started_at_ms", report.started_at_ms, "suppressed", report.suppressed);
    read_field(json.value("cache", Json::object()), "result", report.cache.result, "reason", report.cache.reason);
    if (const auto fallback = json.value("fallback", Json()); !fallback.is_null())
        report.fallback = fallback.get<std::string>();
    for (const auto& each : list_in(json, "outputs")) read_field(each, "path", report.outputs.emplace_back().path);
    for (const auto& each : list_in(json, "stages")) {
        auto& stage = report.stages.emplace_back();
        read_field(each, "kind", stage.kind, "source", stage.source, "arch", stage.arch, "status", stage.status,
                   "start_ms", stage.start_ms, "duration_ms", stage.duration_ms, "peak_rss_kb", stage.peak_rss_kb,
                   "where", stage.where, "saved_ms", stage.saved_ms, "after", stage.after);
    }
    for (const auto& each : list_in(json, "diagnostics")) {
        auto& message = report.diagnostics.emplace_back();
        read_field(each, "severity", message.severity, "file", message.file, "line", message.line, "column",
                   message.column, "code", message.code, "message", message.message, "hint", message.hint);
    }
    for (const auto& each : list_in(json, "kernels")) {
        auto& kernel = report.kernels.emplace_back();
        read_field(each, "name", kernel.name, "arch", kernel.arch, "source", kernel.source, "registers",
                   kernel.registers, "shared_bytes", kernel.shared_bytes, "stack_bytes", kernel.stack_bytes,
                   "spill_bytes", kernel.spill_bytes);
    }
    return report;
}

template <typename T, typename Convert>
Json list_of(const std::vector<T>& items, Convert convert) {
    Json list = Json::array();
    for (const auto& item : items) list.push_back(convert(item));
    return list;
}

/// The terminal gets every message. The report gets the first thousand, and then only errors.
Json diagnostics_as_json(const std::vector<Report::Diagnostic>& diagnostics) {
    constexpr std::size_t most = 1000;
    Json list = Json::array();
    for (const auto& each : diagnostics) {
        if (list.size() < (each.severity == "error" ? 2 * most : most)) list.push_back(report::as_json(each));
    }
    return list;
}

}  // namespace

std::string to_text(const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json as_json(const Report::Kernel& kernel) {
    return {{"name", kernel.name},
            {"arch", kernel.arch},
            {"source", kernel.source},
            {"registers", kernel.registers},
            {"shared_bytes", kernel.shared_bytes},
            {"stack_bytes", kernel.stack_bytes},
            {"spill_bytes", kernel.spill_bytes}};
}

Json as_json(const Report::Diagnostic& diagnostic) {
    constexpr std::size_t longest_text = 65536;
    return {{"severity", diagnostic.severity},  {"file", or_null(diagnostic.file)},
            {"line", or_null(diagnostic.line)}, {"column", or_null(diagnostic.column)},
            {"code", or_null(diagnostic.code)}, {"message", diagnostic.message.substr(0, longest_text)},
            {"hint", or_null(diagnostic.hint)}, {"text", diagnostic.text.substr(0, longest_text)}};
}

Report read_report(std::string_view text) {
    constexpr int deepest = 16;
    try {
        return from_json(Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
            if (depth > deepest) throw Failure("it is nested too deeply to be a report");
            return true;
        }));
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw Failure(std::string(message.substr(message.find("] ") + 2, 200)));
    }
}

bool holds_report(const std::string& file) {
    constexpr std::size_t head_size = 256;
    const auto head = os::is_file(file) ? os::read_head(file, head_size) : "";
    return contains(head, "\"schema_version\"") && contains(head, "\"exit_code\"");
}

void write_into_directory(const Report& report, const std::string& directory) {
    os::make_directories(directory);
    os::write_file(
        path::join(directory, fmt::format("{}-{}-{}.json", os::wall_clock_ns(), os::host_name(), os::process_id())),
        to_json(report));
}

}  // namespace cudac::report

std::string cudac::to_json(const Report& report) {
    using report::Json, report::list_of, report::or_null;
    return report::to_text({
        {"schema_version", report::schema_version},
        {"status", report.status},
        {"exit_code", report.exit_code},
        {"started_at_ms", report::rounded(report.started_at_ms)},
        {"duration_ms", report::rounded(report.duration_ms)},
        {"toolkit",
         {{"nvcc", or_null(report.toolkit.nvcc)},
          {"version", or_null(report.toolkit.version)},
          {"host_compiler", or_null(report.toolkit.host_compiler)}}},
        {"command", report.command},
        {"flags", {{"nvcc", report.flags.nvcc}, {"host", report.flags.host}, {"linker", report.flags.linker}}},
        {"architectures", report.architectures},
        {"architecture_reason", or_null(report.architecture_reason)},
        {"outputs", list_of(report.outputs,
                            [](const Report::Output& output) {
                                return Json{{"path", output.path}, {"size", output.size}, {"digest", output.digest}};
                            })},
        {"stages", list_of(report.stages, report::stage_as_json)},
        {"cache", {{"result", report.cache.result}, {"reason", report.cache.reason}}},
        {"fallback", report.fallback ? Json(*report.fallback) : Json()},
        {"diagnostics", report::diagnostics_as_json(report.diagnostics)},
        {"suppressed", report.suppressed},
        {"kernels", list_of(report.kernels, [](const Report::Kernel& kernel) { return report::as_json(kernel); })},
    });
}
