#include "plan/read_graph.hpp"

#include "os/path.hpp"
#include "plan/read_command.hpp"
#include "support/error.hpp"

namespace cudac::plan {
namespace {

class GraphReader {
  public:
    explicit GraphReader(const CallFiles& files) : files_(files), inputs_(files.inputs.begin(), files.inputs.end()) {
        for (const auto& plain_name : files.plain_names) inputs_.insert(plain_name.name);
    }

    void add_depfile(const std::string& destination) {
        if (graph.stages.empty()) throw NotUnderstood("the stage list starts with a depfile");
        graph.stages.push_back(
            {.kind = &kinds::dependencies, .unit = graph.stages.back().unit, .arguments = {{destination}}});
    }

    void add_command(const Words& argv) {
        auto [stage, final_outputs] = read_command(argv, inputs_);
        restore_real_names(stage);
        add_checked_output(stage);
        for (const auto position : final_outputs) deliver(stage, stage.arguments[position]);
        add_included_files(stage);
        for (auto& argument : stage.arguments) {
            if (argument.use == Use::input) argument.role = writer_of(argument.value).role;
        }
        stage.unit = unit_of(stage);
        describe_toolkit(stage, !final_outputs.empty());
        for (const auto& argument : stage.arguments) {
            if (argument.use == Use::output) claim(stage, argument);
        }
        graph.stages.push_back(std::move(stage));
    }

    Graph graph;

  private:
    struct Writer {
        std::size_t stage = 0;
        Role role = Role::none;
    };

    void restore_real_names(Stage& stage) const {
        for (const auto& [name, given, absolute] : files_.plain_names) {
            for (auto& argument : stage.arguments)
                argument.value =
                    replace_all(argument.value, name, argument.option == "--orig_src_path_name" ? absolute : given);
        }
    }

    /// A stage never writes to the user's file, which is replaced only when all has gone well.
    void deliver(const Stage& stage, Argument& output) {
        const auto index = graph.deliverables.size();
        if (!files_.destinations.empty() && index >= files_.destinations.size())
            throw NotUnderstood("the stage list has too many outputs");
        const auto destination = files_.destinations.empty() ? output.value : files_.destinations[index];
        // The linker writes the output's name into version definitions, and ptxas and nvlink into debug data.
        // Elsewhere the name would only spoil keys.
        const bool records_name = stage.is(kinds::link) || stage.is(kinds::ptxas) || stage.is(kinds::tileiras) ||
                                  stage.is(kinds::device_link);
        auto& file = delivered_[output.value];
        file = output.value =
            path::join(output_folder, records_name ? path::name(destination) : fmt::format("result{}", index));
        output.use = Use::output;
        graph.deliverables.push_back({output.value, destination});
    }

    /// Under -ptx with an architecture, ptxas reads the finished output, only to check it.
    void add_checked_output(Stage& stage) const {
        for (auto& argument : stage.arguments) {
            const auto found = delivered_.find(argument.value);
            if (stage.is(kinds::ptxas) && argument.is_flag() && found != delivered_.end())
                argument = {found->second, Use::input};
        }
    }

    /// The host code includes the stub that cudafe++ names, and the stub includes the fatbin that cicc names.
    void add_included_files(Stage& stage) const {
        const auto inputs = stage.inputs();
        if (!stage.kind->preprocesses || inputs.size() != 1 || writer_of(inputs[0]).role != Role::host_code) return;
        const auto stub = graph.stages[writer_of(inputs[0]).stage].option_value("--stub_file_name");
        stage.arguments.push_back(implicit_file(stub, Use::input));
        // The second holds the tile kernels.
        for (const auto* option : {"--include_file_name", "--include_alt_file_name"}) {
            const auto fatbin = graph.stages[writer_of(stub).stage].option_value(option);
            if (!fatbin.empty()) stage.arguments.push_back(implicit_file(fatbin, Use::input));
        }
    }

    [[nodiscard]] const Writer& writer_of(const std::string& file) const {
        const auto found = writers_.find(file);
        if (found == writers_.end()) throw NotUnderstood("no stage in the list writes " + quoted_text(file));
        return found->second;
    }

    std::size_t unit_of(const Stage& stage) {
        if (stage.kind->joins_units) return 0;
        std::set<std::size_t> units;
        for (const auto& file : stage.inputs()) units.insert(graph.stages[writer_of(file).stage].unit);
        if (!units.empty()) return units.size() == 1 ? *units.begin() : 0;
        const auto source = stage.file(Use::literal, Role::source);
        if (source.empty())
            throw NotUnderstood(fmt::format("a stage of {} reads no known source", quoted_text(stage.tool)));
        const auto [place, is_new] = units_.emplace(source, graph.units.size());
        if (is_new) graph.units.push_back({source});
        return place->second;
    }

    /// Each architecture's nvlink writes the same registration file, and the last one's is used.
    /// The earlier ones get names of their own, so that they can run side by side.
    void claim(const Stage& stage, const Argument& output) {
        const auto& file = output.value;
        if (const auto found = writers_.find(file); found != writers_.end()) {
            const auto reads_it = [&](const Stage& each) { return has(each.inputs(), file); };
            const auto earlier = graph.stages.begin() + static_cast<std::ptrdiff_t>(found->second.stage);
            if (earlier == graph.stages.end() || reads_it(stage) || std::any_of(earlier, graph.stages.end(), reads_it))
                throw NotUnderstood(fmt::format("the stage list writes {} twice", quoted_text(file)));
            for (auto& argument : earlier->arguments) {
                if (argument.use == Use::output && argument.value == file)
                    argument.value.insert(0, earlier->arch + '.');
            }
        }
        writers_[file] = {graph.stages.size(), output.role};
    }

    void describe_toolkit(const Stage& stage, bool is_final) {
        if (const auto major = stage.flag_value("-D__CUDACC_VER_MAJOR__="); !major.empty())
            graph.version = toolkit::read_version(major + '.' + stage.flag_value("-D__CUDACC_VER_MINOR__="));
        if (graph.host_compiler.empty() && stage.has_flag_starting({"-D__CUDA_ARCH_LIST__="}))
            graph.host_compiler = stage.tool;
        for (const auto& argument : stage.arguments) {
            if (!argument.prefix.starts_with("--image3=")) continue;
            const auto kind = between(argument.prefix, "kind=", ",");
            if (kind == "tileir") continue;
            const auto* family = kind == "elf" ? "sm" : kind == "ptx" ? "compute" : "lto";
            add_once(graph.architectures, fmt::format("{}_{}", family, between(argument.prefix, "sm=", ",")));
        }
        if (is_final && (stage.is(kinds::cicc) || stage.is(kinds::ptxas))) add_once(graph.architectures, stage.arch);
    }

    const CallFiles& files_;
    std::set<std::string> inputs_;
    std::map<std::string, Writer> writers_;
    std::map<std::string, std::size_t> units_;
    std::map<std::string, std::string> delivered_;  ///< The scratch file for each output that the list names.
};

void mark_by_products(Graph& graph) {
    std::set<std::string> wanted;
    for (const auto& stage : graph.stages) {
        for (auto& file : stage.inputs()) wanted.insert(std::move(file));
    }
    for (const auto& deliverable : graph.deliverables) wanted.insert(deliverable.file);
    for (auto& stage : graph.stages) {
        for (auto& argument : stage.arguments) {
            // A depfile is made from the preprocessor's output.
            argument.is_by_product =
                argument.use == Use::output && argument.role != Role::preprocessed && !wanted.contains(argument.value);
        }
    }
}

}  // namespace

Graph read_graph(Listing listing, const CallFiles& files) {
    GraphReader reader(files);
    for (const auto& command : listing.commands) {
        if (command.argv.empty())
            reader.add_depfile(command.depfile);
        else
            reader.add_command(command.argv);
    }
    auto graph = std::move(reader.graph);
    if (graph.deliverables.empty()) throw NotUnderstood("the stage list has no output");
    mark_by_products(graph);
    for (const auto& removed : listing.removed) {
        if (const auto start = removed.find(in_scratch("")); start != std::string::npos)
            graph.strays.insert(removed.substr(start + in_scratch("").size()));
    }
    graph.variables = std::move(listing.variables);
    graph.warnings = std::move(listing.warnings);
    return graph;
}

}  // namespace cudac::plan
