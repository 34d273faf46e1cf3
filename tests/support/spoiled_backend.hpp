#pragma once

#include "app/backends/host_job.hpp"

namespace fhegpu::test {

/// A correct backend whose outputs for one kind of task are then changed.
template <class Spoiled>
class SpoiledBackend final : public Backend {
 public:
  using Spoil = std::function<void(const Spoiled&, std::span<Word>)>;

  SpoiledBackend(Spoil spoil, std::unique_ptr<Backend> honest)
      : spoil_(std::move(spoil)), honest_(std::move(honest)) {}

  [[nodiscard]] std::string name() const override { return "spoiled"; }
  [[nodiscard]] std::vector<std::string> variants() const override { return {}; }
  [[nodiscard]] std::vector<std::string> variants_for(const Parameters& /*set*/) const override {
    return {};
  }

  std::unique_ptr<Job> prepare(const Task& task, const std::string& variant) override {
    // Or a spoiled bootstrap would be put down to its extraction, whichever check had caught it.
    if (std::is_same_v<Spoiled, BootstrapTask> && std::holds_alternative<RotationTask>(task)) {
      throw Unsupported("it is fused");
    }
    const std::shared_ptr<Job> job = honest_->prepare(task, variant);
    return std::make_unique<HostJob>(job->output_bytes(), job->variant(),
                                     [this, job, &task](auto output) {
                                       job->run();
                                       job->read_bytes(0, output);
                                       if (const auto* spoiled = std::get_if<Spoiled>(&task)) {
                                         spoil_(*spoiled, as_values<Word>(output));
                                       }
                                     });
  }

 private:
  Spoil spoil_;
  std::unique_ptr<Backend> honest_;
};

}  // namespace fhegpu::test
