#include "ops/image/moves_field.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace feedline {
namespace {

/// The field's bytes are this, then the list, and then the boxes.
struct MovesHeader {
  std::optional<Moves::Decoding> decoding;
  std::optional<image::Size> start;
  std::size_t moves;
  std::size_t boxes;
  bool are_boxes_fractions;
};

static_assert(std::is_trivially_copyable_v<MovesHeader> && std::is_trivially_copyable_v<Move>);

}  // namespace

const Schema::Entry& moves_field() {
  // The null character keeps the name apart from those of users' fields.
  static const Schema::Entry field{std::string(1, '\0') + "moves", Feature::bytes()};
  return field;
}

void write_moves(const Moves& moves, Slot& slot) {
  const MovesHeader header{moves.decoding, moves.start, moves.list.size(), moves.boxes.size(),
                           moves.are_boxes_fractions};
  const std::span list = std::as_bytes(std::span(moves.list));
  const std::span boxes = std::as_bytes(std::span(moves.boxes));
  const std::span out =
      slot.allocate({static_cast<std::int64_t>(sizeof header + list.size() + boxes.size())});
  std::memcpy(out.data(), &header, sizeof header);
  std::ranges::copy(boxes, std::ranges::copy(list, out.subspan(sizeof header).begin()).out);
}

Moves read_moves(const Slot& slot) {
  const Tensor value = slot.view();
  MovesHeader header{};
  std::memcpy(&header, value.data(), sizeof header);
  Moves moves{header.decoding, header.start, std::vector<Move>(header.moves),
              std::vector<std::array<double, 4>>(header.boxes), header.are_boxes_fractions};
  const std::byte* next = value.data() + sizeof header;
  for (const std::span part : {std::as_writable_bytes(std::span(moves.list)),
                               std::as_writable_bytes(std::span(moves.boxes))}) {
    std::copy_n(std::exchange(next, next + part.size()), part.size(), part.begin());
  }
  return moves;
}

}  // namespace feedline
