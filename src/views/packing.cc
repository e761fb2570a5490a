#include "views/packing.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace feedline {
namespace {

constexpr std::int64_t kNoRow = -1;

/// Those that are not empty, from the longest down, and otherwise in their order.
std::vector<std::int64_t> longest_first(std::span<const std::int64_t> lengths) {
  const std::int64_t longest = lengths.empty() ? 0 : std::ranges::max(lengths);
  std::vector<std::int64_t> places(longest + 1);
  for (const std::int64_t length : lengths) ++places[longest - length];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), std::int64_t{0});
  std::vector<std::int64_t> order(places.back());
  for (std::int64_t document = 0; document < std::ssize(lengths); ++document) {
    if (lengths[document] > 0) order[places[longest - lengths[document]]++] = document;
  }
  return order;
}

/// The row of each document, and the number of rows.
std::pair<std::vector<std::int64_t>, std::int64_t> fit_into_rows(
    std::span<const std::int64_t> lengths, std::int64_t row_length) {
  std::vector<std::int64_t> row_of(lengths.size(), kNoRow);
  std::map<std::int64_t, std::vector<std::int64_t>> rows_by_room;
  std::int64_t rows = 0;
  for (const std::int64_t document : longest_first(lengths)) {
    std::int64_t room = row_length;
    if (const auto fullest = rows_by_room.lower_bound(lengths[document]);
        fullest == rows_by_room.end()) {
      row_of[document] = rows++;
    } else {
      room = fullest->first;
      row_of[document] = fullest->second.back();
      fullest->second.pop_back();
      if (fullest->second.empty()) rows_by_room.erase(fullest);
    }
    if (room > lengths[document])
      rows_by_room[room - lengths[document]].push_back(row_of[document]);
  }
  return {std::move(row_of), rows};
}

}  // namespace

PackedRows::PackedRows(std::span<const std::int64_t> lengths, std::int64_t row_length)
    : row_length_(row_length), starts_(lengths.size() + 1) {
  std::partial_sum(lengths.begin(), lengths.end(), starts_.begin() + 1);
}

PackedRows PackedRows::concat(std::span<const std::int64_t> lengths, std::int64_t row_length) {
  PackedRows rows(lengths, row_length);
  rows.size_ = (rows.starts_.back() + row_length - 1) / row_length;
  return rows;
}

PackedRows PackedRows::best_fit(std::span<const std::int64_t> lengths, std::int64_t row_length) {
  auto [row_of, count] = fit_into_rows(lengths, row_length);
  PackedRows rows(lengths, row_length);
  rows.row_starts_.resize(count + 1);
  std::vector<std::int64_t> numbers(count, kNoRow);
  for (std::int64_t& row : row_of) {
    if (row == kNoRow) continue;
    if (numbers[row] == kNoRow) numbers[row] = rows.size_++;
    row = numbers[row];
    ++rows.row_starts_[row + 1];
  }
  std::partial_sum(rows.row_starts_.begin(), rows.row_starts_.end(), rows.row_starts_.begin());
  std::vector<std::int64_t> next = rows.row_starts_;
  rows.documents_.resize(next.back());
  for (std::int64_t document = 0; document < std::ssize(row_of); ++document) {
    if (row_of[document] != kNoRow) rows.documents_[next[row_of[document]]++] = document;
  }
  return rows;
}

std::vector<PackedRows::Piece> PackedRows::operator[](std::int64_t row) const {
  std::vector<Piece> pieces;
  if (!row_starts_.empty()) {
    for (std::int64_t i = row_starts_[row]; i < row_starts_[row + 1]; ++i)
      pieces.push_back({documents_[i], 0, length_of(documents_[i])});
    return pieces;
  }
  const std::int64_t end = std::min((row + 1) * row_length_, starts_.back());
  for (std::int64_t at = row * row_length_; at < end; at += pieces.back().count) {
    const auto next = std::ranges::upper_bound(starts_, at);
    pieces.push_back({next - starts_.begin() - 1, at - next[-1], std::min(*next, end) - at});
  }
  return pieces;
}

}  // namespace feedline
