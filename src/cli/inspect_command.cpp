// cudac inspect: the kernels of a source, object or library.
#include <fmt/format.h>

#include "builder/generated.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "diagnostics/names.hpp"
#include "driver/destinations.hpp"
#include "flags/options.hpp"

#include "inspect/listing.hpp"

#include "os/io.hpp"
#include "os/path.hpp"
#include "report/json.hpp"
#include "report/views.hpp"

#include "cli/device_code.hpp"
#include "cli/kernel_changes.hpp"

namespace cudac::cli {
namespace {

void keep_architectures(FoundKernels& kernels, const Words& lists) {
    const auto wanted = split(join(lists, ","), ",; ");
    std::erase_if(kernels, [&](const FoundKernel& kernel) {
        return !wanted.empty() && std::ranges::none_of(wanted, [&](const std::string& arch) {
            return capability_of(arch) == 0 || capability_of(arch) == capability_of(kernel.figures.arch);
        });
    });
}

std::string names_of(const FoundKernels& kernels) {
    constexpr std::size_t most_shown = 20;
    Words names;
    for (const auto& kernel : kernels) {
        if (names.size() > most_shown) break;
        add_once(names, "\n  " + report::printable(diagnostics::short_name(kernel.figures.name)));
    }
    if (names.size() > most_shown) names.back() = "\n  and more";
    return join(names, "");
}

FoundKernels choose_kernels(const FoundKernels& all, const InspectOptions& options) {
    auto chosen = inspect::matching(all, options.kernel);
    if (chosen.empty() && !all.empty())
        throw Failure(fmt::format("no kernel matches {}. There are:{}", quoted_text(options.kernel), names_of(all)));
    if (options.show != "resources" && !chosen.empty() && chosen.front().figures.name != chosen.back().figures.name)
        throw UsageError(fmt::format("--show {} takes one kernel. Give --kernel part of a name, or its tag:{}",
                                     options.show, names_of(chosen)));
    return chosen;
}

std::string resources_text(const FoundKernels& kernels, const InspectOptions& options) {
    report::Table table{.headings = resource_headings(), .first_number = 2, .starts_with_kernel = true};
    auto json = report::Json::array();
    Words full_names;
    for (const auto& kernel : kernels) {
        table.rows.push_back(resource_cells(json.emplace_back(describe_resources(kernel, options))));
        if (const auto& name = kernel.figures.name; !options.kernel.empty() && diagnostics::short_name(name) != name)
            add_once(full_names, fmt::format("\n{} is {}\n", diagnostics::tag_of(name), report::printable(name)));
    }
    if (options.json) return report::to_text(json);
    return report::as_text(table) + (full_names.size() == 1 ? full_names[0] : "");
}

std::string code_text(std::string_view file, ImageKind kind, const FoundKernels& kernels,
                      const InspectOptions& options) {
    const auto environment = os::Environment::current();
    const auto disassembler = kind == ImageKind::cubin ? disassembler_for(options, environment) : "";
    Words listings;
    std::size_t images = 0;
    inspect::for_each_image(file, kind, [&](const inspect::Image& image) {
        for (const auto& kernel : kernels) {
            if (kernel.image != images) continue;
            listings.push_back(fmt::format(
                "// {} for {}\n{}", report::printable(kernel.figures.name), image.arch,
                kind == ImageKind::ptx ? inspect::ptx_listing(image.bytes, kernel.symbol)
                                       : inspect::sass_listing(image.bytes, kernel.symbol, disassembler, environment)));
        }
        ++images;
    });
    return join(listings, "\n");
}

bool is_to_build(const std::string& given) { return given == "-" || driver::is_source(given); }

void check_inspect_options(const InspectOptions& options) {
    const auto& request = options.build.request;
    if (request.sources.size() != (options.diff ? 2 : 1))
        throw UsageError(options.diff ? "--diff takes two files, OLD and NEW"
                                      : "inspect takes one source, object or library");
    if (options.json && (options.show != "resources" || options.build.watch))
        throw UsageError("--json goes only with --show resources, and not with --watch");
    if (options.build.watch && (options.diff || !is_to_build(request.sources[0])))
        throw UsageError("--watch takes one source, and shows what each save changes");
    for (const auto& given : request.sources) {
        if (!is_to_build(given) && !os::is_file(given)) throw UsageError("no such file: " + quoted_text(given));
    }
    if (std::ranges::none_of(request.sources, is_to_build) &&
        request.flag_words.size() + request.flags.size() + request.defines.size() > 0)
        throw UsageError(
            fmt::format("{} is built already, so compiler flags cannot change it; --arch chooses what to show",
                        quoted_text(request.sources[0])));
}

/// The exit code of its build, if that fails.
std::variant<DeviceCode, int> load_device_code(const std::string& given, const InspectOptions& options) {
    const auto kind = kind_to_show(options);
    auto build = options.build;
    build.request.sources = {given};
    if (is_to_build(given)) {
        const auto built = build_and_show(options_for_device_code(build, kind));
        if (built.report.exit_code != 0) return built.report.exit_code;
        return read_device_code(given, built.output, kind, built.report);
    }
    auto code = read_device_code(given, given, kind, {});
    keep_architectures(code.kernels, build.request.architectures);
    return code;
}

void require_kernels(const DeviceCode& code, const InspectOptions& options) {
    if (!code.kernels.empty()) return;
    throw Failure(fmt::format("{} holds no {} of any kernel{}", quoted_text(code.name),
                              kind_to_show(options) == ImageKind::ptx ? "PTX" : "machine code",
                              options.build.request.architectures.empty() ? "" : " for that architecture"));
}

void show_kernels(const DeviceCode& code, const InspectOptions& options) {
    require_kernels(code, options);
    const auto kernels = choose_kernels(code.kernels, options);
    auto unlinked = kernels;
    std::erase_if(unlinked, [](const FoundKernel& kernel) { return !kernel.figures.calls_other_file; });
    if (!unlinked.empty())
        print_warning("these call into another file, so their figures are final only after the device link:" +
                      names_of(unlinked));
    print_result(options.show == "resources" ? resources_text(kernels, options)
                                             : code_text(code.file->bytes(), kind_to_show(options), kernels, options));
}

void show_changes(DeviceCode before, DeviceCode after, const InspectOptions& options) {
    auto all = before.kernels;
    append(all, after.kernels);
    auto choosing = options;
    choosing.show = "resources";
    std::set<std::string> chosen;
    for (const auto& kernel : choose_kernels(all, choosing)) chosen.insert(kernel.figures.name);
    for (auto* code : {&before, &after})
        std::erase_if(code->kernels, [&](const FoundKernel& kernel) { return !chosen.contains(kernel.figures.name); });
    print_result(describe_kernel_changes(before, after, options));
}

int watch_kernels(const InspectOptions& options) {
    std::optional<DeviceCode> last;
    auto build = options_for_device_code(options.build, kind_to_show(options));
    build.says_kernel_changes = false;
    return watch(build, [&](const builder::Built& built) {
        auto now = read_device_code(build.request.sources[0], built.output, kind_to_show(options), built.report);
        try {
            if (last)
                show_changes(*last, now, options);
            else if (options.show == "resources" || !options.kernel.empty())
                show_kernels(now, options);
        } catch (const Failure& error) {
            // The next save may bring the kernel back.
            os::print(os::Stream::err, fmt::format("cudac: {}\n", error.what()));
        }
        last = std::move(now);
    });
}

}  // namespace

int inspect_command(const InspectOptions& options) {
    check_inspect_options(options);
    if (options.build.watch) return watch_kernels(options);
    std::vector<DeviceCode> files;
    for (const auto& given : options.build.request.sources) {
        auto loaded = load_device_code(given, options);
        if (const auto* code = std::get_if<int>(&loaded)) return *code;
        files.push_back(std::get<DeviceCode>(std::move(loaded)));
    }
    for (const auto& file : files) {
        // An edit may take the last kernel out of a source or an object.
        const bool may_be_empty = is_to_build(file.name) || starts_with_any(file.file->bytes(), {"\177ELF", "!<arch>"});
        if (!may_be_empty || (files.front().kernels.empty() && files.back().kernels.empty()))
            require_kernels(file, options);
    }
    options.diff ? show_changes(files[0], files[1], options) : show_kernels(files[0], options);
    return 0;
}

}  // namespace cudac::cli
