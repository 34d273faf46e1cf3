#pragma once

// A context is where the library runs: on a GPU, or on the host's threads. It gives the operations
// memory and streams, and knows none of them. A `stream` is a cudaStream_t, which the host ignores.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/aes.hpp"
#include "kernels/core/scratch.hpp"
#include "kernels/core/torus.hpp"
#include "kernels/runtime/threads.hpp"

namespace fhegpu::kernels {

/// Which main kernel a plan has chosen, as fhegpu_plan_variant() and the two functions after it
/// report that.
struct KernelChoice {
  KernelChoice() = default;
  /// Most operations have nothing to report but a name, which therefore converts to this type.
  KernelChoice(const char* name) : variant(name), configuration(name) {}

  const char* variant = "";
  std::string configuration;
  std::string note;
  /// Whether an output's words are the same in every plan that differs from this one only in its
  /// batch size and its streams. Only a GPU's FFT bootstrap can lack that.
  bool is_reproducible = true;
};

/// An operation whose kernels have been chosen and loaded. `Operands` are the types of its keys and
/// arrays. run() takes operands that have been checked, and a scratch of at least `scratch_bytes`.
/// On a GPU it only queues work on the stream.
template <class... Operands>
struct Planned {
  KernelChoice choice;
  size_t scratch_bytes;
  std::function<void(const Operands&..., Scratch, void* stream)> run;
};

/// The variant of every operation that has only one implementation on the host.
inline constexpr const char* kHostVariant = "threads";

/// Whether an operation on a GPU takes an array that lies in the host's pageable memory.
enum class HostMemory : u8 { kRefused, kAllowed };

class GpuContext;

/// The interface to a context's memory and streams. GpuContext implements it for a GPU, and
/// host_context.cpp for the host.
class Context : public std::enable_shared_from_this<Context> {
 public:
  virtual ~Context() = default;

  /// Returns the GPU's index, or nothing for the host.
  [[nodiscard]] virtual std::optional<int> gpu() const = 0;
  /// Returns this context as a GpuContext, or null for the host.
  [[nodiscard]] virtual const GpuContext* as_gpu() const { return nullptr; }
  /// Returns the host threads that this context's operations may use.
  [[nodiscard]] virtual Threads threads() const { return {1}; }
  /// Returns a context like this one whose planners see at most `bytes` of free memory. The host's
  /// planners ignore the free memory, so it returns itself.
  [[nodiscard]] virtual std::shared_ptr<const Context> with_scratch_limit(size_t /*bytes*/) const {
    return shared_from_this();
  }

  /// Allocates in the context's memory, or returns null for no bytes. Throws OutOfMemory, which
  /// names `purpose`.
  [[nodiscard]] virtual void* allocate(size_t bytes, const std::string& purpose) const = 0;
  virtual void release(void* memory) const noexcept = 0;
  /// Copies after the stream's earlier work, and waits for the copy. Either side may be host
  /// memory.
  virtual void copy(void* target, const void* source, size_t bytes, void* stream) const = 0;
  virtual void synchronize(void* stream) const = 0;
  /// Throws InvalidArgument, which starts with `name`, if kernels cannot access the first or the
  /// last of those bytes.
  virtual void require_accessible(const void* memory, size_t bytes, const char* name,
                                  HostMemory host_memory) const = 0;
  /// If the stream is being captured, makes the graph an owner of `memory`, which its work reads.
  virtual void keep_for_graph(std::shared_ptr<const void> memory, void* stream) const = 0;

  /// Returns the stream on which keys are imported and constants uploaded.
  [[nodiscard]] virtual void* import_stream() const = 0;
  /// Expands stored rows of a key to whole rows of 64-bit words, on the import stream. The masks of
  /// a seeded key are drawn from its seed. Both arrays are in the context's memory.
  virtual void expand(const StoredRows& stored, u64* rows) const = 0;

  /// The names of the bootstrap variants that a caller may ask for.
  std::vector<const char*> variants;
};

using SharedContext = std::shared_ptr<const Context>;

/// Makes a context on the host's threads. `threads` is as for Threads::of_this_machine().
std::shared_ptr<Context> make_host_context(u32 threads);
/// Makes a context on a GPU. It plans for that GPU, unless `plan_for` names another card or
/// architecture; see planned_for(). Throws NoKernel if the machine or the build has no usable GPU.
std::shared_ptr<Context> make_gpu_context(int device, std::string_view plan_for);

/// The base of each operation's `Implementation`: the interface to those of the operation's parts
/// that differ between the host and a GPU. `Interface` is that derived class. It declares the
/// static functions on_host() and on_gpu(), which the operation's host file and its CUDA file
/// define, and on() calls the one that suits a context. An implementation is a short-lived view of
/// its context; what it plans does not refer to it.
template <class Interface>
class PerContext {
 public:
  virtual ~PerContext() = default;

  static std::unique_ptr<Interface> on(const Context& context) {
#ifdef FHEGPU_HAS_CUDA
    if (const GpuContext* const gpu = context.as_gpu()) return Interface::on_gpu(*gpu);
#endif
    return Interface::on_host(context.threads());
  }

 private:
  PerContext() = default;
  friend Interface;
};

/// Adapts an operation that is composed of others, and keeps the arrays between them in its
/// scratch. The host's operations ask the caller for no scratch, so on the host the result
/// allocates that scratch at each run. On a GPU it is `planned` unchanged.
template <class... Operands>
Planned<Operands...> with_own_scratch_on_host(const Context& context,
                                              Planned<Operands...> planned) {
  if (context.gpu()) return planned;
  return {planned.choice, 0, [planned](const Operands&... operands, Scratch, void* stream) {
            std::vector<std::byte> memory(planned.scratch_bytes);
            planned.run(operands..., Scratch(memory), stream);
          }};
}

/// Takes room for `count` LWEs of `words` words each from the scratch.
inline LweOutputs take_lwes(Scratch& scratch, size_t count, size_t words, WordWidth width) {
  return {scratch.take<u8>(count * words * bytes_of(width)), words, nullptr, width};
}

/// Allocates an array of `count` T in a context's memory. The array keeps the context alive.
template <class T>
std::shared_ptr<T> allocate_in(const SharedContext& context, size_t count,
                               const std::string& purpose) {
  return {static_cast<T*>(context->allocate(count * sizeof(T), purpose)),
          [context](T* array) { context->release(array); }};
}

/// Copies the values to a new array in a context's memory, and waits for the copy.
template <class T>
std::shared_ptr<T> upload_to(const SharedContext& context, const std::vector<T>& values,
                             const std::string& purpose) {
  std::shared_ptr<T> array = allocate_in<T>(context, values.size(), purpose);
  context->copy(array.get(), values.data(), values.size() * sizeof(T), context->import_stream());
  return array;
}

}  // namespace fhegpu::kernels

/// The C interface's handle of a context. Keys and plans share the context, so they may outlive
/// this.
struct fhegpu_context {  // NOLINT(readability-identifier-naming): the C interface names it.
  fhegpu::kernels::SharedContext context;
};
