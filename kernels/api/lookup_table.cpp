#include "kernels/core/lookup_table.hpp"

#include "kernels/api/array_checks.hpp"
#include "kernels/api/parameter_set.hpp"

using namespace fhegpu::kernels;

fhegpu_status fhegpu_lookup_table(const fhegpu_parameter_set* set, const uint64_t* values,
                                  size_t value_count, void* table, size_t table_bytes) {
  return status_of([&] {
    const ParameterSet checked = checked_set(set);
    const BootstrapShape& shape = checked.bootstrap;
    const u32 messages = 1U << (checked.plaintext_bits - 1);
    if (value_count != messages) {
      throw InvalidArgument("value_count: is ", value_count,
                            "; expected message_modulus * carry_modulus, ", messages);
    }
    const SharedContext host = make_host_context(1);
    ArrayChecks arrays(*host, 1);
    arrays.whole("values", fhegpu_input{values, messages * sizeof(u64), nullptr, 0},
                 messages * sizeof(u64));
    const size_t word_bytes = bytes_of(shape.width);
    const OutputWords words{arrays.whole("table", fhegpu_output{table, table_bytes, nullptr, 0},
                                         shape.glwe_words() * word_bytes, word_bytes),
                            shape.width};
    for (const u64 value : std::span(values, messages)) {
      require_range("values", value, 0, 2 * messages - 1, "a value has only the padding bit more");
    }
    write_lookup_table(shape, checked.plaintext_bits, values, words);
  });
}
