#pragma once

#include <span>
#include <string_view>

namespace fhegpu::io {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

/// The files of params/. cmake/EmbedParameters.cmake generates the definition.
std::span<const EmbeddedFile> embedded_parameter_files();

}  // namespace fhegpu::io
