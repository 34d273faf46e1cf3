#include "app/cli/commands.hpp"

int main(int argc, char** argv) {
  return static_cast<int>(fhegpu::cli::run_command_line(argc, argv));
}
