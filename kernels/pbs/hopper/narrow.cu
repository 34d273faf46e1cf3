// Small batches, where only the latency of one step counts. 128 threads take each polynomial of a
// ciphertext, multiply its digits by their rows of the GGSW, and swap one partial product with the
// other polynomial's threads: in the same block, or in the other block of a cluster.

#include "kernels/block/quad_accumulator.cuh"
#include "kernels/pbs/rotation_kernels.hpp"
#include "kernels/ptx/transaction_barrier.cuh"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

using Fft = QuadFft;

constexpr u32 kWarps = Fft::kThreads / kWarpSize;

/// Where the other polynomial's threads leave their partial product. Steps use the two buffers in
/// turn, so a sender that is a step ahead overwrites nothing. Each warp waits only for its twin.
struct Mailbox {
  Complex values[2][Fft::kRadix][Fft::kThreads];
  ptx::TransactionBarrier arrived[2][kWarps];
};

template <class Words>
struct Workspace {
  Mailbox mailbox;
  Fft::Sheet sheet;
  typename QuadPolynomial<Words>::Window window;
};

/// Both polynomials in one block.
struct InBlock {
  static constexpr u32 kBlocks = 1;

  FHEGPU_DEVICE static u32 polynomial() { return threadIdx.x / Fft::kThreads; }
  FHEGPU_DEVICE static void start(Mailbox& /*own*/) { __syncthreads(); }
  FHEGPU_DEVICE static void finish() {}

  FHEGPU_DEVICE static void send(const Fft::Values& x, Mailbox& /*own*/, Mailbox& other, u32 step) {
    FHEGPU_UNROLL
    for (int r = 0; r < Fft::kRadix; ++r) other.values[step % 2][r][Fft::thread()] = x[r];
  }

  FHEGPU_DEVICE static void await(Mailbox& /*own*/, u32 /*step*/) {
    ptx::sync_threads<2 * kWarpSize>(1 + tuned::kGlweSize + Fft::thread() / kWarpSize);
  }
};

/// One polynomial in each block of a cluster.
struct InCluster {
  static constexpr u32 kBlocks = tuned::kGlweSize;

  FHEGPU_DEVICE static u32 polynomial() { return blockIdx.x % kBlocks; }

  FHEGPU_DEVICE static void start(Mailbox& own) {
    if (threadIdx.x < 2 * kWarps) own.arrived[threadIdx.x % 2][threadIdx.x / 2].initialize(1);
    ptx::sync_cluster();
  }

  /// A block's shared memory must outlive the other's stores to it.
  FHEGPU_DEVICE static void finish() { ptx::sync_cluster(); }

  FHEGPU_DEVICE static void send(const Fft::Values& x, Mailbox& own, Mailbox& other, u32 step) {
    if (threadIdx.x % kWarpSize == 0) barrier(own, step).arrive_expecting(kWarpSize * sizeof(x));
    const u32 rank = 1 - polynomial();
    const u32 target = ptx::address_in_block(&other.values[step % 2][0][Fft::thread()], rank);
    const u32 arrived = ptx::address_in_block(&barrier(other, step), rank);
    FHEGPU_UNROLL
    for (u32 r = 0; r < Fft::kRadix; ++r) {
      ptx::send(target + r * Fft::kThreads * sizeof(Complex), x[r], arrived);
    }
  }

  FHEGPU_DEVICE static void await(Mailbox& own, u32 step) {
    barrier(own, step).await_cluster(step / 2);
  }

  FHEGPU_DEVICE static ptx::TransactionBarrier& barrier(Mailbox& mailbox, u32 step) {
    return mailbox.arrived[step % 2][threadIdx.x / kWarpSize];
  }
};

/// A thread's slots of one GGSW row: the column of its own polynomial, and the other.
struct KeyRow {
  Fft::Values own;
  Fft::Values other;

  FHEGPU_DEVICE void load(const FourierGgsws& key, size_t ggsw, int level, u32 polynomial) {
    const u32 row = level * tuned::kGlweSize + polynomial;
    const u32 first = transposed(Fft::kRadix * Fft::thread());
    const Complex* own_column = key.spectrum(ggsw, row, polynomial) + first;
    const Complex* other_column = key.spectrum(ggsw, row, 1 - polynomial) + first;
    FHEGPU_UNROLL
    for (int r = 0; r < Fft::kRadix; ++r) other[r] = ptx::load_once(other_column + transposed(r));
    FHEGPU_UNROLL
    for (int r = 0; r < Fft::kRadix; ++r) own[r] = ptx::load_once(own_column + transposed(r));
  }
};

FHEGPU_DEVICE void add_product(Fft::Values& sum, const Fft::Values& digits, const Fft::Values& key,
                               bool is_first) {
  FHEGPU_UNROLL
  for (int r = 0; r < Fft::kRadix; ++r) {
    sum[r] = multiply_add(digits[r], key[r], is_first ? Complex{} : sum[r]);
  }
}

/// A multi-bit rotation reads each ciphertext's keybundles in place of the key.
template <class Placement, class Words, bool MultiBit>
__global__ __launch_bounds__(tuned::kGlweSize* Fft::kThreads / Placement::kBlocks,
                             1) void narrow(const __grid_constant__ Rotation rotation) {
  const u32 ciphertext = blockIdx.x / Placement::kBlocks;
  const u32 polynomial = Placement::polynomial();
  Workspace<Words>& own = dynamic_shared<Workspace<Words>>()[polynomial];
  Workspace<Words>& other = dynamic_shared<Workspace<Words>>()[1 - polynomial];
  const u32 steps = rotation.shape.steps();
  // A global load in the loop would wait for the key's loads, which are meant to stay in flight.
  u32* const degrees =
      reinterpret_cast<u32*>(dynamic_shared<Workspace<Words>>() + tuned::kGlweSize);
  for (u32 step = threadIdx.x; !MultiBit && step < steps; step += blockDim.x) {
    degrees[step] = *rotation.degrees.of_step(ciphertext, step);
  }
  Placement::start(own.mailbox);

  const Fft fft(own.sheet, rotation.fourier, 1 + polynomial);
  const Words words(rotation.shape.gadget, Fft::cell(0));
  QuadPolynomial<Words> accumulator(InitialPolynomial(rotation, ciphertext, polynomial));
  const size_t first_ggsw = rotation.ggsw(ciphertext, 0);
  KeyRow key;
  key.load(rotation.key, first_ggsw, 0, polynomial);

  for (u32 step = 0; step < steps; ++step) {
    const auto source =
        MultiBit ? accumulator : accumulator.rotation_change(degrees[step], own.window, fft);

    Fft::Values own_sum;
    Fft::Values other_sum;
    for (int level = 0; level < words.levels(); ++level) {
      if (level > 0) {
        key.load(rotation.key, first_ggsw + step, level, polynomial);
        fft.sync();
      }
      Fft::Values digits;
      source.decompose(words, level, digits);
      fft.forward(digits);
      add_product(other_sum, digits, key.other, level == 0);
      if (level + 1 == words.levels()) Placement::send(other_sum, own.mailbox, other.mailbox, step);
      add_product(own_sum, digits, key.own, level == 0);
    }

    Placement::await(own.mailbox, step);
    FHEGPU_UNROLL
    for (int r = 0; r < Fft::kRadix; ++r) {
      own_sum[r] = own_sum[r] + own.mailbox.values[step % 2][r][Fft::thread()];
    }
    fft.inverse(own_sum, [&] {
      key.load(rotation.key, first_ggsw + min(step + 1, steps - 1), 0, polynomial);
    });
    accumulator.template accumulate<MultiBit>(own_sum);
  }
  accumulator.store(FinalPolynomial(rotation, ciphertext, polynomial));
  Placement::finish();
}

template <class Placement, class Words>
void launch_narrow(const Rotation& rotation, StreamView stream) {
  constexpr u32 kBlocks = Placement::kBlocks;
  // More than half of a multiprocessor's shared memory, so that no two blocks share one.
  constexpr size_t kSharedBytes = tuned::kGlweSize * sizeof(Workspace<Words>);
  static_assert(kSharedBytes > tuned::kSharedBytes / 2);
  static_assert(kSharedBytes + tuned::kMostSteps * sizeof(u32) <= tuned::kSharedBytes);
  launch(
      rotation.shape.multi_bit() ? narrow<Placement, Words, true> : narrow<Placement, Words, false>,
      {size_t{rotation.count} * kBlocks, tuned::kGlweSize * Fft::kThreads / kBlocks,
       kSharedBytes + rotation.shape.steps() * sizeof(u32), kBlocks},
      stream, rotation);
}

template <class Placement>
void launch_narrow(const Rotation& rotation, bool half_words, StreamView stream) {
  if (half_words) {
    launch_narrow<Placement, HalfWords>(rotation, stream);
  } else {
    launch_narrow<Placement, WholeWords>(rotation, stream);
  }
}

}  // namespace

void rotate_narrow(const Rotation& rotation, const RotationPlan& plan, StreamView stream) {
  if (plan.kernel == RotationKernel::kNarrowCluster) {
    launch_narrow<InCluster>(rotation, plan.half_words, stream);
  } else {
    launch_narrow<InBlock>(rotation, plan.half_words, stream);
  }
}

}  // namespace fhegpu::kernels
