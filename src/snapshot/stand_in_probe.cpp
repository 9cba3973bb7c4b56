#include "snapshot/stand_in_probe.hpp"

#include <fmt/format.h>

#include "os/path.hpp"
#include "snapshot/cuts.hpp"
#include "snapshot/system.hpp"

namespace cudac::snapshot {
namespace {

/// The blank space makes the header large enough to be a head.
constexpr std::string_view probe_format = R"(# 0 "{0}"
# 1 "/working/directory//"
# 0 "<built-in>"
# 1 "{0}"
# 1 "/outer.h" 1
# 1 "/empty.h" 1 3
# 2 "/outer.h" 2
# 1 "/inner.h" 1 3
struct uint3 {{ unsigned x, y, z; }};
template <class T> __attribute__((device)) T twice(T v) {{ return v + v; }}
# 3 "/outer.h" 2
struct Outer {{ int v; }};{1:5000}
# 2 "{0}" 2
void first_external_symbol() {{}}
static __attribute__((device)) int internal = 1;
static __attribute__((constant)) int table[2] = {{1, 2}};
static __attribute__((global)) void internal_kernel(Outer* p) {{ p->v = twice(internal++) + table[p->v]; }}
namespace {{
struct Hidden {{ char c; }};
__attribute__((device)) int hidden = 2;
template <class T> __attribute__((global)) void hidden_kernel(T* p) {{ p->c = __PRETTY_FUNCTION__[hidden++]; }}
}}
void* kernel(int which) {{ return which ? (void*)internal_kernel : (void*)hidden_kernel<Hidden>; }}
)";

}  // namespace

bool passes_stand_in_probe(const launch::Site& site, const launch::Attempt& attempt, const plan::Stage& anonymous,
                           const std::string& program, const std::string& names) {
    const auto text = fmt::format(probe_format, names.substr(0, names.find('\n')), "");
    const auto head = share_head(text, stand_in(0));
    if (head.cuts.empty()) return false;

    launch::Workspace workspace(site.environment);
    for (const auto& file : attempt.command.inputs()) {
        if (file == attempt.command.file(plan::Use::input, plan::Role::preprocessed))
            os::write_file(workspace.path_of(file), text);
        else
            os::copy_file(site.workspace.path_of(file), workspace.path_of(file));
    }
    // Nothing if the tool fails.
    const auto results_of = [&](os::Launch launch) -> std::optional<Words> {
        workspace.start_trace(launch);
        const auto exit = os::run(launch);
        Words results{exit.out, exit.err};
        for (const auto& file : attempt.command.outputs())
            results.push_back(os::read_file_or_nothing(workspace.path_of(file)));
        workspace.remove(attempt.command.outputs());
        return exit.ok() ? std::optional(results) : std::nullopt;
    };
    const auto expected = results_of(workspace.launch_of(attempt.command.argv(), attempt.variables));

    const auto directory = workspace.make_run_directory();
    os::write_file(path::join(directory, path::name(shared_input)), head.input(text, head.cuts.back()));
    auto launch = workspace.launch_of(anonymous.argv(), attempt.variables);
    const ResumeChannel channel(launch, directory);
    launch.environment.variables.insert({{protocol::program_variable, program},
                                         {protocol::input_variable, std::string(shared_input)},
                                         {protocol::names_variable, names},
                                         {protocol::prologue_variable, fmt::to_string(head.prologue)}});
    return expected && expected == results_of(launch);
}

}  // namespace cudac::snapshot
