#include "formats/tokens/file.h"

#include <algorithm>
#include <array>
#include <optional>

#include "containers/array/npy.h"
#include "containers/index.h"
#include "containers/signature.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/options.h"
#include "formats/tokens/megatron.h"
#include "storage/path.h"

namespace feedline::tokens {
namespace {

using storage::Source;

constexpr std::int64_t kLlmcHeaderBytes = 1024;
constexpr std::int64_t kTokensPerScan = 1 << 18;

/// A token that ends each document, or starts it.
struct Separator {
  std::int64_t token;
  bool is_at_start;
};

struct LlmcVersion {
  std::int32_t magic;
  std::int32_t version;
  DType dtype;
  /// That of the tokenizer which the magic number stands for: GPT-2's, or Llama 3's.
  std::int64_t first_token;
};

constexpr auto kLlmcVersions = std::to_array<LlmcVersion>(
    {{20240520, 1, DType::uint16, 50256}, {20240801, 7, DType::uint32, 128000}});

const LlmcVersion* llmc_version(std::string_view head) {
  if (head.size() < 12) return nullptr;
  const auto* found =
      std::ranges::find(kLlmcVersions, load<std::int32_t>(head), &LlmcVersion::magic);
  return found != kLlmcVersions.end() && found->version == load<std::int32_t>(head, 4) ? found
                                                                                       : nullptr;
}

/// Adds where each document ends, in bytes.
void scan_documents(const Source& tokens, DType dtype, Separator separator,
                    const storage::Index::Add& add) {
  const auto width = static_cast<std::int64_t>(item_size(dtype));
  // All are little-endian integers, so equal bytes are equal tokens.
  const Tensor wanted = Tensor::scalar(separator.token).to(dtype);
  std::int64_t last = 0;
  bool is_found = false;
  for (std::int64_t offset = 0; offset < tokens.size(); offset += kTokensPerScan * width) {
    const std::string piece = tokens.peek(offset, kTokensPerScan * width);
    for (std::size_t at = 0; (at = piece.find(as_text(wanted.bytes()), at)) != std::string::npos;
         ++at) {
      if (at % width != 0) continue;
      is_found = true;
      const std::int64_t end =
          offset + static_cast<std::int64_t>(at) + (separator.is_at_start ? 0 : width);
      if (end > 0) add({last = end});
    }
  }
  require(
      is_found || tokens.size() == 0,
      "the token {} is not in it: give the one between documents as bos= or eos=", separator.token);
  if (last < tokens.size()) add({tokens.size()});
}

class SeparatedDocuments final : public Documents {
 public:
  SeparatedDocuments(const Source& tokens, DType dtype, Separator separator)
      : ends_(tokens,
              fmt::format("documents {} {} {}", to_string(dtype), separator.token,
                          separator.is_at_start),
              1,
              [=](const Source& own, const auto& add) {
                scan_documents(own, dtype, separator, add);
              }),
        width_(static_cast<std::int64_t>(item_size(dtype))) {}

  std::int64_t size() const override { return ends_.size(); }
  TokenRange operator[](std::int64_t document) const override {
    const std::int64_t begin = document > 0 ? *ends_[document - 1] : 0;
    return {begin / width_, (*ends_[document] - begin) / width_};
  }

 private:
  storage::Index ends_;
  std::int64_t width_;
};

std::optional<Separator> given_separator(const Options& options) {
  if (is_given(options, "bos")) return Separator{options["bos"].integer(), true};
  return is_given(options, "eos") ? std::optional(Separator{options["eos"].integer(), false})
                                  : std::nullopt;
}

/// Servers may deny what they do not have, which is no matter if the caller has given the type.
bool has_index(const FileSystem& fs, const std::string& path, bool is_type_known) try {
  return fs.find_status(path).has_value();
} catch (const IoError&) {
  if (!is_type_known) throw;
  return false;
}

TokenFile with_megatron_index(const std::string& path, const Source& file, const Source& index,
                              const std::string& index_path) {
  auto documents =
      with_context(index_path, [&] { return std::make_unique<MegatronIndex>(index, file.size()); });
  const DType dtype = documents->dtype();
  return {path, file, dtype, std::move(documents)};
}

TokenFile with_llmc_header(const std::string& path, const Source& file, std::string_view head,
                           DType dtype) {
  const std::int64_t count = load<std::uint32_t>(head, 8);
  const std::int64_t bytes = count * static_cast<std::int64_t>(item_size(dtype));
  if (file.size() != kLlmcHeaderBytes + bytes)
    fail<DataError>("its header says {} tokens, but it has {} bytes of them", count,
                    std::max<std::int64_t>(file.size() - kLlmcHeaderBytes, 0));
  return {path, file.part(kLlmcHeaderBytes, bytes), dtype};
}

TokenFile with_npy_header(const std::string& path, const Source& file) {
  const media::StoredArray array = media::read_npy_header(
      file.size(), [&](std::int64_t offset, auto out) { file.read(offset, out); });
  media::require_complete(array, file.size());
  const bool is_integer = array.dtype > DType::boolean && array.dtype <= DType::uint64;
  if (!is_integer || array.shape.rank() != 1 || array.big_endian)
    throw DataError("it is no vector of little-endian integers");
  return {
      path,
      file.part(array.offset, array.shape[0] * static_cast<std::int64_t>(item_size(array.dtype))),
      array.dtype};
}

TokenFile bare(const std::string& path, const Source& file, std::string_view head,
               const Value& dtype_name) {
  require(!dtype_name.is_null(),
          "nothing tells the type of its tokens: give dtype=, such as 'uint16' or 'uint32'");
  // Any bytes may be tokens, so a signature counts only if the name agrees, or it is long.
  const std::string_view ending = storage::extension(path);
  if (ending == ".gz" || ending == ".zst" || head.starts_with("version https://git-lfs") ||
      head.starts_with(kMegatronMagic))
    fail<DataError>("not a file of tokens: it is {}", media::describe_content(head));
  const DType dtype = parse_dtype(dtype_name.string());
  require(dtype > DType::boolean && dtype <= DType::uint64, "dtype must be a type of integers");
  if (file.size() % static_cast<std::int64_t>(item_size(dtype)) != 0)
    fail<DataError>("its {} bytes are no whole number of {}", file.size(), to_string(dtype));
  return {path, file, dtype};
}

}  // namespace

bool has_llmc_header(std::string_view head) { return llmc_version(head) != nullptr; }

TokenFile open_token_file(const FileSystem& fs, const std::string& path, const Options& options) {
  const Source file(fs, path);
  const std::string head = file.without_read_ahead().peek(0, 64);
  const LlmcVersion* llmc = llmc_version(head);
  const std::string index_path = storage::with_extension(path, ".idx");
  const Value& dtype = options["dtype"].is_null() ? Value() : options["dtype"].list().at(0);
  TokenFile found = [&] {
    if (llmc != nullptr) return with_llmc_header(path, file, head, llmc->dtype);
    if (head.starts_with("\x93NUMPY")) return with_npy_header(path, file);
    if (storage::extension(path) == ".bin" && has_index(fs, index_path, !dtype.is_null()))
      return with_megatron_index(path, file, Source(fs, index_path), index_path);
    return bare(path, file, head, dtype);
  }();
  require(dtype.is_null() || dtype == std::string(to_string(found.dtype)),
          "dtype is {}, but its tokens are {}", to_json(dtype), to_string(found.dtype));

  std::optional<Separator> separator = given_separator(options);
  if (!separator && llmc != nullptr) separator = Separator{llmc->first_token, true};
  if (is_given(options, "length")) {
    found.documents.reset();
  } else if (separator) {
    found.documents = std::make_unique<SeparatedDocuments>(found.tokens, found.dtype, *separator);
  }
  require(found.documents || is_given(options, "length"),
          "nothing tells where its documents end: give length= for windows, or their token as eos= "
          "or bos=");
  return found;
}

}  // namespace feedline::tokens
