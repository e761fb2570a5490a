#include <algorithm>

#include "core/bytes.h"
#include "core/text.h"
#include "readers/formats.h"
#include "readers/lines.h"
#include "readers/shard_files.h"

// A line is labels separated by commas, perhaps "qid:N", "column:value" pairs, and perhaps a
// comment.

namespace feedline {
namespace {

constexpr std::int64_t kMostColumns = std::int64_t{1} << 40;

struct SparseRow {
  std::vector<float> labels;
  std::vector<std::pair<std::int64_t, float>> pairs;  // By column.

  void parse(std::string_view line) {
    labels.clear();
    pairs.clear();
    bool is_first = true;
    for (line = trim(line.substr(0, line.find('#'))); !line.empty(); is_first = false) {
      const std::string_view word(
          line.begin(), std::ranges::find_if(line, [](char c) { return c == ' ' || c == '\t'; }));
      line = trim(line.substr(word.size()));
      if (is_first && word.find(':') == std::string_view::npos) {
        add_labels(word);
      } else if (!word.starts_with("qid:")) {
        add_pair(word);
      }
    }
    std::ranges::sort(pairs, {}, [](const auto& pair) { return pair.first; });
    const auto twice =
        std::ranges::adjacent_find(pairs, {}, [](const auto& pair) { return pair.first; });
    if (twice != pairs.end()) fail<DataError>("it has column {} twice", twice->first);
  }

  void add_labels(std::string_view word) {
    for (std::size_t at = 0; at <= word.size();) {
      const std::size_t end = std::min(word.find(',', at), word.size());
      const std::optional<float> label = parse_float(word.substr(at, end - at));
      if (!label) fail<DataError>("its label '{:.40}' is no number", word);
      labels.push_back(*label);
      at = end + 1;
    }
  }

  void add_pair(std::string_view word) {
    const std::size_t colon = std::min(word.find(':'), word.size());
    const std::int64_t column = parse_number<std::int64_t>(word.substr(0, colon)).value_or(-1);
    const std::optional<float> value = parse_float(word.substr(std::min(colon + 1, word.size())));
    if (column < 0 || column >= kMostColumns || !value)
      fail<DataError>("'{:.40}' is no column:value pair", word);
    pairs.emplace_back(column, *value);
  }
};

/// What the lines up to one have, which each row of the index holds. Bad lines fail when they are
/// read.
void scan_libsvm(const storage::Source& text, const storage::Index::Add& add) {
  SparseRow row;
  std::int64_t lowest = kMostColumns;
  std::int64_t highest = -1;
  std::int64_t most_labels = 0;
  for_each_line(text, false, [&](const Line& line) {
    if (trim(line.text).starts_with('#')) return;
    try {
      row.parse(line.text);
    } catch (const DataError&) {
      row = {};
    }
    if (!row.pairs.empty()) {
      lowest = std::min(lowest, row.pairs.front().first);
      highest = std::max(highest, row.pairs.back().first);
    }
    most_labels = std::max(most_labels, std::ssize(row.labels));
    add({line.offset, std::ssize(line.text), line.number, lowest, highest, most_labels});
  });
}

class LibSvmShard final : public LineShard {
 public:
  explicit LibSvmShard(const std::string& path)
      : LineShard(storage::Source(path).unpacked(), "libsvm 1", scan_libsvm, 6) {}

  bool has_column_zero() const { return total(3, 1) == 0; }
  std::int64_t highest_column() const { return total(4, -1); }
  bool has_several_labels() const { return total(5, 0) > 1; }

 private:
  std::int64_t total(int column, std::int64_t if_empty) const {
    return index().size() > 0 ? index()[index().size() - 1][column] : if_empty;
  }
};

class LibSvmReader final : public Sharded<LibSvmShard> {
 public:
  LibSvmReader(const std::vector<std::string>& paths, const Options& options)
      : Sharded("libsvm", shard_files(paths), options,
                [](const std::string& path, std::size_t /*position*/) {
                  return std::make_unique<LibSvmShard>(path);
                }) {
    const Value& zero_based = options["zero_based"];
    const Value& width = options["num_features"];
    require(
        !is_lazy() || !(zero_based.is_null() || width.is_null()),
        "with samples_per_shard, give zero_based and num_features too: they depend on every shard");
    std::int64_t highest = -1;
    bool has_several_labels = false;
    for (std::size_t position = 0; position < (is_lazy() ? 1 : shard_count()); ++position) {
      if (own_shard(position).has_column_zero()) base_ = 0;
      highest = std::max(highest, own_shard(position).highest_column());
      has_several_labels |= own_shard(position).has_several_labels();
    }
    if (!zero_based.is_null()) base_ = zero_based.boolean() ? 0 : 1;
    width_ = width.is_null() ? std::max<std::int64_t>(highest + 1 - base_, 0) : width.integer();
    require(width_ >= 0, "num_features must not be negative");

    const Feature sparse{.dtype = DType::float64, .shape = {kVariable, 2}, .sparse = true};
    schema_ = {{"data", options["sparse"].boolean() ? sparse : Feature{DType::float32, {width_}}},
               {"label", {DType::float32, has_several_labels ? Shape{kVariable} : Shape{}}}};
    metadata_ = {{"zero_based", base_ == 0}, {"num_features", width_}};
  }

 private:
  void read_record(const LibSvmShard& shard, std::int64_t record, Row row) const override {
    thread_local SparseRow parsed;
    parsed.parse(as_text(shard.line(record).bytes()));
    for (auto& [column, value] : parsed.pairs) {
      if (column < base_ || column - base_ >= width_)
        fail<DataError>(
            "it has column {}, outside the {} from {} on: see zero_based and num_features", column,
            width_, base_);
      column -= base_;
    }
    if (row[0] != nullptr) write_data(parsed, *row[0]);
    if (row[1] == nullptr) return;
    const bool is_scalar = row[1]->feature().shape.rank() == 0;
    if (is_scalar && parsed.labels.size() != 1)
      fail<DataError>("it has {} labels, not one", parsed.labels.size());
    std::ranges::copy(
        std::as_bytes(std::span(parsed.labels)),
        row[1]->allocate(is_scalar ? Shape{} : Shape{std::ssize(parsed.labels)}).begin());
  }

  void write_data(const SparseRow& parsed, Slot& slot) const {
    if (schema_.at(0).value.sparse) {
      auto* out = reinterpret_cast<double*>(slot.allocate({std::ssize(parsed.pairs), 2}).data());
      for (const auto& [column, value] : parsed.pairs) {
        *out++ = static_cast<double>(column);
        *out++ = value;
      }
      return;
    }
    auto* out = reinterpret_cast<float*>(slot.allocate({width_}).data());
    std::fill_n(out, width_, 0.0F);
    for (const auto& [column, value] : parsed.pairs) out[column] = value;
  }

  std::int64_t base_ = 1;
  std::int64_t width_ = 0;
};

bool looks_like_libsvm(std::string_view head) try {
  head = without_byte_order_mark(head);
  while ((head = trim(head)).starts_with('#'))
    head.remove_prefix(std::min(head.find('\n'), head.size()));
  // A long line is cut at its last blank.
  const std::size_t end = head.find_first_of("\r\n");
  SparseRow row;
  row.parse(
      head.substr(0, end != std::string_view::npos || head.size() < 1024 ? end : head.rfind(' ')));
  return !row.pairs.empty();
} catch (const DataError&) {
  return false;
}

}  // namespace

Format libsvm_format() {
  using enum OptionType;
  return {
      .name = "libsvm",
      .summary = "LibSVM's sparse text: the fields data and label, both float32.",
      .options = {{"sparse", boolean, false,
                   "Give a batch's data as the CSR triple (values, columns, row starts)."},
                  {"zero_based",
                   boolean,
                   {},
                   "Whether columns count from 0; by default, if any shard has a column 0."},
                  {"num_features",
                   integer,
                   {},
                   "The number of columns; by default, up to the highest seen."},
                  samples_per_shard_option()},
      .detect =
          [](const Probe& probe) {
            return looks_like_libsvm(probe.head) || has_ending(probe.path, {".libsvm", ".svm"});
          },
      .open = [](const std::vector<std::string>& paths,
                 const Options& options) { return std::make_shared<LibSvmReader>(paths, options); },
  };
}

}  // namespace feedline
