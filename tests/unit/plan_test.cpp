#include "plan/plan.hpp"
#include "plan/listing.hpp"
#include "plan/stages.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

plan::Listing listing_of(const std::string& text) {
    return plan::read_listing(replace_all(text, "@", plan::in_scratch("tmp/tmpxft_00000a55_00000000-")),
                              [](const Words&) { return os::Exit{.out = "/bin/ar\n"}; });
}

}  // namespace

TEST_CASE("a stage list is read as a shell would run it") {
    const auto listing = listing_of(R"(nvcc warning : mind
#$ CICC_PATH=/my cuda/bin
#$ "$CICC_PATH/cicc" "/usr/bin"/g++ -DF="\"@9_m.fatbin.c\"" \$ORIGIN
#$ "`gcc -print-prog-name=ar`" cr a.a "@4_3d.o" "@11_k.o" "@5_k.o"
)");
    CHECK(listing.warnings == "nvcc warning : mind\n");
    CHECK(listing.commands.at(0) == Words{"/my cuda/bin/cicc", "/usr/bin/g++",
                                          fmt::format("-DF=\"{}\"", plan::in_scratch("m.fatbin.c")), "$ORIGIN"});
    CHECK(listing.commands.at(1) == Words{"/bin/ar", "cr", "a.a", plan::in_scratch("_3d.o"),
                                          plan::in_scratch("other1_k.o"), plan::in_scratch("k.o")});
}

TEST_CASE("whatever a shell would expand or run is not understood") {
    for (const std::string word : {"$HOME", "\"$(id)\"", "`id`", "a;b", "*.o", "~/x", "a > b", "'open", "a && b"}) {
        CAPTURE(word);
        CHECK_THROWS_AS(listing_of("#$ gcc " + word), NotUnderstood);
    }
}

TEST_CASE("a file that no stage writes, or that one writes twice, is not understood") {
    CHECK_THROWS_AS(plan::read_stages(listing_of("#$ ptxas k.cu -o @1_a.cubin -o @1_a.cubin"), {.inputs = {"k.cu"}}),
                    NotUnderstood);
    CHECK_THROWS_AS(plan::read_stages(listing_of("#$ cicc k.cu -o @1_a.ptx\n#$ ptxas @1_a.ptx -o @1_a.ptx -o a.cubin"),
                                      {.inputs = {"k.cu"}}),
                    NotUnderstood);
    CHECK_THROWS_AS(plan::read_stages(listing_of("#$ ptxas @1_a.ptx -o a.cubin"), {}), NotUnderstood);
}

}  // namespace cudac
