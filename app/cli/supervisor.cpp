#include "app/cli/supervisor.hpp"

#include <csignal>
#include <cstring>
#include <system_error>

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace fhegpu::cli {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot start a process");
}

/// An exit status would not do: a plugin may call exit(0).
std::shared_ptr<std::optional<ExitCode>> shared_with_children() {
  using Code = std::optional<ExitCode>;
  void* const memory =
      mmap(nullptr, sizeof(Code), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(memory != MAP_FAILED);
  return {new (memory) Code, [](Code* code) { munmap(code, sizeof(Code)); }};
}

std::string accident_of(int status) {
  if (WIFEXITED(status)) return fmt::format("called exit({})", WEXITSTATUS(status));
  return fmt::format("crashed with signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

}  // namespace

Ending supervise(const std::function<ExitCode()>& work) {
  const auto code = shared_with_children();
  sigset_t awaited;
  sigset_t before;
  sigemptyset(&awaited);
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) sigaddset(&awaited, signal);
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, none would come.
  sigprocmask(SIG_BLOCK, &awaited, &before);
  std::fflush(nullptr);

  const pid_t child = fork();
  require(child >= 0);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    *code = reporting_errors(work);
    std::fflush(nullptr);
    std::exit(0);
  }

  bool interrupted = false;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const int signal = sigwaitinfo(&awaited, nullptr);
    if (signal != SIGINT && signal != SIGTERM) continue;
    // The child may have got the same signal, and a second of one kind would end it at once.
    kill(child, SIGUSR1);
    interrupted = true;
  }
  return {*code, accident_of(status), interrupted};
}

}  // namespace fhegpu::cli
