#include "cli/commands.hpp"
#include "driver/drop_in.hpp"

#include "driver/idle_heads.hpp"
#include "os/host.hpp"
#include "os/io.hpp"
#include "os/signals.hpp"
#include "support/error.hpp"

namespace cudac {
namespace {

int dispatch(const Words& argv) {
    if (argv.empty()) throw UsageError("no command");
    if (argv.size() == 2 && argv[1] == driver::make_heads_option) return driver::make_heads();
    if (const auto command = driver::find_compiler_command(argv)) return driver::run_drop_in(*command);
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
