#pragma once

#include <algorithm>

#include "app/backends/backend.hpp"
#include "app/model/host.hpp"

namespace fhegpu {

/// A job that a function computes in host memory.
class HostJob final : public Job {
 public:
  /// Writes the output, whose memory is aligned for words.
  using Compute = std::function<void(std::span<std::byte> output)>;

  /// `restore` sets the output up for a run, in place of poisoning it.
  HostJob(size_t output_bytes, std::string variant, Compute compute, Compute restore = {})
      : variant_(std::move(variant)), compute_(std::move(compute)), restore_(std::move(restore)) {
    require_host_bytes(output_bytes, "the output");
    output_.resize(output_bytes);
  }

  void run() override {
    std::ranges::fill(output_, std::byte{kPoison});
    if (restore_) restore_(output_);
    compute_(output_);
  }

  double time(TimingMethod /*method*/) override {
    return milliseconds_of([&] { compute_(output_); });
  }

  [[nodiscard]] size_t output_bytes() const override { return output_.size(); }
  void read_bytes(size_t first, std::span<std::byte> bytes) const override {
    std::ranges::copy(std::span(output_).subspan(first, bytes.size()), bytes.begin());
  }
  [[nodiscard]] std::string variant() const override { return variant_; }

 private:
  std::string variant_;
  Compute compute_;
  Compute restore_;
  std::vector<std::byte> output_;
};

template <class Value>
std::span<Value> as_values(std::span<std::byte> bytes) {
  return {reinterpret_cast<Value*>(bytes.data()), bytes.size() / sizeof(Value)};
}

}  // namespace fhegpu
