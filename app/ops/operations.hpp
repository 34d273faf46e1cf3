#pragma once

#include <array>

#include "app/harness/operation.hpp"

namespace fhegpu::ops {

extern const Operation kKeygen;
extern const Operation kKeyswitch;
extern const Operation kKeybundle;
extern const Operation kPbs;
extern const Operation kKsPbs;
extern const Operation kGates;
extern const Operation kRand;
extern const Operation kCompress;
extern const Operation kDecompress;
extern const Operation kSquash;
extern const Operation kSquashCompress;
extern const Operation kCircuit;
extern const Operation kRng;
extern const Operation kBitReverse;

/// In the order in which they run: what others build on comes first.
inline constexpr std::array kOperations{&kKeygen,     &kKeyswitch, &kKeybundle,      &kPbs,
                                        &kKsPbs,      &kGates,     &kRand,           &kCompress,
                                        &kDecompress, &kSquash,    &kSquashCompress, &kCircuit,
                                        &kRng,        &kBitReverse};

/// The kind of `pbs` that runs only on request.
inline constexpr std::string_view kManyLut = "many-lut";
std::unique_ptr<Case> make_many_lut_case(const CaseId& id, const SharedKeys& keys, Seed seed);

/// The kinds, widths and bounds that the selection names, without a set or a batch.
std::vector<CaseId> circuits_asked_for(const Selection& selection);
/// Empty if the set can run it.
std::string why_no_circuit(const CaseId& circuit, const Parameters& set);

/// A `verify` with no options ends with one of these for each operation and kind that is otherwise
/// on request.
struct QuickCase {
  const Operation* operation;
  std::string_view kind;
  size_t batch;
};

inline constexpr std::string_view kSetOfQuickCases = "toy";
inline constexpr std::array<QuickCase, 6> kQuickCases{{{&kPbs, kManyLut, 5},
                                                       {&kCompress, {}, 19},
                                                       {&kDecompress, {}, 19},
                                                       {&kSquash, {}, 5},
                                                       {&kSquashCompress, {}, 11},
                                                       {&kCircuit, "add", 8}}};

extern const Operation kKeyswitchNoise;
extern const Operation kModulusSwitchNoise;
extern const Operation kPbsNoise;
extern const Operation kManyLutNoise;
extern const Operation kCompressNoise;
extern const Operation kDecompressNoise;
extern const Operation kSquashNoise;
extern const Operation kSquashCompressNoise;

inline constexpr std::array kNoiseOperations{
    &kKeyswitchNoise, &kModulusSwitchNoise, &kPbsNoise,    &kManyLutNoise,
    &kCompressNoise,  &kDecompressNoise,    &kSquashNoise, &kSquashCompressNoise};

inline std::span<const Operation* const> operations_for(Purpose purpose) {
  if (purpose == Purpose::kNoise) return kNoiseOperations;
  return kOperations;
}

/// If the last result is a study of a bootstrap's noise, adds the failure probability that follows
/// from it and from the set's other stages: as measured before it, or else as predicted.
void add_failure_probability(std::span<CaseResult> results, const Parameters& set);

}  // namespace fhegpu::ops
