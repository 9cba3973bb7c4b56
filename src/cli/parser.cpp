#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "command/compose.hpp"
#include "os/io.hpp"
#include "support/error.hpp"

namespace cudac::cli {
namespace {

/// One value each time, so that a source after it is not swallowed, and never read as CLI11's "[a,b]" list.
void add_repeatable(CLI::App& command, const std::string& names, Words& values, const std::string& type,
                    const std::string& help) {
    command
        .add_option(
            names,
            [&values](const CLI::results_t& given) {
                values = given;
                return true;
            },
            help)
        ->type_name(type)
        ->expected(1)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void add_settings(CLI::App& command, Words& settings) {
    add_repeatable(command, "--set", settings, "STRING", "Settings as in THEANO_FLAGS: nvcc.fastmath=True,device=gpu1");
}

void add_build_options(CLI::App& command, BuildOptions& options) {
    auto& request = options.request;
    const auto count = CLI::Range(1U, 1'000'000U).description("");
    command.option_defaults()->take_last();
    command.allow_extras();
    command.footer(
        "SOURCE is a .cu, .cpp or .c file, an object, an archive, a shared library, or - for standard input.");
    command.add_option("-o", request.output, "The output file")->type_name("FILE");
    command.add_option("--name", request.name, "The output's name, without its suffix")->type_name("NAME");
    add_repeatable(command, "--flags", request.flags, "STRING", "nvcc, host and linker flags, mixed");
    add_repeatable(command, "--libs", request.libraries, "A,B", "Libraries to link against");
    add_repeatable(command, "-I", request.include_dirs, "DIR", "An include directory");
    add_repeatable(command, "-L", request.library_dirs, "DIR", "A library directory");
    add_repeatable(command, "-D", request.defines, "MACRO", "Define a macro");
    add_repeatable(command, "--rpath", request.run_paths, "DIR", "A run path");
    add_repeatable(command, "--arch", request.architectures, "LIST",
                   "80, sm_90a, 8.6+PTX, compute_90, native or all-major");
    add_settings(command, request.settings);
    command.add_flag("--hide-symbols", request.hide_symbols, "Compile with -fvisibility=hidden");
    command.add_flag("--unity", request.unity, "Compile the sources as one");
    command.add_option("--depfile", request.depfile, "Write a depfile for make")->type_name("FILE");
    command.add_option("--compile-commands", request.compile_commands, "Add the sources to this compile_commands.json")
        ->type_name("FILE");
    command.add_option("-j,--jobs", request.jobs, "Most stages at once")->type_name("N")->check(count);
    command.add_flag("--dry-run", request.dry_run, "Print the nvcc command, and build nothing");
    command.add_option("--platform", request.platform, "With --dry-run: linux, darwin or win32")->type_name("P");
    command.add_option("--report", options.report, "Where the JSON report goes; - for standard output")
        ->type_name("FILE");
    command.add_flag("--no-report", options.no_report, "Write no report");
    command.add_flag_callback(
        "--no-cache", [&request] { request.use_cache = false; }, "Bypass the cache");
    command.add_flag("--explain", options.explain, "Say why each stage ran");
    command
        .add_option_function<unsigned>(
            "--max-registers", [&request](const unsigned& most) { request.max_registers = most; },
            "Fail if a kernel uses more registers")
        ->type_name("N")
        ->check(count);
    command.add_flag("--fail-on-spill", request.fail_on_spill, "Fail if a kernel spills registers");
    command.add_flag("-q,--quiet", options.quiet, "Print only errors");
    command.add_flag("-v,--verbose", options.verbose, "Print the command and every stage");
    command.add_option("--color", options.colour, "When to use colour")
        ->type_name("WHEN")
        ->check(CLI::IsMember({"auto", "always", "never"}));
    command.add_flag("--show-noise", request.show_noise, "Print the compilers' output unfiltered");
}

void add_kind(CLI::App& command, Request& request, const Words& kinds) {
    const auto set_kind = [&request](const std::string& name) {
        const auto& names = command::kind_names();
        request.kind = static_cast<Kind>(std::find(names.begin(), names.end(), name) - names.begin());
    };
    command.add_option_function<std::string>("--kind", set_kind, "What to make; by default " + kinds[0])
        ->type_name("K")
        ->check(CLI::IsMember(kinds));
}

void add_query_options(CLI::App& command, QueryOptions& options) {
    add_settings(command, options.settings);
    command.add_flag("--json", options.json, "Print JSON");
}

class Parser {
  public:
    explicit Parser(const std::string& wanted) {
        app_.set_version_flag("--version", "cudac " CUDAC_VERSION);
        app_.require_subcommand(1);
        app_.footer("`cudac COMMAND --help` lists a command's options.");
        // Only the command that is asked for gets its options: making them all would slow every cache hit.
        const auto add = [&](const std::string& name, const std::string& help, void (Parser::*describe)()) {
            auto* command = app_.add_subcommand(name, help);
            if (name != wanted || describe == nullptr) return;
            command_ = command;
            (this->*describe)();
        };
        add("build", "Compile and link: cudac build SOURCE...", &Parser::describe_build);
        add("run", "Build a program and run it: cudac run SOURCE... [-- ARG...]", &Parser::describe_run);
        add("nvcc", "Stand in for nvcc: cudac nvcc ARG...", nullptr);
        add("config", "Show each setting and where it came from", &Parser::describe_config);
        add("cache", "Look into the cache, or empty it", &Parser::describe_cache);
        add("doctor", "Check the toolkit, host compiler, driver, GPU and cache", &Parser::describe_doctor);
        add("report", "Summarise or compare reports", &Parser::describe_report);
        add("worker", "Run one stage for remote.launcher", &Parser::describe_worker);
    }

    int run(Words arguments) {
        if (command_ == nullptr && !arguments.empty() && !arguments[0].starts_with('-')) {
            throw UsageError(fmt::format("unknown command {}{}; see `cudac --help`", quoted_text(arguments[0]),
                                         suggestion(arguments[0])));
        }
        set_aside_special_words(arguments);
        std::reverse(arguments.begin(), arguments.end());
        try {
            app_.parse(arguments);
        } catch (const CLI::Success& request) {
            std::ostringstream text;
            app_.exit(request, text);
            print_result(text.str());
            return 0;
        } catch (const CLI::ParseError& error) {
            throw UsageError(fmt::format("{}; see `cudac {}--help`", error.what(),
                                         command_ != nullptr ? command_->get_name() + ' ' : ""));
        }
        return action_();
    }

    [[nodiscard]] const CLI::App& app() const { return app_; }

  private:
    void describe_build() {
        auto& request = run_.build.request;
        add_build_options(*command_, run_.build);
        add_kind(*command_, request, command::kind_names());
        command_->add_flag("--module", request.module, "Put the result where later builds find it by --libs NAME");
        command_->add_flag("--python")->description("Make a Python extension; --python=INTERPRETER chooses which");
        action_ = [this] { return take_sources(), build_command(run_.build); };
    }

    void describe_run() {
        add_build_options(*command_, run_.build);
        add_kind(*command_, run_.build.request, {"executable"});
        command_->add_option("--repeat", run_.repeat, "Run it this often, and print timings")
            ->type_name("N")
            ->check(CLI::Range(1U, 1'000'000U).description(""));
        action_ = [this] { return take_sources(), run_command(run_); };
    }

    void describe_config() {
        command_->add_option("key", query_.subject, "One setting")->type_name("KEY");
        add_query_options(*command_, query_);
        action_ = [this] { return config_command(query_); };
    }

    void describe_cache() {
        command_->add_option("action", query_.subject, "What to do")
            ->type_name("ACTION")
            ->required()
            ->check(CLI::IsMember({"dir", "stats", "list", "verify", "trim", "clear"}));
        add_query_options(*command_, query_);
        action_ = [this] { return cache_command(query_); };
    }

    void describe_doctor() {
        add_query_options(*command_, query_);
        action_ = [this] { return doctor_command(query_); };
    }

    void describe_report() {
        command_->add_option("paths", report_.paths, "Reports, or directories of them")->type_name("FILE")->required();
        command_->add_option("--format", report_.format, "The view")
            ->type_name("F")
            ->check(CLI::IsMember({"text", "json", "markdown", "html", "sarif", "trace"}));
        command_->add_option("-o", report_.output, "Write it to a file")->type_name("FILE");
        command_->add_flag("--compare", report_.compare, "Given OLD and NEW, list the kernels that got worse");
        action_ = [this] { return report_command(report_); };
    }

    void describe_worker() { action_ = worker_command; }

    [[nodiscard]] std::string suggestion(const std::string& word) const {
        Words names;
        for (const auto* command : app_.get_subcommands({})) names.push_back(command->get_name());
        for (const auto* option : command_ != nullptr ? command_->get_options() : std::vector<CLI::Option*>())
            names.push_back(option->get_name());
        const auto meant = closest(word.substr(0, word.find('=')), names);
        return meant.empty() ? "" : fmt::format(" (did you mean {}?)", meant);
    }

    /// What follows `--`, and --python's optional value, which CLI11 would take from the next word.
    void set_aside_special_words(Words& arguments) {
        if (command_ == nullptr || command_->get_option_no_throw("--flags") == nullptr) return;
        auto& request = run_.build.request;
        const bool is_run = command_->get_name() == "run";
        Words kept;
        for (auto word = arguments.begin(); word != arguments.end(); ++word) {
            const auto* option =
                word->starts_with('-') && word->size() > 1 ? command_->get_option_no_throw(*word) : nullptr;
            if (*word == "--") {
                (is_run ? run_.arguments : after_dashes_).assign(word + 1, arguments.end());
                break;
            }
            if (!is_run && (*word == "--python" || word->starts_with("--python="))) {
                request.python = contains(*word, '=') ? word->substr(word->find('=') + 1) : "";
                continue;
            }
            kept.push_back(*word);
            if (option != nullptr && option->get_expected_max() > 0 && word + 1 != arguments.end())
                kept.push_back(*++word);
        }
        arguments = kept;
    }

    void take_sources() {
        auto& sources = run_.build.request.sources;
        sources = command_->remaining();
        for (const auto& word : sources) {
            if (word.size() < 2 || word[0] != '-') continue;
            throw UsageError(
                fmt::format("unknown option {}{}; compiler flags go in --flags", quoted_text(word), suggestion(word)));
        }
        append(sources, after_dashes_);
    }

    CLI::App app_{"cudac builds CUDA code faster than nvcc, with the result that nvcc would have made.", "cudac"};
    CLI::App* command_ = nullptr;
    std::function<int()> action_;
    RunOptions run_;
    QueryOptions query_;
    ReportOptions report_;
    Words after_dashes_;
};

}  // namespace

int parse_and_run(Words arguments) {
    Parser parser(arguments.empty() ? "" : arguments[0]);
    return parser.run(std::move(arguments));
}

std::vector<CommandHelp> describe_commands() {
    std::vector<CommandHelp> commands;
    const Parser overview("");
    for (const auto* listed : overview.app().get_subcommands({})) {
        auto& command = commands.emplace_back(CommandHelp{listed->get_name(), listed->get_description(), {}});
        const Parser parser(command.name);
        for (const auto* option : parser.app().get_subcommand(command.name)->get_options()) {
            // CLI11 adds the choices to the type's name: "K:{shared,static}".
            const auto type = option->get_expected_max() > 0 ? option->get_type_name() : "";
            OptionHelp help{
                {}, type.substr(0, type.find(':')), split(between(type, "{", "}"), ","), option->get_description()};
            for (const auto& name : option->get_snames()) help.names.push_back('-' + name);
            for (const auto& name : option->get_lnames()) help.names.push_back("--" + name);
            command.options.push_back(std::move(help));
        }
    }
    return commands;
}

}  // namespace cudac::cli
