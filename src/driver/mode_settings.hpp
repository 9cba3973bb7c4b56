// Which modes a call gets. Their objects are not nvcc's, so no other tool's cache may come to hold one.
#pragma once

#include "config/settings.hpp"
#include "modes/kernel_modes.hpp"

namespace cudac::driver {

struct ModeSettings {
    /// Throws UsageError.
    ModeSettings(const config::Settings& settings, const os::Environment& environment);

    modes::Modes modes;
    std::string refusal;  ///< Why a mode that was asked for is off.
};

/// For a command whose compiles have a mode on.
void turn_off_other_caches(os::Environment& environment);

}  // namespace cudac::driver
