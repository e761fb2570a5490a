#include "formats/zarr/document.h"

#include <algorithm>

#include "core/bytes.h"
#include "core/text.h"

namespace feedline::zarr {
namespace {

constexpr std::size_t kLongestDocument = std::size_t{64} << 20;

bool needs_quotes(std::string_view word) {
  return word == "NaN" || word == "Infinity" || word == "-Infinity" ||
         (word.size() >= 19 && !parse_number<std::int64_t>(word) &&
          parse_number<std::uint64_t>(word));
}

std::string with_words_quoted(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    std::size_t length =
        std::clamp<std::size_t>(text.find_first_of("\",:[]{} \t\r\n"), 1, text.size());
    if (text[0] == '"') {
      while (length < text.size() && text[length] != '"') length += text[length] == '\\' ? 2 : 1;
      ++length;
    }
    const std::string_view token = text.substr(0, length);
    result += needs_quotes(token) ? fmt::format("\"{}\"", token) : std::string(token);
    text.remove_prefix(token.size());
  }
  return result;
}

}  // namespace

std::optional<Value> read_document(const Store& store, const std::string& key) {
  const std::optional<Tensor> bytes = store.read(key);
  if (!bytes) return std::nullopt;
  const std::string_view text = as_text(bytes->bytes());
  if (text.size() > kLongestDocument) fail<DataError>("{}: it is larger than 64 MiB", key);
  return interpreting(key, [&] {
    Value document = parse_json(with_words_quoted(text));
    document.map();
    return document;
  });
}

const Value& part_of(const Value& document, std::initializer_list<std::string_view> names) {
  static const auto* const nothing = new Value;
  const Value* part = &document;
  for (const std::string_view name : names)
    part = part->is<Value::Map>() && part->map().contains(name) ? &part->map()[name] : nothing;
  return *part;
}

}  // namespace feedline::zarr
