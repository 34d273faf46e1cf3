#pragma once

// The check of a batch of polynomial products or external products. In both, an output polynomial
// is a sum of products of a polynomial of digits with one of uniformly random words.
//
// An exact backend is compared word for word, and an FFT within product_tolerance(). That bound
// grows with the digits that an item really has. The edge inputs, whose digits are all extreme or
// nearly all zero, are therefore compared apart from the random ones, under a bound of their own.

#include "app/checks/inputs.hpp"
#include "app/harness/inspection.hpp"
#include "app/model/conventions.hpp"

namespace fhegpu::checks {

/// The first odd items of a batch are edge inputs, one of each of this many kinds.
inline constexpr size_t kProductEdges = 5;

/// Returns the item that has the edge input of that kind, if the batch reaches it.
inline size_t item_of_edge(size_t kind) { return 2 * kind + 1; }

/// What the check must know of a batch of products.
struct Products {
  std::string stage;
  SharedKeys keys;
  size_t count;
  std::vector<harness::Axis> axes;  ///< The axes of the output, starting with that of the items.
  /// Returns the polynomials of an item's digits, one after another, in two's complement.
  std::function<std::vector<Word>(size_t item)> digits;
  /// Returns the exact outputs of these items, one after another, under the conventions of `rules`.
  std::function<std::vector<Word>(const KeyMaterial& rules, const std::vector<size_t>& items)>
      expected;
  /// Returns the other conventions to try if the outputs are wrong. It may be empty.
  std::function<std::vector<Alternative>()> alternatives{};
};

/// Compares the job's outputs with the exact ones, and reports the error in bits of those with
/// random inputs. Throws WrongResult, or Unsupported if an FFT could not give a single bit of them.
void check_products(const Products& products, const backends::Job& job, Inputs& inputs,
                    harness::Inspection& inspection);

}  // namespace fhegpu::checks
