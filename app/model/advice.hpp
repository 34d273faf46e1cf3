#pragma once

#include <string>
#include <vector>

#include "app/model/parameters.hpp"

namespace fhegpu {

/// What someone who means to use the set should know: that it is insecure, or that it fails far
/// more often than it declares.
std::vector<std::string> warnings_about(const Parameters& set);

}  // namespace fhegpu
