#include <cstring>

#include "media/image/codecs/codecs.h"
#include "media/image/codecs/cursor.h"

namespace feedline::media {

int exif_orientation(Bytes exif) try {
  constexpr std::uint32_t kOrientationTag = 0x0112;
  constexpr std::uint32_t kLongType = 4;
  if (exif.size() >= 6 && std::memcmp(exif.data(), "Exif", 4) == 0) exif = exif.subspan(6);
  if (exif.empty()) return 1;

  Cursor cursor(exif, exif[0] == 'M' ? std::endian::big : std::endian::little);
  cursor.seek(4);
  cursor.seek(cursor.number(4));
  for (std::uint32_t entries = cursor.number(2); entries > 0; --entries) {
    const std::size_t next = cursor.position() + 12;
    if (cursor.number(2) == kOrientationTag) {
      const std::uint32_t type = cursor.number(2);
      cursor.take(4);
      const std::uint32_t value = cursor.number(type == kLongType ? 4 : 2);
      return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
    }
    cursor.seek(next);
  }
  return 1;
} catch (const DataError&) {
  return 1;
}

}  // namespace feedline::media
