// Storage that misbehaves. Every result is right, or an error that names the file.

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <fstream>
#include <mutex>

#include "storage/cache/record_cache.h"
#include "storage/compression/inflate.h"
#include "storage/local/file_layer.h"
#include "support.h"

namespace feedline::testing {
namespace {

namespace fs = std::filesystem;
using storage::FileLayer;

constexpr int kRows = 400;

/// Row i holds i + `shift`. All such tables have one size, and an index of several blocks.
std::string table(int shift = 0) {
  std::string text;
  for (int row = 0; row < kRows; ++row) text += std::to_string(1000 + row + shift) + ",0\n";
  return text;
}

/// A gzip stream that stores `text` as it is.
std::string gzipped(const std::string& text) {
  const auto number = [](std::size_t value, int bytes) {
    return std::string(reinterpret_cast<const char*>(&value), bytes);
  };
  return number(0x088B1F, 8) + number(0x01'03'00, 3) + number(text.size(), 2) +
         number(~text.size(), 2) + text + number(storage::crc32(text), 4) + number(text.size(), 4);
}

/// Takes up to `steps` batches, each of which must be right, and returns their rows.
int take(Loader& loader, int steps = kRows) {
  int rows = 0;
  for (std::optional<Batch> batch; steps-- > 0 && (batch = loader.next());) {
    const auto indices = batch->index().span<std::int64_t>();
    for (std::size_t row = 0; row < indices.size(); ++row, ++rows)
      EXPECT_EQ((*batch)["data"].span<float>()[2 * row], 1000 + indices[row]);
  }
  return rows;
}

Loader loader_of(const std::string& path, Shuffle shuffle = Shuffle::full) {
  return Loader(readers::csv(path), {.batch_size = 20,
                                     .shuffle = shuffle,
                                     .on_error = OnError::skip,
                                     .num_threads = 2,
                                     .prefetch = 2});
}

int read_epoch(const std::string& path) {
  Loader loader = loader_of(path);
  return take(loader);
}

/// Asks `fault` before each call: it gives an error number, or 0 to let the call through.
class FaultyLayer final : public FileLayer {
 public:
  enum class Call : std::uint8_t { open, create, read, write, rename };

  void inject(std::function<int(Call)> fault, std::size_t most_bytes = SIZE_MAX) {
    const std::scoped_lock lock(mutex_);
    fault_ = std::move(fault);
    most_bytes_ = most_bytes;
  }

  int open(const std::string& path, int flags) override {
    return fails((flags & O_CREAT) != 0 ? Call::create : Call::open) ? -1
                                                                     : FileLayer::open(path, flags);
  }
  ssize_t read(int descriptor, std::span<std::byte> out, std::int64_t offset) override {
    if (fails(Call::read)) return -1;
    return FileLayer::read(descriptor, out.first(std::min<std::size_t>(out.size(), most_bytes_)),
                           offset);
  }
  ssize_t write(int descriptor, std::span<const iovec> parts, std::int64_t offset) override {
    if (fails(Call::write)) return -1;
    std::vector<iovec> shorter(parts.begin(), parts.end());
    for (std::size_t left = most_bytes_; iovec & part : shorter)
      left -= part.iov_len = std::min(part.iov_len, left);
    return FileLayer::write(descriptor, shorter, offset);
  }
  int rename(const std::string& from, const std::string& to) override {
    return fails(Call::rename) ? -1 : FileLayer::rename(from, to);
  }

 private:
  bool fails(Call call) {
    const std::scoped_lock lock(mutex_);
    const int error = fault_ ? fault_(call) : 0;
    errno = error;
    return error != 0;
  }

  std::mutex mutex_;
  std::function<int(Call)> fault_;
  std::atomic<std::size_t> most_bytes_ = SIZE_MAX;
};

using Call = FaultyLayer::Call;

class Faults : public ::testing::Test {
 protected:
  void SetUp() override {
    configure({{"cache", cache.path()}});
    storage::replace_file_layer(&layer);
  }
  void TearDown() override {
    layer.inject(nullptr);
    storage::replace_file_layer(nullptr);
    configure({{"cache", {}}});
  }

  /// It outlives any thread that a loader leaves behind.
  static inline FaultyLayer& layer = *new FaultyLayer;
  TemporaryFolder cache;
  TemporaryFolder folder;
  std::string plain = folder.write("plain.csv", table());
  std::string packed = folder.write("packed.csv", gzipped(table()));
};

TEST_F(Faults, ShortAndInterruptedCallsChangeNothing) {
  layer.inject(
      [calls = 0](Call call) mutable {
        return (call == Call::read || call == Call::write) && ++calls % 3 == 0 ? EINTR : 0;
      },
      101);
  EXPECT_EQ(read_epoch(plain), kRows);
  EXPECT_EQ(read_epoch(packed), kRows);
  EXPECT_EQ(cache_usage().entries, 3);
}

TEST_F(Faults, AFailingCallIsMadeGoodOrNamedAndNeverSkipped) {
  int errors = 0;
  int recoveries = 0;
  for (int nth = 0; nth < 120; ++nth) {
    const std::string& path = nth % 2 == 0 ? plain : packed;
    clear_cache();
    layer.inject([left = nth / 2](Call /*call*/) mutable { return left-- == 0 ? EIO : 0; });
    try {
      Loader loader = loader_of(path);
      EXPECT_EQ(take(loader), kRows);
      EXPECT_THAT(loader.errors(), ::testing::IsEmpty());
      ++recoveries;
    } catch (const IoError& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr(path + ": Input/output error"));
      ++errors;
    }
    layer.inject(nullptr);
    EXPECT_EQ(read_epoch(path), kRows) << "after a failure of call " << nth / 2;
  }
  EXPECT_GT(errors, 10);
  EXPECT_GT(recoveries, 10);
}

TEST_F(Faults, AFullOrReadOnlyCacheIsDoneWithout) {
  for (const auto& [failing, error] :
       {std::pair(Call::create, EROFS), std::pair(Call::write, ENOSPC),
        std::pair(Call::rename, EDQUOT)}) {
    layer.inject([=](Call call) { return call == failing ? error : 0; });
    EXPECT_EQ(read_epoch(packed), kRows);
    EXPECT_TRUE(fs::is_empty(cache.path()));
  }
}

TEST_F(Faults, AKillAtAnyPointOfACacheWriteLeavesNothingInTheWay) {
  // A killed process leaves the folder as it is between two calls, and holds no lock.
  const TemporaryFolder remains;
  int kills = 0;
  layer.inject(
      [&](Call call) {
        if (call != Call::read)
          fs::copy(cache.path(), remains.path() + "/" + std::to_string(kills++));
        return 0;
      },
      1500);
  readers::csv(packed);
  layer.inject(nullptr);

  EXPECT_GT(kills, 15);
  for (const fs::directory_entry& left : fs::directory_iterator(remains.path())) {
    configure({{"cache", left.path().string()}});
    EXPECT_EQ(read_epoch(packed), kRows);
    EXPECT_EQ(cache_usage().entries, 2) << "it has been mended, and nothing half written stays";
  }
}

TEST_F(Faults, ARecordThatIsWrittenInPartIsNeverServed) {
  const auto record = [](std::uint64_t key) {
    return std::vector(40, static_cast<std::byte>(key));
  };
  for (std::size_t most = 1; most < 140; most += 3) {
    clear_cache();
    const storage::RecordCache records(cache.path(), "test", 1 << 20);
    records.put(16, record(16));
    layer.inject(nullptr, most);
    for (const std::uint64_t key : {16, 32, 48}) records.put(key, record(key + 1));
    layer.inject(nullptr);

    std::vector<std::byte> found(40);
    for (const std::uint64_t key : {16, 32, 48}) {
      if (records.get(key, found)) {
        EXPECT_THAT(found, ::testing::AnyOf(record(key), record(key + 1)));
      }
      records.put(key, record(key + 2));
      EXPECT_TRUE(records.get(key, found) && found == record(key + 2)) << most;
    }
  }
}

TEST_F(Faults, AFileThatChangesMidEpochIsNeverAMixture) {
  const std::vector<std::function<void()>> changes = {
      [&] { fs::resize_file(plain, 100); },
      [&] { std::fstream(plain, std::ios::in | std::ios::out) << table(1); },
      [&] { fs::rename(folder.write("other", table(1)), plain); },
      [&] { fs::remove(plain); },
  };
  for (std::size_t nth = 0; nth < 2 * changes.size(); ++nth) {
    SCOPED_TRACE(nth);
    // Older kernels keep a file's time in steps of several milliseconds.
    fs::last_write_time(folder.write("plain.csv", table()),
                        fs::file_time_type::clock::now() - std::chrono::hours(1));
    Loader loader = loader_of(plain, nth % 2 == 0 ? Shuffle::full : Shuffle::none);
    const int before = take(loader, 3);
    changes[nth / 2]();
    try {
      EXPECT_EQ(before + take(loader), kRows);
    } catch (const IoError& error) {
      EXPECT_THAT(error.what(), ::testing::StartsWith(plain));
    }
    EXPECT_THAT(loader.errors(), ::testing::IsEmpty());
  }
}

TEST_F(Faults, ASampleThatVanishesMidEpochIsNamed) {
  for (int i = 10; i < 99; ++i) folder.write("a/" + std::to_string(i) + ".jpg");
  Loader loader(open(folder.path() + "/a"), {.on_error = OnError::skip, .prefetch = 2});
  loader.next();
  fs::remove(folder.path() + "/a/90.jpg");
  EXPECT_THAT(
      [&] {
        while (loader.next()) {
        }
      },
      ThrowsWith<NotFoundError>("a/90.jpg"));
  EXPECT_EQ(loader.step(), 80);
}

}  // namespace
}  // namespace feedline::testing
