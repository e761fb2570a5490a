#include "ops/image/moves_field.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace feedline {
namespace {

/// The field's bytes are this, and then the list.
struct MovesHeader {
  std::optional<Moves::Decoding> decoding;
  std::optional<image::Size> start;
};

static_assert(std::is_trivially_copyable_v<MovesHeader> && std::is_trivially_copyable_v<Move>);

}  // namespace

const Schema::Entry& moves_field() {
  // The null character keeps the name apart from those of users' fields.
  static const Schema::Entry field{std::string(1, '\0') + "moves", Feature::bytes()};
  return field;
}

void write_moves(const Moves& moves, Slot& slot) {
  const MovesHeader header{moves.decoding, moves.start};
  const std::span list = std::as_bytes(std::span(moves.list));
  const std::span out = slot.allocate({static_cast<std::int64_t>(sizeof header + list.size())});
  std::memcpy(out.data(), &header, sizeof header);
  std::ranges::copy(list, out.subspan(sizeof header).begin());
}

Moves read_moves(const Slot& slot) {
  const Tensor value = slot.view();
  MovesHeader header;
  std::memcpy(&header, value.data(), sizeof header);
  const std::span list = value.bytes().subspan(sizeof header);
  Moves moves{header.decoding, header.start, std::vector<Move>(list.size() / sizeof(Move))};
  std::ranges::copy(list, std::as_writable_bytes(std::span(moves.list)).begin());
  return moves;
}

}  // namespace feedline
