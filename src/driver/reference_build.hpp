// A build by plain nvcc that can be compared with cudac's byte for byte. Two runs of nvcc differ in their temporary
// names and random module ids, so nvcc is told to use cudac's, through its own options.
#pragma once

#include "driver/invocation.hpp"
#include "launch/workspace.hpp"
#include "plan/graph.hpp"

namespace cudac::driver {

struct ReferenceRecipe {
    Words argv;
    bool holds_all_flags = false;  ///< The command line has those of the options files and NVCC_* variables too.
    std::string obstacle = {};     ///< Why nvcc cannot be run at all.
    std::string excuse = {};       ///< Why the results may differ although both are right.
};

/// `seeds` are those of the random module ids in cudac's result.
ReferenceRecipe plan_reference_build(const Invocation& invocation, const plan::Graph& graph,
                                     const std::set<std::string>& seeds);

class ReferenceBuild {
  public:
    /// nvcc writes to the real destinations. Whatever stood there is moved aside first, and is back when this returns.
    ReferenceBuild(const ReferenceRecipe& recipe, const plan::Graph& graph, const os::Environment& environment);

    [[nodiscard]] const os::Exit& exit() const { return exit_; }
    /// Where the file is now that nvcc wrote to this destination.
    [[nodiscard]] std::string path_of_output(const std::string& destination) const;
    [[nodiscard]] std::string path_of_intermediate(const std::string& file) const { return workspace_.path_of(file); }

  private:
    launch::Workspace workspace_;
    os::Exit exit_;
};

}  // namespace cudac::driver
