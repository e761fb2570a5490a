#include "ops/image/op.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace feedline {
namespace {

constexpr int kLongestArgument = 1 << 24;
constexpr std::int64_t kLongestExtent = 1 << 30;

}  // namespace

void ImageOp::apply(const Tensor& input, Random random, Slot& output) const {
  this->output({input.dtype(), input.shape()});
  ImagePlan plan(input);
  edit(plan, random);
  plan.write(output);
}

void check_probability(double p) {
  require(p >= 0 && p <= 1, "p must be between 0 and 1, got {}", p);
}

void check_size(std::string_view name, image::Size size) {
  require(std::min(size.height, size.width) > 0 &&
              std::max(size.height, size.width) <= kLongestArgument,
          "{} must be between 1 and {}, got {}", name, kLongestArgument, show(size));
}

void check_range(std::string_view name, image::Range range, double lowest, double highest) {
  require(lowest <= range.low && range.low <= range.high && range.high <= highest &&
              std::isfinite(range.high),
          "{} must be (low, high) between {:g} and {:g}, got {}", name, lowest, highest,
          show(range));
}

void check_fill(const image::Fill& fill) {
  require(!fill.empty(), "fill needs at least one value");
}

int checked_extent(std::int64_t extent) {
  if (extent <= 0 || extent > kLongestExtent)
    fail<DataError>("a side would be {} pixels long", extent);
  return static_cast<int>(extent);
}

std::string show(image::Size size) { return fmt::format("({}, {})", size.height, size.width); }

std::string show(image::Range range) { return fmt::format("({}, {})", range.low, range.high); }

std::string show(const image::Padding& padding) {
  return fmt::format("({}, {}, {}, {})", padding.left, padding.top, padding.right, padding.bottom);
}

std::string show(const std::vector<double>& values) {
  return values.size() == 1 ? fmt::format("{}", values[0])
                            : fmt::format("({})", fmt::join(values, ", "));
}

std::string show(const media::Filter& filter) {
  static constexpr std::array kNames = {"nearest", "bilinear", "bicubic"};
  return fmt::format("interpolation='{}'{}", kNames[static_cast<std::size_t>(filter.interpolation)],
                     filter.antialias ? "" : ", antialias=False");
}

std::string_view show(image::PaddingMode mode) {
  static constexpr std::array kNames = {"'constant'", "'edge'", "'reflect'", "'symmetric'"};
  return kNames[static_cast<std::size_t>(mode)];
}

}  // namespace feedline
