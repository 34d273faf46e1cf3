#pragma once

// Loads a plugin that is a Python file. The package in integrations/python turns its functions into
// a fhegpu_plugin, so the rest of the executable treats it as any other plugin.

#include <string>

#include "fhegpu/plugin.h"

namespace fhegpu::backends::plugin {

/// Runs the file in an interpreter that lasts for the rest of the process, and returns its table of
/// functions. Throws BackendError if Python or its package is missing, or the file is no plugin.
const fhegpu_plugin* load_python_file(const std::string& path);

}  // namespace fhegpu::backends::plugin
