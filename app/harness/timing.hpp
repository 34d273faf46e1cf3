#pragma once

// Samples a case's time, and relates it to what the device can do at best.
//
// A case's "demands" are the multiply-adds and the memory traffic that the usual algorithms need
// for it. They depend on the set, the batch and the kind of arithmetic, and not on the kernels, so
// that every backend is held to the same counts. A "ceiling" is the measured peak rate of one
// resource. Demand over time, as a share of the ceiling, tells how near a case is to that bound.

#include "app/harness/result.hpp"

namespace fhegpu::harness {

/// Returns the multiply-adds of a batch of bootstraps, by NTTs if `product` is kInteger and
/// otherwise by FFTs, and one read of the key.
Demands bootstrap_demands(const Parameters& set, size_t batch, noise::Product product);

/// These two count the products by FFTs, and one pass over their inputs and outputs. A polynomial
/// product transforms both of its factors, and an external product has its GGSW transformed.
Work poly_product_work(const Parameters& set, size_t batch);
Work external_product_work(const Parameters& set, size_t batch);

/// These two count a keyswitch or a packing keyswitch as a matrix product in bytes: a multiply-add
/// for each pair of a digit's byte and a key's byte, and one read of the key.
Demands keyswitch_demands(const Parameters& set, size_t batch);
Demands packing_demands(const Packing& packing, size_t input_dimension, size_t batch);

/// A device's ceilings, each measured when a case first needs it.
class Ceilings {
 public:
  explicit Ceilings(const backends::Device& device) : device_(device) {}

  /// Returns the ceiling that the work came nearest to, or nothing if the device has none for it.
  std::optional<Ceiling> nearest(const Work& work, double milliseconds);

 private:
  const backends::Device& device_;
  std::map<backends::Resource, std::optional<double>> rates_;
};

/// How long to warm up, and when to stop sampling. After `fewest` samples, sampling stops at
/// `most`, when the samples add up to `time_limit_ms`, or when there are `enough` and their median
/// is steady.
struct SamplingRule {
  double warm_up_ms = 20;  ///< Runs that are discarded, since clocks may drop during checks.
  size_t fewest = 3;
  size_t enough = 10;  ///< The count from which a steady median ends the sampling.
  size_t most = 200;
  double time_limit_ms = 500;
  double steady_error = 0.002;  ///< The relative standard error of a steady median.
};

/// Warms up, and then takes samples as `rule` says. Each call of `sample` runs the work once, and
/// returns its milliseconds.
Timing measure(const std::function<double()>& sample, const backends::Device& device, Work work,
               const SamplingRule& rule = {});

}  // namespace fhegpu::harness
