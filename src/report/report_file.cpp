#include "report/report_file.hpp"

#include "diagnostics/names.hpp"
#include "os/io.hpp"
#include "os/machine.hpp"
#include "os/path.hpp"
#include "report/json.hpp"
#include "support/error.hpp"

namespace cudac {
namespace {

using report::Json, report::rounded;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json or_null(unsigned position) { return position == 0 ? Json() : Json(position); }

/// Removes null fields at every depth, so that they keep their defaults when the report is read.
void drop_null_fields(Json& json) {
    if (!json.is_structured()) return;
    for (auto field = json.begin(); field != json.end();) {
        drop_null_fields(*field);
        field = json.is_object() && field->is_null() ? json.erase(field) : std::next(field);
    }
}

}  // namespace

// nlohmann/json finds these by their names. Only the fields that the views use are read back.

static void to_json(Json& json, const Report::Output& output) {
    json = {{"path", output.path}, {"size", output.size}, {"digest", output.digest}};
}

static void from_json(const Json& json, Report::Output& output) { output.path = json.value("path", ""); }

static void to_json(Json& json, const Report::MissedShortcut& miss) {
    json = {{"name", miss.name}, {"reason", miss.reason}, {"most_cost_ms", rounded(miss.most_cost_ms)}};
}

static void from_json(const Json& json, Report::MissedShortcut& miss) {
    miss = {json.value("name", ""), json.value("reason", ""), json.value("most_cost_ms", 0.0)};
}

static void to_json(Json& json, const Report::Stage& stage) {
    json = {{"kind", stage.kind},
            {"source", or_null(stage.source)},
            {"arch", or_null(stage.arch)},
            {"status", stage.status},
            {"start_ms", rounded(stage.start_ms)},
            {"duration_ms", rounded(stage.duration_ms)},
            {"peak_rss_kb", stage.peak_rss_kb},
            {"where", stage.where},
            {"reason", or_null(stage.reason)},
            {"saved_ms", stage.saved_ms},
            {"after", stage.after},
            {"shortcuts", stage.shortcuts}};
    if (!stage.missed_shortcuts.empty()) json["missed_shortcuts"] = stage.missed_shortcuts;
}

static void from_json(const Json& json, Report::Stage& stage) {
    stage = {.kind = json.value("kind", ""),
             .source = json.value("source", ""),
             .arch = json.value("arch", ""),
             .status = json.value("status", ""),
             .start_ms = json.value("start_ms", 0.0),
             .duration_ms = json.value("duration_ms", 0.0),
             .peak_rss_kb = json.value("peak_rss_kb", stage.peak_rss_kb),
             .where = json.value("where", stage.where),
             .reason = json.value("reason", ""),
             .saved_ms = json.value("saved_ms", 0.0),
             .after = json.value("after", stage.after),
             .missed_shortcuts = json.value("missed_shortcuts", stage.missed_shortcuts)};
}

static void to_json(Json& json, const Report::Diagnostic& diagnostic) {
    constexpr std::size_t longest_text = 65536;
    json = {{"severity", diagnostic.severity},
            {"file", or_null(diagnostic.file)},
            {"line", or_null(diagnostic.line)},
            {"column", or_null(diagnostic.column)},
            {"code", or_null(diagnostic.code)},
            {"message", diagnostic.message.substr(0, longest_text)},
            {"hint", or_null(diagnostic.hint)},
            {"text", diagnostic.text.substr(0, longest_text)},
            {"user_file", or_null(diagnostic.user_file)},
            {"user_line", or_null(diagnostic.user_line)}};
}

static void from_json(const Json& json, Report::Diagnostic& diagnostic) {
    diagnostic = {.severity = json.value("severity", ""),
                  .file = json.value("file", ""),
                  .line = json.value("line", 0U),
                  .column = json.value("column", 0U),
                  .code = json.value("code", ""),
                  .message = json.value("message", ""),
                  .hint = json.value("hint", ""),
                  .user_file = json.value("user_file", ""),
                  .user_line = json.value("user_line", 0U)};
}

static void to_json(Json& json, const Report::Kernel& kernel) {
    json = {{"name", kernel.name},
            {"arch", kernel.arch},
            {"source", kernel.source},
            {"registers", kernel.registers},
            {"shared_bytes", kernel.shared_bytes},
            {"stack_bytes", kernel.stack_bytes},
            {"spill_bytes", kernel.has_unknown_spills && kernel.spill_bytes == 0 ? Json() : Json(kernel.spill_bytes)}};
    if (kernel.calls_other_file) json["calls_other_file"] = true;
    if (kernel.has_unknown_spills) json["has_unknown_spills"] = true;
    if (kernel.left_out) json["left_out"] = true;
}

static void from_json(const Json& json, Report::Kernel& kernel) {
    constexpr std::uint64_t none = 0;
    // Release 0.1.0 left long names mangled.
    kernel = {diagnostics::demangled(json.value("name", "")),
              json.value("arch", ""),
              json.value("source", ""),
              json.value("registers", none),
              json.value("shared_bytes", none),
              json.value("stack_bytes", none),
              json.value("spill_bytes", Json()).is_null() ? none : json.value("spill_bytes", none),
              json.value("calls_other_file", false),
              json.value("has_unknown_spills", false),
              {},
              json.value("left_out", false)};
}

static void from_json(const Json& json, Report& report) {
    if (!json.is_object() || !json.contains("schema_version") || !json.contains("stages"))
        throw Failure("it is not a cudac report");
    if (json.at("schema_version") != report::schema_version)
        throw Failure("its schema_version is not one that this cudac knows");
    for (const auto* list : {"outputs", "stages", "diagnostics", "kernels"}) {
        if (json.contains(list) && !json.at(list).is_array()) throw Failure(fmt::format("its {} are not a list", list));
    }
    const auto cache = json.value("cache", Json::object());
    report = {.status = json.value("status", report.status),
              .exit_code = json.value("exit_code", report.exit_code),
              .started_at_ms = json.value("started_at_ms", 0.0),
              .duration_ms = json.value("duration_ms", 0.0),
              .command = json.value("command", report.command),
              .outputs = json.value("outputs", report.outputs),
              .stages = json.value("stages", report.stages),
              .cache = {cache.value("result", report.cache.result), cache.value("reason", "")},
              .diagnostics = json.value("diagnostics", report.diagnostics),
              .suppressed = json.value("suppressed", 0U),
              .kernels = json.value("kernels", report.kernels),
              .directory = json.value("directory", ""),
              .annotated = json.value("annotated", false),
              .modes = json.value("modes", report.modes)};
    if (json.contains("fallback")) report.fallback = json.at("fallback");
}

std::string to_json(const Report& report) {
    // The terminal gets every message. The report gets the first thousand, and then only errors.
    constexpr std::size_t most = 1000;
    Json diagnostics = Json::array();
    for (const auto& each : report.diagnostics) {
        if (diagnostics.size() < (each.severity == "error" ? 2 * most : most)) diagnostics.push_back(each);
    }
    return report::to_text({
        {"schema_version", report::schema_version},
        {"status", report.status},
        {"exit_code", report.exit_code},
        {"started_at_ms", rounded(report.started_at_ms)},
        {"duration_ms", rounded(report.duration_ms)},
        {"toolkit",
         {{"nvcc", or_null(report.toolkit.nvcc)},
          {"version", or_null(report.toolkit.version)},
          {"host_compiler", or_null(report.toolkit.host_compiler)}}},
        {"directory", or_null(report.directory)},
        {"command", report.command},
        {"flags", {{"nvcc", report.flags.nvcc}, {"host", report.flags.host}, {"linker", report.flags.linker}}},
        {"architectures", report.architectures},
        {"architecture_reason", or_null(report.architecture_reason)},
        {"modes", report.modes},
        {"outputs", report.outputs},
        {"stages", report.stages},
        {"cache", {{"result", report.cache.result}, {"reason", report.cache.reason}}},
        {"fallback", or_null(report.fallback.value_or(""))},
        {"diagnostics", std::move(diagnostics)},
        {"suppressed", report.suppressed},
        {"annotated", report.annotated},
        {"kernels", report.kernels},
        {"verified", or_null(report.verified.value_or(""))},
    });
}

namespace report {

Report read_report(std::string_view text) {
    constexpr int deepest = 16;
    const auto limit_depth = [](int depth, Json::parse_event_t, const Json&) {
        if (depth > deepest) throw Failure("it is nested too deeply to be a report");
        return true;
    };
    try {
        auto json = Json::parse(text, limit_depth);
        drop_null_fields(json);
        return json.get<Report>();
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
    const auto name = fmt::format("{}-{}-{}.json", os::wall_clock_ns(), os::host_name(), os::process_id());
    os::write_file(path::join(directory, name), to_json(report));
}

}  // namespace report
}  // namespace cudac
