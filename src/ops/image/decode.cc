#include <feedline/config.h>
#include <feedline/cuda.h>
#include <feedline/dataset.h>

#include "gpu/gpu.h"
#include "media/image/device.h"
#include "media/image/jpeg/seek_index.h"
#include "media/image/value_range.h"
#include "ops/image/op.h"
#include "ops/image/options.h"
#include "storage/cache/cache.h"

namespace feedline::image {
namespace {

bool holds_files(const Feature& input) {
  return input.shape.rank() == 1 && (input.dtype == DType::bytes || input.dtype == DType::uint8);
}

class Decode final : public ImageOp {
 public:
  explicit Decode(const DecodeOptions& options) : options_(options) {
    if (options.shape) check_size("shape", *options.shape);
    const int white = options.max_value.value_or(UINT16_MAX);
    require(white >= 1 && white <= UINT16_MAX, "max_value must be between 1 and 65535, got {}",
            white);
    require(options.page.value_or(0) >= 0, "page must not be negative");
    if (gpu::is_gpu(options.device)) gpu_ = gpu::Gpu::of(options.device);
    if (gpu_ && options.mode == Mode::rgb && !options.exact && !options.allow_truncated) {
      const Value share = configure()["gpu_jpeg_share"];
      gpu_share_.emplace(*gpu_, share.is_null() ? std::nullopt : std::optional(share.number()));
    }
  }

  std::string explain() const override {
    if (!gpu_) return describe();
    return describe() + "; " +
           (gpu_share_ ? gpu_share_->explain() : "with these options, the CPU decodes every JPEG");
  }

  bool decodes() const override { return true; }
  Motion motion(const Feature& /*input*/) const override { return {.orients = true}; }
  Feature output(const Feature& input) const override {
    const bool is_clip = input.dtype == DType::bytes;
    require(holds_files(input), "it needs a file's bytes, or a list of them, not {}",
            to_string(input));
    require(!gpu::is_gpu(input.device), "the bytes must be on the host");
    const bool unchanged = options_.mode == Mode::unchanged;
    const Shape frame = {kVariable, kVariable,
                         unchanged                    ? kVariable
                         : options_.mode == Mode::rgb ? 3
                                                      : 1};
    return with_size({.dtype = unchanged ? DType::any : DType::uint8,
                      .shape = is_clip ? frame.with_front(input.shape[0]) : frame,
                      .layout = layout_of(Layout::hwc, is_clip),
                      .device = options_.device,
                      .white = unchanged ? options_.max_value.value_or(0) : 255.0},
                     options_.shape);
  }

  OpPtr specialized(const std::function<Dataset()>& make_input) const override {
    if (options_.mode == Mode::unchanged || options_.max_value) return nullptr;
    const Dataset input = make_input();
    const Feature& files = input.schema().at(0).value;
    if (!holds_files(files) || gpu::is_gpu(files.device)) return nullptr;
    media::refuse_unstated_range(
        input, options_,
        "give the value that is white, as in image.decode(max_value=4095), or keep the values with "
        "mode='unchanged'");
    return nullptr;
  }

  void edit(ImagePlan& plan, Random /*random*/) const override {
    plan.decode(
        [&](media::Bytes file) {
          auto image = media::open_image(file, options_, &index_);
          if (const auto& shared = plan.shared_decodes())
            image = media::share_with_views(std::move(image), file, shared);
          if (gpu_share_) image = gpu_share_->wrap(std::move(image), file, plan.input(), index_);
          return image;
        },
        options_.orient);
    if (options_.mode == Mode::unchanged && options_.max_value) plan.set_white(*options_.max_value);
    if (options_.shape && plan.size() != *options_.shape) {
      fail<DataError>("the image's shape is {}, but decode() declares {}: resize or crop instead",
                      show(plan.size()), show(*options_.shape));
    }
  }

 private:
  DecodeOptions options_;
  media::jpeg::SeekIndex index_{storage::cache_folder(), configure()};
  std::shared_ptr<gpu::Gpu> gpu_;
  std::optional<media::GpuJpegShare> gpu_share_;
};

}  // namespace

OpDefinition decode_op() {
  using O = DecodeOptions;
  return {
      .name = "image.decode",
      .summary =
          "Decodes JPEG, PNG, WebP, TIFF, JPEG 2000, GIF, BMP or PNM. A list of them gives a clip.",
      .options =
          {{"mode", &O::mode, "rgb",
            "\"rgb\" and \"gray\" give uint8. \"unchanged\" keeps 16 bits, alpha and palette "
            "indices.",
            choice<Mode>({"rgb", "gray", "unchanged"})},
           {"orient", &O::orient, Value(),
            "A photo is turned upright by its EXIF orientation, unless this is False."},
           {"exact", &O::exact, false,
            "Never decodes a large JPEG at a reduced size on the way to a resize."},
           {"allow_truncated", &O::allow_truncated, false,
            "Decodes what there is of a JPEG or PNG that was cut short."},
           {"shape", &O::shape, Value(),
            "Every image's (height, width), so that batches are stacked."},
           {"device", &O::device, "cpu",
            "\"cuda\" or \"cuda:N\" gives pixels on that GPU, and lets nvJPEG decode some of a "
            "loader's JPEGs."},
           {"max_value", &O::max_value, Value(),
            "The value that is white in 16-bit images, such as 4095. By default it is what a "
            "file states, or 65535; but images that state nothing and look like 12 bits are "
            "refused."},
           {"page", &O::page, Value(),
            "The page of a TIFF, from 0. Without it, a file of several full pages is refused."}},
      .positional = 6,
      .factory = constructor<Decode, O>()};
}

OpPtr decode(const DecodeOptions& options) { return decode_op().create_from(options); }

}  // namespace feedline::image
