#include "shortcuts/ignore_lines.hpp"

#include <deque>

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

template <typename Visit>
bool all_places(std::string_view text, std::string_view word, const Visit& holds) {
    for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
        if (!holds(at)) return false;
    }
    return true;
}

/// In a default argument or a member's initialiser, a call that asks for its line gets some other place's.
bool is_in_plain_statement(std::string_view text, std::size_t at) {
    const auto start = text.substr(0, at).find_last_of(";{}");
    if (start == std::string_view::npos || !contains(" \n", text[start + 1])) return false;
    // A brace may also end a list or a lambda within an expression, which then goes on with an operator.
    auto rest = text.substr(start + 1);
    while (!rest.empty() && (contains(" \n", rest[0]) || rest[0] == '#'))
        rest.remove_prefix(rest[0] == '#' ? std::min(rest.find('\n'), rest.size()) : 1);
    if (text[start] == '}' && !is_word_character(rest[0])) return false;
    const auto line = text.substr(0, start).substr(text.rfind('\n', start) + 1);
    const auto is_in_string = std::count(line.begin(), line.end(), '"') % 2 != 0 || rest[0] == '\'';
    return !is_in_string && !contains(text.substr(start, at - start), " = ");
}

/// The static function that has a default argument here; empty if it is anything else, such as a constructor.
std::string_view function_with_default(std::string_view text, std::size_t at) {
    if (!text.substr(0, at).ends_with(" = ")) return {};
    for (int depth = 0; depth >= 0 && at > 0;) {
        const char c = text[--at];
        if (contains(";{}", c)) return {};
        depth += c == ')' ? 1 : c == '(' ? -1 : 0;
    }
    const auto line = text.substr(0, at).substr(text.rfind('\n', at) + 1);
    const auto name = line.substr(line.rfind(' ') + 1);
    const bool is_plain = contains(line, "static ") && !contains_any(line, {"operator", "template"});
    return is_plain && std::all_of(name.begin(), name.end(), is_word_character) ? name : std::string_view();
}

/// The words that make a statement see its own line: the builtin, as in glibc's assert, and functions such as
/// PyTorch's SourceLocation::current, which have it as a default argument. Nothing if some use cannot be followed.
std::optional<Words> find_line_askers(const std::vector<std::string_view>& texts) {
    Words askers{"__builtin_LINE"};
    std::set<const char*> declarations;
    for (std::size_t next = 0; next < askers.size(); ++next) {
        const auto word = askers[next];
        for (const auto text : texts) {
            const auto is_followed = [&](std::size_t at) {
                const auto after = text.substr(std::min(text.find_first_not_of(')', at + word.size()), text.size()));
                const bool is_call = after.starts_with('(') && (at == 0 || !is_word_character(text[at - 1]));
                if (!is_call || declarations.contains(&text[at]) || is_in_plain_statement(text, at)) return true;
                const auto function = next == 0 ? function_with_default(text, at) : std::string_view();
                declarations.insert(function.data());
                add_once(askers, std::string(function));
                return !function.empty();
            };
            if (contains_any(text, {"__builtin_COLUMN", "__builtin_source_location", "__LINE__"}) ||
                !all_places(text, word, is_followed))
                return std::nullopt;
        }
    }
    return askers;
}

class LineBlindHasher {
  public:
    /// With no `askers`, any line may see its number.
    explicit LineBlindHasher(const std::optional<Words>& askers) : askers_(askers) {}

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
        if (starts_raw_string(line) || line.ends_with('\\')) is_safe_ = false;
        // The stub puts the brace that ends a kernel's wrapper on the line where the kernel ends.
        if (line.starts_with('{') && line.ends_with(";}")) {
            keep(line.substr(0, line.size() - 1));
            return keep("}");
        }
        is_asking_ = is_asking_ || !askers_ || std::any_of(askers_->begin(), askers_->end(), [&](const auto& word) {
                         return contains(line, word);
                     });
        if (is_asking_ && line != "}") hasher_.add(fmt::to_string(line_number_));
        if (ends_with_any(trim(line), {";", "; }"})) is_asking_ = false;
        if (next_file_ != file_) hasher_.add(file_ = next_file_);
        hasher_.update(line);
        hasher_.update("\n");
    }

    const std::optional<Words>& askers_;
    bool is_asking_ = false;  ///< Until the end of the statement.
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
    std::deque<os::MappedFile> files;
    std::vector<std::string_view> texts;
    for (const auto& path : paths) {
        if (!os::is_file(path)) return std::nullopt;
        texts.push_back(files.emplace_back(path).bytes());
    }
    const auto askers = find_line_askers(texts);
    os::Hasher all;
    for (auto rest : texts) {
        LineBlindHasher hasher(askers);
        while (!rest.empty()) hasher.read(take_line(rest));
        const auto digest = hasher.digest();
        if (!digest) return std::nullopt;
        all.add(*digest);
    }
    return all.digest();
}

extern const Shortcut ignore_lines{.name = ignore_lines_name, .is_on_by_default = true, .make_hook = make_ignore_lines};

}  // namespace cudac::shortcuts
