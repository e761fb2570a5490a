#include <algorithm>
#include <cmath>

#include "compat/mxnet/augmenter.h"
#include "core/permutation.h"
#include "media/image/adjust.h"
#include "ops/image/op.h"
#include "ops/image/pad.h"

// ImageDetRecordIter.

namespace feedline::compat::mxnet {
namespace {

using enum Parameter::Type;
using image::Range;
using image::Size;

/// A row's channels, height, width and label length.
constexpr std::int64_t kRowHeader = 4;

/// In fractions of the image.
struct Box {
  float left;
  float top;
  float right;
  float bottom;

  float area() const { return std::max(0.0F, right - left) * std::max(0.0F, bottom - top); }
  float shared_area(const Box& other) const {
    return Box{std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
               std::min(bottom, other.bottom)}
        .area();
  }
  /// In fractions of `view`, and clipped to it.
  Box seen_in(const Box& view) const {
    const float width = view.right - view.left;
    const float height = view.bottom - view.top;
    return {std::max(0.0F, (left - view.left) / width), std::max(0.0F, (top - view.top) / height),
            std::min(1.0F, (right - view.left) / width),
            std::min(1.0F, (bottom - view.top) / height)};
  }
};

/// A label: its header's width, an object's width, the header's rest, and the objects. Each is a
/// class, a box and extras.
struct Objects {
  struct Object {
    Box box;
    std::span<const float> stored;
  };

  /// `label` must outlive the result.
  explicit Objects(std::span<const float> label) {
    const auto length = static_cast<float>(label.size());
    const bool has_header =
        length >= 7 && label[0] >= 2 && label[0] <= length && label[1] >= 5 && label[1] <= length;
    const std::size_t width = has_header ? static_cast<std::size_t>(label[1]) : 0;
    if (has_header) header = label.first(static_cast<std::size_t>(label[0]));
    if (!has_header || (label.size() - header.size()) % width != 0) {
      fail<DataError>(
          "its label of {} values is not a header of 2 or more and objects of 5 or more each",
          label.size());
    }
    for (label = label.subspan(header.size()); !label.empty(); label = label.subspan(width)) {
      const Box box{label[1], label[2], label[3], label[4]};
      if (box.right > box.left && box.bottom > box.top) all.push_back({box, label.first(width)});
    }
  }

  std::vector<float> to_label() const {
    std::vector<float> label(header.begin(), header.end());
    for (const auto& [box, stored] : all) {
      label.insert(label.end(), {stored[0], box.left, box.top, box.right, box.bottom});
      label.insert(label.end(), stored.begin() + 5, stored.end());
    }
    return label;
  }

  std::span<const float> header;
  std::vector<Object> all;
};

/// Draws crops, and has the bounds that one object must meet.
struct CropSampler {
  CropSampler(const Parameters& parameters, std::size_t position, std::size_t count) {
    const auto own = [&](const std::string& name) {
      const std::vector<float> values = parameters.numbers(name);
      require(values.size() == 1 || values.size() == count,
              "{} has {} values, but num_crop_sampler is {}", name, values.size(), count);
      return values[values.size() == 1 ? 0 : position];
    };
    const auto range = [&](const std::string& name, double highest) {
      const Range bounds{own("min_crop_" + name), own("max_crop_" + name)};
      check_range(fmt::format("min_crop_{0} and max_crop_{0}", name), bounds, 0, highest);
      return bounds;
    };
    scale = range("scales", 1);
    aspect = range("aspect_ratios", 1e6);
    overlap = range("overlaps", 1e6);
    of_crop = range("sample_coverages", 1e6);
    of_object = range("object_coverages", 1e6);
    trials = static_cast<int>(std::clamp(own("max_crop_trials"), 0.0F, 1e4F));
  }

  Box draw(Size image, Random& random) const {
    const double side = std::max(random.uniform(scale.low, scale.high), 1e-6);
    const double ratio =
        std::clamp(random.uniform(aspect.low, aspect.high) * image.height / image.width,
                   side * side, 1 / (side * side));
    const double width = std::min(1.0, side * std::sqrt(ratio));
    const double height = std::min(1.0, side / std::sqrt(ratio));
    const double left = random.uniform(0, 1 - width);
    const double top = random.uniform(0, 1 - height);
    // On whole pixels, so that the boxes follow exactly.
    const auto edge = [](double at, int length) { return static_cast<float>(at / length); };
    const double x = std::min<double>(std::floor(left * image.width), image.width - 1);
    const double y = std::min<double>(std::floor(top * image.height), image.height - 1);
    return {edge(x, image.width), edge(y, image.height),
            edge(x + std::max(1.0, std::floor(width * image.width)), image.width),
            edge(y + std::max(1.0, std::floor(height * image.height)), image.height)};
  }

  bool admits(const Box& crop, const Box& object) const {
    const auto within = [](Range range, float x) {
      return x >= range.low && std::min(x, 1.0F) <= range.high;
    };
    const float shared = crop.shared_area(object);
    return within(overlap, shared / (crop.area() + object.area() - shared)) &&
           within(of_crop, shared / crop.area()) && within(of_object, shared / object.area());
  }

  Range scale;
  Range aspect;
  Range overlap;
  Range of_crop;
  Range of_object;
  int trials;
};

class DetectionAugmenter {
 public:
  DetectionAugmenter(const Parameters& parameters, std::int64_t longest_label)
      : parameters_(parameters),
        geometry_(parameters),
        longest_label_(longest_label),
        fit_(static_cast<Fit>(parameters.choice("resize_mode", {"force", "fit", "shrink"}))),
        keeps_by_overlap_(parameters.choice("crop_emit_mode", {"center", "overlap"}) == 1) {
    parameters.choice("aug_seq", {"det_aug_default"});
    parameters.number("max_pad_scale", 1, 1e3);
    const auto count = static_cast<std::size_t>(parameters.integer("num_crop_sampler", 0, 1000));
    for (std::size_t i = 0; i < count; ++i) samplers_.emplace_back(parameters, i, count);
    for (const std::string name : {"hue", "saturation", "illumination", "contrast"}) {
      require(geometry_.channels == 3 || parameters.number("random_" + name + "_prob") <= 0,
              "random_{}_prob needs 3 channels", name);
    }
  }

  void operator()(ImagePlan& plan, std::vector<float>& label, Random& random) const {
    const int label_width = parameters_.integer("label_width");
    if (label_width > 0 && std::ssize(label) != label_width)
      fail<DataError>("it has {} labels, but label_width is {}", label.size(), label_width);
    Objects objects(label);
    geometry_.resize_shorter_side(plan, random);
    change_colors(plan, random);
    if (random.chance(parameters_.number("rand_mirror_prob"))) mirror(plan, objects);
    if (random.chance(parameters_.number("rand_pad_prob"))) pad(plan, objects, random);
    if (random.chance(parameters_.number("rand_crop_prob"))) crop(plan, objects, random);
    geometry_.resizer.resize(plan, final_size(plan.size()), random);

    label = objects.to_label();
    label.insert(label.begin(),
                 {static_cast<float>(geometry_.channels), static_cast<float>(plan.size().height),
                  static_cast<float>(plan.size().width), static_cast<float>(label.size())});
    label.resize(kRowHeader + longest_label_, parameters_.number("label_pad_value"));
  }

 private:
  enum class Fit : std::uint8_t { force, fit, shrink };

  void change_colors(ImagePlan& plan, Random& random) const {
    const auto draw = [&](const char* most, const char* chance) {
      const double amount = parameters_.number(most) * random.uniform(-1, 1);
      return random.chance(parameters_.number(chance)) ? std::clamp(amount, -1e3, 1e3) : 0;
    };
    const auto hue = static_cast<int>(draw("max_random_hue", "random_hue_prob"));
    const auto saturation =
        static_cast<int>(draw("max_random_saturation", "random_saturation_prob"));
    const auto light =
        static_cast<int>(draw("max_random_illumination", "random_illumination_prob"));
    const double gain = draw("max_random_contrast", "random_contrast_prob");
    if (hue != 0 || light != 0 || saturation != 0) shift_hls(plan, hue, light, saturation);
    if (gain == 0) return;
    plan.edit_colors([&](const media::Pixels& pixels) {
      media::adjust_brightness(pixels, std::max(0.0, 1 + gain));
    });
  }

  static void mirror(ImagePlan& plan, Objects& objects) {
    plan.flip_horizontally();
    for (auto& [box, stored] : objects.all)
      box = {1 - box.right, box.top, 1 - box.left, box.bottom};
  }

  void pad(ImagePlan& plan, Objects& objects, Random& random) const {
    const double growth = random.uniform(0, parameters_.number("max_pad_scale") - 1);
    const Size size = plan.size();
    const int across = checked_extent(static_cast<std::int64_t>(growth * size.width) + 1) - 1;
    const int down = checked_extent(static_cast<std::int64_t>(growth * size.height) + 1) - 1;
    const auto left = static_cast<int>(random.below(across + 1));
    const auto top = static_cast<int>(random.below(down + 1));
    image::pad_image(plan, {left, top, across - left, down - top}, geometry_.fill);
    const auto width = static_cast<float>(size.width);
    const auto height = static_cast<float>(size.height);
    const Box view{-left / width, -top / height, 1 + ((across - left) / width),
                   1 + ((down - top) / height)};
    for (auto& object : objects.all) object.box = object.box.seen_in(view);
  }

  void crop(ImagePlan& plan, Objects& objects, Random& random) const {
    std::vector<CropSampler> samplers = samplers_;
    shuffle(std::span(samplers), random);
    const Size size = plan.size();
    for (const CropSampler& sampler : samplers) {
      for (int trial = 0; trial < sampler.trials; ++trial) {
        const Box view = sampler.draw(size, random);
        if (!try_crop(sampler, view, objects)) continue;
        const auto pixel = [](float fraction, int length) {
          return static_cast<int>(std::lrint(static_cast<double>(fraction) * length));
        };
        const int top = pixel(view.top, size.height);
        const int left = pixel(view.left, size.width);
        return plan.crop({top, left, std::min(pixel(view.bottom, size.height), size.height) - top,
                          std::min(pixel(view.right, size.width), size.width) - left});
      }
    }
  }

  bool try_crop(const CropSampler& sampler, const Box& view, Objects& objects) const {
    if (objects.all.empty()) return true;
    bool is_admitted = false;
    std::vector<Objects::Object> kept;
    for (const auto& [box, stored] : objects.all) {
      is_admitted |= sampler.admits(view, box);
      if (survives(box, view)) kept.push_back({box.seen_in(view), stored});
    }
    if (!is_admitted || kept.empty()) return false;
    objects.all = std::move(kept);
    return true;
  }

  bool survives(const Box& box, const Box& view) const {
    if (keeps_by_overlap_)
      return view.shared_area(box) / box.area() > parameters_.number("emit_overlap_thresh");
    const float x = (box.left + box.right) / 2;
    const float y = (box.top + box.bottom) / 2;
    return x >= view.left && x < view.right && y >= view.top && y < view.bottom;
  }

  Size final_size(Size size) const {
    const Size room = geometry_.size;
    if (fit_ == Fit::force) return room;
    const float ratio = std::min(static_cast<float>(room.height) / size.height,
                                 static_cast<float>(room.width) / size.width);
    if (fit_ == Fit::shrink && ratio >= 1) return size;
    return {std::clamp(static_cast<int>(ratio * size.height), 1, room.height),
            std::clamp(static_cast<int>(ratio * size.width), 1, room.width)};
  }

  Parameters parameters_;
  Geometry geometry_;
  std::int64_t longest_label_;
  Fit fit_;
  bool keeps_by_overlap_;
  std::vector<CropSampler> samplers_;
};

Samples open_detections(const Parameters& parameters) {
  const Levels levels(parameters, chosen_dtype(parameters, {DType::float32}));
  const Dataset records = open_records(parameters);
  const Column labels = records.column("label");
  std::int64_t longest = 0;
  for (const Tensor& label : std::get<1>(labels)) longest = std::max(longest, label.shape()[0]);
  const std::int64_t asked = parameters.integer("label_pad_width");
  require(asked <= 0 || asked >= longest, "label_pad_width is {}, but a label has {} values", asked,
          longest);
  longest = std::max(longest, asked);
  return augmented(parameters, records, DetectionAugmenter(parameters, longest), levels,
                   kRowHeader + longest);
}

}  // namespace

Iterator detection_iterator() {
  return {
      "ImageDetRecordIter", "Images and their boxes from RecordIO, augmented together.",
      joined(
          {{{"path_imgrec", kString, "./data/imgrec.rec", "A .rec file, a folder, or a list."},
            {"aug_seq", kString, "det_aug_default", "No other is supported."},
            {"label_width", kInteger, "-1", "If positive, the length of every label."},
            {"label_pad_width", kInteger, "0", "Pad labels to this; by default to the longest."},
            {"label_pad_value", kFloat, "-1", "What they are padded with."}},
           geometry_parameters(),
           {{"max_random_hue", kInteger, "0", "Shift hue, of 180, by up to this."},
            {"random_hue_prob", kFloat, "0", "The chance of that."},
            {"max_random_saturation", kInteger, "0", "Shift saturation, of 255, by up to this."},
            {"random_saturation_prob", kFloat, "0", "The chance of that."},
            {"max_random_illumination", kInteger, "0", "Shift lightness, of 255, by up to this."},
            {"random_illumination_prob", kFloat, "0", "The chance of that."},
            {"max_random_contrast", kFloat, "0", "Scale the levels by up to 1 +/- this."},
            {"random_contrast_prob", kFloat, "0", "The chance of that."},
            {"rand_mirror_prob", kFloat, "0", "The chance of a flip left to right."},
            {"rand_pad_prob", kFloat, "0", "The chance of a place on a larger plan."},
            {"max_pad_scale", kFloat, "1", "How many times as large that may be."},
            {"fill_value", kInteger, "127", "Its level."},
            {"rand_crop_prob", kFloat, "0", "The chance of a crop."},
            {"num_crop_sampler", kInteger, "1", "Samplers of crops, tried in random order."},
            {"max_crop_trials", kFloats, "[25]", "The tries of each."},
            {"min_crop_scales", kFloats, "[0]", "The least side of a crop, as a fraction."},
            {"max_crop_scales", kFloats, "[1]", "The most."},
            {"min_crop_aspect_ratios", kFloats, "[1]", "The least aspect."},
            {"max_crop_aspect_ratios", kFloats, "[1]", "The most."},
            {"min_crop_overlaps", kFloats, "[0]", "The least IoU with some object."},
            {"max_crop_overlaps", kFloats, "[1]", "The most."},
            {"min_crop_sample_coverages", kFloats, "[0]", "The least of the crop that it covers."},
            {"max_crop_sample_coverages", kFloats, "[1]", "The most."},
            {"min_crop_object_coverages", kFloats, "[0]", "The least of it that the crop covers."},
            {"max_crop_object_coverages", kFloats, "[1]", "The most."},
            {"crop_emit_mode", kString, "center", "Keep objects by their center or their overlap."},
            {"emit_overlap_thresh", kFloat, "0.3", "The overlap that an object must exceed."},
            {"resize_mode", kString, "force", "force, fit or shrink."}},
           level_parameters("0")}),
      open_detections};
}

}  // namespace feedline::compat::mxnet
