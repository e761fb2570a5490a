#include <feedline/config.h>
#include <feedline/file_system.h>

#include "compat/dali/operators/families.h"
#include "compat/dali/operators/images.h"
#include "compat/dali/operators/windows.h"
#include "core/error.h"
#include "media/array/arithmetic.h"
#include "media/array/convert.h"
#include "media/image/jpeg/seek_index.h"
#include "storage/cache/cache.h"

namespace feedline::compat::dali {
namespace {

using MakeRule = WindowRule (*)(const Site&, const Type&);

void require_bytes(const Type& input) {
  require(input.dtype == DType::uint8 && input.shape.rank() == 1,
          "it needs a vector of bytes, and not {}", to_string(Feature{input.dtype, input.shape}));
}

/// Reads only the header.
std::shared_ptr<ImagePlan> open_encoded(const Call& call, image::Mode mode,
                                        const media::jpeg::SeekIndex* index = nullptr) {
  auto plan = std::make_shared<ImagePlan>(call.input());
  plan->decode([&](media::Bytes file) { return media::open_image(file, {.mode = mode}, index); },
               call.flag("adjust_orientation"));
  return plan;
}

/// 8-bit pixels with the channels that the file has. A palette gives its colours.
Tensor decode_any(const Call& call) {
  const auto stored = open_encoded(call, image::Mode::unchanged);
  const std::int64_t channels = stored->shape()[2];
  if (channels == 2 || channels > 3) {
    Tensor pixels = computed(*stored, DType::any);
    if (pixels.dtype() != DType::uint16) return pixels;
    return media::combine(media::Binary::divide, pixels, Tensor::scalar(257.0F), DType::float32);
  }
  Tensor colors = computed(*open_encoded(call, image::Mode::rgb), DType::uint8);
  if (channels == 3) return colors;
  Tensor gray = in_color_space(colors, ColorSpace::rgb, ColorSpace::gray);
  return in_color_space(gray, ColorSpace::gray, ColorSpace::rgb) == colors ? gray : colors;
}

WindowRule whole_image(const Site& /*site*/, const Type& input) {
  return {input.shape,
          [](const Shape& shape, const Call& /*call*/) { return Window::whole(shape); }};
}

Kernel bind_decoder(const Site& site, MakeRule make_rule) {
  using enum ColorSpace;
  require_bytes(site.input());
  require(site.dtype_or(DType::uint8) == DType::uint8, "dtype must be UINT8");
  const ColorSpace space = color_space(site, "output_type");
  const std::int64_t channels = space == any ? kVariable : space == gray ? 1 : 3;
  Type output{DType::uint8, {kVariable, kVariable, channels}, "HWC"};
  const WindowRule rule = bounded(make_rule(site, output), OutOfBounds::error);
  output.shape = rule.size;

  const auto index = std::make_shared<media::jpeg::SeekIndex>(storage::cache_folder(), configure());
  const bool is_direct = space == rgb || space == gray;
  const auto run = [=](Call& call) {
    if (space == any) {
      const Tensor pixels = decode_any(call);
      return call.give(media::cut(pixels, rule.of(pixels.shape(), call), {}));
    }
    auto plan =
        open_encoded(call, space == gray ? image::Mode::gray : image::Mode::rgb, index.get());
    const Window window = rule.of(plan->shape(), call);
    const std::optional<media::Rect> rect = as_rect(window, plan->shape());
    if (!rect)
      fail<DataError>("a window of {} is empty, or leaves out channels", to_string(window.size));
    plan->crop(*rect);
    if (is_direct) return call.give(std::move(plan));
    call.give(in_color_space(computed(*plan, DType::uint8), rgb, space));
  };
  return {.outputs = {output}, .run = run, .gives_image = is_direct};
}

Operator image_decoder(const char* name, const char* summary, MakeRule make_rule,
                       const Parameters& own = {}) {
  Parameters all = {word("output_type", "RGB"), flag("adjust_orientation"), output_type()};
  for (const char* hint : {"affine", "cache_batch_copy", "cache_debug", "jpeg_fancy_upsampling",
                           "memory_stats", "split_stages", "use_chunk_allocator", "use_fast_idct"})
    all.push_back(flag(hint).tuning());
  for (const char* hint :
       {"cache_size", "cache_threshold", "device_memory_padding", "device_memory_padding_jpeg2k",
        "host_memory_padding", "host_memory_padding_jpeg2k", "hybrid_huffman_threshold",
        "preallocate_height_hint", "preallocate_width_hint"})
    all.push_back(integer(hint).tuning());
  return {name, summary, [=](const Site& site) { return bind_decoder(site, make_rule); },
          own + all + Parameters{word("cache_type").tuning(), number("hw_decoder_load").tuning()}};
}

Kernel bind_peek_image_shape(const Site& site) {
  require_bytes(site.input());
  const ColorSpace space = color_space(site, "image_type");
  const image::Mode mode = space == ColorSpace::any    ? image::Mode::unchanged
                           : space == ColorSpace::gray ? image::Mode::gray
                                                       : image::Mode::rgb;
  return {
      {{site.dtype_or(DType::int64), {3}}}, [=](const Call& call) {
        call.give(Tensor::copy_of(DType::int64, {3}, open_encoded(call, mode)->shape().begin()));
      }};
}

Kernel bind_read_file(const Site& site) {
  require_bytes(site.input());
  return {{{DType::uint8, {kVariable}}}, [files = make_file_system()](const Call& call) {
            const Tensor name = call.input();
            const std::string path(reinterpret_cast<const char*>(name.data()), name.bytes().size());
            if (path.find('\0') != std::string::npos)
              fail<DataError>("the path {} holds a zero byte", path);
            const auto file = files->open(path);
            file->read(0, call.output().allocate({file->size()}));
          }};
}

}  // namespace

Operators decoder_operators() {
  Operator slice =
      image_decoder("decoders.image_slice", "Decodes the part that `slice` would take.", slice_rule,
                    slice_parameters());
  slice.inputs = {1, 3};
  Operator random_crop =
      image_decoder("decoders.image_random_crop", "Decodes a part of random area and aspect.",
                    random_crop_rule, random_crop_parameters());
  random_crop.is_random = true;
  return {
      image_decoder("decoders.image", "Decodes an image to HWC pixels.", whole_image),
      image_decoder("decoders.image_crop", "Decodes the part that `crop` would take.", crop_rule,
                    crop_parameters()),
      slice,
      random_crop,
      {"peek_image_shape",
       "Reads an encoded image's height, width and channels.",
       bind_peek_image_shape,
       {output_type(), word("image_type", "RGB"), flag("adjust_orientation")}},
      {"io.file.read",
       "Reads the file whose path the input spells.",
       bind_read_file,
       {flag("dont_use_mmap").tuning(), flag("use_o_direct").tuning()}},
  };
}

}  // namespace feedline::compat::dali
