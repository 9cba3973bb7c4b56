#include "shortcuts/ignore_lines.hpp"

#include "execute/stage_run.hpp"
#include "plan/line_marker.hpp"
#include "shortcuts/shortcut.hpp"

namespace cudac::shortcuts {
namespace {

constexpr std::string_view ignore_lines_name = "ignore_lines";

bool starts_raw_string(std::string_view line) {
    constexpr std::size_t longest_delimiter = 16;
    for (auto at = line.find("R\""); at != std::string_view::npos; at = line.find("R\"", at + 1)) {
        const auto after = line.substr(at + 2, longest_delimiter + 1);
        const auto end = after.find_first_of("( )\\");
        if (end != std::string_view::npos && after[end] == '(') return true;
    }
    return false;
}

/// From glibc 2.38 on, assert calls __builtin_LINE. Only in a default argument or a member's initialiser does that
/// give some other place's line.
bool asks_only_its_own_line(std::string_view line) {
    for (auto at = line.find("__builtin_LINE"); at != std::string_view::npos;
         at = line.find("__builtin_LINE", at + 1)) {
        const auto before = line.substr(0, at);
        const auto call = before.rfind("__assert_fail(");
        if (call == std::string_view::npos || !before.ends_with("__builtin_FILE(), ")) return false;
        if (contains(before.substr(0, call).substr(before.find_last_of(";{}", call) + 1), " = ")) return false;
    }
    return true;
}

class LineBlindHasher {
  public:
    void read(std::string_view line) {
        ++line_number_;
        if (skipped_depth_ > 0) {
            skip(line);
        } else if (line == "#if 0") {
            skipped_depth_ = 1;
        } else if (const auto marker = plan::read_line_marker(line)) {
            line_number_ = marker->line - 1;
            // The file's name and flags stay, since they say whether this is a system header, in which the compiler
            // suppresses some diagnostics.
            if (!marker->file.empty()) next_file_ = line.substr(line.find('"'));
        } else if (!trim(line).empty()) {
            keep(line);
        }
    }

    [[nodiscard]] std::optional<Digest> digest() const {
        return is_safe_ && skipped_depth_ == 0 ? std::optional(hasher_.digest()) : std::nullopt;
    }

  private:
    void skip(std::string_view line) {
        if (line.starts_with("#if")) ++skipped_depth_;
        if (line.starts_with("#endif")) --skipped_depth_;
        if (line.starts_with("#el") || starts_raw_string(line)) is_safe_ = false;
    }

    void keep(std::string_view line) {
        if (contains_any(line, {"__builtin_COLUMN", "__builtin_source_location", "__LINE__"}) ||
            starts_raw_string(line) || line.ends_with('\\')) {
            is_safe_ = false;
        }
        if (contains(line, "__builtin_LINE")) {
            is_safe_ = is_safe_ && asks_only_its_own_line(line);
            hasher_.add(fmt::to_string(line_number_));
        }
        if (next_file_ != file_) hasher_.add(file_ = next_file_);
        hasher_.update(line);
        hasher_.update("\n");
    }

    os::Hasher hasher_;
    std::uint64_t line_number_ = 0;
    unsigned skipped_depth_ = 0;
    std::string file_;
    std::string next_file_;
    bool is_safe_ = true;
};

/// Whether the assembly holds line numbers, or instruments that record them, whatever the flags said.
bool records_lines(const std::string& assembly) {
    bool found = false;
    os::read_lines(assembly, [&](std::string_view line) {
        // gcc marks inline assembly with its line, which the assembler's messages then name.
        found = found || plan::read_line_marker(line) || contains_any(line, {"san_", "__gcov", ".debug_"});
    });
    return found;
}

class IgnoreLines : public execute::StageHook {
  public:
    explicit IgnoreLines(execute::StageRun& run) : run_(run), outputs_(run.stage.outputs()) {}

    std::optional<execute::StageResult> prepare() override {
        auto& workspace = run_.context.workspace;
        const auto digest = digest_ignoring_lines(workspace.paths_of(run_.stage.inputs()));
        if (!digest) return std::nullopt;
        action_ = run_.action_for(os::Hasher().add(ignore_lines_name).add(*digest).digest());
        auto result = run_.find(*action_, workspace, outputs_);
        if (result) run_.note_shortcut(ignore_lines_name);
        return result;
    }

    void store(const execute::StageResult& result) override {
        const bool is_silent = result.exit.out.empty() && result.exit.err.empty();
        if (action_ && is_silent && !records_lines(run_.context.workspace.path_of(outputs_[0])))
            run_.put(*action_, result, outputs_);
    }

  private:
    execute::StageRun& run_;
    Words outputs_;
    std::optional<cache::Action> action_;
};

std::unique_ptr<execute::StageHook> make_ignore_lines(execute::StageRun& run) {
    const auto& stage = run.stage;
    const bool applies = run.context.cache.is_on() && stage.is(plan::kinds::host_compile) &&
                         stage.find(plan::Use::output, plan::Role::assembly) != nullptr &&
                         !stage.has_flag_starting(
                             {"-fsanitize", "-fplugin", "-fopenacc", "-fcontracts", "-fopt-info", "-fvtable-verify"});
    return applies ? std::make_unique<IgnoreLines>(run) : nullptr;
}

}  // namespace

std::optional<Digest> digest_ignoring_lines(const Words& paths) {
    os::Hasher all;
    for (const auto& path : paths) {
        LineBlindHasher hasher;
        os::read_lines(path, [&](std::string_view line) { hasher.read(line); });
        const auto digest = hasher.digest();
        if (!digest) return std::nullopt;
        all.add(*digest);
    }
    return all.digest();
}

extern const Shortcut ignore_lines{.name = ignore_lines_name, .is_on_by_default = true, .make_hook = make_ignore_lines};

}  // namespace cudac::shortcuts
