#include "config/keys.hpp"
#include "manual/manual.hpp"

namespace cudac::manual {
namespace {

constexpr std::string_view opening = R"(.TH CUDAC 1 "" "cudac )" CUDAC_VERSION R"("
.nh
.ad l
.SH NAME
cudac \- build CUDA code faster than nvcc, with the same result
.SH SYNOPSIS
.B cudac
.I COMMAND
.RI [ ARG ]...
.SH DESCRIPTION
cudac asks nvcc for its list of stages, runs the independent ones side by side, and never repeats a stage whose
inputs it has seen.
When it is unsure, it hands the call to nvcc whole and says why.
.SH EXAMPLES
.nf
cudac build mod.cu \-\-libs cublas
cudac run main.cu \-\- \-\-size 100
make NVCC="cudac nvcc"
.fi
.SH COMMANDS
)";

constexpr std::string_view about_settings = R"(.SH SETTINGS
The first of these wins: \-\-set; a variable such as CUDAC_CACHE_DIR; THEANO_FLAGS; the nearest cudac.ini;
\(ti/.config/cudac/cudac.ini; \(ti/.theanorc.
)";

constexpr std::string_view closing = R"(.SH EXIT STATUS
0 built, 1 the build failed, 2 bad usage or settings, 127 no nvcc.
cudac nvcc returns what nvcc would, and cudac run what the program did.
.SH SEE ALSO
.BR nvcc (1).
The whole manual is in share/doc/cudac, under the prefix that cudac is installed in.
)";

std::string roff(std::string_view text) {
    return "\\&" +
           replace_all(replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "~", "\\(ti"), "`", "");
}

std::string entry(std::string_view name, std::string_view value, std::string_view help) {
    return fmt::format(".TP\n\\fB{}{}\\fI{}\\fR\n{}\n", roff(name), name.empty() ? "" : " ", roff(value), roff(help));
}

}  // namespace

std::string man_page(const Commands& commands) {
    std::string page(opening);
    for (const auto& command : commands) {
        page += fmt::format(".SS cudac {}\n{}\n.PP\n.nf\n", command.name, roff(command.help));
        for (const auto& form : split(command.usage, "\n"))
            page += roff(fmt::format("cudac {} {}\n", command.name, form));
        page += ".PP\n";
        for (const auto& example : split(command.examples, "\n")) page += roff(fmt::format("$ {}\n", example));
        page += ".fi\n";
        for (const auto& option : command.options) {
            if (has(option.names, "--help")) continue;
            page += entry(join(option.names, ", "), option.choices.empty() ? option.value : join(option.choices, "|"),
                          option.help);
        }
    }
    page += about_settings;
    for (const auto& key : config::key_table()) {
        const bool has_default = key.default_text != nullptr && *key.default_text != '\0';
        page += entry(key.name, "",
                      fmt::format("{}{}", key.help, has_default ? fmt::format(". Default: {}", key.default_text) : ""));
    }
    return page += closing;
}

}  // namespace cudac::manual
