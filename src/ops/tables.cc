// The option tables that have yet to move into their ops' files.

#include <feedline/array.h>
#include <feedline/audio.h>
#include <feedline/video.h>

#include "ops/image/options.h"

namespace feedline {

namespace image {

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
      .factory = factory<O>([](const O& o) { return std::const_pointer_cast<Op>(decode(o)); })};
}

}  // namespace image

namespace audio {

OpDefinition decode_op() {
  using O = DecodeOptions;
  return {
      .name = "audio.decode",
      .summary =
          "Decodes WAV, FLAC, Ogg, Opus, MP3, SPHERE and more, and with FFmpeg a video's audio.",
      .options =
          {{"sample_rate", &O::sample_rate, Value(),
            "Resamples to this rate, in hertz. Without it, each file keeps its own."},
           {"downmix", &O::downmix, true,
            "Takes the mean of the channels, and leaves out their axis."},
           {"dtype", &O::dtype, "float32",
            "\"float32\" from -1 to 1, or \"int16\" or \"int32\" at the type's full scale."},
           {"offset", &O::offset, 0, "Where the part to decode starts, in seconds."},
           {"duration", &O::duration, Value(),
            "The length of that part in seconds. It is cut at the file's end."},
           {"quality", &O::quality, 50,
            "The quality of resampling, from 0 to 100. Below 25 is soxr's low quality, below 50 "
            "medium, below 75 high, and the rest very high."}},
      .positional = 1,
      .factory = factory<O>([](const O& o) { return std::const_pointer_cast<Op>(decode(o)); })};
}

}  // namespace audio

namespace audio {

OpDefinition resample_op() {
  using O = ResampleOptions;
  return {
      .name = "audio.resample",
      .summary = "Changes the rate: n samples become ceil(n * sample_rate / input_rate).",
      .options =
          {{"sample_rate", &O::sample_rate, kRequired,
            "The new rate, in hertz. A field `sample_rate` is brought up to date."},
           {"input_rate", &O::input_rate, Value(),
            "The old rate. It is needed only if neither the schema, a `decode` just before, nor "
            "a field `sample_rate` tells it."},
           {"quality", &O::quality, 50,
            "The quality of resampling, from 0 to 100. Below 25 is soxr's low quality, below 50 "
            "medium, below 75 high, and the rest very high."}},
      .positional = 1,
      .factory = factory<O>([](const O& o) { return std::const_pointer_cast<Op>(resample(o)); })};
}

}  // namespace audio

namespace video {

OpDefinition decode_op() {
  using O = DecodeOptions;
  return {.name = "video.decode",
          .summary =
              "Decodes a clip, as uint8 RGB of shape (T, H, W, 3), from the bytes of a video "
              "file.\n\nImage ops that follow crop and resize it before its colours are converted.",
          .options =
              {{"sequence_length", &O::sequence_length, Value(),
                "The number of frames in the clip. Without it, the clip runs to the video's end."},
               {"stride", &O::stride, 1, "The distance between the clip's frames."},
               {"clips", &O::clips, "all",
                "\"all\" takes the video's first clip, \"uniform\" its middle one, and \"random\" "
                "any.",
                choice<Clips>({"all", "random", "uniform"})},
               {"fps", &O::fps, Value(),
                "Drops or repeats frames to reach this rate, before `stride` applies."},
               {"pad_sequences", &O::pad_sequences, false,
                "If the video is too short, fills the clip with black instead of the last frame."},
               {"rotate", &O::rotate, true, "Turns the frames as a player does."},
               {"stream", &O::stream, Value(),
                "The stream to decode, among all of the file's, from 0. By default, the best video "
                "stream."}},
          .positional = 1,
          .factory = factory<O>([](const O& o) { return std::const_pointer_cast<Op>(decode(o)); })};
}

}  // namespace video

namespace array {

struct LookupArguments {
  LookupTable table;
  Tensor fallback;
};

OpDefinition lookup_op() {
  using O = LookupArguments;
  return {.name = "array.lookup",
          .summary = "Replaces each integer or text by its entry in a table.",
          .options =
              {{"table", &O::table, kRequired,
                "A dict whose keys are integers or text, or an array with a row for each integer "
                "from 0."},
               {"default", &O::fallback, Value(),
                "The value for a key that is not in the table, which otherwise is a data error."}},
          .factory = factory<O>([](const O& o) {
            return std::const_pointer_cast<Op>(lookup({o.table.keys, o.table.values, o.fallback}));
          })};
}

}  // namespace array

namespace array {

struct DecodeNpyOptions {
  std::optional<Feature> feature;
};

OpDefinition decode_npy_op() {
  using O = DecodeNpyOptions;
  return {
      .name = "array.decode_npy",
      .summary = "Decodes the array in the bytes of a .npy file.",
      .options = {{"feature", &O::feature, Value(),
                   "The arrays' type and shape. Without it, the first 100 samples decide."}},
      .factory =
          factory<O>([](const O& o) { return std::const_pointer_cast<Op>(decode_npy(o.feature)); }),
  };
}

}  // namespace array

namespace general {

struct RandomApplyOptions {
  Ops ops;
  double p;
};

OpDefinition random_apply_op() {
  using O = RandomApplyOptions;
  return {.name = "random_apply",
          .summary = "Applies either all of several ops or none of them, at random.",
          .options = {{"ops", &O::ops, kRequired,
                       "The ops. Together they must keep the field's type and axes."},
                      {"p", &O::p, 0.5, "The probability that they are applied to a sample."}},
          .factory = factory<O>(
              [](const O& o) { return std::const_pointer_cast<Op>(random_apply(o.ops, o.p)); })};
}

}  // namespace general

}  // namespace feedline
