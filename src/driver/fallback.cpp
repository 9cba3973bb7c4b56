#include "driver/fallback.hpp"

#include "command/escape.hpp"
#include "command/options_files.hpp"
#include "driver/destinations.hpp"
#include "os/host.hpp"
#include "os/path.hpp"

namespace cudac::driver {
namespace {

void run_as_one_stage(const os::Launch& launch, const Session& session, CallResult& result) {
    const auto start_ms = session.clock.elapsed_ms();
    auto exit = os::run(launch);
    result.exit_code = exit.code;
    result.plan.stages = {{"nvcc"}};
    result.stages = {{.status = exit.ok() ? launch::Status::ran : launch::Status::failed,
                      .exit = std::move(exit),
                      .start_ms = start_ms,
                      .duration_ms = session.clock.elapsed_ms() - start_ms,
                      .reason = result.fallback->detail}};
}

void require_inert(const Words& files, const Fallback& fallback) {
    for (const auto& file : files) {
        if (!command::is_live_in_quotes(file)) continue;
        throw Failure(
            fmt::format("this call must go to nvcc whole ({}), and nvcc would let a shell run the path {}. Rename it",
                        fallback.detail, quoted_text(file)));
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

/// Side files are those that nvcc wrote beside the outputs, such as a DLL's import library and debug data.
void deliver_side_files(const Invocation& invocation, const std::string& folder, const Words& outputs) {
    Words files;
    Words destinations;
    for (const auto& name : os::list_directory(folder)) {
        if (has(outputs, path::join(folder, name)) || !os::is_file(path::join(folder, name))) continue;
        files.push_back(path::join(folder, name));
        destinations.push_back(path::join(path::parent(invocation.destinations[0]), name));
    }
    require_writable(destinations, invocation.call.inputs());
    for (std::size_t i = 0; i < files.size(); ++i) os::copy_file(files[i], destinations[i]);
}

/// With several sources nvcc's depfile covers only the last, so replace it with a rule that is always out of date.
void make_depfile_safe(const Invocation& invocation) {
    const auto* depfile = flags::find_item(invocation.call.all, "dependency-output");
    const auto* target = flags::find_item(invocation.call.all, "dependency-target-name");
    if (depfile == nullptr || target == nullptr || invocation.call.inputs().size() < 2) return;
    os::write_file(depfile->value, fmt::format("{} : cudac-always-ask\ncudac-always-ask:\n", target->value));
}

void deliver(const std::string& file, const std::string& destination) {
    if (!names_stream(destination)) return os::copy_file(file, destination);
    const os::MappedFile content(file);
    if (!is_one_of(destination, {"-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"}))
        return os::write_file(destination, content.bytes());
    if (!os::print(os::Stream::out, content.bytes())) os::fail("write to", "standard output");
}

void run_for_build(const Invocation& invocation, const Session& session, CallResult& result) {
    const auto& fallback = *result.fallback;
    const auto& destinations = invocation.destinations;
    require_inert(invocation.call.inputs(), fallback);
    require_inert(real_inputs(invocation.call), fallback);
    // A linker removes its output before it writes, and then seeks in it, so nvcc is never given a stream.
    const bool is_stream = names_stream(destinations[0]);
    // The trouble may have been a lack of room in TMPDIR, which plain nvcc would not use for its output.
    const bool avoids_tmpdir = fallback.reason == FallbackReason::own_trouble && !is_stream;
    const auto parent =
        avoids_tmpdir ? os::real_path(path::parent(destinations[0])) : session.environment.temporary_directory();
    const os::TemporaryDirectory scratch(command::is_live_in_quotes(parent) ? "" : parent);
    const auto folder = path::join(scratch.path(), "out");
    os::make_directories(folder);
    os::Launch launch{invocation.call.argv(), launch::environment_for_children(session.environment)};
    launch.environment.variables[os::host().temporary_variable] = scratch.path();

    auto written = destinations;
    // A wrapper may work on the output by its name.
    if (!is_stream &&
        (fallback.reason == FallbackReason::writes_other_files || fallback.reason == FallbackReason::wrapper)) {
        require_inert(written, fallback);
    } else {
        // An import library holds its DLL's name, so that cannot be changed afterwards.
        if (!command::find_platform("").has_gnu_tools) require_inert({path::name(written[0])}, fallback);
        for (auto& file : written)
            file = path::join(folder, command::is_live_in_quotes(path::name(file)) ? "output" : path::name(file));
        auto call = invocation.call;
        std::erase_if(call.given, [](const flags::Item& item) { return item.is("output-file"); });
        call.given.push_back(written.size() == 1 ? flags::item("-o", written[0]) : flags::item("-odir", folder));
        launch.argv = call.argv();
    }
    launch.argv = within_length_limit(std::move(launch.argv), scratch);
    run_as_one_stage(launch, session, result);
    if (result.exit_code != 0) return;
    if (!is_stream) deliver_side_files(invocation, folder, written);
    for (std::size_t i = 0; i < written.size(); ++i) {
        if (written[i] != destinations[i]) deliver(written[i], destinations[i]);
        if (os::is_file(written[i]) && !is_stream)
            result.outputs.push_back(
                describe_output(destinations[i], {os::digest_of_file(written[i]), os::status(written[i]).stamp.size}));
    }
    make_depfile_safe(invocation);
}

}  // namespace

std::string_view name_of(FallbackReason reason) {
    switch (reason) {
        case FallbackReason::query: return "query";
        case FallbackReason::preprocessing_only: return "preprocessing only";
        case FallbackReason::wants_own_files: return "wants nvcc's own files or log";
        case FallbackReason::reads_stream: return "reads a stream";
        case FallbackReason::options_past_limit: return "options files past the limit";
        case FallbackReason::writes_other_files: return "writes other files";
        case FallbackReason::not_understood: return "not understood";
        case FallbackReason::not_nvcc: return "not nvcc";
        case FallbackReason::wrapper: return "a wrapper does more";
        case FallbackReason::own_trouble: return "own trouble";
        case FallbackReason::differs_from_nvcc: return "differs from nvcc";
    }
    return "";
}

void run_plain_nvcc(const Invocation& invocation, const Session& session, CallResult& result) {
    if (invocation.mode == Mode::build) return run_for_build(invocation, session, result);
    // Messages that have been printed already must not come twice.
    const bool has_printed = invocation.printer != nullptr && invocation.printer->has_printed();
    run_as_one_stage({.argv = invocation.call.argv(),
                      .environment = launch::environment_for_children(session.environment),
                      .share_streams = !has_printed,
                      .share_input = true},
                     session, result);
    if (has_printed) invocation.printer->print_remainder(result.stages[0].exit);
}

}  // namespace cudac::driver
