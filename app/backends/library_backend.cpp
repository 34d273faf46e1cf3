// Plans stages as calls of libfhegpu, and defines the `cpu` backend.

#include "app/backends/library_backend.hpp"

#include <mutex>
#include <set>

#include <spdlog/spdlog.h>

#include "app/model/host.hpp"

namespace fhegpu::backends {
namespace {

namespace single_stages = kernels::single_stages;

/// Returns an operand's memory with its indices. Array is the library's Input or Output.
template <class Array>
Array array_of(const Operand& operand, JobArrays& arrays) {
  const std::span<std::byte> rows = arrays.memory(operand);
  if (operand.indices.empty()) return Array(rows);
  return {rows, {arrays.indices(operand), operand.indices.size()}};
}

}  // namespace

std::vector<std::string> LibraryBackend::variants_for(const Parameters& set) const {
  std::vector<std::string> names = variants();
  std::erase_if(names, [&](const std::string& variant) {
    try {
      // Unlike a plan, this compiles nothing.
      single_stages::key_form(context_.get(), kernel_set(set), variant.c_str());
      return false;
    } catch (const kernels::NoKernel&) {
      return true;
    } catch (const std::runtime_error&) {
      return false;  // A case that runs reports any other error.
    }
  });
  return names;
}

fhegpu_plan_options LibraryBackend::plan_options(const std::string& variant, size_t streams) const {
  fhegpu_plan_options options{};
  options.variant = variant.empty() ? nullptr : variant.c_str();
  options.reproducible = requires_reproducible() ? 1 : 0;
  options.streams = to_u32(streams);
  return options;
}

Launch LibraryBackend::plan(const Stage& stage, const std::string& variant, JobArrays& arrays) {
  Launch launch = with_backend_errors([&] {
    return stage.on_library({*this, context_, arrays.device().queue(), variant, arrays});
  });
  launch.enqueue = [enqueue = std::move(launch.enqueue)] { with_backend_errors(enqueue); };
  return launch;
}

void LibraryCall::warn_once(const std::string& note) {
  static std::mutex mutex;
  static std::set<std::string> logged{""};
  const std::scoped_lock lock(mutex);
  if (logged.insert(note).second) spdlog::warn("{}", note);
}

fhegpu_plan_options LibraryCall::options() const {
  return backend.plan_options(variant, arrays.stream().count);
}

Input LibraryCall::input(const Operand& operand) const { return array_of<Input>(operand, arrays); }

Output LibraryCall::output(const Operand& operand) const {
  return array_of<Output>(operand, arrays);
}

std::span<std::byte> LibraryCall::scratch(size_t bytes) const {
  return bytes == 0 ? std::span<std::byte>() : arrays.scratch(bytes);
}

single_stages::Batch LibraryCall::single_stage(const Batch& batch) const {
  const auto rows_of = [&](const Operand& operand) -> single_stages::Rows {
    if (operand.name.empty()) return {};
    return {arrays.memory(operand).data(), operand.width, arrays.indices(operand),
            operand.word_bytes};
  };
  return {context.get(), batch.count, rows_of(batch.inputs), rows_of(batch.tables),
          rows_of(batch.outputs)};
}

Launch LibraryCall::launch_single(const single_stages::PlannedStage& planned,
                                  const SharedKey& key) const {
  return {planned.choice.variant,
          [planned, key, memory = scratch(planned.scratch_bytes), queue = stream] {
            planned.run(key ? key->get() : nullptr, kernels::Scratch(memory), queue);
          }};
}

Launch LibraryCall::modulus_switch(const Batch& batch, Degree* degrees) const {
  single_stages::Batch rows = single_stage(batch);
  rows.outputs.words = degrees;
  return launch_single(single_stages::plan_modulus_switch(kernel_set(batch.set()), rows), nullptr);
}

Launch LibraryCall::rotation(const Batch& batch, size_t first_step) const {
  const SharedKey key = backend.bootstrap_key(batch.keys, variant);
  return launch_single(single_stages::plan_rotation(kernel_set(batch.set()), single_stage(batch),
                                                    first_step, options()),
                       key);
}

Launch LibraryCall::rotation_128(const Batch& batch, size_t first_step) const {
  const SharedKey key = backend.squashing_key(batch.keys);
  const fhegpu_parameter_set set = library_set(batch.set());
  return launch_single(single_stages::plan_rotation_128(kernels::checked_squashing(&set),
                                                        single_stage(batch), first_step),
                       key);
}

Launch LibraryCall::fourier_keybundles(const Batch& batch) const {
  const SharedKey key = backend.fft_key(batch.keys);
  return launch_single(
      single_stages::plan_fourier_keybundles(kernel_set(batch.set()), single_stage(batch)), key);
}

namespace {

/// Runs the library's host implementation on the host's threads.
class CpuBackend final : public LibraryBackend {
 public:
  CpuBackend() : LibraryBackend(Context::host()) {}

  [[nodiscard]] std::string name() const override { return "cpu"; }

 private:
  [[nodiscard]] std::unique_ptr<Backend> open_sibling() const override {
    return make_cpu_backend();
  }

  void require_bytes(size_t bytes, const std::string& purpose) const override {
    require_host_bytes(bytes, purpose);
  }

  Launch plan_keygen(const KeygenTask& /*task*/, const LibraryCall& /*call*/) override {
    throw Unsupported("the cpu backend takes its keys from the reference");
  }
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace fhegpu::backends
