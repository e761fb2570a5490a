#include <optional>

#include "containers/features.h"
#include "containers/indexed.h"
#include "containers/shard_files.h"
#include "containers/side_files.h"
#include "containers/signature.h"
#include "containers/text/label_list.h"
#include "core/bytes.h"
#include "formats/registry/built_in.h"

// RecordIO. A part is the magic number, 3 bits of kind and 29 of length, and data padded to 4
// bytes. A writer cuts a record into parts wherever its data holds the magic, so that marks only
// parts.

namespace feedline {
namespace {

using storage::Source;

constexpr std::string_view kMagic = "\x0A\x23\xD7\xCE";
constexpr std::int64_t kPartHeaderBytes = 8;
constexpr std::size_t kImageHeaderBytes = 24;
constexpr std::int64_t kMagicSearchBytes = 1 << 16;

struct Part {
  enum Kind : std::uint8_t { kWhole, kFirst, kMiddle, kLast };

  explicit Part(std::string_view header)
      : kind(load<std::uint32_t>(header, 4) >> 29),
        length(load<std::uint32_t>(header, 4) & 0x1FFFFFFF) {}

  bool may_come(bool first) const {
    return first ? kind <= kFirst : kind == kMiddle || kind == kLast;
  }
  bool is_final() const { return kind == kWhole || kind == kLast; }
  std::int64_t stored_bytes() const { return kPartHeaderBytes + ((length + 3) / 4 * 4); }

  unsigned kind;
  std::int64_t length;
};

bool starts_record(std::string_view bytes) {
  return bytes.size() >= kPartHeaderBytes && bytes.starts_with(kMagic) &&
         Part(bytes).may_come(true);
}

std::int64_t find_next_record(const Source& source, std::int64_t from) {
  for (; from < source.size(); from += kMagicSearchBytes) {
    const std::string window = source.peek(from, kMagicSearchBytes + 4);
    for (std::size_t at = 0; at < window.size(); at += 4) {
      if (starts_record(std::string_view(window).substr(at)))
        return from + static_cast<std::int64_t>(at);
    }
  }
  return source.size();
}

/// Where the record at `offset` says that it ends; 0 if its parts do not fit together.
std::int64_t claimed_end(const Source& source, std::int64_t offset) {
  for (bool first = true;; first = false) {
    const std::string header = source.peek(offset, kPartHeaderBytes);
    if (header.size() < kPartHeaderBytes || !header.starts_with(kMagic) ||
        !Part(header).may_come(first))
      return 0;
    offset += Part(header).stored_bytes();
    if (Part(header).is_final()) return offset;
  }
}

/// Whether a record starts at `offset`, though its own header may be damaged or cut.
bool is_boundary(const Source& source, std::int64_t offset) {
  const std::string header = source.peek(offset, kPartHeaderBytes);
  if (header.size() < kPartHeaderBytes)
    return offset <= source.size() && kMagic.starts_with(header.substr(0, 4));
  const std::int64_t next = offset + Part(header).stored_bytes();
  return header.starts_with(kMagic) || next == source.size() || source.peek(next, 4) == kMagic;
}

void scan_recordio(const Source& source, const storage::Index::Add& add) {
  for (std::int64_t offset = 0, end = 0; offset < source.size(); offset = end) {
    end = claimed_end(source, offset);
    if (end == 0 || !is_boundary(source, end)) end = find_next_record(source, offset + 4);
    if (offset == 0 && end == source.size() && source.peek(0, 4) != kMagic) {
      fail<DataError>("not a RecordIO file: it is {}",
                      media::describe_content(source.peek(0, 512)));
    }
    add({offset, end - offset});
  }
}

/// A record's parts, joined in place.
class Payload {
 public:
  Payload(const IndexedShard& shard, std::int64_t record,
          const storage::Gatherer* gatherer = nullptr)
      : stored_(shard.source().bytes(shard.extent(record).offset, shard.extent(record).size,
                                     gatherer)) {
    std::string_view rest = as_text(stored_.bytes());
    char* const begin = reinterpret_cast<char*>(stored_.data()) +
                        std::min<std::size_t>(kPartHeaderBytes, rest.size());
    std::size_t length = 0;
    for (bool first = true, done = false; !done; first = false) {
      if (rest.size() < kPartHeaderBytes || !rest.starts_with(kMagic) ||
          !Part(rest).may_come(first))
        fail<DataError>("its header is damaged or cut short");
      const Part part(rest);
      done = part.is_final();
      const std::string_view data = rest.substr(kPartHeaderBytes, part.length);
      if (part.stored_bytes() > std::ssize(rest) ||
          (done && part.stored_bytes() != std::ssize(rest)) || holds_magic(data)) {
        fail<DataError>("its length, {}, is damaged, or the file is cut short", part.length);
      }
      rest.remove_prefix(part.stored_bytes());
      if (!first) {
        length += kMagic.copy(begin + length, kMagic.size());
        std::memmove(begin + length, data.data(), data.size());
      }
      length += data.size();
    }
    bytes_ = {begin, length};
  }

  std::string_view bytes() const { return bytes_; }

 private:
  static bool holds_magic(std::string_view data) {
    unsigned found = 0;
    for (std::size_t at = 0; at + 4 <= data.size(); at += 4)
      found |= unsigned{load<std::uint32_t>(data, at) == load<std::uint32_t>(kMagic)};
    return found != 0;
  }

  Tensor stored_;
  std::string_view bytes_;
};

struct ImageRecord {
  explicit ImageRecord(std::string_view payload) {
    const std::size_t extra = payload.size() < kImageHeaderBytes
                                  ? 0
                                  : std::size_t{load<std::uint32_t>(payload)} * sizeof(float);
    if (payload.size() < kImageHeaderBytes + extra)
      fail<DataError>("it is no image record: raw=True gives its bytes");
    labels =
        extra == 0 ? payload.substr(4, sizeof(float)) : payload.substr(kImageHeaderBytes, extra);
    id = load<std::int64_t>(payload, 8);
    image = payload.substr(kImageHeaderBytes + extra);
  }

  /// float32.
  std::string_view labels;
  std::int64_t id;
  std::string_view image;
};

class RecordIoShard final : public IndexedShard {
 public:
  RecordIoShard(const FileSystem& fs, const std::string& path, const std::string& index_path,
                bool raw)
      : IndexedShard(Source(fs, path).unpacked(), "recordio 1", scan_recordio) {
    if (!raw && size() > 0) find_insightface_layout();
    if (index_path.empty()) return;
    std::vector<std::int64_t> offsets;
    read_words(fs, index_path,
               [&](const auto& words) { offsets.push_back(word_as_integer(words, 1)); });
    select(std::move(offsets), index_path);
  }

  /// InsightFace's records have more labels, but only the first is the identity.
  bool has_first_label_only() const { return is_insightface_; }

 private:
  /// Its record 0 has no image, and labels [a, b]: the images are records 1 to a - 1.
  void find_insightface_layout() try {
    const Payload payload(*this, 0);
    const ImageRecord first(payload.bytes());
    if (!first.image.empty() || first.labels.size() != 2 * sizeof(float)) return;
    const float end = load<float>(first.labels);
    // Past 2^24 a float no longer names one record.
    is_insightface_ = end >= 1 && end <= load<float>(first.labels, 4) && end < 0x1p24F;
    if (is_insightface_) keep_range(1, std::min(static_cast<std::int64_t>(end), size()));
  } catch (const DataError&) {
    return;  // It is raised when the record is read.
  }

  bool is_insightface_ = false;
};

class RecordIoReader final : public Sharded<RecordIoShard> {
 public:
  RecordIoReader(const OpenRequest& request, const std::vector<std::string>& files,
                 const std::vector<std::string>& indexes)
      : Sharded("mxnet", request, files,
                [indexes, raw = request.options["raw"].boolean()](
                    const FileSystem& fs, const std::string& path, std::size_t position) {
                  return std::make_unique<RecordIoShard>(
                      fs, path, indexes.empty() ? "" : indexes[position], raw);
                }) {
    side_files_ = identity_of(file_system(), indexes);
    if (request.options["raw"].boolean()) {
      schema_ = {{"record", Feature::bytes()}};
      return;
    }
    if (const Value& list = request.options["list_path"]; !list.is_null()) {
      side_files_.add(identity_of(file_system(), {list.string()}).value());
      listed_ = read_label_list(file_system(), list.string());
    }
    std::int64_t width = 0;
    probe_records([&](const RecordIoShard& shard, std::int64_t record) {
      const Payload payload(shard, record);
      const auto count = static_cast<std::int64_t>(
          labels_of(shard, ImageRecord(payload.bytes())).size() / sizeof(float));
      width = width == 0 || width == count ? count : kVariable;
    });
    schema_ = {{"image", Feature::bytes()},
               {"label", {DType::float32, width == 0 || width == 1 ? Shape{} : Shape{width}}},
               {"id", {DType::int64}}};
    for (const auto& [name, feature] : declared_features(request.options)) {
      require(name == "label" && feature.dtype == DType::float32,
              "features can only give the shape of the float32 label");
      schema_.set(name, feature);
    }
  }

 private:
  std::string_view labels_of(const RecordIoShard& shard, const ImageRecord& record) const {
    if (!listed_)
      return shard.has_first_label_only() ? record.labels.substr(0, sizeof(float)) : record.labels;
    const auto found = listed_->find(record.id);
    if (found == listed_->end()) fail<DataError>("its id, {}, is not in the list", record.id);
    return as_text(std::as_bytes(std::span(found->second)));
  }

  void read_record(const RecordIoShard& shard, std::int64_t record, const Context& context,
                   Row row) const override {
    const Payload payload(shard, record, context.gatherer);
    if (row.size() == 1) {
      if (row[0] != nullptr) write_bytes(payload.bytes(), *row[0]);
      return;
    }
    const ImageRecord parsed(payload.bytes());
    if (row[0] != nullptr) {
      if (parsed.image.empty()) fail<DataError>("it has no image");
      write_bytes(parsed.image, *row[0]);
    }
    if (row[1] != nullptr)
      with_context("label", [&] { write_bytes(labels_of(shard, parsed), *row[1]); });
    if (row[2] != nullptr) row[2]->set_scalar(parsed.id);
  }

  std::optional<LabelsById> listed_;
};

}  // namespace

Format mxnet_format() {
  return {
      .name = "mxnet",
      .summary = "MXNet's RecordIO, InsightFace's too: the fields image, label and id.",
      .options =
          {{"raw", OptionType::boolean, false,
            "Give each record's bytes as the field record, unparsed."},
           {"index_path", OptionType::paths, {}, "An index file for each shard. None is needed."},
           {"list_path",
            OptionType::path,
            {},
            "A .lst file, whose labels replace the records' by id."},
           features_option(),
           samples_per_shard_option()},
      .open =
          [](const OpenRequest& request) {
            const std::vector<std::string> files = shard_files(request, {".rec"});
            return std::make_shared<RecordIoReader>(
                request, files, files_per_shard(request, "index_path", files.size()));
          },
      .claim =
          [](const Probe& probe) {
            return claim_by_signature(starts_record(probe.head), probe, {".rec"});
          },
      .other_names = {"rec", "recordio"},
  };
}

}  // namespace feedline
