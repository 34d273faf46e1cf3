#pragma once

// Standard output may be closed, on a full disk, or a pipe whose reader has left.

#include <cstdio>

#include "app/cli/commands.hpp"

namespace fhegpu::cli {

/// Gives each closed standard stream a descriptor on which writes fail. Otherwise the next file to
/// be opened would take its number, and receive the tables.
void occupy_closed_streams();

/// Whether a write has failed because the stream is a pipe that nothing reads any more.
bool has_lost_its_reader(std::FILE* stream);

/// Flushes standard output. Returns `code`, unless that would hide a failed write.
ExitCode finish_standard_output(ExitCode code);

}  // namespace fhegpu::cli
