#include "launch/resources.hpp"

#include "launch/process_run.hpp"
#include "support/elf.hpp"
#include "support/record.hpp"

namespace cudac::launch {
namespace {

/// By the function's place in the symbol table.
using Functions = std::map<std::uint32_t, FunctionUse>;

/// Each attribute in an .nv.info section has a format, a number, and then a size and data, or a small value.
void for_each_attribute(std::string_view section, const std::function<void(std::uint8_t, std::string_view)>& visit) {
    constexpr std::uint8_t sized_format = 4;
    for (auto rest = section; rest.size() >= 4;) {
        const std::size_t size =
            elf::read<std::uint8_t>(rest, 0) == sized_format ? elf::read<std::uint16_t>(rest, 2) : 0;
        visit(elf::read<std::uint8_t>(rest, 1), rest.substr(4, size));
        rest.remove_prefix(std::min(4 + size, rest.size()));
    }
}

/// The data of those wanted here is a symbol and a value.
void read_attributes(std::string_view section, std::size_t symbols, Functions& functions) {
    constexpr std::uint8_t frame_size = 0x11;
    constexpr std::uint8_t stack_with_callees = 0x12;
    constexpr std::uint8_t register_count = 0x2F;
    constexpr std::uint32_t unknown = 0xFFFFFFFF;
    for_each_attribute(section, [&](std::uint8_t attribute, std::string_view data) {
        const auto symbol = elf::read<std::uint32_t>(data, 0);
        const auto value = elf::read<std::uint32_t>(data, 4);
        if (data.size() != 8 || symbol >= symbols || value == unknown) return;
        if (attribute == register_count) functions[symbol].registers = value;
        if (attribute == frame_size || attribute == stack_with_callees)
            functions[symbol].stack_bytes = std::max<std::uint64_t>(functions[symbol].stack_bytes, value);
    });
}

/// .nv.callgraph holds lists of pairs, each list after a pair (0, -N).
void read_calls(std::string_view section, const std::vector<elf::Symbol>& symbols, Functions& functions) {
    enum List : std::int32_t { direct_calls = -1, addresses_taken = -2, indirect_callers = -3 };
    std::int32_t list = 0;
    Words pointed_to;
    for (auto rest = section; rest.size() >= 8; rest.remove_prefix(8)) {
        const auto first = elf::read<std::uint32_t>(rest, 0);
        const auto second = elf::read<std::uint32_t>(rest, 4);
        if (first == 0) list = static_cast<std::int32_t>(second);
        if (first == 0 || first >= symbols.size()) continue;
        if (list == direct_calls && second < symbols.size()) {
            functions[first].callees.emplace_back(symbols[second].name);
            functions.try_emplace(second);
        }
        if (list == addresses_taken) pointed_to.emplace_back(symbols[first].name);
        if (list == indirect_callers) append(functions[first].callees, pointed_to);
    }
}

/// From the output of `ptxas -v`. In a whole program, the functions that follow a kernel there are its own copies.
void add_spills(CubinUse& cubin, std::string_view output) {
    const bool is_whole = cubin.origin == CubinUse::Origin::whole_program;
    std::map<std::string_view, std::uint64_t> spills;
    std::string_view current;
    while (!output.empty()) {
        constexpr std::string_view properties = "Function properties for ";
        const auto line = take_line(output);
        if (const auto kernel = between(line, "Compiling entry function '", "'"); !kernel.empty()) current = kernel;
        if (const auto at = line.find(properties); at != std::string_view::npos && !is_whole)
            current = trim(line.substr(at + properties.size()));
        spills[current] += leading_number(between(line, "stack frame,", "bytes spill stores"));
    }
    for (auto& function : cubin.functions) function.spill_bytes = spills[function.symbol];
}

class ResourcesRun : public ProcessRun {
  public:
    using ProcessRun::ProcessRun;

    Draft execute(const Monitor& monitor) override {
        const auto file = stage.file(plan::Use::input, plan::Role::cubin);
        auto cubin = read_cubin_use(os::MappedFile(workspace.path_of(file)).bytes(), stage.arch);
        if (stage.has_flag(plan::linked_cubin)) cubin.origin = CubinUse::Origin::device_link;
        if (cubin.origin == CubinUse::Origin::whole_program)
            std::erase_if(cubin.functions, [](const FunctionUse& function) { return !function.is_kernel; });
        auto draft = ask_for_spills(cubin, monitor);
        os::write_file(workspace.path_of(stage.file(plan::Use::output, plan::Role::resources)), record::encode(cubin));
        return draft;
    }

  private:
    Draft ask_for_spills(CubinUse& cubin, const Monitor& monitor) {
        constexpr std::size_t longest_argument = 100'000;
        Words with_stack;
        for (const auto& function : cubin.functions) {
            if (!function.spill_bytes) with_stack.push_back(function.symbol);
        }
        if (with_stack.empty() || stage.tool.empty()) {
            attempt.command.shortcuts.clear();
            return {.result = {Status::ran}, .is_worth_storing = false};
        }
        const auto entries = "--entry=" + join(with_stack, ",");
        if (cubin.origin == CubinUse::Origin::whole_program && entries.size() < longest_argument &&
            !stage.has_flag_starting({"-e", "--entry"}))
            attempt.command.arguments.push_back({entries});
        auto draft = ProcessRun::execute(monitor);
        if (auto& exit = draft.result.exit; draft.result.status == Status::ran)
            add_spills(cubin, std::exchange(exit.err, "") + std::exchange(exit.out, ""));
        return draft;
    }
};

}  // namespace

CubinUse read_cubin_use(std::string_view cubin, std::string_view arch) {
    constexpr std::uint8_t entry_mark = 0x10;
    constexpr std::uint16_t executable_type = 2;
    constexpr std::uint64_t reserved_shared_bytes = 1024;

    const auto sections = elf::sections(cubin);
    const auto symbols = elf::symbols(sections, ".symtab");
    std::map<std::string_view, elf::Section, std::less<>> named;
    for (const auto& section : sections) named[section.name] = section;
    Functions functions;
    read_attributes(named[".nv.info"].data, symbols.size(), functions);
    const bool is_linked = elf::read<std::uint16_t>(cubin, 0x10) == executable_type;
    read_calls(named[".nv.callgraph"].data, symbols, functions);

    // From sm_90 on, the first kilobyte of a linked kernel's shared memory is the system's.
    const bool has_reserve = is_linked && leading_number(arch.substr(arch.find('_') + 1)) >= 90;
    std::set<std::string_view> left_out;
    for (const auto& symbol : symbols) {
        if (const auto at = symbol.name.find(left_out_prefix); at != std::string_view::npos)
            left_out.insert(symbol.name.substr(at + left_out_prefix.size()));
    }
    CubinUse use{is_linked ? CubinUse::Origin::whole_program : CubinUse::Origin::relocatable, {}};
    for (auto& [index, function] : functions) {
        function.symbol = symbols[index].name;
        function.is_defined = symbols[index].defined;
        function.is_kernel = function.is_defined && (symbols[index].other & entry_mark) != 0;
        function.is_left_out = left_out.contains(function.symbol);
        if (function.stack_bytes == 0 || function.is_left_out) function.spill_bytes = 0;
        if (const auto shared = named.find(".nv.shared." + function.symbol); shared != named.end())
            function.shared_bytes =
                shared->second.size - (has_reserve ? std::min(reserved_shared_bytes, shared->second.size) : 0);
        use.functions.push_back(std::move(function));
    }
    return use;
}

std::map<std::string, LaunchBounds> read_launch_bounds(std::string_view cubin) {
    constexpr std::string_view prefix = ".nv.info.";
    constexpr std::uint8_t most_threads = 0x05;
    constexpr std::uint8_t required_threads = 0x10;
    std::map<std::string, LaunchBounds> bounds;
    for (const auto& section : elf::sections(cubin)) {
        if (!section.name.starts_with(prefix)) continue;
        for_each_attribute(section.data, [&](std::uint8_t attribute, std::string_view data) {
            const auto [x, y, z] = elf::read<std::array<std::uint32_t, 3>>(data, 0);
            if ((attribute == most_threads || attribute == required_threads) && x * y * z > 0)
                bounds[std::string(section.name.substr(prefix.size()))] = {std::min(x * y * z, 1024U),
                                                                           attribute == required_threads};
        });
    }
    return bounds;
}

std::unique_ptr<Run> make_resources_run(const Site& site, Attempt& attempt) {
    return std::make_unique<ResourcesRun>(site, attempt);
}

}  // namespace cudac::launch
