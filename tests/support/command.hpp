#pragma once

// Runs the built executable, or any shell command, from a test, and captures its output and exit
// code.

#include <filesystem>
#include <string>

#include <nlohmann/json.hpp>

#include "tests/support/temporary_directory.hpp"

namespace fhegpu::test {

struct Outcome {
  int exit_code;
  std::string out;
  std::string err;

  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(out); }
};

/// Returns the path of a product of the build, which lies beside the tests' own executable.
std::filesystem::path built(const std::string& name);

Outcome shell(const std::string& command);

/// Runs the executable as a user would. `prefix` precedes it in the shell command, and may set
/// variables. Every GPU is hidden, so that the outcome is the same on any machine.
Outcome fhegpu(const std::string& arguments, const std::string& prefix = {});

/// Returns a prefix for a command under which NVRTC cannot be loaded. It puts an empty file of that
/// name in `directory`, where the loader looks first.
std::string hiding_nvrtc(const TemporaryDirectory& directory);

/// Runs the executable with the test plugin as its backend, and `fault` switched on in it.
Outcome fhegpu_with_fault(const std::string& fault, const std::string& arguments);

}  // namespace fhegpu::test
