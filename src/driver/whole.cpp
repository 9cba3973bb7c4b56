#include "driver/whole.hpp"

#include "command/escape.hpp"
#include "command/options_files.hpp"
#include "driver/call_memory.hpp"
#include "driver/outputs.hpp"
#include "os/host.hpp"
#include "os/path.hpp"

namespace cudac::driver {
namespace {

void run_nvcc(const os::Launch& launch, const Session& session, Compiled& compiled) {
    const auto start_ms = session.clock.elapsed_ms();
    auto exit = os::run(launch);
    compiled.exit_code = exit.code;
    compiled.stages = {{{.kind = "nvcc",
                         .status = exit.ok() ? "ran" : "failed",
                         .start_ms = start_ms,
                         .duration_ms = session.clock.elapsed_ms() - start_ms,
                         .peak_rss_kb = exit.peak_rss_kb,
                         .reason = compiled.fallback.value_or("")},
                        std::move(exit)}};
}

void require_inert(const Words& files, const Compiled& compiled) {
    for (const auto& file : files) {
        if (!command::is_live_in_quotes(file)) continue;
        throw Failure(
            fmt::format("this call must go to nvcc whole ({}), and nvcc would let a shell run the path {}. Rename it",
                        compiled.fallback.value_or(""), quoted_text(file)));
    }
}

Words within_length_limit(Words argv, const os::TemporaryDirectory& scratch) {
    const auto fits = [&] { return os::command_line(argv).size() <= os::host().longest_command; };
    if (fits()) return argv;
    unsigned files = 0;
    argv = command::with_options_files(argv, os::in_local_encoding, [&](const std::string& bytes) {
        auto file = path::join(scratch.path(), fmt::format("options{}", ++files));
        os::write_file(file, bytes);
        return file;
    });
    if (fits()) return argv;
    throw Failure(
        fmt::format("nvcc's command line is longer than the limit of {} characters, and no options file can hold "
                    "arguments with quotes or characters outside the code page",
                    os::host().longest_command));
}

/// Such as a DLL's import library and debug data.
void deliver_side_files(const Task& task, const std::string& folder, const Words& outputs) {
    Words files;
    Words destinations;
    for (const auto& name : os::list_directory(folder)) {
        if (has(outputs, path::join(folder, name)) || !os::is_file(path::join(folder, name))) continue;
        files.push_back(path::join(folder, name));
        destinations.push_back(path::join(path::parent(task.destinations[0]), name));
    }
    require_writable(destinations, task.call.inputs());
    for (std::size_t i = 0; i < files.size(); ++i) os::copy_file(files[i], destinations[i]);
}

/// nvcc's depfile has only the last of several sources, so make must always ask again.
void make_depfile_safe(const Task& task) {
    const auto* depfile = flags::find_item(task.call.all, "dependency-output");
    const auto* target = flags::find_item(task.call.all, "dependency-target-name");
    if (depfile == nullptr || target == nullptr || task.call.inputs().size() < 2) return;
    os::write_file(depfile->value, fmt::format("{} : cudac-always-ask\ncudac-always-ask:\n", target->value));
}

}  // namespace

void run_whole_in_place(const Task& task, const Session& session, Compiled& compiled) {
    run_nvcc({.argv = task.call.argv(),
              .environment = execute::environment_for_children(session.environment),
              .share_streams = true},
             session, compiled);
}

void run_whole_literally(const Task& task, const Session& session, Compiled& compiled) {
    require_inert(task.call.inputs(), compiled);
    require_inert(real_inputs(task.call), compiled);
    const auto parent = session.environment.temporary_directory();
    const os::TemporaryDirectory scratch(command::is_live_in_quotes(parent) ? "" : parent);
    const auto folder = path::join(scratch.path(), "out");
    os::make_directories(folder);
    os::Launch launch{task.call.argv(), execute::environment_for_children(session.environment)};
    launch.environment.variables[os::host().temporary_variable] = scratch.path();

    auto written = task.destinations;
    if (compiled.needs_real_output_name) {
        require_inert(written, compiled);
    } else {
        // An import library holds its DLL's name, so that cannot be changed afterwards.
        if (!command::find_platform("").has_gnu_tools) require_inert({path::name(written[0])}, compiled);
        for (auto& file : written)
            file = path::join(folder, command::is_live_in_quotes(path::name(file)) ? "output" : path::name(file));
        auto call = task.call;
        std::erase_if(call.given, [](const flags::Item& item) { return item.is("output-file"); });
        launch.argv = call.argv();
        append(launch.argv, written.size() == 1 ? Words{"-o", written[0]} : Words{"-odir", folder});
    }
    launch.argv = within_length_limit(std::move(launch.argv), scratch);
    run_nvcc(launch, session, compiled);
    if (compiled.exit_code != 0) return;
    if (is_one_of(written[0], {"-", "/dev/stdout"}))
        os::print(os::Stream::out, std::exchange(compiled.stages[0].exit.out, ""));
    deliver_side_files(task, folder, written);
    for (std::size_t i = 0; i < written.size(); ++i) {
        if (written[i] != task.destinations[i]) os::copy_file(written[i], task.destinations[i]);
        if (os::is_file(written[i]))
            compiled.outputs.push_back(describe_output(
                task.destinations[i], {os::digest_of_file(written[i]), os::status(written[i]).stamp.size}));
    }
    make_depfile_safe(task);
}

}  // namespace cudac::driver
