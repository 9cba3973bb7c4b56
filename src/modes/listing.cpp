#include "modes/listing.hpp"

namespace cudac::modes {

std::vector<ListedKernel> list_kernels(std::string_view ptx) {
    constexpr std::string_view entry = ".entry ";
    std::vector<ListedKernel> kernels;
    std::optional<ListedKernel> named;
    for (auto rest = ptx; !rest.empty();) {
        const auto offset = ptx.size() - rest.size();
        const auto line = take_line(rest);
        if (line.starts_with('.') && contains(line, entry)) {
            const auto name = line.substr(line.find(entry) + entry.size());
            named = {std::string(trim(name.substr(0, name.find('(')))), {}, offset};
        }
        if (named && line.ends_with(';') && !line.starts_with(".pragma")) named.reset();
        if (named && line == "{") kernels.push_back(*std::exchange(named, std::nullopt));
        if (!kernels.empty() && trim(line).starts_with(kernel_mark)) {
            kernels.back().id = KernelId::read(trim(line).substr(kernel_mark.size()));
            kernels.back().mark = offset;
        }
    }
    return kernels;
}

}  // namespace cudac::modes
