#include "cli/kernel_recorder.hpp"

#include <set>

#include "driver/destinations.hpp"
#include "os/interception.hpp"
#include "os/io.hpp"
#include "os/kernel_recording.hpp"
#include "os/path.hpp"
#include "toolkit/toolkit.hpp"

namespace cudac::cli {
namespace {

std::string find_cupti(const toolkit::Toolkit& toolkit) {
    auto directories = toolkit.library_dirs();
    directories.push_back(path::join(toolkit.root, "extras/CUPTI/lib64"));
    for (const auto& directory : directories) {
        for (const auto& name : os::list_directory(directory)) {
            if (name.starts_with("libcupti.so")) return path::join(directory, name);
        }
    }
    throw Failure(
        fmt::format("--record-kernels needs CUPTI, and the toolkit in {} has no libcupti.so. Its package is cuda-cupti",
                    toolkit.root));
}

}  // namespace

KernelRecorder::KernelRecorder(std::string file, const config::Settings& settings,
                               os::Environment& commands_environment)
    : file_(std::move(file)) {
    if (file_.empty()) return;
    driver::require_writable({file_}, {});
    auto& variables = commands_environment.variables;
    variables[os::recorder_protocol::cupti_variable] =
        find_cupti(toolkit::find_toolkit(settings, commands_environment));
    variables["CUDA_INJECTION64_PATH"] = os::install_recorder({os::user_runtime_directory(), settings.cache_dir});
    log_ = path::join(os::real_path(scratch_.emplace(commands_environment.temporary_directory()).path()), "kernels");
    os::write_file(log_, "");
    variables[os::recorder_protocol::file_variable] = log_;
}

void KernelRecorder::finish() const {
    if (file_.empty()) return;
    const auto lines = split(os::read_file(log_), "\n");
    std::set<std::string> symbols(lines.begin(), lines.end());
    if (symbols.erase(os::recorder_protocol::failure) > 0)
        throw Failure("--record-kernels: CUPTI cannot be used in the command, perhaps since a profiler has it");
    // A build that failed before any launch must not cost the user an earlier list.
    if (symbols.empty() && os::is_file(file_)) {
        os::print(os::Stream::err,
                  fmt::format("cudac: warning: no kernel was launched, so {} stays as it was\n", quoted_text(file_)));
        return;
    }
    std::string text;
    for (const auto& symbol : symbols) (text += symbol) += '\n';
    os::write_file(file_, text);
    os::print(os::Stream::err, fmt::format("cudac: kernels recorded in {}: {}\n", quoted_text(file_), symbols.size()));
}

}  // namespace cudac::cli
