// One nvcc call as plain values. The dry run, the cache, the scheduler and the report all read this one graph.
#pragma once

#include <map>
#include <set>

#include "os/folder_aliases.hpp"
#include "plan/stage.hpp"
#include "toolkit/queries.hpp"

namespace cudac::plan {

/// The stages from one source to its object. Unit 0 has no source, and holds the stages that join the others.
struct Unit {
    std::string source;
    bool is_movable = false;  ///< Its results hold no trace of the working directory.
};

/// A file in the scratch directory that the user asked for, and where it goes once all has gone well.
struct Deliverable {
    std::string file;
    std::string destination;
    bool is_depfile = false;
};

/// From a path or its start to another spelling of it.
using Respellings = std::map<std::string, std::string>;

struct Graph {
    /// In nvcc's order, so each comes after those whose files it reads. Each file is written by one stage.
    std::vector<Stage> stages;
    std::vector<Unit> units{1};
    std::vector<Deliverable> deliverables;
    /// From each path that the call gave to the relative or stable one that the stages get.
    Respellings moved_paths;
    /// Under cache.base_dir, from the start of a header's name to the start that nvcc would have given it.
    Respellings header_respellings;
    os::FolderAliases folder_aliases;
    bool has_sharing_settings = false;  ///< cache.base_dir covers it, and cache.relocate too if it needs that.
    bool is_relocated = false;          ///< Under cache.relocate, its debug data holds relative paths.
    /// What tells two objects of one source apart: the deliverables' destinations, spelled the same in every checkout
    /// under cache.base_dir, and the preprocessor's flags.
    std::string output_paths;
    std::set<std::string> strays;                  ///< Files that a stage may leave, which nvcc would remove.
    std::map<std::string, std::string> variables;  ///< What nvcc adds to its tools' environment.
    std::string warnings;                          ///< nvcc's own.
    toolkit::Version version;
    std::string host_compiler;
    std::string temporary_directory;  ///< Where the tools would keep their own files without cudac.
    Words architectures;
    Words modes;  ///< Those that shape its outputs, by their names in the report.

    /// Where the stages find a program; empty if nowhere.
    [[nodiscard]] std::string find_program(const std::string& name) const;
};

/// Which stages read whose files.
struct Edges {
    /// Throws NotUnderstood if no earlier stage writes an input.
    explicit Edges(const Graph& graph);

    std::vector<std::vector<std::size_t>> writers;      ///< By stage: the stages that write its inputs.
    std::vector<std::vector<std::size_t>> readers;      ///< By stage: the stages that read its outputs.
    std::vector<std::vector<std::size_t>> unit_stages;  ///< By unit.
    std::vector<Words> unit_products;                   ///< By unit: the files that are needed after it has finished.
};

}  // namespace cudac::plan
