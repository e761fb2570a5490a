#pragma once

#include <array>
#include <optional>
#include <vector>

#include "media/image/jpeg/frame.h"
#include "media/image/jpeg/mcu_source.h"
#include "media/image/jpeg/progressive_scan.h"

namespace feedline::media::jpeg {

/// Decodes each scan of a progressive file down to a window's last row, and keeps the window's
/// coefficients. A file that is damaged or never reaches full precision counts as irregular.
class ProgressiveReader final : public McuSource {
 public:
  /// Both must outlive it.
  ProgressiveReader(const Frame& image, Bytes file) : image_(image), file_(file) {}

  void keep(int component, int side, std::int16_t* coefficients,
            std::ptrdiff_t row_stride) override;
  bool start(const Rect& window) override;
  void read(int row, int left, int count) override;

 private:
  struct Component {
    /// As `keep` gave them. A component that is not kept has no side.
    int side = 0;
    std::int16_t* out = nullptr;
    std::ptrdiff_t row_stride = 0;
    /// For each zigzag position: its lowest bit that has been sent, or nothing.
    std::array<std::optional<std::int8_t>, 64> precision{};
    BlockStore store;
  };

  // These return false where the file is irregular.
  bool read_segments();
  bool define_tables(Bytes segment);
  std::optional<Band> parse_band(Bytes parameters, int components) const;
  /// Moves `rest` past the scan's data.
  bool read_scan(Bytes header, Bytes& rest);
  static bool note_precision(Component& component, const Band& band);

  const Frame& image_;
  Bytes file_;
  Rect window_;
  std::array<Component, 3> components_;
  /// Four for the first coefficient, and then four for the others.
  std::array<std::optional<CanonicalCode>, 8> codes_;
  int restart_interval_ = 0;
};

}  // namespace feedline::media::jpeg
