// The installed library, as other projects use it.

#include <fmt/format.h>

#include "app/harness/case_id.hpp"
#include "app/io/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu {
namespace {

/// A folder with an installed copy in prefix/. It was installed elsewhere and moved, as a tarball
/// is.
class Installation {
 public:
  Installation() {
    run(fmt::format("cmake --install {} --prefix \"$PWD/first\" && mv first prefix",
                    harness::shell_word(test::built("fhegpu").parent_path())));
  }

  /// Runs a command there that must succeed, with every GPU hidden. Returns its output.
  std::string run(const std::string& command) const {
    const test::Outcome outcome =
        test::shell(fmt::format("cd {} && export CUDA_VISIBLE_DEVICES= && {}",
                                harness::shell_word(directory_.path()), command));
    INFO(command << "\n" << outcome.out << outcome.err);
    REQUIRE(outcome.exit_code == 0);
    return outcome.out;
  }

 private:
  test::TemporaryDirectory directory_;
};

}  // namespace

TEST_CASE("the installed examples build without warnings and pass without a GPU", "[package]") {
  const std::string tests = Installation().run(
      "CFLAGS='-Wall -Wextra -Wpedantic -Werror' CXXFLAGS='-Wall -Wextra -Wpedantic -Werror' "
      "cmake -G Ninja -S prefix/share/fhegpu/examples -B build -DCMAKE_PREFIX_PATH=\"$PWD/prefix\" "
      "&& cmake --build build && ctest --test-dir build --output-on-failure");
  CHECK_THAT(tests, mentions("100% tests passed") && mentions("schoolbook"));
}

TEST_CASE("pkg-config builds a C program that runs without a driver", "[package]") {
  const std::string output = Installation().run(
      "export PKG_CONFIG_PATH=$(find \"$PWD/prefix\" -name pkgconfig) && "
      "cc -std=c11 -Iprefix/share/fhegpu/examples prefix/share/fhegpu/examples/c/bootstrap.c "
      "$(pkg-config --cflags --libs fhegpu) && LD_LIBRARY_PATH=$(pkg-config --variable=libdir "
      "fhegpu) ./a.out");
  CHECK_THAT(output, mentions("no GPU") && mentions("6 + 1 = 7"));
}

TEST_CASE("a set that params prints for C compiles, and is the built-in one", "[package]") {
  Installation().run(R"(prefix/bin/fhegpu params toy-drift --c set.inc && cat >main.c <<'END' &&
#include <fhegpu/fhegpu.h>
#include <string.h>
static const fhegpu_parameter_set printed =
#include "set.inc"
    ;
int main(void) {
  fhegpu_parameter_set built_in = {.struct_size = sizeof built_in};
  return fhegpu_builtin_set("toy-drift", &built_in).code != FHEGPU_OK || printed.drift.zeros == 0 ||
         memcmp(&printed, &built_in, sizeof printed) != 0;
}
END
export PKG_CONFIG_PATH=$(find "$PWD/prefix" -name pkgconfig) &&
cc -std=c11 -Wall -Wpedantic -Werror main.c $(pkg-config --cflags --libs fhegpu) &&
LD_LIBRARY_PATH=$(pkg-config --variable=libdir fhegpu) ./a.out)");
}

TEST_CASE("the shared library exports its interface and nothing else", "[package]") {
  const std::string library = harness::shell_word(test::built("libfhegpu.so"));
  const std::string header = test::read_text("include/fhegpu/fhegpu.h") +
                             test::read_text("include/fhegpu/circuit.h") +
                             test::read_text("include/fhegpu/tfhe_rs.h");
  const auto symbols = io::lines_of(test::shell("nm -D --defined-only -j " + library).out);
  CHECK(symbols.size() > 30);
  for (const std::string& symbol : symbols) {
    CHECK(symbol.starts_with("fhegpu_"));
    CHECK(header.find(" " + symbol + "(") != std::string::npos);
  }
  CHECK_THAT(test::shell("readelf -d " + library).out,
             mentions("[libfhegpu.so.0]") && !mentions("libcuda") && !mentions("libfmt") &&
                 !mentions("libspdlog"));
}

TEST_CASE("FetchContent builds the library alone", "[package]") {
  const test::TemporaryDirectory directory;
  directory.write("user/CMakeLists.txt", R"(
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES C)
foreach(package Boost Catch2 CLI11 fmt nlohmann_json spdlog)
  set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON)
endforeach()
include(FetchContent)
FetchContent_Declare(fhegpu GIT_REPOSITORY file://${CMAKE_SOURCE_DIR}/../repository GIT_TAG main)
FetchContent_MakeAvailable(fhegpu)
add_executable(user ${fhegpu_SOURCE_DIR}/examples/c/bootstrap.c)
target_include_directories(user PRIVATE ${fhegpu_SOURCE_DIR}/examples)
target_link_libraries(user PRIVATE fhegpu::fhegpu)
)");
  // The repository lacks app/, so the library cannot use it. CUDA would take minutes more.
  const test::Outcome outcome = test::shell(fmt::format(
      "mkdir {0}/repository && cp -r CMakeLists.txt cmake examples include kernels {0}/repository "
      "&& cd {0}/repository && git init -q -b main && git add . && "
      "git -c user.name=test -c user.email=test@example.org commit -q -m test && cd .. && "
      "cmake -G Ninja -S user -B build -DFHEGPU_CUDA=OFF && cmake --build build && build/user",
      harness::shell_word(directory.path())));
  INFO(outcome.err);
  CHECK(outcome.exit_code == 0);
  CHECK_THAT(outcome.out, mentions("6 + 1 = 7"));
}

TEST_CASE("the tutorial's mistake in the example plugin is found at its stage", "[package]") {
  const std::string output = Installation().run(
      "sed 's|(word + step / 2) / step|word / step|' "
      "prefix/share/fhegpu/examples/plugin/schoolbook.c "
      ">mine.c && cc -O2 -shared -fPIC -Iprefix/include mine.c -o libmine.so && "
      "! prefix/bin/fhegpu verify --backend ./libmine.so --params toy --op pbs --batch 3");
  CHECK_THAT(output, mentions("FAIL") && mentions("modulus switch"));
}

}  // namespace fhegpu
