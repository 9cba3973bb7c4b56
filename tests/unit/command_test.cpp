#include "command/compose.hpp"
#include "command/escape.hpp"
#include "command/options_files.hpp"
#include "support/shell.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

Words sorted_words(Words words) {
    std::sort(words.begin(), words.end());
    return words;
}

/// Theano's commands are those of Python modules, with no default -O3.
command::Command compose_recorded(const nlohmann::json& each) {
    const auto& config = each["config"];
    command::Recipe recipe{.version = toolkit::read_version(each["nvcc_version"].get<std::string>()),
                           .inputs = {"mod.cu"},
                           .output = "m.so",
                           .flags = flags::sort_flags(each["preargs"]),
                           .include_dirs = each["include_dirs"],
                           .linkage = {each["libs"], each["lib_dirs"], each["rpaths"]},
                           .hide_symbols = each["hide_symbols"],
                           .python = true,
                           .drop_optimisation = config.value("cmodule.remove_gxx_opt", false),
                           .add_default_optimisation = false};
    if (const auto root = config.value("cuda.root", each["env"].value("CUDA_ROOT", "")); !root.empty())
        recipe.toolkit_library_dirs = each["existing_dirs"];
    if (config.contains("cuda.root")) append(recipe.linkage.run_paths, recipe.toolkit_library_dirs);
    if (config.contains("nvcc.compiler_bindir"))
        flags::add_flags(recipe.flags, flags::sort_flags({"--compiler-bindir", config["nvcc.compiler_bindir"]}));
    return command::compose(recipe, command::find_platform(each["platform"].get<std::string>()));
}

}  // namespace

TEST_CASE("the groups and platform flags are Theano's") {
    for (const auto& each : recorded("commands.json")) {
        if (each["wrong_on_current_nvcc"]) continue;
        CAPTURE(each["name"]);
        const auto command = compose_recorded(each);
        Words host = command.groups.host;
        Words linker;
        for (const auto& words : command.groups.linker) linker.push_back(join(words, ","));
        // -D and -U are nvcc's own options, which Theano sent to the host compiler.
        for (const auto& word : flags::spelling(command.groups.nvcc)) {
            if (starts_with_any(word, {"-D", "-U"}) && word != "-DHAVE_ROUND") host.push_back(word);
        }
        CHECK(sorted_words(host) == sorted_words(each["host"]));
        CHECK(linker == each["linker"].get<Words>());

        const auto is_option = [](const std::string& word) {
            return starts_with_any(word,
                                   {"-I", "-L", "-m", "-shared", "--", "-O", "-g", "-arch", "-undefined", "-lcublas"});
        };
        Words ours;
        Words theirs;
        const auto argv = command.argv();
        std::copy_if(argv.begin(), argv.end(), std::back_inserter(ours), is_option);
        for (const std::string word : each["argv"]) {
            if (is_option(word)) theirs.push_back(word);
        }
        CHECK(sorted_words(ours) == sorted_words(theirs));
        CHECK(has(argv, "-DHAVE_ROUND") == has(each["argv"].get<Words>(), "-D HAVE_ROUND"));
        for (const std::string word : each["native"]) CHECK(has(argv, word));
    }
}

TEST_CASE("win32 drops every copy of a gcc flag") {
    const auto command =
        command::compose({.inputs = {"a.cu"}, .flags = flags::sort_flags({"-fno-math-errno", "-fno-math-errno"})},
                         command::find_platform("win32"));
    CHECK(command.groups.host == Words{"/Zi", "/MD"});
}

TEST_CASE("win32 spells text as nvcc.exe takes it") {
    const auto arguments_for = [](const std::string& text) {
        const auto words = shell::split(shell::with_path_backslashes_kept(text));
        return flags::spelling(
            command::escaped_arguments(flags::sort_flags(words, flags::Shell::cmd), command::find_platform("win32")));
    };
    CHECK(arguments_for(R"(-IC:\a\ b\\ '-DX="a,b\"')") == Words{R"(-I"C:\a b/")", R"(-DX=\"a\,b\\\\\")"});
    CHECK(arguments_for(R"(-Xcompiler '/FdC:\a,"/I b,c" /W4')") == Words{"-Xcompiler", R"(/FdC:\a,"/I b,c",/W4)"});
    CHECK(contains(error_of([&] { arguments_for("-Xptxas %PATH%"); }), "shell"));
}

TEST_CASE("what an options file cannot carry stays on the command line, in its place") {
    Words files;
    const auto argv = command::with_options_files(
        {"nvcc", "-DA=\\\"a b\\\"", "-I\"b c\"", "-Xcompiler", "\"/a b\"", "-o", "c d", "-I\"a,b\"", "odd.cu"},
        [](const std::string& text) { return contains(text, "odd") ? std::nullopt : std::optional(text); },
        [&](const std::string& bytes) { return files.push_back(bytes), fmt::to_string(files.size()); });
    CHECK(argv ==
          Words{"nvcc", "--options-file", "1", "-Xcompiler", "\"/a b\"", "--options-file", "2", "-I\"a,b\"", "odd.cu"});
    CHECK(files == Words{"\"-DA=\\\"a b\\\"\"\n-I\"b c\"\n", "\"-o\" \"c d\"\n"});
}

TEST_CASE("-O3 is added unless the flags choose") {
    const auto adds = [](const Words& words) {
        return has(command::compose({.flags = flags::sort_flags(words)}, command::find_platform("linux")).argv(),
                   "-O3");
    };
    CHECK(adds({"-lineinfo", "-gencode=arch=compute_80,code=sm_80"}));
    for (const auto* flag : {"-O1", "-Os", "-g", "-G", "-ggdb"}) CHECK_FALSE(adds({flag}));
}

}  // namespace cudac
