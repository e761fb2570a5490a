#include "containers/array/rows.h"
#include "containers/shard_files.h"
#include "core/text.h"
#include "formats/registry/built_in.h"
#include "storage/path.h"

namespace feedline {
namespace {

using storage::Compression;

std::optional<Compression> parse_encoding(const std::string& name) {
  const std::string lower = to_lower(name);
  if (lower.empty()) return std::nullopt;
  if (lower == "gzip") return Compression::gzip;
  if (lower == "zlib") return Compression::zlib;
  if (lower == "zstd") return Compression::zstd;
  if (lower == "none") return Compression::none;
  detail::throw_unknown_name("encoding", name, {"GZIP", "ZLIB", "ZSTD", "NONE"});
}

/// Any bytes may start a record, so a signature counts only if the name agrees.
Compression find_encoding(const std::string& path, const storage::Source& file) {
  const std::string ending = to_lower(storage::extension(path));
  if (ending == ".xz" || ending == ".bz2" || ending == ".lz4" || ending == ".zip") {
    fail<DataError>(
        "a {} file cannot be read: decompress it, or pass encoding='NONE' if it is plain", ending);
  }
  const bool is_named = ending == ".gz" || ending == ".zst";
  // Looking would take a request for each shard.
  if (!is_named && file.is_remote()) return Compression::none;
  const Compression found = storage::sniff_compression(file.peek(0, 4));
  if (found == Compression::none || is_named) return found;
  require(storage::inflate_head(found, file.peek(0, 256 << 10)).empty(),
          "it looks compressed: pass encoding='{}', or 'NONE' for its bytes as they are",
          found == Compression::gzip ? "GZIP" : "ZSTD");
  return Compression::none;
}

struct Framing {
  explicit Framing(const Options& options) {
    require(!options["record_bytes"].is_null(), "fixed_length needs record_bytes");
    const auto size = [&](const char* name) {
      const std::int64_t bytes = options[name].integer();
      require(bytes >= 0 && bytes < std::int64_t{1} << 60, "{} is out of range: {}", name, bytes);
      return bytes;
    };
    record = size("record_bytes");
    header = size("header_bytes");
    footer = size("footer_bytes");
    has_hop = size("hop_bytes") > 0;
    hop = has_hop ? size("hop_bytes") : record;
    require(record > 0, "record_bytes must be positive");
    encoding = parse_encoding(options["encoding"].string());
  }

  /// Bytes left over show a wrong size or header, with which every record would be shifted.
  void require_whole_records(std::int64_t file_bytes) const {
    const std::int64_t body = file_bytes - header - footer;
    if (body < 0)
      fail<DataError>("its {} bytes are fewer than header_bytes and footer_bytes", file_bytes);
    if (body % record == 0) return;
    fail<DataError>(
        "{} bytes are left over after {} records of {}: check record_bytes, header_bytes and "
        "footer_bytes, or pass hop_bytes={} to leave them out",
        body % record, body / record, record, record);
  }

  std::unique_ptr<RowShard> operator()(const FileSystem& fs, const std::string& path) const {
    const storage::Source file(fs, path);
    const storage::Source source = file.inflated(encoding ? *encoding : find_encoding(path, file));
    if (source.end() == storage::StreamEnd::damaged) fail<DataError>("{}", describe(source.end()));
    if (!has_hop && source.end() == storage::StreamEnd::complete)
      require_whole_records(source.size());
    const std::int64_t spare = source.size() - header - footer - record;
    const Shape shape = {spare < 0 ? 0 : (spare / hop) + 1, record};
    return std::make_unique<RowShard>(
        std::vector<RowArray>{{"record", source, {DType::uint8, shape, header}, hop}});
  }

  std::int64_t record;
  std::int64_t header;
  std::int64_t footer;
  std::int64_t hop;
  bool has_hop;
  std::optional<Compression> encoding;
};

}  // namespace

Format fixed_length_format() {
  using enum OptionType;
  return {
      .name = "fixed_length",
      .summary =
          "Records of one size, as TensorFlow's FixedLengthRecordReader gives them: the field "
          "record.",
      .options = {{"record_bytes", integer, {}, "The size of a record."},
                  {"header_bytes", integer, 0, "Skipped at the start of each file."},
                  {"footer_bytes", integer, 0, "Left out at the end of each file."},
                  {"hop_bytes", integer, 0,
                   "From one record's start to the next. With it, bytes may be left over."},
                  {"encoding", string, "",
                   "GZIP, ZLIB, ZSTD or NONE. By default a .gz or .zst file is inflated."},
                  samples_per_shard_option()},
      .open =
          [](const OpenRequest& request) {
            return make_row_reader("fixed_length", request, shard_files(request),
                                   Framing(request.options));
          },
      .claim_options =
          [](const Options& given) {
            return is_given(given, "record_bytes") ? claims::certain : claims::none;
          },
  };
}

}  // namespace feedline
