#pragma once

#include <cstdio>

#include "app/search/shortlist.hpp"

namespace fhegpu::cli {

/// The shortlist in the model's order, and then the winner and its security, if there is one.
void print_search(std::FILE* stream, std::span<const search::Entry> entries);

}  // namespace fhegpu::cli
