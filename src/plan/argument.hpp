// One argument of a stage's command: a literal, or a file that the stage reads or writes.
// A file stays apart from the text around it until the process is started.
#pragma once

#include <cstdint>

#include "support/text.hpp"

namespace cudac::plan {

/// A promise is a file that is written by one of the stages which this stage adds to the graph when it has run.
enum class Use : std::uint8_t { literal, input, output, promise };

enum class Role : std::uint8_t {
    none,

    // Literals that are the user's paths.
    source,            ///< An input of the call: a source, an object or a library.
    source_name,       ///< A source's path, which the tool only records.
    forced_header,     ///< The value of -include.
    search_directory,  ///< Of headers or libraries.

    // Files in the scratch directory. An input has the role that its writer gave it.
    preprocessed,
    host_code,    ///< The C++ that cudafe++ writes for the host compiler.
    module_id,    ///< The text that makes a source's internal symbols unique.
    stub,         ///< Host functions that launch and register the kernels. The host code includes it.
    device_text,  ///< The device code as cicc's front end understood it, written as C.
    ptx,          ///< Or the IR that cicc writes in its place.
    cubin,
    fatbin_source,  ///< The fatbin as C. The stub includes it.
    object,
    assembly,
    depfile,
    resources,  ///< What the kernels of a cubin use.
};

struct Argument {
    std::string value;  ///< A literal's text, or a file's name within the scratch directory.
    Use use = Use::literal;
    Role role = Role::none;
    std::string_view option = {};  ///< A word of its own before the value, such as -o.
    std::string prefix = {};       ///< Text in the value's word before it, such as --create=.
    std::string_view suffix = {};  ///< Text in the value's word after it.
    bool is_implicit = false;      ///< The file is not on the command line, as when it is included.
    bool is_optional = false;      ///< The stage may start before this input exists. It is no part of the stage's key.
    bool is_by_product = false;    ///< No stage reads this output, so it is neither required nor cached.

    /// A literal with no option before it, such as -c or -arch=sm_90.
    [[nodiscard]] bool is_flag() const { return use == Use::literal && role == Role::none && option.empty(); }
    /// Appends its words, as the tool is given them.
    void spell(Words& words) const;
};

Argument implicit_file(std::string file, Use use, Role role = Role::none);

/// The path by which tools reach a file of the scratch directory.
std::string in_scratch(std::string_view file);
/// The folders within it for the tools' own temporary files, and for the call's outputs.
constexpr std::string_view temporary_folder = "tmp";
constexpr std::string_view output_folder = "out";

}  // namespace cudac::plan
