#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "formats/parquet/cell_map.h"
#include "formats/parquet/values.h"
#include "storage/cache/chunk_cache.h"

namespace feedline::parquet {

/// From this mean size on, values are left in the file.
inline constexpr std::int64_t kLargeValueBytes = 16 << 10;

/// A decoded page of data, or a dictionary. An entry is a value, a null or an empty list.
struct Page final : storage::Chunk {
  struct RowStart {
    std::uint32_t entry;
    std::uint32_t value;
  };

  std::int64_t bytes() const override;

  std::size_t rows() const { return starts ? starts->size() : entries; }
  RowStart start_of(std::size_t row) const {
    return starts ? (*starts)[row]
                  : RowStart{static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(row)};
  }

  std::size_t entries = 0;
  /// Each is empty if all its levels would be 0, or for definitions the highest.
  std::vector<std::uint8_t> repetitions;
  std::vector<std::uint8_t> definitions;
  /// None if each row is one value.
  std::optional<std::vector<RowStart>> starts;

  // The values are one of these three: decoded, in the file from `first_cell` on, or strings of the
  // dictionary.
  Values values;
  std::optional<CellMap> cells;
  std::size_t first_cell = 0;
  std::vector<std::uint32_t> indices;
};

/// `dictionary` gives the column chunk's, and is called only if the page needs it. Damage is a
/// DataError.
Page decode_page(const storage::Source& file, const PageHeader& header, const Leaf& leaf,
                 std::int64_t codec, const std::function<const Page&()>& dictionary);

}  // namespace feedline::parquet
