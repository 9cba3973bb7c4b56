#include "os/trace.hpp"

#include <sys/mman.h>

#include <cstring>

#include "os/linux/embedded.hpp"
#include "os/linux/trace_record.hpp"
#include "os/path.hpp"

namespace cudac::os {
namespace {

/// Bazel, for one, reaches the working directory through /proc.
std::string without_detour(std::string_view path) {
    for (const std::string_view self : {"/proc/self/", "/proc/thread-self/"}) {
        if (!path.starts_with(self)) continue;
        auto rest = path.substr(self.size());
        if (rest.starts_with("root/")) return std::string(rest.substr(rest.find('/')));
        if (rest != "cwd" && !rest.starts_with("cwd/")) break;
        rest.remove_prefix(std::min(rest.find_first_not_of('/', std::string_view("cwd").size()), rest.size()));
        return rest.empty() ? "." : std::string(rest);
    }
    return std::string(path);
}

class TraceReader {
  public:
    explicit TraceReader(Trace& trace) : trace_(trace) {}

    void add(const TraceRecord& record, std::string text) {
        using enum TraceEvent;
        const bool is_for_script = record.program == ProgramKind::script;
        if (!has(std::array{started, variable, loaded, clock}, record.event) && started_before_nvcc(record))
            trace_.before_nvcc.goes_on = true;
        switch (record.event) {
            case started:
                trace_.started.push_back({std::move(text), record.process, {record.device, record.inode}});
                programs_[record.process] = trace_.started.size() - 1;
                --unaccounted_;
                if (record.program == ProgramKind::nvcc) {
                    nvcc_ = programs_[record.process];
                    trace_.before_nvcc = {trace_.written, trace_.read_by_scripts, gap()};
                }
                break;
            case environment: program_of(record).environment.push_back(std::move(text)); break;
            case directory: program_of(record).directory = std::move(text); break;
            case launching:
                trace_.programs.insert(std::move(text));
                ++unaccounted_;
                break;
            case launch_failed: --unaccounted_; break;
            case loaded:
                add_file(trace_.read, record, text);
                trace_.libraries.insert(std::move(text));
                break;
            case read:
                add_file(trace_.read, record, text);
                if (is_for_script) trace_.read_by_scripts.insert(std::move(text));
                break;
            case resolved: trace_.resolved.emplace(std::move(text), stamp_in(record)); break;
            case probed:
                if (is_for_script) trace_.probed_by_scripts.insert(text);
                trace_.probed.insert(std::move(text));
                break;
            case written: trace_.written.insert(std::move(text)); break;
            case absent: trace_.absent.insert(std::move(text)); break;
            case denied: trace_.denied.insert(std::move(text)); break;
            case listed: trace_.listed.insert(std::move(text)); break;
            case variable: trace_.variables.insert(std::move(text)); break;
            case clock: trace_.used_clock = program_of(record).used_clock = true; break;
            case native_tuning: trace_.is_tuned_natively = true; break;
            case changed_directory: trace_.changed_directory = true; break;
            case failed_write: trace_.has_failed_write = true; break;
            case untraceable: trace_.gap = std::move(text); break;
        }
    }

    void finish(bool is_whole) {
        trace_.gap = is_whole ? gap() : untraced_program;
        if (!is_whole) trace_.before_nvcc.gap = trace_.gap;
    }

  private:
    static constexpr const char* untraced_program =
        "ran a program that cannot be traced, such as a statically linked one";

    [[nodiscard]] std::string gap() const { return unaccounted_ != 0 ? untraced_program : trace_.gap; }

    /// A child that a wrapper forked before it became nvcc writes under nvcc's process id, but not as nvcc.
    bool started_before_nvcc(const TraceRecord& record) {
        const auto place = programs_[record.process];
        return nvcc_ && (place < *nvcc_ || (place == *nvcc_ && record.program != ProgramKind::nvcc));
    }

    static Stamp stamp_in(const TraceRecord& record) {
        return {record.device, record.inode, record.size, record.modified_ns, record.changed_ns};
    }

    static void add_file(std::map<std::string, Stamp>& files, const TraceRecord& record, const std::string& path) {
        // A file that was seen in two states matches neither.
        if (auto& first = files.emplace(path, stamp_in(record)).first->second; first != stamp_in(record)) first = {};
    }

    TracedProgram& program_of(const TraceRecord& record) { return trace_.started.at(programs_[record.process]); }

    Trace& trace_;
    std::map<unsigned, std::size_t> programs_;  ///< By process: the place of its latest program in `started`.
    std::optional<std::size_t> nvcc_;           ///< The place of the latest nvcc in `started`.
    int unaccounted_ = 1;                       ///< Programs that were launched and have not said that they started.
};

}  // namespace

const Digest& Tracer::library() {
    static const auto digest = digest_of(tracer_bytes());
    return digest;
}

// The library is kept in memory, since the temporary directory may be mounted noexec.
Tracer::Tracer() : library_(::memfd_create("cudac-trace", MFD_CLOEXEC)) {
    if (!write_all(library_.number(), tracer_bytes())) library_.close();
}

TraceLog Tracer::attach(Launch& launch, const std::string& log, const std::string& log_for_child) const {
    if (library_) {
        write_file(log, "");
        launch.descriptors.push_back({library_.number(), static_cast<int>(leading_number(path::name(library_path)))});
        auto& preloaded = launch.environment.variables["LD_PRELOAD"];
        preloaded = fmt::format("{}{}{}", library_path, preloaded.empty() ? "" : ":", preloaded);
        launch.environment.variables[trace_variable] = log_for_child;
    }
    return {library_ ? log : "", launch.argv.at(0), file_clock_ns()};
}

Trace read_trace(const TraceLog& log) {
    Trace trace{.started_ns = log.started_ns, .programs = {log.program}};
    const auto bytes = read_file_or_nothing(log.path);
    // The tracing library removes a log that it cannot write to.
    trace.has_failed_write = !log.path.empty() && !is_file(log.path);
    TraceReader reader(trace);
    std::string_view rest = bytes;
    while (rest.size() >= sizeof(TraceRecord)) {
        TraceRecord record{};
        std::memcpy(&record, rest.data(), sizeof record);
        if (record.length > rest.size() - sizeof record) break;
        reader.add(record, without_detour(rest.substr(sizeof record, record.length)));
        rest.remove_prefix(sizeof record + record.length);
    }
    reader.finish(rest.empty());
    return trace;
}

Trace collect_trace(const TraceLog& log) {
    auto trace = read_trace(log);
    if (!log.path.empty()) remove_file(log.path);
    return trace;
}

}  // namespace cudac::os
