#include "snapshot/head_trial.hpp"

#include <fmt/format.h>

#include "os/io.hpp"
#include "os/linux/trace_record.hpp"
#include "os/path.hpp"
#include "snapshot/unnamed_namespace.hpp"
#include "support/shell.hpp"

namespace cudac::snapshot {
namespace {

constexpr std::string_view tail_name = "tail";
constexpr std::string_view plain_name = "plain";
constexpr std::string_view resumed_name = "resumed";
constexpr std::string_view mangling_name = "mangling";

std::string messages_name(std::string_view step) { return fmt::format("{}.messages", step); }

std::string step_of(const Words& argv, const launch::Variables& variables, std::string_view name = "") {
    std::string text;
    for (const auto& [variable, value] : variables) text += fmt::format("{}={} ", variable, shell::quote(value));
    text += shell::command_line(argv);
    return name.empty() ? text : fmt::format("{} >{} 2>&1", text, in_run_directory(messages_name(name)));
}

std::string compile_step(const HeadTrial& trial, std::string_view name, const Words& first_arguments) {
    auto argv = trial.compile.argv();
    argv.insert(argv.begin() + 1, first_arguments.begin(), first_arguments.end());
    append(argv, {"-o", in_run_directory(name)});
    return step_of(argv, trial.variables, name);
}

std::string mangling_step(plan::Stage precompiler) {
    std::erase_if(precompiler.arguments, [](const plan::Argument& each) {
        const bool is_about_messages = starts_with_any(each.value, {"-W", "-w", "-pedantic", "-fmessage-length"}) &&
                                       !each.value.starts_with("-Wp,");
        return each.option == "-o" || (each.is_flag() && is_about_messages);
    });
    auto argv = precompiler.argv();
    // No gcc from 11 on makes aliases for an older ABI than this.
    append(argv, {"-Wabi=11", "-Wsystem-headers", "-o", "/dev/null"});
    // gcc may then fail to write the header to that file, but only after it has mangled the symbols.
    return fmt::format("({} || grep -q 'write PCH file' {})", step_of(argv, {{"LC_ALL", "C"}}, mangling_name),
                       in_run_directory(messages_name(mangling_name)));
}

std::size_t count_warnings(std::string_view messages) {
    return static_cast<std::size_t>(std::ranges::count_if(
        split(messages, "\n"), [](const auto& line) { return contains(line, "warning: ") || contains(line, "[-W"); }));
}

}  // namespace

std::string in_run_directory(std::string_view name) { return path::join(protocol::run_directory, name); }

std::string prepare_head_job(const plan::Stage& precompiler, const HeadTrial& trial, const std::string& directory) {
    const auto here = [&](std::string_view name) { return path::join(directory, name); };
    for (const auto& file : trial.included_files) os::copy_file(file, here(path::name(file)));
    os::write_file(here(trace_name), "");

    // Only the precompiler's reads are checked against the head's record.
    Words steps{step_of(precompiler.argv(), {{os::trace_variable, here(trace_name)}})};
    if (trial.plain_output.empty()) {
        os::write_file(here(trial.input_name), trial.whole);
        os::write_file(here(tail_name), trial.tail);
        steps.push_back(compile_step(trial, plain_name, {}));
        steps.push_back(step_of({"mv", in_run_directory(tail_name), in_run_directory(trial.input_name)}, {}));
    } else {
        os::write_file(here(trial.input_name), trial.tail);
        os::copy_file(trial.plain_output, here(plain_name));
        os::write_file(here(messages_name(plain_name)), trial.plain_messages);
    }
    // gcc would fall back on the text, and a trial must not.
    steps.push_back(
        compile_step(trial, resumed_name, {"-Werror=invalid-pch", "-include", in_run_directory(header_name)}));
    steps.push_back(mangling_step(precompiler));
    return join(steps, " && ");
}

std::string judge_head_trial(const std::string& directory, const Record& record) {
    const auto read = [&](std::string_view name) { return os::read_file(path::join(directory, name)); };
    const auto output = [&](std::string_view name) {
        return record.renamed.empty() ? read(name) : with_namespace_alias(read(name), record.renamed);
    };
    if (output(plain_name) != output(resumed_name)) return "its trial gave another output than the plain compile";
    const auto resumed_messages = read(path::name(protocol::messages_file)) + read(messages_name(resumed_name));
    if (count_warnings(resumed_messages) < count_warnings(read(messages_name(plain_name))))
        return "its trial lacked a warning";
    return contains(read(messages_name(mangling_name)), "the mangled name of")
               ? "it has a symbol whose name depends on the ABI's version"
               : "";
}

}  // namespace cudac::snapshot
