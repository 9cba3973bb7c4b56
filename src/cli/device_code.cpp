#include "cli/device_code.hpp"

#include <fmt/format.h>

#include "cli/direct_flags.hpp"
#include "inspect/listing.hpp"
#include "inspect/occupancy.hpp"
#include "os/path.hpp"
#include "toolkit/toolkit.hpp"

namespace cudac::cli {
namespace {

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

}  // namespace

/// The host compiler need not run: a fatbin holds all the device code.
BuildOptions options_for_device_code(BuildOptions options, ImageKind kind) {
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
    request.flag_words = without_steps(request.flag_words);
    request.output = private_output(request, "device-code", false);
    options.no_report = options.no_summary = options.only_reads_device_code = true;
    options.lists_kernels = kind == ImageKind::cubin;
    return options;
}

DeviceCode read_device_code(const std::string& name, const std::string& file, ImageKind kind, const Report& report) {
    DeviceCode code{name, std::make_shared<os::MappedFile>(file), {}};
    try {
        code.kernels = inspect::find_kernels(code.file->bytes(), kind);
    } catch (const Failure& error) {
        throw Failure(fmt::format("cannot read {}: {}", quoted_text(name), error.what()));
    }
    add_spills(code.kernels, report);
    return code;
}

ImageKind kind_to_show(const InspectOptions& options) {
    return options.show == "ptx" ? ImageKind::ptx : ImageKind::cubin;
}

unsigned capability_of(std::string_view arch) {
    return static_cast<unsigned>(leading_number(replace_all(arch.substr(arch.find('_') + 1), ".", "")));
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
            {"calls_other_file", figures.calls_other_file},
            {"left_out", figures.left_out}};
}

Words resource_headings() {
    return {"Kernel", "Arch", "Registers", "Shared", "Stack", "Spills", "Occupancy %", "Block size", "Limited by"};
}

Words resource_cells(const report::Json& described) {
    Words cells;
    for (const auto& value : described)
        cells.push_back(value.is_string() ? value.get<std::string>() : value.is_null() ? "?" : value.dump());
    if (described.value("left_out", false)) cells = {cells[0], cells[1], "left out"};
    cells.resize(resource_headings().size());
    return cells;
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

}  // namespace cudac::cli
