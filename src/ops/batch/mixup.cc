#include <feedline/batch_ops.h>
#include <feedline/op_registry.h>

#include <algorithm>
#include <cmath>

#include "core/features.h"
#include "core/strided.h"
#include "core/visit.h"
#include "media/image/feature.h"
#include "media/image/pixels.h"
#include "ops/array/elements.h"
#include "ops/batch/beta.h"
#include "ops/batch/op.h"

namespace feedline::batch {
namespace {

/// Each becomes `share` of itself, and the rest of the other.
void blend_pair(const Tensor& one, const Tensor& other, double share) {
  visit_real(one.dtype(), [&]<class T>(T /*type*/) {
    using Wide = array::Widened<T>;
    const auto own = static_cast<Wide>(share);
    const auto rest = static_cast<Wide>(1 - share);
    const auto mixed = [=](T mine, T theirs) {
      const Wide sum = (static_cast<Wide>(mine) * own) + (static_cast<Wide>(theirs) * rest);
      return static_cast<T>(std::is_integral_v<T> ? sum + Wide{0.5} : sum);
    };
    T* __restrict a = reinterpret_cast<T*>(one.data());
    T* __restrict b = reinterpret_cast<T*>(other.data());
    for (std::int64_t i = 0, count = one.shape().elements(); i < count; ++i) {
      const T first = a[i];
      a[i] = mixed(first, b[i]);
      b[i] = mixed(b[i], first);
    }
  });
}

/// In every layout, the width's axis follows the height's.
void swap_rect(const Tensor& one, const Tensor& other, const ImageAxes& axes,
               const media::Rect& rect) {
  const Shape strides = dense_strides(one.shape(), item_size(one.dtype()));
  const std::int64_t row = strides[axes.height];
  const std::int64_t pixel = strides[axes.width];
  const std::int64_t plane = row * one.shape()[axes.height];
  std::vector<std::byte> held(rect.width * pixel);
  for (std::int64_t start = 0; start < std::ssize(one.bytes()); start += plane) {
    for (std::int64_t y = rect.top; y < rect.top + rect.height; ++y) {
      const std::int64_t at = start + (y * row) + (rect.left * pixel);
      // Three copies use vectors, which std::swap_ranges on bytes does not.
      std::copy_n(one.data() + at, held.size(), held.data());
      std::copy_n(other.data() + at, held.size(), one.data() + at);
      std::ranges::copy(held, other.data() + at);
    }
  }
}

/// Its centre is drawn uniformly, and what lies outside the image is lost.
media::Rect draw_cut(image::Size size, double share, Random& random) {
  const auto stretch = [&](int extent) {
    const auto length = static_cast<int>(extent * std::sqrt(1 - share));
    const auto center = static_cast<int>(random.below(extent));
    const int begin = std::max(center - (length / 2), 0);
    return std::pair(begin, std::min(center + ((length + 1) / 2), extent) - begin);
  };
  const auto [top, height] = stretch(size.height);
  const auto [left, width] = stretch(size.width);
  return {top, left, height, width};
}

class Mixup final : public BatchOp {
 public:
  explicit Mixup(MixupOptions options) : options_(std::move(options)) {
    for (const double alpha : {options_.alpha, options_.cutmix_alpha})
      require(alpha >= 0 && alpha <= 1e9, "an alpha must be from 0 to 1e9, got {}", alpha);
    require(options_.alpha + options_.cutmix_alpha > 0, "alpha or cutmix_alpha must be positive");
    require(options_.num_classes >= 1, "num_classes must be positive");
    for (const double share : {options_.p, options_.switch_p, options_.smoothing})
      require(share >= 0 && share <= 1, "p, switch_p and smoothing must be between 0 and 1");
  }

  bool is_random() const override { return true; }

  Schema bind(Schema fields) const override {
    const Feature& image = fields[options_.image];
    require(image.is_fixed() && (is_float(image.dtype) || image.dtype == DType::uint8),
            "field '{}' must be floats or uint8 of one shape, not {}", options_.image,
            to_string(image));
    if (options_.cutmix_alpha > 0) require_image(image);
    for (const auto& [name, feature] : fields) {
      require(feature.image != options_.image,
              "field '{}' lies on the image, and cannot be mixed: select the other fields", name);
    }
    const Feature& label = fields[options_.label];
    require(label.is_fixed() && label.shape.rank() == 0 && array::is_real(label.dtype) &&
                !is_float(label.dtype),
            "field '{}' must be one integer, not {}", options_.label, to_string(label));
    fields.set(options_.label, substituted(label, DType::float32, {options_.num_classes}, "mixup"));
    return fields;
  }

  void run(const Schema& fields, const Rows& rows, Random random) const override {
    const Tensor& images = rows.stacked(options_.image);
    const Tensor& targets = rows.stacked(options_.label) = smoothed(rows);
    if (!random.chance(options_.p)) return;
    const bool cuts =
        options_.cutmix_alpha > 0 && (options_.alpha == 0 || random.chance(options_.switch_p));
    double share = draw_beta(cuts ? options_.cutmix_alpha : options_.alpha, random);
    ImageAxes axes{};
    media::Rect cut;
    if (cuts) {
      const Feature image = require_image(fields[options_.image]);
      axes = axes_of(image.layout, image.shape.rank());
      const image::Size size = size_of(image).value_or(1);
      cut = draw_cut(size, share, random);
      share = 1 - (1.0 * cut.height * cut.width / size.height / size.width);
    }

    std::vector<std::int64_t> valid;
    for (std::int64_t row = 0; row < std::ssize(rows.valid); ++row) {
      if (rows.valid[row]) valid.push_back(row);
    }
    for (std::size_t pair = 0; pair < valid.size() / 2; ++pair) {
      const std::int64_t one = valid[pair];
      const std::int64_t other = valid[valid.size() - 1 - pair];
      blend_pair(targets.row(one), targets.row(other), share);
      if (cuts) {
        swap_rect(images.row(one), images.row(other), axes, cut);
      } else {
        blend_pair(images.row(one), images.row(other), share);
      }
    }
  }

 private:
  Tensor smoothed(const Rows& rows) const {
    const Tensor labels = rows.stacked(options_.label).to(DType::int64);
    const std::int64_t classes = options_.num_classes;
    const double off = options_.smoothing / static_cast<double>(classes);
    Tensor targets = Tensor::empty(DType::float32, {std::ssize(rows.index), classes});
    std::ranges::fill(targets.span<float>(), static_cast<float>(off));
    for (std::int64_t row = 0; const std::int64_t label : labels.span<std::int64_t>()) {
      if (label < 0 || label >= classes) {
        fail<DataError>("sample {} has the label {}, which is not from 0 to num_classes - 1",
                        rows.index[row], label);
      }
      targets.span<float>()[(row++ * classes) + label] =
          static_cast<float>(1 - options_.smoothing + off);
    }
    return targets;
  }

  MixupOptions options_;
};

}  // namespace

OpDefinition mixup_op() {
  using O = MixupOptions;
  return {
      .name = "batch.mixup",
      .summary =
          "Mixes each row of a batch with the one opposite it, as timm's Mixup does.\n\nIt "
          "goes in the loader's `batch_ops`. The label becomes a float32 probability for each "
          "class. Rows that are not valid take no part.",
      .options = {{"alpha", &O::alpha, kRequired,
                   "The parameter of the beta distribution for blending. 0 turns blending off."},
                  {"cutmix_alpha", &O::cutmix_alpha, 0.0, "The same for swapping a rectangle."},
                  {"num_classes", &O::num_classes, kRequired, "The number of classes."},
                  {"p", &O::p, 1.0, "The probability that a batch is mixed."},
                  {"switch_p", &O::switch_p, 0.5,
                   "The probability of the rectangle, if both are on."},
                  {"smoothing", &O::smoothing, 0.0,
                   "The share of each label that is spread over all classes."},
                  {"image", &O::image, "image", "The field to mix."},
                  {"label", &O::label, "label", "The field of the labels."}},
      .positional = 2,
      .factory = constructor<Mixup, O>()};
}

OpPtr mixup(const MixupOptions& options) { return mixup_op().create_from(options); }

}  // namespace feedline::batch
