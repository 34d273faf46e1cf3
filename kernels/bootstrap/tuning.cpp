#include "kernels/bootstrap/tuning.hpp"

#include <iomanip>
#include <sstream>

#include "generated/tuning_rows.hpp"
#include "kernels/fft/precision.hpp"

namespace fhegpu::kernels::bootstrap {
namespace {

/// A shape's rows take about a kilobyte, so in practice none is ever removed.
constexpr size_t kMostStoredBytes = size_t{16} << 20;

std::string text_of(const StepShape& shape) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << shape.glwe_dimension << ' ' << std::setw(5) << shape.polynomial_size;
  for (const u32 number : {shape.levels, shape.grouping_factor, shape.word_bytes, shape.digit_bytes,
                           shape.key_parts}) {
    text << ' ' << number;
  }
  return text.str();
}

std::vector<TuningRow> rows_in(std::string_view text) {
  std::vector<TuningRow> rows;
  for_each_row(text, [&](const TuningRow& row) { rows.push_back(row); });
  return rows;
}

}  // namespace

StepShape StepShape::of(const BootstrapShape& shape, KeyForm key) {
  const bool is_fft = key.primes == 0;
  const bool top_half_is_enough =
      shape.word_width() == WordWidth::k32 || fft::has_one_narrow_digit(shape);
  const bool half_words = top_half_is_enough && (!is_fft || fft::products_fit_half_words(shape));
  return {.glwe_dimension = shape.glwe_size - 1,
          .polynomial_size = shape.polynomial_size,
          .levels = static_cast<u32>(shape.pbs.levels),
          .grouping_factor = shape.grouping_factor,
          .word_bytes = half_words ? 4U : 8U,
          .digit_bytes = shape.pbs.bits() <= 32 ? 4U : 8U,
          .key_parts = is_fft ? key.limbs.count : key.primes};
}

std::string TuningRow::text() const {
  std::ostringstream line;
  line.imbue(std::locale::classic());
  line << text_of(shape) << ' ' << std::setw(5) << batch << ' ' << std::setw(7) << step_nanoseconds
       << ' ' << configuration.text();
  if (is_restricted) line << ' ' << kRestrictedMark;
  return line.str();
}

const std::vector<TuningRow>& built_in_rows() {
  static const std::vector<TuningRow> rows = rows_in(kTuningRowsFile->text);
  return rows;
}

UserRows::UserRows(const DeviceLimits& device)
    : cache_(jit::Cache::of_user("tuning", kMostStoredBytes)) {
  for (const size_t number :
       {static_cast<size_t>(device.compute_capability), size_t{device.multiprocessors},
        device.shared_bytes_per_block, device.l2_bytes, size_t{device.fp64_lanes},
        static_cast<size_t>(device.cycles_per_microsecond),
        static_cast<size_t>(device.memory_bytes_per_microsecond)}) {
    device_.append(std::to_string(number)).append(" ");
  }
}

std::string UserRows::key_of(const StepShape& shape, Arithmetic arithmetic) const {
  return (device_ + text_of(shape)).append(kArithmeticNames[static_cast<size_t>(arithmetic)]);
}

std::vector<TuningRow> UserRows::read(const StepShape& shape, Arithmetic arithmetic) const {
  try {
    return rows_in(cache_.read(key_of(shape, arithmetic)).value_or(""));
  } catch (const InvalidArgument&) {
    // Another version of the library, with other kernels or settings, wrote the entry.
    return {};
  }
}

void UserRows::keep(const TuningRow& row) const {
  const Arithmetic arithmetic = row.configuration.arithmetic;
  std::string text;
  for (const TuningRow& other : read(row.shape, arithmetic)) {
    const bool is_replaced = other.batch == row.batch && other.is_restricted == row.is_restricted;
    if (!is_replaced) text += other.text() + "\n";
  }
  const std::string key = key_of(row.shape, arithmetic);
  if (const std::error_code error = cache_.write(key, text + row.text() + "\n")) {
    throw Failure("could not keep the tuning in ", cache_.path_of(key).parent_path(), ": ",
                  error.message(), "; set FHEGPU_CACHE_DIR to a folder that you can write");
  }
}

}  // namespace fhegpu::kernels::bootstrap
