#pragma once

// The table of the operations that `verify`, `bench` and `noise` can run. Each row is defined in a
// file of this folder, with the operation's default cases and the class that draws a case's inputs
// and judges its output.

#include <algorithm>
#include <array>

#include "app/harness/operation.hpp"

namespace fhegpu::ops {

extern const harness::Operation kKeygen;
extern const harness::Operation kKeyswitch;
extern const harness::Operation kKeybundle;
extern const harness::Operation kPolyProduct;
extern const harness::Operation kExternalProduct;
extern const harness::Operation kBlindRotate;
extern const harness::Operation kPbs;
extern const harness::Operation kKsPbs;
extern const harness::Operation kGates;
extern const harness::Operation kRand;
extern const harness::Operation kCompress;
extern const harness::Operation kDecompress;
extern const harness::Operation kSquash;
extern const harness::Operation kSquashCompress;
extern const harness::Operation kCircuit;
extern const harness::Operation kRng;
extern const harness::Operation kBitReverse;

/// The operations of `verify` and `bench`, in the order in which they run: what others build on
/// comes first.
inline constexpr std::array kOperations{
    &kKeygen, &kKeyswitch,      &kKeybundle, &kPolyProduct, &kExternalProduct, &kBlindRotate,
    &kPbs,    &kKsPbs,          &kGates,     &kRand,        &kCompress,        &kDecompress,
    &kSquash, &kSquashCompress, &kCircuit,   &kRng,         &kBitReverse};

/// The kind of `pbs` that extracts several outputs from one blind rotation. many_lut.cpp has its
/// case and its further calls, which pbs.cpp reaches through the two functions below.
inline constexpr std::string_view kManyLut = "many-lut";
std::unique_ptr<harness::Case> make_many_lut_case(const harness::CaseId& id, const SharedKeys& keys,
                                                  Seed seed);
std::vector<harness::FurtherCall> many_lut_calls(const harness::CaseId& id, const SharedKeys& keys,
                                                 Seed seed, bool on_gpu);

/// Returns the circuits that the selection names by kind, width and bound, without a set or a
/// batch.
std::vector<harness::CaseId> circuits_asked_for(const harness::Selection& selection);
/// Returns the reason why the set cannot run the circuit, or an empty string if it can.
std::string why_no_circuit(const harness::CaseId& circuit, const Parameters& set);

extern const harness::Operation kKeyswitchNoise;
extern const harness::Operation kModulusSwitchNoise;
extern const harness::Operation kPbsNoise;
extern const harness::Operation kManyLutNoise;
extern const harness::Operation kCompressNoise;
extern const harness::Operation kDecompressNoise;
extern const harness::Operation kSquashNoise;
extern const harness::Operation kSquashCompressNoise;

/// The operations of `noise`, in the order in which they run. The two switches come before the
/// bootstrap, whose failure probability uses their measured variances.
inline constexpr std::array kNoiseOperations{
    &kKeyswitchNoise, &kModulusSwitchNoise, &kPbsNoise,    &kManyLutNoise,
    &kCompressNoise,  &kDecompressNoise,    &kSquashNoise, &kSquashCompressNoise};

inline std::span<const harness::Operation* const> operations_for(harness::Purpose purpose) {
  if (purpose == harness::Purpose::kNoise) return kNoiseOperations;
  return kOperations;
}

/// Returns the command's operation of this name, or null if it has none.
inline const harness::Operation* find_operation(harness::Purpose purpose, std::string_view name) {
  const auto operations = operations_for(purpose);
  const auto found = std::ranges::find(operations, name, &harness::Operation::name);
  return found == operations.end() ? nullptr : *found;
}

/// If the last result is a study of a bootstrap's noise, adds the failure probability that follows
/// from it and from the set's other stages: as measured before it, or else as predicted.
void add_failure_probability(std::span<harness::CaseResult> results, const Parameters& set);

}  // namespace fhegpu::ops
