#include "cli/commands.hpp"
#include "driver/launcher.hpp"
#include "os/environment.hpp"
#include "os/host.hpp"
#include "os/io.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "support/error.hpp"

namespace cudac {
namespace {

int dispatch(const Words& argv) {
    if (argv.empty()) throw UsageError("no command");
    if (os::is_program_named(argv[0], "nvcc")) return driver::stand_in_for_nvcc("nvcc", {argv.begin() + 1, argv.end()});
    if (argv.size() > 1 && (argv[1].starts_with("nvcc") ||
                            (path::has_directory(argv[1]) && argv[1][0] != '-' && !argv[1].ends_with(".cu")))) {
        return driver::stand_in_for_nvcc(argv[1], {argv.begin() + 2, argv.end()});
    }
    return cli::parse_and_run({argv.begin() + 1, argv.end()});
}

int complain(const std::exception& error, ExitCode code) {
    os::print(os::Stream::err, fmt::format("cudac: error: {}\n", error.what()));
    return static_cast<int>(code);
}

}  // namespace
}  // namespace cudac

int main(int count, char** arguments) {
    using namespace cudac;
    int code = 0;
    try {
        code = dispatch(os::start_program(count, arguments));
    } catch (const Interrupted&) {
        code = static_cast<int>(ExitCode::failed);
    } catch (const Error& error) {
        code = complain(error, error.code());
    } catch (const std::exception& error) {
        code = complain(error, ExitCode::failed);
    }
    if (os::pending_signal() != 0) os::die_by_signal(os::pending_signal());
    return code;
}
