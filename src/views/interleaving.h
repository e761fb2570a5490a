#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace feedline {

/// Which part of a mix fills each place of an epoch. Each part takes evenly spaced places among
/// those that the parts before it left. Stored states rest on this order. Immutable.
class Interleaving {
 public:
  struct Turn {
    std::size_t part;
    /// How many turns the part has had before.
    std::int64_t nth;
  };

  /// Part i has `quotas[i]` turns.
  explicit Interleaving(std::vector<std::int64_t> quotas);

  std::int64_t size() const { return size_; }
  std::int64_t quota(std::size_t part) const { return quotas_[part]; }
  Turn operator[](std::int64_t place) const;

 private:
  void fill_table();

  std::vector<std::int64_t> quotas_;
  std::int64_t size_;
  /// With many parts, asking each in turn is slow, so the answers are kept.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> table_;
};

}  // namespace feedline
