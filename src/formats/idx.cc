#include "containers/array/rows.h"
#include "containers/shard_files.h"
#include "containers/signature.h"
#include "core/bytes.h"
#include "formats/registry/built_in.h"

// Two zero bytes, a type, the number of axes, their extents, and the elements. All is big-endian.

namespace feedline {
namespace {

std::optional<DType> type_of(std::string_view head) {
  if (head.size() < 4 || head[0] != 0 || head[1] != 0 || head[3] < 1 ||
      head[3] > static_cast<int>(Shape::kMaxRank))
    return std::nullopt;
  switch (head[2]) {
    case 0x08: return DType::uint8;
    case 0x09: return DType::int8;
    case 0x0B: return DType::int16;
    case 0x0C: return DType::int32;
    case 0x0D: return DType::float32;
    case 0x0E: return DType::float64;
    default: return std::nullopt;
  }
}

DType require_idx(std::string_view head) {
  if (const std::optional<DType> dtype = type_of(head)) return *dtype;
  fail<DataError>("not an IDX file: it is {}", media::describe_content(head.substr(0, 512)));
}

std::unique_ptr<RowShard> open_idx(const FileSystem& fs, const std::string& path) {
  const storage::Source source = storage::Source(fs, path).unpacked(require_idx);
  const std::string head = source.peek(0, 512);
  media::StoredArray array{
      .dtype = require_idx(head), .offset = 4 + (4 * head[3]), .big_endian = true};
  source.require(0, array.offset);
  for (std::int64_t at = 4; at < array.offset; at += 4)
    array.shape.push_back(__builtin_bswap32(load<std::uint32_t>(head, at)));
  if (array.bytes() < source.size() - array.offset) {
    fail<DataError>("its header says {}, but it holds {} bytes of data", to_string(array.shape),
                    source.size() - array.offset);
  }
  return std::make_unique<RowShard>(std::vector<RowArray>{{"array", source, array}});
}

}  // namespace

Format idx_format() {
  return {
      .name = "idx",
      .summary = "MNIST's format, plain or compressed: the field array, with a sample in each row.",
      .options = {samples_per_shard_option()},
      .open =
          [](const OpenRequest& request) {
            return make_row_reader("idx", request, shard_files(request), open_idx);
          },
      .claim =
          [](const Probe& probe) {
            // Two zeros and two small numbers are too little for a signature.
            return type_of(probe.head) ? claims::content : claims::none;
          },
      .other_names = {"mnist"},
  };
}

}  // namespace feedline
