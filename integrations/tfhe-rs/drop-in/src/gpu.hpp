#pragma once

// What the drop-in keeps for each GPU: a context, fhegpu's copies of the keys, the plans, and the
// number of operations in flight. Any number of threads may call at once.

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "fhegpu/fhegpu.hpp"
#include "integrations/tfhe-rs/drop-in/src/shape.hpp"

namespace fhegpu::drop_in {

class Gpu {
 public:
  /// Returns the state of the GPU that has this index in CUDA. It lasts until the program ends.
  static Gpu& at(std::uint32_t index);

  /// Returns fhegpu's copy of the key whose words, as coefficients, TFHE-rs holds at `words` on
  /// this GPU. The first call imports them once `stream` is idle. TFHE-rs does not tell all of a
  /// key's shape before its first use, so that cannot be done sooner.
  ///
  /// The result is null if the library cannot run the shape, or has no room for the key. The first
  /// call then runs `on_refusal`, and the key stays with TFHE-rs's kernels for as long as it lives,
  /// so that the words of its outputs never change from one call to the next.
  const Key* key(const void* words, const Shape& shape, void* stream,
                 const std::function<void()>& on_refusal);

  /// Destroys the copy of the key at `words`, if there is one. It must be called before the address
  /// gets other contents.
  void forget_key(const void* words);

  /// Returns the plan for `count` items that suits the operations now in flight: the one of least
  /// latency for a single operation, and else one that makes the most of a share of the GPU. All of
  /// them give the same words.
  const fhegpu_plan* plan(const Shape& shape, std::uint32_t count);

  /// Counts the calling thread as running an operation, until the last of the tokens that it got
  /// here is destroyed. TFHE-rs's operations wait for their results, so a thread has only one in
  /// flight, however many streams that uses.
  std::shared_ptr<void> begin_operation();

 private:
  struct KeyEntry {
    std::once_flag is_decided;
    std::optional<Key> copy;
  };

  /// What a plan for every count up to `limit` is made from.
  struct PlanRequest {
    Shape shape;
    std::uint32_t limit;
    std::uint32_t streams;

    auto operator<=>(const PlanRequest&) const = default;
  };

  using PlanHandle = std::unique_ptr<fhegpu_plan, decltype(&fhegpu_plan_destroy)>;

  explicit Gpu(std::uint32_t index) : index_(index) {}

  /// Throws Error if the library cannot use this GPU.
  const Context& context();
  Key imported(const void* words, const Shape& shape, void* stream);
  PlanHandle new_plan(const PlanRequest& request);

  std::uint32_t index_;
  std::atomic<std::uint32_t> operations_in_flight_ = 0;
  std::mutex mutex_;  ///< Guards the members below, but not the objects in the maps.
  std::optional<Context> context_;
  std::map<const void*, KeyEntry> keys_;
  std::map<PlanRequest, PlanHandle> plans_;
};

/// Throws Error unless the status is FHEGPU_OK.
inline void check(fhegpu_status status) {
  if (status.code != FHEGPU_OK) throw Error(status);
}

}  // namespace fhegpu::drop_in
