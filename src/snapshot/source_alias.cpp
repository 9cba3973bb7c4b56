#include "snapshot/source_alias.hpp"

#include "os/path.hpp"

namespace cudac::snapshot {

std::optional<SourceAlias> SourceAlias::of(const plan::Stage& stage, std::string_view text,
                                           const os::Environment& environment) {
    const auto source = stage.file(plan::Use::literal, plan::Role::source);
    const auto is_plain = [](char c) { return is_word_character(c) || contains(".+-", c); };
    const auto argv = stage.argv();
    // A script in the compiler's place may work on the output.
    const bool applies = std::ranges::all_of(path::name(source), is_plain) && std::ranges::count(argv, source) == 1 &&
                         stage.outputs().size() == 1 &&
                         stage.find(plan::Use::output, plan::Role::preprocessed) != nullptr &&
                         !stage.has_flag_starting({"-ffile-prefix-map", "-fmacro-prefix-map"}) &&
                         !environment.find("DEPENDENCIES_OUTPUT") && !environment.find("SUNPRO_DEPENDENCIES") &&
                         os::read_head(os::find_program(stage.tool, environment.get("PATH")), 4) == "\177ELF";
    // gcc obeys a line marker that returns to the source only if it gives the name that gcc knows.
    if (!applies || contains(text, fmt::format("{}\"", path::name(source)))) return std::nullopt;
    // No text that is being compiled holds the digest of this build of the tracer by chance.
    return SourceAlias(source, fmt::format("cudac_{:.20}{}", os::Tracer::library().hex(), path::extension(source)));
}

std::string SourceAlias::path() const { return source_.substr(0, source_.size() - path::name(source_).size()) + name_; }

plan::Stage SourceAlias::with_fixed_output(plan::Stage command) {
    auto& output = *command.find(plan::Use::output, plan::Role::preprocessed);
    output.use = plan::Use::literal;
    output.value = output_path;
    return command;
}

plan::Stage SourceAlias::shared_command(plan::Stage command) const {
    command.find(plan::Use::literal, plan::Role::source)->value = path();
    return with_fixed_output(std::move(command));
}

bool SourceAlias::may_show_in(const os::Trace& trace) const {
    const auto source = os::status(source_).stamp;
    const auto is_source = [&](const auto& file) {
        return file.second.inode == source.inode && file.second.device == source.device;
    };
    const auto has_alias = [&](const std::string& path) { return contains(path, name_); };
    return std::ranges::any_of(trace.read, is_source) || std::ranges::any_of(trace.absent, has_alias) ||
           std::ranges::any_of(trace.written, [](const std::string& path) { return path != output_path; });
}

std::optional<std::string> SourceAlias::with_real_name(std::string_view output) const {
    auto rest = output;
    if (!contains(take_line(rest), name_)) return std::nullopt;
    return replace_all(output, name_, path::name(source_));
}

}  // namespace cudac::snapshot
