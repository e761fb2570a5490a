#include "formats/coco/mask.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/error.h"

namespace feedline::coco {
namespace {

// Outlines are walked on a grid that is this much finer than the pixels.
constexpr int kFineness = 5;
// The walk takes a step for each point of that grid, also outside the image.
constexpr double kFarthestOutside = 1 << 16;
constexpr int kLongestCountBits = 55;

struct Point {
  std::int64_t x;
  std::int64_t y;
};

/// Follows an outline, and notes each pixel at which inside and outside change places.
class Outline {
 public:
  explicit Outline(image::Size size) : size_(size) {}

  void walk(Point from, Point to) {
    const bool is_steep = std::abs(to.x - from.x) < std::abs(to.y - from.y);
    const auto oriented = [&](Point point) { return is_steep ? Point{point.y, point.x} : point; };
    Point low = oriented(from);
    Point high = oriented(to);
    const bool backwards = low.x > high.x;
    if (backwards) std::swap(low, high);
    const std::int64_t steps = high.x - low.x;
    if (steps == 0) return visit(from);
    const double slope = static_cast<double>(high.y - low.y) / static_cast<double>(steps);
    for (std::int64_t step = 0; step <= steps; ++step) {
      const std::int64_t along = backwards ? steps - step : step;
      const double across = static_cast<double>(low.y) + (slope * static_cast<double>(along)) + 0.5;
      visit(oriented({low.x + along, static_cast<std::int64_t>(across)}));
    }
  }

  void append_runs(std::vector<Run>& runs) {
    std::ranges::sort(switches_);
    switches_.push_back(std::int64_t{size_.height} * size_.width);
    for (std::size_t i = 0; i + 1 < switches_.size(); i += 2)
      runs.push_back({switches_[i], switches_[i + 1]});
  }

 private:
  void visit(Point point) {
    const std::optional<Point> last = std::exchange(last_, point);
    if (!last || last->x == point.x) return;
    const std::int64_t past_center = (point.x < last->x ? point.x : point.x - 1) - (kFineness / 2);
    const std::int64_t column = past_center / kFineness;
    if (past_center < 0 || past_center % kFineness != 0 || column >= size_.width) return;
    const std::int64_t row = (std::min(point.y, last->y) + (kFineness / 2)) / kFineness;
    switches_.push_back((column * size_.height) + std::clamp<std::int64_t>(row, 0, size_.height));
  }

  image::Size size_;
  std::optional<Point> last_;
  std::vector<std::int64_t> switches_;
};

void add_polygon(const std::vector<double>& polygon, image::Size size, std::vector<Run>& runs) {
  const auto refined = [](double value, int length) {
    if (value < -kFarthestOutside || value > length + kFarthestOutside)
      fail<DataError>("a vertex at {} lies far outside the image, by more than {} pixels", value,
                      kFarthestOutside);
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): negative numbers round as in pycocotools.
    return static_cast<std::int64_t>((kFineness * value) + 0.5);
  };
  const std::size_t count = polygon.size() / 2;
  const auto vertex = [&](std::size_t i) {
    return Point{refined(polygon[2 * i], size.width), refined(polygon[(2 * i) + 1], size.height)};
  };
  Outline outline(size);
  for (std::size_t i = 0; i < count; ++i) outline.walk(vertex(i), vertex((i + 1) % count));
  outline.append_runs(runs);
}

std::vector<Run> from_counts(const Segmentation& shape, image::Size size) {
  if (shape.size[0] != size.height || shape.size[1] != size.width) {
    fail<DataError>("its size is {}x{}, but the image's is {}x{}", shape.size[1], shape.size[0],
                    size.width, size.height);
  }
  const std::int64_t pixels = std::int64_t{size.height} * size.width;
  std::vector<Run> runs;
  std::int64_t reached = 0;
  for (std::size_t i = 0; i < shape.counts.size(); ++i) {
    const std::int64_t count = shape.counts[i];
    if (count < 0 || count > pixels - reached)
      fail<DataError>("run {} of length {} does not fit in {} pixels", i, count, pixels);
    if (i % 2 == 1) runs.push_back({reached, reached + count});
    reached += count;
  }
  if (reached != pixels) fail<DataError>("its runs cover {} of {} pixels", reached, pixels);
  return runs;
}

}  // namespace

std::vector<std::int64_t> unpack_counts(std::string_view packed) {
  std::vector<std::int64_t> counts;
  std::int64_t count = 0;
  int bits = 0;
  for (const char letter : packed) {
    const int group = letter - '0';
    if (group < 0 || group > 63 || bits >= kLongestCountBits)
      fail<DataError>("it is not a string of run lengths");
    count |= std::int64_t{group & 31} << bits;
    bits += 5;
    if ((group & 32) != 0) continue;
    if ((group & 16) != 0) count -= std::int64_t{1} << bits;
    if (counts.size() > 2) count += counts[counts.size() - 2];
    if (count >> kLongestCountBits != 0) fail<DataError>("a run's length is {}", count);
    counts.push_back(std::exchange(count, 0));
    bits = 0;
  }
  if (bits != 0) fail<DataError>("it ends within a number");
  return counts;
}

std::vector<Run> rasterize(const Segmentation& shape, image::Size size) {
  if (!shape.size.empty()) return from_counts(shape, size);
  std::vector<Run> runs;
  for (const std::vector<double>& polygon : shape.polygons) add_polygon(polygon, size, runs);
  return runs;
}

}  // namespace feedline::coco
