// The bit reversal on the host, and the C interface's functions that plan and run it on any
// context.

#include "kernels/bit_reverse/bit_reverse.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "kernels/api/plan.hpp"

namespace fhegpu::kernels::bit_reverse {
namespace {

/// Permutes arrays of elements of `Bytes` bytes a tile at a time, in place or not. The bits of an
/// index are split as (row, middle, column), and its reversal is (column, middle, row) with each
/// part reversed. A tile is the elements with one middle, and changes places with the tile of the
/// reversed middle. Its rows lie a power of two apart, where they compete for one set of a cache,
/// so a tile is copied out whole, and then written a row at a time.
template <size_t Bytes>
void reverse(Threads threads, const BitReversalShape& shape, const void* input, void* output) {
  using Element = std::array<u32, Bytes / sizeof(u32)>;
  // A row is at least two cache lines, and two tiles fit in the L1 cache.
  constexpr int kMostSideBits = Bytes <= 8 ? 5 : 4;
  constexpr size_t kMostSide = 1 << kMostSideBits;
  using Tile = Element[kMostSide][kMostSide];

  const int side_bits = std::min(shape.log_size / 2, kMostSideBits);
  const int middle_bits = shape.log_size - 2 * side_bits;
  const u32 side = 1U << side_bits;
  std::array<u32, kMostSide> reversed_side{};
  for (u32 i = 0; i < side; ++i) reversed_side[i] = reverse_bits(i, side_bits);

  const auto swap_tile = [=](size_t tile) {
    const auto middle = static_cast<u32>(low_bits(tile, middle_bits));
    const u32 reversed = reverse_bits(middle, middle_bits);
    // The tile with the lower middle swaps the pair.
    if (middle > reversed) return;
    const auto start_of = [&](size_t row, size_t tile_middle) {
      return (tile >> middle_bits << shape.log_size) +
             (((row << middle_bits) + tile_middle) << side_bits);
    };
    const auto read = [&](u32 tile_middle, Tile& copy) {
      for (u32 row = 0; row < side; ++row) {
        std::copy_n(static_cast<const Element*>(input) + start_of(row, tile_middle), side,
                    copy[reversed_side[row]]);
      }
    };
    const auto write = [&](const Tile& copy, u32 tile_middle) {
      for (u32 row = 0; row < side; ++row) {
        Element* const target = static_cast<Element*>(output) + start_of(row, tile_middle);
        for (u32 column = 0; column < side; ++column)
          target[column] = copy[column][reversed_side[row]];
      }
    };
    Tile own;
    read(middle, own);
    if (middle != reversed) {
      Tile other;
      read(reversed, other);
      write(other, middle);
    }
    write(own, reversed);
  };
  constexpr size_t kElementsPerRun = 1 << 14;
  threads.for_each_run(shape.count << middle_bits, kElementsPerRun >> 2 * side_bits,
                       [&](size_t first, size_t end) {
                         for (size_t tile = first; tile < end; ++tile) swap_tile(tile);
                       });
}

class OnHost final : public Implementation {
 public:
  explicit OnHost(Threads threads) : threads_(threads) {}

  [[nodiscard]] PlannedBitReversal plan(const BitReversalShape& shape) const override {
    const std::map<size_t, decltype(&reverse<4>)> by_element_bytes{
        {4, reverse<4>}, {8, reverse<8>}, {16, reverse<16>}, {32, reverse<32>}, {48, reverse<48>}};
    const auto reverse_arrays = by_element_bytes.at(shape.element_bytes);
    return {kHostVariant, 0,
            [=, threads = threads_](const void* input, void* output, Scratch, void*) {
              reverse_arrays(threads, shape, input, output);
            }};
  }

 private:
  Threads threads_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_host(Threads threads) {
  return std::make_unique<OnHost>(threads);
}

}  // namespace fhegpu::kernels::bit_reverse

using namespace fhegpu::kernels;

namespace {

/// The element sizes for which the host and a GPU have code.
constexpr std::array<size_t, 5> kElementBytes{4, 8, 16, 32, 48};

struct BitReversalCall final : PlanOf<fhegpu_plan, bit_reverse::PlannedBitReversal> {
  bit_reverse::BitReversalShape shape{};
};

}  // namespace

fhegpu_status fhegpu_plan_bit_reversal(const fhegpu_context* context, uint32_t log_size,
                                       size_t element_bytes, size_t count, fhegpu_plan** plan) {
  return create(plan, "plan", [&] {
    require_range("log_size", log_size, 0, 36);
    if (std::ranges::count(kElementBytes, element_bytes) == 0) {
      throw InvalidArgument("element_bytes: is ", element_bytes, "; expected 4, 8, 16, 32 or 48");
    }
    total_bytes("count", count, element_bytes << log_size);
    auto made = std::make_unique<BitReversalCall>();
    made->context = context_of(context);
    made->shape = {static_cast<int>(log_size), element_bytes, count};
    made->planned = bit_reverse::Implementation::on(*made->context)->plan(made->shape);
    return made.release();
  });
}

fhegpu_status fhegpu_bit_reverse(const fhegpu_plan* plan, fhegpu_input input, fhegpu_output output,
                                 fhegpu_workspace workspace) {
  return status_of([&] {
    const auto& own = plan_from<BitReversalCall>("fhegpu_plan_bit_reversal", plan);
    const size_t alignment = std::min<size_t>(own.shape.element_bytes, 16);
    ArrayChecks arrays(*own.context);
    arrays.allow_host_memory();
    if (input.data == output.data) arrays.allow_outputs_over_inputs();
    const void* const from = arrays.whole("input", input, own.shape.bytes(), alignment);
    void* const to = arrays.whole("output", output, own.shape.bytes(), alignment);
    // Only a GPU's run knows whether it needs the scratch, as it does for an output in host memory.
    // So all the scratch that the caller gave is checked.
    own.planned.run(from, to, arrays.scratch(workspace, workspace.scratch_bytes), workspace.stream);
  });
}
