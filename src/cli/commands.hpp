// Each command's options, as the parser leaves them. A command returns its exit code.
#pragma once

#include "cudac/request.hpp"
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
    std::string colour = "auto";
};

struct RunOptions {
    BuildOptions build;
    Words arguments;
    unsigned repeat = 0;
};

/// For `config`, `cache` and `doctor`.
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
};

int build_command(const BuildOptions& options);
int run_command(RunOptions options);
int config_command(const QueryOptions& options);
int cache_command(const QueryOptions& options);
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
};

/// What the parser accepts, for the man page and the completions.
std::vector<CommandHelp> describe_commands();

/// Reads the arguments after the program's name, and runs the command that they ask for.
int parse_and_run(Words arguments);

}  // namespace cudac::cli
