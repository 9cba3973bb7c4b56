// --watch: builds again whenever a file that was read changes.
#include <fmt/format.h>

#include <future>

#include "builder/watcher.hpp"
#include "cli/commands.hpp"
#include "diagnostics/names.hpp"
#include "os/io.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "report/kernels.hpp"
#include "report/views.hpp"

namespace cudac::cli {
namespace {

using Kernels = std::vector<Report::Kernel>;

std::string label_of(const Report::Kernel& kernel) {
    return fmt::format("{} for {}", report::printable(diagnostics::short_name(kernel.name)), kernel.arch);
}

/// One line for each kernel that changed, came or went.
Words describe_changes(const Kernels& before, const Kernels& after) {
    std::map<std::string, Words> changes;
    for (const auto& [kernel, resource, old, now] : report::changes_between(before, after))
        changes[label_of(kernel)].push_back(fmt::format("{} {} -> {}", replace_all(resource, "_", " "), old, now));
    std::map<std::string, const Report::Kernel*> gone;
    for (const auto& kernel : before) gone[label_of(kernel)] = &kernel;
    const auto known = gone;
    for (const auto& kernel : after) {
        const auto label = label_of(kernel);
        gone.erase(label);
        if (!known.contains(label))
            changes[label] = {fmt::format("new, with {} registers, {} shared bytes and {} spill bytes",
                                          kernel.registers, kernel.shared_bytes, kernel.spill_bytes)};
    }
    for (const auto& [label, kernel] : gone) changes[label] = {"gone"};
    Words lines;
    for (const auto& [label, parts] : changes) lines.push_back(fmt::format("{}: {}", label, join(parts, ", ")));
    return lines.empty() ? Words{"no kernel's resources changed"} : lines;
}

/// Waits for a change on a thread of its own, and then cancels the work under way.
class NextChange {
  public:
    explicit NextChange(builder::Watcher& watcher)
        : changed_(std::async(std::launch::async, [&watcher] {
              auto changed = watcher.wait_for_change();
              os::request_cancellation();
              return changed;
          })) {}
    ~NextChange() {
        os::request_cancellation();
        if (changed_.valid()) changed_.wait();
        os::withdraw_cancellation();
    }
    NextChange(const NextChange&) = delete;
    NextChange& operator=(const NextChange&) = delete;

    /// Nothing if a signal came first.
    std::optional<std::string> get() { return changed_.get(); }

  private:
    std::future<std::optional<std::string>> changed_;
};

/// What is known to matter before any tool has run.
Words first_inputs(const Request& request) {
    auto paths = request.sources;
    for (auto directory = os::working_directory();; directory = path::parent(directory)) {
        paths.push_back(path::join(directory, "cudac.ini"));
        if (directory == path::parent(directory)) return paths;
    }
}

}  // namespace

int watch(BuildOptions options, const std::function<void(const builder::Built&)>& after_build) {
    if (has(options.request.sources, "-")) throw UsageError("--watch cannot watch standard input");
    if (options.request.dry_run) throw UsageError("--watch builds, so it does not go with --dry-run");
    const auto say = [&](std::string_view line) {
        if (!options.quiet) os::print(os::Stream::err, fmt::format("cudac: {}\n", line));
    };
    builder::Watcher watcher;
    options.lists_kernels = options.lists_kernels || options.says_kernel_changes;
    options.on_inputs = [&](const Words& paths) { watcher.add(paths); };
    std::optional<Kernels> kernels;
    for (bool is_first = true;; is_first = false) {
        watcher.start_build();
        watcher.add(first_inputs(options.request));
        NextChange change(watcher);
        std::string_view cancelled;
        try {
            const auto built = build_and_show(options);
            const auto& report = built.report;
            // No save can mend the command line.
            if (is_first && report.exit_code > static_cast<int>(ExitCode::failed)) return report.exit_code;
            if (report.exit_code == 0) {
                if (!report.fallback) watcher.forget_others();
                const auto now = report::kernels_of({{report}, {}});
                for (const auto& line :
                     kernels&& options.says_kernel_changes ? describe_changes(*kernels, now) : Words())
                    say(line);
                kernels = now;
                after_build(built);
            }
            say(report.fallback ? "watching; nvcc built this whole, so its headers are not known"
                                : "watching; Ctrl-C stops");
        } catch (const Interrupted&) {
            cancelled = ", so starting over";
        }
        const auto changed = change.get();
        if (!changed) throw Interrupted();
        say(fmt::format("{} changed{}", report::printable(*changed), cancelled));
    }
}

}  // namespace cudac::cli
