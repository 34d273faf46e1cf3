// A plugin's arrays and stream belong to this process, so its interpreter must run here too. Python
// is optional, so the executable does not link it. It asks the user's `python3` where its shared
// library is, loads that, and calls a few functions of Python's stable ABI by name.

#include "app/backends/plugin/python.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include <dlfcn.h>
#include <fmt/format.h>

#include "app/io/text.hpp"
#include "app/model/error.hpp"

namespace fhegpu::backends::plugin {
namespace {

/// The type of `load` in the package's module `_bridge`.
using Load = fhegpu_status (*)(const char* path, const fhegpu_plugin** plugin);

struct Installation {
  std::string program;  ///< The interpreter's path, which decides its virtual environment.
  std::string library;
};

Installation find_python() {
  // With -P, a file in the working directory cannot take the place of a module.
  const char* const command = R"(exec "${FHEGPU_PYTHON:-python3}" -P -m fhegpu._interpreter)";
  std::string text;
  if (std::FILE* const output = popen(command, "r")) {  // NOLINT(bugprone-command-processor)
    std::array<char, 8192> bytes{};
    text.assign(bytes.data(), std::fread(bytes.data(), 1, bytes.size(), output));
    pclose(output);
  }
  const auto lines = io::lines_of(text);
  if (lines.size() < 2) {
    throw BackendError(
        "a Python plugin needs Python 3.11 or later, with its shared library and the package "
        "fhegpu, as `python3` or as FHEGPU_PYTHON; `python -m fhegpu` sets that variable");
  }
  // A start-up script of the user's may have printed before these two lines.
  return {lines[lines.size() - 2], lines.back()};
}

/// Calls the interpreter's function of that name. An object of Python's is passed as a void*.
template <class Result, class... Arguments>
Result call(void* library, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<Result (*)(Arguments...)>(dlsym(library, name));
  if (function == nullptr) throw BackendError(fmt::format("Python's library has no {}", name));
  return function(arguments...);
}

Load start_python() {
  const auto [program, library] = find_python();
  // Extension modules expect the interpreter's symbols to be global.
  void* const python = dlopen(library.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (python == nullptr) throw BackendError(fmt::format("cannot load Python: {}", dlerror()));
  // An embedded interpreter would otherwise take the C locale of a container to mean ASCII.
  if (void* const utf8_mode = dlsym(python, "Py_UTF8Mode")) *static_cast<int*>(utf8_mode) = 1;
  call<void>(python, "Py_SetProgramName",
             call<const wchar_t*>(python, "Py_DecodeLocale", program.c_str(), nullptr));
  // With 0, Python installs no signal handlers, so an interrupt ends the run as for any plugin.
  call<void>(python, "Py_InitializeEx", 0);
  void* const bridge = call<void*>(python, "PyImport_ImportModule", "fhegpu._bridge");
  void* const address = bridge == nullptr
                            ? nullptr
                            : call<void*>(python, "PyObject_GetAttrString", bridge, "LOAD_ADDRESS");
  if (address == nullptr) {
    call<void>(python, "PyErr_Print");
    throw BackendError(fmt::format("cannot import the package fhegpu of {}", program));
  }
  const auto load = call<Load>(python, "PyLong_AsVoidPtr", address);
  // Each of the plugin's functions takes the interpreter's lock, on whichever thread calls it.
  call<void*>(python, "PyEval_SaveThread");
  return load;
}

}  // namespace

const fhegpu_plugin* load_python_file(const std::string& path) {
  static const Load load = start_python();
  const fhegpu_plugin* plugin = nullptr;
  const fhegpu_status status = load(std::filesystem::absolute(path).c_str(), &plugin);
  if (status.code != FHEGPU_OK)
    throw BackendError(fmt::format("plugin {}: {}", path, status.message));
  return plugin;
}

}  // namespace fhegpu::backends::plugin
