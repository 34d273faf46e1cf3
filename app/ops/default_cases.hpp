#pragma once

// What the operations share to list their cases: the default batches for each command and kind of
// backend, and the rows of operations that use a companion (the further parameters and keys that a
// set may have for compression or squashing).

#include "app/checks/further_calls.hpp"
#include "app/harness/operation.hpp"

namespace fhegpu::ops {

/// An operation's values for an option that the user left out, for each command and kind of
/// backend. `Value` is the option's type, such as size_t for `--batch`.
template <class Value>
struct Defaults {
  std::vector<Value> verify_on_gpu{};
  std::vector<Value> bench_on_gpu{};
  std::vector<Value> verify_on_host{};
  std::vector<Value> bench_on_host{};
  std::vector<Value> noise_on_gpu{};
  std::vector<Value> noise_on_host{};
  // A survey is a `verify` that names no operation. It checks them all, so it gives a set with
  // large keys these smaller values. If they are empty, the usual ones are small enough.
  std::vector<Value> survey_on_gpu{};
  std::vector<Value> survey_on_host{};

  [[nodiscard]] const std::vector<Value>& of(const harness::Selection& selection) const {
    if (selection.purpose == harness::Purpose::kVerify) {
      return selection.on_gpu ? verify_on_gpu : verify_on_host;
    }
    if (selection.purpose == harness::Purpose::kNoise)
      return selection.on_gpu ? noise_on_gpu : noise_on_host;
    return selection.on_gpu ? bench_on_gpu : bench_on_host;
  }
};

/// Returns the values that the user chose for an option, or `fallback` if there are none.
template <class Value>
std::vector<Value> chosen_or(const std::vector<Value>& chosen, const std::vector<Value>& fallback) {
  return chosen.empty() ? fallback : chosen;
}

/// Returns the kinds that the user named and that are among the operation's `kinds`. If the user
/// named none, it returns `fallback`.
std::vector<std::string> chosen_kinds(const harness::Selection& selection,
                                      std::span<const std::string_view> kinds,
                                      std::span<const std::string_view> fallback);

/// Returns a copy of `pattern` on the set for each batch that the user chose, or else for each
/// default batch. The defaults are meant for N = 2048, and shrink for costlier sets.
std::vector<harness::CaseId> batch_cases(const harness::CaseId& pattern,
                                         const harness::Selection& selection, const Parameters& set,
                                         const Defaults<size_t>& defaults);

/// Under `--thorough`, adds the case at a batch whose count and indices need more than 16 bits.
/// Each item reads a key of `key_bytes`, and the case is left out if that makes it take too long.
void add_large_case(std::vector<harness::CaseId>& cases, harness::CaseId id,
                    const harness::Selection& selection, size_t key_bytes);

/// Serves as an Operation's `make`. `SpecificCase` is the operation's subclass of harness::Case.
template <class SpecificCase>
std::unique_ptr<harness::Case> make_case(const harness::CaseId& id, const SharedKeys& keys,
                                         Seed seed) {
  return std::make_unique<SpecificCase>(id, keys, seed);
}

/// Returns the cases of an operation that uses a companion: none if the set lacks it, and otherwise
/// the batch_cases() and any large case. `error` says why the companion could not be read, if so.
/// It is thrown as an InputError only if an option names the operation.
inline std::vector<harness::CaseId> companion_cases(const harness::Operation& operation,
                                                    bool has_companion, const std::string& error,
                                                    const harness::Selection& selection,
                                                    const Parameters& set,
                                                    const Defaults<size_t>& defaults) {
  if (!error.empty() && selection.scope != harness::Scope::kDefault) throw InputError(error);
  if (!has_companion) return {};
  const harness::CaseId id{std::string(operation.name), set.name};
  std::vector<harness::CaseId> cases = batch_cases(id, selection, set, defaults);
  add_large_case(cases, id, selection, operation.companion_key_bytes(set));
  return cases;
}

/// Adds a batch that fills two GLWEs exactly, if the host runs one of that size quickly.
inline std::vector<size_t> with_two_full_glwes(std::vector<size_t> batches,
                                               const Packing& packing) {
  constexpr size_t kMostLwes = 32;
  if (packing.lwes_per_glwe <= kMostLwes) batches.push_back(2 * packing.lwes_per_glwe);
  return batches;
}

// These are the `needs` of the operations that use a companion.
inline constexpr std::string_view kNeedsCompression = "no set has companions for compression";
inline constexpr std::string_view kNeedsSquashing = "no set has that companion for squashing";

/// Returns the table row of an operation that uses a companion. `further_calls` may be left out for
/// the rows of `noise`, which makes no further calls.
constexpr harness::Operation companion_operation(
    std::string_view name, harness::Uses uses, decltype(harness::Operation::cases) cases,
    decltype(harness::Operation::companion_key_bytes) key_bytes, std::string_view needs,
    harness::MakeCase make, decltype(harness::Operation::further_calls) further_calls = nullptr) {
  return {.name = name,
          .uses = uses,
          .cases = cases,
          .make = make,
          .further_calls = further_calls,
          .measured_by_default = false,
          .companion_key_bytes = key_bytes,
          .needs = needs};
}

}  // namespace fhegpu::ops
