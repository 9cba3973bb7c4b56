#include "config/keys.hpp"

#include <array>

#include "support/text.hpp"

namespace cudac::config {
namespace {

using enum Type;
constexpr Origin own = Origin::cudac;
constexpr Origin theano = Origin::theano;

constexpr auto table = std::to_array<Key>({
    {"jobs", &Values::jobs, own, positive, nullptr, "Most stages at once"},
    {"verify", &Values::verify, own, share, "0",
     "The share of calls, from 0 to 1, that plain nvcc also runs, for comparison"},
    {"kernels.only", &Values::kernels_only, own, text, "",
     "Compile only the kernels whose names contain one of these texts. It cannot be set in a checkout's cudac.ini"},
    {"kernels.split", &Values::kernels_split, own, boolean, "false",
     "Compile a source's kernels in parts, side by side"},
    {"shortcuts.off", &Values::shortcuts_off, own, text, "",
     "Names of shortcuts not to take, separated by commas, or `all`"},
    {"shortcuts.on", &Values::shortcuts_on, own, text, "",
     "Names of shortcuts to take although they are off by default"},
    {"resume.max_memory", &Values::resume_max_memory, own, size, nullptr,
     "The most memory that waiting compilers hold"},
    {"resume.idle_timeout", &Values::resume_idle_timeout, own, count, "900",
     "Seconds after which an unused waiting compiler leaves"},
    {"resume.when_idle", &Values::resume_when_idle, own, boolean, "true",
     "After a source was compiled alone, make its heads at once, unless CI is set"},
    {"log.file", &Values::log_file, own, path, "", "A debug log of keys, lookups and scheduling"},
    {"explain", &Values::explain, own, boolean, "false", "Say why each stage ran, in every mode"},
    {"color", &Values::color, own, when, "auto", "When to colour messages: auto, always or never"},
    {"project_settings", &Values::project_settings, own, boolean, "true",
     "False ignores a checkout's cudac.ini. It cannot be set there"},
    {"cache.enabled", &Values::cache_enabled, own, boolean, "true", "Use the cache"},
    {"cache.dir", &Values::cache_dir, own, path, nullptr, "Where the cache is"},
    {"cache.max_size", &Values::cache_max_size, own, size, "10G",
     "The size past which the least recently used entries go; 0 for none"},
    {"cache.base_dir", &Values::cache_base_dir, own, path, "",
     "Paths below it are made relative, so that checkouts share entries"},
    {"cache.relocate", &Values::cache_relocate, own, boolean, "false",
     "With cache.base_dir, share builds with debug data too"},
    {"cache.remote", &Values::cache_remote, own, url, "", "A shared cache"},
    {"cache.remote_read_only", &Values::cache_remote_read_only, own, boolean, "false",
     "Never write to the shared cache"},
    {"cache.remote_timeout", &Values::cache_remote_timeout, own, positive, "5",
     "The most seconds that a call waits for the shared cache"},
    {"remote.launcher", &Values::remote_launcher, own, text, "", "A command prefix that runs a stage elsewhere"},
    {"remote.jobs", &Values::remote_jobs, own, positive, "32", "Most stages that run elsewhere at once"},
    {"remote.min_stage_ms", &Values::remote_min_stage_ms, own, count, "300", "A stage expected to take less runs here"},
    {"remote.timeout", &Values::remote_timeout, own, positive, "15",
     "Seconds with no sign of a remote job before it runs here"},
    {"remote.worker", &Values::remote_worker, own, text, "",
     "cudac's path on the other machines, if it is not the same"},
    {"report.dir", &Values::report_dir, own, path, "", "Each call leaves a report there"},
    {"launcher.filter_noise", &Values::launcher_filter_noise, own, boolean, "false",
     "Filter and fold messages under `cudac nvcc` too"},
    {"nvcc.flags", &Values::nvcc_flags, theano, flags, "", "Flags for every build"},
    {"nvcc.fastmath", &Values::nvcc_fastmath, theano, boolean, "false", "Add -use_fast_math"},
    {"nvcc.compiler_bindir", &Values::nvcc_compiler_bindir, theano, path, "", "The host compiler, or its directory"},
    {"nvcc.cudafe", &Values::nvcc_cudafe, theano, cudafe, "always",
     "With `heuristic`, a source with no device code skips the CUDA stages"},
    {"cuda.root", &Values::cuda_root, theano, path, nullptr, "The toolkit"},
    {"cuda.enabled", &Values::cuda_enabled, theano, boolean, "true", "False refuses every build"},
    {"device", &Values::device, theano, device, "cpu", "The GPU to build for"},
    {"init_gpu_device", &Values::init_gpu_device, theano, optional_device, "",
     "The GPU to build for when `device` is cpu"},
    {"force_device", &Values::force_device, theano, boolean, "false", "A missing GPU is an error"},
    {"print_active_device", &Values::print_active_device, theano, boolean, "true",
     "Name the GPU that chose the architecture"},
    {"cublas.lib", &Values::cublas_lib, theano, text, "cublas", "The library that `--libs cublas` means"},
    {"pthreads.inc_dir", &Values::pthreads_inc_dir, theano, path, "", "An include directory for every build"},
    {"pthreads.lib_dir", &Values::pthreads_lib_dir, theano, path, "", "A library directory for every build"},
    {"pthreads.lib", &Values::pthreads_lib, theano, text, "", "A library for every build"},
    {"cmodule.remove_gxx_opt", &Values::cmodule_remove_gxx_opt, theano, boolean, "false", "Drop the -O flags"},
    {"cmodule.compilation_warning", &Values::cmodule_compilation_warning, theano, boolean, "false",
     "Show the compilers' output unfiltered"},
    {"base_compiledir", &Values::base_compiledir, theano, path, "~/.theano", "Holds the compile directory"},
    {"compiledir_format", &Values::compiledir_format, theano, text, "cudac_%(short_platform)s-%(processor)s",
     "The compile directory's name"},
    {"compiledir", &Values::compiledir, theano, path, nullptr, "Where modules go"},
    {"compile.wait", &Values::compile_wait, theano, positive, "5",
     "Seconds before a waiting build says whom it waits for"},
    {"compile.timeout", &Values::compile_timeout, theano, count, nullptr,
     "Seconds before a waiting build goes ahead by itself; 0 for never"},
    {"profile", &Values::profile, theano, boolean, "false", "Print the slowest stages"},
    {"profiling.n_ops", &Values::profiling_n_ops, theano, count, "20", "How many stages `profile` prints"},
});

constexpr std::string_view run_time_sections =
    " debugmode nanguardmode dnn experimental gpuarray numpy optdb profiling scan tensor traceback warn ";

constexpr std::string_view run_time_keys =
    " allow_gc assert_no_cpu_op blas.ldflags cache_optimizations cast_policy check_input cmodule.age_thresh_use "
    "cmodule.preload_cache cmodule.warn_no_version compute_test_value compute_test_value_opt contexts "
    "conv.assert_shape cxx enable_initial_driver_test exception_verbosity floatx gcc.cxxflags "
    "gpu.local_elemwise_fusion gpuelemwise.sync home int_division lib.amdlibm lib.cnmem lib.cumem linker "
    "metaopt.verbose mode nocleanup on_opt_error on_shape_error on_unused_input openmp openmp_elemwise_minsize "
    "optimizer optimizer_excluding optimizer_including optimizer_requiring optimizer_verbose print_global_stats "
    "print_test_value profile_memory profile_optimizer pycuda.init reoptimize_unpickled_function unittests.rseed "
    "unpickle_function vm.lazy warn_float64 ";

}  // namespace

std::span<const Key> key_table() { return table; }

const Key* find_key(std::string_view name) {
    const auto* found = std::find_if(table.begin(), table.end(), [&](const Key& key) { return key.name == name; });
    return found == table.end() ? nullptr : found;
}

bool is_run_time_key(std::string_view name) {
    const auto dot = name.find('.');
    return contains(run_time_keys, fmt::format(" {} ", name)) ||
           (dot != std::string_view::npos && contains(run_time_sections, fmt::format(" {} ", name.substr(0, dot))));
}

}  // namespace cudac::config
