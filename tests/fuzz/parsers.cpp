#include "parsers.hpp"

#include <array>

#include "command/compose.hpp"
#include "config/flag_string.hpp"
#include "config/ini.hpp"
#include "config/keys.hpp"
#include "diagnostics/colour.hpp"
#include "diagnostics/folding.hpp"
#include "diagnostics/hints.hpp"
#include "diagnostics/messages.hpp"
#include "diagnostics/names.hpp"
#include "flags/architectures.hpp"
#include "launch/resources.hpp"
#include "launch/worker_protocol.hpp"
#include "passes/shortcut.hpp"
#include "plan/planner.hpp"
#include "report/report_file.hpp"
#include "report/views.hpp"
#include "samples.hpp"
#include "support/elf.hpp"
#include "support/record.hpp"
#include "support/shell.hpp"

namespace cudac::fuzz {
namespace {

void promise(bool holds, const char* what) {
    if (!holds) throw std::logic_error(what);
}

std::string scratch_file(const std::string& name) {
    static const os::TemporaryDirectory directory(os::Environment::current().temporary_directory());
    return fmt::format("{}/{}", directory.path(), name);
}

cache::Source in_small_pieces(std::string_view bytes) {
    return [bytes](const os::Sink& sink) {
        constexpr std::size_t size = 37;
        for (std::size_t start = 0; start < bytes.size(); start += size) sink(bytes.substr(start, size));
    };
}

/// A checksum would stop nearly every changed input at the door. So one that is not packed yet is packed here.
std::string as_packed(const Digest& key, std::string_view input) {
    if (input.starts_with("cudac")) return std::string(input);
    std::string packed;
    cache::pack(
        key, input.size(), [&](const os::Sink& sink) { sink(input); },
        [&](std::string_view piece) { packed += piece; });
    return packed;
}

void read_flags(std::string_view input) {
    if (input.starts_with('-')) {
        const auto words = shell::split(input);
        promise(shell::split(shell::command_line(words)) == words, "quoted words read back the same");
        const command::Recipe recipe{.inputs = {"k.cu"}, .flags = flags::sort_flags(words)};
        flags::named_architectures(recipe.flags.nvcc);
        for (const auto* platform : {"win32", "darwin", "linux"})
            command::compose(recipe, command::find_platform(platform));
        return;
    }
    for (const auto& [name, value] : config::read_flag_string(input).assignments) {
        const auto* key = config::find_key(name);
        if (key != nullptr) config::read_value(key->type, value, "/home");
        if (key == nullptr) flags::architecture_options(split(value, "; "));
    }
}

void read_ini(std::string_view input) {
    config::Ini ini;
    Words warnings;
    ini.read(input, "file", warnings);
    for (const auto& [key, source] : ini.keys_and_sources()) std::ignore = ini.find(key, {{"user", "name"}});
}

void read_options_file(std::string_view input) {
    const auto file = scratch_file("options");
    // SELF lets a file name itself. Without slashes it can name no file of the machine's.
    os::write_file(file, replace_all(replace_all(input, "/", "_"), "SELF", file));
    const Words arguments{"-c", "--options-file", file};
    const auto call = flags::make_call("nvcc", flags::read_items(arguments), {});
    promise(flags::spelling(call.given) == arguments, "the command line stays as it was given");
    flags::pass_through_reason(call);
    plan::listing_command(call, {});
}

void read_stage_list(std::string_view input) {
    const auto call = flags::make_call("nvcc", flags::read_items({"-MD", "k.cu", "other.cpp"}), {});
    const auto text = replace_all(input, "@", plan::in_scratch("tmp/tmpxft_00000a55_00000000-"));
    auto graph = plan::make_graph(plan::read_listing(text, [](const Words&) { return os::Exit{.out = "ar"}; }), call,
                                  {.files = {.inputs = call.inputs()},
                                   .working_directory = "/a/b",
                                   .base_dirs = {.real = {"/a"}},
                                   .list_resources = true});
    passes::Selection("all", "").rewrite(graph, {.has_cache = true});
    const plan::Edges edges(graph);
    for (std::size_t index = 0; index < graph.stages.size(); ++index) {
        for (const auto writer : edges.writers[index]) promise(writer < index, "a stage follows its inputs");
    }
}

void read_diagnostics(std::string_view input) {
    const diagnostics::Machine machine{[] { return ""; }, [](std::string_view, unsigned) { return ""; }};
    std::string joined;
    for (const auto& message : diagnostics::read_messages(input)) {
        joined += message.text;
        diagnostics::hint_for(message, machine);
    }
    promise(joined == input, "no text is lost");
    diagnostics::Collector collector(true);
    collector.add(input);
    // An input must not make the fuzzer read the file that it names.
    for (auto& message : collector.kept) message.file = message.user_file = "";
    diagnostics::folded(collector.kept);
    const auto painted = diagnostics::Palette("always", false, {}).paint(input);
    promise(diagnostics::without_colour(painted) == diagnostics::without_colour(input), "colour changes no text");
    diagnostics::short_name(diagnostics::demangled(std::string(input)));
}

void read_cache_entry(std::string_view input) {
    std::string content;
    cache::unpack({}, cache::largest_record, in_small_pieces(as_packed({}, input)),
                  [&](std::string_view piece) { content += piece; });
    record::decode<cache::Manifest>(content);
    auto result = record::decode<cache::Result>(content);
    if (!result) throw Failure("not a result");
    const auto encoded = record::encode(*result);
    promise(record::encode(record::decode<cache::Result>(encoded).value()) == encoded, "a result reads back the same");
    promise(cache::Dependencies(result->dependencies).merge(result->dependencies),
            "dependencies agree with themselves");
}

void read_worker_stream(std::string_view input) {
    launch::read_message(in_small_pieces(as_packed(os::digest_of("parcel"), input)), [](const std::string& bytes) {
        if (record::decode<launch::WorkResponse>(bytes)) return Words{scratch_file("output")};
        constexpr std::size_t most_files = 4;
        const auto order = record::decode<launch::WorkRequest>(bytes).value_or(launch::WorkRequest());
        return Words(std::min(order.inputs.size(), most_files), scratch_file("input"));
    });
}

void read_report(std::string_view input) {
    const report::Reports reports{{report::read_report(input)}, {}};
    const report::Page page{report::headline_of(report::totals_of(reports)), report::tables_of(reports, 3, 3)};
    report::as_text(page);
    report::as_markdown(page);
    report::as_html(page, reports);
    report::as_json_summary(page, reports);
    report::as_sarif(reports, "/");
    report::as_trace(reports);
}

void read_elf(std::string_view input) {
    const auto sections = elf::sections(input);
    if (sections.empty()) throw Failure("not ELF");
    elf::symbols(sections, ".dynsym");
    elf::needed_libraries(sections);
    launch::read_cubin_use(input, "sm_90");
}

}  // namespace

std::span<const Parser> parsers() {
    static constexpr auto table = std::to_array<Parser>({
        {"flags", read_flags, flag_samples},
        {"ini", read_ini, ini_samples},
        {"options_file", read_options_file, options_file_samples},
        {"stage_list", read_stage_list, stage_list_samples},
        {"diagnostics", read_diagnostics, diagnostic_samples},
        {"cache_entry", read_cache_entry, cache_entry_samples},
        {"worker_stream", read_worker_stream, worker_stream_samples},
        {"report", read_report, report_samples},
        {"elf", read_elf, elf_samples},
    });
    return table;
}

bool accepts(const Parser& parser, std::string_view input) {
    try {
        parser.read(input);
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace cudac::fuzz
