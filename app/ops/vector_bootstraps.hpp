#pragma once

#include "app/ops/vector_inference.hpp"
#include "app/ops/vector_judge.hpp"

namespace fhegpu::ops {

/// Judges the files that bootstrapping `lwe_ks` gives: the modulus switch or the keybundle, and
/// each table's blind rotation and extraction.
void judge_bootstraps(VectorJudge& judge, const io::StoredVectors& files, Known known);

}  // namespace fhegpu::ops
