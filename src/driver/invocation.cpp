#include "driver/invocation.hpp"

#include "os/files.hpp"

namespace cudac::driver {

Words real_inputs(const flags::Call& call) {
    auto inputs = call.inputs();
    for (auto& input : inputs) input = os::real_path(input);
    return inputs;
}

Report::Output describe_output(const std::string& destination, const cache::StoredFile& file) {
    return {destination, file.size, "sha256:" + file.digest.hex()};
}

}  // namespace cudac::driver
