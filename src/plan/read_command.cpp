#include "plan/read_command.hpp"

#include <span>

#include "os/path.hpp"
#include "support/error.hpp"

namespace cudac::plan {
namespace {

// Options whose value is the next word. That word is then never taken for an option itself, as in -Xlinker -E.
constexpr auto host_options = std::to_array<std::string_view>(
    {"-o",          "-x",      "-D",         "-U",       "-I",        "-L",        "-B",      "-include", "-imacros",
     "-isystem",    "-iquote", "-idirafter", "-iprefix", "-isysroot", "--sysroot", "--param", "-target",  "-Xlinker",
     "-Xassembler", "-Xclang", "-mllvm",     "-u",       "-z",        "-T",        "-MF",     "-MT",      "-MQ"});
constexpr auto toolkit_options = std::to_array<std::string_view>(
    {"-o", "-olto", "-arch", "-L", "--host-ccbin", "--frandom-seed", "--orig_src_file_name", "--orig_src_path_name",
     "--gen_c_file_name", "--gen_device_file_name", "--stub_file_name", "--include_file_name", "--module_id_file_name",
     "--include_alt_file_name", "--tile_bc_file_name"});

std::vector<Argument> pair_options(const Words& argv, std::span<const std::string_view> options) {
    std::vector<Argument> arguments;
    for (std::size_t i = 1; i < argv.size(); ++i) {
        const auto option = std::find(options.begin(), options.end(), argv[i]);
        const bool has_value = option != options.end() && i + 1 < argv.size();
        i += has_value ? 1 : 0;
        arguments.push_back({.value = argv[i], .option = has_value ? *option : std::string_view()});
    }
    return arguments;
}

const StageKind& kind_of_host_command(const Stage& stage) {
    if (stage.arguments.size() > 2 && stage.arguments[0].value == "cr") return kinds::archive;
    // The host compiler goes by any name, but nvcc gives it this macro every time.
    if (!stage.has_flag_starting({"-D__CUDA_ARCH_LIST__="}) || stage.option_value("-o").empty())
        throw NotUnderstood("the stage list has an unknown tool: " + quoted_text(path::name(stage.tool)));
    if (stage.has_flag("-E")) return kinds::preprocess;
    return stage.has_flag("-c") ? kinds::host_compile : kinds::link;
}

Traits traits_of(const Stage& stage) {
    Traits traits;
    // A link only passes on the debug data of its inputs.
    traits.debug_data = !stage.is(kinds::link) &&
                        (stage.has_flag_starting({"-g", "--generate-line-info", "-lineinfo", "--debug",
                                                  "--device-debug", "-Wa,-g", "-Wa,--g"}) ||
                         std::any_of(stage.arguments.begin(), stage.arguments.end(), [](const Argument& each) {
                             return each.option == "-Xassembler" && starts_with_any(each.value, {"-g", "--g"});
                         }));
    traits.link_time_code = stage.has_flag_starting({"-flto", "-dlto"});
    traits.native_tuning = stage.has_flag_starting({"-march=native", "-mtune=native", "-mcpu=native"});
    traits.needs_real_paths = !stage.is(kinds::link) && stage.has_flag_starting({"-flto", "-fcoverage-mapping"});
    traits.records_paths =
        traits.debug_data || traits.needs_real_paths ||
        (!stage.is(kinds::link) && stage.has_flag_starting({"-ffile-prefix-map", "-fmacro-prefix-map"}));
    traits.relocatable = stage.has_flag("--device-c");
    if (!stage.has_flag_starting({"--clang", "--icc", "--icx", "--pg", "--xlc", "--nvc", "--arm"}))
        traits.gcc_major = static_cast<unsigned>(leading_number(stage.flag_value("--gnu_version=")) / 10'000);
    return traits;
}

std::string architecture_of(const Stage& stage) {
    if (stage.is(kinds::cicc)) return stage.option_value("-arch");
    if (stage.is(kinds::ptxas) || stage.is(kinds::tileiras)) return stage.flag_value("-arch=");
    if (stage.is(kinds::device_link)) return stage.flag_value("--arch=");
    const auto number = stage.is(kinds::preprocess) ? leading_number(stage.flag_value("-D__CUDA_ARCH__=")) : 0;
    return number == 0 ? "" : fmt::format("compute_{}", number / 10);
}

/// How each kind of stage names a file that it writes.
struct OutputOption {
    const StageKind* kind;
    std::string_view name;  ///< With its = if the file is in the same word.
    Role role = Role::none;
};

constexpr auto output_options = std::to_array<OutputOption>({
    {&kinds::preprocess, "-o", Role::preprocessed},
    {&kinds::cudafe, "--gen_c_file_name", Role::host_code},
    {&kinds::cudafe, "--module_id_file_name", Role::module_id},
    {&kinds::cicc, "-o", Role::ptx},
    {&kinds::cicc, "-olto"},
    {&kinds::cicc, "--gen_c_file_name"},
    {&kinds::cicc, "--gen_device_file_name", Role::device_text},
    {&kinds::cicc, "--stub_file_name", Role::stub},
    {&kinds::cicc, "--module_id_file_name", Role::module_id},
    {&kinds::cicc, "--tile_bc_file_name"},
    {&kinds::tileiras, "-o"},
    {&kinds::ptxas, "-o", Role::cubin},
    {&kinds::fatbinary, "--create="},
    {&kinds::fatbinary, "--embedded-fatbin=", Role::fatbin_source},
    {&kinds::host_compile, "-o", Role::object},
    {&kinds::device_link, "-o", Role::cubin},
    {&kinds::device_link, "--register-link-binaries="},
    {&kinds::link, "-o"},
});

void split_off_prefix(Argument& argument, std::size_t size) {
    argument.prefix = argument.value.substr(0, size);
    argument.value.erase(0, size);
}

bool mark_output(const Stage& stage, Argument& argument) {
    // The archiver's command is: ar cr ARCHIVE MEMBER...
    if (stage.is(kinds::archive)) return &argument == &stage.arguments[1];
    for (const auto& [kind, name, role] : output_options) {
        const bool is_joined = name.ends_with('=');
        if (kind != stage.kind || (is_joined ? !argument.value.starts_with(name) : argument.option != name)) continue;
        if (role == Role::module_id && !stage.has_flag("--gen_module_id_file")) return false;
        if (is_joined) split_off_prefix(argument, name.size());
        argument.role = role;
        return true;
    }
    return false;
}

/// False if the argument names no file in the scratch directory.
bool cut_out_scratch_file(Argument& argument) {
    static const auto scratch = in_scratch("");
    const auto start = argument.value.find(scratch);
    if (start == std::string::npos) return false;
    argument.prefix += argument.value.substr(0, start);
    argument.value.erase(0, start + scratch.size());
    if (argument.value.ends_with('"')) {
        argument.value.pop_back();
        argument.suffix = "\"";
    }
    return true;
}

void mark_users_path(Argument& argument, const std::set<std::string>& inputs) {
    const auto& option = argument.option;
    if (option == "-include") {
        argument.role = Role::forced_header;
    } else if (is_one_of(option, {"--orig_src_file_name", "--orig_src_path_name"})) {
        argument.role = Role::source_name;
    } else if (is_one_of(option, {"-I", "-L", "-isystem", "-iquote"})) {
        argument.role = Role::search_directory;
    } else if (!option.empty()) {
        return;
    } else if (inputs.contains(argument.value)) {
        argument.role = Role::source;
    } else if (starts_with_any(argument.value, {"-I", "-L"}) && argument.value.size() > 2) {
        argument.role = Role::search_directory;
        split_off_prefix(argument, 2);
    } else if (argument.value.starts_with("--ident=")) {
        argument.role = Role::source_name;
        split_off_prefix(argument, argument.value.find('=') + 1);
    }
}

}  // namespace

Stage read_host_command(const Words& argv, const std::set<std::string>& inputs) {
    Stage stage{.kind = &kinds::plain_compile, .tool = argv.at(0), .arguments = pair_options(argv, host_options)};
    stage.traits = traits_of(stage);
    for (auto& argument : stage.arguments) mark_users_path(argument, inputs);
    return stage;
}

ReadCommand read_command(const Words& argv, const std::set<std::string>& inputs) {
    ReadCommand read{{.tool = argv.at(0)}, {}};
    auto& stage = read.stage;
    const auto* own_kind = std::find_if(kinds::of_toolkit.begin(), kinds::of_toolkit.end(),
                                        [&](const StageKind* kind) { return kind->tool == path::name(stage.tool); });
    const bool is_toolkits = own_kind != kinds::of_toolkit.end();
    stage.arguments = is_toolkits ? pair_options(argv, toolkit_options) : pair_options(argv, host_options);
    stage.kind = is_toolkits ? *own_kind : &kind_of_host_command(stage);
    stage.traits = traits_of(stage);
    stage.arch = architecture_of(stage);
    stage.can_travel = stage.kind->can_travel;
    for (auto& argument : stage.arguments) {
        const bool is_output = mark_output(stage, argument);
        if (cut_out_scratch_file(argument)) {
            argument.use = is_output ? Use::output : Use::input;
        } else if (is_output) {
            read.final_outputs.push_back(&argument - stage.arguments.data());
        } else {
            mark_users_path(argument, inputs);
        }
    }
    return read;
}

}  // namespace cudac::plan
