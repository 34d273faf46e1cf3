#pragma once

#include <cstdio>

#include <fmt/format.h>
#include <unistd.h>

#include "app/io/text.hpp"

namespace fhegpu::cli {

inline bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

/// Replaces the line of progress, if standard error is a terminal. Empty text clears it.
inline void show_progress(const std::string& text) {
  if (is_terminal(stderr)) fmt::print(stderr, "\r\033[K{:.70}", io::printable(text));
}

}  // namespace fhegpu::cli
