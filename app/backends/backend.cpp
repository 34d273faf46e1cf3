#include "app/backends/backend.hpp"

#include <algorithm>

namespace fhegpu {

std::unique_ptr<Job> Backend::prepare(const Task& task, const std::string& variant,
                                      JobArrays arrays) {
  key_setup_ms_.clear();
  std::vector<Launch> launches;
  size_t naming_stage = 0;
  for (const Stage& stage : stages_for(task)) {
    // A job with a bootstrap takes that stage's name.
    if (!std::holds_alternative<KeyswitchStage>(stage) &&
        !std::holds_alternative<CombinationStage>(stage))
      naming_stage = launches.size();
    launches.push_back(plan(stage, variant, arrays));
  }
  auto job = std::make_unique<Job>(std::move(arrays), launches[naming_stage].variant);
  for (Launch& launch : launches) job->append(std::move(launch.enqueue));
  return job;
}

double Backend::key_setup_ms() const {
  double total = 0;
  for (const auto& [key, milliseconds] : key_setup_ms_) total += milliseconds;
  return total;
}

}  // namespace fhegpu
