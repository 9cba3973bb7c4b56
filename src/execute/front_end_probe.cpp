#include "execute/front_end_probe.hpp"

namespace cudac::execute {

FrontEndProbe::FrontEndProbe(const plan::Stage& cicc, Words argv, const Variables& variables, const Workspace& real,
                             const os::Environment& environment)
    : workspace_(environment), ir_file_(workspace_.path_of(cicc.outputs.back())) {
    for (const auto& file : cicc.inputs) os::replace_with_link(workspace_.path_of(file), real.path_of(file));
    argv.emplace_back("-lto");
    process_.emplace(Workspace::Run(workspace_, std::move(argv), variables, false).launch);
}

bool FrontEndProbe::has_just_ended() {
    if (!process_ || process_->pump(0)) return false;
    exit_ = process_->wait();
    process_.reset();
    if (exit_.ok() && os::is_file(ir_file_)) ir_ = os::digest_of_file(ir_file_);
    return true;
}

}  // namespace cudac::execute
