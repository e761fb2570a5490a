#include "formats/hdf5/datatype.h"

#include <algorithm>
#include <array>
#include <bit>

#include "formats/hdf5/btree.h"

namespace feedline::hdf5 {
namespace {

using Kind = Datatype::Kind;

constexpr int kDeepestType = 4;

enum class TypeClass : std::uint8_t {
  integer,
  floating,
  time,
  string,
  bit_field,
  opaque,
  compound,
  reference,
  enumeration,
  variable,
  array,
  complex,
};

/// What every type begins with.
struct TypeHead {
  explicit TypeHead(Cursor& body) {
    const int first = body.u8();
    type_class = static_cast<TypeClass>(first & 15);
    version = first >> 4;
    flags = static_cast<int>(body.number(3));
    bytes = body.u32();
  }

  std::size_t name_alignment() const { return version < 3 ? 8 : 1; }

  TypeClass type_class;
  int version;
  int flags;
  std::int64_t bytes;
};

[[noreturn]] void refuse_type(std::string_view name) {
  fail<DataError>("its type, {}, is not supported: choose other arrays with keys=", name);
}

Datatype parse_type(Cursor& body, int depth);

Datatype parse_number_type(Cursor& body, int depth, std::string_view outer) {
  const Datatype type = parse_type(body, depth + 1);
  if (type.kind != Kind::number) refuse_type(fmt::format("{} of strings or vectors", outer));
  return type;
}

Datatype parse_integer(const TypeHead& head, Cursor& body) {
  const int offset = body.u16();
  const int precision = body.u16();
  const auto bytes = static_cast<std::uint64_t>(head.bytes);
  if (offset != 0 || precision != 8 * head.bytes || bytes > 8 || !std::has_single_bit(bytes))
    refuse_type(fmt::format("an integer of {} bits in {} bytes", precision, bytes));
  const bool is_signed = head.type_class == TypeClass::integer && (head.flags & 8) != 0;
  const int first = static_cast<int>(is_signed ? DType::int8 : DType::uint8);
  return {Kind::number, head.bytes, static_cast<DType>(first + std::countr_zero(bytes)),
          (head.flags & 1) != 0};
}

Datatype parse_float(const TypeHead& head, Cursor& body) {
  constexpr int kIsVax = 0x40;
  // The offset, the precision, the place and size of the exponent and of the mantissa, and the
  // bias.
  const std::array<std::int64_t, 7> layout = {body.u16(), body.u16(), body.u8(), body.u8(),
                                              body.u8(),  body.u8(),  body.u32()};
  for (const auto& [dtype, exponent] :
       {std::pair{DType::float16, 5}, std::pair{DType::bfloat16, 8}, std::pair{DType::float32, 8},
        std::pair{DType::float64, 11}}) {
    const auto bits = static_cast<std::int64_t>(8 * item_size(dtype));
    const std::int64_t mantissa = bits - 1 - exponent;
    const std::array<std::int64_t, 7> usual = {
        0, bits, mantissa, exponent, 0, mantissa, (1 << (exponent - 1)) - 1};
    if (layout == usual && 8 * head.bytes == bits && (head.flags & kIsVax) == 0)
      return {Kind::number, head.bytes, dtype, (head.flags & 1) != 0};
  }
  refuse_type(fmt::format("a float of {} bits with {} for the exponent", layout[1], layout[3]));
}

Datatype complex_of(const Datatype& part, const TypeHead& head) {
  if ((part.dtype != DType::float32 && part.dtype != DType::float64) || part.axes.rank() > 0 ||
      head.bytes != 2 * part.bytes)
    refuse_type(fmt::format("a pair of {}", to_string(part.dtype)));
  return {Kind::number, head.bytes, part.bytes == 4 ? DType::complex64 : DType::complex128,
          part.big_endian};
}

/// Only h5py's complex numbers.
Datatype parse_compound(const TypeHead& head, Cursor& body, int depth) {
  Datatype part;
  for (const std::string_view name : {"r", "i"}) {
    if ((head.flags & 0xFFFF) != 2 || body.name(head.name_alignment()) != name)
      refuse_type("a compound");
    const std::uint64_t offset = body.number(head.version < 3 ? 4 : bytes_to_hold(head.bytes));
    const Datatype own =
        parse_number_type(body.skip(head.version == 1 ? 28 : 0), depth, "a compound");
    const bool fits = name == "r" || (own.dtype == part.dtype && own.big_endian == part.big_endian);
    if (!fits || std::cmp_not_equal(offset, part.bytes)) refuse_type("a compound");
    part = own;
  }
  return complex_of(part, head);
}

/// Its numbers, or h5py's booleans.
Datatype parse_enumeration(const TypeHead& head, Cursor& body, int depth) {
  Datatype type = parse_number_type(body, depth, "an enumeration");
  std::string names;
  const int count = head.flags & 0xFFFF;
  for (int nth = 0; nth < count; ++nth) names.append(body.name(head.name_alignment())) += ' ';
  if (body.take(count * type.bytes) == std::string_view("\0\1", 2) && names == "FALSE TRUE ")
    type.dtype = DType::boolean;
  return type;
}

Datatype parse_array(const TypeHead& head, Cursor& body, int depth) {
  const std::size_t rank = body.u8();
  Shape axes;
  for (body.skip(head.version < 3 ? 3 : 0); axes.rank() < rank;) axes.push_back(body.u32());
  Datatype type = parse_number_type(body.skip(head.version < 3 ? 4 * rank : 0), depth, "an array");
  type.bytes = Shape{axes.elements(), type.bytes}.elements();
  for (const std::int64_t extent : type.axes) axes.push_back(extent);
  type.axes = axes;
  return type;
}

Datatype parse_variable(const TypeHead& head, Cursor& body, int depth) {
  const Datatype item = parse_number_type(body, depth, "vectors");
  if (item.axes.rank() > 0) refuse_type("vectors of arrays");
  const bool is_text = (head.flags & 15) == 1;
  return {Kind::heap_reference, head.bytes, is_text ? DType::text : item.dtype, item.big_endian};
}

Datatype parse_class(const TypeHead& head, Cursor& body, int depth) {
  using enum arrays::Padding;
  switch (head.type_class) {
    case TypeClass::integer:
    case TypeClass::bit_field: return parse_integer(head, body);
    case TypeClass::floating: return parse_float(head, body);
    case TypeClass::string:
      return {.kind = Kind::padded_string,
              .bytes = head.bytes,
              .padding = (head.flags & 15) == 0   ? terminated
                         : (head.flags & 15) == 1 ? zeros
                                                  : spaces};
    case TypeClass::opaque: body.skip(head.flags & 0xFF); return {Kind::padded_string, head.bytes};
    case TypeClass::compound: return parse_compound(head, body, depth);
    case TypeClass::enumeration: return parse_enumeration(head, body, depth);
    case TypeClass::variable: return parse_variable(head, body, depth);
    case TypeClass::array: return parse_array(head, body, depth);
    case TypeClass::complex: return complex_of(parse_number_type(body, depth, "a pair"), head);
    case TypeClass::time: refuse_type("a time");
    case TypeClass::reference: refuse_type("a reference");
  }
  refuse_type(fmt::format("of the class {}", static_cast<int>(head.type_class)));
}

// NOLINTNEXTLINE(misc-no-recursion): at most kDeepestType deep.
Datatype parse_type(Cursor& body, int depth) {
  if (depth > kDeepestType) refuse_type("one that is deeply nested");
  const TypeHead head(body);
  const Datatype type = parse_class(head, body, depth);
  if (type.bytes != head.bytes || type.bytes == 0) fail<DataError>("its type is damaged");
  return type;
}

}  // namespace

Datatype parse_datatype(Cursor& body) { return parse_type(body, 0); }

Dataspace parse_dataspace(Cursor body) {
  constexpr int kNullSpace = 2;
  const int version = body.u8();
  const std::size_t rank = body.u8();
  const bool has_limits = (body.u8() & 1) != 0;
  if (version < 1 || version > 2) fail<DataError>("its shape is damaged");
  if (body.u8() == kNullSpace && version == 2) return {{0}, {0}};
  Dataspace space;
  for (body.skip(version == 1 ? 4 : 0); space.shape.rank() < rank;)
    space.shape.push_back(body.length());
  space.limits = space.shape;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (has_limits) space.limits[axis] = body.length();
    if (space.shape[axis] < 0 ||
        (space.limits[axis] != kUndefined && space.limits[axis] < space.shape[axis]))
      fail<DataError>("its shape is damaged");
  }
  return space;
}

}  // namespace feedline::hdf5
