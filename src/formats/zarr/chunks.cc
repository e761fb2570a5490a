#include "formats/zarr/chunks.h"

#include <algorithm>

#include "containers/array/bounded_map.h"
#include "core/error.h"
#include "core/settings.h"
#include "core/strided.h"
#include "storage/prefetch/read_plan.h"

namespace feedline::zarr {
namespace {

using arrays::EncodedChunk;

// For the open shards of one array.
constexpr std::int64_t kMostIndexBytes = std::int64_t{64} << 20;
constexpr std::int64_t kOpenShardBytes = 1024;

/// An object for each position of a grid.
class Objects : public arrays::ChunkStore {
 public:
  Objects(ArrayPlace place, const ArrayMetadata& array)
      : place_(std::move(place)),
        key_prefix_(array.key_prefix),
        separator_(array.key_separator),
        rank_(array.format.shape.rank()),
        document_version_(store().version(place_.document)),
        identity_(Hash().add(place_.opening).add(document_version_).value()) {}

  std::optional<EncodedChunk> fetch(const Shape& position,
                                    const storage::Gatherer* /*gatherer*/) const override {
    if (std::optional<Tensor> bytes = store().read(key_of(position)))
      return EncodedChunk{std::move(*bytes)};
    return missing();
  }
  void plan(const Shape& position, ReadPlan& reads) const override {
    store().plan(key_of(position), reads);
  }
  std::string name(const Shape& position) const override { return "chunk " + key_of(position); }

  std::uint64_t identity() const final { return identity_; }
  std::uint64_t version(const Shape& position) const override {
    return Hash().add(document_version_).add(store().version(key_of(position))).value();
  }
  std::optional<std::uint64_t> content_hash() const final {
    const std::optional<std::uint64_t> chunks = store().content_hash(place_.prefix);
    return chunks ? std::optional(Hash().add(document_version_).add(*chunks).value())
                  : std::nullopt;
  }

 protected:
  const Store& store() const { return *place_.store; }

  /// A position may have a further axis, for the bytes of a string.
  std::string key_of(const Shape& position) const {
    std::string key = key_prefix_;
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      if (!key.empty()) key += separator_;
      key += std::to_string(position[axis]);
    }
    return place_.prefix + (key.empty() ? "0" : key);
  }

  /// An array that has gone altogether does not turn into its fill value.
  std::nullopt_t missing() const {
    store().require_present(place_.document);
    return std::nullopt;
  }

 private:
  ArrayPlace place_;
  std::string key_prefix_;
  char separator_;
  std::size_t rank_;
  std::uint64_t document_version_;
  std::uint64_t identity_;
};

class Shards final : public Objects, public std::enable_shared_from_this<Shards> {
 public:
  Shards(const ArrayPlace& place, const ArrayMetadata& array, const Sharding& sharding)
      : Objects(place, array),
        sharding_(sharding),
        index_bytes_(with_context("the index of a shard",
                                  [&] {
                                    return static_cast<std::int64_t>(
                                        checked_sample_bytes(sharding.chunks.elements(), 16));
                                  })),
        steps_(dense_strides(sharding.chunks, 1)),
        open_(std::max<std::int64_t>(kMostIndexBytes / (index_bytes_ + kOpenShardBytes), 2)) {}

  std::optional<EncodedChunk> fetch(const Shape& position,
                                    const storage::Gatherer* gatherer) const override {
    const Address address = address_of(position);
    const std::shared_ptr<const Shard> shard = open(address.shard);
    const std::optional<storage::Source>& source = shard->source;
    if (!source) return std::nullopt;
    const std::span<const std::int64_t> entry = shard->entry(address.number);
    if (entry[0] == -1 && entry[1] == -1) return std::nullopt;
    return EncodedChunk{source->bytes(entry[0], entry[1], gatherer)};
  }

  void plan(const Shape& position, ReadPlan& reads) const override {
    const Address address = address_of(position);
    const std::uint64_t key = arrays::chunk_key(*this, address.shard);
    if (store().is_remote() && !open_.find(key))
      return reads.postpone(key,
                            [self = shared_from_this(), address] { self->open(address.shard); });
    const std::shared_ptr<const Shard> shard = open(address.shard);
    const std::optional<storage::Source>& source = shard->source;
    if (!source) return;
    reads.hold(shard);
    source->plan(shard->entry(address.number)[0], shard->entry(address.number)[1], reads);
  }

  std::string name(const Shape& position) const override {
    const Address address = address_of(position);
    return fmt::format("shard {}, chunk {}", key_of(address.shard), address.number);
  }
  std::uint64_t version(const Shape& position) const override {
    return Objects::version(address_of(position).shard);
  }
  std::int64_t chunks_per_shard() const override {
    return steps_.rank() > 0 ? sharding_.chunks[0] : 1;
  }

 private:
  struct Address {
    Shape shard;
    std::int64_t number = 0;
  };

  struct Shard {
    /// A chunk's offset and size.
    std::span<const std::int64_t> entry(std::int64_t number) const {
      return index.span<std::int64_t>().subspan(2 * number, 2);
    }

    /// None if the shard was never written.
    std::optional<storage::Source> source;
    Tensor index{};
  };

  Address address_of(const Shape& position) const {
    Address address;
    for (std::size_t axis = 0; axis < steps_.rank(); ++axis) {
      address.shard.push_back(position[axis] / sharding_.chunks[axis]);
      address.number += position[axis] % sharding_.chunks[axis] * steps_[axis];
    }
    return address;
  }

  std::shared_ptr<const Shard> open(const Shape& position) const {
    return open_.get(arrays::chunk_key(*this, position), [&] {
      const std::optional<storage::Source> source = store().open(key_of(position));
      if (!source) return Shard{missing()};
      return Shard{source, with_context("the shard's index", [&] { return read_index(*source); })};
    });
  }

  Tensor read_index(const storage::Source& shard) const {
    const std::int64_t stored = sharding_.index_filters.encoded_size(index_bytes_).value_or(0);
    const std::int64_t offset =
        sharding_.is_index_first ? 0 : std::max<std::int64_t>(shard.size() - stored, 0);
    const EncodedChunk encoded{shard.bytes(offset, stored)};
    Tensor index = Tensor::empty(DType::int64, {index_bytes_ / 8});
    sharding_.index_filters.decode(encoded, index.bytes());
    media::make_native({.dtype = DType::int64, .big_endian = sharding_.is_index_big_endian},
                       index.bytes());
    return index;
  }

  Sharding sharding_;
  std::int64_t index_bytes_;
  Shape steps_;
  arrays::BoundedMap<Shard> open_;
};

}  // namespace

std::shared_ptr<const arrays::ChunkStore> open_chunks(const ArrayPlace& place,
                                                      const ArrayMetadata& array) {
  if (array.sharding) return std::make_shared<Shards>(place, array, *array.sharding);
  return std::make_shared<Objects>(place, array);
}

}  // namespace feedline::zarr
