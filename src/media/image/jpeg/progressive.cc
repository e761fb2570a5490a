#include "media/image/jpeg/progressive.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "media/image/kernels/idct.h"

namespace feedline::media::jpeg {
namespace {

enum Marker : std::uint8_t {
  progressive_frame = 0xC2,
  huffman_tables = 0xC4,
  end_of_image = 0xD9,
  start_of_scan = 0xDA,
  quantization_tables = 0xDB,
  restart_interval = 0xDD,
  first_application = 0xE0,
  last_application = 0xEF,
  comment = 0xFE,
};

constexpr int kLowestPrecision = 13;

std::size_t big_endian(Bytes two) { return (two[0] * 256) + two[1]; }

bool can_pass_over(int marker, int scans_read) {
  const bool is_note =
      marker == comment || (marker >= first_application && marker <= last_application);
  const bool is_header = marker == progressive_frame || marker == quantization_tables;
  return is_note || (is_header && scans_read == 0);
}

}  // namespace

void ProgressiveReader::keep(int component, int side, std::int16_t* coefficients,
                             std::ptrdiff_t row_stride) {
  components_[component].side = side;
  components_[component].out = coefficients;
  components_[component].row_stride = row_stride;
}

bool ProgressiveReader::start(const Rect& window) {
  window_ = window;
  const auto used = std::span(components_).first(image_.components.size());
  for (int i = 0; i < std::ssize(used); ++i) {
    const auto [down, across] = image_.blocks(i);
    used[i].store = BlockStore(
        {window.top * down, window.left * across, window.height * down, window.width * across},
        image_.mcus_per_row() * across);
  }
  // libjpeg smooths an image that lacks some bits.
  return read_segments() && std::ranges::all_of(used, [](const Component& own) {
           return std::ranges::count(own.precision, 0) == 64;
         });
}

bool ProgressiveReader::read_segments() {
  int scans = 0;
  for (Bytes rest = file_.subspan(2); rest.size() >= 2 && rest[0] == 0xFF;) {
    const int marker = rest[1];
    if (marker == end_of_image) return true;
    if (rest.size() < 4) break;
    const std::size_t length = big_endian(rest.subspan(2));
    if (length < 2 || length + 2 > rest.size()) break;
    const Bytes segment = rest.subspan(4, length - 2);
    rest = rest.subspan(length + 2);

    if (marker == start_of_scan) {
      if (++scans > kMostScans || !read_scan(segment, rest)) break;
    } else if (marker == huffman_tables) {
      if (!define_tables(segment)) break;
    } else if (marker == restart_interval && segment.size() == 2) {
      restart_interval_ = static_cast<int>(big_endian(segment));
    } else if (!can_pass_over(marker, scans)) {
      break;
    }
  }
  return false;
}

bool ProgressiveReader::define_tables(Bytes segment) {
  while (segment.size() > 16) {
    const int kind = segment[0] / 16;
    const int number = segment[0] % 16;
    const auto counts = segment.subspan<1, 16>();
    const std::size_t total = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
    std::array<std::uint8_t, 256> symbols{};
    if (kind > 1 || number > 3 || total > std::min(symbols.size(), segment.size() - 17))
      return false;
    std::ranges::copy(segment.subspan(17, total), symbols.begin());
    if (!codes_[(4 * kind) + number].emplace().build({counts, symbols})) return false;
    segment = segment.subspan(17 + total);
  }
  return segment.empty();
}

std::optional<Band> ProgressiveReader::parse_band(Bytes parameters, int components) const {
  const int before = parameters[2] / 16;
  const Band band{parameters[0], parameters[1], parameters[2] % 16, before > 0};
  const bool is_valid = band.first == 0
                            ? band.last == 0
                            : band.first <= band.last && band.last < 64 && components == 1;
  if (!is_valid || band.bit > kLowestPrecision || (band.refines && before != band.bit + 1) ||
      components > std::ssize(image_.components)) {
    return std::nullopt;
  }
  return band;
}

bool ProgressiveReader::note_precision(Component& component, const Band& band) {
  if (band.first > 0 && !component.precision[0]) return false;
  for (auto& sent :
       std::span(component.precision).subspan(band.first, band.last + 1 - band.first)) {
    if (band.refines ? sent != band.bit + 1 : sent.has_value()) return false;
    sent = band.bit;
  }
  return true;
}

bool ProgressiveReader::read_scan(Bytes header, Bytes& rest) {
  const int count = header.empty() ? 0 : header[0];
  if (count == 0 || std::ssize(header) != 4 + (2 * count)) return false;
  const std::optional<Band> band = parse_band(header.last(3), count);
  if (!band) return false;

  const ScanData data(rest);
  rest = data.rest();
  ProgressiveScan scan{data, *band, restart_interval_};
  bool is_wanted = band->first == 0;
  for (int i = 0; i < count; ++i) {
    const auto found =
        std::ranges::find(image_.components, header[1 + (2 * i)], &Frame::Component::id);
    if (found == image_.components.end()) return false;
    const auto number = static_cast<int>(found - image_.components.begin());
    Component& component = components_[number];
    const int table = band->first == 0 ? header[2 + (2 * i)] / 16 : header[2 + (2 * i)] % 16;
    if (table > 3 || !note_precision(component, *band)) return false;
    const std::optional<CanonicalCode>& code = codes_[table + (band->first == 0 ? 0 : 4)];
    if (!code && (band->first > 0 || !band->refines)) return false;
    is_wanted |= component.side > 1;

    // In a scan of one component, an MCU is a block, and there are no blocks beyond the image.
    const Size blocks = image_.blocks(number);
    const Size unit = count == 1 ? blocks : Size(1);
    const Size mcu(8 * image_.luma_blocks.height / unit.height,
                   8 * image_.luma_blocks.width / unit.width);
    scan.mcus = {divide_up(image_.size.height, mcu.height),
                 divide_up(image_.size.width, mcu.width)};
    scan.wanted_rows = std::min(scan.mcus.height, (window_.top + window_.height) * unit.height);
    scan.parts.push_back(
        {&component.store, count == 1 ? Size(1) : blocks, code ? &*code : nullptr});
  }
  return !is_wanted || decode_scan(scan);
}

void ProgressiveReader::read(int row, int left, int count) {
  for (int i = 0; i < std::ssize(image_.components) && components_[i].side > 0; ++i) {
    Component& own = components_[i];
    const auto [down, across] = image_.blocks(i);
    for (int y = 0; y < down; ++y) {
      const std::int16_t* block = own.store.block((row * down) + y, left * across);
      for (int x = 0; x < count * across; ++x, block += 64) {
        std::int16_t* out = own.out + (y * own.row_stride) + kernels::block_offset(x, own.side);
        *out = *block;
        for (std::ptrdiff_t line = 0; line < 8 && own.side > 1; ++line)
          std::memcpy(out + (line * kernels::kGroupRow), block + (8 * line), 8 * sizeof *block);
      }
    }
  }
}

}  // namespace feedline::media::jpeg
