#include "integrations/tfhe-rs/drop-in/src/gpu.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include <device.h>

#include "integrations/tfhe-rs/drop-in/src/report.hpp"

namespace fhegpu::drop_in {
namespace {

/// A GPU runs kernels from at most this many streams at once, which is the largest value of
/// CUDA_DEVICE_MAX_CONNECTIONS. Further operations wait, and so need no share.
constexpr std::uint32_t kMostStreams = 32;
/// Nearly all of TFHE-rs's batches are below this, so one plan serves them all.
constexpr std::uint32_t kLeastLimit = 1024;

}  // namespace

Gpu& Gpu::at(std::uint32_t index) {
  // Nothing here is destroyed at exit, when CUDA may be gone and other threads may still call.
  static const auto* const all = [] {
    auto* const gpus = new std::vector<Gpu*>;
    for (int gpu = 0; gpu < cuda_get_number_of_gpus(); ++gpu) gpus->push_back(new Gpu(gpu));
    return gpus;
  }();
  return *all->at(index);
}

const Context& Gpu::context() {
  const std::scoped_lock lock(mutex_);
  if (!context_) context_ = Context::gpu(static_cast<int>(index_));
  return *context_;
}

const Key* Gpu::key(const void* words, const Shape& shape, void* stream,
                    const std::function<void()>& on_refusal) {
  // TFHE-rs does not free a key while a call uses it, so the entry outlives the lock.
  KeyEntry& entry = [&]() -> KeyEntry& {
    const std::scoped_lock lock(mutex_);
    return keys_[words];
  }();
  std::call_once(entry.is_decided, [&] {
    try {
      entry.copy = imported(words, shape, stream);
    } catch (const Error& error) {
      if (error.code() == FHEGPU_FAILED) throw;
      remark(shape.operation, std::string("a key was left to TFHE-rs: ") + error.what());
      // A failed allocation leaves its error behind, and TFHE-rs would take that for its own.
      cudaGetLastError();
      on_refusal();
    }
  });
  return entry.copy ? &*entry.copy : nullptr;
}

Key Gpu::imported(const void* words, const Shape& shape, void* stream) {
  // A key may fit a shape for which this GPU has no reproducible kernel, which only a plan tells.
  const std::string note = fhegpu_plan_note(plan(shape, 1));
  if (!note.empty()) remark(shape.operation, note);
  Key key(context(), shape.set(), shape.key_kind());
  context().synchronize(stream);
  key.import_piece(std::span(static_cast<const std::byte*>(words), key.missing_bytes()));
  return key;
}

void Gpu::forget_key(const void* words) {
  const auto node = [&] {
    const std::scoped_lock lock(mutex_);
    return keys_.extract(words);
  }();
  // The copy is destroyed with the node, and the work that was queued with it must be over by then.
  if (!node.empty() && node.mapped().copy) cuda_synchronize_device(index_);
}

const fhegpu_plan* Gpu::plan(const Shape& shape, std::uint32_t count) {
  // Only a bootstrap's kernel depends on its share of the GPU.
  const std::uint32_t streams = shape.key_kind() == FHEGPU_BOOTSTRAP_KEY
                                    ? std::clamp(operations_in_flight_.load(), 1U, kMostStreams)
                                    : 1;
  // Rounding both numbers up to powers of two keeps the plans few.
  const PlanRequest request{.shape = shape,
                            .limit = std::bit_ceil(std::max(count, kLeastLimit)),
                            .streams = std::bit_ceil(streams)};

  std::unique_lock lock(mutex_);
  auto found = plans_.find(request);
  if (found == plans_.end()) {
    // Planning may compile a kernel for seconds, which other threads must not wait for.
    lock.unlock();
    PlanHandle made = new_plan(request);
    lock.lock();
    found = plans_.try_emplace(request, std::move(made)).first;
  }
  lock.unlock();
  const fhegpu_plan* fitted = nullptr;
  check(fhegpu_plan_for_count(found->second.get(), count, &fitted));
  return fitted;
}

Gpu::PlanHandle Gpu::new_plan(const PlanRequest& request) {
  const Shape& shape = request.shape;
  const fhegpu_parameter_set set = shape.set();
  fhegpu_plan_options options{};
  options.struct_size = sizeof(options);
  options.reproducible = 1;
  options.streams = request.streams;
  options.index_bytes = sizeof(std::uint64_t);
  options.function_stride = shape.function_stride;

  fhegpu_plan* plan = nullptr;
  const auto make = [&](auto function, auto... arguments) {
    check(function(context().get(), &set, request.limit, arguments..., &options, &plan));
  };
  switch (shape.operation) {
    case Operation::kKeyswitch:
      make(fhegpu_plan_keyswitch);
      break;
    case Operation::kBootstrap:
      make(fhegpu_plan_bootstrap);
      break;
    case Operation::kManyLut:
      make(fhegpu_plan_many_lut, shape.functions);
      break;
    case Operation::kSquash:
      make(fhegpu_plan_squash);
      break;
    case Operation::kCompression:
      make(fhegpu_plan_compression);
      break;
    case Operation::kSquashedCompression:
      make(fhegpu_plan_squashed_compression);
  }
  return {plan, fhegpu_plan_destroy};
}

std::shared_ptr<void> Gpu::begin_operation() {
  thread_local std::map<const Gpu*, std::weak_ptr<void>> tokens;
  std::shared_ptr<void> token = tokens[this].lock();
  if (!token) {
    ++operations_in_flight_;
    token = std::shared_ptr<Gpu>(this, [](Gpu* gpu) { --gpu->operations_in_flight_; });
    tokens[this] = token;
  }
  return token;
}

}  // namespace fhegpu::drop_in
