#include "formats/detection/yolo_labels.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "core/error.h"
#include "core/text.h"
#include "storage/text_lines.h"

namespace feedline::detection {
namespace {

/// Objects may reach beyond their image, but not by this much of it.
constexpr double kFarthest = 1;

std::vector<double> numbers_of(std::string_view line) {
  std::vector<double> numbers;
  for (; !line.empty(); line = trim(line)) {
    const std::string_view word = line.substr(0, line.find_first_of(kBlanks));
    line.remove_prefix(word.size());
    // Tools that follow the system's language write a decimal comma.
    std::string dotted(word);
    if (!word.ends_with(',')) std::ranges::replace(dotted, ',', '.');
    const std::optional<double> number = parse_number<double>(dotted);
    if (!number || !std::isfinite(*number))
      fail<DataError>("'{:.40}' is not a number: a line is numbers with spaces between them", word);
    numbers.push_back(*number);
  }
  return numbers;
}

void require_fractions(std::span<const double> numbers) {
  for (const double number : numbers) {
    if (number < -kFarthest || number > 1 + kFarthest)
      fail<DataError>("{:g} is no fraction of the image: YOLO does not count pixels", number);
  }
}

std::int64_t label_of(double number, std::int64_t classes) {
  if (number != std::floor(number) || number < 0 || number >= INT32_MAX)
    fail<DataError>("{:g} is not the number of a class", number);
  if (classes > 0 && number >= static_cast<double>(classes))
    fail<DataError>("there is no class {:g}: the dataset has {}, from 0", number, classes);
  return static_cast<std::int64_t>(number);
}

Box box_of(std::span<const double> numbers) {
  require_fractions(numbers.first(4));
  if (numbers[2] < 0 || numbers[3] < 0) fail<DataError>("its box has a negative size");
  return to_corners({numbers[0], numbers[1], numbers[2], numbers[3]}, BoxFormat::cxcywh);
}

Box bounds_of(std::span<const double> outline) {
  require_fractions(outline);
  Box box = {HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  for (std::size_t i = 0; i < outline.size(); ++i) {
    box[i % 2] = std::min(box[i % 2], outline[i]);
    box[2 + (i % 2)] = std::max(box[2 + (i % 2)], outline[i]);
  }
  return box;
}

/// As in COCO, one that is not marked is all zeros.
std::vector<double> keypoints_of(std::span<const double> numbers, std::size_t step) {
  std::vector<double> points;
  for (; !numbers.empty(); numbers = numbers.subspan(step)) {
    const double x = numbers[0];
    const double y = numbers[1];
    const bool is_marked = step == 3 ? numbers[2] != 0 : x >= 0 && y >= 0 && x + y > 0;
    if (is_marked) require_fractions(numbers.first(2));
    const std::array point =
        is_marked ? std::array{x, y, step == 3 ? numbers[2] : 2} : std::array<double, 3>();
    points.insert(points.end(), point.begin(), point.end());
  }
  return points;
}

Object object_of(std::span<const double> line, const YoloLines& form) {
  Object object{{}, label_of(line[0], form.classes), 0};
  const std::span numbers = line.subspan(1);
  if (form.keypoints > 0) {
    const std::int64_t wanted = 5 + (form.keypoints * form.numbers_per_keypoint);
    if (std::ssize(line) != wanted)
      fail<DataError>("it has {} numbers, and kpt_shape asks for {}", line.size(), wanted);
    object.corners = box_of(numbers);
    object.keypoints = keypoints_of(numbers.subspan(4), form.numbers_per_keypoint);
  } else if (numbers.size() == 4) {
    object.corners = box_of(numbers);
  } else if (numbers.size() >= 6 && numbers.size() % 2 == 0) {
    object.corners = bounds_of(numbers);
    object.outline = {numbers.begin(), numbers.end()};
  } else {
    fail<DataError>(
        "it has {} numbers, which are neither a class and a box nor a class and a "
        "polygon. Keypoints need kpt_shape in data.yaml, and a confidence is not read",
        line.size());
  }
  return object;
}

}  // namespace

std::vector<Object> parse_yolo(std::string_view text, const YoloLines& form) {
  std::vector<Object> objects;
  std::set<std::vector<double>> seen;
  storage::TextLines lines(text);
  while (const std::optional<std::string_view> line = lines.next()) {
    with_context([&] { return fmt::format("line {}", lines.number()); },
                 [&] {
                   const auto [numbers, is_new] = seen.insert(numbers_of(*line));
                   if (is_new)
                     objects.emplace_back(object_of(*numbers, form)).place = lines.number();
                 });
  }
  return objects;
}

}  // namespace feedline::detection
