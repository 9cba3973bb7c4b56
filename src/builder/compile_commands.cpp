#include "builder/compile_commands.hpp"

#include "builder/generated.hpp"
#include "driver/destinations.hpp"
#include "os/path.hpp"
#include "report/compilation_database.hpp"

namespace cudac::builder {
namespace {

Words clang_flags(const flags::Groups& groups, bool is_c, bool has_gnu_tools) {
    Words words;
    for (const auto& item : groups.nvcc) {
        const auto flag = fmt::format("-{}", item.option->short_name);
        if (is_one_of(flag, {"-I", "-D", "-U", "-O"})) words.push_back(flag + item.value);
        if (is_one_of(flag, {"-isystem", "-include"})) append(words, {flag, item.value});
        if (flag == "-std" && !is_c) words.push_back("-std=" + item.value);
    }
    if (!is_c && flags::find_item(groups.nvcc, "std") == nullptr) words.emplace_back("-std=c++17");
    for (const auto& word : groups.host) {
        // Of MSVC's flags, clang needs only these, and spells them with a dash.
        if (has_gnu_tools || !word.starts_with('/'))
            words.push_back(word);
        else if (starts_with_any(word, {"/D", "/U", "/I"}))
            words.push_back('-' + word.substr(1));
    }
    words.emplace_back("-Wno-unknown-warning-option");
    return words;
}

}  // namespace

void add_compile_commands(const Request& request, const Preparation& preparation, flags::Groups groups) {
    // clang reads neither nvcc's options files nor its variables.
    for (const auto& item : preparation.indirect_flags) {
        if (item.option != nullptr && !item.is("learnt") && !item.lacks_value())
            flags::add_flags(groups, flags::sort_flags(item.spelling));
    }
    const auto& root = preparation.toolkit->root;
    const auto target = path::parent(preparation.toolkit->own_library_dir());
    const auto headers = target + "/include";
    // clang knows a toolkit by its headers, which conda keeps only in the target's directory.
    const auto cuda_path = os::is_file(root + "/include/cuda.h") ? root : target;
    std::vector<report::CompileCommand> commands;
    for (const auto& source : request.sources) {
        if (!driver::is_source(source)) continue;
        const bool is_c = source.ends_with(".c");
        Words arguments{is_c ? "clang" : "clang++"};
        if (is_cuda_source(source))
            append(arguments, {"-xcuda", "--cuda-path=" + cuda_path, "--cuda-host-only", "--no-cuda-version-check",
                               "-Wno-unknown-cuda-version"});
        append(arguments, clang_flags(groups, is_c, preparation.platform->has_gnu_tools));
        for (const auto& directory : {headers, headers + "/cccl", root + "/include"}) {
            if (os::is_directory(directory) && !has(arguments, os::real_path(directory)) && root != "/usr")
                append(arguments, {"-isystem", os::real_path(directory)});
        }
        append(arguments, {"-c", source.starts_with('-') ? "./" + source : source});
        commands.push_back({os::working_directory(), source, arguments});
    }
    report::update_compilation_database(request.compile_commands, commands);
}

}  // namespace cudac::builder
