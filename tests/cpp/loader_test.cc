#include <atomic>
#include <future>
#include <thread>

#include "support.h"

namespace feedline::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

/// Images of many sizes, as PPM files; every seventh is damaged.
Dataset images(std::int64_t size) {
  return readers::function(size, [](std::int64_t index) {
    Random random(index);
    const int height = between(1, 60, random);
    const int width = between(1, 60, random);
    const std::string header =
        "P6 " + std::to_string(width) + " " + std::to_string(height) + " 255 ";
    std::vector<std::uint8_t> file =
        random_bytes(header.size() + (3UL * height * width) - (index % 7 == 3 ? 1 : 0), random);
    std::ranges::copy(header, file.begin());
    return Sample{{"image", Tensor::vector(file)}};
  });
}

/// Its samples past the first `free` wait for `gate`.
Dataset gated(const std::shared_future<void>& gate, std::int64_t free) {
  return readers::function(1000, [gate, free](std::int64_t index) {
    if (index >= free) gate.wait();
    return Sample{{"value", Tensor::scalar(index)}};
  });
}

TEST(Loader, GivesTheSameBytesAtAnyThreadCount) {
  using namespace image;
  const Dataset dataset =
      images(90)
          .map("image", {decode(), random_resize({8, 20}), random_flip()}, {.to = "padded"})
          .map("image", {decode(), random_resized_crop({.size = 24}), rand_augment(),
                         random_apply({color_jitter({.contrast = {0.5, 2}, .hue = {-0.2, 0.2}}),
                                       gaussian_blur({5})}),
                         pad({.padding = {1, 2, 3, 4}, .padding_mode = PaddingMode::reflect}),
                         random_crop({.size = 20}), normalize(), random_erasing({.value = {}})});
  const auto two_epochs = [&](int threads) {
    Loader loader(dataset, {.batch_size = 16,
                            .shuffle = Shuffle::full,
                            .on_error = OnError::skip,
                            .pad = {{"padded", 9}},
                            .with_index = true,
                            .num_threads = threads,
                            .warn = [](const auto&) {}});
    std::vector<Named<Column>> batches;
    for (int epoch = 0; epoch < 2; ++epoch) {
      for (const Batch& batch : loader) batches.push_back(batch.columns());
    }
    EXPECT_EQ(loader.errors().size(), 13);
    return batches;
  };
  const auto expected = two_epochs(1);
  ASSERT_EQ(expected.size(), 12);
  EXPECT_FALSE(expected[0] == expected[6]);
  EXPECT_TRUE(two_epochs(2) == expected);
  EXPECT_TRUE(two_epochs(8) == expected);
}

TEST(Loader, RaisesTheFirstErrorAtItsBatchAndStaysThere) {
  Loader loader(images(40).map("image", {image::decode()}).take({0, 1, 2, 4, 5, 10, 3, 17}),
                {.batch_size = 4, .num_threads = 4});
  EXPECT_TRUE(loader.next());
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT([&] { loader.next(); },
                ThrowsWith<DataError>("sample 10: PNM: the file is cut short"));
  }
  EXPECT_EQ(loader.step(), 1);
}

TEST(Loader, TimesOutWithoutLosingTheBatch) {
  std::promise<void> gate;
  Loader loader(gated(gate.get_future(), 100), {.batch_size = 101});
  EXPECT_FALSE(loader.next(5ms));
  EXPECT_TRUE(loader.timed_out());
  gate.set_value();
  const std::optional<Batch> batch = loader.next(1h);
  EXPECT_TRUE(batch && batch->index().span<std::int64_t>()[100] == 100);
  EXPECT_FALSE(loader.timed_out());
}

TEST(Loader, SaysWhereItStandsWhileItsConsumerWaits) {
  std::promise<void> gate;
  Loader loader(gated(gate.get_future(), 100), {.batch_size = 50});
  loader.set_epoch(3, 2);
  EXPECT_FALSE(loader.next(0s));
  std::jthread asker([&] {
    EXPECT_EQ(loader.step(), 2);
    EXPECT_EQ(loader.size(), 20);
    gate.set_value();
  });
  loader.wait(1h);
  asker.join();
  const std::optional<Batch> batch = loader.next(1h);
  EXPECT_TRUE(batch && batch->index().span<std::int64_t>()[0] == 100);
}

TEST(Loader, StopsFromAnotherThread) {
  std::promise<void> gate;
  Loader loader(gated(gate.get_future(), 100), {.batch_size = 101});
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(10ms);
    loader.stats();
    loader.stop();
  });
  EXPECT_FALSE(loader.next());
  EXPECT_FALSE(loader.timed_out());
  gate.set_value();
}

TEST(Loader, ReadsAheadOnlySoFar) {
  const auto reads = std::make_shared<std::atomic<int>>();
  const Dataset dataset = counting(10'000).map([reads](Sample sample) {
    ++*reads;
    return sample;
  });
  *reads = 0;
  Loader loader(dataset, {.batch_size = 10, .prefetch = 3});
  loader.next();
  loader.next();
  while (*reads < 50) std::this_thread::yield();
  std::this_thread::sleep_for(30ms);
  EXPECT_EQ(*reads, 50);
}

TEST(Loader, CanBeAbandonedAtAnyPoint) {
  for_seeds(60, [](Random& random) {
    Loader loader(counting(50),
                  {.batch_size = 3, .repeat = true, .num_threads = between(1, 6, random)});
    std::optional<Batch> kept;
    const std::int64_t steps = random.below(17);
    for (std::int64_t step = 0; step < steps; ++step) kept = loader.next();
    if (random.chance(0.5)) loader.close(1s);
    loader = Loader(counting(1));
    EXPECT_TRUE(!kept || (*kept)["value"].span<std::int64_t>()[0] == 3 * (steps - 1));
  });
}

/// A format of squares, and an op that halves, as a user would add them.
class Squares final : public Reader {
 public:
  explicit Squares(std::int64_t size) : size_(size) {}
  std::int64_t size() const override { return size_; }
  const Schema& schema() const override { return schema_; }
  void read(std::int64_t index, const Context& /*context*/, Row row) const override {
    if (row[0] != nullptr) row[0]->set_scalar(index * index);
  }

 private:
  std::int64_t size_;
  Schema schema_ = {{"square", {DType::int64}}};
};

class Halve final : public Op {
 public:
  std::string describe() const override { return "halve()"; }
  Feature output(const Feature& /*input*/) const override { return {DType::float64}; }
  void apply(const Tensor& input, Random /*random*/, Slot& output) const override {
    output.set_scalar(input.to(DType::float64).item<double>() / 2);
  }
};

TEST(Extending, AFormatAndAnOpGetEverythingElse) {
  register_format({.name = "squares",
                   .summary = "",
                   .options = {{"count", OptionType::integer, 3, ""}},
                   .detect = [](const Probe& probe) { return probe.head == "SQUARES"; },
                   .open =
                       [](const auto&, const Options& options) {
                         return std::make_shared<Squares>(options["count"].integer());
                       }});
  const TemporaryFolder folder;
  const Dataset squares = open(folder.write("any-name", "SQUARES"), {{"count", "4"}});
  const Dataset dataset = concat({squares.slice(3, -1, -1), squares.shard(1, 2)})
                              .map("square", {std::make_shared<Halve>()})
                              .cache();
  Loader loader(dataset, {.batch_size = 8});
  EXPECT_THAT((*loader.begin())["square"].span<double>(), ElementsAre(4.5, 2, 0.5, 0, 2, 4.5));
}

TEST(Views, ReadInParallelFromFiles) {
  const TemporaryFolder folder;
  const TemporaryFolder cache;
  configure({{"cache", cache.path()}});
  for (int i = 0; i < 60; ++i)
    folder.write("class" + std::to_string(i % 6) + "/" + std::to_string(i) + ".jpg",
                 std::string(i, 'x'));
  const Dataset files = open(folder.path());
  const Dataset twins =
      zip({files, files.slice(59, -1, -1).select({"image"}).rename({{"image", "twin"}})},
          Match::stem)
          .cache(Cache::disk);
  EXPECT_TRUE(twins.column("twin") == files.column("image"));
  const std::vector<Dataset> parts = twins.split({0.8, 0.2}, {.stratify = "label"});
  EXPECT_THAT(std::get<Tensor>(parts[1].column("label")).span<std::int64_t>(),
              ElementsAre(0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5));
  EXPECT_EQ(mix(parts, {1, 1})[59]["twin"], mix(parts, {1, 1})[59]["image"]);
  configure({{"cache", {}}});
}

}  // namespace
}  // namespace feedline::testing
