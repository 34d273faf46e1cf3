#pragma once

namespace fhegpu::test {

/// What print_probe.cu prints.
inline constexpr const char* kPrintedValues = R"(u32[2] = 4294967295 (0xffffffff)
u32[4] = 5 (0x5)
u64[0] = 18446744073709551615 (0xffffffffffffffff)
i32[0] = -2147483648
i64[0] = -9223372036854775808
float[0] = 0.333333343
double[0] = 8.6736173798840355e-19
complex[0] = 0.5-2i
)";

}  // namespace fhegpu::test
