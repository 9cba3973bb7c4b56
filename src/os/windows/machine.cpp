#include "os/machine.hpp"

#include <algorithm>

#include "os/environment.hpp"
#include "os/windows/win32.hpp"

namespace cudac::os {

std::string host_name() { return Environment::current().get("COMPUTERNAME"); }

std::string processor() { return Environment::current().get("PROCESSOR_ARCHITECTURE"); }

std::string processor_identity() { return Environment::current().get("PROCESSOR_IDENTIFIER"); }

unsigned process_id() { return GetCurrentProcessId(); }

unsigned usable_cores(const std::string& /*root*/) {
    // The call gives 0 when it fails.
    return std::max<unsigned>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}

}  // namespace cudac::os
