#include "os/trace.hpp"

#include <sys/mman.h>

#include <cstring>

#include "os/linux/trace_record.hpp"

// The library travels inside cudac, so that one file is a whole installation.
asm(".pushsection .rodata\n"
    "cudac_trace_library_start: .incbin \"" CUDAC_TRACE_LIBRARY
    "\"\n"
    "cudac_trace_library_end:\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden")))
const char cudac_trace_library_start[];  // NOLINT(modernize-avoid-c-arrays)
extern "C" __attribute__((visibility("hidden")))
const char cudac_trace_library_end[];  // NOLINT(modernize-avoid-c-arrays)

namespace cudac::os {
namespace {

constexpr int library_descriptor = 198;

void add_event(Trace& trace, const TraceRecord& record, std::string text) {
    switch (record.event) {
        case TraceEvent::resolved:
        case TraceEvent::read: {
            auto& files = record.event == TraceEvent::read ? trace.read : trace.resolved;
            const Stamp stamp{record.device, record.inode, record.size, record.modified_ns, record.changed_ns};
            // A file seen in two states matches neither.
            if (auto& first = files.emplace(std::move(text), stamp).first->second; first != stamp) first = {};
            break;
        }
        case TraceEvent::launching: trace.programs.insert(std::move(text)); break;
        case TraceEvent::written: trace.written.insert(std::move(text)); break;
        case TraceEvent::absent: trace.absent.insert(std::move(text)); break;
        case TraceEvent::probed: trace.probed.insert(std::move(text)); break;
        case TraceEvent::listed: trace.listed.insert(std::move(text)); break;
        case TraceEvent::variable: trace.variables.insert(std::move(text)); break;
        case TraceEvent::clock: trace.used_clock = true; break;
        case TraceEvent::untraceable: trace.gap = std::move(text); break;
        case TraceEvent::started: trace.started.insert(std::move(text)); break;
        case TraceEvent::launch_failed: break;
    }
}

}  // namespace

// In memory, since the temporary directory may be mounted noexec.
Tracer::Tracer() : library_(::memfd_create("cudac-trace", MFD_CLOEXEC)) {
    const auto size = reinterpret_cast<std::uintptr_t>(cudac_trace_library_end) -
                      reinterpret_cast<std::uintptr_t>(cudac_trace_library_start);
    if (!write_all(library_.number(), {cudac_trace_library_start, size})) library_.close();
}

std::int64_t Tracer::attach(Launch& launch, const std::string& log, const std::string& log_for_child) const {
    if (library_) {
        write_file(log, "");
        launch.descriptors.push_back({library_.number(), library_descriptor});
        auto& preloaded = launch.environment.variables["LD_PRELOAD"];
        preloaded = fmt::format("/proc/self/fd/{}{}{}", library_descriptor, preloaded.empty() ? "" : ":", preloaded);
        launch.environment.variables[trace_variable] = log_for_child;
        if (auto& tunables = launch.environment.variables["GLIBC_TUNABLES"]; !contains(tunables, "hugetlb"))
            tunables += fmt::format("{}{}", tunables.empty() ? "" : ":", huge_pages_tunable);
    }
    return file_clock_ns();
}

Trace collect_trace(const std::string& log, const std::string& program, std::int64_t started_ns) {
    Trace trace;
    trace.started_ns = started_ns;
    trace.programs.insert(program);
    const auto bytes = read_file_or_nothing(log);
    remove_file(log);
    std::string_view rest = bytes;
    int unaccounted = 1;
    while (rest.size() >= sizeof(TraceRecord)) {
        TraceRecord record{};
        std::memcpy(&record, rest.data(), sizeof record);
        if (record.length > rest.size() - sizeof record) break;
        add_event(trace, record, std::string(rest.substr(sizeof record, record.length)));
        if (record.event == TraceEvent::launching) ++unaccounted;
        if (record.event == TraceEvent::started || record.event == TraceEvent::launch_failed) --unaccounted;
        rest.remove_prefix(sizeof record + record.length);
    }
    if (unaccounted != 0 || !rest.empty())
        trace.gap = "ran a program that cannot be traced, such as a statically linked one";
    return trace;
}

}  // namespace cudac::os
