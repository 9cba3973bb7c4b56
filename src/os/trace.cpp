#include "os/trace.hpp"

namespace cudac::os {

void add_uses(Trace& trace, const Trace& earlier) {
    for (const auto& [path, stamp] : earlier.read) {
        // A file that was seen in two states matches neither.
        if (auto& known = trace.read.emplace(path, stamp).first->second; known != stamp) known = {};
    }
    trace.resolved.insert(earlier.resolved.begin(), earlier.resolved.end());
    for (const auto set :
         {&Trace::libraries, &Trace::absent, &Trace::probed, &Trace::denied, &Trace::listed, &Trace::variables})
        (trace.*set).insert((earlier.*set).begin(), (earlier.*set).end());
}

void forget_paths(Trace& trace, const std::function<bool(const std::string&)>& is_forgotten) {
    for (auto* files : {&trace.read, &trace.resolved})
        std::erase_if(*files, [&](const auto& file) { return is_forgotten(file.first); });
    for (auto* paths : {&trace.absent, &trace.probed, &trace.denied, &trace.listed})
        std::erase_if(*paths, is_forgotten);
}

}  // namespace cudac::os
