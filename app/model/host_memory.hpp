#pragma once

#include <filesystem>
#include <optional>

#include "app/model/words.hpp"

namespace fhegpu {

/// The bytes that this process can still allocate: the least of what the machine has available and
/// of what each control group around it allows, such as a container's or a Slurm job's. It is empty
/// if Linux reports none of them. `root` is the folder that holds proc/ and sys/.
std::optional<size_t> free_host_bytes(const std::filesystem::path& root = "/");

}  // namespace fhegpu
