#include "plan/split_host.hpp"

#include "support/error.hpp"

namespace cudac::plan {
namespace {

void replace_word(Words& argv, const std::string& from, const std::string& to) {
    std::replace(argv.begin(), argv.end(), from, to);
}

bool is_gcc(const Stage& cudafe) {
    return cudafe.has_argument_starting({"--gnu_version="}) &&
           !cudafe.has_argument_starting({"--clang", "--icc", "--icx", "--pg", "--xlc", "--nvc", "--arm"});
}

bool can_split(const Stage& compile) {
    return compile.kind == StageKind::host_compile && compile.inputs.size() == 3 && compile.outputs.size() == 1 &&
           !compile.has_argument_starting({"-g", "-flto", "-frecord", "-fverbose-asm", "-fsyntax-only", "-S"});
}

void add_split(std::vector<Stage>& stages, Stage compile, std::size_t fatbinary_index) {
    const auto source = compile.inputs[0];
    const auto included = compile.inputs[2];
    const auto real = "real." + included;
    const auto assembly = source + ".s";
    const auto whole_assembly = source + ".whole.s";

    auto& fatbinary = stages[fatbinary_index];
    Stage placeholder{
        .kind = StageKind::placeholder, .unit = compile.unit, .argv = fatbinary.argv, .outputs = {included}};
    std::erase_if(placeholder.argv, [](const std::string& word) {
        return starts_with_any(word, {"--image", "--create"});
    });
    replace_word(fatbinary.argv, "--embedded-fatbin=" + in_scratch(included), "--embedded-fatbin=" + in_scratch(real));
    replace_word(fatbinary.outputs, included, real);

    const Stage embed{.kind = StageKind::embed,
                      .unit = compile.unit,
                      .argv = {"embed"},
                      .inputs = {assembly, included, real},
                      .outputs = {whole_assembly}};

    Stage assemble = compile;
    assemble.kind = StageKind::assemble;
    assemble.inputs = {whole_assembly};
    replace_word(assemble.argv, in_scratch(source), in_scratch(whole_assembly));
    replace_word(assemble.argv, "c++", "assembler");

    replace_word(compile.argv, "-c", "-S");
    replace_word(compile.argv, in_scratch(compile.outputs[0]), in_scratch(assembly));
    compile.outputs = {assembly};
    compile.ignores_lines = !compile.has_argument_starting(
        {"-fsanitize", "-fplugin", "-fopenacc", "-fcontracts", "-fopt-info", "-fvtable-verify"});
    append(stages, {placeholder, compile, embed, assemble});
}

/// What a fatbin file says besides its data. Data lines go to `data`, without the quotes of their C string.
std::string frame_of(const std::string& file, const LineSource& read, const LineSink& data) {
    std::string frame;
    read(file, [&](std::string_view line) {
        if (line.starts_with("\".quad ") && line.ends_with("\\n\"")) {
            data(line.substr(1, line.size() - 4));
        } else {
            frame += contains(line, " fatbinData[") ? line.substr(0, line.find('[')) : line;
        }
    });
    return frame;
}

}  // namespace

void split_host_compiles(Plan& plan) {
    std::vector<Stage> stages;
    std::map<std::string, std::size_t> writers;
    for (auto& stage : plan.stages) {
        if (can_split(stage) && is_gcc(stages[writers.at(stage.inputs[0])]) &&
            stages[writers.at(stage.inputs[2])].kind == StageKind::fatbinary) {
            const auto fatbinary = writers.at(stage.inputs[2]);
            add_split(stages, std::move(stage), fatbinary);
        } else {
            stages.push_back(std::move(stage));
        }
        for (const auto& file : stages.back().outputs) writers[file] = stages.size() - 1;
    }
    plan.stages = std::move(stages);
}

void embed_fatbin(const Stage& stage, const LineSource& read, const LineSink& write) {
    std::string marker;
    const auto expected_frame = frame_of(stage.inputs[1], read, [&](std::string_view line) { marker += line; });
    unsigned replaced = 0;
    bool matches = true;
    read(stage.inputs[0], [&](std::string_view line) {
        if (line == marker) {
            matches = frame_of(stage.inputs[2], read, write) == expected_frame;
            ++replaced;
            return;
        }
        // A wrapper around the compiler can add the flags that `can_split` looks for.
        if (starts_with_any(line, {"\t.section\t.debug_", "\t.section\t.gnu.lto_"})) {
            throw NotUnderstood("the host compiler writes debug or link-time data that no flag asked for");
        }
        write(line);
    });
    if (replaced != 1 || !matches) throw NotUnderstood("the fatbin is not embedded in the expected way");
}

}  // namespace cudac::plan
