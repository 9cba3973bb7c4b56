#include "driver/drop_in.hpp"

#include "diagnostics/messages.hpp"
#include "driver/compile.hpp"
#include "driver/fallback.hpp"
#include "driver/findings.hpp"
#include "driver/idle_heads.hpp"
#include "driver/recording.hpp"
#include "driver/tally.hpp"
#include "driver/temporary_folders.hpp"
#include "os/compiler_names.hpp"
#include "os/interception.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "plan/plain_compile.hpp"
#include "report/report_file.hpp"
#include "report/summary.hpp"
#include "toolkit/toolkit.hpp"

namespace cudac::driver {
namespace {

bool names_nvcc(const std::string& word) { return contains(lower(path::name(word)), "nvcc"); }

bool is_caching_launcher(const std::string& word) {
    return is_one_of(path::stem(word), {"cudac", "ccache", "sccache", "buildcache"}) && !word.ends_with(".cu");
}

/// PyTorch runs the nvcc of CUDA_HOME or CUDA_PATH, whichever is first on PATH. PYTORCH_NVCC replaces that whole
/// command.
std::string nvcc_of_pytorch(const Words& command, const os::Environment& environment) {
    const auto is_pytorchs = [](const std::string& word) {
        return starts_with_any(word, {"-DTORCH_", "-D__CUDA_NO_HALF"});
    };
    const auto launcher = split(environment.get("PYTORCH_NVCC"));
    if (launcher.size() < 2 || launcher.back() != "nvcc") return "";
    // The variable may be exported in a shell that also runs make.
    if (environment.find("MAKELEVEL") && std::none_of(command.begin(), command.end(), is_pytorchs)) return "";
    const auto root = environment.get(environment.get("CUDA_HOME").empty() ? "CUDA_PATH" : "CUDA_HOME");
    const auto nvcc = os::program_file(path::join(root, "bin/nvcc"));
    return root.empty() || toolkit::is_cudac(nvcc) || has(environment.list(toolkit::called_variable), nvcc) ? "" : nvcc;
}

std::string find_compiler(const Words& command, const Session& session) {
    auto named = command[0];
    if ((!path::has_directory(named) && os::is_program_named(named, "nvcc")) || toolkit::is_cudac(named)) {
        named = nvcc_of_pytorch(command, session.environment);
        if (named.empty()) return toolkit::find_nvcc_for_drop_in(session.settings, session.environment);
    }
    auto found = os::find_program(named, session.environment.get("PATH"));
    if (found.empty())
        throw Error(ExitCode::no_nvcc,
                    fmt::format("no such {}: {}", names_nvcc(named) ? "nvcc" : "compiler", quoted_text(named)));
    return found;
}

void say(const std::string& severity, const std::string& message) {
    os::print(os::Stream::err, diagnostics::own_message(severity, message).text);
}

void print_messages(const CallResult& result, MessagePrinter& printer) {
    if (!result.were_messages_printed) printer.print("", "", result.plan.warnings);
    for (std::size_t index = 0; index < result.stages.size(); ++index) {
        const auto& exit = result.stages[index].exit;
        const auto& stage = result.plan.stages[index];
        if (!result.were_messages_printed) printer.print(stage.source, exit.out, exit.err);
        if (exit.signal != 0) {
            os::print(os::Stream::err, fmt::format("nvcc error   : '{}' died due to signal {} ({})\n", stage.kind,
                                                   exit.signal, os::signal_name(exit.signal)));
        }
    }
}

std::string explanation_for(const std::string& compiler, const Report& report) {
    if (!report.fallback || names_nvcc(compiler)) return report::explanation_of(report);
    return fmt::format("cudac: {} ran, with no cache: {}\n", path::name(compiler), *report.fallback);
}

void report_on(const flags::Call& call, CallResult result, Session& session) {
    Report report{.toolkit = {.nvcc = call.nvcc}, .command = call.argv()};
    for (const auto& item : call.given) {
        if (item.is("compiler-options"))
            append(report.flags.host, split(item.value, ", "));
        else if (item.is("linker-options"))
            report.flags.linker.push_back(item.value);
        else if (item.option != nullptr)
            append(report.flags.nvcc, item.spelling);
    }
    const auto exit_code = result.exit_code;
    try {
        add_findings(report, std::move(result), true, session);
        close_report(report, exit_code, session);
        if (session.settings.explain) os::print(os::Stream::err, explanation_for(call.nvcc, report));
        if (!session.settings.report_dir.empty()) report::write_into_directory(report, session.settings.report_dir);
    } catch (const Failure& error) {
        say("warning", fmt::format("report.dir: {}", error.what()));
    }
}

}  // namespace

std::optional<Words> find_compiler_command(const Words& argv) {
    Words command = argv;
    if (os::is_program_named(argv[0], "nvcc")) {
        command[0] = "nvcc";
        return command;
    }
    command.erase(command.begin());
    const auto is_before_program = [&] { return command.size() > 1 && !command[1].starts_with('-'); };
    while (is_before_program() && is_caching_launcher(command[0]) &&
           (names_nvcc(command[1]) || os::names_host_compiler(command[1]) || is_caching_launcher(command[1])))
        command.erase(command.begin());
    if (command.empty() || command[0].starts_with('-') || command[0].ends_with(".cu")) return std::nullopt;
    const bool is_other_launcher =
        is_before_program() &&
        (is_caching_launcher(command[0]) || is_one_of(command[0], {"distcc", "icecc", "env", "nice", "time"}));
    return command[0].starts_with("nvcc") || os::names_host_compiler(command[0]) || path::has_directory(command[0]) ||
                   is_other_launcher
               ? std::optional(command)
               : std::nullopt;
}

int run_drop_in(const Words& command) {
    Session session(
        {}, true,
        {.on_notice = [](const std::string& notice) { say("note", notice); }, .on_compiled_alone = start_making_heads});
    const bool wants_report = !session.settings.report_dir.empty();
    const auto compiler = find_compiler(command, session);
    auto argv = command;
    argv[0] = compiler;
    const auto plain = os::names_host_compiler(command[0]) && !toolkit::is_cudac(compiler)
                           ? plan::read_plain_compile(argv, session.environment)
                           : std::nullopt;
    auto call = plain ? *plain
                      : flags::make_call(compiler, flags::read_items({command.begin() + 1, command.end()}),
                                         session.environment);
    MessagePrinter printer(call, session.settings, session.environment);
    const auto aliases = session.cache.is_on() && os::is_under_exec(session.environment) &&
                                 has(session.shortcuts.names(), passes::stable_names_name)
                             ? find_temporary_folders(call, session.context.working_directory, session.environment)
                             : os::FolderAliases();
    os::use_folder_aliases(aliases);
    const Invocation invocation{.mode = Mode::drop_in,
                                .call = std::move(call),
                                .printer = &printer,
                                .list_resources = wants_report && !plain,
                                .is_plain_compile = plain.has_value(),
                                .folder_aliases = aliases};
    session.note_call_of(compiler);
    CallResult result;
    // CMake puts its launcher before whichever CUDA compiler it has.
    if (plain || names_nvcc(command[0]) || toolkit::is_cudac(command[0])) {
        result = compile(invocation, session);
        add_to_tally(result, session.environment);
    } else {
        result.fallback = {FallbackReason::not_nvcc, os::names_host_compiler(command[0])
                                                         ? "it is not a compile that cudac understands"
                                                         : "the compiler is not nvcc"};
        result.cache.reason = "the call went to the compiler whole";
        run_plain_nvcc(invocation, session, result);
        if (has(command, "-c") && os::names_host_compiler(command[0])) {
            add_to_tally(result, session.environment);
            record_call(invocation, result, session);
        }
    }
    if (!result.fallback) print_messages(result, printer);
    for (const auto& note : result.notes) say("note", note);
    for (const auto& warning : result.warnings) say("warning", warning);
    const auto exit_code = result.exit_code;
    if (wants_report || session.settings.explain) report_on(invocation.call, std::move(result), session);
    return exit_code;
}

}  // namespace cudac::driver
