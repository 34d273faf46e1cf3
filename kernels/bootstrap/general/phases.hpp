#pragma once

// The start and the end of a blind rotation's step, for any shape. A step of the general kernels is
//
//     start_step()     ACC * X^d - ACC (if classic), gadget decomposition, top pass of the FFT
//     in between       the FFT's other passes, the product with the key, and the passes back
//     finish_step()    top pass of the inverse FFT, rounding to the torus, update of ACC
//
// where ACC is the accumulator, and the top pass is the transform's first four stages. Each
// function here is a phase: a loop over independent items, of which a `Share` gives one thread
// every stride-th. The resident and the staged kernel therefore share this code, and differ only in
// two template parameters:
//
// - `State` is a RotationState, which says where the arrays lie.
// - `Threads` is the group that runs the items. Its share() returns the calling thread's Share, and
//   its sync() is a barrier for the group.
//
// The exact variants cut each key word into limbs so small that the FFT's error rounds away. They
// have phases of their own, decompose_exactly() and accumulate_limbs().

#include <type_traits>

#include "kernels/bootstrap/general/footprint.hpp"
#include "kernels/bootstrap/rotation.hpp"
#include "kernels/core/decomposition.hpp"
#include "kernels/fft/fft_pass.hpp"

namespace fhegpu::kernels::bootstrap {

/// Coefficients j and j + N/2 of a polynomial, each a `Word` of 32 or 64 bits. The FFT works modulo
/// X^(N/2) - i, where they are the real and the imaginary part of one complex coefficient.
template <class Word>
struct alignas(2 * sizeof(Word)) Cell {
  Word low;
  Word high;
};

/// Splits the number of an item of a phase into its parts, where each ciphertext has `polynomials`
/// polynomials of 2^log_items items each.
struct PolynomialItem {
  u32 ciphertext;  ///< Within the state.
  u32 polynomial;  ///< Within the ciphertext.
  u32 index;       ///< Within the polynomial.

  FHEGPU_HOST_DEVICE PolynomialItem(u32 item, u32 polynomials, int log_items)
      : ciphertext((item >> log_items) / polynomials),
        polynomial((item >> log_items) % polynomials),
        index(low_bits(item, log_items)) {}
};

/// The working arrays of `count` ciphertexts of a rotation, from ciphertext `first` on. `Order`
/// maps an index to its place: PaddedOrder in shared memory, and LinearOrder elsewhere.
/// `WordsPolicy` is WholeWords, or HalfWords for an accumulator that keeps only its top 32 bits,
/// which only a classic bootstrap that is not exact may use.
template <class Order, class WordsPolicy = WholeWords>
struct RotationState {
  using Words = WordsPolicy;
  using Cell = bootstrap::Cell<typename Words::Word>;
  /// Whether a cell is as large as a complex value. Such cells may share their memory with the
  /// products, and so must lie in the same order.
  static constexpr bool kWholeCells = sizeof(Cell) == sizeof(Complex);
  using CellOrder = std::conditional_t<kWholeCells, Order, fft::LinearOrder>;

  int log_slots;  ///< log2(N / 2); a constant in the kernels, so that strides are too.
  u32 first;
  u32 count;
  fft::OrderedArray<Cell, CellOrder> accumulators;  ///< [ciphertext][polynomial][cell]
  fft::OrderedArray<Complex, Order> digits;         ///< [ciphertext][row][slot]
  fft::OrderedArray<Complex, Order> products;       ///< [ciphertext][column][slot]

  /// Lays the arrays out in `memory`, which has room for the Footprints of `capacity` ciphertexts.
  /// The state has fewer if the batch ends sooner.
  FHEGPU_HOST_DEVICE static RotationState in(Complex* memory, const Rotation& rotation,
                                             int log_slots, u32 capacity, u32 first) {
    const Footprint footprint(rotation.shape, rotation.key.limbs);
    auto* const cells = reinterpret_cast<Cell*>(memory);
    auto* const digits =
        reinterpret_cast<Complex*>(cells + CellOrder::place(capacity * footprint.accumulator));
    Complex* const products = footprint.products_in_accumulator
                                  ? memory
                                  : digits + Order::place(capacity * footprint.digits);
    const u32 rest = rotation.count - first;
    return {log_slots, first, rest < capacity ? rest : capacity, {cells}, {digits}, {products}};
  }

  /// Returns the cells of all the state's accumulators.
  [[nodiscard]] FHEGPU_HOST_DEVICE u32 cells(const Rotation& rotation) const {
    return count * rotation.shape.glwe_size << log_slots;
  }

  /// Returns cell `index`, modulo 2N, of the negacyclic polynomial whose first cell is `start`. A
  /// polynomial has N/2 cells and X^(N/2) = i, so each wrap past its end is a factor of -i.
  [[nodiscard]] FHEGPU_HOST_DEVICE Cell wrapped_cell(u32 start, u32 index) const {
    Cell cell = accumulators.at(start, low_bits(index, log_slots));
    if ((index >> log_slots & 1) != 0) cell = {cell.high, -cell.low};
    if ((index >> log_slots & 2) != 0) cell = {-cell.low, -cell.high};
    return cell;
  }

  /// Sets each accumulator to its table, rotated by the degree of the ciphertext's body.
  FHEGPU_HOST_DEVICE void load(const Rotation& rotation, Share share) const {
    for (u32 cell = share.first; cell < cells(rotation); cell += share.stride) {
      const PolynomialItem at(cell, rotation.shape.glwe_size, log_slots);
      const InitialPolynomial initial(rotation, first + at.ciphertext, at.polynomial);
      accumulators[cell] = {Words::narrowed(initial[at.index]),
                            Words::narrowed(initial[at.index + (1U << log_slots)])};
    }
  }

  /// Writes the accumulators to the rotation's outputs, with sample extraction if it asks for that.
  FHEGPU_HOST_DEVICE void store(const Rotation& rotation, Share share) const {
    for (u32 cell = share.first; cell < cells(rotation); cell += share.stride) {
      const PolynomialItem at(cell, rotation.shape.glwe_size, log_slots);
      const FinalPolynomial output(rotation, first + at.ciphertext, at.polynomial);
      const Cell value = accumulators[cell];
      output.store(at.index, Words::widened(value.low));
      output.store(at.index + (1U << log_slots), Words::widened(value.high));
    }
  }
};

/// Reads one polynomial of the GLWE that a step multiplies by its GGSW. That is ACC in a multi-bit
/// step, and ACC * X^degree - ACC in the CMUX of a classic one.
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

  /// Returns cell index + offset, where the two have no bit in common. `MultiBit` must be the
  /// rotation's shape.multi_bit().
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

/// Runs the gadget decomposition and the top pass of the FFT, fused. An item takes one level's
/// digits of kTopRadix equally spaced cells, and transforms them in registers. `MultiBit` must be
/// the rotation's shape.multi_bit().
template <bool MultiBit, class State>
FHEGPU_HOST_DEVICE void decompose_and_split(const Rotation& rotation, const State& state, u32 step,
                                            Share share) {
  const BootstrapShape& shape = rotation.shape;
  const int log_stride = state.log_slots - fft::kTopBits;
  for (u32 item = share.first; item < state.count * shape.rows() << log_stride;
       item += share.stride) {
    const PolynomialItem row(item, shape.rows(), log_stride);
    const int level = static_cast<int>(row.polynomial / shape.glwe_size);
    const Multiplicand source(rotation, state, step, row.ciphertext,
                              row.polynomial % shape.glwe_size);
    const typename State::Words words(shape.pbs, row.index);
    Complex x[fft::kTopRadix];
    FHEGPU_UNROLL
    for (u32 i = 0; i < fft::kTopRadix; ++i) {
      const auto cell = source.template at<MultiBit>(row.index, i << log_stride);
      x[i] = {static_cast<double>(words.digit(cell.low, level)),
              static_cast<double>(words.digit(cell.high, level))};
    }
    fft::split(x, rotation.fourier.top_twiddles());
    const u32 target = fft::first_value(fft::FftPass{state.log_slots, fft::kTopBits}, item);
    FHEGPU_UNROLL
    for (u32 i = 0; i < fft::kTopRadix; ++i) state.digits.at(target, i << log_stride) = x[i];
  }
}

/// Runs the top pass of the inverse FFT, and adds the result to the accumulator or, if `MultiBit`,
/// replaces the accumulator by it. An item reads all its values before it writes the same places,
/// so the products may lie in the accumulator's memory.
template <bool MultiBit, class State>
FHEGPU_HOST_DEVICE void merge_and_accumulate(const Rotation& rotation, const State& state,
                                             Share share) {
  const int log_stride = state.log_slots - fft::kTopBits;
  for (u32 item = share.first; item < state.cells(rotation) / fft::kTopRadix;
       item += share.stride) {
    const u32 first = fft::first_value(fft::FftPass{state.log_slots, fft::kTopBits}, item);
    Complex x[fft::kTopRadix];
    FHEGPU_UNROLL
    for (u32 i = 0; i < fft::kTopRadix; ++i) x[i] = state.products.at(first, i << log_stride);
    fft::merge(x, rotation.fourier.top_twiddles());
    FHEGPU_UNROLL
    for (u32 i = 0; i < fft::kTopRadix; ++i) {
      auto& cell = state.accumulators.at(first, i << log_stride);
      const auto old = MultiBit ? typename State::Cell{} : cell;
      cell = {old.low + State::Words::from_scaled(x[i].re),
              old.high + State::Words::from_scaled(x[i].im)};
    }
  }
}

/// Writes the digits of an exact bootstrap, which break ties as the reference does. Each of those
/// digits depends on the one below it, so an item takes all levels of its cells, and the top pass
/// is a phase of its own.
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
      digits[i] = {{cell.low, shape.pbs}, {cell.high, shape.pbs}};
    }
    for (u32 row = at.polynomial; row < shape.rows(); row += shape.glwe_size) {
      const u32 first = ((at.ciphertext * shape.rows() + row) << state.log_slots) + at.index;
      FHEGPU_UNROLL
      for (u32 i = 0; i < kCellsPerItem; ++i) {
        state.digits.at(first, i << log_stride) = {
            static_cast<double>(digits[i].low.next(shape.pbs.base_log)),
            static_cast<double>(digits[i].high.next(shape.pbs.base_log))};
      }
    }
  }
}

/// Ends an exact step. It rounds the product with each limb to an integer, shifts it to the limb's
/// weight, and adds the results to the accumulator, or in a multi-bit step to zero.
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

/// Turns the accumulators into digits that have been through the top pass. A barrier must follow.
template <class State, class Threads>
FHEGPU_HOST_DEVICE void start_step(const Rotation& rotation, const State& state, u32 step,
                                   const Threads& threads) {
  if constexpr (State::kWholeCells) {
    if (rotation.key.limbs.exact()) {
      decompose_exactly(rotation, state, step, threads.share());
      threads.sync();
      fft::run_top_pass<fft::Direction::kForward>(
          state.digits, state.count * rotation.key.rows << state.log_slots, state.log_slots,
          rotation.fourier, threads.share());
      return;
    }
    if (rotation.shape.multi_bit()) {
      return decompose_and_split<true>(rotation, state, step, threads.share());
    }
  }
  decompose_and_split<false>(rotation, state, step, threads.share());
}

/// Updates the accumulators from products that lack only the top pass of the inverse FFT. A barrier
/// must follow.
template <class State, class Threads>
FHEGPU_HOST_DEVICE void finish_step(const Rotation& rotation, const State& state,
                                    const Threads& threads) {
  if constexpr (State::kWholeCells) {
    if (rotation.key.limbs.exact()) {
      fft::run_top_pass<fft::Direction::kInverse>(
          state.products, state.count * rotation.key.columns << state.log_slots, state.log_slots,
          rotation.fourier, threads.share());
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

}  // namespace fhegpu::kernels::bootstrap
