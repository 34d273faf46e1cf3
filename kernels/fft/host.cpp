// The FFT runs the tree of butterflies.hpp on vectors, each lane of which has butterflies of its
// own. No butterfly may therefore pair two lanes of one vector, which gives the stages three forms:
//
//     above a square      nodes of more than 64 cells      lanes are neighbouring cells of a node
//     across the rows     nodes of 64, 32 and 16 cells     lanes are neighbouring cells of a row
//     within the rows     nodes of 8, 4 and 2 cells        lanes are neighbouring rows
//
// The square is transposed between the last two, and stays so. In the first two forms all lanes
// share a twiddle, and in the last each has its own.

#include "kernels/fft/host.hpp"

#include <array>
#include <vector>

namespace fhegpu::kernels::fft {
namespace {

constexpr u32 kSide = Square::kSide;

/// Runs split() or merge(), as `Way` says.
template <Direction Way, int Radix, class Vector>
FHEGPU_INLINE void run_butterflies(ComplexOf<Vector> (&x)[Radix],
                                   const TwiddleOf<Vector> (&twiddles)[Radix / 2]) {
  if constexpr (Way == Direction::kForward) {
    split(x, twiddles);
  } else {
    merge(x, twiddles);
  }
}

/// Loads the twiddles of one node's subtree into every lane.
template <class Vector, int Count>
FHEGPU_INLINE void load_shared(TwiddleOf<Vector> (&twiddles)[Count], SubtreeTwiddles subtree) {
  FHEGPU_UNROLL
  for (int i = 0; i < Count; ++i) {
    const Twiddle& twiddle = subtree.first[i * size_t{subtree.stride}];
    twiddles[i] = {broadcast<Vector>(twiddle.cos), broadcast<Vector>(twiddle.tan)};
  }
}

/// Loads the twiddles of consecutive nodes' subtrees, those of `first` into lane 0.
template <class Vector, int Count>
FHEGPU_INLINE void load_by_lane(TwiddleOf<Vector> (&twiddles)[Count], SubtreeTwiddles first) {
  constexpr auto kEvenLanes = [](u32 lane) { return 2 * lane; };
  constexpr auto kOddLanes = [](u32 lane) { return 2 * lane + 1; };
  FHEGPU_UNROLL
  for (int i = 0; i < Count; ++i) {
    const Twiddle* const entries = first.first + i * size_t{first.stride};
    Vector low;
    Vector high;
    __builtin_memcpy(&low, entries, sizeof(Vector));
    __builtin_memcpy(&high, entries + kLanes<Vector> / 2, sizeof(Vector));
    twiddles[i] = {shuffle<kEvenLanes>(low, high), shuffle<kOddLanes>(low, high)};
  }
}

/// Transposes the matrix whose rows are the first kLanes vectors of `x`. Each level of the
/// recursion swaps the two blocks of Side x Side off the diagonal of every block twice as large.
template <class Vector, u32 Side = 1>
FHEGPU_INLINE void transpose(ComplexOf<Vector>* x) {
  constexpr u32 kCount = kLanes<Vector>;
  if constexpr (Side < kCount) {
    constexpr auto kUpper = [](u32 i) { return (i & Side) == 0 ? i : kCount + i - Side; };
    constexpr auto kLower = [](u32 i) { return (i & Side) == 0 ? i + Side : kCount + i; };
    FHEGPU_UNROLL
    for (u32 row = 0; row < kCount; ++row) {
      if ((row & Side) != 0) continue;
      const ComplexOf<Vector> a = x[row];
      const ComplexOf<Vector> b = x[row + Side];
      x[row] = {shuffle<kUpper>(a.re, b.re), shuffle<kUpper>(a.im, b.im)};
      x[row + Side] = {shuffle<kLower>(a.re, b.re), shuffle<kLower>(a.im, b.im)};
    }
    transpose<Vector, 2 * Side>(x);
  }
}

/// Runs the three stages between `node`, which is one square, and its rows.
template <Direction Way, class Vector>
FHEGPU_INLINE void transform_across_rows(Square& square, u32 node, const FourierTables& tables) {
  TwiddleOf<Vector> twiddles[kSide / 2];
  load_shared(twiddles, tables.twiddles(node));
  for (u32 column = 0; column < kSide; column += kLanes<Vector>) {
    ComplexOf<Vector> x[kSide];
    FHEGPU_UNROLL
    for (u32 row = 0; row < kSide; ++row) x[row] = square.load<Vector>(row * kSide + column);
    run_butterflies<Way>(x, twiddles);
    FHEGPU_UNROLL
    for (u32 row = 0; row < kSide; ++row) square.store(row * kSide + column, x[row]);
  }
}

/// Runs the three stages between the rows of `node`, which is one square, and their slots. It
/// transposes the square before them if forward, and else after them.
template <Direction Way, class Vector>
FHEGPU_INLINE void transform_within_rows(Square& square, u32 node, const FourierTables& tables) {
  constexpr u32 kWidth = kLanes<Vector>;
  constexpr bool kIsForward = Way == Direction::kForward;
  // The rows are taken in groups, one row for each lane. While the butterflies run, x[group][j] has
  // value j of each row, as it lies in the transposed square. In the original square, each kWidth
  // vectors of a group are a block that must be transposed.
  ComplexOf<Vector> x[kSide / kWidth][kSide];
  const auto position = [](bool is_transposed, u32 group, u32 j) {
    return is_transposed ? j * kSide + group * kWidth
                         : (group * kWidth + j % kWidth) * kSide + j / kWidth * kWidth;
  };
  FHEGPU_UNROLL
  for (u32 group = 0; group < kSide / kWidth; ++group) {
    FHEGPU_UNROLL
    for (u32 j = 0; j < kSide; ++j)
      x[group][j] = square.load<Vector>(position(!kIsForward, group, j));
    TwiddleOf<Vector> twiddles[kSide / 2];
    load_by_lane(twiddles, tables.twiddles(node * kSide + group * kWidth));
    if constexpr (!kIsForward) merge(x[group], twiddles);
    FHEGPU_UNROLL
    for (u32 j = 0; j < kSide; j += kWidth) transpose(&x[group][j]);
    if constexpr (kIsForward) split(x[group], twiddles);
  }
  // A group's results take the places of other groups' values, so none is stored before this.
  FHEGPU_UNROLL
  for (u32 group = 0; group < kSide / kWidth; ++group) {
    FHEGPU_UNROLL
    for (u32 j = 0; j < kSide; ++j) square.store(position(kIsForward, group, j), x[group][j]);
  }
}

/// Runs the six stages between consecutive squares, the first of which is `node`, and their slots.
template <Direction Way, class Vector>
FHEGPU_INLINE void transform_squares(std::span<Square> squares, u32 node,
                                     const FourierTables& tables, Prefetcher& prefetcher) {
  for (const bool across : {Way == Direction::kForward, Way == Direction::kInverse}) {
    for (u32 i = 0; i < squares.size(); ++i) {
      prefetcher.advance();
      if (across) {
        transform_across_rows<Way, Vector>(squares[i], node + i, tables);
      } else {
        transform_within_rows<Way, Vector>(squares[i], node + i, tables);
      }
    }
  }
}

/// Runs log2(Radix) stages on one node of several squares.
template <Direction Way, int Radix, class Vector>
FHEGPU_INLINE void transform_node(std::span<Square> node, SubtreeTwiddles subtree,
                                  Prefetcher& prefetcher) {
  TwiddleOf<Vector> twiddles[Radix / 2];
  load_shared(twiddles, subtree);
  const size_t part = node.size() / Radix;
  for (size_t first = 0; first < part; ++first) {
    for (u32 position = 0; position < Square::kSize; position += kLanes<Vector>) {
      // The prefetcher advances as often as this reads a square's worth of values.
      if (position % (Square::kSize / Radix) == 0) prefetcher.advance();
      ComplexOf<Vector> x[Radix];
      FHEGPU_UNROLL
      for (int i = 0; i < Radix; ++i) x[i] = node[first + i * part].load<Vector>(position);
      run_butterflies<Way>(x, twiddles);
      FHEGPU_UNROLL
      for (int i = 0; i < Radix; ++i) node[first + i * part].store(position, x[i]);
    }
  }
}

/// The passes above the squares, from the root down. A pass splits nodes of 2^log_span squares into
/// 2^bits parts. It has at most three stages, since more would not fit in the registers, and the
/// fewest such passes share the stages evenly.
struct UpperPasses {
  struct Pass {
    int log_span;
    int bits;
  };

  explicit UpperPasses(const FourierTables& tables) {
    constexpr int kMostBits = 3;
    for (int log = tables.log_slots() - kLog2<Square::kSize>; log > 0; ++count) {
      passes[count] = {log, log / static_cast<int>(ceil_div(log, kMostBits))};
      log -= passes[count].bits;
    }
  }

  std::array<Pass, 3> passes{};  ///< N = 65536 has nine stages above the squares.
  int count = 0;
};

/// Runs a whole transform. It goes through the tree depth first, so that a node that fits in a
/// cache is finished while it lies there.
template <Direction Way, class Vector>
FHEGPU_INLINE void transform_tree(std::span<Square> values, const FourierTables& tables,
                                  const UpperPasses& upper, Prefetcher& prefetcher) {
  constexpr bool kIsForward = Way == Direction::kForward;
  const auto size = static_cast<u32>(values.size());
  // A turn of the loop takes the squares of one node of the lowest pass.
  const u32 turn = 1U << upper.passes[upper.count - 1].log_span;
  for (u32 first = 0; first < size; first += turn) {
    const std::span<Square> squares = values.subspan(first, turn);
    if (!kIsForward) transform_squares<Way, Vector>(squares, size + first, tables, prefetcher);
    // A node is split before its first square, and merged after its last.
    for (int i = 0; i < upper.count; ++i) {
      const auto [log_span, bits] = upper.passes[kIsForward ? i : upper.count - 1 - i];
      if (low_bits(kIsForward ? first : first + turn, log_span) != 0) continue;
      const std::span<Square> node = values.subspan(first >> log_span << log_span, 1U << log_span);
      const SubtreeTwiddles twiddles = tables.twiddles((size + first) >> log_span);
      if (bits == 3) {
        transform_node<Way, 8, Vector>(node, twiddles, prefetcher);
      } else if (bits == 2) {
        transform_node<Way, 4, Vector>(node, twiddles, prefetcher);
      } else {
        transform_node<Way, 2, Vector>(node, twiddles, prefetcher);
      }
    }
    if (kIsForward) transform_squares<Way, Vector>(squares, size + first, tables, prefetcher);
  }
}

}  // namespace

void HostFft::transform(Direction way, std::span<Square> values, Prefetcher& prefetcher) const {
  const UpperPasses upper(tables_);
  vectorized(instructions_, [&]<class Vector>(VectorType<Vector>) {
    // A local copy stays in registers.
    Prefetcher own = prefetcher;
    if (way == Direction::kForward) {
      transform_tree<Direction::kForward, Vector>(values, tables_, upper, own);
    } else {
      transform_tree<Direction::kInverse, Vector>(values, tables_, upper, own);
    }
    prefetcher = own;
  });
}

void HostFft::transform(Direction way, std::span<Square> values) const {
  Prefetcher nothing;
  transform(way, values, nothing);
}

// Every pass advances the prefetcher once for each square, and the six lowest stages are two
// passes.
size_t HostFft::advances() const {
  return (size_t{1} << tables_.log_slots()) / Square::kSize * (UpperPasses(tables_).count + 2);
}

void SquareGgsws::store(size_t number, std::span<const Square> spectrum) const {
  const size_t ggsw = number / key.spectra();
  const size_t row = number / key.columns % key.rows;
  const size_t column = number % key.columns;
  for (u32 square = 0; square < squares(); ++square) {
    at(ggsw / terms, square)[(column * key.rows + row) * terms + ggsw % terms] = spectrum[square];
  }
}

void to_fourier(Threads threads, const CoefficientGgsws<const u64>& source, size_t count,
                const FourierGgsws& target, const FixedTwiddle* twiddles) {
  const SquareGgsws ggsws{target, source.shape.terms()};
  const u32 slots = target.slots;
  const Limbs limbs = target.limbs;
  const int log_slots = exact_log2(slots);
  threads.for_each(count * target.spectra(), [&](size_t number) {
    const u64* const words = source.words + number * 2 * slots;
    std::vector<FixedComplex> values(slots);
    for (u32 i = 0; i < slots; ++i) values[i] = to_fixed(words[i], words[i + slots], limbs, 0);
    for (int depth = 0; depth < log_slots; ++depth) {
      for (size_t i = 0; i < slots / 2; ++i) {
        split_precisely(values.data(), twiddles, log_slots, depth, i);
      }
    }
    std::vector<Square> spectrum(ggsws.squares());
    for (u32 slot = 0; slot < slots; ++slot) {
      spectrum[slot / Square::kSize].store(transposed(slot) % Square::kSize,
                                           from_fixed(values[slot], limbs, slots));
    }
    ggsws.store(number, spectrum);
  });
}

}  // namespace fhegpu::kernels::fft
