#include "inspect/listing.hpp"

#include <fmt/format.h>

#include <map>

#include "diagnostics/names.hpp"
#include "launch/context.hpp"
#include "os/io.hpp"
#include "os/path.hpp"
#include "os/process.hpp"
#include "os/scratch.hpp"
#include "support/elf.hpp"

namespace cudac::inspect {
namespace {

class SourceLines {
  public:
    /// Empty if the place is the same as the last one.
    std::string comment_for(const std::string& file, std::uint64_t line) {
        auto place = fmt::format("{}:{}", path::name(file), line);
        if (line == 0 || place == std::exchange(last_place_, place)) return "";
        const auto [entry, is_new] = files_.try_emplace(file);
        auto& lines = entry->second;
        if (is_new) {
            const os::MappedFile content(file);
            for (auto rest = content.bytes(); !rest.empty();) lines.emplace_back(trim(take_line(rest)));
        }
        return fmt::format("// {}  {}\n", place, line <= lines.size() ? lines[line - 1] : "");
    }

  private:
    std::map<std::string, Words> files_;
    std::string last_place_;
};

/// By their numbers in `.file 1 "k.cu"`.
std::map<std::uint64_t, std::string> files_of_ptx(std::string_view ptx) {
    constexpr std::string_view mark = ".file";
    std::map<std::uint64_t, std::string> files;
    while (!ptx.empty()) {
        if (const auto line = trim(take_line(ptx)); line.starts_with(mark))
            files[leading_number(line.substr(mark.size()))] = replace_all(between(line, "\"", "\""), "\\\\", "\\");
    }
    return files;
}

}  // namespace

std::string ptx_listing(std::string_view ptx, const std::string& symbol) {
    auto files = files_of_ptx(ptx);
    SourceLines sources;
    std::string listing;
    std::ptrdiff_t depth = 0;
    for (auto rest = ptx; !rest.empty();) {
        const auto line = take_line(rest);
        if (listing.empty() && (!contains(line, ".entry " + symbol + '(') || line.starts_with(".extern"))) continue;
        const auto code = trim(line.substr(0, line.find("//")));
        if (const auto words = split(code); words.size() > 2 && words[0] == ".loc")
            listing += sources.comment_for(files[leading_number(words[1])], leading_number(words[2]));
        else if (!trim(line).empty())
            listing.append(line) += '\n';
        // A kernel is declared before its definition if other device code names it.
        if (depth == 0 && code.ends_with(';') && !code.starts_with(".pragma")) listing.clear();
        depth += std::ranges::count(code, '{') - std::ranges::count(code, '}');
        if (depth == 0 && code.ends_with('}')) break;
    }
    return listing;
}

std::string find_disassembler(const std::string& toolkit_root, const os::Environment& environment) {
    for (const auto& places : {path::join(toolkit_root, "bin"), environment.get("PATH")}) {
        if (auto found = os::find_program("nvdisasm", places); !found.empty()) return found;
    }
    throw Failure(
        "SASS needs the toolkit's disassembler, nvdisasm, which is neither beside nvcc nor on PATH. Install "
        "cuda-nvdisasm-X-Y with apt or dnf, cuda-nvdisasm from conda-forge, or nvidia-cuda-nvdisasm with pip");
}

std::string sass_listing(std::string_view cubin, const std::string& symbol, const std::string& disassembler,
                         const os::Environment& environment) {
    const auto symbols = elf::symbols(elf::sections(cubin), ".symtab");
    const auto index = std::ranges::find(symbols, symbol, &elf::Symbol::name) - symbols.begin();
    const os::TemporaryDirectory scratch(environment.temporary_directory());
    const auto file = path::join(scratch.path(), "kernel.cubin");
    os::write_file(file, cubin);
    const auto exit = os::run(
        {{disassembler, "--print-code", "--print-line-info", "--cuda-function-index", fmt::to_string(index), file},
         launch::environment_for_children(environment)});
    if (!exit.ok())
        throw Failure(
            fmt::format("{} failed; it must be as new as the code's toolkit: {}", disassembler, trim(exit.err)));
    SourceLines sources;
    std::string listing;
    for (std::string_view rest = exit.out; !rest.empty();) {
        const auto line = take_line(rest);
        const auto code = trim(line);
        if (const auto source = between(line, "//## File \"", "\", line "); !source.empty())
            listing +=
                sources.comment_for(std::string(source), leading_number(line.substr(line.find("\", line ") + 8)));
        else if (code.starts_with("/*") || (code.ends_with(':') && !code.starts_with(".text.") && code != symbol + ':'))
            listing += diagnostics::with_readable_symbols(line) + '\n';
    }
    return listing;
}

}  // namespace cudac::inspect
