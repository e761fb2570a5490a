#pragma once

#include <cstdint>
#include <span>
#include <vector>

// Saved loader states depend on the exact rows.

namespace feedline {

/// Which parts of which documents each packed row holds. Immutable.
class PackedRows {
 public:
  struct Piece {
    std::int64_t document;
    std::int64_t begin;
    std::int64_t count;
  };

  /// Whole documents, none of which is longer than a row. From the longest down, each goes into the
  /// fullest row that has room. Rows come in the order of their first documents.
  static PackedRows best_fit(std::span<const std::int64_t> lengths, std::int64_t row_length);
  /// All tokens end to end.
  static PackedRows concat(std::span<const std::int64_t> lengths, std::int64_t row_length);

  std::int64_t size() const { return size_; }
  std::int64_t length_of(std::int64_t document) const {
    return starts_[document + 1] - starts_[document];
  }
  std::vector<Piece> operator[](std::int64_t row) const;

 private:
  PackedRows(std::span<const std::int64_t> lengths, std::int64_t row_length);

  std::int64_t row_length_;
  std::int64_t size_ = 0;
  /// The tokens before each document, and those of all.
  std::vector<std::int64_t> starts_;
  /// Of a best fit: the documents row by row, and where each row begins among them.
  std::vector<std::int64_t> documents_;
  std::vector<std::int64_t> row_starts_;
};

}  // namespace feedline
