#include <CLI/CLI.hpp>

#include "cli/command_table.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/direct_flags.hpp"
#include "command/compose.hpp"
#include "flags/options.hpp"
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

void add_modes(CLI::App& command, Words& settings) {
    const auto set_only = [&settings](const CLI::results_t& given) {
        if (trim(join(given, "")).empty()) throw UsageError("--only-kernels needs a part of a kernel's name");
        settings.push_back("kernels.only=" + backslash_before(join(given, ";"), "\\,\"'"));
        return true;
    };
    command
        .add_option("--only-kernels", set_only, "Compile only the kernels with this in their name, or those in @FILE")
        ->type_name("PATTERN")
        ->expected(1)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    command.add_flag_callback(
        "--split-kernels", [&settings] { settings.emplace_back("kernels.split=true"); },
        "Compile a source's kernels in parts, side by side");
}

void add_recording(CLI::App& command, std::string& file) {
    command.add_option("--record-kernels", file, "Write the kernels that are launched, for --only-kernels @FILE")
        ->type_name("FILE");
}

template <typename Count>
void add_count(CLI::App& command, const std::string& names, Count& value, const std::string& help,
               unsigned most = 1'000'000) {
    command.add_option(names, value, help)->type_name("N")->check(CLI::Range(1U, most).description(""));
}

CLI::Option* add_choice(CLI::App& command, const std::string& name, std::string& value, const std::string& type,
                        const Words& choices, const std::string& help) {
    return command.add_option(name, value, help)->type_name(type)->check(CLI::IsMember(choices));
}

void add_gates(CLI::App& command, std::optional<unsigned>& max_registers, bool& fail_on_spill) {
    add_count(command, "--max-registers", max_registers, "Fail if a kernel uses more registers");
    command.add_flag("--fail-on-spill", fail_on_spill, "Fail if a kernel spills registers");
}

/// Those that `inspect` has too.
void add_compile_options(CLI::App& command, BuildOptions& options) {
    auto& request = options.request;
    command.option_defaults()->take_last();
    command.allow_extras();
    add_repeatable(command, "--flags", request.flags, "STRING", "nvcc, host and linker flags, mixed");
    add_repeatable(command, "-I", request.include_dirs, "DIR", "An include directory");
    add_repeatable(command, "-D", request.defines, "MACRO", "Define a macro");
    add_repeatable(command, "--arch", request.architectures, "LIST",
                   "80, sm_90a, 8.6+PTX, compute_90, native or all-major");
    add_settings(command, request.settings);
    add_modes(command, request.settings);
    add_count(command, "-j,--jobs", request.jobs, "Most stages at once");
    command.add_flag_callback(
        "--no-cache", [&request] { request.use_cache = false; }, "Bypass the cache");
    command.add_flag("--explain", options.explain, "Say why each stage ran");
    command.add_flag("-q,--quiet", options.quiet, "Print only errors");
    command.add_flag("-v,--verbose", options.verbose, "Print the command and every stage");
    add_choice(command, "--color", options.colour, "WHEN", {"auto", "always", "never"}, "When to use colour");
    command.add_flag("--show-noise", request.show_noise, "Print the compilers' output unfiltered and unfolded");
}

void add_build_options(CLI::App& command, BuildOptions& options) {
    auto& request = options.request;
    add_compile_options(command, options);
    command.add_option("-o", request.output, "The output file")->type_name("FILE");
    command.add_option("--name", request.name, "The output's name, without its suffix")->type_name("NAME");
    add_repeatable(command, "--libs", request.libraries, "A,B", "Libraries to link against");
    add_repeatable(command, "-L", request.library_dirs, "DIR", "A library directory");
    add_repeatable(command, "--rpath", request.run_paths, "DIR", "A run path");
    command.add_flag("--hide-symbols", request.hide_symbols, "Compile with -fvisibility=hidden");
    command.add_flag("--unity", request.unity, "Compile the sources as one");
    command.add_option("--depfile", request.depfile, "Write a depfile for make")->type_name("FILE");
    command.add_option("--compile-commands", request.compile_commands, "Add the sources to this compile_commands.json")
        ->type_name("FILE");
    command.add_flag("--watch", options.watch, "Do it again whenever a file that was read changes");
    command.add_flag("--dry-run", request.dry_run, "Print the nvcc command, and build nothing");
    command.add_option("--platform", request.platform, "With --dry-run: linux, darwin or win32")->type_name("P");
    command.add_option("--report", options.report, "Where the JSON report goes; - for standard output")
        ->type_name("FILE");
    command.add_flag("--no-report", options.no_report, "Write no report");
    add_gates(command, request.max_registers, request.fail_on_spill);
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

class HelpFormatter : public CLI::Formatter {
  public:
    std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
        if (mode == CLI::AppFormatMode::Sub || app->get_parent() == nullptr)
            return Formatter::make_help(app, name, mode);
        const auto& text = *std::ranges::find(command_table(), app->get_name(), &CommandText::name);
        auto help = fmt::format("{}\n\n", text.summary);
        for (const auto& form : split(text.usage, "\n"))
            help += fmt::format("{} cudac {} {}\n", contains(help, "Usage:") ? "      " : "Usage:", text.name, form);
        if (!text.notes.empty()) help += fmt::format("\n{}\n", text.notes);
        // Every argument of these is the compiler's, --help too.
        if (!is_one_of(text.name, {"nvcc", "g++"})) help += make_groups(app, mode);
        return fmt::format("{}\n\nExamples:\n  {}\n", trim(help), replace_all(text.examples, "\n", "\n  "));
    }

    std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
        return "\nUsage: cudac COMMAND [ARG...]\n";
    }
};

class Parser {
  public:
    explicit Parser(const std::string& wanted) {
        app_.set_version_flag("--version", "cudac " CUDAC_VERSION);
        app_.require_subcommand(1);
        app_.footer("`cudac help COMMAND` gives a command's options, and examples.");
        app_.formatter(std::make_shared<HelpFormatter>());
        for (const auto& text : command_table()) {
            auto* command = app_.add_subcommand(std::string(text.name), std::string(text.summary))->group("Commands");
            // Only the command that is asked for gets its options: making them all would slow every cache hit.
            if (text.name == wanted) command_ = command;
        }
        const auto describers =
            std::to_array<std::pair<std::string_view, void (Parser::*)()>>({{"build", &Parser::describe_build},
                                                                            {"run", &Parser::describe_run},
                                                                            {"exec", &Parser::describe_exec},
                                                                            {"inspect", &Parser::describe_inspect},
                                                                            {"sweep", &Parser::describe_sweep},
                                                                            {"analyze", &Parser::describe_analyze},
                                                                            {"report", &Parser::describe_report},
                                                                            {"config", &Parser::describe_config},
                                                                            {"cache", &Parser::describe_cache},
                                                                            {"resume", &Parser::describe_resume},
                                                                            {"doctor", &Parser::describe_doctor},
                                                                            {"worker", &Parser::describe_worker}});
        for (const auto& [name, describe] : describers) {
            if (name == wanted) (this->*describe)();
        }
    }

    int run(Words arguments) {
        if (command_ == nullptr && !arguments.empty() && !arguments[0].starts_with('-')) {
            throw UsageError(fmt::format("unknown command {}{}; see `cudac --help`", quoted_text(arguments[0]),
                                         suggestion(arguments[0])));
        }
        const auto name = command_ == nullptr ? "" : command_->get_name();
        name == "exec"     ? set_aside_command(arguments)
        : name == "config" ? set_aside_value(arguments)
                           : set_aside_special_words(arguments);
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
        action_ = [this, &request] {
            take_sources();
            if (command_->count("--kind") == 0 && !request.module)
                request.kind = kind_asked_for(request).value_or(request.kind);
            return build_command(run_.build);
        };
    }

    void describe_run() {
        add_build_options(*command_, run_.build);
        add_kind(*command_, run_.build.request, {"executable"});
        add_recording(*command_, run_.record_kernels);
        add_count(*command_, "--repeat", run_.repeat, "Run it this often, and print timings");
        action_ = [this] { return take_sources(), run_command(run_); };
    }

    /// Those that `sweep` has too.
    void describe_kernel_options() {
        command_->add_option("--kernel", inspect_.kernel, "Only kernels with this in their name, or with this tag")
            ->type_name("TEXT");
        add_count(*command_, "--block-size", inspect_.block_size,
                  "The occupancy at this many threads; by default at the best", 1024);
        command_
            ->add_option("--dynamic-shared", inspect_.dynamic_shared,
                         "The occupancy with this much dynamic shared memory")
            ->type_name("BYTES");
        command_->add_flag("--json", inspect_.json, "Print JSON");
        add_compile_options(*command_, run_.build);
    }

    void describe_sweep() {
        auto& request = run_.build.request;
        add_repeatable(*command_, "--vary", sweep_.variations, "NAME=V1,V2", "A macro and its values");
        command_->add_flag("--run", sweep_.run, "Build programs, run them one at a time, and rank them");
        add_count(*command_, "--repeat", sweep_.repeat, "Take the median of this many runs; by default 3");
        command_
            ->add_option("--metric", sweep_.metric,
                         "Rank by the number that a program prints after this text, the least first")
            ->type_name("TEXT");
        add_repeatable(*command_, "--libs", request.libraries, "A,B", "Libraries to link against");
        add_repeatable(*command_, "-L", request.library_dirs, "DIR", "A library directory");
        describe_kernel_options();
        for (const auto* unused : {"--explain", "--verbose", "--color", "--show-noise"})
            command_->remove_option(command_->get_option(unused));
        action_ = [this] {
            take_sources();
            sweep_.inspect = inspect_;
            sweep_.inspect.build = run_.build;
            sweep_.arguments = run_.arguments;
            return sweep_command(sweep_);
        };
    }

    void describe_analyze() {
        command_->add_flag_callback(
            "--json", [this] { analyze_.format = "json"; }, "Print JSON");
        add_choice(*command_, "--format", analyze_.format, "F", {"text", "json", "markdown", "html"}, "The view");
        command_->add_option("-o", analyze_.output, "Write it to a file")->type_name("FILE");
        add_count(*command_, "--top", analyze_.top, "The rows of each table; by default 10");
        add_compile_options(*command_, run_.build);
        for (const auto* unused :
             {"--explain", "--verbose", "--color", "--show-noise", "--no-cache", "--only-kernels", "--split-kernels"})
            command_->remove_option(command_->get_option(unused));
        action_ = [this] {
            take_sources();
            analyze_.build = run_.build;
            return analyze_command(analyze_);
        };
    }

    void describe_inspect() {
        add_choice(*command_, "--show", inspect_.show, "WHAT", {"resources", "ptx", "sass"},
                   "What to show; by default resources");
        command_->add_flag("--diff", inspect_.diff, "Given OLD and NEW, show what changed in each kernel");
        command_->add_flag("--watch", run_.build.watch, "Show what each save changes");
        describe_kernel_options();
        action_ = [this] {
            take_sources();
            inspect_.build = run_.build;
            return inspect_command(inspect_);
        };
    }

    void describe_exec() {
        add_settings(*command_, exec_.settings);
        add_modes(*command_, exec_.settings);
        add_recording(*command_, exec_.record_kernels);
        command_->add_flag("--explain", exec_.explain, "Have each compile say why its stages ran");
        action_ = [this] { return exec_command(exec_); };
    }

    /// The command starts after `--`, or at the first word that is no option.
    void set_aside_command(Words& arguments) {
        auto start = arguments.begin() + 1;
        while (start != arguments.end() && start->starts_with('-') && *start != "--") {
            const auto* option = command_->get_option_no_throw(*start);
            start += option != nullptr && option->get_expected_max() > 0 && start + 1 != arguments.end() ? 2 : 1;
        }
        exec_.command.assign(start + (start != arguments.end() && *start == "--" ? 1 : 0), arguments.end());
        arguments.erase(start, arguments.end());
    }

    /// The value after `set KEY` is text, even if it starts with a dash or looks like a list.
    void set_aside_value(Words& arguments) {
        Words words;
        for (auto each = arguments.begin() + 1; each != arguments.end(); ++each) {
            if (*each == "--project" || *each == "--") continue;
            if (words.size() < 2 || words[0] != "set") {
                words.push_back(*each);
            } else if (!edit_.value) {
                edit_.value = std::exchange(*each, "VALUE");
            }
        }
    }

    void describe_config() {
        command_->add_option("key", config_words_, "One setting")->type_name("KEY");
        command_->add_flag("--project", edit_.is_for_project,
                           "With set or unset: the checkout's cudac.ini, and not yours");
        add_query_options(*command_, query_);
        action_ = [this] { return run_config(); };
    }

    int run_config() {
        const auto& words = config_words_;
        const auto action = words.empty() ? "" : words[0];
        if (action == "set"     ? words.size() != 3
            : action == "unset" ? words.size() != 2
                                : words.size() > 1 || edit_.is_for_project)
            throw UsageError("write `cudac config [KEY]`, `cudac config set KEY VALUE` or `cudac config unset KEY`");
        if (action != "set" && action != "unset") {
            query_.subject = action;
            return config_command(query_);
        }
        edit_.key = words[1];

        return config_edit_command(edit_);
    }

    void describe_cache() {
        add_choice(*command_, "action", query_.subject, "ACTION",
                   {"dir", "stats", "list", "verify", "trim", "clear", "zero", "flush"}, "What to do")
            ->required();
        add_query_options(*command_, query_);
        action_ = [this] { return cache_command(query_); };
    }

    void describe_resume() {
        add_choice(*command_, "action", query_.subject, "ACTION", {"list", "stop"}, "What to do")->required();
        add_query_options(*command_, query_);
        action_ = [this] { return resume_command(query_); };
    }

    void describe_doctor() {
        add_query_options(*command_, query_);
        action_ = [this] { return doctor_command(query_); };
    }

    void describe_report() {
        command_->add_option("paths", report_.paths, "Reports, or directories of them")->type_name("FILE");
        add_choice(*command_, "--format", report_.format, "F", {"text", "json", "markdown", "html", "sarif", "trace"},
                   "The view");
        command_->add_option("-o", report_.output, "Write it to a file")->type_name("FILE");
        command_->add_flag("--compare", report_.compare, "Given OLD and NEW, list the kernels that got worse");
        command_->add_flag("--fail-on-worse", report_.fail_on_worse, "With --compare: fail if there are any");
        add_gates(*command_, report_.gates.max_registers, report_.gates.fail_on_spill);
        command_->add_flag("--no-annotations", report_.no_annotations, "Under GitHub Actions, print no annotations");
        action_ = [this] { return report_command(report_); };
    }

    void describe_worker() { action_ = worker_command; }

    [[nodiscard]] std::string suggestion(const std::string& word) const {
        Words names;
        for (const auto* command : app_.get_subcommands({})) names.push_back(command->get_name());
        for (const auto* option : command_ != nullptr ? command_->get_options() : std::vector<CLI::Option*>())
            names.push_back(option->get_name());
        for (const auto& option : command_ != nullptr ? flags::option_table() : std::span<const flags::OptionSpec>())
            names.push_back(fmt::format("--{}", option.name));
        const auto meant = closest(word.substr(0, word.find('=')), names);
        return meant.empty() ? "" : fmt::format(" (did you mean {}?)", meant);
    }

    /// Compiler flags, what follows `--`, and --python's optional value, which CLI11 would take from the next word.
    void set_aside_special_words(Words& arguments) {
        if (command_ == nullptr || command_->get_option_no_throw("--flags") == nullptr) return;
        auto& request = run_.build.request;
        const bool is_run = is_one_of(command_->get_name(), {"run", "sweep"});
        const auto own_option = [&](const std::string& word) {
            return word.starts_with('-') && word.size() > 1 ? command_->get_option_no_throw(word) : nullptr;
        };
        Words kept;
        for (std::span<const std::string> rest = arguments; !rest.empty();) {
            if (rest[0] == "--") {
                (is_run ? run_.arguments : after_dashes_).assign(rest.begin() + 1, rest.end());
                break;
            }
            if (take_compiler_flag(rest, request, [&](const std::string& name) { return own_option(name) != nullptr; }))
                continue;
            const auto& word = rest[0];
            const auto* option = own_option(word);
            const std::size_t size = option != nullptr && option->get_expected_max() > 0 && rest.size() > 1 ? 2 : 1;
            if (own_option("--python") != nullptr && (word == "--python" || word.starts_with("--python=")))
                request.python = contains(word, '=') ? word.substr(word.find('=') + 1) : "";
            else
                kept.insert(kept.end(), rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>(size));
            rest = rest.subspan(size);
        }
        arguments = kept;
    }

    void take_sources() {
        auto& sources = run_.build.request.sources;
        sources = command_->remaining();
        for (const auto& word : sources) {
            if (word.size() < 2 || word[0] != '-') continue;
            const auto meant = suggestion(word);
            throw UsageError(
                fmt::format("unknown option {}{}", quoted_text(word),
                            meant.empty() ? "; a long option of the host compiler goes after -Xcompiler" : meant));
        }
        append(sources, after_dashes_);
    }

    CLI::App app_{"cudac builds CUDA code faster than nvcc, with the result that nvcc would have made.", "cudac"};
    CLI::App* command_ = nullptr;
    std::function<int()> action_;
    RunOptions run_;
    InspectOptions inspect_;
    SweepOptions sweep_;
    AnalyzeOptions analyze_;
    ConfigEdit edit_;
    Words config_words_;
    ExecOptions exec_;
    QueryOptions query_;
    ReportOptions report_;
    Words after_dashes_;
};

}  // namespace

int parse_and_run(Words arguments) {
    if (arguments.empty() || arguments[0] == "help") {
        if (!arguments.empty() && !has(arguments, "--help")) arguments.erase(arguments.begin());
        arguments.emplace_back("--help");
    }
    Parser parser(arguments.empty() ? "" : arguments[0]);
    return parser.run(std::move(arguments));
}

std::vector<CommandHelp> describe_commands() {
    std::vector<CommandHelp> commands;
    const Parser overview("");
    for (const auto* listed : overview.app().get_subcommands({})) {
        auto& command = commands.emplace_back(CommandHelp{listed->get_name(), listed->get_description(), {}});
        const auto& text = *std::ranges::find(command_table(), command.name, &CommandText::name);
        command.usage = text.usage;
        command.examples = text.examples;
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
