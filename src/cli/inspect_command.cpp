// cudac inspect: the kernels of a source, object or library.
#include <fmt/format.h>

#include "builder/generated.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "diagnostics/names.hpp"
#include "driver/destinations.hpp"
#include "flags/options.hpp"
#include "inspect/kernels.hpp"
#include "inspect/listing.hpp"
#include "inspect/occupancy.hpp"
#include "os/io.hpp"
#include "os/path.hpp"
#include "report/json.hpp"
#include "report/views.hpp"
#include "toolkit/toolkit.hpp"

namespace cudac::cli {
namespace {

using inspect::FoundKernel;
using inspect::ImageKind;
using FoundKernels = std::vector<FoundKernel>;

unsigned capability_of(std::string_view arch) {
    return static_cast<unsigned>(leading_number(replace_all(arch.substr(arch.find('_') + 1), ".", "")));
}

/// A cubin does not record spills, but the build that made it does.
void add_spills(FoundKernels& kernels, const Report& report) {
    for (auto& [figures, symbol, image, bounds] : kernels) {
        for (const auto& built : report.kernels) {
            if (built.name != figures.name || capability_of(built.arch) != capability_of(figures.arch)) continue;
            figures.spill_bytes = built.spill_bytes;
            figures.has_unknown_spills = built.has_unknown_spills;
        }
    }
}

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

report::Json describe_resources(const FoundKernel& kernel, const InspectOptions& options) {
    using report::Json;
    const auto& figures = kernel.figures;
    const auto occupancy = inspect::occupancy_of(
        capability_of(figures.arch), {figures.registers, figures.shared_bytes + options.dynamic_shared, kernel.bounds},
        options.block_size);
    return {{"name", figures.name},
            {"arch", figures.arch},
            {"registers", figures.registers},
            {"shared_bytes", figures.shared_bytes},
            {"stack_bytes", figures.stack_bytes},
            {"spill_bytes", figures.has_unknown_spills ? Json() : Json(figures.spill_bytes)},
            {"occupancy_percent", occupancy ? Json(occupancy->percent) : Json()},
            {"block_size", occupancy ? Json(occupancy->block_size) : Json()},
            {"limited_by", occupancy ? occupancy->limit : ""},
            {"symbol", kernel.symbol},
            {"calls_other_file", figures.calls_other_file}};
}

std::string resources_text(const FoundKernels& kernels, const InspectOptions& options) {
    report::Table table{.headings = {"Kernel", "Arch", "Registers", "Shared", "Stack", "Spills", "Occupancy %",
                                     "Block size", "Limited by"},
                        .first_number = 2,
                        .starts_with_kernel = true};
    auto json = report::Json::array();
    Words full_names;
    for (const auto& kernel : kernels) {
        auto& row = table.rows.emplace_back();
        for (const auto& value : json.emplace_back(describe_resources(kernel, options)))
            row.push_back(value.is_string() ? value.get<std::string>() : value.is_null() ? "?" : value.dump());
        row.resize(table.headings.size());
        if (const auto& name = kernel.figures.name; !options.kernel.empty() && diagnostics::short_name(name) != name)
            add_once(full_names, fmt::format("\n{} is {}\n", diagnostics::tag_of(name), report::printable(name)));
    }
    if (options.json) return report::to_text(json);
    return report::as_text(table) + (full_names.size() == 1 ? full_names[0] : "");
}

std::string disassembler_for(const InspectOptions& options, const os::Environment& environment) {
    std::string root;
    try {
        const auto settings = driver::load_settings(options.build.request.settings, environment, false);
        root = path::parent(path::parent(os::real_path(toolkit::find_toolkit(settings, environment).nvcc)));
    } catch (const Error& error) {
        // A finished library can be read with the disassembler alone.
        if (error.code() != ExitCode::no_nvcc) throw;
    }
    return inspect::find_disassembler(root, environment);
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

/// The host compiler need not run: a fatbin holds all the device code.
builder::Built build_device_code(BuildOptions options, ImageKind kind) {
    auto& request = options.request;
    // nvcc makes a PTX file of one architecture only. A fatbin holds the PTX of those for which it is asked.
    auto architectures = split(join(request.architectures, ","), ",; ");
    const auto is_target = [](const flags::Item& item) { return item.is("generate-code"); };
    const bool has_several =
        architectures.size() > 1 || std::ranges::count_if(flags::read_items(request.flag_words), is_target) > 1;
    request.kind = kind == ImageKind::ptx && !has_several ? Kind::ptx : Kind::fatbin;
    for (auto& arch : architectures) {
        if (kind == ImageKind::ptx && has_several && !arch.starts_with("compute_") && !contains(arch, '+'))
            arch += "+PTX";
    }
    request.architectures = architectures;
    Words kept;
    for (const auto& item : flags::read_items(request.flag_words))
        append(kept, item.is("device-c")                 ? Words{"-rdc=true"}
                     : item.has_role(flags::Role::phase) ? Words()
                                                         : item.spelling);
    request.flag_words = kept;
    request.output = private_output(request, "device-code", false);
    options.no_report = options.no_summary = true;
    options.lists_kernels = kind == ImageKind::cubin;
    return build_and_show(options);
}

}  // namespace

int inspect_command(const InspectOptions& options) {
    const auto& request = options.build.request;
    if (request.sources.size() != 1) throw UsageError("inspect takes one source, object or library");
    if (options.json && options.show != "resources") throw UsageError("--json goes only with --show resources");
    const auto& given = request.sources[0];
    const auto kind = options.show == "ptx" ? ImageKind::ptx : ImageKind::cubin;
    const bool is_source = given == "-" || driver::is_source(given);
    if (!is_source && !os::is_file(given)) throw UsageError("no such file: " + quoted_text(given));
    if (!is_source && request.flag_words.size() + request.flags.size() + request.defines.size() > 0)
        throw UsageError(
            fmt::format("{} is built already, so compiler flags cannot change it; --arch chooses what to show",
                        quoted_text(given)));

    const auto built = is_source ? std::optional(build_device_code(options.build, kind)) : std::nullopt;
    if (built && built->report.exit_code != 0) return built->report.exit_code;
    const os::MappedFile file(built ? built->output : given);
    FoundKernels kernels;
    try {
        kernels = inspect::find_kernels(file.bytes(), kind);
    } catch (const Failure& error) {
        throw Failure(fmt::format("cannot read {}: {}", quoted_text(given), error.what()));
    }
    built ? add_spills(kernels, built->report) : keep_architectures(kernels, request.architectures);
    if (kernels.empty())
        throw Failure(fmt::format("{} holds no {} of any kernel{}", quoted_text(given),
                                  kind == ImageKind::ptx ? "PTX" : "machine code",
                                  request.architectures.empty() ? "" : " for that architecture"));
    kernels = choose_kernels(kernels, options);
    auto unlinked = kernels;
    std::erase_if(unlinked, [](const FoundKernel& kernel) { return !kernel.figures.calls_other_file; });
    if (!unlinked.empty())
        os::print(os::Stream::err, fmt::format("cudac: warning: these call into another file, so their figures are "
                                               "final only after the device link:{}\n",
                                               names_of(unlinked)));
    print_result(options.show == "resources" ? resources_text(kernels, options)
                                             : code_text(file.bytes(), kind, kernels, options));
    return 0;
}

}  // namespace cudac::cli
