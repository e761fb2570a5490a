#include "containers/array/npy.h"

#include <algorithm>
#include <array>

#include "containers/signature.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/text.h"

namespace feedline::media {
namespace {

constexpr std::int64_t kUsualHeaderBytes = 128;
constexpr std::int64_t kLongestHeader = 1 << 20;

/// Reads the Python dict of a header.
class Literal {
 public:
  explicit Literal(std::string_view text) : all_(trim(text)), rest_(all_) {}

  bool accept(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void check(bool is_valid) const {
    if (!is_valid) fail<DataError>("the header is damaged: {:.120}", all_);
  }

  std::string_view string() {
    accept("u");
    const char quote = accept("'") ? '\'' : '"';
    check(quote == '\'' || accept("\""));
    const std::size_t end = rest_.find(quote);
    check(end != std::string_view::npos);
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  Shape tuple() {
    Shape shape;
    check(accept("("));
    for (bool more = true; !accept(")"); more = accept(",")) {
      const std::size_t digits = std::min(rest_.find_first_not_of("0123456789"), rest_.size());
      const std::int64_t extent = parse_number<std::int64_t>(rest_.substr(0, digits)).value_or(-1);
      check(more && extent >= 0);
      shape.push_back(extent);
      rest_.remove_prefix(digits);
      accept("L");  // Python 2 wrote these.
    }
    return shape;
  }

  std::string_view rest() const { return rest_; }

 private:
  std::string_view all_;
  std::string_view rest_;
};

StoredArray parse_header(std::string_view text) {
  StoredArray array;
  Literal literal(text);
  unsigned seen = 0;
  literal.check(literal.accept("{"));
  for (bool more = true; !literal.accept("}"); more = literal.accept(",")) {
    const std::string_view key = literal.string();
    literal.check(more && literal.accept(":"));
    if (key == "descr") {
      if (literal.accept("["))
        fail<DataError>("its dtype is structured: [{:.80}",
                        literal.rest().substr(0, literal.rest().find(']') + 1));
      parse_numpy_type(literal.string(), array);
      seen |= 1;
    } else if (key == "shape") {
      array.shape = literal.tuple();
      seen |= 2;
    } else {
      array.fortran_order = literal.accept("True");
      literal.check(key == "fortran_order" && (array.fortran_order || literal.accept("False")));
      seen |= 4;
    }
  }
  literal.check(seen == 7 && trim(literal.rest()).empty());
  return array;
}

}  // namespace

void parse_numpy_type(std::string_view description, StoredArray& array) {
  using enum DType;
  static constexpr auto kCodes =
      std::to_array<std::pair<std::string_view, DType>>({{"b1", boolean},
                                                         {"?", boolean},
                                                         {"i1", int8},
                                                         {"i2", int16},
                                                         {"i4", int32},
                                                         {"i8", int64},
                                                         {"u1", uint8},
                                                         {"u2", uint16},
                                                         {"u4", uint32},
                                                         {"u8", uint64},
                                                         {"f2", float16},
                                                         {"f4", float32},
                                                         {"f", float32},
                                                         {"f8", float64},
                                                         {"d", float64},
                                                         {"c8", complex64},
                                                         {"c16", complex128}});
  array.big_endian = description.starts_with('>');
  const std::string_view code =
      description.substr(std::min(description.find_first_not_of("<>|="), description.size()));
  for (const auto& [known, dtype] : kCodes) {
    array.dtype = dtype;
    if (code == known || code == to_string(dtype)) return;
  }
  const char* kind = code.starts_with('O') ? "Python objects, which are never unpickled"
                     : code.starts_with('U') || code.starts_with('S')
                         ? "text"
                         : "no number type that tensors have";
  fail<DataError>("its dtype '{}' holds {}", description, kind);
}

StoredArray read_npy_header(std::int64_t size, const ReadBytes& read) {
  std::string head(std::min(size, kUsualHeaderBytes), '\0');
  read(0, std::as_writable_bytes(std::span(head)));
  if (!is_npy(head)) fail<DataError>("not a .npy file: it is {}", describe_content(head));
  if (head.size() < 12) fail<DataError>("the header is cut short");
  const int version = static_cast<std::uint8_t>(head[6]);
  if (version < 1 || version > 3 || head[7] != 0)
    fail<DataError>("version {}.{} of .npy is not supported", version, +head[7]);

  const std::int64_t begin = version == 1 ? 10 : 12;
  const std::int64_t end =
      begin + (version == 1 ? load<std::uint16_t>(head, 8) : load<std::uint32_t>(head, 8));
  if (end > size || end > kLongestHeader)
    fail<DataError>("the header of {} bytes is cut short, or too long", end);
  const std::int64_t known = std::ssize(head);
  head.resize(end);
  if (end > known) read(known, std::as_writable_bytes(std::span(head).subspan(known)));
  StoredArray array = parse_header(std::string_view(head).substr(begin));
  array.offset = end;
  return array;
}

void require_complete(const StoredArray& array, std::int64_t size) {
  if (array.bytes() > size - array.offset) {
    fail<DataError>(
        "it is cut short: {} {} needs {} bytes from byte {} on, but the file ends at {}",
        to_string(array.dtype), to_string(array.shape), array.bytes(), array.offset, size);
  }
}

ReadBytes reading_from(std::string_view bytes) {
  return [bytes](std::int64_t offset, std::span<std::byte> out) {
    std::ranges::copy(as_bytes(bytes.substr(offset, out.size())), out.begin());
  };
}

}  // namespace feedline::media
