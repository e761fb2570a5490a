// Parquet, Arrow, JSON Lines, CSV by column, and Hugging Face's cards.

#include <algorithm>

#include "formats/hub/card.h"
#include "formats/hub/splits.h"
#include "storage/compression/seekable.h"
#include "support.h"

namespace feedline::fuzz {
namespace {

/// Whatever a scan accepts must read as the library decodes it.
void enter_block(std::string_view input) {
  using storage::Codec;
  if (input.size() < 3) return;
  const Codec codec = input[0] % 2 == 0 ? Codec::snappy : Codec::zstd;
  const std::int64_t size =
      static_cast<std::uint8_t>(input[1]) * 700 + static_cast<std::uint8_t>(input[2]);
  const std::string_view stored = input.substr(3);
  const auto read = [&](std::int64_t offset, std::span<std::byte> out) {
    check(stored.copy(reinterpret_cast<char*>(out.data()), out.size(), offset) == out.size());
  };
  const auto table = storage::SeekTable::scan(codec, {size, std::ssize(stored)}, read);
  if (!table || size < 2) return;
  std::vector<std::byte> whole(size);
  std::vector<std::byte> part(size / 2);
  table->read(size / 3, part, read);
  storage::decompress(codec, stored, whole);
  check(std::ranges::equal(part, std::span(whole).subspan(size / 3, part.size())));
}

void read_card(std::string_view input) {
  hub::card_features(hub::parse_card(input), "default");
  hub::matches_glob(input.substr(0, input.find('\n')), "data/train-00000-of-00001.parquet");
  hub::require_all_shards(hub::find_splits({std::string(input)}).at(0).value);
}

}  // namespace

std::vector<Way> ways() {
  return {
      as_dataset("parquet"),
      as_dataset("arrow"),
      as_dataset("jsonl"),
      as_dataset("csv", R"({"by_column": true})"),
      as_dataset(
          "jsonl",
          R"({"features": {"x": {"dtype": "float32", "shape": [null, 2]}}, "default": {"x": 0}})"),
      enter_block,
      read_card};
}

}  // namespace feedline::fuzz
