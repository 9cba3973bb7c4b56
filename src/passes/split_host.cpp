// The host compile waits for all the device code only because it includes the fatbin, as the lines of one asm block.
// So it compiles to assembly with an empty fatbin, the placeholder. An `embed` stage puts the real lines in, and the
// result is assembled. The compile then runs beside ptxas, and a kernel edit does not change the fatbin that it sees.
//
// Guards: it is only for gcc, and only where the fatbin's size cannot reach the object, as it does through debug data.
// The real fatbin must differ from the placeholder in its data lines alone, and the assembly must hold those once.
#include "engine/pass.hpp"
#include "os/io.hpp"
#include "os/path.hpp"
#include "passes/embedding.hpp"
#include "support/error.hpp"

namespace cudac::passes {
namespace {

using plan::Role;
using plan::Stage;
using plan::Use;

constexpr std::string_view split_host_name = "split_host";
constexpr plan::StageKind placeholder_kind{.name = "placeholder", .is_auxiliary = true};
constexpr plan::StageKind assemble_kind{.name = "assemble"};

/// What a fatbin source says besides its data. The data lines go to `data`, without the quotes of their C string.
std::string frame_of(const std::string& path, const os::Sink& data) {
    std::string frame;
    os::read_lines(path, [&](std::string_view line) {
        if (line.starts_with("\".quad ") && line.ends_with("\\n\"")) {
            data(line.substr(1, line.size() - 4));
        } else {
            frame += contains(line, " fatbinData[") ? line.substr(0, line.find('[')) : line;
        }
    });
    return frame;
}

/// The work of an `embed` stage.
void embed_fatbin(const Stage& stage, const plan::Graph& /*graph*/, const std::string& directory) {
    const auto placeholder = stage.inputs().at(1);
    const auto fatbin = stage.inputs().at(2);
    std::string empty_data;
    const auto frame = frame_of(path::join(directory, placeholder), [&](std::string_view line) { empty_data += line; });
    os::AtomicFile output(path::join(directory, stage.file(Use::output, Role::assembly)));
    const auto write = [&](std::string_view line) {
        output.write(line);
        output.write("\n");
    };
    unsigned replaced = 0;
    bool has_same_frame = true;
    os::read_lines(path::join(directory, stage.file(Use::input, Role::assembly)), [&](std::string_view line) {
        if (line == empty_data) {
            has_same_frame = frame_of(path::join(directory, fatbin), write) == frame;
            ++replaced;
            return;
        }
        // A wrapper around the compiler can add the flags that `can_split` looks for.
        if (starts_with_any(line, {"\t.section\t.debug_", "\t.section\t.gnu.lto_"})) throw NotUnderstood(unasked_data);
        write(line);
    });
    if (replaced != 1 || !has_same_frame) throw NotUnderstood(unexpected_embedding);
    output.commit();
}

bool can_split(const Stage& compile) {
    return compile.is(plan::kinds::host_compile) && compile.find(Use::input, Role::host_code) != nullptr &&
           compile.find(Use::input, Role::fatbin_source) != nullptr && compile.outputs().size() == 1 &&
           !compile.traits.debug_data && compile.traits.safety >= plan::FlagSafety::divisible;
}

/// fatbinary with no images. It writes the file that the stub includes.
Stage placeholder_for(Stage fatbinary) {
    fatbinary.kind = &placeholder_kind;
    std::erase_if(fatbinary.arguments, [](const plan::Argument& each) {
        return starts_with_any(each.prefix + each.value, {"--image", "--create"});
    });
    return fatbinary;
}

Stage assembler_for(Stage compile, const std::string& assembly) {
    compile.kind = &assemble_kind;
    std::erase_if(compile.arguments, [](const plan::Argument& each) { return each.is_implicit; });
    *compile.find(Use::input, Role::host_code) = {assembly, Use::input, Role::assembly};
    for (auto& argument : compile.arguments) {
        if (argument.option == "-x") argument.value = "assembler";
    }
    return compile;
}

/// The stages that take the compile's place. The real fatbin gets another name.
std::vector<Stage> split_compile(Stage compile, Stage& fatbinary) {
    const auto source = compile.file(Use::input, Role::host_code);
    const auto included = compile.file(Use::input, Role::fatbin_source);
    const auto real = "real." + included;
    const auto assembly = source + ".s";
    const auto whole_assembly = source + ".whole.s";

    auto placeholder = placeholder_for(fatbinary);
    fatbinary.find(Use::output, Role::fatbin_source)->value = real;
    Stage embed{
        .kind = &embed_kind,
        .unit = compile.unit,
        .arguments = {implicit_file(assembly, Use::input, Role::assembly), implicit_file(included, Use::input),
                      implicit_file(real, Use::input), implicit_file(whole_assembly, Use::output, Role::assembly)},
        .builtin = embed_fatbin};
    auto assemble = assembler_for(compile, whole_assembly);

    for (auto& argument : compile.arguments) {
        if (argument.is_flag() && argument.value == "-c") argument.value = "-S";
    }
    *compile.find(Use::output, Role::object) = {assembly, Use::output, Role::assembly, "-o"};
    // The assembler may read the project's files, through .incbin, but the compiler proper needs only the toolkit's.
    compile.can_travel = compile.traits.safety >= plan::FlagSafety::line_blind;

    std::vector<Stage> stages{std::move(placeholder), std::move(compile), std::move(embed), std::move(assemble)};
    for (auto& stage : stages) stage.shortcuts.emplace_back(split_host_name);
    return stages;
}

void split_host_compiles(plan::Graph& graph, const engine::Conditions& conditions) {
    if (!conditions.has_cache && conditions.jobs == 1) return;
    std::vector<Stage> stages;
    std::map<std::string, std::size_t> writers;
    const auto writer_of = [&](const Stage& reader, Role role) -> Stage& {
        return stages[writers.at(reader.file(Use::input, role))];
    };
    for (auto& stage : graph.stages) {
        for (const auto& file : stage.outputs()) writers[file] = stages.size();
        if (can_split(stage) && writer_of(stage, Role::host_code).traits.gcc_major > 0 &&
            writer_of(stage, Role::fatbin_source).file(Use::output, Role::fatbin_source) ==
                stage.file(Use::input, Role::fatbin_source)) {
            append(stages, split_compile(stage, writer_of(stage, Role::fatbin_source)));
        } else {
            if (stage.is(plan::kinds::host_compile) && stage.find(Use::input, Role::host_code) != nullptr) {
                const auto reason =
                    writer_of(stage, Role::host_code).traits.gcc_major == 0 ? "the host compiler is not gcc"
                    : stage.traits.safety < plan::FlagSafety::line_blind    ? "the flag " + stage.traits.least_safe_flag
                                                                            : "its stages are not the usual ones";
                // The other two work on what this one has split off.
                for (const auto* name : {"split_host", "ignore_lines", "resume"})
                    stage.missed.push_back({name, reason});
            }
            stages.push_back(std::move(stage));
        }
    }
    graph.stages = std::move(stages);
}

/// gcc's driver sees the same flags twice, and has already warned of them. The assembler's own say "Warning".
engine::Expansion drop_repeated_warnings(const launch::Site& /*site*/, launch::Attempt& attempt, launch::Draft& draft) {
    if (!attempt.stage.is(assemble_kind)) return {};
    std::string kept;
    for (std::string_view rest = draft.result.exit.err; !rest.empty();) {
        const auto line = take_line(rest);
        if (!line.substr(std::min(line.find(':'), line.size())).starts_with(": warning: "))
            kept += fmt::format("{}\n", line);
    }
    draft.result.exit.err = kept;
    return {};
}

}  // namespace

extern const engine::Pass split_host{
    .name = split_host_name, .rewrite = split_host_compiles, .review = drop_repeated_warnings};

}  // namespace cudac::passes
