#include "formats/parquet/thrift.h"

#include <algorithm>

namespace feedline::parquet {
namespace {

constexpr int kDeepestStruct = 32;

}  // namespace

void Thrift::take(WireType wanted) {
  if (std::exchange(type_, kNone) != wanted) throw DataError("a value has the wrong type");
}

void Thrift::enter(WireType wanted) {
  take(wanted);
  if (++depth_ > kDeepestStruct) throw DataError("it is nested too deeply");
}

bool Thrift::boolean() {
  const bool value = type_ == kTrue;
  take(value ? kTrue : kFalse);
  return value;
}

std::int64_t Thrift::integer() {
  const WireType type = type_;
  take(type >= kByte && type <= kI64 ? type : kI32);
  return type == kByte ? input_.byte() : input_.zigzag();
}

std::int64_t Thrift::size() {
  const std::int64_t value = integer();
  if (value < 0 || value > std::int64_t{1} << 56) fail<DataError>("{} is no size", value);
  return value;
}

std::string_view Thrift::binary() {
  take(kBinary);
  return input_.take(input_.varint());
}

bool Thrift::next_field(std::int64_t& id) {
  const std::uint8_t head = input_.byte();
  type_ = static_cast<WireType>(head & 15);
  if (type_ == kNone) return false;
  id = head >> 4 != 0 ? id + (head >> 4) : static_cast<std::int16_t>(input_.zigzag());
  return true;
}

std::pair<Thrift::WireType, std::uint64_t> Thrift::list_header() {
  const std::uint8_t head = input_.byte();
  const std::uint64_t count = head >> 4 == 15 ? input_.varint() : head >> 4;
  // In a list, a bool takes a byte of its own. So every item takes one at least.
  return {std::max(static_cast<WireType>(head & 15), kByte), count};
}

void Thrift::skip() {
  if (type_ == kStruct) return fields([](std::int64_t /*id*/) {});
  if (type_ == kList || type_ == kSet) {
    type_ = kList;
    return items([] {});
  }
  if (type_ == kBinary) binary();
  if (type_ >= kByte && type_ <= kI64) integer();
  if (type_ == kDouble || type_ == kUuid) input_.take(type_ == kDouble ? 8 : 16);
  // Parquet's structures have no maps.
  if (type_ == kMap || type_ > kUuid) throw DataError("a value has an unknown type");
  type_ = kNone;
}

}  // namespace feedline::parquet
