// One nvcc call, what its caller wants of it, and what came of it.
#pragma once

#include <functional>
#include <optional>

#include "cudac/report.hpp"
#include "driver/kernels.hpp"
#include "driver/message_printer.hpp"
#include "flags/call.hpp"
#include "launch/stage_result.hpp"
#include "os/folder_aliases.hpp"

namespace cudac::driver {

enum class Mode : std::uint8_t {
    drop_in,  ///< The call keeps nvcc's meaning throughout, and a fallback writes to cudac's own streams.
    build,    ///< Every path is literal, and the outputs appear all together or not at all.
};

struct Fallback {
    FallbackReason reason = FallbackReason::not_understood;
    std::string detail;
};

struct CallResult {
    /// What the graph says of a stage.
    struct PlannedStage {
        std::string kind;
        std::string source = {};
        std::string arch = {};
        std::vector<std::size_t> after = {};

        static auto fields(auto& self) { return std::tie(self.kind, self.source, self.arch, self.after); }
    };
    /// What is known before anything runs.
    struct Plan {
        std::string warnings;  ///< nvcc's own.
        std::string version;
        std::string host_compiler;
        Words architectures;
        std::vector<PlannedStage> stages;  ///< In nvcc's order.
        Words modes = {};
        std::string mode_note = {};  ///< Why a mode was not applied.

        static auto fields(auto& self) {
            return std::tie(self.warnings, self.version, self.host_compiler, self.architectures, self.stages,
                            self.modes, self.mode_note);
        }
    };

    int exit_code = 0;               ///< nvcc's.
    bool has_invalid_flags = false;  ///< `nvcc --dryrun` rejected the flags.
    Plan plan = {};
    /// One for each planned stage. Only those up to the failure have messages, as with nvcc.
    std::vector<launch::StageResult> stages = {};
    /// Those that joined the graph while it ran. Their messages are among those of the planned ones.
    std::vector<std::pair<PlannedStage, launch::StageResult>> added_stages = {};
    std::vector<Report::Output> outputs = {};
    Words depfiles = {};
    KernelList kernels = {};
    Report::Cache cache = {};
    std::optional<Fallback> fallback = {};
    std::optional<std::string> verified = {};
    Words warnings = {};  ///< cudac's own, such as about a shared cache that the build went on without.
    Words notes = {};
    std::set<std::string> listed_kernels = {};  ///< Under kernels.only, the symbols of all its kernels.
    bool were_messages_printed = false;
};

struct Invocation {
    Mode mode = Mode::drop_in;
    flags::Call call;
    Words destinations = {};  ///< Under Mode::build, where the outputs go.
    Words user_flags = {};    ///< What the user wrote, if that is not the call itself.
    /// Under Mode::drop_in. It is given the stages' messages while the call runs, unless they may be withdrawn.
    MessagePrinter* printer = nullptr;
    bool list_resources = false;
    bool count_spills = true;
    bool plan_only = false;
    bool is_plain_compile = false;  ///< The call is one of a C or C++ compiler, and not of nvcc.
    /// The caller only reads the device code of this -ptx or -fatbin, so it may come from the stages of an object.
    bool only_reads_device_code = false;
    os::FolderAliases folder_aliases = {};
    /// Asked before any output is written. If the answer is no, none is, and the call is not cached as a whole.
    std::function<bool(const KernelList&)> is_wanted = [](const KernelList&) { return true; };
};

/// The inputs with their links resolved, as nvcc puts them in its list.
Words real_inputs(const flags::Call& call);

Report::Output describe_output(const std::string& destination, const cache::StoredFile& file);

}  // namespace cudac::driver
