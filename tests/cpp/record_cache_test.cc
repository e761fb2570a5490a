#include "storage/cache/record_cache.h"

#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "support.h"

namespace feedline::testing {
namespace {

namespace fs = std::filesystem;
using storage::RecordCache;
using Record = std::vector<std::byte>;

constexpr std::int64_t kPlenty = 1 << 30;

std::uint64_t key_of(int number) { return Random(number).bits(); }

Record record_of(int number, int version = 0) {
  return Record(1 + (number % 200), static_cast<std::byte>(1 + ((number + version) % 255)));
}

void put_all(const RecordCache& cache, int begin, int end, int version = 0) {
  for (int number = begin; number < end; ++number)
    cache.put(key_of(number), record_of(number, version));
}

/// Also checks that none is misread.
int count_found(const RecordCache& cache, int begin, int end, int version = 0) {
  int count = 0;
  for (int number = begin; number < end; ++number) {
    const Record expected = record_of(number, version);
    Record out(expected.size(), std::byte{7});
    const bool found = cache.get(key_of(number), out);
    EXPECT_TRUE(out == (found ? expected : Record(out.size()))) << number;
    count += found ? 1 : 0;
  }
  return count;
}

std::int64_t bytes_in(const TemporaryFolder& folder) {
  std::int64_t total = 0;
  for (const auto& file : fs::directory_iterator(folder.path())) total += file.file_size();
  return total;
}

TEST(RecordCache, KeepsRecordsForOthersAndReplacesThemInPlace) {
  const TemporaryFolder folder;
  const RecordCache cache(folder.path(), "test", kPlenty);
  const RecordCache other(folder.path(), "test", kPlenty);
  EXPECT_EQ(count_found(other, 0, 100), 0);
  put_all(cache, 0, 5000);
  EXPECT_EQ(count_found(other, 0, 6000), 5000);

  const std::int64_t size = bytes_in(folder);
  put_all(other, 0, 5000, 1);
  EXPECT_EQ(count_found(cache, 0, 5000, 1), 5000);
  EXPECT_EQ(bytes_in(folder), size);

  Record longer(record_of(3).size() + 1);
  EXPECT_FALSE(cache.get(key_of(3), longer));
}

TEST(RecordCache, StaysWithinItsLimitAndInTimeMakesRoom) {
  const TemporaryFolder folder;
  const RecordCache cache(folder.path(), "test", 100'000);
  put_all(cache, 0, 2000);
  EXPECT_THAT(bytes_in(folder), ::testing::AllOf(::testing::Gt(99'000), ::testing::Le(100'000)));
  EXPECT_EQ(count_found(cache, 0, 400), 400);
  EXPECT_EQ(count_found(cache, 1900, 2000), 0);

  for (const auto& file : fs::directory_iterator(folder.path()))
    fs::last_write_time(file, file.last_write_time() - std::chrono::days(2));
  put_all(cache, 1900, 2000);
  EXPECT_EQ(count_found(cache, 1900, 2000), 100);

  put_all(RecordCache(folder.path(), "test", 8000), 0, 100);
  EXPECT_LE(bytes_in(folder), 8000);
}

TEST(RecordCache, NoticesDamageAndMendsItself) {
  int lost = 0;
  for_seeds(60, [&](Random& random) {
    const TemporaryFolder folder;
    const RecordCache cache(folder.path(), "test", kPlenty);
    put_all(cache, 0, 100);
    for (const auto& file : fs::directory_iterator(folder.path())) {
      const auto at = random.below(random.chance(0.3) ? 100 : file.file_size());
      const std::vector<std::uint8_t> junk = random_bytes(1 << random.below(9), random);
      std::fstream(file.path(), std::ios::in | std::ios::out | std::ios::binary)
          .seekp(at)
          .write(reinterpret_cast<const char*>(junk.data()), std::ssize(junk));
      if (random.chance(0.3)) fs::resize_file(file, at);
    }
    lost += 100 - count_found(cache, 0, 100);
    put_all(cache, 0, 100);
    put_all(cache, 0, 100);
    EXPECT_EQ(count_found(cache, 0, 100), 100);
  });
  EXPECT_GT(lost, 200);
}

TEST(RecordCache, DoesWithoutFilesThatItCannotHave) {
  const TemporaryFolder folder;
  for (const std::string& path : {std::string(), folder.write("file") + "/below"}) {
    const RecordCache cache(path, "test", kPlenty);
    put_all(cache, 0, 20);
    EXPECT_EQ(count_found(cache, 0, 20), 0);
  }
}

TEST(RecordCache, StartsAfreshWhenItsFilesAreRemoved) {
  const TemporaryFolder folder;
  const RecordCache cache(folder.path(), "test", kPlenty);
  put_all(cache, 0, 100);
  for (const auto& file : fs::directory_iterator(folder.path())) fs::remove(file);
  put_all(cache, 100, 200);
  EXPECT_EQ(count_found(RecordCache(folder.path(), "test", kPlenty), 0, 200), 100);
}

TEST(RecordCache, ThreadsAndForksWriteAtOnce) {
  const TemporaryFolder folder;
  const RecordCache cache(folder.path(), "test", kPlenty);
  put_all(cache, 0, 1000);
  const pid_t child = fork();
  if (child == 0) {
    put_all(cache, 1000, 4000);
    _exit(0);
  }
  {
    const std::jthread first([&] { put_all(cache, 4000, 7000); });
    const std::jthread second([&] { put_all(cache, 7000, 10'000); });
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  // Two that take one link at the same moment lose a record, and what has come to hang from it.
  EXPECT_GT(count_found(cache, 0, 10'000), 9900);
  put_all(cache, 0, 10'000);
  EXPECT_EQ(count_found(cache, 0, 10'000), 10'000);
}

}  // namespace
}  // namespace feedline::testing
