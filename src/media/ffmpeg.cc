#include "media/ffmpeg.h"

#include <feedline/config.h>
#include <feedline/error.h>

#include <algorithm>

#include "containers/signature.h"
#include "core/module.h"

namespace feedline::media::ffmpeg {
namespace {

constexpr std::string_view kAdvice =
    "this needs the libraries of the FFmpeg that Feedline was built for: install the package "
    "ffmpeg; or install libavformat-dev, libswscale-dev and libswresample-dev, and build Feedline "
    "again";

constexpr Host kHost = {
    .throw_data_error = [](const std::string& message) { throw DataError(message); },
    .throw_error = [](const std::string& message) { throw Error(message); },
    .describe_content = describe_content,
    .max_pixels = [] { return configure()["max_pixels"].integer(); },
};

}  // namespace

const Module& module() {
  using Entry = const Module*(const Host*);
  static const Module* const loaded =
      reinterpret_cast<Entry*>(load_module("ffmpeg", kInterfaceVersion, kAdvice))(&kHost);
  return *loaded;
}

Input input_of(std::span<const std::byte> bytes) {
  return {std::ssize(bytes), [bytes](std::int64_t offset, std::span<std::byte> out) {
            std::ranges::copy(bytes.subspan(offset, out.size()), out.begin());
          }};
}

}  // namespace feedline::media::ffmpeg
