// Asking nvcc for its list of stages takes longer than all the rest of a hit. It only copies the paths of a source, its
// headers and its outputs into that list. So under cache.base_dir it is asked with made-up ones, and one answer serves
// every checkout.
#pragma once

#include "plan/planner.hpp"

namespace cudac::driver {

class AnonymousCheckout {
  public:
    /// It applies only to one source with a plain path, and adds that one's made-up name to `options`.
    AnonymousCheckout(flags::Call call, plan::Options& options);

    [[nodiscard]] const flags::Call& call() const { return call_; }
    /// Those that nvcc will find out for itself.
    [[nodiscard]] Words real_paths() const;
    [[nodiscard]] std::string with_real_paths(const std::string& list) const;

  private:
    flags::Call call_;
    std::string base_;  ///< Empty if the call is left as it is.
};

}  // namespace cudac::driver
