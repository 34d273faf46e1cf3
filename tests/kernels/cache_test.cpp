// The cache of compiled kernels and tuning: whatever happens to its files, a read gives the right
// contents or none.

#include "kernels/jit/cache.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/catch.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu::kernels::jit {
namespace {

namespace fs = std::filesystem;

constexpr size_t kRoomy = size_t{1} << 30;

size_t files_in(const fs::path& folder) {
  return std::distance(fs::directory_iterator(folder), fs::directory_iterator());
}

/// Runs `work` in `count` processes at once, and returns in how many it returned false or crashed.
int failures_in_processes(int count, const std::function<bool(int)>& work) {
  for (int process = 0; process < count; ++process) {
    if (fork() == 0) _exit(work(process) ? 0 : 1);
  }
  int failures = 0;
  for (int status = 0; count-- > 0;) failures += wait(&status) < 0 || status != 0 ? 1 : 0;
  return failures;
}

}  // namespace

TEST_CASE("an entry comes back whole, and only to its key and its user", "[cache]") {
  const test::TemporaryDirectory directory;
  const Cache cache(directory.path() / "new/folder", kRoomy);
  const std::string contents("two\nlines\0and more", 18);
  CHECK_FALSE(cache.read("key"));
  REQUIRE_FALSE(cache.write("key", contents));
  CHECK(cache.read("key") == contents);
  CHECK_FALSE(cache.read("other key"));

  CHECK(fs::status(directory.path() / "new").permissions() == fs::perms::owner_all);
  CHECK(fs::status(cache.path_of("key")).permissions() ==
        (fs::perms::owner_read | fs::perms::owner_write));
  fs::permissions(cache.path_of("key"), fs::perms::group_write, fs::perm_options::add);
  CHECK_FALSE(cache.read("key"));
}

TEST_CASE("a damaged entry counts as missing, and can be written again", "[cache]") {
  const test::TemporaryDirectory directory;
  const Cache cache(directory.path(), kRoomy);
  const fs::path file = cache.path_of("key");
  REQUIRE_FALSE(cache.write("key", "contents"));
  const std::string whole = test::read_text(file);
  for (size_t i = 0; i < whole.size(); ++i) {
    std::string flipped = whole;
    flipped[i] ^= 1;
    for (const std::string& damaged : {flipped, whole.substr(0, i), whole + "x"}) {
      directory.write(file.filename(), damaged);
      REQUIRE_FALSE(cache.read("key"));
    }
  }
  REQUIRE_FALSE(cache.write("other key", "other contents"));
  fs::rename(cache.path_of("other key"), file);
  CHECK_FALSE(cache.read("key"));
  REQUIRE_FALSE(cache.write("key", "contents"));
  CHECK(cache.read("key") == "contents");
}

TEST_CASE("a cache that cannot be written says so and keeps what it had", "[cache]") {
  const test::TemporaryDirectory directory;
  CHECK(Cache(directory.write("file", "") / "folder", kRoomy).write("key", "contents"));
  CHECK(Cache({}, kRoomy).write("key", "contents"));

  const Cache cache(directory.path() / "cache", kRoomy);
  REQUIRE_FALSE(cache.write("key", "contents"));
  // A limit on the size of files makes a write stop short, as a full disk does.
  CHECK(failures_in_processes(1, [&](int) {
          const rlimit limit{1000, 1000};
          return setrlimit(RLIMIT_FSIZE, &limit) == 0 && cache.write("key", std::string(5000, 'x'));
        }) == 0);
  CHECK(cache.read("key") == "contents");
  CHECK(files_in(directory.path() / "cache") == 1);
}

TEST_CASE("a full cache drops the entries that were read longest ago", "[cache]") {
  const test::TemporaryDirectory directory;
  const fs::path foreign = directory.write("notes.txt", std::string(9000, 'x'));
  const Cache cache(directory.path(), 3500);
  const std::string contents(1000, 'x');
  for (const auto& [key, age] : {std::pair{"a", 3}, {"b", 2}, {"c", 1}}) {
    REQUIRE_FALSE(cache.write(key, contents));
    fs::last_write_time(cache.path_of(key),
                        fs::file_time_type::clock::now() - std::chrono::hours(age));
  }
  CHECK(cache.read("a"));
  REQUIRE_FALSE(cache.write("d", contents));
  CHECK_FALSE(cache.read("b"));
  for (const char* key : {"a", "c", "d"}) CHECK(cache.read(key));
  CHECK(fs::exists(foreign));
}

TEST_CASE("sixteen processes fill a cache at once", "[cache]") {
  const test::TemporaryDirectory directory;
  const auto contents_of = [](int key) { return std::string(20000 + key, static_cast<char>(key)); };
  // The smaller cache also has the processes remove each other's entries.
  const size_t most_bytes = GENERATE(kRoomy, size_t{100000});
  const Cache cache(directory.path() / "cache", most_bytes);
  const auto write_and_read = [&](int process) {
    for (int turn = 0; turn < 24; ++turn) {
      const int key = (process + turn) % 8;
      std::ignore = cache.write(std::to_string(key), contents_of(key));
      const auto found = cache.read(std::to_string(key));
      if (found ? found != contents_of(key) : most_bytes == kRoomy) return false;
    }
    return true;
  };
  CHECK(failures_in_processes(16, write_and_read) == 0);
  CHECK(files_in(directory.path() / "cache") <= std::min<size_t>(8, most_bytes / 20000));
}

}  // namespace fhegpu::kernels::jit
