#pragma once

// What the `cuda` and `cpu` backends share. LibraryBackend imports and caches the library's keys
// (library_keys.cpp), and LibraryCall is what a stage (task.hpp) has in order to plan itself as a
// call of libfhegpu.

#include "app/backends/backend.hpp"
#include "app/backends/library_terms.hpp"

namespace fhegpu::backends {

using SharedKey = std::shared_ptr<Key>;

/// A backend that is a client of libfhegpu. Every operation goes through the library's public
/// interface, so what is checked and timed is what users link. Only the single stages that locate a
/// fault go around that interface, through kernels/setup/single_stages.hpp.
class LibraryBackend : public Backend {
 public:
  [[nodiscard]] std::vector<std::string> variants() const final { return context_.variants(); }
  [[nodiscard]] std::vector<std::string> variants_for(const Parameters& set) const final;

  /// Returns the options of a plan for one of `streams` jobs at once. They point to `variant`.
  [[nodiscard]] fhegpu_plan_options plan_options(const std::string& variant, size_t streams) const;

  // Each of these returns a library key, from its cache or newly imported from `source`.
  SharedKey keyswitch_key(const SharedKeys& source);
  SharedKey bootstrap_key(const SharedKeys& source, const std::string& variant);
  /// Returns the bootstrap key in the form that FFT variants read, whether or not they can run the
  /// set.
  SharedKey fft_key(const SharedKeys& source);
  /// Returns the bootstrap key, carrying the set's drift key if the set has the drift technique.
  SharedKey bootstrap_key_with_drift(const SharedKeys& source, const std::string& variant);
  /// `set` may have fewer steps than the source's set, and the key then has only the first GGSWs.
  SharedKey keybundle_key(const SharedKeys& source, const Parameters& set);
  SharedKey drift_key(const std::shared_ptr<const DriftKey>& source);
  template <class AnyWord>
  SharedKey packing_key(const SharedKeys& source);
  SharedKey squashing_key(const SharedKeys& source);

  /// Drops all cached keys except the drift key, unless `bytes` fit beside them. Throws
  /// BackendError if the bytes still do not fit.
  void make_room(size_t bytes, const std::string& purpose);

  /// Plans key generation, which is the executable's own work and no operation of the library.
  virtual Launch plan_keygen(const KeygenTask& task, const LibraryCall& call) = 0;

 protected:
  explicit LibraryBackend(Context context) : context_(std::move(context)) {}

  [[nodiscard]] const Context& context() const { return context_; }

  /// Throws BackendError, with the bytes needed and free, unless the device has that much memory.
  virtual void require_bytes(size_t bytes, const std::string& purpose) const = 0;

  // These two hand the library the words of a keyswitch key, or the first `count` GGSWs of a
  // bootstrap key, a piece at a time from host memory. The cuda backend overrides them.
  virtual void import_keyswitch_key(const SharedKeys& source, Key& key) const;
  virtual void import_ggsws(const SharedKeys& source, size_t count, Key& key) const;

 private:
  [[nodiscard]] bool fuses_stages() const final { return true; }
  Launch plan(const Stage& stage, const std::string& variant, JobArrays& arrays) final;

  /// `create` makes an empty key of the form that `form` numbers; see single_stages::key_form().
  SharedKey bootstrap_key(const SharedKeys& source, size_t form,
                          const std::function<Key()>& create);
  /// Returns the key, or throws if it is on the host and too large for it. Linux grants memory
  /// before it has any, so a successful allocation does not show that the key can be written.
  [[nodiscard]] std::shared_ptr<Key> if_it_fits(Key key, const std::string& purpose) const;

  Context context_;
  KeyCache<Key> keyswitch_keys_{key_setup_ms_};
  KeyCache<Key> bootstrap_keys_{key_setup_ms_};
  KeyCache<Key> keybundle_keys_{key_setup_ms_};
  KeyCache<Key> drift_keys_{key_setup_ms_};
  KeyCache<Key> companion_keys_{key_setup_ms_};  ///< A packing key or a squashing key.
};

/// The backend and the job that a stage is planned for. It lasts only while the stage is planned. A
/// stage makes its keys, asks for its arrays, and only then makes the library's plan, so that the
/// plan fits the memory that is left.
struct LibraryCall {
  LibraryBackend& backend;
  const Context& context;
  void* stream;                ///< The cudaStream_t of the job's device, or null on the host.
  const std::string& variant;  ///< The bootstrap that the user chose, or empty.
  JobArrays& arrays;

  /// Returns the options that make a plan use `variant`, and suit the job's stream.
  [[nodiscard]] fhegpu_plan_options options() const;
  // These two return an operand's memory with its indices.
  [[nodiscard]] Input input(const Operand& operand) const;
  [[nodiscard]] Output output(const Operand& operand) const;
  /// Returns the memory that an output still needs: none if it can lie where an earlier job's did.
  [[nodiscard]] size_t bytes_to_allocate(size_t output_bytes) const {
    return arrays.has_room_for_output(output_bytes) ? 0 : output_bytes;
  }

  /// Returns the launch of a plan of the library's class SpecificPlan. `operands` are what its
  /// run() takes before the workspace, with a SharedKey for each key, and Operands are their types.
  template <class SpecificPlan, class... Operands>
  [[nodiscard]] Launch launch(const SpecificPlan& plan, const Operands&... operands) const {
    const Workspace workspace(scratch(plan.scratch_bytes()), stream);
    warn_once(plan.note());
    return {plan.variant(), [=] { plan.run(unwrapped(operands)..., workspace); },
            plan.configuration(), plan.is_reproducible()};
  }

  /// Makes a SpecificPlan that runs on one key and the batch's inputs and outputs, and returns its
  /// launch. Arguments are the types of what its constructor takes after the batch size.
  template <class SpecificPlan, class... Arguments>
  [[nodiscard]] Launch launch_with(const SharedKey& key, const Batch& batch, const Parameters& set,
                                   const Arguments&... arguments) const {
    const Input inputs = input(batch.inputs);
    const Output outputs = output(batch.outputs);
    return launch(SpecificPlan(context, library_set(set), batch.count, arguments...), key, inputs,
                  outputs);
  }

  // These four plan the parts of a bootstrap that the library's public interface does not offer.
  [[nodiscard]] Launch modulus_switch(const Batch& batch, Degree* degrees) const;
  [[nodiscard]] Launch rotation(const Batch& batch, size_t first_step) const;
  [[nodiscard]] Launch rotation_128(const Batch& batch, size_t first_step) const;
  [[nodiscard]] Launch fourier_keybundles(const Batch& batch) const;

 private:
  /// Logs a plan's note, unless it is empty or has been logged before.
  static void warn_once(const std::string& note);

  [[nodiscard]] std::span<std::byte> scratch(size_t bytes) const;
  [[nodiscard]] kernels::single_stages::Batch single_stage(const Batch& batch) const;
  [[nodiscard]] Launch launch_single(const kernels::single_stages::PlannedStage& planned,
                                     const SharedKey& key) const;

  static const Key& unwrapped(const SharedKey& key) { return *key; }
  template <class Other>
  static Other unwrapped(Other operand) {
    return operand;
  }
};

}  // namespace fhegpu::backends
