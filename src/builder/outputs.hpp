// Where a build's files go. A module NAME is the directory COMPILEDIR/NAME, with the library and libNAME.so in it.
#pragma once

#include "command/platform.hpp"
#include "config/settings.hpp"
#include "cudac/request.hpp"

namespace cudac::builder {

std::string name_of_output(const Request& request);

/// One, except that an object, PTX, cubin or fatbin is made of each source.
Words destinations_of(const Request& request, std::string_view suffix, const config::Settings& settings);

/// Makes the names by which the linker and Python find a module that has been built.
void finish_module(const std::string& library, const std::string& name, bool is_python,
                   const command::Platform& platform);

}  // namespace cudac::builder
