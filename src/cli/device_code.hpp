// What `inspect` and `sweep` have in common: building a source's device code, and reading the kernels in it.
#pragma once

#include "cli/commands.hpp"
#include "inspect/kernels.hpp"
#include "os/io.hpp"
#include "report/json.hpp"

namespace cudac::cli {

using inspect::FoundKernel;
using inspect::ImageKind;
using FoundKernels = std::vector<FoundKernel>;

/// A file with device code, as it was when it was read.
struct DeviceCode {
    std::string name;  ///< As the user gave it.
    std::shared_ptr<const os::MappedFile> file;
    FoundKernels kernels;
};

/// The options that build the source's device code alone, into a private file.
BuildOptions options_for_device_code(BuildOptions options, ImageKind kind);

/// `report` is that of the build which made the file, or an empty one. Throws Failure.
DeviceCode read_device_code(const std::string& name, const std::string& file, ImageKind kind, const Report& report);

ImageKind kind_to_show(const InspectOptions& options);

unsigned capability_of(std::string_view arch);

/// Its first nine fields are the columns of `resource_headings`.
report::Json describe_resources(const FoundKernel& kernel, const InspectOptions& options);
Words resource_headings();
Words resource_cells(const report::Json& described);

/// Throws Failure if there is none.
std::string disassembler_for(const InspectOptions& options, const os::Environment& environment);

}  // namespace cudac::cli
