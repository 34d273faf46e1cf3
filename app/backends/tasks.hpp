#pragma once

// The tasks that a backend can be given. A task is one operation with its keys and its inputs in
// host memory. It says what to compute, and nothing of how or where. It reaches a device like this:
//
//   Task      what to compute, such as a keyswitch followed by a bootstrap     this file
//     |  stages_of() splits it                                                 stages.hpp
//   Stages    its parts, which read and write named arrays
//     |  Backend::plan() readies keys, gets memory and chooses kernels         backend.hpp
//   Launches  one closure for each stage, which queues that stage's work       job.hpp
//     |  Backend::prepare() joins them with their memory
//   Job       what the harness runs, reads and times, any number of times      job.hpp
//
// Every task has one output array, whose layout its comment gives; [a][b] means that b varies
// fastest. An "item" is one of the independent computations of a batch. The large key is the secret
// key of k N bits that a bootstrap's outputs are under, and the small key is the one of n bits for
// its inputs. docs/reference/glossary.md explains the other terms of TFHE.

#include <functional>
#include <variant>

#include "app/model/keys.hpp"
#include "app/model/parameters.hpp"
#include "app/model/random_requests.hpp"
#include "kernels/circuit/circuit.hpp"

namespace fhegpu {
namespace circuit = kernels::circuit;
}  // namespace fhegpu

namespace fhegpu::backends {

/// Builds the circuit for an operation on radix integers. Throws Unsupported, with the reason, if
/// the set cannot run it. The library builds the circuits that every backend runs, but their
/// results are judged against plain integers, so a mistake in a circuit still shows.
circuit::Circuit build_circuit(const Parameters& set, const fhegpu_circuit& request,
                               BackendTraits backend = {});

/// Returns the number of words, mask and body, in an LWE under the key that `choice` names.
inline size_t lwe_words(const Parameters& set, KeyChoice choice) {
  return (choice == KeyChoice::kLarge ? set.large_dimension() : set.lwe_dimension) + 1;
}

/// Maps each item of a batch to the row of an array that it reads or writes. An empty IndexArray is
/// the identity: item i uses row i.
struct IndexArray {
  std::vector<std::uint32_t> indices;

  /// Returns the size of a batch that picks its inputs from `rows` rows through this array.
  [[nodiscard]] size_t items(size_t rows) const { return indices.empty() ? rows : indices.size(); }

  size_t operator[](size_t item) const { return indices.empty() ? item : indices[item]; }

  /// Returns the row of each of the given items.
  [[nodiscard]] std::vector<size_t> at(std::vector<size_t> items) const {
    for (size_t& item : items) item = (*this)[item];
    return items;
  }
};

/// Keyswitches LWEs from the large key to the small key. The output has one LWE for each item.
struct KeyswitchTask {
  SharedKeys keys;
  LweList inputs;
  IndexArray input_indices;
  IndexArray output_indices;
  /// The output has this many rows beyond one for each item. Rows that no item names must stay
  /// untouched.
  size_t spare_outputs = 0;

  [[nodiscard]] size_t count() const { return input_indices.items(inputs.count()); }
  [[nodiscard]] size_t output_rows() const { return count() + spare_outputs; }
  [[nodiscard]] size_t output_words() const {
    return lwe_words(keys->parameters(), KeyChoice::kSmall);
  }
};

/// Runs the modulus switch alone, which rounds LWEs under the small key to the degrees (powers of X
/// below 2N) by which a blind rotation turns. The output has a row of a DegreeList for each input.
struct ModulusSwitchTask {
  SharedKeys keys;
  LweList inputs;
  bool reduces_drift_first = false;  ///< Whether the drift technique is applied to the inputs.
};

/// Applies the drift technique, which adds one of the encryptions of zero in `key` to an input
/// where that is needed to make its modulus switch error small. The output has an LWE under the
/// small key for each input.
struct DriftTask {
  SharedKeys keys;
  std::shared_ptr<const DriftKey> key;
  LweList inputs;
};

/// Runs the modulus switch and a part of a blind rotation, without the sample extraction. The
/// rotation starts at step `first_step`, and takes one step (a CMUX) for every g words of an
/// input's mask, where g is the grouping factor. Inputs with short masks thus isolate a few steps.
/// The output has one GLWE, the accumulator, for each input.
struct RotationTask {
  SharedKeys keys;
  LweList inputs;
  GlweList tables;
  IndexArray table_indices;
  size_t first_step = 0;
};

/// Runs a programmable bootstrap (PBS) on each item, and writes one LWE for each. Without a
/// keyswitch, the inputs are under the small key and the outputs under the large key. With one,
/// both are under the key that the set's key choice names: the keyswitch comes first for the large
/// key, and last for the small key.
struct BootstrapTask {
  SharedKeys keys;
  LweList inputs;
  GlweList tables;
  IndexArray input_indices;
  IndexArray table_indices;
  IndexArray output_indices;
  bool with_keyswitch = false;
  /// The output has this many rows beyond one for each item. Rows that no item names must stay
  /// untouched.
  size_t spare_outputs = 0;
  /// More than one function makes the task a many-LUT bootstrap, which extracts several samples
  /// from each blind rotation. Its outputs are laid out as [function][item], and have no indices.
  size_t functions = 1;

  [[nodiscard]] size_t count() const { return input_indices.items(inputs.count()); }
  [[nodiscard]] size_t output_rows() const { return functions * count() + spare_outputs; }

  [[nodiscard]] bool keyswitches(KeyChoice choice) const {
    return with_keyswitch && keys->parameters().key_choice == choice;
  }
  [[nodiscard]] bool keyswitches_first() const { return keyswitches(KeyChoice::kLarge); }
  [[nodiscard]] bool keyswitches_last() const { return keyswitches(KeyChoice::kSmall); }
  [[nodiscard]] size_t output_words() const {
    return lwe_words(keys->parameters(),
                     keyswitches_last() ? KeyChoice::kSmall : KeyChoice::kLarge);
  }
};

/// Forms the keybundles of a multi-bit bootstrap: for each step, the sum of the step's GGSWs, each
/// rotated by its own degree. The output is GGSWs as [input][step], for as many steps as the
/// inputs' masks are long.
struct KeybundleTask {
  SharedKeys keys;
  LweList inputs;
  /// If this is set, the keybundles are formed in the Fourier domain, as the bootstrap forms them,
  /// and then transformed back. Otherwise they are formed exactly.
  bool through_fourier = false;

  [[nodiscard]] size_t steps() const {
    return (inputs.width() - 1) / keys->parameters().grouping_factor;
  }
};

/// Draws encrypted random integers from a seed. The output is LWEs as [integer][radix block], under
/// the key that the set's key choice names.
struct RandTask {
  SharedKeys keys;
  RandomIntegers integers;
};

/// Compresses LWEs into one packed list by a packing keyswitch. AnyWord is the type of an input's
/// words: Word for LWEs under the large key, or Torus128 for squashed LWEs.
template <class AnyWord>
struct PackingTask {
  SharedKeys keys;
  Rows<AnyWord, LweKind> inputs;
  IndexArray input_indices;

  [[nodiscard]] const PackingKey<AnyWord>& key() const {
    return *keys->companions().template packing_of<AnyWord>();
  }
};

/// Decompresses the first `count` values of a packed list. The output has an LWE under the large
/// key for each value.
struct DecompressionTask {
  SharedKeys keys;
  LweList inputs;  ///< One row, which is the packed list.
  size_t count = 0;
  IndexArray output_indices;
};

/// Squashes the noise of each item by a bootstrap to the 128-bit torus. The output has an LWE of
/// 128-bit words for each item. The inputs are under the small key, unless they are to be
/// keyswitched first.
struct SquashTask {
  SharedKeys keys;
  LweList inputs;
  IndexArray input_indices;
  IndexArray output_indices;
  bool with_keyswitch = false;
};

/// Runs a part of a blind rotation as a RotationTask does, but with the squashing key. The tables
/// and the outputs are GLWEs of 128-bit words.
struct Rotation128Task {
  SharedKeys keys;
  LweList inputs;
  GlweList128 tables;
  IndexArray table_indices;
  size_t first_step = 0;
};

/// Runs a circuit, which is an operation on radix integers, on `instances` independent sets of
/// operands. The output is LWEs as [instance][radix block], under the key that the set's key choice
/// names.
struct CircuitTask {
  /// The lookup tables of one round, and the table that each of the round's bootstraps uses.
  struct RoundTables {
    GlweList tables;
    IndexArray indices;
  };

  SharedKeys keys;
  fhegpu_circuit request{0, FHEGPU_ADD, 0, 0};  ///< What the library is asked to build.
  circuit::Circuit circuit;                     ///< What build_circuit() made of the request.
  std::vector<RoundTables> rounds;
  size_t instances = 0;
  LweList inputs;  ///< [instance][block]
  /// If this is set, the backend draws the inputs itself, as in a RandTask. The drawn ciphertexts
  /// encrypt the same values as `inputs`.
  std::optional<RandomIntegers> random_inputs;
  /// Asks for separate stages for each round, so that each round's wires lie in an array that can
  /// be read. The library's single call for a whole circuit would hide them.
  bool round_by_round = false;
};

/// Generates keys from a seed. The output is one array of words, which holds the large secret key,
/// the small secret key, the keyswitch key and the bootstrap key, in that order. The two `_start`
/// functions give offsets into it in words.
struct KeygenTask {
  std::shared_ptr<const SeededKeys> keys;

  [[nodiscard]] size_t keyswitch_key_start() const {
    return keys->parameters().large_dimension() + keys->parameters().lwe_dimension;
  }
  [[nodiscard]] size_t bootstrap_key_start() const {
    const Parameters& set = keys->parameters();
    return keyswitch_key_start() + set.keyswitch_rows() * (set.lwe_dimension + 1);
  }
  [[nodiscard]] size_t output_bytes() const {
    const Parameters& set = keys->parameters();
    return (bootstrap_key_start() + set.ggsw_count() * set.ggsw_words()) * sizeof(Word);
  }
};

/// Generates plain random numbers. The output is the requested values.
struct RngTask {
  RandomNumbers request;
};

/// Permutes each of `batch` arrays of 2^log_size elements, so that an element moves to the index
/// whose bits are those of its own index in reverse. The output has the layout of the input.
struct BitReverseTask {
  /// A Generator fills `words` with the input from 32-bit word `first` on, so that the host need
  /// not hold all of the input at once.
  using Generator = std::function<void(size_t first, std::span<std::uint32_t> words)>;

  int log_size = 0;
  size_t element_bytes = 0;
  size_t batch = 1;
  bool in_place = false;
  Generator input;

  [[nodiscard]] size_t bytes() const { return (batch * element_bytes) << log_size; }
};

using Task =
    std::variant<KeyswitchTask, ModulusSwitchTask, RotationTask, BootstrapTask, KeybundleTask,
                 RandTask, DriftTask, PackingTask<Word>, PackingTask<Torus128>, DecompressionTask,
                 SquashTask, Rotation128Task, CircuitTask, KeygenTask, RngTask, BitReverseTask>;

}  // namespace fhegpu::backends
