#include <algorithm>

#include "containers/shard_files.h"
#include "containers/text/head.h"
#include "containers/text/lines.h"
#include "containers/text/numbers.h"
#include "core/bytes.h"
#include "core/text.h"
#include "formats/registry/built_in.h"
#include "storage/text_lines.h"

// A line is labels separated by commas, perhaps "qid:N", "column:value" pairs, and perhaps a
// comment.

namespace feedline {
namespace {

constexpr std::int64_t kMostColumns = std::int64_t{1} << 40;

struct SparseRow {
  std::vector<float> labels;
  std::optional<std::int64_t> query;
  std::vector<std::pair<std::int64_t, float>> pairs;  // By column.

  void parse(std::string_view line) {
    labels.clear();
    query.reset();
    pairs.clear();
    bool is_first = true;
    for (line = trim(line.substr(0, line.find('#'))); !line.empty(); is_first = false) {
      const std::string_view word(
          line.begin(), std::ranges::find_if(line, [](char c) { return c == ' ' || c == '\t'; }));
      line = trim(line.substr(word.size()));
      if (is_first && word.find(':') == std::string_view::npos) {
        add_labels(word);
      } else if (word.starts_with("qid:")) {
        query = parse_number<std::int64_t>(word.substr(4));
        if (!query) fail<DataError>("its '{:.40}' is no integer", word);
      } else {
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

// Each row of the index also says what the lines up to it have.
constexpr int kFirstZeroLineColumn = 3;
constexpr int kHighestColumn = 4;
constexpr int kMostLabelsColumn = 5;
constexpr int kQueriesColumn = 6;

/// Bad lines fail when they are read.
void scan_libsvm(const storage::Source& text, const storage::Index::Add& add) {
  SparseRow row;
  std::int64_t first_zero_line = 0;
  std::int64_t highest = -1;
  std::int64_t most_labels = 0;
  std::int64_t queries = 0;
  for_each_line(text, [&](const Line& line) {
    if (trim(line.text).starts_with('#')) return;
    try {
      row.parse(line.text);
    } catch (const DataError&) {
      row = {};
    }
    if (!row.pairs.empty()) {
      if (first_zero_line == 0 && row.pairs.front().first == 0) first_zero_line = line.number;
      highest = std::max(highest, row.pairs.back().first);
    }
    most_labels = std::max(most_labels, std::ssize(row.labels));
    if (row.query) ++queries;
    add({line.offset, std::ssize(line.text), line.number, first_zero_line, highest, most_labels,
         queries});
  });
}

std::unique_ptr<Shard> open_libsvm_shard(const FileSystem& fs, const std::string& path,
                                         bool zero_based) {
  auto shard = std::make_unique<LineShard>(open_table(storage::Source(fs, path)), "libsvm 2",
                                           scan_libsvm, kQueriesColumn + 1);
  if (const std::int64_t line = shard->total(kFirstZeroLineColumn, 0); line > 0 && !zero_based) {
    fail<DataError>(
        "line {} has a column 0, but LibSVM's columns count from 1: give zero_based=True, for the "
        "test file too",
        line);
  }
  return shard;
}

class LibSvmReader final : public Sharded<LineShard> {
 public:
  explicit LibSvmReader(const OpenRequest& request)
      : Sharded("libsvm", request, shard_files(request),
                [zero_based = request.options["zero_based"].boolean()](
                    const FileSystem& fs, const std::string& path, std::size_t /*position*/) {
                  return open_libsvm_shard(fs, path, zero_based);
                }),
        base_(request.options["zero_based"].boolean() ? 0 : 1) {
    const Value& width = request.options["num_features"];
    require(!is_lazy() || !width.is_null(),
            "with samples_per_shard, give num_features too: it depends on every shard");
    width_ = width.is_null() ? std::max<std::int64_t>(most(kHighestColumn) + 1 - base_, 0)
                             : width.integer();
    require(width_ >= 0, "num_features must not be negative");

    const Feature sparse{.dtype = DType::float64, .shape = {kVariable, 2}, .sparse = true};
    schema_ = {
        {"data", request.options["sparse"].boolean() ? sparse : Feature{DType::float32, {width_}}},
        {"label", {DType::float32, most(kMostLabelsColumn) > 1 ? Shape{kVariable} : Shape{}}}};
    if (most(kQueriesColumn) > 0) schema_.append("qid", {DType::int64});
    metadata_ = {{"zero_based", base_ == 0}, {"num_features", width_}};
  }

 private:
  /// The greatest total of the shards that are open.
  std::int64_t most(int column) const {
    std::int64_t greatest = -1;
    for (std::size_t position = 0; position < (is_lazy() ? 1 : shard_count()); ++position)
      greatest = std::max(greatest, own_shard(position).total(column, -1));
    return greatest;
  }

  void read_record(const LineShard& shard, std::int64_t record, const Context& context,
                   Row row) const override {
    thread_local SparseRow parsed;
    parsed.parse(as_text(shard.line(record, context.gatherer).bytes()));
    for (auto& [column, value] : parsed.pairs) {
      if (column - base_ >= width_) {
        fail<DataError>(
            "it has column {}, outside the {} from {} on: see zero_based and num_features", column,
            width_, base_);
      }
      column -= base_;
    }
    if (row[0] != nullptr) write_data(parsed, *row[0]);
    if (row.size() > 2 && row[2] != nullptr) {
      if (!parsed.query)
        fail<DataError>("it has no qid, unlike other lines: give it one, or select() the rest");
      row[2]->set_scalar(*parsed.query);
    }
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

  std::int64_t base_;
  std::int64_t width_ = 0;
};

bool looks_like_libsvm(std::string_view head) try {
  storage::TextLines lines(head);
  std::string_view line = "#";
  while (line.starts_with('#')) line = lines.next().value_or("");
  // A long line is cut at its last blank.
  const bool is_cut = head.size() >= 1024 && lines.end().offset == std::ssize(head);
  SparseRow row;
  row.parse(line.substr(0, is_cut ? line.rfind(' ') : line.size()));
  return !row.pairs.empty();
} catch (const DataError&) {
  return false;
}

}  // namespace

Format libsvm_format() {
  using enum OptionType;
  return {
      .name = "libsvm",
      .summary = "LibSVM's sparse text: the fields data and label, both float32, and any qid.",
      .options = {{"sparse", boolean, false,
                   "Give a batch's data as the CSR triple (values, columns, row starts)."},
                  {"zero_based", boolean, false, "Count columns from 0, and not from 1."},
                  {"num_features",
                   integer,
                   {},
                   "The number of columns; by default, up to the highest seen."},
                  samples_per_shard_option()},
      .open = [](const OpenRequest& request) { return std::make_shared<LibSvmReader>(request); },
      .claim =
          [](const Probe& probe) {
            const bool fits =
                looks_like_libsvm(probe.head) || has_ending(probe.path, {".libsvm", ".svm"});
            return fits && !probe.is_folder ? claims::guess : claims::none;
          },
      .other_names = {"svmlight"},
  };
}

}  // namespace feedline
