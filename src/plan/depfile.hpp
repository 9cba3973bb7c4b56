// Depfiles, made as nvcc makes them: from the line markers of the preprocessor's output.
#pragma once

#include <set>

#include "flags/call.hpp"
#include "plan/plan.hpp"

namespace cudac::plan {

/// Gives each source a `dependencies` stage that lists its files, and each depfile a stage that writes it.
/// nvcc lets the last source overwrite a depfile and escapes only spaces; a `complete` one has every source
/// and all of make's escapes.
void plan_depfiles(Plan& plan, const flags::Call& call, bool complete);

/// The work of a `dependencies` stage.
class DependencyList {
  public:
    explicit DependencyList(const Stage& stage) : with_system_(stage.has_argument("-MD")) {}
    void read_line(std::string_view line);
    /// One file a line.
    [[nodiscard]] const std::string& text() const { return text_; }

  private:
    bool with_system_;
    std::set<std::string, std::less<>> seen_;
    std::string text_;
};

/// The work of a `depfile` stage, given its inputs' texts.
std::string depfile_text(const Stage& stage, const Words& lists);

std::string escaped_for_make(std::string_view file);

}  // namespace cudac::plan
