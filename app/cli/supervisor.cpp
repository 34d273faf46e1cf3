#include "app/cli/supervisor.hpp"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <system_error>

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "app/cli/standard_streams.hpp"

namespace fhegpu::cli {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot start a process");
}

struct SharedState {
  /// The exit status cannot tell whether the work returned, since a plugin may call exit(0).
  std::optional<ExitCode> code;
  WorkTimer timer;
};

std::shared_ptr<SharedState> shared_with_children() {
  void* const memory =
      mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(memory != MAP_FAILED);
  return {new (memory) SharedState, [](SharedState* state) { munmap(state, sizeof(SharedState)); }};
}

/// Returns the signal, or -1 if none came in time.
int wait_for_signal(const sigset_t& signals, std::optional<double> seconds) {
  if (!seconds) return sigwaitinfo(&signals, nullptr);
  const timespec timeout{.tv_sec = static_cast<time_t>(*seconds),
                         .tv_nsec = static_cast<long>(std::fmod(*seconds, 1) * 1e9)};
  return sigtimedwait(&signals, nullptr, &timeout);
}

bool died_of_an_interrupt(int status) {
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return signal == SIGINT || signal == SIGTERM || signal == SIGUSR1;
}

std::string description_of(int status) {
  if (WIFEXITED(status)) return fmt::format("called exit({})", WEXITSTATUS(status));
  return fmt::format("crashed with signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

}  // namespace

double WorkTimer::seconds() const {
  const Clock::time_point start = start_;
  return start == kStopped ? 0 : std::chrono::duration<double>(Clock::now() - start).count();
}

Ending supervise(std::optional<double> time_limit,
                 const std::function<ExitCode(WorkTimer&)>& work) {
  const auto shared = shared_with_children();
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
    shared->code = finish_standard_output(reporting_errors([&] { return work(shared->timer); }));
    shared->timer.start();  // A plugin's exit handlers can hang too.
    std::exit(0);
  }

  bool interrupted = false;
  bool timed_out = false;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    // A timer that starts during this wait cannot reach the limit before the wait ends.
    std::optional<double> time_left;
    if (time_limit && !timed_out) time_left = *time_limit - shared->timer.seconds();
    if (time_left && *time_left <= 0) {
      kill(child, SIGKILL);
      timed_out = true;
    } else if (const int signal = wait_for_signal(awaited, time_left);
               signal == SIGINT || signal == SIGTERM) {
      // The child may have got the same signal, and a second of one kind would end it at once.
      kill(child, SIGUSR1);
      interrupted = true;
    }
  }

  const auto died = [&](Ending::Cause cause, std::string description) {
    return Ending{cause, ExitCode::kBackendFailed, std::move(description), interrupted};
  };
  if (shared->code) return {Ending::Cause::kReturned, *shared->code, {}, interrupted};
  if (timed_out && time_limit) {
    return died(Ending::Cause::kTimeLimit,
                fmt::format("reached the time limit of {} s", *time_limit));
  }
  if (interrupted && died_of_an_interrupt(status)) {
    return died(Ending::Cause::kInterrupt, "was interrupted");
  }
  return died(Ending::Cause::kCrashed, description_of(status));
}

}  // namespace fhegpu::cli
