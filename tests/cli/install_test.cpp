#include <fmt/format.h>

#include "app/harness/case_id.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu {

TEST_CASE("an installed fhegpu runs outside the checkout and has the plugin header", "[cli]") {
  const test::TemporaryDirectory prefix;
  const test::Outcome outcome = test::shell(fmt::format(
      "cmake --install {0} --prefix {1} && cd {1} && CUDA_VISIBLE_DEVICES= bin/fhegpu verify "
      "--params toy --params share/fhegpu/params/2_2.json --op keyswitch --batch 1",
      shell_word(test::built("fhegpu").parent_path()), shell_word(prefix.path())));
  INFO(outcome.err);
  CHECK(outcome.exit_code == 0);
  CHECK_THAT(outcome.out, mentions("2 passed"));
  CHECK(std::filesystem::exists(prefix.path() / "include/fhegpu/plugin.h"));
}

}  // namespace fhegpu
