#include "app/backends/cuda/device_keys.hpp"

#include <algorithm>

#include "app/model/parallel.hpp"
#include "kernels/fourier/key_transform.hpp"

namespace fhegpu::cuda {

using kernels::DeviceBuffer;
using kernels::u32;

namespace {

constexpr size_t kChunkWords = size_t{16} << 20;
/// N is a multiple of this, and this of the keyswitch's slices.
constexpr u32 kInputsPerChunk = 256;

size_t chunk_ggsws(const Parameters& set) {
  return std::clamp<size_t>(kChunkWords / set.ggsw_words(), 1, set.ggsw_count());
}

size_t most_samples(const Parameters& set) {
  return std::max(chunk_ggsws(set) * set.ggsw_rows() * set.polynomial_size, set.keyswitch_rows());
}

kernels::KeyOrigin origin_of(const KeySource& source, StreamPositions positions) {
  return {source.seed(), positions.mask, positions.noise};
}

}  // namespace

KeyMaker::KeyMaker(SharedKeys source, kernels::StreamView stream)
    : source_(std::move(source)),
      stream_(stream),
      shape_(bootstrap_shape(source_->parameters())),
      ggsws_per_chunk_(chunk_ggsws(source_->parameters())),
      tables_(shape_.polynomial_size, stream),
      secrets_(shape_.large_dimension() + shape_.lwe_dimension),
      samples_(most_samples(source_->parameters())),
      doubtful_(1),
      scratch_(kernels::ggsw_generation_scratch_bytes(shape_, ggsws_per_chunk_)) {
  write_secrets(secrets());
}

size_t KeyMaker::working_bytes(const Parameters& set, kernels::Limbs limbs) {
  const size_t chunk_words = chunk_ggsws(set) * set.ggsw_words();
  return kernels::ggsw_generation_scratch_bytes(bootstrap_shape(set), chunk_ggsws(set)) +
         (most_samples(set) + chunk_words * (1 + 2 * limbs.count)) * sizeof(Word);
}

kernels::SecretKeys KeyMaker::secrets() const {
  return {secrets_.data(), secrets_.data() + shape_.large_dimension()};
}

void KeyMaker::write_secrets(kernels::SecretKeys target) const {
  kernels::generate_secret_keys(shape_, source_->seed(), target, stream_);
}

kernels::KeyNoise KeyMaker::host_noise(size_t count, size_t unit,
                                       const std::function<void(size_t, std::span<Word>)>& draw) {
  host_samples_.resize(count);
  parallel_for(count / unit, [&](size_t piece) {
    draw(piece * unit, std::span(host_samples_).subspan(piece * unit, unit));
  });
  // A copy from pageable memory has read all of it when it returns, so the next chunk may follow.
  kernels::copy_async(samples_.data(), host_samples_.data(), count, stream_);
  return {{}, samples_.data()};
}

kernels::KeyNoise KeyMaker::keyswitch_noise(const kernels::KeyswitchRows& rows) {
  const Parameters& set = source_->parameters();
  if (const auto* uniform = std::get_if<TUniform>(&set.lwe_noise)) return {uniform->bound_log2};
  const size_t levels = set.keyswitch.levels;
  return host_noise(rows.inputs * levels, kernels::KeyswitchLayout::kSliceDepth,
                    [&](size_t first, std::span<Word> words) {
                      source_->keyswitch_noise(rows.first_input * levels + first, words);
                    });
}

kernels::KeyNoise KeyMaker::bootstrap_noise(const kernels::GgswRange& range) {
  const NoiseDistribution& distribution = source_->parameters().glwe_noise;
  if (const auto* uniform = std::get_if<TUniform>(&distribution)) return {uniform->bound_log2};
  const kernels::GaussianNoise noise{.deviation = std::get<Gaussian>(distribution).deviation,
                                     .polynomial_size = shape_.polynomial_size,
                                     .first_glwe = range.first * shape_.rows(),
                                     .glwes = range.count * shape_.rows(),
                                     .samples = samples_.data(),
                                     .doubtful = doubtful_.data()};
  u32 doubtful = 0;
  kernels::fill_bytes_async(doubtful_.data(), 1, 0, stream_);
  kernels::draw_gaussian_noise(origin_of(*source_, source_->bootstrap_key_origin()), noise,
                               stream_);
  kernels::copy_async(&doubtful, doubtful_.data(), 1, stream_);
  stream_.synchronize();
  if (doubtful == 0) return {{}, samples_.data()};
  const size_t size = shape_.polynomial_size;
  return host_noise(noise.glwes * size, size, [&](size_t first, std::span<Word> words) {
    source_->bootstrap_noise(noise.first_glwe + first / size, words);
  });
}

void KeyMaker::write_keyswitch_rows(const kernels::KeyswitchRows& rows) {
  kernels::generate_keyswitch_rows(keyswitch_shape(source_->parameters()), secrets(),
                                   origin_of(*source_, source_->keyswitch_key_origin()),
                                   keyswitch_noise(rows), rows, stream_);
}

void KeyMaker::write_ggsws(size_t first, size_t count, Word* target) {
  for (size_t done = 0; done < count; done += ggsws_per_chunk_) {
    const kernels::GgswRange range{{target + done * shape_.ggsw_words(), shape_},
                                   first + done,
                                   std::min(ggsws_per_chunk_, count - done)};
    kernels::generate_ggsws(secrets(), origin_of(*source_, source_->bootstrap_key_origin()),
                            bootstrap_noise(range), range, tables_.view(),
                            kernels::Scratch(scratch_.span()), stream_);
  }
}

FourierKey::FourierKey(const SharedKeys& source, kernels::KeyForm form, kernels::StreamView stream)
    : tables_(static_cast<u32>(source->parameters().polynomial_size), stream) {
  const Parameters& set = source->parameters();
  const kernels::BootstrapShape shape = bootstrap_shape(set);
  const kernels::Limbs limbs = form.limbs;
  const size_t bytes = set.bootstrap_key_bytes() * limbs.count;
  kernels::require_device_bytes(bytes + KeyMaker::working_bytes(set, limbs),
                                limbs.exact() ? "the exact bootstrap key" : "the bootstrap key");
  values_ = DeviceBuffer<kernels::Complex>(bytes / sizeof(kernels::Complex));
  ggsws_ = kernels::FourierGgsws::key(values_.data(), shape, form);

  KeyMaker maker(source, stream);
  const size_t chunk = maker.ggsws_per_chunk();
  const DeviceBuffer<Word> words(chunk * shape.ggsw_words());
  const DeviceBuffer<std::byte> scratch(kernels::to_fourier_scratch_bytes(ggsws_, chunk));
  const DeviceBuffer<kernels::FixedTwiddle> twiddles(
      kernels::FixedTwiddle::table(shape.polynomial_size), stream);
  for (size_t first = 0; first < shape.ggsws(); first += chunk) {
    const size_t count = std::min(chunk, shape.ggsws() - first);
    maker.write_ggsws(first, count, words.data());
    kernels::to_fourier({words.data(), shape}, count, ggsws_.from(first), twiddles.data(),
                        kernels::Scratch(scratch.span()), stream);
  }
  stream.synchronize();
}

KeyswitchKey::KeyswitchKey(const SharedKeys& source, kernels::StreamView stream) {
  const kernels::KeyswitchShape shape = keyswitch_shape(source->parameters());
  const size_t bytes = kernels::KeyswitchLayout{shape}.key_bytes();
  const size_t chunk_words = size_t{kInputsPerChunk} * shape.gadget.levels * shape.output_words();
  kernels::require_device_bytes(
      bytes + chunk_words * sizeof(Word) + KeyMaker::working_bytes(source->parameters(), {}),
      "the keyswitch key");
  bytes_ = DeviceBuffer<std::byte>(bytes);

  KeyMaker maker(source, stream);
  const DeviceBuffer<Word> words(chunk_words);
  for (u32 first = 0; first < shape.input_dimension; first += kInputsPerChunk) {
    const kernels::KeyswitchRows rows{words.data(), first, kInputsPerChunk};
    maker.write_keyswitch_rows(rows);
    kernels::pack_keyswitch_key(shape, rows, view(), stream);
  }
  stream.synchronize();
}

}  // namespace fhegpu::cuda
