// Real containers on many threads, whole and damaged. The sanitizers do most of the checking.

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>

#include "loader/schedule/reads.h"
#include "storage/local/file.h"
#include "storage/local/file_layer.h"
#include "storage/prefetch/gatherer.h"
#include "storage/resident_copy.h"
#include "support.h"

namespace feedline::testing {
namespace {

struct Container {
  const char* format;
  const char* path;
  Options options{};
};

std::vector<Container> containers() {
  return {
      {"tfrecord", "tfrecord/datumaro/tf_detection_api_dataset/train.tfrecord"},
      {"tfrecord", "tfrecord/tfx/penguin/data/Split-eval/data_tfrecord-00000-of-00001.gz"},
      {"webdataset", "webdataset/webdataset/compressed.tar"},
      {"webdataset", "webdataset/webdataset/sample.tgz"},
      {"lmdb", "lmdb/mmocr/imgs.lmdb/data.mdb"},
      {"numpy", "npy/npyz/compressed.npz"},
      {"numpy", "npy/npyz/uncompressed.npz"},
      {"numpy", "npy/npyz/f-order.npy", {{"rows", true}, {"roi_start", Value::List{1, 1}}}},
      {"numpy", "npy/ndarray_npy/example_c64_big_endian_standard.npy"},
      {"idx", "fixed/mnist/t10k-labels-idx1-ubyte.gz"},
      {"csv", "csv/tfx/csv_empty/data.csv", {{"columns", Value::List{"A", "B"}}, {"label", -1}}},
      {"libsvm", "libsvm/tfio/sample", {{"sparse", true}}}};
}

class Containers : public ::testing::Test {
 protected:
  void SetUp() override {
    if (test_data().empty()) GTEST_SKIP() << "FEEDLINE_TEST_DATA is absent";
    configure({{"cache", cache.path()}, {"max_sample_bytes", "16MiB"}});
  }
  void TearDown() override { configure({{"cache", {}}, {"max_sample_bytes", {}}}); }

  TemporaryFolder cache;
  TemporaryFolder folder;
};

TEST_F(Containers, GiveTheSameSamplesToManyThreadsThroughFewDescriptors) {
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit few{80, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  for (const Container& container : containers()) {
    SCOPED_TRACE(container.path);
    const std::string contents = storage::LocalFile(test_data() / container.path).contents();
    std::vector<std::string> copies(12);
    for (std::size_t i = 0; i < copies.size(); ++i)
      copies[i] = folder.write(container.path + std::to_string(i), contents);
    const Dataset one = open_as(container.format, copies[0], container.options);
    Loader loader(open_as(container.format, copies, container.options),
                  {.shuffle = Shuffle::full, .num_threads = 6});
    for (std::int64_t step = 0; step < std::min<std::int64_t>(loader.size(), 200); ++step) {
      const Batch batch = *loader.next();  // NOLINT(bugprone-unchecked-optional-access)
      for (const auto& [name, value] : one[batch.index().item<std::int64_t>() % one.size()])
        EXPECT_TRUE(batch[name] == value);
    }
  }
  setrlimit(RLIMIT_NOFILE, &usual);
}

/// Counts the reads that take a system call of their own.
class ReadCounter final : public storage::FileLayer {
 public:
  ssize_t read(int descriptor, std::span<std::byte> out, std::int64_t offset) override {
    ++reads;
    return FileLayer::read(descriptor, out, offset);
  }

  std::atomic<int> reads = 0;
};

Sample read_with(const Dataset& dataset, std::int64_t index, const Context& context) {
  std::deque<Slot> slots;
  std::vector<Slot*> row;
  for (const Schema::Entry& field : dataset.schema()) row.push_back(&slots.emplace_back(field));
  dataset.reader()->read(index, context, row);
  Sample sample;
  for (std::size_t field = 0; field < row.size(); ++field)
    sample.append(dataset.schema().at(field).name, row[field]->take());
  return sample;
}

/// Two copies of a container with small records, whose first records are thus two reads.
std::vector<Dataset> small_records(const TemporaryFolder& folder) {
  const auto twice = [&](const char* format, const std::string& contents, const Options& options) {
    return open_as(format,
                   {folder.write(format + std::string("1"), contents),
                    folder.write(format + std::string("2"), contents)},
                   options);
  };
  const auto real = [](const char* path) {
    return storage::LocalFile(test_data() / path).contents();
  };
  using namespace std::string_literals;
  return {twice("csv", "1,2\n3,4\n", {}),
          twice("libsvm", "1 1:2\n", {}),
          twice("fixed_length", "abcdef", {{"record_bytes", 3}}),
          twice("mxnet", "\x0A\x23\xD7\xCE\x04\0\0\0abcd"s, {{"raw", true}}),
          twice("tfrecord", real("tfrecord/datumaro/tf_detection_api_dataset/train.tfrecord"), {}),
          twice("webdataset", real("webdataset/webdataset/compressed.tar"), {})};
}

// Without io_uring, each read of a large dataset falls back on a system call of its own.
TEST_F(Containers, GiveTheSameBytesWhetherTheyAreGatheredOrNot) {
  const bool can_gather = platform::ReadQueue::open(1) != nullptr;
  static ReadCounter& counter = *new ReadCounter;
  for (const Dataset& dataset : small_records(folder)) {
    SCOPED_TRACE(dataset.source(0));
    std::array<Draw, 2> draws{};
    draws[1].index = dataset.size() / 2;
    ReadPlan plan;
    plan_reads(*dataset.reader(), draws, plan);
    storage::Gatherer gatherer;
    const auto reads_with = [&](const storage::Gatherer* used) {
      const std::array expected = {dataset[draws[0].index], dataset[draws[1].index]};
      counter.reads = 0;
      storage::replace_file_layer(&counter);
      for (std::size_t i = 0; i < draws.size(); ++i) {
        for (const auto& [name, value] : read_with(dataset, draws[i].index, {.gatherer = used}))
          EXPECT_TRUE(value == expected[i][name]);
      }
      storage::replace_file_layer(nullptr);
      return counter.reads.load();
    };
    gatherer.gather(plan, 1e-12);
    EXPECT_EQ(reads_with(&gatherer) == 0, can_gather);
    gatherer.gather(plan, 1);
    EXPECT_EQ(reads_with(&gatherer), 0);
    EXPECT_GT(reads_with(nullptr), 0);
    gatherer.gather({}, 1);
    EXPECT_GT(reads_with(&gatherer), 0);
  }
}

TEST_F(Containers, NoticeThatAFileShrankAfterItWasCopied) {
  const std::string path = folder.write("records", std::string(800'000, 'a'));
  const Dataset dataset = open(path, {{"record_bytes", 8}});
  std::array<Draw, 2> draws{};
  draws[1].index = dataset.size() - 1;
  ReadPlan plan;
  plan_reads(*dataset.reader(), draws, plan);
  storage::Gatherer gatherer;
  gatherer.gather(plan, 1);
  std::filesystem::resize_file(path, 16);
  gatherer.gather(plan, 1);
  EXPECT_THAT([&] { read_with(dataset, 0, {.gatherer = &gatherer}); },
              ThrowsWith<IoError>("has changed"));
}

TEST(ResidentCopy, KeepsToItsBudget) {
  constexpr std::int64_t kMost = (storage::ResidentCopy::kBudgetBytes / 2) + 1;
  storage::ResidentCopy second;
  {
    storage::ResidentCopy first;
    EXPECT_TRUE(first.reserve(kMost));
    EXPECT_FALSE(second.reserve(kMost));
  }
  EXPECT_TRUE(second.reserve(kMost));
}

TEST_F(Containers, GiveSamplesOrErrorsThatNameThemWhenDamaged) {
  configure({{"cache", "/dev/null/nowhere"}});
  int errors = 0;
  for (const Container& container : containers()) {
    const std::string contents = storage::LocalFile(test_data() / container.path).contents();
    for_seeds(40, [&](Random& random) {
      std::string damaged = contents.substr(
          0, random.chance(0.3) ? random.below(std::ssize(contents)) + 1 : contents.size());
      damaged[random.below(std::min(std::ssize(damaged), random.chance(0.5) ? 160 : INT64_MAX))] =
          static_cast<char>(random.bits());
      try {
        const Dataset dataset =
            open_as(container.format, folder.write("damaged", damaged), container.options);
        for (std::int64_t index = dataset.size();
             index > std::max<std::int64_t>(0, dataset.size() - 30);)
          dataset[--index];
      } catch (const DataError& error) {
        EXPECT_THAT(error.what(), ::testing::HasSubstr("/damaged: ")) << container.path;
        ++errors;
      } catch (const OptionError& error) {
        EXPECT_THAT(error.what(), ::testing::HasSubstr("column")) << container.path;
      }
    });
  }
  EXPECT_GT(errors, 200);
}

}  // namespace
}  // namespace feedline::testing
