#include "cli/kernel_changes.hpp"

#include <fmt/format.h>

#include "diagnostics/names.hpp"
#include "inspect/code_diff.hpp"
#include "inspect/listing.hpp"
#include "report/views.hpp"
#include "support/elf.hpp"

namespace cudac::cli {
namespace {

struct KernelChange {
    std::string name;
    std::string arch;
    std::string status;  ///< "same", "changed", "new" or "gone".
    /// Each has the figure before and after, for those that differ.
    report::Json resources = report::Json::object();
    report::Json instructions = report::Json::object();
    std::string diff = {};
};

/// Reads kernels' code out of one file, whose images are unpacked once each.
class CodeReader {
  public:
    CodeReader(const DeviceCode& code, ImageKind kind) : kind_(kind) {
        std::set<std::size_t> wanted;
        for (const auto& kernel : code.kernels) wanted.insert(kernel.image);
        std::size_t index = 0;
        inspect::for_each_image(code.file->bytes(), kind, [&](const inspect::Image& image) {
            if (wanted.contains(index)) images_[index] = image.bytes;
            ++index;
        });
    }

    /// Equal for equal code, and much quicker to get than a listing of machine code.
    [[nodiscard]] std::string bytes_of(const FoundKernel& kernel) const {
        const auto& image = images_.at(kernel.image);
        if (kind_ == ImageKind::ptx) return inspect::ptx_listing(image, kernel.symbol);
        const auto sections = elf::sections(image);
        const auto text = std::ranges::find(sections, ".text." + kernel.symbol, &elf::Section::name);
        return text == sections.end() ? image : std::string(text->data);
    }

    [[nodiscard]] Words instructions_of(const FoundKernel& kernel, const std::string& disassembler,
                                        const os::Environment& environment) const {
        return inspect::instructions_in(
            kind_ == ImageKind::ptx
                ? bytes_of(kernel)
                : inspect::sass_listing(images_.at(kernel.image), kernel.symbol, disassembler, environment),
            kernel.symbol);
    }

  private:
    ImageKind kind_;
    std::map<std::size_t, std::string> images_;
};

class KernelComparison {
  public:
    KernelComparison(const DeviceCode& before, const DeviceCode& after, const InspectOptions& options)
        : options_(options), kind_(kind_to_show(options)), before_(before, kind_), after_(after, kind_) {}

    KernelChange compare(const FoundKernel& before, const FoundKernel& after) {
        KernelChange change{after.figures.name, after.figures.arch, "same"};
        const auto old_figures = describe_resources(before, options_);
        const auto new_figures = describe_resources(after, options_);
        for (const auto* field : {"registers", "shared_bytes", "stack_bytes", "spill_bytes", "occupancy_percent"}) {
            if (old_figures[field] != new_figures[field] && !old_figures[field].is_null() &&
                !new_figures[field].is_null())
                change.resources[field] = {old_figures[field], new_figures[field]};
        }
        bool has_other_code = before_.bytes_of(before) != after_.bytes_of(after);
        if (has_other_code && can_list()) {
            const auto old_code = before_.instructions_of(before, disassembler_, environment_);
            const auto new_code = after_.instructions_of(after, disassembler_, environment_);
            change.instructions = count_changes(inspect::count_by_kind(old_code), inspect::count_by_kind(new_code));
            change.diff = inspect::diff_of(old_code, new_code, environment_);
            has_other_code = !change.diff.empty();
        }
        if (has_other_code || !change.resources.empty()) change.status = "changed";
        return change;
    }

  private:
    /// Resources can be compared with no disassembler.
    bool can_list() {
        if (kind_ == ImageKind::ptx || std::exchange(has_looked_, true))
            return kind_ == ImageKind::ptx || !disassembler_.empty();
        try {
            disassembler_ = disassembler_for(options_, environment_);
        } catch (const Failure& error) {
            if (options_.show == "sass") throw;
            os::print(
                os::Stream::err,
                fmt::format("cudac: note: instructions are not counted, though --show ptx would. {}\n", error.what()));
        }
        return !disassembler_.empty();
    }

    static report::Json count_changes(std::map<std::string, std::size_t> before,
                                      std::map<std::string, std::size_t> after) {
        report::Json changes{{"all", {0, 0}}};
        std::array<std::size_t, 2> totals{};
        for (const auto& [kind, count] : before) after.try_emplace(kind);
        for (const auto& [kind, count] : after) {
            totals = {totals[0] + before[kind], totals[1] + count};
            if (before[kind] != count) changes[kind] = {before[kind], count};
        }
        changes["all"] = totals;
        return changes;
    }

    const InspectOptions& options_;
    ImageKind kind_;
    CodeReader before_;
    CodeReader after_;
    os::Environment environment_ = os::Environment::current();
    std::string disassembler_;
    bool has_looked_ = false;
};

std::vector<KernelChange> find_kernel_changes(const DeviceCode& before, const DeviceCode& after,
                                              const InspectOptions& options) {
    KernelComparison comparison(before, after, options);
    std::multimap<std::pair<std::string, std::string>, const FoundKernel*> olds;
    // cudafe++ names an unnamed namespace after the module id, which the demangler leaves out.
    for (const auto& kernel : before.kernels)
        olds.emplace(std::pair(kernel.figures.name, kernel.figures.arch), &kernel);
    std::vector<KernelChange> changes;
    for (const auto& kernel : after.kernels) {
        const auto old = olds.extract({kernel.figures.name, kernel.figures.arch});
        changes.push_back(old ? comparison.compare(*old.mapped(), kernel)
                              : KernelChange{kernel.figures.name, kernel.figures.arch, "new"});
    }
    for (const auto& [identity, kernel] : olds) changes.push_back({identity.first, identity.second, "gone"});
    return changes;
}

std::string from_and_to(const report::Json& figures) {
    Words parts;
    for (const auto& [name, pair] : figures.items())
        parts.push_back(fmt::format("{} {} -> {}", replace_all(name, "_", " "), pair[0].dump(), pair[1].dump()));
    return join(parts, ", ");
}

std::string kernel_change_text(const KernelChange& change, bool shows_code) {
    auto text = fmt::format("{} for {}: {}\n", report::printable(diagnostics::short_name(change.name)), change.arch,
                            change.status != "changed" ? change.status
                            : change.resources.empty() ? "its code changed"
                                                       : from_and_to(change.resources));
    if (!change.instructions.empty()) text += fmt::format("  instructions: {}\n", from_and_to(change.instructions));
    return shows_code ? text + change.diff : text;
}

}  // namespace

std::string describe_kernel_changes(const DeviceCode& before, const DeviceCode& after, const InspectOptions& options) {
    const auto changes = find_kernel_changes(before, after, options);
    auto json = report::Json::array();
    std::string text;
    std::size_t same = 0;
    for (const auto& change : changes) {
        json.push_back({{"name", change.name},
                        {"arch", change.arch},
                        {"status", change.status},
                        {"resources", change.resources},
                        {"instructions", change.instructions}});
        if (change.status == "same")
            ++same;
        else
            text += kernel_change_text(change, options.show != "resources");
    }
    if (options.json) return report::to_text(json);
    if (text.empty()) return "No kernel changed.\n";
    return same == 0 ? text
                     : fmt::format("{}{} the same.\n", text,
                                   same == 1 ? "1 other kernel is" : fmt::format("{} other kernels are", same));
}

}  // namespace cudac::cli
