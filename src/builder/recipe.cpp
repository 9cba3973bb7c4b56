#include "builder/recipe.hpp"

#include "builder/generated.hpp"
#include "builder/linking.hpp"
#include "builder/outputs.hpp"
#include "diagnostics/messages.hpp"
#include "driver/destinations.hpp"
#include "flags/architectures.hpp"
#include "flags/learnt_options.hpp"
#include "os/path.hpp"
#include "plan/depfile.hpp"
#include "support/shell.hpp"
#include "toolkit/gpu.hpp"

namespace cudac::builder {
namespace {

constexpr std::size_t most_sources = 10'000;
constexpr std::size_t most_flags = 100'000;
constexpr std::size_t largest_standard_input = 64U << 20U;

void add_words(flags::Groups& groups, const Words& words, flags::Shell shell = flags::Shell::posix) {
    flags::add_flags(groups, flags::sort_flags(words, shell));
}

Words pieces_of(const Words& lists, std::string_view separators) {
    return split(join(lists, separators.substr(0, 1)), separators);
}

void check_request(const Request& request, const command::Platform& platform) {
    if (request.sources.empty()) throw UsageError("no source is given");
    if (request.sources.size() > most_sources)
        throw UsageError(fmt::format("more sources than the limit of {}", most_sources));
    if (&platform != &command::find_platform("") && !request.dry_run)
        throw UsageError(fmt::format("--platform {} is not this machine's, and needs --dry-run", platform.name));
    if ((request.module || request.python) && request.kind != Kind::shared)
        throw UsageError("--module and --python make a shared library, and take no other --kind");
    if (std::count(request.sources.begin(), request.sources.end(), "-") > 1)
        throw UsageError("standard input can be a source only once");
}

std::string hint_for_missing(const std::string& source, const Request& request) {
    // To nvcc, --lib asks for an archive, and takes no value.
    if (!has_any_of(source, "./") &&
        (!request.libraries.empty() || has(request.flag_words, "--lib") || has(request.flag_words, "-lib"))) {
        auto libraries = request.libraries;
        std::ranges::copy_if(request.sources, std::back_inserter(libraries),
                             [](const auto& each) { return !has_any_of(each, "./") && each != "-"; });
        return fmt::format(". To link libraries, write --libs {}", join(libraries, ","));
    }
    const auto meant = closest(path::name(source), os::list_directory(path::parent(source)));
    return meant.empty() ? ""
                         : fmt::format(" (did you mean {}{}?)",
                                       source.substr(0, source.size() - path::name(source).size()), meant);
}

void require_sources(const Request& request) {
    for (const auto& source : request.dry_run ? Words() : request.sources) {
        const auto type = os::status(source).type;
        if (source == "-" || type == os::FileType::regular) continue;
        if (type != os::FileType::missing)
            throw UsageError("this source is not a regular file: " + quoted_text(source));
        throw UsageError(fmt::format("no such source: {}{}", quoted_text(source), hint_for_missing(source, request)));
    }
}

flags::Groups gather_flags(const Request& request, const config::Settings& settings, const command::Platform& platform,
                           Words& inputs, const std::function<std::string()>& nvccs_help) {
    auto groups = flags::sort_flags(flags::cut_setting(settings.nvcc_flags), platform.shell);
    if (settings.nvcc_fastmath) add_words(groups, {"-use_fast_math"});
    if (const auto& compiler = settings.nvcc_compiler_bindir;
        !compiler.empty() && flags::find_item(groups.nvcc, "compiler-bindir") == nullptr) {
        add_words(groups, {"--compiler-bindir", compiler});
    }
    auto words = flag_words_of(request, platform);
    for (const auto& define : request.defines) append(words, {"-D", define});
    if (words.size() > most_flags) throw UsageError(fmt::format("more flags than the limit of {}", most_flags));
    const auto learnt = flags::take_learnt_options(words, nvccs_help);
    add_words(groups, words, platform.shell);
    append(groups.nvcc, learnt);
    if (platform.has_gnu_tools && !groups.unknown.empty()) flags::refuse_unknown_flag(groups.unknown[0]);
    for (const auto& word : std::exchange(groups.stray, {})) {
        if (!platform.has_gnu_tools && word.starts_with('/')) {
            groups.host.push_back(word);
        } else if (ends_with_any(lower(word), {platform.object_suffix, platform.static_suffix}) ||
                   toolkit::is_shared_library(word)) {
            inputs.push_back(word);
        } else {
            flags::refuse_stray_word(word);
        }
    }
    return groups;
}

void choose_architecture(Preparation& preparation, const Request& request, driver::Session& session, GpuProbe& gpus,
                         Report& report) {
    auto& groups = preparation.recipe.flags;
    auto names = pieces_of(request.architectures, ",; ");
    if (!names.empty() && names != Words{"native"})
        flags::add_flags(groups, {.nvcc = flags::architecture_options(names)});
    if (names.empty() && flags::has_role(preparation.indirect_flags, flags::Role::architecture)) return;
    const auto* chosen = flags::find_item(groups.nvcc, "gpu-architecture");
    const bool wants_native = names == Words{"native"} || (chosen != nullptr && chosen->value == "native");
    if (!preparation.toolkit || (!wants_native && flags::has_role(groups.nvcc, flags::Role::architecture))) {
        if (wants_native) add_words(groups, {"-arch=native"});
        return;
    }
    std::erase_if(groups.nvcc, [](const flags::Item& item) { return item.has_role(flags::Role::architecture); });
    const auto choice = toolkit::choose_gpu(session.settings, gpus.driver());
    report.architecture_reason = choice.gpu ? choice.reason : choice.reason + "; using nvcc's default, with PTX";
    if (choice.gpu) {
        launch::ToolQuery query(session.context);
        add_words(groups, {"-arch=" + toolkit::architecture_for(
                                          *choice.gpu, toolkit::supported_architectures(preparation.toolkit->nvcc,
                                                                                        query.as_function()))});
        if (session.settings.print_active_device)
            report.diagnostics.push_back(diagnostics::own_message("note", "building for " + choice.reason));
    } else if (choice.was_asked_for || wants_native) {
        report.diagnostics.push_back(diagnostics::own_message("warning", report.architecture_reason));
    }
}

/// Returns the suffix of an extension module.
std::string add_python(Preparation& preparation, const Request& request, driver::Session& session) {
    auto& recipe = preparation.recipe;
    launch::ToolQuery query(session.context);
    const auto python =
        toolkit::describe_python(request.python->empty() ? "python3" : *request.python, query.as_function());
    recipe.python = true;
    append(recipe.include_dirs, python.include_dirs);
    add_once(recipe.linkage.library_dirs, python.library_dir);
    if (python.has_numpy) add_words(recipe.flags, {"-DNPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION"});
    if (preparation.platform->links_against_python) recipe.linkage.libraries.push_back(python.library);
    if (!preparation.toolkit) return std::string(preparation.platform->python_suffix);
    if (!os::is_file(python.include_dirs[0] + "/Python.h")) {
        throw UsageError(fmt::format(
            "--python: there is no Python.h in {}; install the interpreter's development package (python3-dev)",
            python.include_dirs[0]));
    }
    return python.suffix;
}

void gather_linkage(command::Recipe& recipe, const Request& request, const config::Settings& settings) {
    recipe.include_dirs = request.include_dirs;
    add_once(recipe.include_dirs, settings.pthreads_inc_dir);
    auto& linkage = recipe.linkage;
    linkage = {std::exchange(recipe.flags.libraries, {}), {}, request.run_paths};
    std::erase_if(recipe.flags.nvcc, [&](const flags::Item& item) {
        if (item.is("library-path")) add_once(linkage.library_dirs, item.value);
        return item.is("library-path");
    });
    for (const auto& directory : request.library_dirs) add_once(linkage.library_dirs, directory);
    add_once(linkage.library_dirs, settings.pthreads_lib_dir);
    for (const auto& library : pieces_of(request.libraries, ", "))
        linkage.libraries.push_back(library == "cublas" ? settings.cublas_lib : library);
    add_once(linkage.libraries, settings.pthreads_lib);
}

bool chooses_optimisation(const flags::Items& items) {
    return std::any_of(items.begin(), items.end(), [](const flags::Item& item) {
        return item.is("optimize") || item.is("debug") || item.is("device-debug");
    });
}

void settle_depfile(Preparation& preparation, const Request& request) {
    auto& groups = preparation.recipe.flags;
    const auto is_given = [&](std::string_view option) { return flags::find_item(groups.nvcc, option) != nullptr; };
    const bool by_flag =
        is_given("generate-dependencies-with-compile") || is_given("generate-nonsystem-dependencies-with-compile");
    if (!by_flag && request.depfile.empty()) return;
    if (!by_flag) add_words(groups, {"-MD", "-MP"});
    if (!request.depfile.empty()) add_words(groups, {"-MF", request.depfile});
    const auto& outputs = preparation.destinations;
    if (!is_given("dependency-output")) {
        if (outputs.size() > 1) return;
        add_words(groups, {"-MF", outputs[0].substr(0, outputs[0].size() - path::extension(outputs[0]).size()) + ".d"});
    }
    Words targets;
    for (const auto& output : outputs) targets.push_back(plan::escaped_for_make(output));
    if (!is_given("dependency-target-name")) add_words(groups, {"-MT", join(targets, " ")});
}

void settle_sources(Preparation& preparation, const Request& request, const driver::Session& session) {
    auto& recipe = preparation.recipe;
    for (auto& input : recipe.inputs) {
        if (input != "-") continue;
        input = generated_source("stdin.cu", os::read_standard_input(largest_standard_input), session.environment);
        append(recipe.flags.host, preparation.platform->has_gnu_tools ? Words{"-iquote", "."} : Words{"/I."});
    }
    if (request.unity) recipe.inputs = join_sources(recipe.inputs, "unity", session.environment);
}

toolkit::Toolkit settle_toolkit(const command::Platform& platform, driver::Session& session) {
    auto found = toolkit::find_toolkit(session.settings, session.environment);
    session.note_call_of(found.nvcc);
    if (!platform.has_gnu_tools) return found;
    launch::ToolQuery query(session.context);
    return toolkit::seen_through_wrapper(std::move(found), query.as_function());
}

}  // namespace

Words flag_words_of(const Request& request, const command::Platform& platform) {
    Words words;
    for (const auto& text : request.flags)
        append(words,
               shell::split(platform.shell == flags::Shell::cmd ? shell::with_path_backslashes_kept(text) : text));
    append(words, request.flag_words);
    return words;
}

void prepare(Preparation& preparation, const Request& request, driver::Session& session, GpuProbe& gpus,
             Report& report) {
    const auto& settings = session.settings;
    const auto& platform = command::find_platform(request.platform);
    auto& recipe = preparation.recipe;
    preparation.platform = &platform;
    check_request(request, platform);
    preparation.name = name_of_output(request);
    if (!request.python)
        preparation.destinations = destinations_of(request, command::suffix_of(request.kind, platform), settings);

    require_sources(request);
    toolkit::require_cuda_enabled(settings);
    recipe = {.kind = request.kind,
              .inputs = request.sources,
              .hide_symbols = request.hide_symbols,
              .drop_optimisation = settings.cmodule_remove_gxx_opt};
    recipe.flags = gather_flags(request, settings, platform, recipe.inputs, [&] {
        if (&platform != &command::find_platform("")) return std::string();
        return launch::ToolQuery(session.context)
            .ask({{toolkit::find_toolkit(settings, session.environment).nvcc, "--help"}})
            .exit.out;
    });
    preparation.indirect_flags = flags::make_call("", recipe.flags.nvcc, session.environment).indirect;
    recipe.add_default_optimisation = !chooses_optimisation(preparation.indirect_flags);
    gather_linkage(recipe, request, settings);
    if (&platform == &command::find_platform("")) {
        preparation.toolkit = settle_toolkit(platform, session);
        report.toolkit.nvcc = recipe.nvcc = preparation.toolkit->nvcc;
    } else if (const auto& root = settings.cuda_root; !root.empty() && root != "AUTO") {
        add_once(recipe.linkage.run_paths, root + "/lib");
    }
    if (request.python)
        preparation.destinations = destinations_of(request, add_python(preparation, request, session), settings);
    if (preparation.destinations.size() == 1) recipe.output = preparation.destinations[0];
    choose_architecture(preparation, request, session, gpus, report);
    settle_sources(preparation, request, session);
    settle_depfile(preparation, request);
    if (preparation.toolkit && command::links(request.kind)) settle_link(preparation, session);
}

}  // namespace cudac::builder
