#pragma once

// The start and the end of a step of any shape, as phases of independent items. The resident
// kernel, the staged kernel and the host differ only in where the arrays lie, and in the `Threads`
// that run the items: a type with share() and sync(). Half words serve classic FFT bootstraps only.

#include "kernels/bootstrap/any_shape/state.hpp"

namespace fhegpu::kernels {

/// What a step multiplies: the accumulator or, if classic, its change under the step's rotation.
template <class State>
class Multiplicand {
 public:
  FHEGPU_HOST_DEVICE Multiplicand(const Rotation& rotation, const State& state, u32 step,
                                  u32 ciphertext, u32 polynomial)
      : state_(state),
        start_((ciphertext * rotation.shape.glwe_size + polynomial) << state.log_slots),
        degree_(rotation.shape.multi_bit()
                    ? 0
                    : *rotation.degrees.of_step(state.first + ciphertext, step)) {}

  /// Cell index + offset, which have no bit in common.
  template <bool MultiBit>
  [[nodiscard]] FHEGPU_HOST_DEVICE typename State::Cell at(u32 index, u32 offset) const {
    const auto cell = state_.accumulators.at(start_ + index, offset);
    if (MultiBit) return cell;
    const auto rotated = state_.wrapped_cell(start_, index + offset - degree_);
    return {rotated.low - cell.low, rotated.high - cell.high};
  }

 private:
  const State& state_;
  u32 start_;
  u32 degree_;
};

/// The decomposition and the top pass of the FFT, fused.
template <bool MultiBit, class State>
FHEGPU_HOST_DEVICE void decompose_and_split(const Rotation& rotation, const State& state, u32 step,
                                            Share share) {
  const BootstrapShape& shape = rotation.shape;
  const int log_stride = state.log_slots - kTopBits;
  for (u32 item = share.first; item < state.count * shape.rows() << log_stride;
       item += share.stride) {
    const PolynomialItem row(item, shape.rows(), log_stride);
    const int level = static_cast<int>(row.polynomial / shape.glwe_size);
    const Multiplicand source(rotation, state, step, row.ciphertext,
                              row.polynomial % shape.glwe_size);
    const typename State::Words words(shape.gadget, row.index);
    Complex x[kTopRadix];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kTopRadix; ++i) {
      const auto cell = source.template at<MultiBit>(row.index, i << log_stride);
      x[i] = {static_cast<double>(words.digit(cell.low, level)),
              static_cast<double>(words.digit(cell.high, level))};
    }
    split(x, rotation.fourier.top_twiddles());
    const u32 target = first_value({state.log_slots, kTopBits}, item);
    FHEGPU_UNROLL
    for (u32 i = 0; i < kTopRadix; ++i) state.digits.at(target, i << log_stride) = x[i];
  }
}

/// The top pass of the inverse FFT and the accumulation, fused. A multi-bit step replaces the
/// accumulator, so its products may lie in the same memory.
template <bool MultiBit, class State>
FHEGPU_HOST_DEVICE void merge_and_accumulate(const Rotation& rotation, const State& state,
                                             Share share) {
  const int log_stride = state.log_slots - kTopBits;
  for (u32 item = share.first; item < state.cells(rotation) / kTopRadix; item += share.stride) {
    const u32 first = first_value({state.log_slots, kTopBits}, item);
    Complex x[kTopRadix];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kTopRadix; ++i) x[i] = state.products.at(first, i << log_stride);
    merge(x, rotation.fourier.top_twiddles());
    FHEGPU_UNROLL
    for (u32 i = 0; i < kTopRadix; ++i) {
      auto& cell = state.accumulators.at(first, i << log_stride);
      const auto old = MultiBit ? typename State::Cell{} : cell;
      cell = {old.low + State::Words::from_scaled(x[i].re),
              old.high + State::Words::from_scaled(x[i].im)};
    }
  }
}

template <class State>
FHEGPU_HOST_DEVICE void decompose_exactly(const Rotation& rotation, const State& state, u32 step,
                                          Share share) {
  constexpr u32 kCellsPerItem = 4;
  const BootstrapShape& shape = rotation.shape;
  const int log_stride = state.log_slots - kLog2<kCellsPerItem>;
  for (u32 item = share.first; item < state.cells(rotation) / kCellsPerItem; item += share.stride) {
    const PolynomialItem at(item, shape.glwe_size, log_stride);
    const Multiplicand source(rotation, state, step, at.ciphertext, at.polynomial);
    Cell<BalancedDigits> digits[kCellsPerItem];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kCellsPerItem; ++i) {
      const auto cell = shape.multi_bit() ? source.template at<true>(at.index, i << log_stride)
                                          : source.template at<false>(at.index, i << log_stride);
      digits[i] = {{cell.low, shape.gadget}, {cell.high, shape.gadget}};
    }
    for (u32 row = at.polynomial; row < shape.rows(); row += shape.glwe_size) {
      const u32 first = ((at.ciphertext * shape.rows() + row) << state.log_slots) + at.index;
      FHEGPU_UNROLL
      for (u32 i = 0; i < kCellsPerItem; ++i) {
        state.digits.at(first, i << log_stride) = {
            static_cast<double>(digits[i].low.next(shape.gadget.base_log)),
            static_cast<double>(digits[i].high.next(shape.gadget.base_log))};
      }
    }
  }
}

template <class State>
FHEGPU_HOST_DEVICE void accumulate_limbs(const Rotation& rotation, const State& state,
                                         Share share) {
  const Limbs limbs = rotation.key.limbs;
  for (u32 item = share.first; item < state.cells(rotation); item += share.stride) {
    auto cell = rotation.shape.multi_bit() ? typename State::Cell{} : state.accumulators[item];
    for (u32 limb = 0; limb < limbs.count; ++limb) {
      const u32 column = (item >> state.log_slots) * limbs.count + limb;
      const Complex product =
          state.products.in_run(column, state.log_slots, low_bits(item, state.log_slots));
      cell = {cell.low + limbs.share(product.re, limb), cell.high + limbs.share(product.im, limb)};
    }
    state.accumulators[item] = cell;
  }
}

/// Takes the accumulators to digits that have been through the top pass.
template <class State, class Threads>
FHEGPU_HOST_DEVICE void start_step(const Rotation& rotation, const State& state, u32 step,
                                   const Threads& threads) {
  if constexpr (State::kWholeCells) {
    if (rotation.key.limbs.exact()) {
      decompose_exactly(rotation, state, step, threads.share());
      threads.sync();
      run_top_pass<Direction::kForward>(state.digits,
                                        state.count * rotation.key.rows << state.log_slots,
                                        state.log_slots, rotation.fourier, threads.share());
      return;
    }
    if (rotation.shape.multi_bit()) {
      return decompose_and_split<true>(rotation, state, step, threads.share());
    }
  }
  decompose_and_split<false>(rotation, state, step, threads.share());
}

/// Takes products that lack only the top pass into the accumulators.
template <class State, class Threads>
FHEGPU_HOST_DEVICE void finish_step(const Rotation& rotation, const State& state,
                                    const Threads& threads) {
  if constexpr (State::kWholeCells) {
    if (rotation.key.limbs.exact()) {
      run_top_pass<Direction::kInverse>(state.products,
                                        state.count * rotation.key.columns << state.log_slots,
                                        state.log_slots, rotation.fourier, threads.share());
      threads.sync();
      accumulate_limbs(rotation, state, threads.share());
      return;
    }
    if (rotation.shape.multi_bit()) {
      return merge_and_accumulate<true>(rotation, state, threads.share());
    }
  }
  merge_and_accumulate<false>(rotation, state, threads.share());
}

}  // namespace fhegpu::kernels
