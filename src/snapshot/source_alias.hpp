// Lets sources in one directory share a head of gcc's preprocessor. The tool knows each of them by one made-up file
// name, the alias, and cudac puts the real name in its place in the output.
#pragma once

#include "os/trace.hpp"
#include "plan/stage.hpp"

namespace cudac::snapshot {

class SourceAlias {
  public:
    /// Nothing if the name could reach the output in another form than as plain text.
    static std::optional<SourceAlias> of(const plan::Stage& stage, std::string_view text,
                                         const os::Environment& environment);

    /// The stage's command with the alias, and with the output at `output_path`. It is the same for all these sources.
    [[nodiscard]] plan::Stage shared_command(plan::Stage command) const;
    /// What gcc's driver is given: the real source, and the output at `output_path`.
    static plan::Stage with_fixed_output(plan::Stage command);
    /// Whether the tool looked for a file under the alias, read the source as a header, or wrote a further file.
    [[nodiscard]] bool may_show_in(const os::Trace& trace) const;
    /// Nothing if the tool did not use the alias.
    [[nodiscard]] std::optional<std::string> with_real_name(std::string_view output) const;
    [[nodiscard]] std::string path() const;

    static constexpr std::string_view output_path = "/proc/self/fd/197/output.ii";

  private:
    SourceAlias(std::string source, std::string name) : source_(std::move(source)), name_(std::move(name)) {}

    std::string source_;
    std::string name_;
};

}  // namespace cudac::snapshot
