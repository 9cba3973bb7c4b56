// A build as plain values. The cache, the scheduler and the report all read this one plan.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "support/text.hpp"
#include "toolkit/queries.hpp"

namespace cudac::plan {

enum class StageKind : std::uint8_t {
    preprocess,
    cudafe,
    cicc,
    ptxas,
    fatbinary,
    host_compile,
    device_link,
    archive,
    link,
    // The parts of a split host compile. See split_host.hpp.
    placeholder,
    embed,
    assemble,
    // Work that cudac does itself.
    dependencies,
    depfile,
    resources,
};

std::string_view name_of(StageKind kind);
/// Nothing for a call that went to nvcc whole.
std::optional<StageKind> kind_named(std::string_view name);
/// Whether a stage of this kind only serves others, and is too slight to count as compiling.
bool is_auxiliary(StageKind kind);

/// Files are named within the scratch directory, and each is written by one stage.
struct Stage {
    StageKind kind = StageKind::preprocess;
    std::size_t unit = 0;
    std::string arch;
    Words argv;
    Words inputs;
    Words outputs;
    Words by_products;  ///< Written, and read by nothing.
    std::string salt;   ///< Keeps apart results that must differ although their commands do not.

    bool makes_module_id = false;  ///< And with no seed of the user's.
    std::string module_id;         ///< cicc: the input that it can also work out for itself.
    std::string stub;              ///< cicc: the output that is complete when its front end is.
    bool has_checkpoint = false;   ///< cicc: its front end's IR decides the rest.
    bool ignores_lines = false;    ///< host_compile: no flag lets line numbers reach the output.

    [[nodiscard]] bool has_argument(std::string_view word) const { return has(argv, word); }
    [[nodiscard]] bool has_argument_starting(Names prefixes) const;
    [[nodiscard]] bool is_tuned_to_this_processor() const;
    /// Empty if there is none.
    [[nodiscard]] std::string argument_after(std::string_view option) const;
};

/// The stages from one source to its object. Unit 0 has no source, and holds the stages that join the others.
struct Unit {
    std::string source;
    bool is_movable = false;  ///< Its results hold no trace of the working directory.
};

struct Deliverable {
    std::string file;
    std::string destination;
    bool is_depfile = false;
};

/// From the start of a name under cache.base_dir to the start that nvcc would have given it.
using Respellings = std::map<std::string, std::string>;

struct Plan {
    std::vector<Stage> stages;  ///< In nvcc's order, so each comes after those that it reads from.
    std::vector<Unit> units{1};
    std::vector<Deliverable> deliverables;
    Respellings respellings;
    std::string output_paths;      ///< The same in every checkout under cache.base_dir.
    std::set<std::string> strays;  ///< Files that a stage may leave, which nvcc would remove.
    std::map<std::string, std::string> variables;
    std::string warnings;  ///< nvcc's own.
    toolkit::Version version;
    std::string host_compiler;
    Words architectures;
};

/// The path by which stages reach a file of the scratch directory.
std::string in_scratch(std::string_view file);
constexpr std::string_view temporary_folder = "tmp";
constexpr std::string_view output_folder = "out";

/// Where cicc leaves the module id that it used.
std::string own_module_id(const Stage& cicc);

}  // namespace cudac::plan
