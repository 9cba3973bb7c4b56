#include "samples.hpp"

#include "cudac/report.hpp"
#include "launch/worker_protocol.hpp"
#include "support/record.hpp"

namespace cudac::fuzz {
namespace {

std::string test_data(const std::string& name) { return os::read_file(TEST_DATA "/" + name); }

cache::Dependencies some_dependencies() {
    return {.files = {{"k.cu", {{1, 2, 3, 4, 5}, os::digest_of("k")}}},
            .directories = {{"include", {{}, {"a.h", "b.h"}, os::digest_of("listing")}}},
            .dates = {{"k.cu", {3, 4}}},
            .types = {{"lib", os::FileType::directory}},
            .programs = {{"gcc", "/usr/bin/gcc"}},
            .variables = {{"CPATH", std::nullopt}}};
}

/// The packed form, and what it holds.
Words in_both_forms(const Digest& key, const cache::Source& packed) {
    Words forms(2);
    packed([&](std::string_view piece) { forms[0] += piece; });
    cache::unpack(key, cache::largest_record, packed, [&](std::string_view piece) { forms[1] += piece; });
    return forms;
}

Words parcel_of(const std::string& record) {
    return in_both_forms(os::digest_of("parcel"), [&](const os::Sink& sink) {
        launch::write_message(record, {TEST_DATA "/sample.theanorc"}, sink);
    });
}

}  // namespace

Words flag_samples() {
    return {R"(nvcc.flags="-O2 -DA='b c' -Xcompiler=-Wall,-g",device=gpu1, nvcc.fastmath=True,# note)",
            "cache.max_size=1.5G,cache.remote=https://host/path,cache.dir=~/cache,jobs=4,arch=80;8.6+PTX compute_90",
            R"(-O3 -std=gnu++17 -gencode arch=compute_80,code=\"sm_80,compute_80\" -I '/a,b' -DX=\$y -Werror=format)",
            R"(-Xcompiler '"a b",-g' -Wl,--whole-archive a.a -lm -u name -ccbin g++ -Xptxas -v -arch=sm_90a -L/x)"};
}

Words ini_samples() { return {test_data("sample.theanorc"), std::string("\xFF\xFE[\0a\0]\0\r\0\n\0b\0=\0c\0", 18)}; }

Words options_file_samples() { return {"-I\"a b\" -DX='1' k.cu -optf SELF,other --threads 4\n-o k.o\r\n", "-E -"}; }

Words stage_list_samples() { return {test_data("stage_list.txt")}; }

Words diagnostic_samples() {
    return {
        "k.cu(4): warning #177-D: variable \"x\" was declared but never referenced\n      int x;\n          ^\n\n"
        "Remark: The warnings can be suppressed with\nptxas fatal   : Unresolved extern function '_Z1fv'\n",
        "In file included from a.h:1:\n\x1B[1mk.cpp:3:5:\x1B[0m fatal error: cublas_v2.h: No such file [-Wall]\n"
        "k.cpp:1:1: note: here\n/usr/bin/ld: k.o: in function `f':\nk.cu:(.text+0x1): undefined reference to `cufft'\n",
        "k.cu(3,1): error C2065: 'x': undeclared\r\nptxas k.ptx, line 12; error   : Feature requires .target sm_80\n"
        "h.h:1:2: error: #error -- unsupported GNU version! gcc versions later than 12 are not supported\n"};
}

Words cache_entry_samples() {
    const auto bytes = record::encode(
        cache::Result{"cicc k.cu", some_dependencies(), {{os::digest_of("ptx"), 3}}, {{"out", "err", 9}}, "notes"});
    const auto content = [&](const os::Sink& sink) { sink(bytes); };
    return in_both_forms({}, [&](const os::Sink& sink) { cache::pack({}, bytes.size(), content, sink); });
}

Words worker_stream_samples() {
    auto samples =
        parcel_of(record::encode(launch::WorkRequest{"1", {"cicc", "k.ii"}, {{"A", "b"}}, {}, {"k.ii"}, {"k"}}));
    append(samples, parcel_of(record::encode(launch::WorkResponse{"", some_dependencies(), {"out", "err", 9}, 100})));
    return samples;
}

Words report_samples() {
    return {to_json({.started_at_ms = 1e12,
                     .duration_ms = 30,
                     .outputs = {{"k.so"}},
                     .stages = {{"cicc", "k.cu", "compute_90", "ran", 1, 10},
                                {.kind = "ptxas", .start_ms = 11, .duration_ms = 5, .after = {0}}},
                     .diagnostics = {{"error", "k.cu", 1, 2, "20", "<b>", "hint"}},
                     .kernels = {{"fill()", "sm_90", "k.cu", 8}}})};
}

/// A header and one empty section. scripts/fuzz.sh adds real files.
Words elf_samples() {
    std::string image(128, '\0');
    image.replace(0, 6, "\177ELF\2\1");
    image[0x28] = 64;
    image[0x3C] = 1;
    return {image};
}

}  // namespace cudac::fuzz
