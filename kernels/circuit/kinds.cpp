// The operation of each fhegpu_circuit_kind, and build(), which makes a whole circuit of one.
// Below, M is the message modulus, and a block is one digit of an integer in base M.

#include "kernels/circuit/kinds.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/api/c_calls.hpp"
#include "kernels/circuit/arithmetic.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/portable.hpp"
#include "kernels/core/torus128.hpp"

namespace fhegpu::kernels::circuit {
namespace {

constexpr u32 kMostBits = 256;
/// The size that fhegpu_circuit had when it was first released, which is the least that a caller
/// may give as its `struct_size`.
constexpr size_t kFirstCircuitBytes = 24;

Blocks add(Builder& builder, const Blocks& a, const Blocks& b, const Width& width) {
  Blocks columns(a.size());
  std::ranges::transform(a, b, columns.begin(), std::plus{});
  return propagate_carries(builder, columns, width);
}

/// Returns a * factor modulo 2^width.bits, for a factor whose blocks are constants. The product is
/// a sum of shifted multiples of `a`, which need no lookups. A multiple's noise grows with its
/// digit, so the factor is first rewritten in signed digits from -M/2 to M/2: for M = 4, 997 is
/// 1 + 4 - 2 * 4^2 + 4^5. A negative digit multiplies -a, which is the complement of `a` plus 1.
Blocks multiply_by_constant(Builder& builder, const Blocks& a, const Blocks& factor,
                            const Width& width) {
  const i64 modulus = builder.limits().message_modulus;
  Columns columns(a.size());
  bool carries = false;
  for (size_t shift = 0; shift < a.size(); ++shift) {
    i64 digit = factor[shift].constant + (carries ? 1 : 0);
    // A digit of M/2 may have either sign, and carries if that brings the next one nearer to M.
    const bool next_is_large = shift + 1 < a.size() && 2 * factor[shift + 1].constant >= modulus;
    carries = 2 * digit > modulus || (2 * digit == modulus && next_is_large);
    if (carries) digit -= modulus;
    if (digit < 0) columns[shift].emplace_back(-digit);
    for (size_t i = 0; shift + i < a.size(); ++i)
      columns[shift + i].push_back(digit < 0 ? -digit * (modulus - 1 - a[i]) : digit * a[i]);
  }
  return sum_columns(builder, std::move(columns), width);
}

/// Returns a * b modulo 2^width.bits, by schoolbook multiplication. A lookup has only one input, so
/// each pair of blocks is joined as M a[i] + b[j]. Two lookups of that give the low and the high
/// block of the pair's product.
Blocks multiply(Builder& builder, const Blocks& a, const Blocks& b, const Width& width) {
  if (std::ranges::all_of(b, &Value::is_constant))
    return multiply_by_constant(builder, a, b, width);
  if (std::ranges::all_of(a, &Value::is_constant))
    return multiply_by_constant(builder, b, a, width);
  const i64 modulus = builder.limits().message_modulus;
  const auto product = [=](i64 pair) { return pair / modulus * (pair % modulus); };
  Columns columns(a.size());
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; i + j < a.size(); ++j) {
      const Value pair = modulus * a[i] + b[j];
      columns[i + j].push_back(builder.lookup(pair, [=](i64 x) { return product(x) % modulus; }));
      if (i + j + 1 == a.size()) continue;
      columns[i + j + 1].push_back(
          builder.lookup(pair, [=](i64 x) { return product(x) / modulus; }));
    }
  }
  return sum_columns(builder, std::move(columns), width);
}

/// Returns 1 if a = b, and else 0. It counts the blocks that differ, as many at a time as fit a
/// lookup, and then the counts that are not zero, until one number is left.
Value equal(Builder& builder, const Blocks& a, const Blocks& b) {
  // All of `differences` are zero exactly if the integers are equal, and each pass keeps that so.
  Blocks differences(a.size());
  std::ranges::transform(a, b, differences.begin(), std::minus{});
  while (differences.size() > 1) {
    Blocks counts{0};
    for (const Value& difference : differences) {
      const Value differs = builder.lookup(difference, [](i64 x) { return x != 0 ? 1 : 0; });
      if (builder.noise_level(counts.back()) > 1 && !builder.fits_a_lookup(counts.back() + differs))
        counts.emplace_back();
      counts.back() += differs;
    }
    differences = std::move(counts);
  }
  return builder.lookup(differences[0], [](i64 x) { return x == 0 ? 1 : 0; });
}

/// Returns `value` if `bit` is `wanted`, and else 0. One lookup takes both, as 2 * value + bit.
Value only_if(Builder& builder, const Value& bit, i64 wanted, const Value& value) {
  if (bit.is_constant()) return bit.constant == wanted ? value : 0;
  return builder.lookup(2 * value + bit,
                        [=](i64 x) { return modulo(x, 2) == wanted ? (x - wanted) / 2 : 0; });
}

/// Returns the block `a` if `condition` is 1 and `b` if it is 0, as b + condition * (a - b).
Value select_block(Builder& builder, const Value& condition, const Value& a, const Value& b) {
  if (condition.is_constant()) return condition.constant == 1 ? a : b;
  const Limits& limits = builder.limits();
  if (builder.noise_level(2 * (a - b) + condition) > limits.noise_level) {
    // The difference is too noisy to be doubled. A lookup can scale the condition instead, which
    // adds no noise and serves every block, but needs twice the room in a plaintext.
    const i64 modulus = limits.message_modulus;
    const Value both = a - b + builder.lookup(condition, [=](i64 x) { return 2 * modulus * x; });
    if (builder.fits_a_lookup(both))
      return b + builder.lookup(both, [=](i64 x) { return x > modulus ? x - 2 * modulus : 0; });
    const Value clean_b = builder.refreshed(b);
    return clean_b + only_if(builder, condition, 1, builder.refreshed(a) - clean_b);
  }
  return b + only_if(builder, condition, 1, a - b);
}

/// Returns a if `condition` is 1, and b if it is 0.
Blocks select(Builder& builder, const Value& condition, const Blocks& a, const Blocks& b,
              const Width& width) {
  Blocks chosen(a.size());
  for (size_t i = 0; i < a.size(); ++i) {
    const Range of_a = builder.range(a[i]);
    const Range of_b = builder.range(b[i]);
    Value& block = chosen[i] = select_block(builder, condition, a[i], b[i]);
    block.bounds = {std::min(of_a.least, of_b.least), std::max(of_a.most, of_b.most)};
    if (const i64 modulus = width.modulus_of(i); block.bounds.most >= modulus)
      block = builder.lookup(block, [=](i64 x) { return x % modulus; });
  }
  return chosen;
}

/// Moves `amount` from the sender's balance to the receiver's, or nothing if the sender has less.
/// Returns the blocks of the sender's new balance, and then those of the receiver's.
Blocks transfer(Builder& builder, const Blocks& sender, const Blocks& receiver, Blocks amount,
                const Width& width) {
  const Value too_much = less(builder, sender, amount);
  for (Value& block : amount) block = only_if(builder, too_much, 0, block);
  Blocks balances = subtract(builder, sender, amount, width);
  std::ranges::copy(add(builder, receiver, amount, width), std::back_inserter(balances));
  return balances;
}

/// Returns the fewest blocks of uniform bits from which rand_range() gives values within a
/// statistical distance of 2^-128 from uniform. This is TFHE-rs's rule. With c blocks, R = M^c
/// modulo `bound` of the values each come from one input more than the others do, so the distance
/// is R (bound - R) / (bound M^c).
size_t random_blocks(u64 bound, i64 modulus) {
  u64 rest = 1;  // M^blocks modulo the bound
  for (int blocks = 1;; ++blocks) {
    rest = static_cast<u64>(u128{rest} * modulus % bound);
    const double excess =
        static_cast<double>(rest) * static_cast<double>(bound - rest) / static_cast<double>(bound);
    if (std::ldexp(excess, -blocks * exact_log2(modulus)) < 0x1p-128) return blocks;
  }
}

/// Returns a nearly uniform integer below `bound`. The integer x of the c `random` blocks is
/// uniform below M^c, and the result is x * bound / M^c, rounded down: the product without its
/// lowest c blocks.
Blocks rand_range(Builder& builder, const Blocks& random, u64 bound, const Width& width) {
  const i64 modulus = builder.limits().message_modulus;
  Columns columns(random.size());
  size_t shift = 0;
  for (u64 rest = bound; rest > 0; rest /= modulus, ++shift) {
    columns.emplace_back();
    for (size_t i = 0; i < random.size(); ++i)
      columns[shift + i].push_back(static_cast<i64>(rest % modulus) * random[i]);
  }
  const Width whole{columns.size() * width.bits_per_block, width.bits_per_block};
  const Blocks product = sum_columns(builder, std::move(columns), whole);
  Blocks result(product.end() - static_cast<std::ptrdiff_t>(shift), product.end());
  result.resize(width.blocks());
  return result;
}

Width width_of(const fhegpu_circuit& request, const Limits& limits) {
  return {request.bits, static_cast<size_t>(exact_log2(limits.message_modulus))};
}

/// Returns the noise level that the blocks of an operation's integers may have. A comparison looks
/// up the differences of two blocks, and a selection adds its condition to them. The other kinds
/// need all the room for their own sums.
i64 most_operand_noise(fhegpu_circuit_kind kind, const Limits& limits) {
  if (kind == FHEGPU_LESS || kind == FHEGPU_EQUAL) return std::max<i64>(1, limits.noise_level / 2);
  return kind == FHEGPU_SELECT ? std::max<i64>(1, (limits.noise_level - 1) / 2) : 1;
}

}  // namespace

fhegpu_circuit read_request(const fhegpu_circuit* given) {
  require_not_null(given, "circuit");
  return read_sized(given, "circuit", kFirstCircuitBytes);
}

std::vector<Range> operand_ranges(const fhegpu_circuit& request, const Limits& limits) {
  require_range("circuit.bits", request.bits, 1, kMostBits);
  if (request.kind < FHEGPU_ADD || request.kind > FHEGPU_RAND_RANGE)
    throw InvalidArgument("circuit.kind: is ", request.kind, "; expected a fhegpu_circuit_kind");
  const Range block{0, limits.message_modulus - 1};
  if (request.kind == FHEGPU_RAND_RANGE) {
    if (request.bound < 2 || static_cast<u32>(std::bit_width(request.bound - 1)) > request.bits) {
      throw InvalidArgument("circuit.bound: is ", request.bound, "; expected 2 to 2^", request.bits,
                            ", since the result has that many bits");
    }
    return std::vector(random_blocks(request.bound, limits.message_modulus), block);
  }
  const size_t integers = request.kind == FHEGPU_TRANSFER ? 3 : 2;
  std::vector ranges(integers * width_of(request, limits).blocks(), block);
  if (request.kind == FHEGPU_SELECT) ranges.push_back({0, 1});
  return ranges;
}

Blocks apply(Builder& builder, const fhegpu_circuit& request, Blocks operands) {
  if (builder.has_gates()) throw NoKernel("only the 64-bit torus has operations on integers");
  const Width width = width_of(request, builder.limits());
  for (Value& block : operands)
    block = builder.refreshed(block, most_operand_noise(request.kind, builder.limits()));
  if (request.kind == FHEGPU_RAND_RANGE) return rand_range(builder, operands, request.bound, width);

  const auto integer = [&](size_t index) {
    const auto blocks = std::span(operands).subspan(index * width.blocks(), width.blocks());
    return Blocks(blocks.begin(), blocks.end());
  };
  const Blocks a = integer(0);
  const Blocks b = integer(1);
  switch (request.kind) {
    case FHEGPU_ADD:
      return add(builder, a, b, width);
    case FHEGPU_SUB:
      return subtract(builder, a, b, width);
    case FHEGPU_MUL:
      return multiply(builder, a, b, width);
    case FHEGPU_LESS:
      return {less(builder, a, b)};
    case FHEGPU_EQUAL:
      return {equal(builder, a, b)};
    case FHEGPU_SELECT:
      return select(builder, builder.refreshed(operands.back()), a, b, width);
    default:
      return transfer(builder, a, b, integer(2), width);
  }
}

Circuit build(const fhegpu_circuit& request, const Limits& limits) {
  Builder builder(limits);
  Blocks operands;
  for (const Range range : operand_ranges(request, limits))
    operands.push_back(builder.input(range));
  Blocks results = apply(builder, request, std::move(operands));
  for (Value& block : results) block = builder.refreshed(block);
  return builder.finish(results);
}

}  // namespace fhegpu::kernels::circuit
