#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>

#include "containers/layout/split_names.h"
#include "containers/shard_files.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/stored_vector.h"
#include "formats/registry/built_in.h"
#include "formats/tokens/megatron.h"
#include "storage/listing.h"
#include "storage/path.h"

namespace feedline {
namespace {

using tokens::TokenFile;
using tokens::TokenRange;

/// The tokens of all files are one stream. A sample is a window on that, or a document.
class TokenReader final : public Reader, public StoredVector::Store {
 public:
  TokenReader(const OpenRequest& request, const std::vector<std::string>& paths) {
    open_all(request, paths);
    const Options& options = request.options;
    length_ = options["length"].is_null() ? kVariable : options["length"].integer();
    step_ = options["step"].is_null() ? length_ : options["step"].integer();
    const std::int64_t total = token_starts_.back();
    size_ = length_ == kVariable ? document_starts_.back()
            : total < length_    ? 0
                                 : ((total - length_) / step_) + 1;
    schema_ = {{"tokens", {files_[0].dtype, {length_}}}};

    const std::string root = storage::common_folder(paths);
    for (const std::string& path : paths) fingerprint_.add(storage::relative_to(root, path));
    fingerprint_.add(std::as_bytes(std::span(token_starts_))).add(size_).add(length_).add(step_);
    for (const TokenFile& file : files_)
      content_.add(file.tokens.identity().value())
          .add(file.documents ? file.documents->identity() : 0);
    content_.add(to_json(options));
  }

  std::int64_t size() const override { return size_; }
  const Schema& schema() const override { return schema_; }
  std::string describe() const override { return "tokens"; }
  Metadata metadata() const override { return {{"tokens", token_starts_.back()}}; }
  std::uint64_t fingerprint() const override { return fingerprint_.value(); }
  std::optional<std::uint64_t> content_hash() const override { return content_.value(); }
  PendingType pending_type(std::size_t /*field*/) const override { return &typeid(StoredVector); }

  std::string source(std::int64_t index) const override {
    const bool is_window = length_ != kVariable;
    const std::vector<std::int64_t>& starts = is_window ? token_starts_ : document_starts_;
    const std::int64_t place = is_window ? index * step_ : index;
    const std::size_t file = file_of(starts, place);
    return fmt::format("{}: {} {}", files_[file].path, is_window ? "from token" : "document",
                       place - starts[file]);
  }

  /// Windows that share one token, as inputs and their targets do, share no data to speak of.
  std::int64_t group(std::int64_t index) const override {
    return step_ < length_ - 1 ? static_cast<std::int64_t>(file_of(token_starts_, index * step_))
                               : index;
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    if (row[0] == nullptr) return;
    with_context(
        [&] { return source(index); },
        [&] {
          const TokenRange range = range_of(index);
          if (row[0]->accepted_pending() == &typeid(StoredVector))
            return row[0]->defer(
                std::make_shared<StoredVector>(*this, files_[0].dtype, range.first, range.count));
          copy(range.first, row[0]->allocate(files_[0].dtype, {range.count}), context.gatherer);
        });
  }

  void read_elements(std::int64_t first, std::span<std::byte> out) const override {
    copy(first, out, nullptr);
  }

  void plan_reads(std::int64_t index, std::size_t /*field*/, ReadPlan& plan) const override {
    const TokenRange range = range_of(index);
    for_each_part(range.first, range.count * width_,
                  [&](const storage::Source& tokens, std::int64_t offset, std::int64_t bytes) {
                    tokens.plan(offset, bytes, plan);
                  });
  }

 private:
  void open_all(const OpenRequest& request, const std::vector<std::string>& paths) {
    std::vector<std::optional<TokenFile>> opened(paths.size());
    Progress progress("Opening shards", std::ssize(paths));
    parallel_runs(
        std::ssize(paths), storage::threads_for(paths[0]), progress, [&](auto begin, auto end) {
          for (auto i = begin; i < end; ++i)
            opened[i] = with_context(paths[i], [&] {
              return tokens::open_token_file(*request.file_system, paths[i], request.options);
            });
          progress.advance(end - begin);
        });
    for (std::optional<TokenFile>& file : opened) {
      if (file) files_.push_back(std::move(*file));
    }
    for (const TokenFile& file : files_) {
      if (file.dtype != files_[0].dtype)
        fail<DataError>("{}: its tokens are {}, but those of {} are {}", file.path,
                        to_string(file.dtype), paths[0], to_string(files_[0].dtype));
      token_starts_.push_back(token_starts_.back() + file.size());
      document_starts_.push_back(document_starts_.back() +
                                 (file.documents ? file.documents->size() : 0));
    }
    width_ = static_cast<std::int64_t>(item_size(files_[0].dtype));
  }

  static std::size_t file_of(const std::vector<std::int64_t>& starts, std::int64_t place) {
    return std::ranges::upper_bound(starts, place) - starts.begin() - 1;
  }

  TokenRange range_of(std::int64_t index) const {
    if (length_ != kVariable) return {index * step_, length_};
    const std::size_t file = file_of(document_starts_, index);
    const TokenRange own = (*files_[file].documents)[index - document_starts_[file]];
    return {token_starts_[file] + own.first, own.count};
  }

  /// Calls `visit(tokens, offset, bytes)` for each file that holds a part of these bytes.
  template <class Visit>
  void for_each_part(std::int64_t first, std::int64_t bytes, const Visit& visit) const {
    while (bytes > 0) {
      const std::size_t file = file_of(token_starts_, first);
      const std::int64_t own = std::min(bytes, (token_starts_[file + 1] - first) * width_);
      visit(files_[file].tokens, (first - token_starts_[file]) * width_, own);
      first += own / width_;
      bytes -= own;
    }
  }

  void copy(std::int64_t first, std::span<std::byte> out, const storage::Gatherer* gatherer) const {
    for_each_part(first, std::ssize(out),
                  [&](const storage::Source& tokens, std::int64_t offset, std::int64_t bytes) {
                    tokens.read(offset, out.first(bytes), gatherer);
                    out = out.subspan(bytes);
                  });
  }

  std::vector<TokenFile> files_;
  std::vector<std::int64_t> token_starts_ = {0};
  std::vector<std::int64_t> document_starts_ = {0};
  std::int64_t width_ = 0;
  /// `kVariable` for documents.
  std::int64_t length_;
  std::int64_t step_;
  std::int64_t size_;
  Schema schema_;
  Hash fingerprint_;
  Hash content_;
};

/// An index stands for its .bin.
std::vector<std::string> token_files(const OpenRequest& request) {
  std::vector<std::string> paths = shard_files(request, {".bin", ".npy", ".ds"});
  const std::set<std::string> named(paths.begin(), paths.end());
  std::erase_if(paths, [&](const std::string& path) {
    return storage::extension(path) == ".idx" &&
           named.contains(storage::with_extension(path, ".bin"));
  });
  for (std::string& path : paths) {
    if (storage::extension(path) == ".idx") path = storage::with_extension(path, ".bin");
  }
  return paths;
}

/// nanoGPT keeps train.bin beside val.bin.
void refuse_mixed_splits(const OpenRequest& request, const std::vector<std::string>& paths) {
  if (request.paths.size() != 1 || request.paths[0] == paths[0]) return;
  std::set<std::string_view> roles;
  for (const std::string& path : paths) {
    if (const auto role = split_role(storage::base_name(path)); role && role != "extra")
      roles.insert(*role);
  }
  require(roles.size() < 2,
          "{}: its files are of the splits {}: choose one with a glob, such as '*train*.bin'",
          request.paths[0], fmt::join(roles, ", "));
}

std::shared_ptr<const Reader> open_tokens(const OpenRequest& request) {
  const Options& options = request.options;
  for (const char* name : {"length", "step"})
    require(options[name].is_null() ||
                (options[name].integer() > 0 && options[name].integer() <= INT32_MAX),
            "{} must be between 1 and {}", name, INT32_MAX);
  require(is_given(options, "length") || !is_given(options, "step"), "step goes with length");
  require(int{is_given(options, "length")} + int{is_given(options, "bos")} +
                  int{is_given(options, "eos")} <=
              1,
          "give only one of length, bos and eos");
  require(options["dtype"].is_null() || options["dtype"].list().size() == 1,
          "dtype must be one type");
  const std::vector<std::string> paths = token_files(request);
  refuse_mixed_splits(request, paths);
  return std::make_shared<TokenReader>(request, paths);
}

int claim_tokens(const Probe& probe) {
  if (probe.is_folder) return claims::none;
  if (tokens::has_llmc_header(probe.head) || probe.head.starts_with(tokens::kMegatronMagic))
    return claims::signature;
  if (storage::extension(probe.path) != ".bin") return claims::none;
  try {
    const auto index = probe.file_system->open(storage::with_extension(probe.path, ".idx"));
    return index->head(9) == tokens::kMegatronMagic ? claims::signature + 1 : claims::none;
  } catch (const IoError&) {
    return claims::none;  // Most such files have no index.
  }
}

}  // namespace

Format tokens_format() {
  using enum OptionType;
  return {
      .name = "tokens",
      .summary =
          "Token files of Megatron or llm.c, or bare ones: windows or documents, as the field "
          "tokens.",
      .options =
          {{"dtype", dtypes, {}, "The type of a bare file's tokens, which is never guessed."},
           {"length", integer, {}, "The tokens in a window. Without it, a sample is a document."},
           {"step", integer, {}, "From one window's start to the next. By default, length."},
           {"bos", integer, {}, "The token that starts each document, in a file without an index."},
           {"eos", integer, {}, "The token that ends each document, in a file without an index."}},
      .open = open_tokens,
      .claim = claim_tokens,
      .other_names = {"llmc", "megatron", "nanogpt"},
  };
}

}  // namespace feedline
