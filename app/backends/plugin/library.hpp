#pragma once

#include <string>

#include "app/model/conventions.hpp"
#include "fhegpu/plugin.h"

namespace fhegpu::plugin {

/// Loads a plugin for the rest of the process. Members that its version lacks are zero. Throws
/// BackendError if it is missing, is no plugin, or is of a later version.
fhegpu_plugin load(const std::string& path);

/// Throws Unsupported or BackendError, with the plugin's message, unless the call succeeded.
void check(fhegpu_status status, std::string_view function);

Conventions conventions_of(const fhegpu_plugin& plugin);

fhegpu_parameters parameters_of(const Parameters& set);

}  // namespace fhegpu::plugin
