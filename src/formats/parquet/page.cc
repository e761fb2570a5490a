#include "formats/parquet/page.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "formats/parquet/bit_packing.h"
#include "formats/parquet/codecs.h"

namespace feedline::parquet {
namespace {

bool uses_dictionary(const PageHeader& header) {
  return header.has_rows() && (header.encoding == Encoding::plain_dictionary ||
                               header.encoding == Encoding::rle_dictionary);
}

class PageDecoder {
 public:
  PageDecoder(const storage::Source& file, const PageHeader& header, const Leaf& leaf,
              std::int64_t codec)
      : file_(file), leaf_(leaf), header_(header), codec_(header_.is_compressed ? codec : 0) {
    page_.entries = header_.values;
    if (header_.kind == PageHeader::Kind::dictionary) header_.encoding = Encoding::plain;
  }

  Page decode(const std::function<const Page&()>& dictionary) {
    if (has_large_values())
      page_.cells = CellMap::of(file_, header_, block_codec(codec_), header_.values + 2);
    page_.cells ? decode_in_place(*page_.cells) : decode_whole(dictionary);
    return std::move(page_);
  }

 private:
  bool has_large_values() const {
    const bool has_sized_levels =
        header_.repetition_encoding == Encoding::rle || leaf_.max_repetition == 0;
    return leaf_.element.physical == Physical::byte_array && is_string(leaf_.dtype) &&
           header_.encoding == Encoding::plain && has_sized_levels &&
           (header_.definition_encoding == Encoding::rle || leaf_.max_definition == 0) &&
           header_.plain_bytes >= kLargeValueBytes * std::max<std::int64_t>(header_.values, 1);
  }

  void decode_in_place(const CellMap& cells) {
    const Tensor v2_levels = file_.bytes(header_.begin, header_.level_bytes());
    const std::size_t values =
        read_levels(as_text(v2_levels.bytes()), [&](auto, int width, auto out) {
          decode_hybrid(as_text(cells.read(file_, page_.first_cell++).bytes()), width, out);
        });
    if (page_.first_cell + values > cells.size()) throw DataError("it ends too soon");
  }

  void decode_whole(const std::function<const Page&()>& dictionary) {
    const Tensor stored = file_.bytes(header_.begin, header_.stored_bytes);
    const std::string_view all = as_text(stored.bytes());
    if (header_.crc) require_checksum(header_, storage::crc32(all));
    const std::string_view packed = all.substr(header_.level_bytes());
    const Tensor plain =
        codec_ == 0 || packed.empty()
            ? stored
            : decompress_page(codec_, packed, header_.plain_bytes - header_.level_bytes());
    Input in(plain.data() == stored.data() ? packed : as_text(plain.bytes()));

    const std::size_t count = read_levels(all, [&](Encoding encoding, int width, auto out) {
      if (encoding == Encoding::bit_packed) return decode_old_bit_packed(in, width, out);
      if (encoding != Encoding::rle) throw DataError("its levels have an unknown encoding");
      decode_hybrid(in.sized(), width, out);
    });
    if (!uses_dictionary(header_)) {
      page_.values = decode_values(leaf_, header_.encoding, plain, in.rest(), count);
    } else if (count > 0) {
      look_up(in, count, dictionary());
    }
  }

  void look_up(Input& in, std::size_t count, const Page& dictionary) {
    const int width = in.byte();
    std::vector<std::uint32_t> indices(count);
    decode_hybrid(in.rest(), width, std::span(indices));
    const std::size_t size = dictionary.entries;
    if (std::ranges::max(indices) >= size)
      fail<DataError>("an index lies outside the dictionary's {} values", size);
    if (is_string(leaf_.dtype)) {
      page_.indices = std::move(indices);
    } else {
      page_.values = gather(dictionary.values, indices);
    }
  }

  /// Returns how many values follow. `read_v1(encoding, width, out)` takes the next run of levels.
  template <class ReadV1>
  std::size_t read_levels(std::string_view v2_levels, const ReadV1& read_v1) {
    if (!header_.has_rows()) return page_.entries;
    const auto read = [&](std::uint8_t highest, Encoding encoding, std::string_view v2_bytes) {
      std::vector<std::uint8_t> levels(highest > 0 ? page_.entries : 0);
      if (highest == 0) return levels;
      const int width = std::bit_width(highest);
      header_.kind == PageHeader::Kind::data ? read_v1(encoding, width, std::span(levels))
                                             : decode_hybrid(v2_bytes, width, std::span(levels));
      if (!levels.empty() && std::ranges::max(levels) > highest)
        throw DataError("a level is too high");
      return levels;
    };
    page_.repetitions = read(leaf_.max_repetition, header_.repetition_encoding,
                             v2_levels.substr(0, header_.repetition_bytes));
    page_.definitions = read(leaf_.max_definition, header_.definition_encoding,
                             v2_levels.substr(header_.repetition_bytes, header_.definition_bytes));
    if (std::cmp_equal(std::ranges::count(page_.definitions, leaf_.max_definition), page_.entries))
      page_.definitions = std::vector<std::uint8_t>();
    return page_.repetitions.empty() && page_.definitions.empty() ? page_.entries : find_rows();
  }

  std::size_t find_rows() {
    std::vector<Page::RowStart>& starts = page_.starts.emplace();
    const std::span<const std::uint8_t> repetitions = page_.repetitions;
    const std::span<const std::uint8_t> definitions = page_.definitions;
    std::uint32_t values = 0;
    for (std::uint32_t entry = 0; entry < page_.entries; ++entry) {
      if (repetitions.empty() || repetitions[entry] == 0) starts.push_back({entry, values});
      values += definitions.empty() || definitions[entry] == leaf_.max_definition ? 1 : 0;
    }
    starts.shrink_to_fit();
    return values;
  }

  const storage::Source& file_;
  const Leaf& leaf_;
  PageHeader header_;
  std::int64_t codec_;
  Page page_;
};

}  // namespace

std::int64_t Page::bytes() const {
  const std::size_t own = repetitions.size() + definitions.size() +
                          (starts ? starts->size() * sizeof(RowStart) : 0) +
                          (indices.size() * sizeof(std::uint32_t)) + sizeof(Page);
  return static_cast<std::int64_t>(own) + values.bytes() + (cells ? cells->bytes() : 0);
}

Page decode_page(const storage::Source& file, const PageHeader& header, const Leaf& leaf,
                 std::int64_t codec, const std::function<const Page&()>& dictionary) {
  return PageDecoder(file, header, leaf, codec).decode(dictionary);
}

}  // namespace feedline::parquet
