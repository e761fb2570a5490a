#include "inspect/annotations.h"

#include <algorithm>
#include <cmath>

#include "core/boxes.h"
#include "inspect/font.h"

namespace feedline::inspect {
namespace {

constexpr float kMaskOpacity = 0.45F;
constexpr int kStroke = 2;

class Annotator {
 public:
  Annotator(Surface& panel, const Shape& image, std::vector<double> labels)
      : panel_(panel), height_(image[0]), width_(image[1]), labels_(std::move(labels)) {}

  /// One map of classes, in which 0 is the background, or a map for each object.
  bool draw_masks(const Tensor& masks) {
    const Shape& shape = masks.shape();
    const Shape map = {height_, width_};
    if (masks.dtype() > DType::float64) return false;
    if (shape == map || shape == Shape{height_, width_, 1}) {
      draw_map(masks, [](double value) { return color_of(whole(value)); });
      return true;
    }
    if (shape.rank() != 3 || shape.without_front() != map) return false;
    for (std::int64_t object = 0; object < shape[0]; ++object)
      draw_map(masks.row(object), [&](double /*value*/) { return color(object); });
    return true;
  }

  bool draw_boxes(const Tensor& boxes, BoxFormat format, const Value::List& class_names) {
    const std::vector<double> numbers = numbers_in(boxes);
    if (boxes.shape().rank() == 0 || boxes.shape()[boxes.shape().rank() - 1] != 4) return false;
    const double width = is_ratio(format) ? 1 : static_cast<double>(width_);
    const double height = is_ratio(format) ? 1 : static_cast<double>(height_);
    for (std::int64_t object = 0; 4 * object < std::ssize(numbers); ++object) {
      const double* given = &numbers[4 * object];
      const Box box = to_corners({given[0], given[1], given[2], given[3]}, format);
      const int left = column(box[0] / width);
      const int top = row(box[1] / height);
      const int right = column(box[2] / width);
      const int bottom = row(box[3] / height);
      const media::Rect rect = {top, left, std::max(bottom - top, 1), std::max(right - left, 1)};
      outline(rect, color(object));
      if (object < std::ssize(labels_)) tag(rect, object, class_names);
    }
    return true;
  }

  /// The last axis is x, y and perhaps a visibility.
  bool draw_keypoints(const Tensor& keypoints) {
    const Shape& shape = keypoints.shape();
    const std::int64_t step = shape.rank() >= 2 ? shape[shape.rank() - 1] : 0;
    if (step != 2 && step != 3) return false;
    const std::vector<double> numbers = numbers_in(keypoints);
    for (std::size_t at = 0; at < numbers.size(); at += step) {
      if (step == 3 && numbers[at + 2] == 0) continue;
      const int x = column(numbers[at] / static_cast<double>(width_));
      const int y = row(numbers[at + 1] / static_cast<double>(height_));
      panel_.fill({y - 2, x - 2, 5, 5}, kText);
      panel_.fill({y - 1, x - 1, 3, 3}, kBackground);
    }
    return true;
  }

 private:
  static std::int64_t whole(double value) {
    return std::abs(value) < 0x1p53 ? static_cast<std::int64_t>(value) : 0;
  }

  /// What lies far outside, or is no number, ends up just outside.
  static int scaled(double share, int extent) {
    return static_cast<int>(std::lround((share > -1 ? std::min(share, 2.0) : -1) * extent));
  }
  int row(double share) const { return scaled(share, panel_.height()); }
  int column(double share) const { return scaled(share, panel_.width()); }

  Color color(std::int64_t object) const {
    return color_of(object < std::ssize(labels_) ? whole(labels_[object]) : object);
  }

  template <class ColorOf>
  void draw_map(const Tensor& map, const ColorOf& color_of_value) {
    const std::vector<double> values = numbers_in(map);
    for (int y = 0; y < panel_.height(); ++y) {
      const std::int64_t start = ((y * height_) + (height_ / 2)) / panel_.height() * width_;
      for (int x = 0; x < panel_.width(); ++x) {
        const double value = values[start + (((x * width_) + (width_ / 2)) / panel_.width())];
        if (value != 0) panel_.blend(y, x, color_of_value(value), kMaskOpacity);
      }
    }
  }

  void outline(const media::Rect& rect, Color color) {
    const auto [top, left, height, width] = rect;
    panel_.fill({top, left, kStroke, width}, color);
    panel_.fill({top + height - kStroke, left, kStroke, width}, color);
    panel_.fill({top, left, height, kStroke}, color);
    panel_.fill({top, left + width - kStroke, height, kStroke}, color);
  }

  /// A name far wider than its box would hide the image, so the caption alone has it.
  void tag(const media::Rect& box, std::int64_t object, const Value::List& class_names) {
    std::string name = name_of_class(class_names, whole(labels_[object]));
    if (name.empty()) name = std::to_string(whole(labels_[object]));
    const int width = text_width(name) + 6;
    if (width > 3 * box.width / 2 || box.height < kLineHeight) return;
    const int top = box.top >= kLineHeight ? box.top - kLineHeight : std::max(box.top, 0);
    const int left = std::max(0, std::min(box.left, panel_.width() - width));
    panel_.fill({top, left, kLineHeight, width}, color(object));
    draw_text(panel_, top, left + 3, name, kText);
  }

  Surface& panel_;
  std::int64_t height_;
  std::int64_t width_;
  std::vector<double> labels_;
};

}  // namespace

std::vector<bool> annotate(Surface& panel, const Shape& image, const Schema& schema,
                           const Contents& contents, const Value::List& class_names) {
  const std::optional<std::size_t> labels = schema.find("labels");
  Annotator annotator(panel, image,
                      labels ? numbers_in(contents[*labels].value) : std::vector<double>());
  std::vector<bool> drawn(schema.size());
  for (std::size_t field = 0; field < schema.size(); ++field) {
    // Both kinds of mask tell the same story, and twice over would hide the image.
    const std::string& name = schema.at(field).name;
    if (name == "mask" && schema.contains("instance_masks")) {
      drawn[field] = true;
    } else if (is_mask(name)) {
      drawn[field] = annotator.draw_masks(contents[field].value);
    }
  }
  for (std::size_t field = 0; field < schema.size(); ++field) {
    const auto& [name, feature] = schema.at(field);
    if (feature.box_format != BoxFormat::none)
      drawn[field] = annotator.draw_boxes(contents[field].value, feature.box_format, class_names);
    if (name == "keypoints") drawn[field] = annotator.draw_keypoints(contents[field].value);
  }
  return drawn;
}

}  // namespace feedline::inspect
