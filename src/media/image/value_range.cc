#include "media/image/value_range.h"

#include <algorithm>
#include <optional>

#include "containers/signature.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/text.h"
#include "media/image/codecs/codecs.h"

namespace feedline::media {
namespace {

constexpr std::int64_t kImagesInspected = 100;
constexpr int kMostBadFiles = 3;
constexpr int kHighest12BitValue = 4095;

bool is_named_jpeg(std::string_view name) {
  const std::string ending = to_lower(name.substr(name.rfind('.') + 1));
  return ending == "jpg" || ending == "jpeg";
}

/// None unless it has 16 bits and states no range. A bad file is a DataError.
std::optional<int> highest_unstated_value(const Tensor& files,
                                          const image::DecodeOptions& options) {
  if (files.shape()[0] == 0) fail<DataError>("it is empty");
  const std::string_view file =
      files.dtype() == DType::bytes ? files.string(0) : as_text(files.bytes());
  const std::optional<ImageFormat> format = image_format(file);
  if (!format) fail<DataError>("it is no image");
  if (format != ImageFormat::png && format != ImageFormat::tiff && format != ImageFormat::jpeg2000)
    return std::nullopt;
  const auto opened = open_raster(
      *format, {reinterpret_cast<const std::uint8_t*>(file.data()), file.size()}, options);
  if (opened->header().dtype != DType::uint16) return std::nullopt;
  const Raster raster = opened->read(Rect::of(opened->header().size));
  if (raster.white) return std::nullopt;
  return raster.highest_value();
}

}  // namespace

void refuse_unstated_range(const Dataset& files, const image::DecodeOptions& options,
                           std::string_view cure) {
  const std::string& field = files.schema().at(0).name;
  int highest = 0;
  std::int64_t brightest = 0;
  // Those of 16 bits without a range, less the others. One dark file among photos is just dark.
  int lead = 0;
  int bad_files = 0;
  for (std::int64_t index = 0; index < std::min(files.size(), kImagesInspected); ++index) {
    try {
      const bool is_jpeg = is_named_jpeg(field) || is_named_jpeg(files.reader()->name(index));
      const auto value =
          is_jpeg ? std::nullopt : highest_unstated_value(files[index][field], options);
      lead += value ? 1 : -1;
      if (lead < 0 || value > kHighest12BitValue) return;
      if (value > highest) brightest = index;
      highest = std::max(highest, value.value_or(0));
    } catch (const DataError&) {
      // It is reported when it is read.
      if (++bad_files > kMostBadFiles && highest == 0) return;
    } catch (const IoError&) {
      return;
    }
  }
  if (highest == 0) return;
  fail<DataError>(
      "{}: it has 16 bits and states no range, but no value in the first images is above {}, so 8 "
      "bits would be nearly black: {}",
      files.source(brightest), highest, cure);
}

}  // namespace feedline::media
