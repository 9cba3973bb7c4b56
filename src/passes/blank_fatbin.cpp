// Where `split_host` does not apply, the host compile must see the fatbin's real length: debug data holds it, and clang
// has no separate assembler to join the two. It need not see the bytes. So it gets a blank fatbin of that length, and
// the real bytes are then written over the blank ones in the object. The compile has a second key without the text of
// kernel bodies, and is skipped after an edit that changes neither the fatbin's length nor the number of any line.
//
// Guards: the compiler must be gcc, or clang without debug data, which holds checksums of the sources. The object must
// have the blank bytes once, in a section for fatbins, and no link-time code. No result is stored under the second key
// if the compiler printed a message.
#include <charconv>
#include <set>

#include "engine/pass.hpp"
#include "os/io.hpp"
#include "os/path.hpp"
#include "passes/disabled_lines.hpp"
#include "passes/embedding.hpp"
#include "passes/second_key.hpp"
#include "support/elf.hpp"

namespace cudac::passes {
namespace {

using plan::Role;
using plan::Stage;
using plan::Use;

constexpr std::string_view blank_fatbin_name = "blank_fatbin";
constexpr plan::StageKind blank_kind{.name = "blank", .is_cached = false, .is_auxiliary = true};
constexpr std::string_view blank_word = "5555555555555555";
constexpr char blank_byte = 0x55;

/// Calls `visit` with the digits of each 64-bit word in a line of a fatbin source.
template <typename Visit>
void for_each_word(std::string_view line, const Visit& visit) {
    if (!line.starts_with("\".quad 0x")) return;
    for (auto at = line.find("0x"); at != std::string_view::npos; at = line.find("0x", at + 2))
        visit(at + 2, line.substr(at + 2, blank_word.size()));
}

void write_blank_fatbin(const Stage& stage, const plan::Graph& /*graph*/, const std::string& directory) {
    os::AtomicFile output(path::join(directory, stage.outputs().at(0)));
    std::string blank;
    os::read_lines(path::join(directory, stage.inputs().at(0)), [&](std::string_view line) {
        blank = line;
        for_each_word(line,
                      [&](std::size_t at, std::string_view digits) { blank.replace(at, digits.size(), blank_word); });
        output.write(blank += '\n');
    });
    output.commit();
}

std::string bytes_of_fatbin(const std::string& source) {
    constexpr int hexadecimal = 16;
    std::string bytes;
    os::read_lines(source, [&](std::string_view line) {
        for_each_word(line, [&](std::size_t, std::string_view digits) {
            std::uint64_t word = 0;
            const auto* end = std::from_chars(digits.data(), digits.data() + digits.size(), word, hexadecimal).ptr;
            if (end != digits.data() + blank_word.size()) throw NotUnderstood("the fatbin has an unexpected form");
            for (std::size_t i = 0; i < sizeof word; ++i, word >>= 8U) bytes += static_cast<char>(word & 0xFFU);
        });
    });
    return bytes;
}

/// The `embed` stage has debug data if the compile may.
void fill_in_fatbin(const Stage& stage, const plan::Graph& /*graph*/, const std::string& directory) {
    const os::MappedFile file(path::join(directory, stage.inputs().at(0)));
    const auto object = file.bytes();
    const auto bytes = bytes_of_fatbin(path::join(directory, stage.inputs().at(1)));
    const std::string blank(bytes.size(), blank_byte);
    std::set<std::size_t> starts;
    for (const auto& section : elf::sections(object)) {
        // A wrapper around the compiler can add any flag.
        if (starts_with_any(section.name, {".gnu.lto_", ".llvm.lto", ".llvmbc"}) ||
            (contains_any(section.name, {"debug_info", "debug_line"}) && !stage.traits.debug_data))
            throw NotUnderstood(unasked_data);
        if (!contains(section.name, "fatbin") || !contains(section.data, blank)) continue;
        const auto offset = static_cast<std::size_t>(section.data.data() - object.data());
        starts.insert({offset + section.data.find(blank), offset + section.data.rfind(blank)});
    }
    if (starts.size() != 1) throw NotUnderstood(unexpected_embedding);
    const auto start = *starts.begin();
    os::AtomicFile output(path::join(directory, stage.outputs().at(0)));
    for (const auto part : {object.substr(0, start), std::string_view(bytes), object.substr(start + bytes.size())})
        output.write(part);
    output.commit();
}

bool applies_to(const Stage& compile, const Stage& cudafe) {
    const auto gcc = cudafe.traits.gcc_major;
    const bool is_known = gcc > 0 ? gcc <= newest_known_gcc : cudafe.has_flag("--clang") && !compile.traits.debug_data;
    return is_known && compile.outputs().size() == 1 && compile.find(Use::output, Role::object) != nullptr &&
           compile.traits.safety >= plan::FlagSafety::divisible;
}

/// The stages that take the compile's place. The real fatbin gets another name.
std::vector<Stage> compile_with_blank(Stage compile, plan::Argument& fatbin) {
    const auto included = std::exchange(fatbin.value, "real." + fatbin.value);
    auto& object = *compile.find(Use::output, Role::object);
    const auto whole = std::exchange(object.value, compile.file(Use::input, Role::host_code) + ".blank.o");
    Stage blank{
        .kind = &blank_kind,
        .unit = compile.unit,
        .arguments = {plan::implicit_file(fatbin.value, Use::input), plan::implicit_file(included, Use::output)},
        .builtin = write_blank_fatbin};
    Stage fill{
        .kind = &embed_kind,
        .unit = compile.unit,
        .arguments = {plan::implicit_file(object.value, Use::input), plan::implicit_file(fatbin.value, Use::input),
                      plan::implicit_file(whole, Use::output, Role::object)},
        .builtin = fill_in_fatbin};
    fill.traits.debug_data = compile.traits.debug_data;
    std::vector<Stage> stages{std::move(blank), std::move(compile), std::move(fill)};
    for (auto& stage : stages) stage.shortcuts.emplace_back(blank_fatbin_name);
    return stages;
}

void use_blank_fatbins(plan::Graph& graph, const engine::Conditions& conditions) {
    if (!conditions.has_cache) return;
    std::vector<Stage> stages;
    std::map<std::string, std::size_t> writers;
    for (auto& stage : graph.stages) {
        const auto host_code = writers.find(stage.file(Use::input, Role::host_code));
        const auto writer = writers.find(stage.file(Use::input, Role::fatbin_source));
        const bool applies = stage.is(plan::kinds::host_compile) && host_code != writers.end() &&
                             writer != writers.end() && applies_to(stage, stages[host_code->second]);
        auto* fatbin = applies ? stages[writer->second].find(Use::output, Role::fatbin_source) : nullptr;
        if (fatbin != nullptr && fatbin->value == writer->first) {
            append(stages, compile_with_blank(std::move(stage), *fatbin));
            continue;
        }
        for (const auto& file : stage.outputs()) writers[file] = stages.size();
        stages.push_back(std::move(stage));
    }
    graph.stages = std::move(stages);
}

/// What counts of a line that gcc skips. It numbers places in steps that change with lines of 80 and of 128 or more
/// characters, and drops columns from the debug data when it runs out of numbers.
std::size_t width_class(std::string_view line) {
    constexpr std::size_t narrow = 78;
    constexpr std::size_t medium = 82;
    constexpr std::size_t wide = 120;
    if (line.size() <= narrow) return narrow;
    return line.size() >= medium && line.size() < wide ? medium : line.size();
}

void add_key_without_bodies(const launch::Site& site, launch::Attempt& attempt) {
    const auto& stage = attempt.stage;
    if (!stage.is(plan::kinds::host_compile) || !has(stage.shortcuts, blank_fatbin_name)) return;
    os::Hasher all;
    for (const auto& file : site.workspace.paths_of(stage.inputs())) {
        if (!os::is_file(file)) return;
        DisabledLines disabled;
        os::Hasher hasher;
        os::read_lines(file, [&](std::string_view line) {
            if (disabled.holds(line) && !line.starts_with('#'))
                hasher.update(fmt::to_string(width_class(line)));
            else
                hasher.update(line);
            hasher.update("\n");
        });
        if (!disabled.is_sure()) return attempt.note_miss(blank_fatbin_name, DisabledLines::doubt);
        all.add(hasher.digest());
    }
    attempt.second_key = {all.add(blank_fatbin_name).digest(), blank_fatbin_name, was_silent};
}

}  // namespace

extern const engine::Pass blank_fatbin{blank_fatbin_name, use_blank_fatbins, add_key_without_bodies, note_warning};

}  // namespace cudac::passes
