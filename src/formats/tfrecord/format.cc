#include <array>
#include <bit>

#include "containers/features.h"
#include "containers/indexed.h"
#include "containers/shard_files.h"
#include "containers/side_files.h"
#include "containers/signature.h"
#include "core/bytes.h"
#include "formats/registry/built_in.h"
#include "formats/tfrecord/example.h"

// A record is its payload's length (8 bytes), a checksum of that, the payload, and a checksum of
// it.

namespace feedline {
namespace {

using storage::Compression;
using storage::Source;

constexpr std::int64_t kHeaderBytes = 12;
constexpr std::int64_t kFrameBytes = kHeaderBytes + 4;
constexpr std::int64_t kSearchBytes = 1 << 16;

std::uint32_t masked_checksum(std::string_view bytes) {
  return std::rotr(storage::crc32c(bytes), 15) + 0xA282EAD8;
}

/// The size of the record that starts here, frame included; none if its header is not valid.
std::optional<std::int64_t> record_size(std::string_view header) {
  if (header.size() < kHeaderBytes || load<std::uint64_t>(header) >= std::uint64_t{1} << 48 ||
      masked_checksum(header.substr(0, 8)) != load<std::uint32_t>(header, 8)) {
    return std::nullopt;
  }
  return load<std::int64_t>(header) + kFrameBytes;
}

std::int64_t find_next_header(const Source& source, std::int64_t from) {
  for (; from < source.size(); from += kSearchBytes) {
    const std::string window = source.peek(from, kSearchBytes + kHeaderBytes - 1);
    for (std::size_t at = 0; at + kHeaderBytes <= window.size(); ++at) {
      if (record_size(std::string_view(window).substr(at)))
        return from + static_cast<std::int64_t>(at);
    }
  }
  return source.size();
}

[[noreturn]] void fail_as_no_tfrecord(std::string_view head) {
  fail<DataError>("not a TFRecord file: it is {}", media::describe_content(head.substr(0, 512)));
}

/// Zeros may be a stretch that was lost, with records behind it.
void require_some_record(std::string_view head) {
  if (head.find_first_not_of('\0') == std::string_view::npos) return;
  for (std::size_t at = 0; at < head.size(); ++at) {
    if (record_size(head.substr(at))) return;
  }
  fail_as_no_tfrecord(head);
}

void scan_tfrecord(const Source& source, const storage::Index::Add& add) {
  for (std::int64_t offset = 0, end = 0; offset < source.size(); offset = end) {
    const auto size = record_size(source.peek(offset, kHeaderBytes));
    end = size ? std::min(offset + *size, source.size()) : find_next_header(source, offset + 1);
    if (!size && offset == 0 && end == source.size()) fail_as_no_tfrecord(source.peek(0, 512));
    add({offset, end - offset});
  }
}

/// A plain file may begin like a compressed one by chance, so its checksum decides first.
Compression compression_of(std::string_view head) {
  if (record_size(head)) return Compression::none;
  const bool is_zlib = head.size() >= 2 && head[0] == 0x78 &&
                       (0x7800 + static_cast<std::uint8_t>(head[1])) % 31 == 0;
  return is_zlib ? Compression::zlib : storage::sniff_compression(head);
}

std::unique_ptr<Shard> open_shard(const FileSystem& fs, const std::string& path,
                                  const std::string& index_path) {
  const Source file(fs, path);
  auto shard = std::make_unique<IndexedShard>(
      file.inflated(compression_of(file.peek(0, kHeaderBytes)), require_some_record), "tfrecord 1",
      scan_tfrecord);
  if (!index_path.empty()) {
    std::vector<std::int64_t> offsets;
    read_words(fs, index_path,
               [&](const auto& words) { offsets.push_back(word_as_integer(words, 0)); });
    shard->select(std::move(offsets), index_path);
  }
  return shard;
}

/// Calls `use` with a record's payload, once both checksums have matched.
template <class Use>
void with_payload(const IndexedShard& shard, std::int64_t record, const storage::Gatherer* gatherer,
                  const Use& use) {
  const auto [offset, size] = shard.extent(record);
  // A small record costs no allocation.
  std::array<std::byte, 4096> small;
  const Tensor large =
      size > std::ssize(small) ? shard.source().bytes(offset, size, gatherer) : Tensor();
  if (!large) shard.source().read(offset, std::span(small).first(size), gatherer);
  const std::string_view frame = as_text(large ? large.bytes() : std::span(small).first(size));
  const auto declared = record_size(frame);
  if (!declared && size >= kHeaderBytes) fail<DataError>("length checksum does not match");
  if (declared != size) fail<DataError>("it is cut short after {} bytes", size);
  const std::string_view payload = frame.substr(kHeaderBytes, size - kFrameBytes);
  if (masked_checksum(payload) != load<std::uint32_t>(frame, size - 4))
    fail<DataError>("payload checksum does not match");
  use(payload);
}

class TfRecordReader final : public Sharded<IndexedShard> {
 public:
  TfRecordReader(const OpenRequest& request, const std::vector<std::string>& files,
                 const std::vector<std::string>& indexes)
      : Sharded("tfrecord", request, files,
                [indexes](const FileSystem& fs, const std::string& path, std::size_t position) {
                  return open_shard(fs, path, indexes.empty() ? "" : indexes[position]);
                }) {
    side_files_ = identity_of(file_system(), indexes);
    if (request.options["raw"].boolean()) {
      schema_ = {{"record", Feature::bytes()}};
      return;
    }
    ExampleInference features;
    probe_records([&](const IndexedShard& shard, std::int64_t record) {
      with_payload(shard, record, nullptr, [&](std::string_view payload) {
        with_context("as an Example (raw=True gives its bytes)",
                     [&] { features.observe(payload); });
      });
    });
    const Schema declared = declared_features(request.options);
    schema_ = features.result(declared);
    parser_.emplace(schema_, declared);
  }

 private:
  void read_record(const IndexedShard& shard, std::int64_t record, const Context& context,
                   Row row) const override {
    with_payload(shard, record, context.gatherer, [&](std::string_view payload) {
      if (parser_) return parser_->parse(payload, row);
      if (row[0] != nullptr) write_bytes(payload, *row[0]);
    });
  }

  std::optional<ExampleParser> parser_;
};

int claim_tfrecord(const Probe& probe) {
  const bool in_zlib = compression_of(probe.head) == Compression::zlib &&
                       record_size(storage::inflate_head(Compression::zlib, probe.head));
  return claim_by_signature(record_size(probe.head) || in_zlib, probe,
                            {".tfrecord", ".tfrecords", ".tfrec"});
}

}  // namespace

Format tfrecord_format() {
  return {
      .name = "tfrecord",
      .summary =
          "TensorFlow's records, plain or compressed: a field for each feature or feature list.",
      .options =
          {features_option(),
           {"raw", OptionType::boolean, false,
            "Give each record's bytes as the field record, unparsed."},
           {"index_path", OptionType::paths, {}, "An index file for each shard. None is needed."},
           samples_per_shard_option()},
      .open =
          [](const OpenRequest& request) {
            const std::vector<std::string> files = shard_files(request);
            return std::make_shared<TfRecordReader>(
                request, files, files_per_shard(request, "index_path", files.size()));
          },
      .claim = claim_tfrecord,
  };
}

}  // namespace feedline
