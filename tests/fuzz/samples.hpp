// Valid input for each parser, for the fuzzer to start from.
#pragma once

#include "support/text.hpp"

namespace cudac::fuzz {

Words flag_samples();
Words ini_samples();
Words options_file_samples();
Words stage_list_samples();
Words diagnostic_samples();
Words cache_entry_samples();
Words worker_stream_samples();
Words report_samples();
Words elf_samples();

}  // namespace cudac::fuzz
