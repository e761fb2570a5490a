#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <vector>

#include "storage/source.h"

namespace feedline::storage {

/// A table of numbers about a source, with a row for each record. It is built once, kept in the
/// cache, and paged in as it is used. Thread-safe.
class Index {
 public:
  /// Adds a row, whose first number tells how far the scan has come.
  using Add = std::function<void(std::initializer_list<std::int64_t>)>;
  /// It may run again later, so it owns all that it uses.
  using Scan = std::function<void(const Source&, const Add&)>;

  /// `kind` covers the scan's version and options.
  Index(const Source& source, std::string_view kind, int columns, Scan scan);
  Index(const Index&) = delete;
  Index& operator=(const Index&) = delete;
  ~Index();

  std::int64_t size() const { return size_; }
  /// Lives as long as the index.
  const std::int64_t* operator[](std::int64_t row) const;

 private:
  using Page = std::vector<std::int64_t>;

  std::shared_ptr<const Blob> blob_;
  std::int64_t columns_;
  std::int64_t size_;
  mutable std::vector<std::atomic<const Page*>> pages_;
};

}  // namespace feedline::storage
