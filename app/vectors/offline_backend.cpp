#include "app/vectors/offline_backend.hpp"

#include <cstring>
#include <numeric>

#include <fmt/format.h>

#include "app/backends/circuit_task.hpp"
#include "app/backends/plugin/plugin_backend.hpp"
#include "app/model/host.hpp"
#include "app/ops/bit_reverse.hpp"
#include "app/ops/rng.hpp"

namespace fhegpu::vectors {
namespace {

using Shape = std::vector<size_t>;

/// Returns an array of torus words, which hold `word_bits` bits each. `row` is the shape of a row.
BatchArray array_of(std::string name, std::span<const Word> words, int word_bits, Shape row) {
  if (word_bits == kTorus128Bits) row.push_back(2);
  BatchArray array{std::move(name), word_bits == 32 ? sizeof(HalfWord) : sizeof(Word), row};
  array.shape.insert(array.shape.begin(), words.size() / array.words());
  array.bytes = word_bits == 32 ? backends::ArrayCopy::of<HalfWord>({}, top_halves(words)).bytes
                                : backends::ArrayCopy::of({}, words).bytes;
  return array;
}

/// The state of the idle plugin is the list of the keys that it was given.
std::vector<BatchArray>& keys_in(void* state) {
  return *static_cast<std::vector<BatchArray>*>(state);
}

fhegpu_status keep_key(void* state, const char* name, const fhegpu_parameters& set,
                       std::span<const Word> words, Shape row) {
  // The words are copied here, and become text of over twice their size.
  require_host_bytes(4 * words.size_bytes(), fmt::format("the file of the {}", name));
  keys_in(state).push_back(array_of(name, words, static_cast<int>(set.torus_bits), std::move(row)));
  return {};
}

/// Each of these is a plugin's function that loads the key `Name`, whose rows are small LWEs or
/// GGSWs.
template <const char* Name>
fhegpu_status keep_lwes(void* state, const fhegpu_parameters* set, const Word* words,
                        size_t count) {
  return keep_key(state, Name, *set, {words, count}, {set->lwe_dimension + 1});
}

template <const char* Name>
fhegpu_status keep_ggsws(void* state, const fhegpu_parameters* set, const Word* words,
                         size_t count) {
  const size_t size = set->glwe_dimension + 1;
  return keep_key(state, Name, *set, {words, count},
                  {set->pbs_levels, size, size, set->polynomial_size});
}

fhegpu_status keep_packing_key(void* state, const fhegpu_parameters* set, const Word* words,
                               size_t count) {
  const fhegpu_packing& packing = set->packing;
  return keep_key(state, "packing_key", *set, {words, count},
                  {packing.levels, packing.glwe_dimension + 1, packing.polynomial_size});
}

/// Returns a plugin with these declarations whose operations do nothing. It loads no keys, so none
/// is made.
fhegpu_plugin idle_plugin(fhegpu_plugin plugin) {
  plugin.open = [](int /*device*/, void** state) {
    *state = new std::vector<BatchArray>;
    return fhegpu_status{};
  };
  plugin.close = [](void* state) { delete &keys_in(state); };
  const auto idle = [](void* /*state*/, const auto* /*request*/) { return fhegpu_status{}; };
  for (auto* function :
       {&plugin.keyswitch, &plugin.keybundle, &plugin.blind_rotate, &plugin.bootstrap,
        &plugin.many_lut, &plugin.reduce_drift, &plugin.compress, &plugin.compress_squashed,
        &plugin.decompress, &plugin.squash, &plugin.poly_product, &plugin.external_product}) {
    *function = idle;
  }
  plugin.rand = idle;
  plugin.bit_reverse = idle;
  return plugin;
}

/// Returns the words from which a task draws its outputs, or none if it has inputs instead.
std::vector<Word> seed_of(const backends::Task& task) {
  const auto halves = [](Seed seed) {
    return std::vector{static_cast<Word>(seed), static_cast<Word>(seed >> kWordBits)};
  };
  if (const auto* rand = task.get_if<backends::RandTask>()) return halves(rand->integers.seed);
  if (const auto* keygen = task.get_if<backends::KeygenTask>()) return halves(keygen->keys->seed());
  if (const auto* rng = task.get_if<ops::RngTask>())
    return {rng->request.seed, rng->request.skipped_draws};
  return {};
}

}  // namespace

size_t BatchArray::words() const {
  return std::reduce(shape.begin(), shape.end(), size_t{1}, std::multiplies{});
}

std::vector<BatchArray> inputs_of(const backends::Task& task, int torus_bits) {
  if (const std::vector<Word> seed = seed_of(task); !seed.empty())
    return {array_of("inputs", seed, kWordBits, {})};
  const auto* const reversal = task.get_if<ops::BitReverseTask>();
  if (reversal != nullptr && reversal->bytes() > backends::kLargestArrayCopy) {
    throw InputError(fmt::format("the files of bit-reverse hold at most {} MiB, and this has {}",
                                 backends::kLargestArrayCopy >> 20, reversal->bytes() >> 20));
  }

  std::vector<BatchArray> arrays;
  for (auto& [name, value_bytes, width, bytes] : task.copy_inputs()) {
    // Indices and the elements of a bit reversal have 32 bits, and are not on the torus.
    if (value_bytes == sizeof(std::uint32_t)) {
      Shape shape{bytes.size() / value_bytes / width};
      if (reversal != nullptr) shape.push_back(width);
      arrays.push_back({name, value_bytes, shape, std::move(bytes)});
      continue;
    }
    std::vector<Word> words(bytes.size() / sizeof(Word));
    std::memcpy(words.data(), bytes.data(), bytes.size());
    arrays.push_back(
        array_of(name, words, value_bytes == sizeof(Word) ? torus_bits : kTorus128Bits, {width}));
  }
  return arrays;
}

std::map<std::string, size_t> arguments_of(const backends::Task& task) {
  if (const auto* rand = task.get_if<backends::RandTask>())
    return {{"blocks", rand->integers.blocks}, {"random_bits", rand->integers.random_bits}};
  const auto* const lookup = task.get_if<backends::BootstrapTask>();
  if (lookup == nullptr || lookup->functions == 1) return {};
  return {{"functions", lookup->functions},
          {"function_stride", lookup->keys->parameters().function_stride(lookup->functions)}};
}

OfflineBackend::OfflineBackend(const fhegpu_plugin& declared)
    : plugin_(idle_plugin(declared)), state_(plugin_, 0) {}

std::vector<BatchArray> OfflineBackend::keys_of(const backends::Task& task) {
  static constexpr char kKeyswitch[] = "keyswitch_key";
  static constexpr char kDrift[] = "drift_key";
  static constexpr char kBootstrap[] = "bootstrap_key";
  static constexpr char kGgsw[] = "ggsw";
  static constexpr char kSquashing[] = "squashing_key";
  plugin_.load_keyswitch_key = keep_lwes<kKeyswitch>;
  plugin_.load_drift_key = keep_lwes<kDrift>;
  plugin_.load_bootstrap_key = keep_ggsws<kBootstrap>;
  plugin_.load_ggsw = keep_ggsws<kGgsw>;
  plugin_.load_squashing_key = keep_ggsws<kSquashing>;
  plugin_.load_packing_key = keep_packing_key;
  idle_job(task, backends::JobArrays(device()));
  return std::move(keys_in(state_.handle()));
}

BatchArray OfflineBackend::output_of(const backends::Task& task) {
  const std::unique_ptr<backends::Job> job = idle_job(task, backends::JobArrays(device()));
  size_t word_bytes = job->arrays().output_word_bytes();
  size_t width = job->arrays().output_width();
  if (const auto* rng = task.get_if<ops::RngTask>()) word_bytes = rng->request.value_bytes;
  if (const auto* reversal = task.get_if<ops::BitReverseTask>()) {
    word_bytes = sizeof(std::uint32_t);
    width = reversal->element_bytes / word_bytes;
  }
  const size_t words = job->output_bytes() / word_bytes;
  return {"outputs", word_bytes, width == 0 ? Shape{words} : Shape{words / width, width}};
}

std::unique_ptr<backends::Job> OfflineBackend::prepare(const backends::Task& task,
                                                       const std::string& /*variant*/,
                                                       backends::JobArrays arrays) {
  // The answer serves one job. After a failure the checks ask for single stages, which are refused.
  if (!answer_) throw Unsupported("the files hold only the whole operation");
  std::string answer = std::move(*answer_);
  answer_.reset();
  std::unique_ptr<backends::Job> job;
  if (const auto* circuit = task.get_if<backends::CircuitTask>()) {
    // The idle job has arrays for the circuit's wires, which no file fills and a check would read.
    arrays.memory(circuit->outputs());
    job = std::make_unique<backends::Job>(std::move(arrays), variants()[0]);
  } else {
    job = idle_job(task, std::move(arrays));
  }
  job->append([bytes = std::move(answer), output = job->arrays().output_memory()] {
    std::memcpy(output.data(), bytes.data(), output.size());
  });
  return job;
}

std::unique_ptr<backends::Job> OfflineBackend::idle_job(const backends::Task& task,
                                                        backends::JobArrays arrays) {
  // Plugins have neither of these two operations.
  if (const auto* rng = task.get_if<ops::RngTask>()) {
    arrays.output<std::byte>(rng->request.count * rng->request.value_bytes);
  } else if (const auto* keygen = task.get_if<backends::KeygenTask>()) {
    arrays.output<std::byte>(keygen->output_bytes());
  } else {
    return Backend::prepare(task, {}, std::move(arrays));
  }
  return std::make_unique<backends::Job>(std::move(arrays), "");
}

backends::Launch OfflineBackend::plan(const backends::Stage& stage, const std::string& /*variant*/,
                                      backends::JobArrays& arrays) {
  backends::Launch launch = stage.on_plugin(
      {plugin_, state_, device(), key_setup_ms_, arrays, variants()[0], /*is_black_box=*/false});
  launch.enqueue = [] {};
  return launch;
}

std::vector<std::string> OfflineBackend::variants() const {
  return {backends::plugin::variant_of_product(plugin_)};
}

GroupOrder OfflineBackend::group_order() const { return backends::plugin::group_order_of(plugin_); }

Conventions OfflineBackend::conventions() const {
  return backends::plugin::conventions_of(plugin_);
}

BackendTraits OfflineBackend::traits() const {
  // Without `rand`, the circuit rand-range is given its random blocks as inputs, like any other.
  return {.has_rand = false,
          .has_blind_rotate = false,
          .has_exact_product = plugin_.product == FHEGPU_EXACT_PRODUCT};
}

}  // namespace fhegpu::vectors
