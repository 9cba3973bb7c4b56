// Prints the tools' messages for `cudac nvcc`, on the streams where nvcc would.
#pragma once

#include "config/values.hpp"
#include "diagnostics/colour.hpp"
#include "diagnostics/messages.hpp"
#include "flags/call.hpp"
#include "os/process.hpp"

namespace cudac::driver {

class MessagePrinter {
  public:
    MessagePrinter(const flags::Call& call, const config::Values& settings, const os::Environment& environment);

    /// `source` is that of the stage that printed them.
    void print(const std::string& source, std::string_view out, std::string_view err);
    /// For the messages of plain nvcc, when it is given a call of which some stages have been printed already.
    void print_remainder(const os::Exit& exit);

    [[nodiscard]] bool has_printed() const { return !out_.empty() || !err_.empty(); }
    /// Only a person gains from messages that may turn out not to be final. A log should hold exactly nvcc's.
    [[nodiscard]] bool wants_unfinished() const { return is_terminal_ && !filter_; }

  private:
    bool is_terminal_;
    diagnostics::Palette palette_;
    std::optional<diagnostics::Collector> filter_;
    std::string out_;
    std::string err_;
};

}  // namespace cudac::driver
