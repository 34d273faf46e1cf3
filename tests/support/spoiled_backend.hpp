#pragma once

// A backend that is wrong on purpose, for testing that the checks notice.

#include "app/backends/backend.hpp"

namespace fhegpu::test {

/// Views bytes as an array of `Value`.
template <class Value>
std::span<Value> as_values(std::span<std::byte> bytes) {
  return {reinterpret_cast<Value*>(bytes.data()), bytes.size() / sizeof(Value)};
}

/// Wraps a correct backend on the host, and lets `spoil` change its outputs for one kind of task.
/// `Spoiled` is the type of that task, such as backends::BootstrapTask, or backends::Task for every
/// task.
template <class Spoiled>
class SpoiledBackend final : public backends::Backend {
 public:
  using Spoil = std::function<void(const Spoiled&, std::span<Word>)>;

  SpoiledBackend(Spoil spoil, std::unique_ptr<backends::Backend> honest)
      : spoil_(std::move(spoil)), honest_(std::move(honest)) {}

  [[nodiscard]] std::string name() const override { return "spoiled"; }
  [[nodiscard]] std::vector<std::string> variants() const override { return {}; }
  [[nodiscard]] std::vector<std::string> variants_for(const Parameters& /*set*/) const override {
    return {};
  }

  using backends::Backend::prepare;
  std::unique_ptr<backends::Job> prepare(const backends::Task& task, const std::string& variant,
                                         backends::JobArrays arrays) override {
    // The blind rotation is not offered by itself. Otherwise a spoiled bootstrap would be blamed on
    // its sample extraction, whichever check had caught it.
    if (std::is_same_v<Spoiled, backends::BootstrapTask> &&
        task.get_if<backends::RotationTask>() != nullptr) {
      throw Unsupported("it is fused");
    }
    std::unique_ptr<backends::Job> job = honest_->prepare(task, variant, std::move(arrays));
    if (const Spoiled* spoiled = as_spoiled(task)) {
      job->append([this, spoiled, output = job->arrays().output_memory()] {
        spoil_(*spoiled, as_values<Word>(output));
      });
    }
    return job;
  }

 private:
  static const Spoiled* as_spoiled(const backends::Task& task) {
    if constexpr (std::is_same_v<Spoiled, backends::Task>) {
      return &task;
    } else {
      return task.get_if<Spoiled>();
    }
  }

  backends::Launch plan(const backends::Stage& /*stage*/, const std::string& /*variant*/,
                        backends::JobArrays& /*arrays*/) override {
    throw std::logic_error("the honest backend plans every stage");
  }

  Spoil spoil_;
  std::unique_ptr<backends::Backend> honest_;
};

}  // namespace fhegpu::test
