#include "formats/arrow/batch.h"

#include <algorithm>
#include <utility>

namespace feedline::arrow {
namespace {

// Up to these sizes, all of a buffer costs little more than a part of it.
constexpr std::int64_t kSmallLocalBuffer = 16 << 10;
constexpr std::int64_t kSmallRemoteBuffer = 4 << 20;
constexpr std::int16_t kMetadataV5 = 4;

struct PlainBuffer final : storage::Chunk {
  std::int64_t bytes() const override { return std::ssize(memory.bytes()); }

  Tensor memory;
  std::string_view data;
};

/// Not counting the data of views.
std::size_t buffer_count(ArrayLayout layout, std::int16_t version) {
  using enum ArrayLayout;
  const std::size_t union_validity = version < kMetadataV5 ? 1 : 0;
  if (layout == null || layout == run_ends) return 0;
  if (layout == sparse_union || layout == dense_union)
    return union_validity + (layout == dense_union ? 2 : 1);
  if (layout == fixed_list || layout == record) return 1;
  return layout == offsets || layout == list_view ? 3 : 2;
}

BatchLayout read_layout(const storage::Source& file, std::int64_t offset,
                        const BatchSchema& schema) {
  const Message message = read_message(file, offset);
  if (message.metadata.empty() ||
      (message.kind() != Header::record_batch && message.kind() != Header::dictionary_batch))
    throw DataError("there is no batch");
  const FlatTable batch = message.batch();
  rows_in(batch);
  BatchLayout layout;
  if (const FlatTable compression = batch.table(3)) {
    const int codec = compression.number<std::uint8_t>(0);
    if (codec > 1) fail<DataError>("its codec, number {}, is not supported", codec);
    layout.codec = codec == 0 ? storage::Codec::lz4_frame : storage::Codec::zstd;
  }
  const FlatTable::Vector buffers = batch.vector(2);
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const auto start = buffers.get<std::int64_t>(i, 16);
    const auto size = buffers.get<std::int64_t>(i, 16, 8);
    if (start < 0 || size < 0 || size > message.body_bytes - start)
      throw DataError("a buffer lies outside it");
    layout.buffers.push_back({message.body + start, size});
  }

  const FlatTable::Vector nodes = batch.vector(1);
  const FlatTable::Vector view_counts = batch.vector(4);
  if (nodes.size() != schema.fields.size()) throw DataError("it has other arrays than the schema");
  std::size_t next = 0;
  std::size_t views = 0;
  for (const ArrayField& field : schema.fields) {
    const std::size_t first = next;
    next += buffer_count(field.layout, message.root().number<std::int16_t>(0));
    if (field.layout == ArrayLayout::views && views < view_counts.size())
      next += view_counts.get<std::uint32_t>(views++, 8);
    const std::size_t nth = layout.arrays.size();
    layout.arrays.push_back({nodes.get<std::int64_t>(nth, 16),
                             nodes.get<std::int64_t>(nth, 16, 8) != 0, first,
                             std::min(next, buffers.size())});
  }
  return layout;
}

PlainBuffer read_buffer(const storage::Source& file, const BatchLayout::Buffer& buffer,
                        storage::Codec codec) {
  PlainBuffer plain;
  plain.memory = file.bytes(buffer.offset, buffer.size);
  plain.data = as_text(plain.memory.bytes());
  if (codec == storage::Codec::none || plain.data.empty()) return plain;
  if (plain.data.size() < 8) throw DataError("a buffer is cut short");
  const auto size = load<std::int64_t>(plain.data);
  plain.data.remove_prefix(8);
  if (size == -1) return plain;
  if (size < 0 || size > storage::largest_plain_size(codec, buffer.size))
    fail<DataError>("a buffer of {} bytes cannot hold the stated {}", buffer.size, size);
  const Tensor stored = std::exchange(plain.memory, Tensor::empty(DType::uint8, {size}));
  if (size > 0) storage::decompress(codec, plain.data, plain.memory.bytes());
  plain.data = as_text(plain.memory.bytes());
  return plain;
}

bool is_read_whole(const ArrowFile& file, const BatchLayout& layout,
                   const BatchLayout::Buffer& buffer) {
  return layout.codec != storage::Codec::none ||
         buffer.size <= (file.file.is_remote() ? kSmallRemoteBuffer : kSmallLocalBuffer);
}

std::uint64_t layout_key(const ArrowFile& file, std::int64_t offset, const BatchSchema& schema) {
  return file.file.identity().add(offset).add(&schema - file.schema.batches.data()).value();
}

std::uint64_t buffer_key(const ArrowFile& file, const BatchLayout::Buffer& buffer) {
  return file.file.identity().add(buffer.offset).add(buffer.size).add(-1).value();
}

}  // namespace

std::int64_t BatchLayout::bytes() const {
  return static_cast<std::int64_t>((arrays.size() * sizeof(Array)) +
                                   (buffers.size() * sizeof(Buffer)));
}

Buffers::Buffers(const ArrowFile& file, std::int64_t offset, const BatchSchema& schema,
                 table::HeldChunks& held)
    : file_(file), held_(held), layout_(held.get(layout_key(file, offset, schema), [&] {
        return read_layout(file.file, offset, schema);
      })) {}

std::shared_ptr<const BatchLayout> Buffers::find_layout(const ArrowFile& file,
                                                        std::int64_t offset) {
  return storage::ChunkCache::find<BatchLayout>(layout_key(file, offset, file.schema.batches[0]));
}

bool Buffers::plan_whole(const ArrowFile& file, const BatchLayout& layout, std::size_t first_field,
                         std::size_t end_field, ReadPlan& plan) {
  bool has_all = true;
  for (std::size_t i = layout.arrays[first_field].first; i < layout.arrays[end_field - 1].end;
       ++i) {
    const BatchLayout::Buffer& buffer = layout.buffers[i];
    if (buffer.size == 0 || !is_read_whole(file, layout, buffer) ||
        storage::ChunkCache::find(buffer_key(file, buffer)))
      continue;
    file.file.plan(buffer.offset, buffer.size, plan);
    has_all = false;
  }
  return has_all;
}

const BatchLayout::Buffer& Buffers::buffer_of(std::size_t field, std::size_t buffer) const {
  if (array(field).first + buffer >= array(field).end) throw DataError("a buffer is missing");
  return layout_.buffers[array(field).first + buffer];
}

std::string_view Buffers::items(std::size_t field, std::size_t buffer, std::int64_t nth,
                                std::int64_t count, std::int64_t width) {
  if (count == 0 || width == 0) return {};
  const BatchLayout::Buffer& stored = buffer_of(field, buffer);
  const auto require_within = [&](std::int64_t size) {
    if (nth < 0 || count < 0 || count > (size / width) - nth)
      throw DataError("an offset lies outside its buffer");
  };
  if (!is_read_whole(file_, layout_, stored)) {
    require_within(stored.size);
    last_read_ = file_.file.bytes(stored.offset + (nth * width), count * width);
    return as_text(last_read_.bytes());
  }
  const PlainBuffer& whole = held_.get(
      buffer_key(file_, stored), [&] { return read_buffer(file_.file, stored, layout_.codec); });
  require_within(std::ssize(whole.data));
  return whole.data.substr(nth * width, count * width);
}

void Buffers::plan(std::size_t field, std::size_t buffer, std::int64_t offset, std::int64_t count,
                   ReadPlan& reads) const {
  const BatchLayout::Buffer& stored = buffer_of(field, buffer);
  if (!is_read_whole(file_, layout_, stored) && offset <= stored.size)
    file_.file.plan(stored.offset + offset, count, reads);
}

}  // namespace feedline::arrow
