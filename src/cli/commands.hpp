// Each command's options, as the parser leaves them. A command returns its exit code.
#pragma once

#include "builder/build.hpp"
#include "cudac/request.hpp"
#include "report/kernels.hpp"
#include "support/text.hpp"

namespace cudac::cli {

struct BuildOptions {
    Request request;
    std::string report;  ///< Empty: beside the output.
    bool no_report = false;
    bool no_summary = false;
    bool explain = false;
    bool quiet = false;
    bool verbose = false;
    bool watch = false;
    bool says_kernel_changes = true;  ///< While it watches.
    bool lists_kernels = false;       ///< Even if no report is written.
    bool only_reads_device_code = false;
    std::string colour;  ///< Empty: the setting `color`.
    std::function<void(const Words&)> on_inputs;
};

struct RunOptions {
    BuildOptions build;
    Words arguments;
    unsigned repeat = 0;
    std::string record_kernels;
};

struct InspectOptions {
    BuildOptions build;
    std::string kernel;
    std::string show = "resources";
    std::optional<unsigned> block_size;
    unsigned dynamic_shared = 0;
    bool diff = false;
    bool json = false;
};

struct AnalyzeOptions {
    BuildOptions build;
    std::string format = "text";
    std::string output;
    std::optional<unsigned> top;
};

struct SweepOptions {
    InspectOptions inspect;
    Words variations;  ///< Each is NAME=V1,V2...
    bool run = false;
    unsigned repeat = 3;
    std::string metric;
    Words arguments;
};

struct ConfigEdit {
    std::string key;
    std::optional<std::string> value;  ///< Nothing takes the key out.
    bool is_for_project = false;
};

struct ExecOptions {
    Words settings;
    bool explain = false;
    std::string record_kernels;
    Words command;
};

/// For `config`, `cache`, `resume` and `doctor`.
struct QueryOptions {
    std::string subject;
    Words settings;
    bool json = false;
};

struct ReportOptions {
    Words paths;
    std::string format = "text";
    std::string output;
    bool compare = false;
    bool fail_on_worse = false;
    bool no_annotations = false;
    report::Gates gates;
};

/// Builds once, and prints and reports as the options say.
builder::Built build_and_show(const BuildOptions& options);
/// A place outside the user's directories. Equal requests share it, so a rerun hits the cache; different ones never
/// overwrite each other.
std::string private_output(const Request& request, const std::string& name, bool is_program);
/// Builds on every change, and calls `after_build` after each success. A newer change interrupts both. It returns only
/// if the first build shows that the options are wrong.
int watch(BuildOptions options, const std::function<void(const builder::Built&)>& after_build);

int build_command(const BuildOptions& options);
int inspect_command(const InspectOptions& options);
int run_command(RunOptions options);
int exec_command(const ExecOptions& options);
int analyze_command(const AnalyzeOptions& options);
int sweep_command(const SweepOptions& options);
int config_command(const QueryOptions& options);
int config_edit_command(const ConfigEdit& edit);
int cache_command(const QueryOptions& options);
/// Ends the waiting compilers of the settings' cache, and counts them.
std::size_t stop_heads(const config::Settings& settings);
int resume_command(const QueryOptions& options);
int doctor_command(const QueryOptions& options);
int report_command(const ReportOptions& options);
int worker_command();

struct OptionHelp {
    Words names;        ///< With their dashes; none for a positional argument.
    std::string value;  ///< "FILE"; empty for a flag.
    Words choices;
    std::string help;
};

struct CommandHelp {
    std::string name;
    std::string help;
    std::vector<OptionHelp> options;
    std::string usage = {};
    std::string examples = {};  ///< One a line.
};

/// What the parser accepts, for the man page and the completions.
std::vector<CommandHelp> describe_commands();

/// Reads the arguments after the program's name, and runs the command that they ask for.
int parse_and_run(Words arguments);

}  // namespace cudac::cli
