#include "core/text.h"
#include "readers/formats.h"
#include "readers/rows.h"
#include "readers/shard_files.h"

namespace feedline {
namespace {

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
    hop = size("hop_bytes") > 0 ? size("hop_bytes") : record;
    require(record > 0, "record_bytes must be positive");
    const std::string encoding = to_lower(options["encoding"].string());
    if (!encoding.empty() && encoding != "gzip" && encoding != "zlib")
      detail::throw_unknown_name("encoding", options["encoding"].string(), {"GZIP", "ZLIB"});
    compression = encoding.empty()     ? storage::Compression::none
                  : encoding == "gzip" ? storage::Compression::gzip
                                       : storage::Compression::zlib;
  }

  std::unique_ptr<RowShard> operator()(const std::string& path) const {
    const storage::Source file(path);
    // Any bytes may start a record, so it takes the name too to tell that the encoding was
    // forgotten.
    require(compression != storage::Compression::none || !path.ends_with(".gz") ||
                storage::sniff_compression(file.peek(0, 4)) != storage::Compression::gzip,
            "it is compressed: pass encoding='GZIP'");
    const storage::Source source = file.inflated(compression);
    if (source.end() == storage::StreamEnd::damaged) fail<DataError>("{}", describe(source.end()));
    const std::int64_t spare = source.size() - header - footer - record;
    const Shape shape = {spare < 0 ? 0 : (spare / hop) + 1, record};
    return std::make_unique<RowShard>(
        std::vector<RowArray>{{"record", source, {DType::uint8, shape, header}, hop}});
  }

  std::int64_t record;
  std::int64_t header;
  std::int64_t footer;
  std::int64_t hop;
  storage::Compression compression;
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
                   "From one record's start to the next; 0 is record_bytes."},
                  {"encoding", string, "", "GZIP or ZLIB, if each file is one compressed stream."},
                  samples_per_shard_option()},
      .detect = {},
      .open =
          [](const std::vector<std::string>& paths, const Options& options) {
            return make_row_reader("fixed_length", shard_files(paths), options, Framing(options));
          },
  };
}

}  // namespace feedline
