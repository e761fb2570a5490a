#include "compat/mxnet/augmenter.h"

#include <feedline/config.h>
#include <feedline/format.h>

#include <algorithm>
#include <cmath>

#include "core/row.h"
#include "core/view.h"
#include "media/image/jpeg/seek_index.h"
#include "ops/image/op.h"
#include "storage/cache/cache.h"

namespace feedline::compat::mxnet {
namespace {

using enum Parameter::Type;

constexpr std::string_view kChannelLetters = "rgba";

template <class T, class Convert>
void write_planes(const media::Pixels& pixels, const Convert& convert, Slot& slot) {
  const Shape& shape = slot.feature().shape;
  T* const out = reinterpret_cast<T*>(slot.allocate(shape).data());
  if (pixels.height != shape[1] || pixels.width != shape[2]) std::fill_n(out, shape.elements(), 0);
  const std::ptrdiff_t step = pixels.channels;
  for (int channel = 0; channel < pixels.channels; ++channel) {
    std::array<T, 256> table{};
    for (int level = 0; level < 256; ++level) table[level] = convert(channel, level);
    for (int y = 0; y < pixels.height; ++y) {
      const std::uint8_t* from = pixels.row(y) + channel;
      T* into = out + (((channel * shape[1]) + y) * shape[2]);
#pragma GCC unroll 8
      for (std::ptrdiff_t x = 0, width = pixels.width; x < width; ++x)
        into[x] = table[from[x * step]];
    }
  }
}

/// Decodes and augments records, into the fields data, label and id.
class Images final : public View {
 public:
  Images(const Dataset& records, const Geometry& geometry, Augment augment, const Levels& levels,
         std::int64_t label_width)
      : View(records),
        schema_{{"data",
                 {levels.dtype, {geometry.channels, geometry.size.height, geometry.size.width}}},
                {"label", {DType::float32, {label_width}}},
                {"id", {DType::int64}}},
        pixels_{"data", {DType::any, {kVariable, kVariable, kVariable}}},
        decoding_{.mode = geometry.channels == 1   ? image::Mode::gray
                          : geometry.channels == 3 ? image::Mode::rgb
                                                   : image::Mode::unchanged,
                  .orient = geometry.channels != 4,
                  .max_value = UINT16_MAX,
                  .page = 0},
        augment_(std::move(augment)),
        levels_(levels) {}

  const Schema& schema() const override { return schema_; }
  bool is_random() const override { return true; }

  /// Only a loader reads this, and wants every field.
  void read(std::int64_t index, const Context& context, Row row) const override {
    Slot file(base().schema().at(0));
    Slot label(base().schema().at(1));
    base().read(index, context, std::array{&file, &label, row[2]});
    with_context([&] { return source_of(base(), index); },
                 [&] { process(file.take(), label.take().span<float>(), context.random(), row); });
  }

 private:
  void process(const Tensor& file, std::span<const float> stored, Random random, Row row) const {
    std::vector<float> label(stored.begin(), stored.end());
    ImagePlan plan(file);
    plan.decode([&](media::Bytes bytes) { return media::open_image(bytes, decoding_, &index_); },
                decoding_.orient);
    if (decoding_.mode == image::Mode::unchanged) {
      plan.redraw(plan.size(), [](const media::Pixels& from, const media::Pixels& into) {
        if (from.channels != 4 || from.dtype != DType::uint8) {
          fail<DataError>("data_shape has 4 channels, but the image has {} of {}", from.channels,
                          to_string(from.dtype));
        }
        std::ranges::copy(from.bytes(), into.data);
      });
    }
    augment_(plan, label, random);
    Slot pixels(pixels_);
    plan.write(pixels);
    levels_.write(pixels.view(), random, *row[0]);
    std::ranges::copy(std::as_bytes(std::span(label)),
                      row[1]->allocate({std::ssize(label)}).begin());
  }

  Schema schema_;
  Schema::Entry pixels_;
  image::DecodeOptions decoding_;
  media::jpeg::SeekIndex index_{storage::cache_folder(), configure()};
  Augment augment_;
  Levels levels_;
};

void shift_pixel(std::uint8_t* rgb, int hue_shift, int lightness_shift, int saturation_shift) {
  const auto [low, high] = std::minmax({rgb[0], rgb[1], rgb[2]});
  const float range = high - low;
  const int sum = high + low;
  float hue = 0;  // In twelfths of the circle.
  float saturation = 0;
  if (range > 0) {
    const int top = high == rgb[0] ? 0 : high == rgb[1] ? 1 : 2;
    hue =
        std::fmod(12 + (4 * top) + (2 * (rgb[(top + 1) % 3] - rgb[(top + 2) % 3]) / range), 12.0F);
    saturation = range / std::min(sum, 510 - sum);
  }
  const auto shifted = [](float level, int shift, float limit) {
    return std::clamp(std::rint(level) + shift, 0.0F, limit);
  };
  hue = shifted(hue * 15, hue_shift, 180) / 15;
  const float lightness = shifted(sum / 2.0F, lightness_shift, 255);
  const float reach =
      shifted(saturation * 255, saturation_shift, 255) / 255 * std::min(lightness, 255 - lightness);
  for (int channel = 0; channel < 3; ++channel) {
    const float turn = std::fmod(hue + 12 - (4 * channel), 12.0F);
    const float away = std::clamp(std::min(turn - 3, 9 - turn), -1.0F, 1.0F);
    rgb[channel] = static_cast<std::uint8_t>(std::lrint(lightness - (reach * away)));
  }
}

}  // namespace

ParameterTable geometry_parameters() {
  return joined({{{"path_imglist", kString, "", "A list whose labels replace the records' by id."},
                  {"data_shape", kShape, nullptr, "Channels (1, 3 or 4), height and width."},
                  {"preprocess_threads", kInteger, "4", "The most threads to use."},
                  {"verbose", kBoolean, "1", "Has no effect."},
                  {"shuffle", kBoolean, "0", "Shuffle the whole part every epoch."},
                  {"seed", kInteger, "0", "Of the order and of the augmentation."},
                  {"shuffle_chunk_size", kInteger, "0", "If positive, the same as shuffle."},
                  {"shuffle_chunk_seed", kInteger, "0", "Has no effect."},
                  {"resize", kInteger, "-1", "First bring the shorter side to this length."},
                  {"inter_method", kInteger, "1",
                   "0 nearest, 1 bilinear, 2 bicubic, 3 area, 4 Lanczos, 9 by size, 10 random."}},
                 part_parameters(),
                 batch_parameters(),
                 prefetch_parameters()});
}

ParameterTable level_parameters(const char* std_fallback) {
  return {{"mean_img", kString, "", "Not supported."},
          {"mean_r", kFloat, "0", "Taken off red, or off grey."},
          {"mean_g", kFloat, "0", "Taken off green."},
          {"mean_b", kFloat, "0", "Taken off blue."},
          {"mean_a", kFloat, "0", "Taken off alpha."},
          {"std_r", kFloat, std_fallback, "Divides red, or grey."},
          {"std_g", kFloat, std_fallback, "Divides green."},
          {"std_b", kFloat, std_fallback, "Divides blue."},
          {"std_a", kFloat, std_fallback, "Divides alpha."},
          {"scale", kFloat, "1", "Multiplies the result."}};
}

Geometry::Geometry(const Parameters& parameters)
    : shorter_side(parameters.integer("resize")),
      resizer(parameters),
      fill{static_cast<double>(parameters.integer("fill_value", 0, 255))} {
  const Shape shape = parameters.shape("data_shape");
  require(shape.rank() == 3 && (shape[0] == 1 || shape[0] == 3 || shape[0] == 4),
          "data_shape must be (channels, height, width) with 1, 3 or 4 channels, got {}",
          to_string(shape));
  channels = static_cast<int>(shape[0]);
  size = {static_cast<int>(shape[1]), static_cast<int>(shape[2])};
  check_size("data_shape", size);
  if (shorter_side != -1) check_size("resize", shorter_side);
}

void Geometry::resize_shorter_side(ImagePlan& plan, Random& random) const {
  if (shorter_side == -1) return;
  const image::Size before = plan.size();
  const auto scaled = [&](std::int64_t side) {
    return checked_extent(shorter_side * side / std::min(before.height, before.width));
  };
  resizer.resize(plan, {scaled(before.height), scaled(before.width)}, random);
}

Levels::Levels(const Parameters& parameters, DType type) : dtype(type) {
  if (dtype == DType::uint8) return;
  require(parameters.string("mean_img").empty(),
          "mean_img is not supported: give mean_r, mean_g and mean_b");
  for (std::size_t channel = 0; channel < kChannelLetters.size(); ++channel) {
    mean[channel] = parameters.number(fmt::format("mean_{}", kChannelLetters[channel]));
    const float given = parameters.number(fmt::format("std_{}", kChannelLetters[channel]));
    if (given != 0) deviation[channel] = given;
  }
  scale = parameters.number("scale");
}

void Levels::write(const Tensor& pixels, Random& random, Slot& out) const {
  const media::Pixels from = media::Pixels::of(pixels);
  if (dtype == DType::uint8)
    return write_planes<std::uint8_t>(from, [](int /*channel*/, int level) { return level; }, out);
  if (dtype == DType::int8) {
    const auto centred = [&](int channel, int level) {
      return std::clamp(level - std::round(mean[channel]), -128.0F, 127.0F);
    };
    return write_planes<std::int8_t>(from, centred, out);
  }
  const auto contrast = static_cast<float>(1 + random.uniform(-most_contrast, most_contrast));
  const auto light = static_cast<float>(random.uniform(-most_light, most_light));
  const auto normalized = [&](int channel, int level) {
    return ((level - mean[channel]) * (contrast * scale / deviation[channel])) +
           (light * scale / deviation[channel]);
  };
  write_planes<float>(from, normalized, out);
}

Dataset open_records(const Parameters& parameters) {
  const Value::Map vector = {{"dtype", "float32"}, {"shape", Value::List{kVariable}}};
  Options options = {{"features", Value::Map{{"label", vector}}}};
  if (!parameters.string("path_imglist").empty())
    options.append("list_path", parameters.string("path_imglist"));
  const bool has_index = parameters.has("path_imgidx") && !parameters.string("path_imgidx").empty();
  if (has_index) options.append("index_path", parameters.paths("path_imgidx"));
  const Dataset records = readers::mxnet(parameters.paths("path_imgrec"), options);
  return (has_index ? part_by_count(parameters, records)
                    : part_by_bytes(parameters, records, Cut::records))
      .of(records);
}

Samples augmented(const Parameters& parameters, const Dataset& records, Augment augment,
                  const Levels& levels, std::int64_t label_width) {
  const bool shuffles =
      parameters.boolean("shuffle") || parameters.integer("shuffle_chunk_size") > 0;
  return {Dataset(std::make_shared<Images>(records, Geometry(parameters), std::move(augment),
                                           levels, label_width)),
          shuffles ? Order::shuffled_each_epoch : Order::stored};
}

void shift_hls(ImagePlan& plan, int hue, int lightness, int saturation) {
  plan.edit_colors([&](const media::Pixels& pixels) {
    const std::span<std::uint8_t> levels = pixels.bytes();
    for (std::size_t at = 0; at + 3 <= levels.size(); at += 3)
      shift_pixel(&levels[at], hue, lightness, saturation);
  });
}

}  // namespace feedline::compat::mxnet
