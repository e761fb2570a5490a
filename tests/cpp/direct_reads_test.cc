#include "storage/local/direct_reads.h"

#include <fcntl.h>

#include <atomic>

#include "core/buffer_pool.h"
#include "core/bytes.h"
#include "storage/local/file.h"
#include "storage/local/file_layer.h"
#include "storage/prefetch/early_reads.h"
#include "support.h"

namespace feedline::testing {
namespace {

using storage::LocalFile;

/// Counts the bytes that are read through the page cache.
class Counter final : public storage::FileLayer {
 public:
  ssize_t read(int descriptor, std::span<std::byte> out, std::int64_t offset) override {
    if ((fcntl(descriptor, F_GETFL) & O_DIRECT) == 0) bytes += std::ssize(out);
    return FileLayer::read(descriptor, out, offset);
  }

  std::atomic<std::int64_t> bytes = 0;
};

class DirectReads : public ::testing::Test {
 protected:
  void SetUp() override {
    const std::string path = write_cold("probe", 1 << 20);
    ReadPlan plan;
    plan.add_file(*make_file_system(), path);
    if (!storage::has_cold_reads(plan) || !storage::DirectReads(*pool).read(LocalFile(path), 0, 1))
      GTEST_SKIP() << "the temporary folder is not on a disk";
    storage::replace_file_layer(&counter);
  }
  void TearDown() override {
    storage::replace_file_layer(nullptr);
    configure({{"direct_read_bytes", {}}});
  }

  /// A stretch of `noise`, which is then not in the page cache.
  std::string write_cold(const std::string& name, std::int64_t size, std::int64_t offset = 0) {
    std::string path = folder.write(name, as_text(noise_at(offset, size)));
    const LocalFile file(path);
    fdatasync(file.descriptor());
    posix_fadvise(file.descriptor(), 0, 0, POSIX_FADV_DONTNEED);
    return path;
  }

  std::span<const std::byte> noise_at(std::int64_t offset, std::int64_t size) const {
    return std::as_bytes(std::span(noise)).subspan(offset, size);
  }

  /// It outlives any thread that a loader leaves behind.
  static inline Counter& counter = *new Counter;
  TemporaryFolder folder;
  std::shared_ptr<BufferPool> pool = std::make_shared<BufferPool>(0);
  Random seeded{1};
  std::vector<std::uint8_t> noise = random_bytes(2'500'001, seeded);
};

TEST_F(DirectReads, ServeWhatTheyHoldAndLeaveTheRestToTheFile) {
  const LocalFile file(write_cold("a", std::ssize(noise)));
  const auto expect_right = [&](std::int64_t offset, std::int64_t size) {
    std::vector<std::byte> found(size);
    file.read(offset, found);
    EXPECT_EQ(as_text(found), as_text(noise_at(offset, size)));
  };
  for_seeds(20, [&](Random& random) {
    const std::int64_t offset = random.below(file.size());
    const std::int64_t size =
        random.chance(0.3) ? file.size() - offset : 1 + random.below(file.size() - offset);
    storage::DirectReads reads(*pool);
    EXPECT_TRUE(reads.read(file, offset, size));
    counter.bytes = 0;
    expect_right(offset, size);
    EXPECT_EQ(counter.bytes, 0);
    expect_right(offset / 2, file.size() - (offset / 2));
    expect_right(offset + (size / 2), file.size() - offset - (size / 2));
  });
}

TEST_F(DirectReads, NeverServeAnEarlierVersion) {
  const std::string path = write_cold("a", 5000);
  std::filesystem::last_write_time(path, {});
  storage::DirectReads reads(*pool);
  ASSERT_TRUE(reads.read(LocalFile(path), 0, 5000));
  EXPECT_EQ(LocalFile(write_cold("a", 5000, 1)).contents(), as_text(noise_at(1, 5000)));
}

TEST_F(DirectReads, AreForALoaderOnlyIfItsDatasetIsLarge) {
  constexpr std::int64_t kFiles = 60;
  constexpr std::int64_t kBytes = 40'000;
  for (const std::int64_t bound : {kFiles * kBytes / 2, kFiles * kBytes * 2}) {
    for (int i = 0; i < kFiles; ++i) write_cold("a/" + std::to_string(10 + i) + ".jpg", kBytes, i);
    configure({{"direct_read_bytes", bound}});
    Loader loader(readers::file(folder.path() + "/a"), {.shuffle = Shuffle::full});
    counter.bytes = 0;
    for (const Batch& batch : loader) {
      EXPECT_EQ(as_text(batch["image"].bytes()),
                as_text(noise_at(batch.index().item<std::int64_t>(), kBytes)));
    }
    EXPECT_EQ(counter.bytes < kFiles * kBytes / 2, bound < kFiles * kBytes);
  }
}

}  // namespace
}  // namespace feedline::testing
