// What travels between a build and a worker, in either direction: a record, and then the files that it describes.
#pragma once

#include "launch/workspace.hpp"

namespace cudac::launch {

struct WorkRequest {
    std::string version;  ///< cudac's.
    Words argv;
    Variables variables;
    Digest tool;
    Words inputs;
    Words outputs;
    Words by_products;

    static auto fields(auto& self) {
        return std::tie(self.version, self.argv, self.variables, self.tool, self.inputs, self.outputs,
                        self.by_products);
    }
};

struct WorkResponse {
    std::string refusal;  ///< Empty if the stage ran and succeeded.
    cache::Dependencies dependencies;
    cache::Transcript transcript;
    std::uint64_t peak_rss_kb = 0;

    static auto fields(auto& self) {
        return std::tie(self.refusal, self.dependencies, self.transcript, self.peak_rss_kb);
    }
};

constexpr std::string_view stage_failed_there = "the stage failed there";

/// The first line of every message.
std::string message_start();

void write_message(const std::string& record, const Words& paths, const os::Sink& sink);

/// `destinations` is given the record, and says where the files go. Throws Failure if the parcel is damaged.
void read_message(const cache::Source& source, const std::function<Words(const std::string& record)>& destinations);

}  // namespace cudac::launch
