// What a build did. The fields are those of the JSON report, described in docs/report.schema.json.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cudac {

struct Report {
    struct Toolkit {
        std::string nvcc;
        std::string version;
        std::string host_compiler;
    };
    struct Flags {
        std::vector<std::string> nvcc;
        std::vector<std::string> host;
        std::vector<std::string> linker;
    };
    struct Output {
        std::string path;
        std::uint64_t size = 0;
        std::string digest;
    };
    /// A shortcut that a flag or a guard turned off.
    struct MissedShortcut {
        std::string name;
        std::string reason;
        double most_cost_ms = 0;  ///< All the time of the stage, with any attempt that was given up.
    };

    struct Stage {
        std::string kind;
        std::string source;
        std::string arch;
        std::string status;
        double start_ms = 0;
        double duration_ms = 0;
        std::uint64_t peak_rss_kb = 0;
        std::string where = "local";
        std::string reason;                  ///< Why it ran, if it did.
        double saved_ms = 0;                 ///< What it would have taken, if it was cached or resumed.
        std::vector<std::size_t> after;      ///< The stages whose files it read, as positions in `stages`.
        std::vector<std::string> shortcuts;  ///< The names of those that it took.
        std::vector<MissedShortcut> missed_shortcuts = {};
    };
    struct Cache {
        std::string result = "off";
        std::string reason;
    };
    struct Diagnostic {
        std::string severity;
        std::string file;
        unsigned line = 0;
        unsigned column = 0;
        std::string code;
        std::string message;
        std::string hint;
        std::string text;  ///< As the tool printed it, with its excerpt, notes and backtrace.
        /// The user's own place behind the message: in its backtrace, if it arose in a library's template.
        std::string user_file = {};
        unsigned user_line = 0;
    };
    struct Kernel {
        std::string name;
        std::string arch;
        std::string source;
        std::uint64_t registers = 0;
        std::uint64_t shared_bytes = 0;
        std::uint64_t stack_bytes = 0;
        std::uint64_t spill_bytes = 0;
        bool calls_other_file = false;    ///< A later device link may raise its figures.
        bool has_unknown_spills = false;  ///< It uses the stack in code that this call's ptxas did not compile.
        std::string output = {};          ///< Only in views of several reports: the first output of its call.
        bool left_out = false;            ///< By kernels.only, so its figures mean nothing.
    };

    std::string status = "failed";
    int exit_code = 1;
    double started_at_ms = 0;  ///< Since 1970.
    double duration_ms = 0;
    Toolkit toolkit;
    std::vector<std::string> command;
    Flags flags;
    std::vector<std::string> architectures;
    std::string architecture_reason;
    std::vector<Output> outputs;
    std::vector<Stage> stages;
    Cache cache;
    std::optional<std::string> fallback;
    std::vector<Diagnostic> diagnostics;
    unsigned suppressed = 0;
    std::vector<Kernel> kernels;
    std::optional<std::string> verified;  ///< "same" or "different", if the result was compared with plain nvcc's.
    std::string directory = {};           ///< Where the call ran.
    bool annotated = false;               ///< Whether its errors were printed as GitHub annotations.
    std::vector<std::string> modes = {};  ///< Those that shaped the output: "only_kernels", "split_kernels".
};

/// The text that `cudac build --report` writes.
std::string to_json(const Report& report);

}  // namespace cudac
