#pragma once

#include <feedline/slot.h>

#include <cstdint>
#include <span>

namespace feedline {

/// A vector in a file, whose length is known and any part of which can be read alone.
class StoredVector final : public Pending {
 public:
  /// Whoever holds the vectors. It outlives them.
  class Store {
   public:
    /// Fills `out` with the elements from position `first` on.
    virtual void read_elements(std::int64_t first, std::span<std::byte> out) const = 0;

   protected:
    ~Store() = default;
  };

  StoredVector(const Store& store, DType dtype, std::int64_t first, std::int64_t length)
      : store_(store), dtype_(dtype), first_(first), length_(length) {}

  std::int64_t length() const { return length_; }
  Tensor part(std::int64_t begin, std::int64_t count) const {
    Tensor elements = Tensor::empty(dtype_, {count});
    store_.read_elements(first_ + begin, elements.bytes());
    return elements;
  }
  void write(Slot& slot) override {
    store_.read_elements(first_, slot.allocate(dtype_, {length_}));
  }

 private:
  const Store& store_;
  DType dtype_;
  std::int64_t first_;
  std::int64_t length_;
};

}  // namespace feedline
