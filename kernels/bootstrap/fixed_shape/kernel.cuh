#pragma once

// The fixed-shape kernel: the blind rotation of a programmable bootstrap (PBS), compiled for one
// shape, over an FFT or an NTT. bootstrap/bootstrap.hpp explains the algorithm,
// and config.hpp defines cell, column, pass and modulus.
//
// For each ciphertext, the kernel starts from ACC = table * X^-d, with d the degree of the body,
// and runs for each step i
//
//     classic (a CMUX)   ACC += GGSW_i (x) (ACC * X^d_i - ACC)
//     multi-bit          ACC  = (sum over j of GGSW_ij * X^d_ij) (x) ACC
//
// where (x) is the external product. It then stores ACC, or the LWE that sample extraction takes
// from it. The classic step follows Chillotti et al. (2020), and the multi-bit one TFHE-rs.
//
// A thread block, or a cluster of them, rotates Config::ciphertexts ciphertexts. Every polynomial
// of every accumulator has threads of its own, each of which keeps one column of it in registers
// from the first step to the last. With two ciphertexts, k = 1, and 64 threads for a polynomial:
//
//     threads      0..63        64..127      128..191     192..255     any others
//     ciphertext   0            0            1            1            only multiply
//     polynomial   mask         body         mask         body
//     thread t of a polynomial has its coefficients t, t + 64, t + 128, ...
//
// A step takes the data from those registers to shared memory and back:
//
//     what                                       where the data is      code
//     1. ACC * X^d - ACC, if classic             through a window       exchange.cuh
//     2. gadget decomposition                    registers              run_steps()
//     3. column pass of each level's digits      registers -> shared    polynomial_transform.cuh
//     4. middle passes                           shared, in place       polynomial_transform.cuh
//        ---- barrier of the block ----
//     5. product with the step's GGSWs           shared, in place       product.cuh
//        ---- barrier of the block ----
//     6. inverse middle passes                   shared, in place       polynomial_transform.cuh
//     7. inverse column pass, added to ACC       shared -> registers    polynomial_transform.cuh
//
// Outside the product, a thread waits only for the threads of its own polynomial, apart from one
// barrier of a cluster before 7. In the product, threads divide the work by cell and not by
// polynomial, since every output polynomial depends on every input polynomial. An NTT runs 3 to 7
// once for each prime, and each prime adds its share to ACC.
//
// The instances in built_in.hpp are compiled with the library, and any other by NVRTC when a plan
// first needs it (instance.hpp). So this file, and all that it includes, uses no more of the
// standard library than jit/standard_library.cuh declares.
//
// Throughout this folder, the template parameter L is a Layout (layout.cuh): the Config of one
// instance, as compile-time constants.

#include "kernels/bootstrap/fixed_shape/polynomial_transform.cuh"
#include "kernels/bootstrap/fixed_shape/product.cuh"
#include "kernels/bootstrap/rotation.hpp"
#include "kernels/core/warp.cuh"

namespace fhegpu::kernels::bootstrap::fixed_shape {

/// One thread's part in the blind rotation of its block's ciphertexts. L is the instance's Layout.
template <class L>
class BlindRotation {
 public:
  using Arithmetic = ArithmeticOf<L>;
  using Constants = typename Arithmetic::Constants;

  FHEGPU_DEVICE BlindRotation(const Rotation& rotation, const BlockWork& work,
                              const Constants& constants, Shared<L>& shared)
      : rotation_(rotation), work_(work), constants_(constants), shared_(shared) {}

  /// Fills the block's tables in shared memory, and then runs all of the block's steps. Every
  /// thread of the block calls this.
  FHEGPU_DEVICE void run() const {
    for (u32 modulus = 0; modulus < L::kModuli; ++modulus) {
      load_twiddles<L>(arithmetic(modulus), shared_.twiddles[modulus]);
    }
    if constexpr (L::kTerms > 1 && L::kIsFft) arithmetic(0).load(shared_.roots);
    if constexpr (kDegreesInShared) store_degree(0, load_degree(0));
    if (kConfirmsSpectra && threadIdx.x == 0) {
      for (auto& barrier : shared_.spectra_written) barrier.initialize(L::kColumnThreads);
    }
    ExchangeOf<L>::start(shared_.exchange);
    if (L::kHasProductWarps && threadIdx.x >= L::kFirstProductThread) {
      run_product_warp();
    } else {
      run_columns();
    }
  }

 private:
  using Thread = ColumnThread<L>;
  using Words = typename L::Words;
  using Word = typename L::Word;
  /// A thread's coefficients of one accumulator polynomial; see ColumnThread::coefficient().
  using Column = Word[L::kColumnWords];

  /// The degrees that one step needs for all of the block's ciphertexts.
  static constexpr u32 kDegrees = L::kTerms * L::kCiphertexts;
  static_assert(kDegrees <= L::kThreads);
  static_assert(!L::kHasProductWarps || L::kTerms == 1, "product warps form no keybundles");
  static_assert(!(L::kHasProductWarps || L::kReadsBundles) || L::kCiphertexts == 1);
  /// Whether a step's degrees pass through shared memory. They do where the product forms
  /// keybundles, since all its threads then need them, and where product warps have the time to
  /// load them. Otherwise each column thread loads its own ciphertext's degree.
  static constexpr bool kDegreesInShared = L::kTerms > 1 || (L::kHasProductWarps && !L::kMultiBit);
  /// Whether product warps wait at one more barrier before they prefetch the next step's key. Its
  /// loads would hold up an FFT's passes over shared memory, so they start only once the column
  /// threads have nothing left but arithmetic.
  static constexpr bool kDelaysKey = L::kIsFft;
  /// Whether an mbarrier also orders each product after the writes of its spectra. The block's
  /// barrier already does that, but compute-sanitizer's racecheck loses track of warps that wait
  /// there while others pass a named barrier, and would report a race.
  static constexpr bool kConfirmsSpectra = L::kHasProductWarps && L::kPolynomialThreads > kWarpSize;

  [[nodiscard]] FHEGPU_DEVICE Arithmetic arithmetic(u32 modulus) const {
    return {rotation_, constants_, modulus};
  }

  /// Returns the index in the batch of the block's ciphertext number `in_block`. Places past the
  /// end of the batch repeat its last ciphertext, so that all threads run the same code; they store
  /// nothing.
  [[nodiscard]] FHEGPU_DEVICE u32 ciphertext(u32 in_block) const {
    return min(work_.subbatch() * L::kCiphertexts + in_block, rotation_.count - 1);
  }

  /// Returns the index in the key of a step's first GGSW. Here, as in the whole class, steps count
  /// from the first one that this launch gives the block.
  [[nodiscard]] FHEGPU_DEVICE size_t first_ggsw(u32 step) const {
    // Stored keybundles differ between ciphertexts. A block that reads them has only one
    // ciphertext, so its subbatch is that ciphertext's index.
    const size_t own =
        L::kReadsBundles ? size_t{work_.subbatch()} * rotation_.ggsws_per_ciphertext : 0;
    return own + (work_.first_step() + step) * L::kTerms;
  }

  /// The barrier at which all threads of the block meet before and after each product. Product
  /// warps reach it from other code than the column threads, which __syncthreads() does not allow.
  FHEGPU_DEVICE static void sync_block() {
    if constexpr (L::kHasProductWarps) {
      ptx::sync_threads_unaligned<L::kThreads>(0);
    } else {
      __syncthreads();
    }
  }

  /// The whole work of a thread that is in no product warp: it loads its column of the accumulator,
  /// runs the steps, and stores the column.
  FHEGPU_DEVICE void run_columns() const {
    const u32 own = Thread::polynomial() / L::kGlweSize;
    const u32 polynomial = Thread::polynomial() % L::kGlweSize;
    Column accumulator = {};
    if (Thread::has_column()) {
      const InitialPolynomial input = work_.input(ciphertext(own), polynomial);
      FHEGPU_UNROLL
      for (int r = 0; r < L::kColumnWords; ++r) {
        accumulator[r] = Words::narrowed(input[Thread::coefficient(r)]);
      }
    }

    run_steps(accumulator);

    ExchangeOf<L>::finish();
    if (Thread::has_column() && work_.subbatch() * L::kCiphertexts + own < rotation_.count) {
      const FinalPolynomial output = work_.output(ciphertext(own), polynomial);
      FHEGPU_UNROLL
      for (int r = 0; r < L::kColumnWords; ++r) {
        output.store(Thread::coefficient(r), Words::widened(accumulator[r]));
      }
    }
  }

  /// Runs the block's steps on this thread's column.
  FHEGPU_DEVICE void run_steps(Column& accumulator) const {
    const PolynomialTransform<L> transform(shared_);
    const PackedDigits<Word, typename L::Packed> digits({rotation_.shape.pbs.base_log, L::kLevels},
                                                        Thread::column());
    const u32* const degrees = rotation_.degrees.of_step(
        ciphertext(Thread::polynomial() / L::kGlweSize), work_.first_step());
    u32 degree = degrees[0];
    for (u32 step = 0; step < work_.steps(); ++step) {
      if constexpr (!L::kHasProductWarps && !L::kMultiBit) prefetch_key(next_step(step));
      end_part<L>();
      // packed[r] gets all digits of word r of the polynomial that the step multiplies. A multi-bit
      // step multiplies the accumulator and replaces it, so the product is added to zero. A classic
      // step multiplies ACC * X^degree - ACC, and adds the product to the accumulator.
      typename L::Packed packed[L::kColumnWords] = {};
      if constexpr (L::kMultiBit) {
        FHEGPU_UNROLL
        for (int r = 0; r < L::kColumnWords; ++r) {
          packed[r] = digits.pack(accumulator[r]);
          accumulator[r] = 0;
        }
      } else {
        if constexpr (kDegreesInShared) degree = shared_.degrees[step % 2][0];
        transform.exchange().rotate(accumulator, degree, step, [&](int r, Word rotated) {
          packed[r] = digits.pack(rotated - accumulator[r]);
        });
        if constexpr (!kDegreesInShared) degree = degrees[next_step(step)];
      }

      const auto digit = [&](int r, int level) { return digits.digit(packed[r], level); };
      if constexpr (L::kHasProductWarps) {
        add_products_by_product_warps(accumulator, transform, step, digit);
      } else {
        add_own_products(accumulator, transform, step, digit);
      }
    }
  }

  /// Returns the step to prefetch for during `step`. The last step prefetches for itself, so that
  /// nothing is loaded from beyond the arrays.
  [[nodiscard]] FHEGPU_DEVICE u32 next_step(u32 step) const {
    return min(step + 1, work_.steps() - 1);
  }

  // With kDegreesInShared, each of the first kDegrees threads of the product loads one degree of
  // the next step before it multiplies, and stores it in shared memory afterwards. Two buffers take
  // turns, since other threads may still be reading the current step's degrees.

  FHEGPU_DEVICE static u32 degree_index() { return Thread::in_block() - L::kFirstProductThread; }

  [[nodiscard]] FHEGPU_DEVICE u32 load_degree(u32 step) const {
    const u32 index = degree_index();
    if (index >= kDegrees) return 0;
    return rotation_.degrees.of_step(ciphertext(index % L::kCiphertexts),
                                     work_.first_step() + step)[index / L::kCiphertexts];
  }

  FHEGPU_DEVICE void store_degree(u32 step, u32 degree) const {
    if (degree_index() < kDegrees) shared_.degrees[step % 2][degree_index()] = degree;
  }

  /// Runs this thread's part of the product for one modulus: it starts its loads of the key, waits
  /// at the block's barrier for the spectra, and multiplies. The caller supplies the barrier after
  /// the product.
  FHEGPU_DEVICE void multiply(const Arithmetic& math, u32 modulus, u32 step) const {
    Product<L> product(math, first_ggsw(step), shared_);
    const u32 next_degree = kDegreesInShared ? load_degree(next_step(step)) : 0;
    sync_block();
    if constexpr (kConfirmsSpectra) shared_.spectra_written[modulus].await(step);
    product.run(shared_, modulus, step);
    if constexpr (kDegreesInShared) store_degree(step + 1, next_degree);
  }

  /// Prefetches a share of a step's GGSWs into L2, a 128-byte line for each thread at a time. All
  /// blocks read the same GGSWs, and the first to reach a step would otherwise wait for device
  /// memory. A grid of fewer than kSharers blocks may leave some lines out, which costs only time.
  FHEGPU_DEVICE void prefetch_key(u32 step) const {
    constexpr u32 kLineCells = 128 / kCellBytes;
    // This many consecutive blocks together cover a step's GGSWs.
    constexpr u32 kSharers = 64;
    constexpr u32 kLines = L::kTerms * Arithmetic::kGgswPitch / kLineCells;
    const auto* const first = arithmetic(0).ggsw(first_ggsw(step));
    FHEGPU_UNROLL
    for (u32 earlier = 0; earlier < kLines; earlier += kSharers * L::kThreads) {
      const u32 line = earlier + blockIdx.x % kSharers * L::kThreads + Thread::in_block();
      ptx::prefetch_line_if(line < kLines, first + line * kLineCells);
    }
  }

  /// Adds the step's external product to the accumulator, in a block without product warps. The
  /// moduli take turns in one set of spectra, and all threads multiply. digit(r, level) returns one
  /// digit of word r of the column.
  template <class Digit>
  FHEGPU_DEVICE void add_own_products(Column& accumulator, const PolynomialTransform<L>& transform,
                                      u32 step, Digit digit) const {
    // Shared memory holds the roots of unity of one prime only, so an NTT that forms keybundles
    // copies them anew for each, while it transforms the digits.
    constexpr bool kLoadsRoots = L::kTerms > 1 && !L::kIsFft;
    // With this loop unrolled, the compiler can free the digits' registers during the last prime.
    FHEGPU_UNROLL
    for (u32 modulus = 0; modulus < L::kModuli; ++modulus) {
      const Arithmetic math = arithmetic(modulus);
      if constexpr (kLoadsRoots) math.load(shared_.roots);
      transform.forward(math, modulus, step, digit);
      if constexpr (kLoadsRoots) ptx::await_copies<0>();
      multiply(math, modulus, step);
      sync_block();
      if (L::kMultiBit && modulus == 0) prefetch_key(next_step(step));
      transform.add_inverse(math, modulus, accumulator, [] {});
    }
  }

  /// Adds the step's external product to the accumulator, as a column thread of a block with
  /// product warps; `digit` is as for add_own_products(). Each modulus has spectra of its own, so
  /// one's product overlaps another's transforms. With two primes, and | for the block's barrier:
  ///
  ///     column threads   forward 0    | forward 1 | inverse 0 | inverse 1
  ///     product warps    prefetch key | product 0 | product 1 | prefetch key
  template <class Digit>
  FHEGPU_DEVICE void add_products_by_product_warps(Column& accumulator,
                                                   const PolynomialTransform<L>& transform,
                                                   u32 step, Digit digit) const {
    FHEGPU_UNROLL
    for (u32 modulus = 0; modulus < L::kModuli; ++modulus) {
      transform.forward(arithmetic(modulus), modulus, step, digit);
      if constexpr (kConfirmsSpectra) shared_.spectra_written[modulus].arrive();
      // This meets the product warps in multiply(), so the previous product has ended too.
      sync_block();
    }
    FHEGPU_UNROLL
    for (u32 modulus = 0; modulus < L::kModuli; ++modulus) {
      // This meets the product warps after their last product.
      if (modulus + 1 == L::kModuli) sync_block();
      transform.add_inverse(arithmetic(modulus), modulus, accumulator, [] {
        if constexpr (kDelaysKey) sync_block();
      });
    }
  }

  /// The whole work of a thread in a product warp. Its barriers pair up with the ones in
  /// add_products_by_product_warps(), and its first loads of the key arrive while it waits at them.
  FHEGPU_DEVICE void run_product_warp() const {
    for (u32 step = 0; step < work_.steps(); ++step) {
      FHEGPU_UNROLL
      for (u32 modulus = 0; modulus < L::kModuli; ++modulus) {
        multiply(arithmetic(modulus), modulus, step);
      }
      sync_block();
      ExchangeOf<L>::join_product_barrier();
      // This waits until the column threads have loaded their columns.
      if constexpr (kDelaysKey) sync_block();
    }
    ExchangeOf<L>::finish();
  }

  const Rotation& rotation_;
  const BlockWork& work_;
  const Constants& constants_;
  Shared<L>& shared_;
};

/// The kernel that this file's opening describes, for the Layout L. Each L::kBlocks consecutive
/// thread blocks are a cluster, and take one subbatch of `wave`.
template <class L>
__global__ __launch_bounds__(L::kThreads, L::kConfig.blocks_per_multiprocessor) void fixed_shape(
    const __grid_constant__ Rotation rotation, const __grid_constant__ Wave wave,
    const __grid_constant__ typename ArithmeticOf<L>::Constants constants) {
  static_assert(sizeof(Shared<L>) <= L::kConfig.shared_bytes());
  const BlockWork work(rotation, wave, blockIdx.x / L::kBlocks);
  BlindRotation<L>(rotation, work, constants, *dynamic_shared<Shared<L>>()).run();
}

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
