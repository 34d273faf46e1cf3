#include "app/checks/stress.hpp"

#include <future>

#include <fmt/format.h>

#include "app/checks/bounds.hpp"
#include "app/checks/inputs.hpp"
#include "app/harness/call.hpp"
#include "app/reference/keys.hpp"

namespace fhegpu::checks {
namespace {

constexpr size_t kSoakBootstraps = 100000;
constexpr size_t kConcurrentRuns = 8;
/// The device memory that run_on_full_device() leaves free beyond the task's arrays. It has room
/// for guard zones and for an allocator's rounding, and little for scratch.
constexpr size_t kSpareBytes = size_t{48} << 20;

std::unique_ptr<backends::Job> run_once(const std::string& stage, const backends::Task& task,
                                        harness::Inspection& inspection) {
  std::unique_ptr<backends::Job> job = inspection.run_stage(stage, task);
  if (!job) throw Unsupported("the backend cannot run the " + stage);
  return job;
}

/// Runs a job that has run before `runs` more times. Throws WrongResult if its output changes.
void repeat(const std::string& stage, backends::Job& job, size_t runs) {
  const harness::KnownOutput output(job);
  for (size_t run = 0; run < runs; ++run) {
    job.run();
    output.check(stage, job);
  }
}

/// Returns the task of the second thread. It has as many items as `task`, but other keys and half
/// as many blind rotation steps, so that state which leaks between the threads does not fit.
backends::BootstrapTask another_task(const backends::BootstrapTask& task) {
  Parameters set = task.keys->parameters();
  set.lwe_dimension = (set.steps() + 1) / 2 * set.grouping_factor;
  const Seed seed = task.inputs[0].back();  // Any seed that the case decides will do.
  const size_t count = task.inputs.count();
  Inputs inputs(seed, {"pbs"});
  const SharedKeys keys = std::make_shared<reference::Keys>(set, seed, task.keys->backend());
  return {.keys = keys,
          .inputs = inputs.uniform_ciphertexts(set, KeyChoice::kSmall, count),
          .tables = inputs.tables(*keys),
          .input_indices = {},
          .table_indices = inputs.random_indices(count, task.tables.count()),
          .output_indices = {}};
}

/// Allocates device memory until at most `left` bytes are free, and returns the allocations.
std::vector<backends::Device::Memory> fill_device_leaving(const backends::Device& device,
                                                          size_t left) {
  constexpr size_t kLargestPiece = size_t{1} << 30;
  std::vector<backends::Device::Memory> filler;
  while (device.free_bytes() > left) {
    const size_t excess = device.free_bytes().value_or(left) - left;
    filler.push_back(device.allocate(std::clamp(excess, kSpareBytes / 8, kLargestPiece)));
  }
  return filler;
}

}  // namespace

void soak(const harness::Call& call, Seed seed,
          const std::function<std::unique_ptr<harness::Case>(Seed)>& make,
          harness::Inspection& inspection) {
  const auto& bootstrap = call.subject->task().as<backends::BootstrapTask>();
  const size_t batch = bootstrap.inputs.count();
  const size_t bootstraps = std::min(
      kSoakBootstraps,
      affordable_bootstraps(bootstrap.keys->parameters(), inspection.backend().gpu().has_value()));
  harness::AlternatingCalls calls(call, seed, make, inspection);
  size_t runs = 0;
  for (; runs * batch < bootstraps || !calls.first_ran_last(); ++runs) calls.run("soak");
  inspection.note(fmt::format("{} bootstraps in {} runs", runs * batch, runs));
}

void run_on_two_threads(const backends::Task& task, harness::Inspection& inspection) {
  const std::string stage = "run beside another thread";
  const std::unique_ptr<backends::Job> job = run_once(stage, task, inspection);
  const backends::Task other_task = another_task(task.as<backends::BootstrapTask>());

  // The other thread sets up while this one waits, so that both first runs are undisturbed.
  std::promise<void> ready;
  std::future<void> other = std::async(std::launch::async, [&] {
    std::unique_ptr<backends::Backend> backend;
    std::unique_ptr<backends::Job> other_job;
    try {
      backend = inspection.backend().sibling();
      other_job = backend->prepare(other_task, inspection.options().variant);
      other_job->run();
    } catch (...) {
      return ready.set_exception(std::current_exception());
    }
    ready.set_value();
    repeat(stage, *other_job, 2 * kConcurrentRuns);
  });
  ready.get_future().get();
  repeat(stage, *job, kConcurrentRuns);
  other.get();
}

void run_on_full_device(const backends::Task& task, harness::Inspection& inspection,
                        const std::function<void(const backends::Job&)>& check) {
  const std::optional<backends::GpuDescription> gpu = inspection.backend().gpu();
  if (!gpu) throw Unsupported("only a GPU's memory is filled");
  if (gpu->is_integrated) throw Unsupported("filling this GPU's memory would fill the host's");
  const auto& bootstrap = task.as<backends::BootstrapTask>();
  // A new backend has kept no scratch from earlier runs. One ciphertext makes it load its keys.
  const std::unique_ptr<backends::Backend> backend = inspection.backend().sibling();
  const backends::Task first =
      backends::BootstrapTask{.keys = bootstrap.keys,
                              .inputs = bootstrap.inputs.select(std::vector<size_t>{0}),
                              .tables = bootstrap.tables,
                              .input_indices = {},
                              .table_indices = {},
                              .output_indices = {}};
  backend->prepare(first, inspection.options().variant)->run();

  const size_t left = kSpareBytes + bootstrap.inputs.values().size_bytes() +
                      bootstrap.inputs.count() * bootstrap.output_words() * sizeof(Word);
  std::vector<backends::Device::Memory> filler = fill_device_leaving(backend->device(), left);
  std::unique_ptr<backends::Job> job;
  try {
    job = backend->prepare(task, inspection.options().variant);
    job->run();
  } catch (const BackendError& refusal) {
    if (!backend->device().works()) throw;
    return inspection.note(fmt::format("refused with {} bytes free: {}", left, refusal.what()));
  }
  filler.clear();
  harness::check_for_stray_writes("run on a nearly full device", *job);
  check(*job);
}

}  // namespace fhegpu::checks
