#include "passes/ignore_lines.hpp"

#include <deque>

#include "engine/pass.hpp"
#include "passes/disabled_lines.hpp"
#include "passes/line_askers.hpp"
#include "passes/second_key.hpp"
#include "plan/line_marker.hpp"
#include "support/record.hpp"

namespace cudac::passes {
namespace {

constexpr std::string_view ignore_lines_name = "ignore_lines";

class LineBlindHasher {
  public:
    explicit LineBlindHasher(bool counts_every_line) : counts_every_line_(counts_every_line) {}

    void read(std::string_view line) {
        ++line_number_;
        if (disabled_.holds(line)) return;
        if (const auto marker = plan::read_line_marker(line)) {
            line_number_ = marker->line - 1;
            // The file's name and flags stay, since they say whether this is a system header, in which the compiler
            // suppresses some diagnostics.
            if (!marker->file.empty()) next_file_ = line.substr(line.find('"'));
        } else if (!trim(line).empty()) {
            keep(line);
        }
    }

    [[nodiscard]] std::optional<Digest> digest() const {
        return disabled_.is_sure() ? std::optional(hasher_.digest()) : std::nullopt;
    }

  private:
    void keep(std::string_view line) {
        // The stub puts the brace that ends a kernel's wrapper on the line where the kernel ends.
        if (!counts_every_line_ && line.starts_with('{') && ends_with_any(line, {";}", "; }"})) {
            keep(line.substr(0, line.rfind(';') + 1));
            return keep("}");
        }
        if (counts_every_line_) hasher_.add(fmt::to_string(line_number_));
        if (next_file_ != file_) hasher_.add(file_ = next_file_);
        hasher_.update(line);
        hasher_.update("\n");
    }

    bool counts_every_line_;
    os::Hasher hasher_;
    std::uint64_t line_number_ = 0;
    DisabledLines disabled_;
    std::string file_;
    std::string next_file_;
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

bool is_blind_to_lines(const launch::Site& site, const launch::Attempt& attempt, const launch::Draft& draft) {
    // The stub's macros come from this header of the toolkit's, which the key does not look into.
    const auto is_asking_header = [](const auto& file) {
        return file.first.ends_with("crt/host_runtime.h") && mentions_lines(os::MappedFile(file.first).bytes());
    };
    return was_silent(site, attempt, draft) && std::ranges::none_of(draft.dependencies.files, is_asking_header) &&
           !records_lines(site.workspace.path_of(attempt.stage.outputs()[0]));
}

void add_second_key(const launch::Site& site, launch::Attempt& attempt) {
    const auto& stage = attempt.stage;
    if (!site.cache.is_on() || !stage.is(plan::kinds::host_compile) ||
        stage.find(plan::Use::output, plan::Role::assembly) == nullptr)
        return;
    if (stage.traits.safety < plan::FlagSafety::line_blind)
        attempt.note_miss(ignore_lines_name, "the flag " + stage.traits.least_safe_flag);
    else if (std::ranges::any_of(site.graph.stages,
                                 [](const auto& each) { return each.traits.gcc_major > newest_known_gcc; }))
        attempt.note_miss(ignore_lines_name, "this gcc is newer than cudac");
    else if (const auto digest = digest_ignoring_lines(site.workspace.paths_of(stage.inputs())))
        attempt.second_key = {os::Hasher().add(ignore_lines_name).add(*digest).digest(), ignore_lines_name,
                              is_blind_to_lines};
    else
        attempt.note_miss(ignore_lines_name, DisabledLines::doubt);
}

}  // namespace

std::optional<Digest> digest_ignoring_lines(const Words& paths) {
    std::deque<os::MappedFile> files;
    std::vector<std::string_view> texts;
    for (const auto& path : paths) {
        if (!os::is_file(path)) return std::nullopt;
        texts.push_back(files.emplace_back(path).bytes());
    }
    const auto asking = lines_that_ask(texts);
    os::Hasher all;
    all.add(record::encode(asking));
    for (auto rest : texts) {
        LineBlindHasher hasher(!asking);
        while (!rest.empty()) hasher.read(take_line(rest));
        const auto digest = hasher.digest();
        if (!digest) return std::nullopt;
        all.add(*digest);
    }
    return all.digest();
}

extern const engine::Pass ignore_lines{.name = ignore_lines_name, .prepare = add_second_key, .review = note_warning};

}  // namespace cudac::passes
