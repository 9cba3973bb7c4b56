#include "plan/plan.hpp"

#include <array>

#include "os/path.hpp"
#include "os/shared_directory.hpp"

namespace cudac::plan {
namespace {

constexpr auto kind_names = std::to_array<std::string_view>(
    {"preprocess", "cudafe", "cicc", "ptxas", "fatbinary", "host_compile", "device_link", "archive", "link",
     "placeholder", "embed", "assemble", "dependencies", "depfile", "resources"});

}  // namespace

std::string_view name_of(StageKind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }

std::optional<StageKind> kind_named(std::string_view name) {
    const auto* found = std::find(kind_names.begin(), kind_names.end(), name);
    if (found == kind_names.end()) return std::nullopt;
    return static_cast<StageKind>(found - kind_names.begin());
}

bool is_auxiliary(StageKind kind) { return kind >= StageKind::placeholder && kind != StageKind::assemble; }

bool Stage::has_argument_starting(Names prefixes) const {
    return std::any_of(argv.begin(), argv.end(),
                       [&](const std::string& word) { return starts_with_any(word, prefixes); });
}

bool Stage::is_tuned_to_this_processor() const {
    return has_argument_starting({"-march=native", "-mtune=native", "-mcpu=native"});
}

std::string Stage::argument_after(std::string_view option) const {
    const auto found = std::find(argv.rbegin(), argv.rend(), option);
    return found == argv.rend() || found == argv.rbegin() ? "" : *(found - 1);
}

std::string in_scratch(std::string_view file) {
    return fmt::format("{}/{}", os::SharedDirectory::path_for_children, file);
}

std::string own_module_id(const Stage& cicc) { return path::name(cicc.outputs.back()) + ".module_id"; }

}  // namespace cudac::plan
