#include "tests/support/command.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include "app/harness/case_id.hpp"
#include "tests/plugin/faults.hpp"

namespace fhegpu::test {

std::filesystem::path built(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

Outcome shell(const std::string& command) {
  const TemporaryDirectory directory;
  const auto out = directory.path() / "out";
  const auto err = directory.path() / "err";
  const std::string redirected = fmt::format("{{ {}; }} >{} 2>{}", command,
                                             harness::shell_word(out), harness::shell_word(err));
  const int status = std::system(redirected.c_str());  // NOLINT(bugprone-command-processor)
  return {WEXITSTATUS(status), read_text(out), read_text(err)};
}

Outcome fhegpu(const std::string& arguments, const std::string& prefix) {
  return shell(fmt::format("CUDA_VISIBLE_DEVICES= {} {} {}", prefix,
                           harness::shell_word(built("fhegpu")), arguments));
}

std::string hiding_nvrtc(const TemporaryDirectory& directory) {
  for (const char* name : {"libnvrtc.so.12", "libnvrtc.so.13"}) directory.write(name, "");
  return fmt::format("LD_LIBRARY_PATH={}:\"$LD_LIBRARY_PATH\"",
                     harness::shell_word(directory.path()));
}

Outcome fhegpu_with_fault(const std::string& fault, const std::string& arguments) {
  return fhegpu(
      fmt::format("{} --backend {}", arguments, harness::shell_word(built("libfaulty.so"))),
      fmt::format("{}={}", plugin::kFaultVariable, fault));
}

}  // namespace fhegpu::test
