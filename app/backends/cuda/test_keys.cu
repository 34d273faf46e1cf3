// The kernels that generate test keys, in this order: the secret keys, the rows of the keyswitch
// key, the GGSWs of the bootstrap key, and Gaussian noise. Each row of a key is an encryption,
//
//     body = sum over i of mask[i] * secret[i] + plaintext + noise
//
// of numbers in the keyswitch key, and of polynomials modulo X^N + 1 in the bootstrap key.

#include <cub/block/block_scan.cuh>

#include "app/backends/cuda/test_keys.hpp"
#include "kernels/core/aes_reader.cuh"
#include "kernels/fft/transform.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {

/// Gives the mask words and the noise samples of one key, by their index in the whole key.
class KeySampler {
 public:
  /// The values that are drawn lie in the top `modulus_bits` bits of a word. `first_sample` is the
  /// index within the key of noise.samples[0].
  KeySampler(const KeyOrigin& origin, const KeyNoise& noise, int modulus_bits, u64 first_sample)
      : masks_(origin.mask_stream()),
        noise_(origin.noise_stream()),
        origin_(origin),
        modulus_bits_(modulus_bits),
        bound_log2_(noise.tuniform_bound_log2.value_or(0)),
        samples_(noise.tuniform_bound_log2 ? nullptr : noise.samples),
        first_sample_(first_sample) {}

  [[nodiscard]] FHEGPU_DEVICE u64 mask(u64 index) const {
    const u64 position = origin_.mask_position + index * bytes_for_bits(modulus_bits_);
    return read_bits(masks_, position, modulus_bits_) << (64 - modulus_bits_);
  }

  [[nodiscard]] FHEGPU_DEVICE u64 noise(u64 index) const {
    if (samples_ != nullptr) return samples_[index - first_sample_];
    // A TUniform sample takes b + 2 bits. Halving them, rounding up, gives 0 to 2^(b + 1), with
    // each end half as likely as the other values. Subtracting 2^b centres that.
    const int bits = bound_log2_ + 2;
    const u64 raw = read_bits(noise_, origin_.noise_position + index * bytes_for_bits(bits), bits);
    return ((raw >> 1) + (raw & 1) - (u64{1} << bound_log2_)) << (64 - modulus_bits_);
  }

 private:
  AesStream masks_;
  AesStream noise_;
  KeyOrigin origin_;
  int modulus_bits_;
  int bound_log2_;
  const u64* samples_;
  u64 first_sample_;
};

namespace {

/// Writes bits[i] = the lowest bit of byte position + i of the stream, with a thread for each bit.
__global__ void secret_bits(const __grid_constant__ AesStream stream, u64 position, u32 count,
                            u64* bits) {
  if (grid_thread() < count) bits[grid_thread()] = read_bits(stream, position + grid_thread(), 1);
}

constexpr u32 kRowsPerBlock = 4;

/// Writes rows of the keyswitch key. Row (i, level) is an LWE under the small key, whose plaintext
/// is bit i of the large key times that level's weight in the gadget.
///
/// A warp encrypts one row. Its lanes take every 32nd mask word, and lane 0 writes the body.
__global__ void keyswitch_rows(KeyswitchShape shape, SecretKeys keys,
                               const __grid_constant__ KeySampler sampler, KeyswitchRows rows) {
  const size_t local_row = grid_thread() / kWarpSize;
  const u32 levels = shape.keyswitch.levels;
  if (local_row >= size_t{rows.inputs} * levels) return;
  const size_t row = size_t{rows.first_input} * levels + local_row;
  u64* words = rows.words + local_row * shape.output_words();

  u64 body = 0;
  for (u32 i = threadIdx.x % kWarpSize; i < shape.output_dimension; i += kWarpSize) {
    const u64 mask = sampler.mask(row * shape.output_dimension + i);
    words[i] = mask;
    body += mask * keys.small[i];
  }
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    body += __shfl_xor_sync(~0U, body, distance);
  }
  if (threadIdx.x % kWarpSize == 0) {
    const u64 plaintext = keys.large[row / levels]
                          << shape.keyswitch.shift(static_cast<int>(row % levels));
    words[shape.output_dimension] = body + plaintext + sampler.noise(row);
  }
}

}  // namespace

void generate_secret_keys(const BootstrapShape& shape, u128 seed, SecretKeys keys,
                          StreamView stream) {
  const AesStream bytes(seed);
  const u32 large = shape.large_dimension();
  launch(secret_bits, thread_per_item(large), stream, bytes, 0, large, keys.large);
  launch(secret_bits, thread_per_item(shape.lwe_dimension), stream, bytes, large,
         shape.lwe_dimension, keys.small);
}

void generate_keyswitch_rows(const KeyswitchShape& shape, SecretKeys keys, const KeyOrigin& origin,
                             const KeyNoise& noise, const KeyswitchRows& rows, StreamView stream) {
  const size_t levels = shape.keyswitch.levels;
  const KeySampler sampler(origin, noise, shape.modulus_bits, rows.first_input * levels);
  launch(keyswitch_rows, {ceil_div(rows.inputs * levels, kRowsPerBlock), kRowsPerBlock * kWarpSize},
         stream, shape, keys, sampler, rows);
}

namespace {

/// The masks are multiplied by the secret key with FFTs, in two limbs of 32 bits. Such a limb times
/// key bits rounds to the exact product: at k = 8 and N = 65536 the FFT's error has a standard
/// deviation of 2^-11.
constexpr Limbs kLimbs = Limbs::of(2);

/// The words in the masks and in the bodies of all rows of `ggsws` GGSWs, and in the secret key.
struct Sizes {
  size_t masks;
  size_t bodies;
  size_t secret;

  Sizes(const BootstrapShape& shape, size_t ggsws)
      : masks(ggsws * shape.rows() * shape.large_dimension()),
        bodies(ggsws * shape.rows() * shape.polynomial_size),
        secret(shape.large_dimension()) {}

  /// Returns the complex values in the spectra of so many words: one for every two words, in each
  /// limb.
  static size_t spectra(size_t words) { return words / 2 * kLimbs.count; }
};

/// Writes `count` mask words of the key from word `first` on, with a thread for each word.
__global__ void draw_masks(const __grid_constant__ KeySampler sampler, u64 first, size_t count,
                           u64* masks) {
  if (grid_thread() < count) masks[grid_thread()] = sampler.mask(first + grid_thread());
}

/// Computes product = sum over i < k of mask[i] * secret[i] in the Fourier domain. A thread takes
/// one slot of one limb of one GLWE. `masks` is [GLWE][polynomial][limb][slot], `secret` is
/// [polynomial][limb][slot], and `products` is [GLWE][limb][slot].
__global__ void multiply_by_secret(BootstrapShape shape, const Complex* masks,
                                   const Complex* secret, size_t count, Complex* products) {
  const size_t item = grid_thread();
  if (item >= count) return;
  const u32 polynomial_values = kLimbs.count * shape.slots();
  const u32 dimension = shape.glwe_size - 1;
  masks += item / polynomial_values * dimension * polynomial_values + item % polynomial_values;
  secret += item % shape.slots();  // Key bits lie wholly in the low limb.
  Complex sum{};
  for (u32 i = 0; i < dimension; ++i) {
    sum = multiply_add(masks[i * polynomial_values], secret[i * polynomial_values], sum);
  }
  // Both factors were scaled for the one inverse transform.
  products[item] = sum * static_cast<double>(shape.slots());
}

/// Returns the bit that a GGSW of the key encrypts. In a classic key that is one bit of the small
/// key. In a multi-bit key, term j of a group encrypts 1 exactly if the group's key bits spell j,
/// with the first of them as the highest.
FHEGPU_DEVICE u64 encrypted_bit(const BootstrapShape& shape, const u64* small_key, size_t ggsw) {
  if (!shape.multi_bit()) return small_key[ggsw];
  u64 pattern = 0;
  for (u32 i = 0; i < shape.grouping_factor; ++i) {
    pattern = 2 * pattern + small_key[ggsw / shape.terms() * shape.grouping_factor + i];
  }
  return pattern == ggsw % shape.terms() ? 1 : 0;
}

/// Writes the rows of the GGSWs, from their masks and those masks' `products` with the secret key.
/// Row (level, p) of a GGSW is a GLWE with
///
///     body = product + noise + bit * weight(level) * (-secret[p] if p < k, and else 1)
///
/// A thread writes one coefficient of every polynomial of one GLWE.
__global__ void assemble(SecretKeys keys, const __grid_constant__ KeySampler sampler,
                         GgswRange range, const u64* masks, const u64* products) {
  const BootstrapShape& shape = range.target.shape;
  const u32 size = shape.polynomial_size;
  const u32 dimension = shape.glwe_size - 1;
  const auto glwe = static_cast<u32>(grid_thread() / size);
  const auto index = static_cast<u32>(grid_thread() % size);
  const u32 row = glwe % shape.rows();
  const u32 polynomial = row % shape.glwe_size;

  const u64 factor = encrypted_bit(shape, keys.small, range.first + glwe / shape.rows())
                     << shape.pbs.shift(static_cast<int>(row / shape.glwe_size));
  const u64 message = polynomial < dimension ? -factor * keys.large[polynomial * size + index]
                                             : (index == 0 ? factor : 0);
  const u64 noise = sampler.noise(range.first * shape.rows() * size + grid_thread());

  u64* words = range.target.at(glwe / shape.rows(), row * shape.glwe_size) + index;
  for (u32 i = 0; i < dimension; ++i) {
    words[i * size] = masks[(size_t{glwe} * dimension + i) * size + index];
  }
  words[dimension * size] = products[grid_thread()] + message + noise;
}

}  // namespace

size_t ggsw_generation_scratch_bytes(const BootstrapShape& shape, size_t count) {
  const Sizes sizes(shape, count);
  return Scratch::bytes_for<u64>(sizes.masks + sizes.bodies) +
         Scratch::bytes_for<Complex>(Sizes::spectra(sizes.masks + sizes.bodies + sizes.secret));
}

void generate_ggsws(SecretKeys keys, const KeyOrigin& origin, const KeyNoise& noise,
                    const GgswRange& range, const fft::FourierTables& tables, Scratch scratch,
                    StreamView stream) {
  const BootstrapShape& shape = range.target.shape;
  const Sizes before(shape, range.first);
  const Sizes sizes(shape, range.count);
  const KeySampler sampler(origin, noise, bits_of(shape.word_width()), before.bodies);
  // Every size is a multiple of N words, so the scratch pads no array, and
  // ggsw_generation_scratch_bytes() may simply add the sizes.
  u64* const masks = scratch.take<u64>(sizes.masks);
  u64* const products = scratch.take<u64>(sizes.bodies);
  Complex* const mask_spectra = scratch.take<Complex>(Sizes::spectra(sizes.masks));
  Complex* const product_spectra = scratch.take<Complex>(Sizes::spectra(sizes.bodies));
  Complex* const secret_spectra = scratch.take<Complex>(Sizes::spectra(sizes.secret));

  launch(draw_masks, thread_per_item(sizes.masks), stream, sampler, before.masks, sizes.masks,
         masks);
  fft::forward_transform({masks, sizes.masks}, kLimbs, tables, mask_spectra, stream);
  fft::forward_transform({keys.large, sizes.secret}, kLimbs, tables, secret_spectra, stream);
  launch(multiply_by_secret, thread_per_item(Sizes::spectra(sizes.bodies)), stream, shape,
         mask_spectra, secret_spectra, Sizes::spectra(sizes.bodies), product_spectra);
  fft::inverse_transform(product_spectra, kLimbs, tables, {products, sizes.bodies}, stream);
  launch(assemble, thread_per_item(sizes.bodies), stream, keys, sampler, range, masks, products);
}

namespace {

constexpr u32 kThreads = 512;
/// The bytes of the noise stream that a key reserves for each Gaussian sample. They are enough for
/// 58 attempts of 16 bytes. An attempt fails with probability 1 - pi / 4, and 58 are the fewest
/// that all fail with a probability below 2^-128.
constexpr u64 kSampleBudget = 928;
/// A bound on the relative difference between a sample here and on the host, if each one's
/// logarithm is within one unit in the last place.
constexpr double kRelativeDoubt = 0x1p-49;

/// One attempt of Marsaglia's polar method. It reads a point (u, v) of the square from -1 to 1 from
/// 16 bytes of the stream, and is accepted if s = u^2 + v^2 is above 0 and below 1. Then u sqrt(-2
/// ln(s) / s) is a standard normal value. The second value, from v, is not used.
struct Attempt {
  double u;
  double s;

  FHEGPU_DEVICE Attempt(const AesStream& stream, u64 position) {
    const auto coordinate = [&](u64 at) {
      return static_cast<double>(static_cast<i64>(read_bits(stream, at, 64))) * 0x1p-63;
    };
    u = coordinate(position);
    const double v = coordinate(position + sizeof(u64));
    s = __dadd_rn(__dmul_rn(u, u), __dmul_rn(v, v));  // A fused sum would round differently.
  }

  [[nodiscard]] FHEGPU_DEVICE bool accepted() const { return s > 0 && s < 1; }
  /// Returns the sample in units of 2^-torus_bits, before rounding.
  [[nodiscard]] FHEGPU_DEVICE double sample(const GaussianNoise& noise) const {
    return ldexp(u * (noise.deviation * sqrt(-2 * log(s) / s)), noise.torus_bits);
  }
};

/// Draws Gaussian noise: sample i of a GLWE comes from the i-th accepted Attempt in that GLWE's
/// part of the stream, rounded to an integer.
///
/// A thread block draws one GLWE's samples. Its threads make 512 consecutive attempts at a time,
/// and a prefix sum numbers the accepted ones, which gives the order of a sequential loop.
__global__ __launch_bounds__(kThreads) void draw_samples(const __grid_constant__ AesStream stream,
                                                         u64 position, GaussianNoise noise) {
  using Scan = cub::BlockScan<u32, kThreads>;
  __shared__ Scan::TempStorage storage;
  const u32 size = noise.polynomial_size;
  u64* const samples = noise.samples + size_t{blockIdx.x} * size;
  position +=
      (noise.first_glwe + blockIdx.x) * size * kSampleBudget + threadIdx.x * 2 * sizeof(u64);

  for (u32 drawn = 0; drawn < size; position += kThreads * 2 * sizeof(u64)) {
    const Attempt attempt(stream, position);
    u32 before = 0;
    u32 accepted = 0;
    Scan(storage).ExclusiveSum(attempt.accepted() ? 1 : 0, before, accepted);
    if (attempt.accepted() && drawn + before < size) {
      const double sample = attempt.sample(noise);
      const double rounded = round(sample);
      if (0.5 - fabs(sample - rounded) <= fabs(sample) * kRelativeDoubt) {
        atomicOr(noise.doubtful, 1);
      }
      samples[drawn + before] = static_cast<u64>(nearest_integer(rounded))
                                << (64 - noise.torus_bits);
    }
    drawn += accepted;
    __syncthreads();
  }
}

}  // namespace

void draw_gaussian_noise(const KeyOrigin& origin, const GaussianNoise& noise, StreamView stream) {
  launch(draw_samples, {noise.glwes, kThreads}, stream, origin.noise_stream(),
         origin.noise_position, noise);
}

}  // namespace fhegpu::kernels
