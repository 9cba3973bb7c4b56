#include "builder/heuristic.hpp"

#include "builder/generated.hpp"
#include "command/escape.hpp"
#include "os/path.hpp"

namespace cudac::builder {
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

bool headers_need_cuda(const Words& files) {
    const auto runtime =
        std::find_if(files.begin(), files.end(), [](const auto& file) { return path::name(file) == "cuda_runtime.h"; });
    // Where the toolkit's headers lie among everyone else's, as in Debian's, the two cannot be told apart.
    if (runtime == files.end() || path::parent(*runtime) == "/usr/include") return true;
    return std::any_of(files.begin(), files.end(),
                       [&](const auto& file) { return header_needs_cuda(file, path::parent(*runtime)); });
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
    auto command = command::compose(recipe, command::find_platform(""));
    std::replace_if(
        command.items.begin(), command.items.end(), [](const flags::Item& item) { return item.is("compile"); },
        flags::item("-M"));
    return command.argv();
}

}  // namespace

command::Recipe propose_bypass(const command::Recipe& recipe, const driver::Session& session) {
    auto result = recipe;
    const bool wants_device_code =
        recipe.kind == Kind::ptx || recipe.kind == Kind::cubin || recipe.kind == Kind::fatbin;
    const auto all_flags = join(flags::spelling(recipe.flags.nvcc), " ") + join(recipe.flags.host, " ");
    if (wants_device_code || flags::find_item(recipe.flags.nvcc, "x") != nullptr || mentions_cuda(all_flags))
        return result;
    // A spelling of the working directory that only the wrappers use, and that __FILE__ is told to leave out.
    const auto here = session.context.working_directory + "/./";
    for (auto& input : result.inputs) {
        if (!is_cuda_source(input) || has_any_of(here + input, "=\"\n") ||
            command::is_live_in_quotes(path::name(input)) || header_needs_cuda(input, ""))
            continue;
        input =
            generated_source(path::stem(input) + ".cpp",
                             fmt::format("{}{}", prelude, include_line(path::join(here, input))), session.environment);
    }
    result.flags.host.push_back(fmt::format("-fmacro-prefix-map={}=", here));
    return result;
}

command::Recipe confirm_bypass(command::Recipe proposal, const Words& sources, const driver::Session& session) {
    launch::ToolQuery query(session.context);
    for (std::size_t i = 0; i < sources.size(); ++i) {
        if (proposal.inputs[i] == sources[i]) continue;
        const auto rule = query.ask({listing_of_headers(proposal, proposal.inputs[i])}).exit;
        if (!rule.ok() || headers_need_cuda(files_in_rule(rule.out))) proposal.inputs[i] = sources[i];
    }
    return proposal;
}

}  // namespace cudac::builder
