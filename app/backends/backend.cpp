// The planning of a task that all backends share, and the choice of a backend from the options.

#include "app/backends/backend.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "app/backends/library_terms.hpp"
#include "app/model/error.hpp"

namespace fhegpu::backends {

std::unique_ptr<Job> Backend::prepare(const Task& task, const std::string& variant,
                                      JobArrays arrays) {
  key_setup_ms_.clear();
  std::vector<Launch> launches;
  size_t naming_stage = 0;
  const auto add = [&](const Stage& stage) {
    if (!stage.is_auxiliary) naming_stage = launches.size();
    launches.push_back(plan(stage, variant, arrays));
  };
  task.add_stages({add, fuses_stages()});
  const Launch& main = launches[naming_stage];
  auto job = std::make_unique<Job>(std::move(arrays), main.variant, main.configuration,
                                   main.is_reproducible);
  for (Launch& launch : launches) job->append(std::move(launch.enqueue));
  return job;
}

JobArrays Backend::arrays_on(StreamPlace stream) {
  while (other_devices_.size() < stream.index) {
    other_devices_.push_back(device().with_queue(open_stream()));
  }
  return JobArrays(stream.index == 0 ? device() : *other_devices_[stream.index - 1], stream);
}

std::unique_ptr<Backend> Backend::sibling() const {
  std::unique_ptr<Backend> other = open_sibling();
  other->requires_reproducible_ = requires_reproducible_;
  return other;
}

double Backend::key_setup_ms() const {
  double total = 0;
  for (const auto& [key, milliseconds] : key_setup_ms_) total += milliseconds;
  return total;
}

GpuDescription usable_gpu(int device) {
  const GpuList list = list_gpus();
  if (list.gpus.empty()) throw BackendError("no GPU: " + list.why_none);
  if (device < 0 || static_cast<size_t>(device) >= list.gpus.size()) {
    std::string names;
    for (const GpuDescription& gpu : list.gpus) {
      names += fmt::format("\n  {}: {}", gpu.index, gpu.name);
    }
    throw BackendError(fmt::format("there is no device {}; this machine has:{}", device, names));
  }
  const GpuDescription& gpu = list.gpus[device];
  if (gpu.compute_capability < kernels::kOldestComputeCapability) {
    throw BackendError(fmt::format("{} has compute capability {:.1f}; fhegpu needs 7.5 or later",
                                   gpu.name, gpu.compute_capability / 10.0));
  }
  return gpu;
}

bool names_a_plugin(std::string_view name) { return name.find_first_of("/.") != name.npos; }

std::unique_ptr<Backend> open_backend(const std::string& name, std::optional<int> device,
                                      const std::string& plan_for) {
  if (!plan_for.empty()) {
    // A wrong name is bad usage, whether or not there is a GPU.
    Planning::for_card(plan_for);
    if (name != "auto" && name != "cuda") {
      throw InputError("--plan-for is for the cuda backend, whose planner it limits");
    }
  }
  if (names_a_plugin(name)) return make_plugin_backend(name, device);
  if (device && (name == "cpu" || name == "reference")) {
    throw InputError(fmt::format("--device names a GPU, which the {} backend does not use", name));
  }
  if (name == "cpu") return make_cpu_backend();
  if (name == "reference") return make_reference_backend();
  if (name != "auto" && name != "cuda") {
    throw InputError(
        fmt::format("--backend {}: expected auto, cuda, cpu, reference, or a plugin's path such as "
                    "./libmine.so",
                    name));
  }
  GpuDescription gpu;
  try {
    gpu = usable_gpu(device.value_or(0));
  } catch (const BackendError& absent) {
    if (name == "cuda" || device || !plan_for.empty()) throw;
    spdlog::warn("{}; running on the cpu backend", absent.what());
    return make_cpu_backend();
  }
  gpu.planned_for = plan_for;
  return make_cuda_backend(gpu);
}

}  // namespace fhegpu::backends
