#include "media/image/png/rows.h"

#include <algorithm>
#include <cstring>

#include "core/bytes.h"
#include "core/error.h"
#include "media/image/kernels/unfilter.h"
#include "storage/compression/inflate.h"

namespace feedline::media::png {
namespace {

// Long enough for the inflater's full speed, and short enough to stay in the cache.
constexpr std::int64_t kStripBytes = 192 << 10;

/// The pixels of a pass lie on a grid.
struct Pass {
  int top;
  int left;
  int down;
  int across;

  /// How many of its rows lie above `y`, and how many of its columns before `x`.
  int rows_above(int y) const { return (y - top + down - 1) / down; }
  int columns_before(int x) const { return (x - left + across - 1) / across; }
};

constexpr std::array<Pass, 1> kOnePass = {{{0, 0, 1, 1}}};
constexpr std::array<Pass, 7> kAdam7 = {{{0, 0, 8, 8},
                                         {0, 4, 8, 8},
                                         {4, 0, 8, 4},
                                         {0, 2, 4, 4},
                                         {2, 0, 4, 2},
                                         {0, 1, 2, 2},
                                         {1, 0, 2, 1}}};

class RowReader {
 public:
  RowReader(const Chunks& file, const Rect& rect, const Pixels& out)
      : file_(file),
        rect_(rect),
        out_(out),
        data_(file.pixel_data()),
        stream_(as_text(data_.bytes())) {}

  /// False if the data ends too early.
  bool run() {
    const auto passes = file_.is_interlaced ? std::span<const Pass>(kAdam7) : kOnePass;
    const int bottom = rect_.top + rect_.height;
    for (const Pass& pass : passes) {
      if (!read_pass(pass, &pass == &passes.back() ? bottom : file_.size.height)) return false;
    }
    // The stream's own checksum follows its last byte.
    std::array<std::byte, 1> excess{};
    if (bottom == file_.size.height) stream_.read(excess);
    return true;
  }

 private:
  std::int64_t bytes_of(std::int64_t pixels) const {
    return ((pixels * file_.channels * file_.bits) + 7) / 8;
  }

  bool read_pass(const Pass& pass, int bottom) {
    // Each row starts with the number of its filter.
    const std::int64_t stride = 1 + bytes_of(pass.columns_before(file_.size.width));
    const int rows = pass.rows_above(bottom);
    if (stride == 1 || rows == 0) return true;
    const std::int64_t wanted = bytes_of(pass.columns_before(rect_.left + rect_.width));
    const std::int64_t strip_rows = std::clamp<std::int64_t>(kStripBytes / stride, 1, rows);
    const Tensor strip =
        Tensor::empty(DType::uint8, {(strip_rows * stride) + kernels::kUnfilterSlack});
    std::vector<std::uint8_t> above(wanted + kernels::kUnfilterSlack);
    std::vector<std::uint8_t> row(above.size());

    for (int done = 0; done < rows;) {
      const std::int64_t asked = std::min<std::int64_t>(strip_rows, rows - done);
      const auto got =
          static_cast<std::int64_t>(stream_.read(strip.bytes().first(asked * stride))) / stride;
      for (std::int64_t i = 0; i < got; ++i, ++done) {
        const std::uint8_t* filtered = &strip.span<std::uint8_t>()[i * stride];
        if (*filtered > kernels::kLastFilter)
          fail<DataError>("a row has the unknown filter {}", *filtered);
        kernels::unfilter({*filtered, filtered + 1, above.data(), row.data(), wanted, bytes_of(1)});
        const int y = pass.top + (done * pass.down) - rect_.top;
        if (y >= 0 && y < rect_.height) place(pass, {row.data(), row.data() + wanted}, out_.row(y));
        above.swap(row);
      }
      if (got < asked) return false;
    }
    return true;
  }

  /// Gives each sample a byte, or two in the processor's order, and puts it where it belongs.
  void place(const Pass& pass, Bytes row, std::uint8_t* out) {
    const std::ptrdiff_t first = pass.columns_before(rect_.left);
    const std::ptrdiff_t end = pass.columns_before(rect_.left + rect_.width);
    const std::ptrdiff_t size = out_.pixel_bytes();
    const std::uint8_t* from = row.data();
    if (file_.bits != 8) {
      samples_.resize(end * size);
      if (file_.bits == 16) swap_pairs(row.subspan(first * size), samples_.data() + (first * size));
      if (file_.bits < 8)
        unpack_bits(from, file_.bits,
                    file_.color == Raster::Color::palette ? 1 : full_scale(file_.bits), samples_);
      from = samples_.data();
    }
    if (pass.across == 1) {
      std::copy(from + (first * size), from + (end * size), out);
      return;
    }
    for (std::ptrdiff_t x = first; x < end; ++x)
      std::copy_n(from + (x * size), size,
                  out + ((pass.left + (x * pass.across) - rect_.left) * size));
  }

  static void swap_pairs(Bytes from, std::uint8_t* __restrict out) {
    for (std::size_t i = 0; i < from.size() / 2; ++i) {
      std::uint16_t sample = 0;
      std::memcpy(&sample, &from[2 * i], 2);
      sample = __builtin_bswap16(sample);
      std::memcpy(out + (2 * i), &sample, 2);
    }
  }

  const Chunks& file_;
  Rect rect_;
  Pixels out_;
  Tensor data_;
  storage::ZlibReader stream_;
  std::vector<std::uint8_t> samples_;
};

}  // namespace

Raster read_rect(const Chunks& file, const Rect& rect, bool allow_truncated) {
  Raster raster(rect.height, rect.width, file.channels,
                file.bits == 16 ? DType::uint16 : DType::uint8, file.color);
  raster.palette = file.palette;
  const bool may_lack_rows = allow_truncated && file.is_cut;
  if (may_lack_rows) std::ranges::fill(raster.pixels.bytes(), std::byte{0});
  if (!RowReader(file, rect, Pixels::of(raster.pixels)).run() && !may_lack_rows)
    fail<DataError>("{}", file.is_cut ? "the file is cut short" : "its pixel data is too short");
  return raster;
}

}  // namespace feedline::media::png
