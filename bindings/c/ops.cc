#include <feedline/array.h>
#include <feedline/audio.h>
#include <feedline/image.h>
#include <feedline/video.h>

#include <algorithm>

#include "arguments.h"
#include "handles.h"

namespace feedline::c {
namespace {

template <class Options>
Arguments& read_filter(Arguments& arguments, Options& options) {
  return arguments
      .choose("interpolation", options.interpolation, {"nearest", "bilinear", "bicubic"})
      .read("antialias", options.antialias);
}

template <class Options>
Arguments& read_fill(Arguments& arguments, Options& options) {
  return arguments.read("fill", options.fill)
      .choose("padding_mode", options.padding_mode, {"constant", "edge", "reflect", "symmetric"});
}

OpPtr decode(Arguments& arguments) {
  image::DecodeOptions options;
  arguments.choose("mode", options.mode, {"rgb", "gray", "unchanged"})
      .read("orient", options.orient)
      .read("exact", options.exact)
      .read("allow_truncated", options.allow_truncated)
      .read("shape", options.shape)
      .read("device", options.device)
      .read("max_value", options.max_value)
      .read("page", options.page)
      .finish();
  return image::decode(options);
}

OpPtr resize(Arguments& arguments) {
  image::ResizeOptions options;
  std::vector<int> size;
  read_filter(arguments, options).need("size", size).read("max_size", options.max_size).finish();
  if (size.size() == 1) {
    options.shorter = size[0];
  } else {
    convert(size, options.size);
  }
  return image::resize(options);
}

OpPtr random_resize(Arguments& arguments) {
  image::RandomResizeOptions options;
  read_filter(arguments, options)
      .need("min_size", options.min_size)
      .need("max_size", options.max_size)
      .finish();
  return image::random_resize(options);
}

OpPtr center_crop(Arguments& arguments) {
  image::CenterCropOptions options;
  arguments.need("size", options.size).finish();
  return image::center_crop(options);
}

OpPtr random_crop(Arguments& arguments) {
  image::RandomCropOptions options;
  read_fill(arguments, options)
      .need("size", options.size)
      .read("padding", options.padding)
      .read("pad_if_needed", options.pad_if_needed)
      .finish();
  return image::random_crop(options);
}

OpPtr random_resized_crop(Arguments& arguments) {
  image::RandomResizedCropOptions options;
  read_filter(arguments, options)
      .need("size", options.size)
      .read("scale", options.scale)
      .read("ratio", options.ratio)
      .finish();
  return image::random_resized_crop(options);
}

OpPtr random_flip(Arguments& arguments) {
  image::RandomFlipOptions options;
  arguments.read("p", options.p).read("vertical", options.vertical).finish();
  return image::random_flip(options);
}

OpPtr pad(Arguments& arguments) {
  image::PadOptions options;
  read_fill(arguments, options).need("padding", options.padding).finish();
  return image::pad(options);
}

OpPtr color_jitter(Arguments& arguments) {
  // One number is how far a factor may lie from its centre.
  const auto range = [&](const char* name, double centre, double lowest) {
    std::vector<double> given = {0};
    arguments.read(name, given);
    if (given.size() == 1) given = {std::max(lowest, centre - given[0]), centre + given[0]};
    image::Range bounds;
    convert(given, bounds);
    return bounds;
  };
  const image::ColorJitterOptions options{range("brightness", 1, 0), range("contrast", 1, 0),
                                          range("saturation", 1, 0), range("hue", 0, -1)};
  arguments.finish();
  return image::color_jitter(options);
}

OpPtr random_grayscale(Arguments& arguments) {
  image::RandomGrayscaleOptions options;
  arguments.read("p", options.p).finish();
  return image::random_grayscale(options);
}

OpPtr gaussian_blur(Arguments& arguments) {
  image::GaussianBlurOptions options;
  arguments.need("kernel_size", options.kernel_size).read("sigma", options.sigma).finish();
  // As in torchvision, this pair has the width first.
  std::swap(options.kernel_size.height, options.kernel_size.width);
  return image::gaussian_blur(options);
}

OpPtr solarize(Arguments& arguments) {
  image::SolarizeOptions options;
  arguments.read("threshold", options.threshold).read("p", options.p).finish();
  return image::solarize(options);
}

OpPtr rand_augment(Arguments& arguments) {
  image::RandAugmentOptions options;
  arguments.read("num_ops", options.num_ops)
      .read("magnitude", options.magnitude)
      .read("num_magnitude_bins", options.num_magnitude_bins)
      .choose("interpolation", options.interpolation, {"nearest", "bilinear", "bicubic"})
      .read("fill", options.fill)
      .finish();
  return image::rand_augment(options);
}

OpPtr random_erasing(Arguments& arguments) {
  image::RandomErasingOptions options;
  std::string value = "0";
  arguments.read("p", options.p)
      .read("scale", options.scale)
      .read("ratio", options.ratio)
      .read("value", value)
      .finish();
  convert(value == "random" ? "[]" : value, options.value);
  return image::random_erasing(options);
}

OpPtr normalize(Arguments& arguments) {
  image::NormalizeOptions options;
  arguments.read("mean", options.mean)
      .read("std", options.std)
      .read("dtype", options.dtype)
      .choose("layout", options.layout, {"HWC", "CHW", "THWC", "TCHW", "CTHW"}, Layout::hwc)
      .finish();
  return image::normalize(options);
}

OpPtr decode_audio(Arguments& arguments) {
  audio::DecodeOptions options;
  arguments.read("sample_rate", options.sample_rate)
      .read("downmix", options.downmix)
      .read("dtype", options.dtype)
      .read("offset", options.offset)
      .read("duration", options.duration)
      .read("quality", options.quality)
      .finish();
  return audio::decode(options);
}

OpPtr resample(Arguments& arguments) {
  audio::ResampleOptions options;
  arguments.need("sample_rate", options.sample_rate)
      .read("input_rate", options.input_rate)
      .read("quality", options.quality)
      .finish();
  return audio::resample(options);
}

OpPtr decode_video(Arguments& arguments) {
  video::DecodeOptions options;
  arguments.read("sequence_length", options.sequence_length)
      .read("stride", options.stride)
      .choose("clips", options.clips, {"all", "random", "uniform"})
      .read("fps", options.fps)
      .read("pad_sequences", options.pad_sequences)
      .read("rotate", options.rotate)
      .read("stream", options.stream)
      .finish();
  return video::decode(options);
}

OpPtr view(Arguments& arguments) {
  DType dtype{};
  Shape shape = {kVariable};
  arguments.need("dtype", dtype).read("shape", shape).finish();
  return array::view(dtype, shape);
}

OpPtr slice(Arguments& arguments) {
  array::SliceOptions options;
  arguments.read("start", options.start)
      .read("stop", options.stop)
      .read("step", options.step)
      .read("axis", options.axis)
      .finish();
  return array::slice(options);
}

OpPtr cast(Arguments& arguments) {
  DType dtype{};
  arguments.need("dtype", dtype).finish();
  return array::cast(dtype);
}

OpPtr transpose(Arguments& arguments) {
  std::vector<int> axes;
  arguments.read("axes", axes).finish();
  return array::transpose(axes);
}

OpPtr add(Arguments& arguments) {
  double value = 0;
  arguments.need("value", value).finish();
  return array::add(value);
}

OpPtr decode_npy(Arguments& arguments) {
  arguments.finish();
  return array::decode_npy();
}

OpPtr make_op(std::string_view name, fl_options options) {
  const Named<OpPtr (*)(Arguments&)> makers = {
      {"image.decode", decode},
      {"image.resize", resize},
      {"image.random_resize", random_resize},
      {"image.center_crop", center_crop},
      {"image.random_crop", random_crop},
      {"image.random_resized_crop", random_resized_crop},
      {"image.random_flip", random_flip},
      {"image.pad", pad},
      {"image.color_jitter", color_jitter},
      {"image.random_grayscale", random_grayscale},
      {"image.gaussian_blur", gaussian_blur},
      {"image.solarize", solarize},
      {"image.rand_augment", rand_augment},
      {"image.random_erasing", random_erasing},
      {"image.normalize", normalize},
      {"audio.decode", decode_audio},
      {"audio.resample", resample},
      {"video.decode", decode_video},
      {"array.view", view},
      {"array.slice", slice},
      {"array.cast", cast},
      {"array.transpose", transpose},
      {"array.add", add},
      {"array.decode_npy", decode_npy},
  };
  if (!makers.contains(name)) detail::throw_unknown_name("op", name, makers.names());
  try {
    Arguments arguments(options);
    return makers[name](arguments);
  } catch (Error& error) {
    error.add_context(name);
    throw;
  }
}

}  // namespace
}  // namespace feedline::c

using namespace feedline::c;

fl_status fl_op_create(const char* name, fl_options options, fl_op** op) {
  return result(op, [&] { return new fl_op{make_op(given(name, "the name"), options)}; });
}

void fl_op_free(fl_op* op) { delete op; }
