// One run of one tool, as a plain value.
#pragma once

#include <optional>
#include <tuple>

#include "plan/argument.hpp"
#include "plan/host_flags.hpp"
#include "plan/stage_kind.hpp"

namespace cudac::plan {

/// What a stage's options mean for cudac. They are worked out once, when its command is read.
struct Traits {
    FlagSafety safety = FlagSafety::unknown;  ///< Of a host compiler's least safe flag.
    std::string least_safe_flag = {};
    unsigned gcc_major = 0;         ///< Set for a front end that has been told that the host compiler is this gcc.
    bool debug_data = false;        ///< The output holds line numbers and the working directory.
    bool link_time_code = false;    ///< Code generation is put off to the link, or done in it.
    bool native_tuning = false;     ///< The output depends on this machine's processor.
    bool records_paths = false;     ///< The output holds absolute paths, or a flag rewrites them.
    bool needs_real_paths = false;  ///< It records them in a way that cache.relocate cannot make relative.
    bool relocatable = false;       ///< The device code is compiled for a device link.
};

/// A shortcut that a flag or a guard kept a stage from taking.
struct MissedShortcut {
    std::string name;
    std::string reason;

    bool operator==(const MissedShortcut&) const = default;
    static auto fields(auto& self) { return std::tie(self.name, self.reason); }
};

/// What a stage assumes when it starts before a file exists. Its outputs are held back until that file is there.
struct Guard {
    std::string awaited;
    /// An output that must equal that file, or the stage runs again without guessing. Empty if it need only exist.
    std::string copy = {};
    MissedShortcut failure = {};  ///< What the report then says.
};

/// An output that is complete before the tool ends, and is handed to its readers then.
struct EarlyOutput {
    std::string file;
    bool (*is_complete)(std::string_view content) = nullptr;
    std::string_view shortcut;
};

struct Graph;

struct Stage {
    const StageKind* kind = &kinds::preprocess;
    std::size_t unit = 0;
    std::string arch = {};
    std::string part = {};  ///< Tells apart the stages of one kind and architecture that were added as the graph ran.
    std::string tool = {};
    std::vector<Argument> arguments = {};
    Traits traits = {};
    bool can_travel = false;
    unsigned most_cores = 1;  ///< Its tool has threads, and takes up to this many cores if they are idle.
    /// cudac's seed for a random module id, unless the user gave one. It is part of the key on toolkits without seeds
    /// too.
    std::string seed = {};
    /// The shortcuts that made or changed this stage.
    Words shortcuts = {};
    std::vector<MissedShortcut> missed = {};
    /// Work that cudac does in a tool's place, given the scratch directory.
    void (*builtin)(const Stage&, const Graph&, const std::string& directory) = nullptr;
    std::optional<Guard> guard = {};
    std::optional<EarlyOutput> early_output = {};
    bool may_resume = false;  ///< Its tool may start from a snapshot.
    bool may_guess = true;    ///< Its tool may be given what an earlier build found, such as a module id.

    [[nodiscard]] bool is(const StageKind& other) const { return kind == &other; }
    [[nodiscard]] Words argv() const;

    [[nodiscard]] Words inputs() const;
    /// Without the by-products.
    [[nodiscard]] Words outputs() const;
    [[nodiscard]] Words by_products() const;
    /// The files that the stages which it adds to the graph will write.
    [[nodiscard]] Words promises() const;
    /// The first file with that use and role; null if there is none.
    [[nodiscard]] const Argument* find(Use use, Role role) const;
    Argument* find(Use use, Role role);
    /// That file's name; empty if there is none.
    [[nodiscard]] std::string file(Use use, Role role) const;

    [[nodiscard]] bool has_flag(std::string_view flag) const;
    [[nodiscard]] bool has_flag_starting(Names prefixes) const;
    /// The rest of the first flag that starts so; empty if there is none.
    [[nodiscard]] std::string flag_value(std::string_view prefix) const;
    /// The value after the last such option; empty if there is none.
    [[nodiscard]] std::string option_value(std::string_view option) const;
};

}  // namespace cudac::plan
