// The value of every setting. A field is named after its key, with an underscore for the dot.
#pragma once

#include <cstdint>
#include <string>

namespace cudac::config {

struct Values {
    std::uint64_t jobs = 0;
    double verify = 0;
    std::string kernels_only;
    bool kernels_split = false;
    std::string shortcuts_off;
    std::string shortcuts_on;
    std::uint64_t resume_max_memory = 0;
    std::uint64_t resume_idle_timeout = 0;
    bool resume_when_idle = false;
    std::string log_file;
    bool explain = false;
    std::string color;
    bool project_settings = false;
    bool cache_enabled = false;
    std::string cache_dir;
    std::uint64_t cache_max_size = 0;
    std::string cache_base_dir;
    bool cache_relocate = false;
    std::string cache_remote;
    bool cache_remote_read_only = false;
    std::uint64_t cache_remote_timeout = 0;
    std::string remote_launcher;
    std::uint64_t remote_jobs = 0;
    std::uint64_t remote_min_stage_ms = 0;
    std::uint64_t remote_timeout = 0;
    std::string remote_worker;
    std::string report_dir;
    bool launcher_filter_noise = false;
    std::string nvcc_flags;
    bool nvcc_fastmath = false;
    std::string nvcc_compiler_bindir;
    std::string nvcc_cudafe;
    std::string cuda_root;
    bool cuda_enabled = false;
    std::string device;
    std::string init_gpu_device;
    bool force_device = false;
    bool print_active_device = false;
    std::string cublas_lib;
    std::string pthreads_inc_dir;
    std::string pthreads_lib_dir;
    std::string pthreads_lib;
    bool cmodule_remove_gxx_opt = false;
    bool cmodule_compilation_warning = false;
    std::string base_compiledir;
    std::string compiledir_format;
    std::string compiledir;
    std::uint64_t compile_wait = 0;
    std::uint64_t compile_timeout = 0;
    bool profile = false;
    std::uint64_t profiling_n_ops = 0;
};

}  // namespace cudac::config
