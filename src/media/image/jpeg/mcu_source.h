#pragma once

#include <cstddef>
#include <cstdint>

#include "media/image/pixels.h"

namespace feedline::media::jpeg {

/// Gives the coefficients of an image's MCUs. For one thread, which may have only one at a time.
class McuSource {
 public:
  /// The most MCUs that one `read` takes. Their coefficients stay in the cache.
  static constexpr int kMostMcus = 64;

  McuSource() = default;
  McuSource(const McuSource&) = delete;
  McuSource& operator=(const McuSource&) = delete;
  virtual ~McuSource() = default;

  /// Where the blocks of a component go, laid out for an inverse DCT to `side`, with `row_stride`
  /// between an MCU's rows of blocks. They hold zeros before each `read`.
  virtual void keep(int component, int side, std::int16_t* coefficients,
                    std::ptrdiff_t row_stride) = 0;
  /// Follows `keep`. Only the MCUs of `window` will be read. False if the file is irregular in a
  /// way that is better left to libjpeg-turbo.
  virtual bool start(const Rect& window) = 0;
  /// Gives `count` MCUs of a row, which lie after all that were read before. Damaged data is a
  /// DataError.
  virtual void read(int row, int left, int count) = 0;
};

}  // namespace feedline::media::jpeg
