#include "app/checks/product_check.hpp"

#include <fmt/format.h>

#include "app/checks/bounds.hpp"
#include "app/checks/error_bits.hpp"
#include "app/checks/likely_cause.hpp"
#include "app/noise/false_alarms.hpp"
#include "app/noise/steps.hpp"

namespace fhegpu::checks {
namespace {

/// The products of a digit and a word that the reference sums in one case, divided by N. That is
/// 4096 polynomial products of `2_2`, or 1024 of its external products.
constexpr size_t kComparedWords = size_t{1} << 23;
/// Half of all random words lie within this distance of any value.
constexpr Word kUselessTolerance = Word{1} << 62;

/// Returns the sum of the squares of the digits, with more weight for those that lie at a single
/// frequency: the mean of each polynomial, and all of an edge input. Their error grows with one
/// complex value of the other factor's spectrum, which may be far above its average.
double digit_energy(std::span<const Word> digits, size_t polynomial_size, bool is_edge) {
  static const double excess = noise::largest_excess(2);
  double energy = 0;
  for (size_t first = 0; first < digits.size(); first += polynomial_size) {
    double sum = 0;
    double squares = 0;
    for (const Word word : digits.subspan(first, polynomial_size)) {
      const auto digit = static_cast<double>(static_cast<std::int64_t>(word));
      sum += digit;
      squares += digit * digit;
    }
    energy +=
        squares + excess * (is_edge ? squares : sum * sum / static_cast<double>(polynomial_size));
  }
  return energy;
}

/// Some items of a batch that share one tolerance: the random ones, or the edge inputs.
class Group {
 public:
  Group(const Products& products, const backends::Job& job, std::vector<size_t> items, bool is_edge)
      : products_(products),
        set_(products.keys->parameters()),
        product_(job.product()),
        width_(job.output_words() / products.count),
        items_(std::move(items)),
        expected_(products.expected(*products.keys, items_)) {
    for (const size_t item : items_) {
      std::ranges::copy(job.read(item * width_, width_), std::back_inserter(got_));
      const std::vector<Word> digits = products.digits(item);
      rows_ = digits.size() / set_.polynomial_size;
      energy_ = std::max(energy_, digit_energy(digits, set_.polynomial_size, is_edge));
    }
    errors_.add(expected_, got_);
  }

  [[nodiscard]] const ErrorMeter& errors() const { return errors_; }
  [[nodiscard]] Word tolerance(const Parameters& set) const {
    return product_tolerance(set, product_, rows_, energy_, got_.size());
  }

  /// Throws WrongResult unless all outputs are right, with the likely cause from `explain`.
  void compare(const std::string& stage, const std::function<std::string()>& explain) const {
    harness::Comparison comparison(stage, products_.axes, tolerance(set_), set_.torus_bits);
    comparison.holds(harness::Values::kWords);
    for (size_t i = 0; i < items_.size(); ++i) {
      comparison.add(items_[i] * width_, std::span(expected_).subspan(i * width_, width_),
                     std::span(got_).subspan(i * width_, width_));
    }
    comparison.conclude([&] { return cause_or_nothing(explain); });
  }

  /// Returns whether all outputs are right under `rules`.
  [[nodiscard]] bool fits(const KeyMaterial& rules) const {
    const auto is_near = [most = tolerance(rules.parameters())](Word a, Word b) {
      return harness::distance(a, b) <= most;
    };
    return holds_for_all(items_.size(), [&](const std::vector<size_t>& places) {
      std::vector<size_t> items(places.size());
      std::ranges::transform(places, items.begin(), [&](size_t place) { return items_[place]; });
      return std::ranges::equal(products_.expected(rules, items),
                                std::span(got_).subspan(places[0] * width_, items.size() * width_),
                                is_near);
    });
  }

  /// Returns the alternative of declaring the precision that the errors show, if they are spread
  /// over all words as those of roundings are. A factor that is rounded to P bits gives errors of
  /// the variance 2^-2P / 12 times the digits' energy, and this solves that for P.
  [[nodiscard]] std::optional<Alternative> lower_precision() const {
    const double rms = std::sqrt(errors_.mean_square());
    const double bits = std::log2(std::sqrt(energy_ / 12) / rms);
    const bool is_spread = errors_.largest_in_turns() <= noise::largest_z_score(got_.size()) * rms;
    if (product_ != noise::Product::kFft || !is_spread || !(bits >= 1) ||
        bits >= noise::mantissa_bits(set_)) {
      return {};
    }
    Parameters set = set_;
    set.declared.precision_bits = static_cast<int>(std::lround(bits));
    if (tolerance(set) >= kUselessTolerance) return {};
    return Alternative{with_parameters(*products_.keys, set),
                       fmt::format("the outputs fit a precision of {:.1f} bits; if that is meant, "
                                   "declare precision_bits as {}",
                                   bits, set.declared.precision_bits)};
  }

  /// Returns how rarely random outputs pass, in bits. A word for which zero would pass counts for
  /// nothing.
  [[nodiscard]] double checked_bits() const {
    const Word most = tolerance(set_);
    const auto telling = std::ranges::count_if(
        expected_, [&](Word word) { return harness::distance<Word>(word, 0) > most; });
    const Word unit = Word{1} << (kWordBits - set_.torus_bits);
    return static_cast<double>(telling) * (kWordBits - 1 - std::log2(std::max(most, unit)));
  }

 private:
  const Products& products_;
  const Parameters& set_;
  noise::Product product_;
  size_t width_;
  std::vector<size_t> items_;
  std::vector<Word> expected_;
  std::vector<Word> got_;
  size_t rows_ = 0;    ///< The polynomials of digits that an item has.
  double energy_ = 0;  ///< The largest digit_energy() of the items.
  ErrorMeter errors_;
};

}  // namespace

void check_products(const Products& products, const backends::Job& job, Inputs& inputs,
                    harness::Inspection& inspection) {
  const Parameters& set = products.keys->parameters();
  const size_t words =
      job.output_words() / products.count * products.digits(0).size() / set.polynomial_size;
  std::vector<size_t> random_items =
      inputs.sample(products.count, inspection.budget(kComparedWords / words));
  std::vector<size_t> edge_items;
  for (size_t kind = 0; kind < kProductEdges && item_of_edge(kind) < products.count; ++kind) {
    edge_items.push_back(item_of_edge(kind));
    std::erase(random_items, item_of_edge(kind));
  }
  note_sample(inspection, random_items.size() + edge_items.size(), products.count, "products");

  const Group random(products, job, random_items, /*is_edge=*/false);
  if (random.tolerance(set) >= kUselessTolerance)
    throw Unsupported("the digits are too large for an FFT of this precision to be checked");
  const Group edges(products, job, edge_items, /*is_edge=*/true);
  random.errors().report(random.tolerance(set), set.torus_bits, inspection);

  const auto explain = [&]() -> std::string {
    std::vector<Alternative> alternatives;
    if (products.alternatives) alternatives = products.alternatives();
    if (auto other = random.lower_precision()) alternatives.push_back(std::move(*other));
    const auto found = std::ranges::find_if(alternatives, [&](const Alternative& other) {
      return random.fits(*other.keys) && (edge_items.empty() || edges.fits(*other.keys));
    });
    return found == alternatives.end() ? "" : found->advice;
  };
  random.compare(products.stage, explain);
  if (!edge_items.empty()) edges.compare(products.stage + " of edge inputs", explain);
  inspection.add_checked_bits(random.checked_bits());
}

}  // namespace fhegpu::checks
