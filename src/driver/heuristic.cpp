#include "driver/heuristic.hpp"

#include "driver/generated.hpp"
#include "support/path.hpp"

namespace cudac::driver {
namespace {

// What nvcc makes visible in every .cu file. Without <math.h> and <stdlib.h>, abs(-1.5) would quietly be 1.
constexpr std::string_view prelude = R"(#include <cuda_runtime.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <stdio.h>
#include <assert.h>
#include <new>
)";

bool mentions_cuda(std::string_view text) {
    return contains_any(text, {"__global__", "__device__", "__host__", "__shared__", "__constant__", "__managed__",
                               "<<<", "__CUDACC", "__CUDA_ARCH", "__nv_", "nv_diag"});
}

/// Under nvcc these names find CUDA's overloads, which treat NaN and mixed types in their own way.
bool calls_cuda_overload(std::string_view text) {
    for (const std::string_view name : {"min", "max"}) {
        for (auto at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
            const auto before = text.substr(0, at);
            const bool is_bare = before.empty() || !(is_word_character(before.back()) ||
                                                     ends_with_any(before, {"std::", ">::", ".", "->"}));
            const auto after = text.find_first_not_of(white_space, at + name.size());
            if (is_bare && after != std::string_view::npos && text[after] == '(') return true;
        }
    }
    return false;
}

bool header_needs_cuda(const std::string& header, const std::string& toolkit_headers) {
    if (contains_any(header,
                     {"/thrust/", "/cub/", "/include/cuda/", "/cccl/cuda/", "cooperative_groups", "curand_kernel"}))
        return true;
    const bool is_library = path::is_within(header, toolkit_headers) ||
                            path::is_within(os::real_path(header), os::real_path(toolkit_headers)) ||
                            contains_any(header, {"/include/c++/", "/c++/v1/", "-linux-gnu/c++/", "-linux-gnu/bits/",
                                                  "/include/bits/", "/lib/gcc/", "/lib/clang/"});
    if (is_library) return false;
    const os::MappedFile file(header);
    return !os::is_file(header) || mentions_cuda(file.bytes()) || calls_cuda_overload(file.bytes());
}

/// From the rule that `nvcc -M` prints, which has one a line.
Words files_in_rule(std::string_view rule) {
    Words files;
    for (const auto& line : split(rule.substr(std::min(rule.find(" : ") + 3, rule.size())), "\n")) {
        add_once(files,
                 replace_all(trim(std::string_view(line).substr(0, line.size() - (line.ends_with('\\') ? 1 : 0))),
                             "\\ ", " "));
    }
    return files;
}

Words listing_of_headers(command::Recipe recipe, const std::string& wrapper) {
    recipe.kind = Kind::object;
    recipe.inputs = {wrapper};
    recipe.output.clear();
    std::erase_if(recipe.flags.nvcc, [](const flags::Item& item) {
        return item.has_role(flags::Role::phase) || contains(item.option->name, "dependenc");
    });
    auto argv = command::compose(recipe, command::find_platform("")).argv;
    argv[1] = "-M";
    return argv;
}

}  // namespace

command::Recipe bypass_cuda_stages(const command::Recipe& recipe, const toolkit::Toolkit& toolkit, Session& session) {
    auto result = recipe;
    // A spelling of the working directory that only the wrappers use, and that __FILE__ is told to leave out.
    const auto here = session.surroundings.working_directory + "/./";
    const bool wants_device_code =
        recipe.kind == Kind::ptx || recipe.kind == Kind::cubin || recipe.kind == Kind::fatbin;
    if (wants_device_code || flags::find_item(recipe.flags.nvcc, "x") != nullptr ||
        mentions_cuda(join(flags::spelling(recipe.flags.nvcc), " ") + join(recipe.flags.host, " ")))
        return result;
    execute::Inquirer inquirer(session.surroundings);
    for (auto& input : result.inputs) {
        const auto is_plain = [](char c) { return is_word_character(c) || contains("-. ", c); };
        const auto name = path::name(input);
        if (!is_cuda_source(input) || !std::all_of(name.begin(), name.end(), is_plain) ||
            has_any_of(here + input, "=\"\n") || header_needs_cuda(input, ""))
            continue;
        const auto wrapper = generated_source(
            path::stem(input) + ".cpp", concat(prelude, include_line(path::join(here, input))), session.environment);
        const auto rule = inquirer.ask(listing_of_headers(recipe, wrapper));
        const auto files = files_in_rule(rule.out);
        const auto runtime = std::find_if(files.begin(), files.end(),
                                          [](const auto& file) { return path::name(file) == "cuda_runtime.h"; });
        if (!rule.ok() || runtime == files.end()) continue;
        // Debian puts the toolkit's headers among everyone else's.
        const auto toolkit_headers =
            path::parent(*runtime) == "/usr/include" ? toolkit.root + "/lib/cuda" : path::parent(*runtime);
        if (std::none_of(files.begin(), files.end(),
                         [&](const auto& file) { return header_needs_cuda(file, toolkit_headers); }))
            input = wrapper;
    }
    result.flags.host.push_back(concat("-fmacro-prefix-map=", here, '='));
    return result;
}

}  // namespace cudac::driver
