#pragma once

#include <string_view>

#include "formats/tokens/file.h"

namespace feedline::tokens {

inline constexpr std::string_view kMegatronMagic{"MMIDIDX\0\0", 9};

/// Megatron's .idx. A document is a run of its sequences.
class MegatronIndex final : public Documents {
 public:
  /// Throws a DataError if it is damaged, or does not end where the `token_bytes` of its .bin do.
  MegatronIndex(const storage::Source& file, std::int64_t token_bytes);

  DType dtype() const { return dtype_; }
  std::int64_t size() const override { return bounds_ - 1; }
  std::uint64_t identity() const override { return file_.identity().value(); }
  TokenRange operator[](std::int64_t document) const override;

 private:
  /// The nth number of the table that starts at byte `table`, and has `count`.
  template <class T>
  T entry(std::int64_t table, std::int64_t count, std::int64_t nth) const;
  /// Where a sequence starts, in bytes. For the number of sequences, where the tokens end.
  std::int64_t start_of(std::int64_t sequence) const;
  std::int64_t bytes_of(std::int64_t sequence) const;

  storage::Source file_;
  std::int64_t token_bytes_;
  DType dtype_;
  std::int64_t sequences_;
  std::int64_t bounds_;
};

}  // namespace feedline::tokens
