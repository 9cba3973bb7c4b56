#include "passes/shortcut.hpp"
#include "plan/planner.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

using plan::Role;
using plan::Use;

/// In a stage list of the tests, @ stands for the start of a temporary file's path.
plan::Listing listing_of(const std::string& text) {
    return plan::read_listing(replace_all(text, "@", plan::in_scratch("tmp/tmpxft_00000a55_00000000-")),
                              [](const Words&) { return os::Exit{.out = "/bin/ar\n"}; });
}

plan::Graph graph_of(const std::string& text, const Words& arguments, plan::Options options = {}) {
    const auto call = flags::make_call("nvcc", flags::read_items(arguments), {});
    options.files.inputs = call.inputs();
    options.working_directory = "/project";
    return plan::make_graph(listing_of(text), call, options);
}

/// Recorded from: nvcc -MD -rdc=true -shared -gencode (sm_80 and sm_90) k.cu h.cpp -o k.so
plan::Graph recorded_graph(const std::string& version, plan::Options options = {}) {
    return graph_of(os::read_file(fmt::format(TEST_DATA "/stage_lists/{}.txt", version)),
                    {"-MD", "k.cu", "h.cpp", "-o", "k.so"}, std::move(options));
}

/// A line for each stage, with the stages that it reads from. They are sorted, since toolkits differ in their order.
Words outline_of(const plan::Graph& graph) {
    const auto label = [&](std::size_t index) {
        const auto& stage = graph.stages[index];
        return fmt::format("{}{}{}", stage.kind->name, stage.arch.empty() ? "" : ":", stage.arch);
    };
    const plan::Edges edges(graph);
    Words lines;
    for (std::size_t index = 0; index < graph.stages.size(); ++index) {
        Words writers;
        for (const auto writer : edges.writers[index]) writers.push_back(label(writer));
        std::sort(writers.begin(), writers.end());
        const auto& source = graph.units[graph.stages[index].unit].source;
        lines.emplace_back(
            trim(fmt::format("{} {} < {}", source.empty() ? "all" : source, label(index), join(writers, " "))));
    }
    std::sort(lines.begin(), lines.end());
    return lines;
}

const plan::Stage& first_stage(const plan::Graph& graph, std::string_view kind) {
    const auto found = std::find_if(graph.stages.begin(), graph.stages.end(),
                                    [&](const auto& each) { return each.kind->name == kind; });
    REQUIRE(found != graph.stages.end());
    return *found;
}

const Words toolkits{"12.0", "12.4", "12.6", "12.8", "12.9", "13.0", "13.1", "13.2", "13.3", "13.4", "13.5"};

}  // namespace

TEST_CASE("each toolkit's stage list gives the same graph") {
    const Words expected{
        "all depfile < dependencies",
        "all device_link:sm_80 < host_compile host_compile",
        "all device_link:sm_90 < host_compile host_compile",
        "all fatbinary < device_link:sm_80 device_link:sm_90",
        "all host_compile < device_link:sm_90 fatbinary",
        "all link < host_compile host_compile host_compile",
        "h.cpp dependencies < preprocess",
        "h.cpp host_compile <",
        "h.cpp preprocess <",
        "k.cu cicc:compute_80 < cudafe preprocess:compute_80",
        "k.cu cicc:compute_90 < cudafe preprocess:compute_90",
        "k.cu cudafe < preprocess",
        "k.cu dependencies < preprocess preprocess:compute_80 preprocess:compute_90",
        "k.cu fatbinary < ptxas:sm_80 ptxas:sm_90",
        "k.cu host_compile < cicc:compute_90 cudafe fatbinary",
        "k.cu preprocess <",
        "k.cu preprocess:compute_80 <",
        "k.cu preprocess:compute_90 <",
        "k.cu ptxas:sm_80 < cicc:compute_80",
        "k.cu ptxas:sm_90 < cicc:compute_90",
    };
    for (const auto& version : toolkits) {
        CAPTURE(version);
        const auto graph = recorded_graph(version);
        CHECK(outline_of(graph) == expected);
        CHECK(graph.version.text() == version);
        CHECK(graph.architectures == Words{"sm_80", "sm_90"});
        REQUIRE(graph.deliverables.size() == 2);
        CHECK(graph.deliverables[0].destination == "k.so");
        CHECK(graph.deliverables[1].destination == "k.d");
        const auto& cudafe = first_stage(graph, "cudafe");
        CHECK(cudafe.traits.relocatable);
        CHECK(cudafe.option_value("--frandom-seed").empty() == (graph.version < toolkit::Version{12, 9}));
    }
}

TEST_CASE("a typed stage is spelled as nvcc listed it") {
    for (const auto& version : toolkits) {
        auto listing = listing_of(os::read_file(fmt::format(TEST_DATA "/stage_lists/{}.txt", version)));
        const auto graph = plan::read_graph(listing, {.inputs = {"k.cu", "h.cpp"}});
        for (std::size_t index = 0; index < graph.stages.size(); ++index) {
            // The link's output and the registration files get other names.
            const auto& stage = graph.stages[index];
            if (!stage.kind->joins_units && !stage.tool.empty()) CHECK(stage.argv() == listing.commands[index].argv);
        }
    }
}

TEST_CASE("the shortcuts change each toolkit's graph, unless they are off") {
    for (const auto& version : toolkits) {
        CAPTURE(version);
        auto graph = recorded_graph(version);
        const auto plain = outline_of(graph);
        passes::Selection("", "all").rewrite(graph, {.has_cache = true});
        CHECK(outline_of(graph) == plain);

        passes::Selection("", "").rewrite(graph, {.has_cache = true});
        const auto outline = outline_of(graph);
        for (const auto* line : {"k.cu placeholder <", "k.cu host_compile < cicc:compute_90 cudafe placeholder",
                                 "k.cu embed < fatbinary host_compile placeholder", "k.cu assemble < embed"})
            CHECK(has(outline, line));
        CHECK(first_stage(graph, "cicc").find(Use::input, Role::module_id)->is_optional);
        CHECK(first_stage(graph, "assemble").shortcuts == Words{"split_host"});
    }
}

TEST_CASE("a shortcut that is turned off is not taken, and an unknown name draws a warning") {
    CHECK(has(passes::Selection("", "split_host").names(), "early_stub"));
    CHECK_FALSE(has(passes::Selection("", "split_host, early_stub").names(), "early_stub"));
    CHECK(passes::Selection("all", "ALL").names().empty());
    CHECK(contains(passes::Selection("", "split").warnings().at(0), "split_host"));
}

TEST_CASE("a host flag allows only what it is known to be safe for") {
    using enum plan::FlagSafety;
    for (const auto& [flag, safety] : {std::pair{"-fno-strict-aliasing", precompilable},
                                       {"-Werror=return-type", precompilable},
                                       {"-Wno-mismatched-tags", precompilable},
                                       {"-Wp,-D_FORTIFY_SOURCE=2", precompilable},
                                       {"-mno-avx512f", precompilable},
                                       {"-Werror=mismatched-tags", line_blind},
                                       {"-Wof-a-later-gcc", line_blind},
                                       {"-fabi-version=11", line_blind},
                                       {"-fsanitize=address", divisible},
                                       {"-g3", divisible},
                                       {"-flto=auto", stageable},
                                       {"-fof-a-later-gcc", unknown},
                                       {"-fdiagnostics-add-output=sarif", unknown},
                                       {"-fpreprocessed", unknown},
                                       {"-gsplit-dwarf", unknown},
                                       {"--preprocess", unknown},
                                       {"-Wp,-DA,-MD,deps", unknown},
                                       {"-Wa,-adhln", unknown},
                                       {"-fPIC pic", unknown},
                                       {"-module-file-info", unknown},
                                       {"-f", unknown},
                                       {"@flags", unknown}}) {
        CAPTURE(flag);
        CHECK(plan::safety_of({flag}) == safety);
    }
}

TEST_CASE("a word counts by its place, not by its text") {
    auto graph = graph_of(replace_all(os::read_file(TEST_DATA "/stage_lists/13.0.txt"), "#$ gcc ", "#$ c++ "),
                          {"-MD", "k.cu", "h.cpp"});
    passes::Selection("", "").rewrite(graph, {.has_cache = true});
    CHECK(first_stage(graph, "assemble").tool == "c++");
    CHECK(first_stage(graph, "assemble").option_value("-x") == "assembler");

    const auto link =
        graph_of("#$ g++ -D__CUDA_ARCH_LIST__=750 a.o -Xlinker -E -Xlinker -c -Xlinker -g -o libx.so", {"a.o"})
            .stages.at(0);
    CHECK(link.is(plan::kinds::link));
    CHECK(link.outputs() == Words{"out/libx.so"});
}

TEST_CASE("traits follow from a stage's options") {
    const auto traits_with = [](const std::string& options) {
        return graph_of("#$ gcc -D__CUDA_ARCH_LIST__=750 -c " + options + " h.cpp -o h.o", {"h.cpp"})
            .stages.at(0)
            .traits;
    };
    for (const auto* options : {"-g", "-ggdb3", "-Wa,-g", "-Xassembler --gdwarf-5"})
        CHECK(traits_with(options).debug_data);
    for (const auto* options : {"-O2", "-D -g", "-include -g.h"}) CHECK_FALSE(traits_with(options).debug_data);
    CHECK(traits_with("-flto=auto").link_time_code);
    CHECK(traits_with("-march=native").native_tuning);
    CHECK(traits_with("-ffile-prefix-map=/a=b").records_paths);
}

TEST_CASE("under a base directory only the user's paths become relative") {
    const auto graph = graph_of(
        "#$ gcc -D__CUDA_ARCH_LIST__=750 -c -I/project/inc -isystem /other -DAT=/project /project/h.cpp -o h.o",
        {"/project/h.cpp"}, {.base_dirs = {.real = {"/project"}}});
    CHECK(graph.stages.at(0).argv() == Words{"gcc", "-D__CUDA_ARCH_LIST__=750", "-c", "-Iinc", "-isystem", "/other",
                                             "-DAT=/project", "h.cpp", "-o", plan::in_scratch("out/result0")});
}

TEST_CASE("every cubin gets a stage that lists its kernels, after a device link too") {
    const auto outline = outline_of(recorded_graph("13.0", {.list_resources = true}));
    CHECK(has(outline, "k.cu resources:sm_80 < cicc:compute_80 ptxas:sm_80"));
    CHECK(has(outline, "all resources:sm_90 < device_link:sm_90"));
}

TEST_CASE("a stage list is read as a shell would run it") {
    const auto listing = listing_of(R"(nvcc warning : mind
#$ CICC_PATH=/my cuda/bin
#$ "$CICC_PATH/cicc" "/usr/bin"/g++ -DF="\"@9_m.fatbin.c\"" \$ORIGIN
#$ "`gcc -print-prog-name=ar`" cr a.a "@4_3d.o" "@11_k.o" "@5_k.o"
)");
    CHECK(listing.warnings == "nvcc warning : mind\n");
    CHECK(listing.commands.at(0).argv == Words{"/my cuda/bin/cicc", "/usr/bin/g++",
                                               fmt::format("-DF=\"{}\"", plan::in_scratch("m.fatbin.c")), "$ORIGIN"});
    CHECK(listing.commands.at(1).argv == Words{"/bin/ar", "cr", "a.a", plan::in_scratch("_3d.o"),
                                               plan::in_scratch("other1_k.o"), plan::in_scratch("k.o")});
}

TEST_CASE("whatever a shell would expand or run is not understood") {
    for (const std::string word : {"$HOME", "\"$(id)\"", "`id`", "a;b", "*.o", "~/x", "a > b", "'open", "a && b"}) {
        CAPTURE(word);
        CHECK_THROWS_AS(listing_of("#$ gcc " + word), NotUnderstood);
    }
}

TEST_CASE("a file that no stage writes, or that one writes twice, is not understood") {
    for (const auto* list : {"#$ ptxas k.cu -o @1_a.cubin -o @1_a.cubin", "#$ ptxas @1_a.ptx -o a.cubin",
                             "#$ cicc k.cu -o @1_a.ptx\n#$ ptxas @1_a.ptx -o @1_a.ptx -o a.cubin"})
        CHECK_THROWS_AS(graph_of(list, {"k.cu"}), NotUnderstood);
}

}  // namespace cudac
