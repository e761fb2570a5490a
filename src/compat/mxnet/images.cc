#include <algorithm>
#include <cmath>
#include <numbers>

#include "compat/mxnet/augmenter.h"
#include "core/permutation.h"
#include "media/image/adjust.h"
#include "media/image/warp.h"
#include "ops/image/op.h"
#include "ops/image/pad.h"

// ImageRecordIter and ImageRecordUInt8Iter.

namespace feedline::compat::mxnet {
namespace {

using enum Parameter::Type;
using image::Range;
using image::Size;

constexpr int kLongest = 1 << 24;

double draw(Range range, Random& random) { return random.uniform(range.low, range.high); }
bool is_one(Range range) { return range.low == 1 && range.high == 1; }

/// From min_NAME and max_NAME.
Range range_of(const Parameters& parameters, const std::string& name, double lowest) {
  const float low = parameters.number("min_" + name, lowest, 1e10);
  const float high = parameters.number("max_" + name, 0, 1e10);
  require(low <= high, "min_{0} must not exceed max_{0}, got {1} and {2}", name, low, high);
  return {low, high};
}

Range aspect_range(const Parameters& parameters) {
  if (parameters.has("min_aspect_ratio")) return range_of(parameters, "aspect_ratio", 1e-6);
  const float most = parameters.number("max_aspect_ratio", 0, 1);
  return {1 - most, 1 + most};
}

/// One affine map: rotation, shear, scale and aspect.
class Warp {
 public:
  explicit Warp(const Parameters& parameters)
      : most_degrees_(parameters.integer("max_rotate_angle", 0, kLongest)),
        degrees_(parameters.numbers("rotate_list")),
        most_shear_(parameters.number("max_shear_ratio", 0, 1e6)),
        scale_(range_of(parameters, "random_scale", 1e-6)),
        aspect_(parameters.boolean("random_resized_crop") ? Range{1, 1} : aspect_range(parameters)),
        side_(range_of(parameters, "img_size", 0)) {
    if (degrees_.empty() && parameters.integer("rotate") > 0)
      degrees_.push_back(static_cast<float>(parameters.integer("rotate")));
    require(is_one(scale_) || !parameters.boolean("random_resized_crop"),
            "random_resized_crop excludes min_random_scale and max_random_scale");
    require(is_idle() || Resizer(parameters).can_warp(),
            "inter_method 4 is not supported with rotation, shear, scale or aspect");
  }

  void apply(const Geometry& geometry, ImagePlan& plan, Random& random) const {
    if (is_idle()) return;
    const double degrees = degrees_.empty() ? random.below((2 * most_degrees_) + 1) - most_degrees_
                                            : degrees_[random.below(std::ssize(degrees_))];
    const double cosine = std::cos(degrees * std::numbers::pi / 180);
    const double sine = std::sin(degrees * std::numbers::pi / 180);
    const double shear = random.uniform(-most_shear_, most_shear_);
    const auto scale = static_cast<float>(draw(scale_, random));
    const double aspect = std::max(draw(aspect_, random), 1e-6);
    const double first = 2 * scale / (1 + aspect);
    const double second = aspect * first;

    // The inverse of: rotate, scale each axis, shear.
    const double determinant = first * second;
    media::Affine map{.xx = cosine * second / determinant,
                      .xy = -((first * sine) + (shear * cosine * second)) / determinant,
                      .yx = sine * second / determinant,
                      .yy = ((first * cosine) - (shear * sine * second)) / determinant};
    const Size from = plan.size();
    const double height = std::clamp<double>(scale * from.height, side_.low, side_.high);
    const double width = std::clamp<double>(scale * from.width, side_.low, side_.high);
    // OpenCV has pixels' centres at whole numbers, so the middles that meet lie half a pixel off.
    map.x0 = (from.width + 1 - (map.xx * (width + 1)) - (map.xy * (height + 1))) / 2;
    map.y0 = (from.height + 1 - (map.yx * (width + 1)) - (map.yy * (height + 1))) / 2;
    const Size size(checked_extent(static_cast<std::int64_t>(height)),
                    checked_extent(static_cast<std::int64_t>(width)));
    const image::Interpolation interpolation = geometry.resizer.for_warp(from, size, random);
    plan.redraw(size, [&](const media::Pixels& source, const media::Pixels& out) {
      media::warp(source, {map}, {interpolation, geometry.fill}, out);
    });
  }

 private:
  bool is_idle() const {
    return most_degrees_ == 0 && degrees_.empty() && most_shear_ == 0 && is_one(scale_) &&
           is_one(aspect_) && side_.low == 0 && side_.high >= 1e10;
  }

  std::int64_t most_degrees_;
  std::vector<float> degrees_;
  double most_shear_;
  Range scale_;
  Range aspect_;
  Range side_;
};

/// Brings an image to data_shape.
class Crop {
 public:
  explicit Crop(const Parameters& parameters)
      : anywhere_(parameters.boolean("rand_crop")),
        smallest_(parameters.integer("min_crop_size")),
        largest_(parameters.integer("max_crop_size")) {
    require((smallest_ == -1 && largest_ == -1) || (0 < smallest_ && smallest_ <= largest_),
            "min_crop_size and max_crop_size must be a range of positive sides, got {} and {}",
            smallest_, largest_);
    if (!parameters.boolean("random_resized_crop")) return;
    require(!anywhere_ && largest_ == -1,
            "random_resized_crop excludes rand_crop, min_crop_size and max_crop_size");
    area_ = range_of(parameters, "random_area", 0);
    aspect_ = aspect_range(parameters);
  }

  void apply(const Geometry& geometry, ImagePlan& plan, Random& random) const {
    const Size wanted = geometry.size;
    if (const std::optional<Size> patch = draw_patch(plan.size(), random)) {
      cut(plan, *patch, true, random);
    } else if (largest_ != -1) {
      if (std::min(plan.size().height, plan.size().width) < largest_)
        fail<DataError>("the image, {}, is smaller than max_crop_size", show(plan.size()));
      const auto side = static_cast<int>(smallest_ + random.below(largest_ - smallest_ + 1));
      cut(plan, side, anywhere_, random);
    } else {
      enlarge_to_cover(geometry, plan, random);
      cut(plan, wanted, anywhere_, random);
    }
    geometry.resizer.resize(plan, wanted, random);
  }

 private:
  std::optional<Size> draw_patch(Size room, Random& random) const {
    for (int attempt = 0; attempt < 10 && !(is_one(area_) && is_one(aspect_)); ++attempt) {
      const double area = draw(area_, random) * room.height * room.width;
      const double aspect = draw(aspect_, random);
      double height = std::round(std::sqrt(area / aspect));
      double width = std::round(std::sqrt(area * aspect));
      if (random.chance(0.5)) std::swap(height, width);
      if (height >= 1 && height <= room.height && width >= 1 && width <= room.width)
        return Size(static_cast<int>(height), static_cast<int>(width));
    }
    return std::nullopt;
  }

  static void enlarge_to_cover(const Geometry& geometry, ImagePlan& plan, Random& random) {
    // In single precision, which decides how the other side is rounded.
    const auto other_side = [](float wanted, float short_side, float other) {
      return checked_extent(static_cast<std::int64_t>(wanted / short_side * other));
    };
    const Size wanted = geometry.size;
    if (const Size size = plan.size(); size.height < wanted.height) {
      geometry.resizer.resize(
          plan, {wanted.height, other_side(wanted.height, size.height, size.width)}, random);
    }
    if (const Size size = plan.size(); size.width < wanted.width) {
      geometry.resizer.resize(
          plan, {other_side(wanted.width, size.width, size.height), wanted.width}, random);
    }
  }

  static void cut(ImagePlan& plan, Size size, bool anywhere, Random& random) {
    const auto offset = [&](int spare) {
      return anywhere ? static_cast<int>(random.below(spare + 1)) : spare / 2;
    };
    plan.crop({offset(plan.size().height - size.height), offset(plan.size().width - size.width),
               size.height, size.width});
  }

  bool anywhere_;
  int smallest_;
  int largest_;
  Range area_ = {1, 1};
  Range aspect_ = {1, 1};
};

class Colors {
 public:
  Colors(const Parameters& parameters, int channels)
      : hue_(parameters.integer("random_h", 0, kLongest)),
        lightness_(parameters.integer("random_l", 0, kLongest)),
        saturation_(parameters.integer("random_s", 0, kLongest)),
        lighting_(parameters.number("pca_noise", 0, 1e3)) {
    for (const auto& [name, adjust] : {std::pair{"brightness", &media::adjust_brightness},
                                       std::pair{"contrast", &media::adjust_contrast},
                                       std::pair{"saturation", &media::adjust_saturation}}) {
      const float most = parameters.number(name, 0, 1e3);
      if (most > 0) jitters_.push_back({adjust, most});
    }
    require(channels == 3 || (jitters_.empty() && !shifts_hls() && lighting_ == 0),
            "brightness, contrast, saturation, random_h, random_s, random_l and pca_noise need 3 "
            "channels");
  }

  void apply(ImagePlan& plan, Random& random) const {
    if (!jitters_.empty()) jitter(plan, random);
    if (shifts_hls()) {
      // The sum of two draws makes the extremes rare.
      const auto shift = [&](int most) {
        const double wide = random.uniform(-0.8, 0.8);
        return static_cast<int>(most * (wide + random.uniform(-0.2, 0.2)));
      };
      const std::array shifts = {shift(hue_), shift(lightness_), shift(saturation_)};
      shift_hls(plan, shifts[0], shifts[1], shifts[2]);
    }
    if (lighting_ > 0) add_lighting(plan, random);
  }

 private:
  struct Jitter {
    void (*adjust)(const media::Pixels&, double);
    double most;
  };

  bool shifts_hls() const { return hue_ + lightness_ + saturation_ > 0; }

  void jitter(ImagePlan& plan, Random& random) const {
    std::vector<Jitter> jitters = jitters_;
    shuffle(std::span(jitters), random);
    // MXNet's grey gives red the weight of blue, and blue that of red.
    plan.edit_colors([&](const media::Pixels& pixels) {
      swap_red_and_blue(pixels.bytes());
      for (const auto& [adjust, most] : jitters)
        adjust(pixels, std::max(0.0, 1 + random.uniform(-most, most)));
      swap_red_and_blue(pixels.bytes());
    });
  }

  static void swap_red_and_blue(std::span<std::uint8_t> levels) {
    for (std::size_t at = 0; at < levels.size(); at += 3) std::swap(levels[at], levels[at + 2]);
  }

  /// Along the principal components of ImageNet's colours, as AlexNet was trained.
  void add_lighting(ImagePlan& plan, Random& random) const {
    struct Component {
      double eigenvalue;
      std::array<double, 3> direction;
    };
    static constexpr auto kComponents =
        std::to_array<Component>({{55.46, {-0.5675, -0.5808, -0.5836}},
                                  {4.794, {0.7192, -0.0045, -0.6948}},
                                  {1.148, {0.4009, -0.8140, 0.4203}}});
    std::array<double, 3> shift{};
    for (const Component& component : kComponents) {
      const double length = random.normal() * lighting_ * component.eigenvalue;
      for (std::size_t i = 0; i < shift.size(); ++i) shift[i] += length * component.direction[i];
    }
    plan.edit_colors([&](const media::Pixels& pixels) {
      const std::span<std::uint8_t> levels = pixels.bytes();
      for (std::size_t at = 0; at < levels.size(); ++at)
        levels[at] = static_cast<std::uint8_t>(std::clamp(levels[at] + shift[at % 3], 0.0, 255.0));
    });
  }

  std::vector<Jitter> jitters_;
  int hue_;
  int lightness_;
  int saturation_;
  double lighting_;
};

class Augmenter {
 public:
  explicit Augmenter(const Parameters& parameters)
      : label_width(parameters.integer("label_width", 1, kLongest)),
        geometry_(parameters),
        warp_(parameters),
        pad_(parameters.integer("pad", 0, kLongest)),
        crop_(parameters),
        colors_(parameters, geometry_.channels),
        mirror_chance_(parameters.boolean("mirror")        ? 1
                       : parameters.boolean("rand_mirror") ? 0.5
                                                           : 0) {
    parameters.choice("aug_seq", {"aug_default"});
  }

  void operator()(ImagePlan& plan, std::vector<float>& label, Random& random) const {
    if (std::ssize(label) != label_width)
      fail<DataError>("it has {} labels, but label_width is {}", label.size(), label_width);
    geometry_.resize_shorter_side(plan, random);
    warp_.apply(geometry_, plan, random);
    image::pad_image(plan, {pad_, pad_, pad_, pad_}, geometry_.fill);
    crop_.apply(geometry_, plan, random);
    // No step on colours cares, and here the flip costs nothing.
    if (random.chance(mirror_chance_)) plan.flip_horizontally();
    colors_.apply(plan, random);
  }

  int label_width;

 private:
  Geometry geometry_;
  Warp warp_;
  int pad_;
  Crop crop_;
  Colors colors_;
  double mirror_chance_;
};

Samples open_as(DType dtype, const Parameters& parameters) {
  const Augmenter augmenter(parameters);
  Levels levels(parameters, dtype);
  levels.most_contrast = parameters.number("max_random_contrast");
  levels.most_light = parameters.number("max_random_illumination");
  return augmented(parameters, open_records(parameters), augmenter, levels, augmenter.label_width);
}

ParameterTable image_parameters() {
  return joined(
      {{{"path_imgrec", kString, "", "A .rec file, a folder, or a list with semicolons."},
        {"path_imgidx", kString, "", "An index. With one, parts count records and not bytes."},
        {"aug_seq", kString, "aug_default", "No other is supported."},
        {"label_width", kInteger, "1", "The labels of each record."},
        {"device_id", kInteger, "0", "Has no effect."},
        {"seed_aug", kInteger, "None", "Of the augmentation, in place of seed."}},
       geometry_parameters(),
       {{"max_rotate_angle", kInteger, "0", "Rotate by up to so many degrees either way."},
        {"rotate", kInteger, "-1", "If positive, rotate by so many degrees."},
        {"rotate_list", kFloats, "[]", "Rotate by one of these."},
        {"max_shear_ratio", kFloat, "0", "Shear by up to this either way."},
        {"min_random_scale", kFloat, "1", "The smallest scale."},
        {"max_random_scale", kFloat, "1", "The largest scale."},
        {"min_img_size", kFloat, "0", "The shortest side after scaling."},
        {"max_img_size", kFloat, "1e+10", "The longest side after scaling."},
        {"min_aspect_ratio", kFloat, "None", "The lowest aspect."},
        {"max_aspect_ratio", kFloat, "0", "The highest aspect; alone, its distance from 1."},
        {"fill_value", kInteger, "255", "The level of empty space."},
        {"pad", kInteger, "0", "Pixels added on each side."},
        {"rand_crop", kBoolean, "0", "Crop anywhere, and not at the centre."},
        {"random_resized_crop", kBoolean, "0", "Crop a random area and aspect, and resize."},
        {"min_random_area", kFloat, "1", "The smallest such area, as a fraction."},
        {"max_random_area", kFloat, "1", "The largest such area."},
        {"min_crop_size", kInteger, "-1", "Crop a square of at least this side, and resize."},
        {"max_crop_size", kInteger, "-1", "Its longest side."},
        {"brightness", kFloat, "0", "Scale brightness by up to 1 +/- this."},
        {"contrast", kFloat, "0", "Scale contrast by up to 1 +/- this."},
        {"saturation", kFloat, "0", "Scale saturation by up to 1 +/- this."},
        {"random_h", kInteger, "0", "Shift hue, of 180, by up to this."},
        {"random_s", kInteger, "0", "Shift saturation, of 255, by up to this."},
        {"random_l", kInteger, "0", "Shift lightness, of 255, by up to this."},
        {"pca_noise", kFloat, "0", "The deviation of lighting noise."},
        {"mirror", kBoolean, "0", "Always flip left to right."},
        {"rand_mirror", kBoolean, "0", "Flip half the time."},
        {"max_random_contrast", kFloat, "0", "Scale the centred levels by up to 1 +/- this."},
        {"max_random_illumination", kFloat, "0", "Shift them by up to this."}},
       level_parameters("1")});
}

}  // namespace

Iterator image_iterator() {
  return {"ImageRecordIter", "Images from RecordIO, augmented and normalised.", image_parameters(),
          [](const Parameters& parameters) {
            return open_as(chosen_dtype(parameters, {DType::float32, DType::uint8, DType::int8}),
                           parameters);
          }};
}

Iterator uint8_image_iterator() {
  return {"ImageRecordUInt8Iter", "Images from RecordIO, augmented, as uint8.", image_parameters(),
          [](const Parameters& parameters) {
            return open_as(chosen_dtype(parameters, {DType::uint8}), parameters);
          }};
}

}  // namespace feedline::compat::mxnet
