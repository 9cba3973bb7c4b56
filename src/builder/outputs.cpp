#include "builder/outputs.hpp"

#include "command/compose.hpp"
#include "os/io.hpp"
#include "os/path.hpp"
#include "support/error.hpp"

namespace cudac::builder {
namespace {

std::string stem_of_source(const std::string& source) { return source == "-" ? "stdin" : path::stem(source); }

}  // namespace

std::string name_of_output(const Request& request) {
    if (path::has_directory(request.name) || is_one_of(request.name, {".", ".."})) {
        throw UsageError(fmt::format("--name takes a name, and {} is a path; use -o", quoted_text(request.name)));
    }
    return request.name.empty() ? stem_of_source(request.sources.at(0)) : request.name;
}

Words destinations_of(const Request& request, std::string_view suffix, const config::Settings& settings) {
    const auto name = name_of_output(request);
    if (request.module) {
        if (!request.output.empty())
            throw UsageError("--module chooses the output's place; name it with --name, not -o");
        return {path::join(path::join(os::working_directory(), settings.compiledir),
                           fmt::format("{}/{}{}", name, name, suffix))};
    }
    const bool joins_sources = command::links(request.kind) || request.kind == Kind::static_library || request.unity;
    for (const auto& source :
         command::links(request.kind) || request.kind == Kind::static_library ? Words() : request.sources) {
        const bool is_made = ends_with_any(source, {".o", ".a", ".so", ".obj", ".lib"});
        const bool is_host_code = ends_with_any(source, {".c", ".cc", ".cpp", ".cxx"}) && !request.unity &&
                                  !contains(join(request.flags, " ") + join(request.flag_words, " "), "-x");
        if (is_made || (is_host_code && request.kind != Kind::object))
            throw UsageError(fmt::format("this --kind cannot be made of {}", quoted_text(source)));
    }
    if (joins_sources || request.sources.size() == 1)
        return {request.output.empty() ? fmt::format("{}{}", name, suffix) : request.output};
    if (!request.output.empty() || !request.name.empty()) {
        throw UsageError(
            "this --kind makes one file of each source, so -o and --name need a single source, or --unity");
    }
    Words destinations;
    for (const auto& source : request.sources) {
        auto destination = fmt::format("{}{}", stem_of_source(source), suffix);
        if (has(destinations, destination))
            throw UsageError(fmt::format("two sources would both make {}", quoted_text(destination)));
        destinations.push_back(std::move(destination));
    }
    return destinations;
}

void finish_module(const std::string& library, const std::string& name, bool is_python,
                   const command::Platform& platform) {
    const auto directory = path::parent(library);
    const auto link = fmt::format("{}/lib{}{}", directory, name, platform.shared_suffix);
    if (os::real_path(link) != os::real_path(library)) os::replace_with_link(link, path::name(library));
    // __init__.py takes the module's name from __name__, so the name never has to be quoted as Python source.
    const auto package = directory + "/__init__.py";
    if (is_python && !os::is_file(package)) {
        os::write_file(package,
                       "import importlib as _importlib\n\n"
                       "_extension = _importlib.import_module(\".\" + __name__.rpartition(\".\")[2], __name__)\n"
                       "globals().update({k: v for k, v in vars(_extension).items() if not k.startswith(\"__\")})\n");
    }
}

}  // namespace cudac::builder
