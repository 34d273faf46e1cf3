// `poly-product` and `external-product`: the two products that a bootstrap is made of, for authors
// who have built a transform or a CMUX and no more. A polynomial product multiplies digits by torus
// words modulo X^N + 1. An external product decomposes a GLWE, and multiplies it by a GGSW.
//
// The edge inputs are all in the digits, which in a bootstrap can be anything. The other factor is
// a part of a key, whose words are always uniformly random. A correct kernel may rely on that, so
// it only gets single extreme words. app/checks/product_check.hpp judges the outputs.

#include "app/reference/products.hpp"

#include "app/backends/plugin/plugin_backend.hpp"
#include "app/backends/reference_backend.hpp"
#include "app/checks/product_check.hpp"
#include "app/checks/reproducibility.hpp"
#include "app/checks/step_check.hpp"
#include "app/harness/timing.hpp"
#include "app/model/host.hpp"
#include "app/ops/default_cases.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/decomposition.hpp"

namespace fhegpu::ops {
namespace {

using reference::PolynomialList;

/// The library has these products only within the kernels of its blind rotation.
backends::Launch refuse_on_library(const backends::LibraryCall& /*library*/) {
  throw Unsupported(
      "the library has this part only within blind-rotate; name a plugin or the "
      "reference with --backend");
}

fhegpu_batch request_without_steps(const backends::PluginCall& plugin,
                                   const backends::Batch& batch) {
  fhegpu_batch request = plugin.request_for(batch);
  request.steps = 0;
  return request;
}

/// Returns the integers that words of the set's torus hold, in two's complement.
PolynomialList as_integers(const Parameters& set, PolynomialList words) {
  for (Word& word : words.values())
    word = static_cast<std::int64_t>(word) >> (kWordBits - set.torus_bits);
  return words;
}

/// Multiplies each row of `digits` by the same row of `factors`. The output has a polynomial for
/// each. The keys only supply the set.
struct PolyProductTask {
  SharedKeys keys;
  PolynomialList digits;  ///< A digit of 1 is the unit of the set's torus.
  PolynomialList factors;

  [[nodiscard]] size_t count() const { return digits.count(); }
  [[nodiscard]] PolyProductTask select(std::span<const size_t> items) const {
    return {keys, digits.select(items), factors.select(items)};
  }
  [[nodiscard]] backends::ArrayCopies copy_inputs() const {
    return {backends::ArrayCopy::of("inputs", digits.values(), digits.width()),
            backends::ArrayCopy::of("tables", factors.values(), factors.width())};
  }

  void add_stages(const backends::JobBuilder& job) const {
    const backends::Batch batch{
        keys, count(), backends::supplied(backends::kInputArray, keys, digits),
        backends::written(backends::kOutputArray, keys->parameters(), count(), digits.width()),
        backends::supplied("tables", keys, factors)};
    const auto on_plugin = [&](const backends::PluginCall& plugin) {
      const auto call = plugin.operation(plugin.functions.poly_product, "poly_product");
      return backends::Launch{
          backends::plugin::variant_of_product(plugin.functions),
          [call, request = request_without_steps(plugin, batch),
           parameters = backends::plugin::parameters_of(batch.set())]() mutable {
            request.parameters = &parameters;
            call(request)();
          }};
    };
    const auto on_reference = [&](backends::JobArrays& arrays) {
      const backends::HostRows rows(batch.tables, arrays);
      return backends::mapping<PolynomialList>(
          batch, arrays, [batch, rows](const PolynomialList& words) {
            return reference::poly_products(batch.set(), as_integers(batch.set(), words),
                                            rows.gather<PolynomialList>(batch.count));
          });
    };
    job.add({.on_library = refuse_on_library,
             .on_plugin = on_plugin,
             .on_reference = on_reference,
             .takes_black_box = true});
  }
};

/// Multiplies each input by the first GGSW of the bootstrap key. The output has a GLWE for each.
struct ExternalProductTask {
  SharedKeys keys;
  GlweList inputs;

  [[nodiscard]] size_t count() const { return inputs.count(); }
  [[nodiscard]] ExternalProductTask select(std::span<const size_t> items) const {
    return {keys, inputs.select(items)};
  }

  void add_stages(const backends::JobBuilder& job) const {
    const backends::Batch batch{
        keys, count(), backends::supplied(backends::kInputArray, keys, inputs),
        backends::written(backends::kOutputArray, keys->parameters(), count(), inputs.width())};
    const auto on_plugin = [&](const backends::PluginCall& plugin) {
      const auto call = plugin.operation(plugin.functions.external_product, "external_product",
                                         keys, backends::plugin::KeyToLoad::for_ggsw(keys));
      return backends::Launch{plugin.variant, call(request_without_steps(plugin, batch))};
    };
    const auto on_reference = [&](backends::JobArrays& arrays) {
      return backends::mapping<GlweList>(
          batch, arrays, [batch, ggsw = keys->ggsw(0)](const GlweList& glwes) {
            return reference::external_products(batch.set(), ggsw, glwes);
          });
    };
    job.add({refuse_on_library, on_plugin, on_reference});
  }
};

template <class List>
std::vector<Word> words_of(const List& list) {
  return {list.values().begin(), list.values().end()};
}

/// Overwrites the items of `list` that are to be edge inputs. `high` and `low` are the words with
/// the largest and the smallest digits. The first two kinds put all energy at one frequency, where
/// a sum overflows first. The third is X^(N - 1), which wraps all but one coefficient around. The
/// fourth is a constant term alone, and the last is zero.
template <class List>
void write_edges(List& list, Word high, Word low) {
  for (size_t kind = 0; kind < checks::kProductEdges; ++kind) {
    if (checks::item_of_edge(kind) >= list.count()) return;
    const std::span<Word> row = list[checks::item_of_edge(kind)];
    std::ranges::fill(row, kind < 2 ? high : 0);
    for (size_t i = 1; kind == 1 && i < row.size(); i += 2) row[i] = low;
    if (kind == 2) row.back() = high;
    if (kind == 3) row.front() = low;
  }
}

/// What the cases of both products share. `SpecificTask` is one of the two tasks above.
template <class SpecificTask>
class ProductCase : public harness::CaseOf<SpecificTask> {
 public:
  void check(const backends::Job& job, harness::Inspection& inspection) final {
    checks::check_products(products(), job, inputs_, inspection);
  }

  void check_reproducibility(const backends::Job& job, harness::Inspection& inspection) final {
    const SpecificTask& task = this->specific_task();
    const auto excerpt = [&](const std::vector<size_t>& wanted) {
      return checks::Excerpt{task.select(wanted), wanted};
    };
    const auto output = [](const backends::Task& any, const backends::Job& own, size_t item) {
      return checks::output_row(own, any.as<SpecificTask>().count(), item);
    };
    checks::check_reproducibility({set_, task.count(), excerpt, output}, this->task(), job,
                                  inspection);
  }

 protected:
  ProductCase(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : set_(keys->parameters()), inputs_(seed, id) {}

  [[nodiscard]] virtual checks::Products products() const = 0;

  const Parameters& set_;
  checks::Inputs inputs_;
};

class PolyProductCase final : public ProductCase<PolyProductTask> {
 public:
  PolyProductCase(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : ProductCase(id, keys, seed) {
    const size_t size = set_.polynomial_size;
    require_host_bytes(2 * id.batch * size * sizeof(Word), "the inputs");
    PolyProductTask& task = specific_task() = {keys, {id.batch, size}, {id.batch, size}};

    const Word unit = Word{1} << (kWordBits - set_.torus_bits);
    const Word base = Word{1} << set_.pbs.base_log;
    const Word lowest = set_.pbs.digits == Digits::kUnsigned ? 0 : -(base / 2);
    const Word highest = lowest + base - (set_.pbs.digits == Digits::kBalanced ? 0 : 1);
    // One word in 16 is extreme. Those of the factors have the mean and the variance of the rest.
    const Word half_turn = Word{1} << 63;
    const Word low_half = (unit << set_.torus_bits / 2) - unit;
    const std::array extremes{Word{0}, unit, -unit, low_half, half_turn, half_turn - unit};
    inputs_.fill(task.digits.values());
    for (Word& word : task.digits.values()) {
      const Word extreme = word >> 4 & 1 ? lowest : highest;
      word = (word % 16 == 0 ? extreme : lowest + (word >> (kWordBits - set_.pbs.base_log))) * unit;
    }
    const std::span<Word> factors = task.factors.values();
    inputs_.fill(factors);
    for (Word& word : factors) word &= -unit;
    for (size_t i = inputs_.below(16); i < factors.size(); i += 1 + inputs_.below(31))
      factors[i] = extremes[inputs_.below(extremes.size())];
    write_edges(task.digits, highest * unit, lowest * unit);
  }

  [[nodiscard]] harness::Work work(const backends::Job& /*job*/) const override {
    return harness::poly_product_work(set_, specific_task().count());
  }

 private:
  [[nodiscard]] checks::Products products() const override {
    const PolyProductTask& task = specific_task();
    const auto digits_of = [&](std::span<const size_t> items) {
      return as_integers(set_, task.digits.select(items));
    };
    return {.stage = "polynomial product",
            .keys = task.keys,
            .count = task.count(),
            .axes = {{"product"}, {"coefficient", set_.polynomial_size}},
            .digits = [=](size_t item) { return words_of(digits_of({&item, 1})); },
            .expected =
                [&, digits_of](const KeyMaterial& /*rules*/, const std::vector<size_t>& items) {
                  return words_of(
                      reference::poly_products(set_, digits_of(items), task.factors.select(items)));
                }};
  }
};

class ExternalProductCase final : public ProductCase<ExternalProductTask> {
 public:
  ExternalProductCase(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : ProductCase(id, keys, seed) {
    require_host_bytes(id.batch * set_.glwe_words() * sizeof(Word), "the inputs");
    const noise::Product product =
        keys->backend().has_exact_product ? noise::Product::kExact : noise::Product::kFft;
    specific_task() = {keys, checks::glwes_to_decompose(set_, product, id.batch, inputs_)};
    // Digits of one less than half of the base are the largest that meet no tie under any rule.
    Word high = 0;
    for (int level = 0; level < set_.pbs.levels; ++level)
      high += ((Word{1} << (set_.pbs.base_log - 1)) - 1) * reference::level_weight(set_.pbs, level);
    write_edges(specific_task().inputs, high, -high);
  }

  [[nodiscard]] harness::Work work(const backends::Job& /*job*/) const override {
    return harness::external_product_work(set_, specific_task().count());
  }

 private:
  [[nodiscard]] checks::Products products() const override {
    const ExternalProductTask& task = specific_task();
    return {.stage = "external product",
            .keys = task.keys,
            .count = task.count(),
            .axes = {{"ciphertext"},
                     {"polynomial", set_.glwe_size()},
                     {"coefficient", set_.polynomial_size}},
            .digits =
                [&](size_t item) { return reference::digit_polynomials(set_, task.inputs[item]); },
            .expected =
                [&](const KeyMaterial& rules, const std::vector<size_t>& items) {
                  return words_of(reference::external_products(rules.parameters(), rules.ggsw(0),
                                                               task.inputs.select(items)));
                },
            .alternatives =
                [&] {
                  return alternatives_to(*task.keys,
                                         {Convention::kBootstrapDigits, Convention::kGgswRowOrder});
                }};
  }
};

/// Lists the cases of a product, unless the run names no operation and the backend lacks it.
/// `Has` is the trait that tells.
template <const harness::Operation& Product, bool BackendTraits::* Has>
std::vector<harness::CaseId> cases(const harness::Selection& selection, const Parameters* set) {
  if (selection.scope == harness::Scope::kDefault && !(selection.backend.*Has)) return {};
  // A product costs so little that only the size of its arrays limits a batch.
  constexpr size_t kMostWords = size_t{1} << 24;
  const size_t most =
      std::max(checks::item_of_edge(checks::kProductEdges), kMostWords / set->glwe_words());
  const Defaults<size_t> defaults{.verify_on_gpu = {1, std::min<size_t>(2115, most)},
                                  .bench_on_gpu = {1, std::min<size_t>(4096, most)},
                                  .verify_on_host = {1, std::min<size_t>(19, most)},
                                  .bench_on_host = {1, std::min<size_t>(256, most)}};
  std::vector<harness::CaseId> all;
  for (const size_t batch : chosen_or(selection.batches, defaults.of(selection)))
    all.push_back({.op = std::string(Product.name), .params = set->name, .batch = batch});
  return all;
}

std::vector<harness::FurtherCall> poly_product_calls(const harness::CaseId& id,
                                                     const SharedKeys& keys, Seed seed,
                                                     bool on_gpu) {
  auto calls = checks::redrawn_cases<make_case<PolyProductCase>>(id, keys, seed, on_gpu);
  std::erase_if(calls, [](const harness::FurtherCall& call) { return call.replaces_keys; });
  return calls;
}

}  // namespace

constexpr harness::Operation kPolyProduct{
    .name = "poly-product",
    .uses = harness::Uses::kKeys,
    .cases = cases<kPolyProduct, &BackendTraits::has_poly_product>,
    .make = make_case<PolyProductCase>,
    .further_calls = poly_product_calls};
constexpr harness::Operation kExternalProduct{
    .name = "external-product",
    .uses = harness::Uses::kKeys,
    .cases = cases<kExternalProduct, &BackendTraits::has_external_product>,
    .make = make_case<ExternalProductCase>,
    .further_calls = checks::redrawn_cases<make_case<ExternalProductCase>>};

}  // namespace fhegpu::ops
