// Steps, pending values and geometric ops, as code from outside writes them.

#include <atomic>
#include <set>

#include "support.h"

namespace feedline::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

const Feature kNumber{DType::int64};

std::int64_t number_in(const Slot* slot) { return slot->view().item<std::int64_t>(); }

Dataset pairs() {
  return readers::function(5, [](std::int64_t i) {
    return Sample{{"a", Tensor::scalar(10 * i + 3)}, {"b", Tensor::scalar(i + 2)}};
  });
}

class Divide final : public Step {
 public:
  Divide() : Step({{"a", kNumber}, {"b", kNumber}}, {{"a", kNumber}, {"rest", kNumber}}) {}

  std::string describe() const override { return "divide"; }
  void run(Row in, Row out, Random /*random*/, const Call& /*call*/) const override {
    ++runs;
    if (out[0] != nullptr) out[0]->set_scalar(number_in(in[0]) / number_in(in[1]));
    if (out[1] != nullptr) out[1]->set_scalar(number_in(in[0]) % number_in(in[1]));
  }

  mutable std::atomic<int> runs = 0;
};

class DrawInto final : public Step {
 public:
  explicit DrawInto(const std::string& field) : Step({}, {{field, kNumber}}) {}

  std::string describe() const override { return "draw"; }
  bool is_random() const override { return true; }
  void run(Row /*in*/, Row out, Random random, const Call& /*call*/) const override {
    out[0]->set_scalar(random.below(INT64_MAX));
  }
};

TEST(Step, RefusesAMissingValue) {
  const auto get = [](std::int64_t /*index*/) { return Sample{{"a", Tensor::none()}}; };
  const Dataset missing = readers::function(1, get, {{"a", Feature::bytes()}});
  for (const OpPtr& op : {array::cast(DType::int8), array::random_flip({{0}}), image::decode()}) {
    EXPECT_THAT([&] { missing.map("a", {op})[0]; },
                ::testing::ThrowsMessage<DataError>(HasSubstr("field 'a': its value is None")));
  }
}

TEST(Step, ReadsAndWritesSeveralFields) {
  const Dataset divided = pairs().map(std::make_shared<Divide>());
  EXPECT_THAT(divided.schema().names(), ElementsAre("a", "b", "rest"));
  const Sample sample = divided[3];
  EXPECT_EQ(sample["a"].item<std::int64_t>(), 33 / 5);
  EXPECT_EQ(sample["b"].item<std::int64_t>(), 5);
  EXPECT_EQ(divided.select({"rest"})[3]["rest"].item<std::int64_t>(), 33 % 5);
  EXPECT_THAT(divided.explain(), HasSubstr("a, b -> a, rest: divide"));
}

TEST(Step, DoesNotRunUnlessAnOutputIsWanted) {
  const auto divide = std::make_shared<Divide>();
  const Dataset rest = pairs().map(divide).select({"b"});
  rest.column("b");
  EXPECT_EQ(divide->runs, 0);
  EXPECT_THAT(rest.explain(), Not(HasSubstr("divide")));
}

TEST(Step, IsRefusedIfItsInputsDoNotFit) {
  const auto divide = std::make_shared<Divide>();
  EXPECT_THAT([&] { pairs().select({"a"}).map(divide); }, ThrowsWith<OptionError>("'b'"));
  EXPECT_THAT([&] { pairs().map("b", {array::cast(DType::float32)}).map(divide); },
              ThrowsWith<OptionError>("divide: it takes 'b' as int64 ()"));
}

TEST(Step, DrawsApartFromEveryOtherStepAndSample) {
  const auto into_a = std::make_shared<DrawInto>("a");
  const Dataset once = pairs().map(into_a).map(std::make_shared<DrawInto>("b"));
  std::set<std::int64_t> draws;
  for (const Tensor& value : {once[0]["a"], once[0]["b"], once[1]["a"], once.sample(0, 0, 1)["a"],
                              once.map(into_a)[0]["a"]})
    draws.insert(value.item<std::int64_t>());
  EXPECT_EQ(draws.size(), 5);
  EXPECT_EQ(once[0]["a"], once.select({"a"})[0]["a"]);
  EXPECT_THAT([&] { once.cache(); }, ThrowsWith<OptionError>("random"));
}

/// A sum that is computed only once, however many steps add to it.
struct PendingSum final : Pending {
  void write(Slot& slot) override { slot.set_scalar((100 * sum) + terms); }

  std::int64_t sum = 0;
  std::int64_t terms = 0;
};

class AddOne final : public Step {
 public:
  AddOne() : Step({{"value", kNumber}}, {{"value", kNumber}}) {}

  std::string describe() const override { return "add_one"; }
  Fusion fusion() const override { return {&typeid(PendingSum), &typeid(PendingSum)}; }
  void run(Row in, Row out, Random /*random*/, const Call& /*call*/) const override {
    auto pending = in[0]->take_pending<PendingSum>();
    if (!pending) {
      pending = std::make_shared<PendingSum>();
      pending->sum = number_in(in[0]);
    }
    ++pending->sum;
    ++pending->terms;
    out[0]->defer(std::move(pending));
  }
};

TEST(Pending, PassesThroughViewsButNotThroughACache) {
  const auto add = std::make_shared<AddOne>();
  const Dataset once = counting(4).map(add);
  const Dataset fused = concat({once, once}).take({6}).map(add);
  EXPECT_EQ(fused[0]["value"].item<std::int64_t>(), 402);
  EXPECT_THAT(fused.explain(), HasSubstr("add_one  [fused 1]"));
  EXPECT_EQ(once.cache().map(add)[2]["value"].item<std::int64_t>(), 30201);
}

TEST(Pending, IsComputedWhenViewed) {
  const Schema::Entry field{"value", kNumber};
  Slot slot(field);
  slot.accept_pending(&typeid(PendingSum));
  const auto pending = std::make_shared<PendingSum>();
  slot.defer(pending);
  pending->sum = 7;
  EXPECT_EQ(number_in(&slot), 700);
  EXPECT_EQ(slot.take_pending(), nullptr);
}

class MirroredCorner final : public image::GeometricOp {
 public:
  explicit MirroredCorner(int side, Motion motion = {.moves = true, .crops = true, .mirrors = true})
      : side_(side), motion_(motion) {}

  std::string describe() const override { return "mirrored_corner"; }
  Motion motion(const Feature& /*input*/) const override { return motion_; }
  void edit(image::Editor& image, Random /*random*/) const override {
    image.crop(0, 0, {side_, side_});
    image.flip_horizontally();
  }

 private:
  int side_;
  Motion motion_;
};

/// An image of 8 by 8 whose pixels count its columns, with two boxes.
Dataset annotated_columns() {
  std::vector<std::uint8_t> pixels(64);
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = i % 8;
  const Tensor boxes = Tensor::vector<float>({0, 1, 3, 2, 6, 6, 8, 8}).reshaped({2, 4});
  Sample sample = {{"image", Tensor::vector(pixels).reshaped({8, 8, 1})}, {"boxes", boxes}};
  const Feature declared{.dtype = DType::float32,
                         .shape = {kVariable, 4},
                         .box_format = BoxFormat::xyxy,
                         .image = "image"};
  return readers::function(1, [=](std::int64_t) { return sample; }, {{"boxes", declared}});
}

TEST(GeometricOp, MovesBoxesAndIsFused) {
  const Dataset moved = annotated_columns().map(
      "image",
      {std::make_shared<MirroredCorner>(4), image::random_flip({.p = 1, .vertical = true})});
  const Sample sample = moved[0];
  EXPECT_THAT(sample["image"].row(0).span<std::uint8_t>(), ElementsAre(3, 2, 1, 0));
  EXPECT_THAT(sample["boxes"].span<float>(), ElementsAre(1, 2, 4, 3));
  EXPECT_THAT(moved.explain(), HasSubstr("mirrored_corner  [fused 1]"));
}

TEST(GeometricOp, MustStayWithinTheImageAndItsMotion) {
  const auto read = [](const OpPtr& op) {
    return [op] { annotated_columns().map("image", {op})[0]; };
  };
  EXPECT_THAT(read(std::make_shared<MirroredCorner>(9)),
              ThrowsWith<DataError>("does not lie within"));
  EXPECT_THAT(read(std::make_shared<MirroredCorner>(4, Motion{.moves = true, .crops = true})),
              ThrowsWith<OptionError>("mirrored_corner: the op flips"));
}

TEST(Step, MustNameTheAnnotationsOfAnImageThatItWrites) {
  EXPECT_THAT([] { annotated_columns().map(std::make_shared<DrawInto>("image")); },
              ThrowsWith<OptionError>("on which 'boxes' lies"));
}

TEST(Op, CanBeAppliedOutsideAMap) {
  const Tensor pixels = annotated_columns()[0]["image"];
  const Schema::Entry field{"out", {DType::uint8, {kVariable, kVariable, 1}}};
  Slot slot(field);
  random_apply({std::make_shared<MirroredCorner>(2)}, 1)->apply(pixels, Random(0), slot);
  EXPECT_THAT(slot.view().span<std::uint8_t>(), ElementsAre(1, 0, 1, 0));
}

}  // namespace
}  // namespace feedline::testing
