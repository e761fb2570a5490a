#include "formats/hdf5/chunks.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/strided.h"

namespace feedline::hdf5 {
namespace {

using storage::Codec;

// About so many chunks are listed in one part of any kind of index.
constexpr std::int64_t kChunksPerIndexPart = 32;

constexpr auto kRefusedFilters =
    std::to_array<std::pair<int, std::string_view>>({{4, "szip"},
                                                     {5, "n-bit"},
                                                     {6, "scale-offset"},
                                                     {307, "bzip2"},
                                                     {32013, "ZFP"},
                                                     {32026, "Blosc 2"}});

arrays::FilterPtr make_filter(int id, std::string_view name, std::vector<std::int64_t> settings) {
  settings.resize(5);
  switch (id) {
    case 1: return arrays::stream_filter(Codec::zlib);
    case 2: return arrays::shuffle_filter(settings[0]);
    case 3: return arrays::fletcher32_filter();
    case 32000: return arrays::lzf_filter();
    case 32001: return arrays::blosc_filter();
    case 32004: return arrays::blocked_lz4_filter();
    case 32008:
      return arrays::bitshuffle_filter(settings[2], settings[3],
                                       settings[4] == 2   ? Codec::lz4_block
                                       : settings[4] == 3 ? Codec::zstd
                                                          : Codec::none);
    case 32015: return arrays::stream_filter(Codec::zstd);
    default: break;
  }
  for (const auto& [refused, known_name] : kRefusedFilters)
    name = id == refused ? known_name : name;
  fail<DataError>("the filter {} ({:.80}) is not supported", id,
                  name.empty() ? "without a name" : name);
}

class IndexedChunks final : public arrays::ChunkStore,
                            public std::enable_shared_from_this<IndexedChunks> {
 public:
  IndexedChunks(const Object& dataset, Grid grid, ChunkIndex index, bool has_plain_edges)
      : grid_(std::move(grid)),
        index_(std::move(index)),
        has_plain_edges_(has_plain_edges),
        identity_(grid_.file->key("dataset", dataset.address())) {}

  std::optional<arrays::EncodedChunk> fetch(const Shape& position,
                                            const storage::Gatherer* gatherer) const override {
    const Shape own = in_grid(position);
    const ChunkPlace place = index_(own);
    if (place.address == kUndefined) return std::nullopt;
    return arrays::EncodedChunk{grid_.file->source().bytes(place.address, place.size, gatherer),
                                has_plain_edges_ && is_at_edge(own) ? UINT32_MAX : place.skipped};
  }

  void plan(const Shape& position, ReadPlan& reads) const override {
    const Shape own = in_grid(position);
    const storage::Source& source = grid_.file->source();
    if (source.is_remote()) {
      const Shape all =
          arrays::cells_touching(arrays::Region::whole(grid_.space.shape), grid_.chunk_shape).shape;
      const std::int64_t part = arrays::offset_of(own, dense_strides(all, 1)) / kChunksPerIndexPart;
      if (!arrays::has_index_part(
              Hash().add(identity_).add("index").add(part).value(),
              [self = shared_from_this(), own] { self->index_(own); }, reads))
        return;
    }
    const ChunkPlace place = index_(own);
    source.plan(place.address, place.size, reads);
  }

  std::string name(const Shape& position) const override {
    return "the chunk at " + to_string(arrays::cell_at(in_grid(position), grid_.chunk_shape).start);
  }
  std::uint64_t identity() const override { return identity_; }
  std::uint64_t version(const Shape& /*position*/) const override { return identity_; }
  std::optional<std::uint64_t> content_hash() const override { return identity_; }

 private:
  /// An element that is a string or an array adds axes, which the index lacks.
  Shape in_grid(const Shape& position) const {
    return Shape(std::span(position.begin(), grid_.chunk_shape.rank()));
  }

  bool is_at_edge(const Shape& position) const {
    const arrays::Region cell = arrays::cell_at(position, grid_.chunk_shape);
    return arrays::intersection(cell, arrays::Region::whole(grid_.space.shape)).shape != cell.shape;
  }

  Grid grid_;
  ChunkIndex index_;
  bool has_plain_edges_;
  std::uint64_t identity_;
};

}  // namespace

arrays::FilterChain read_filters(const Object& dataset) {
  arrays::FilterChain filters;
  const std::optional<std::string> message = dataset.find(MessageType::filters);
  if (!message) return filters;
  Cursor body = dataset.file()->cursor(*message);
  const bool is_old = body.u8() == 1;
  const int count = body.u8();
  body.skip(is_old ? 6 : 0);
  for (int nth = 0; nth < count; ++nth) {
    const int id = body.u16();
    const int name_bytes = is_old || id >= 256 ? body.u16() : 0;
    std::vector<std::int64_t> settings(body.skip(2).u16());
    const std::string_view name = body.take(name_bytes);
    for (std::int64_t& setting : settings) setting = body.u32();
    body.skip(is_old ? 4 * (settings.size() % 2) : 0);
    filters.push_back(make_filter(id, name.substr(0, name.find('\0')), std::move(settings)));
  }
  return filters;
}

std::shared_ptr<const arrays::ChunkStore> open_chunks(const Object& dataset, Grid grid,
                                                      ChunkIndex index, bool has_plain_edges) {
  return std::make_shared<IndexedChunks>(dataset, std::move(grid), std::move(index),
                                         has_plain_edges);
}

}  // namespace feedline::hdf5
