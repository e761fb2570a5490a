#include <algorithm>
#include <optional>

#include "containers/shard_files.h"
#include "containers/table/json.h"
#include "containers/table/stored_type.h"
#include "containers/table/text_shard.h"
#include "containers/table/type_observer.h"
#include "containers/text/head.h"
#include "core/text.h"
#include "formats/jsonl/records.h"
#include "formats/registry/built_in.h"
#include "formats/tables.h"
#include "storage/path.h"

namespace feedline {
namespace {

using table::JsonDocument;

void parse_row(std::string_view text, std::optional<JsonDocument>& row) {
  if (text.empty()) throw DataError("it is cut short: its array never ends");
  if (!row.emplace(text).is_object()) fail<DataError>("'{:.40}' is no JSON object", text);
}

/// One pass finds the records and their type.
table::Type scan_json(const storage::Source& text, const storage::Index::Add& add) {
  table::TypeObserver observer;
  std::optional<JsonDocument> row;
  std::string first_error;
  jsonl::for_each_record(text, [&](const Line& line) {
    add({line.offset, std::ssize(line.text), line.number});
    try {
      parse_row(line.text, row);
    } catch (const DataError& error) {
      // It fails again when it is read.
      if (first_error.empty()) first_error = fmt::format("line {}: {}", line.number, error.what());
      return;
    }
    with_context([&] { return fmt::format("line {}", line.number); },
                 [&] { row->write(observer); });
  });
  if (observer.type().kind == table::Kind::null && !first_error.empty())
    throw DataError(first_error);
  return observer.type();
}

class JsonCursor final : public table::Cursor {
 public:
  JsonCursor(const LineShard& lines, const storage::Gatherer* gatherer)
      : lines_(lines), gatherer_(gatherer) {}

  void seek(std::int64_t row) override {
    parse_row(as_text(lines_.line(row, gatherer_).bytes()), row_);
  }

  void read(table::ColumnPath column, table::CellWriter& out) override {
    keys_.resize(column.size());
    std::ranges::transform(column, keys_.begin(),
                           [](const table::Type* type) { return std::string_view(type->name); });
    if (!row_ || !row_->write(keys_, out)) out.null();
  }

 private:
  const LineShard& lines_;
  const storage::Gatherer* gatherer_;
  std::optional<JsonDocument> row_;
  std::vector<std::string_view> keys_;
};

class JsonShard final : public table::TextShard<> {
 public:
  using TextShard::TextShard;

  static std::unique_ptr<JsonShard> open(const storage::Source& file) {
    const storage::Source text = open_table(file);
    // The index may scan again later, on any thread, and then nobody wants the type.
    const auto found = std::make_shared<std::optional<table::Type>>();
    auto lines = std::make_unique<LineShard>(
        text, "jsonl",
        [weak = std::weak_ptr(found)](const storage::Source& own, const auto& add) {
          table::Type type = scan_json(own, add);
          if (const auto wanted = weak.lock()) *wanted = std::move(type);
        },
        3);
    return std::make_unique<JsonShard>(std::move(lines), table::cached_type(text, "jsonl", [&] {
                                         return *found ? **found
                                                       : scan_json(text, [](auto /*row*/) {});
                                       }));
  }

  std::unique_ptr<table::Cursor> cursor(const storage::Gatherer* gatherer) const override {
    return std::make_unique<JsonCursor>(lines(), gatherer);
  }
};

const std::initializer_list<std::string_view> kJsonLinesEndings = {".jsonl", ".ndjson"};

/// In a folder, .json files are the data only if there are no others.
std::vector<std::string> json_files(const OpenRequest& request) {
  std::vector<std::string> files = shard_files(request, {".jsonl", ".ndjson", ".json"});
  const auto has_lines = [](const std::string& file) { return !has_ending(file, {".json"}); };
  const bool any_has_lines = std::ranges::any_of(files, has_lines);
  std::erase_if(files, [&](const std::string& file) {
    const bool is_note = any_has_lines ? !has_lines(file) : is_json_note(storage::base_name(file));
    return is_note && std::ranges::count(request.paths, file) == 0;
  });
  if (files.empty()) fail<DataError>("{}: it holds no file of this format", request.paths[0]);
  return files;
}

int claim_json(const Probe& probe) {
  if (probe.is_folder) return claims::none;
  const std::string_view head = trim(without_byte_order_mark(probe.head));
  const std::string_view first_line = trim(head.substr(0, head.find_first_of("\r\n")));
  const bool is_array = head.starts_with('[') && trim(head.substr(1)).starts_with('{');
  const bool has_lines =
      head.starts_with("{\"") && (first_line.ends_with('}') || first_line == head);
  // NeMo's manifests and COCO's files are JSON too, and say more.
  if (has_ending(probe.path, kJsonLinesEndings)) return claims::content;
  return is_array || has_lines ? claims::guess + 1 : claims::none;
}

}  // namespace

table::TableFormat jsonl_tables() { return {"jsonl", JsonShard::open, table::Kind::json}; }

Format jsonl_format() {
  return {
      .name = "jsonl",
      .summary = "JSON Lines, or a JSON array of objects, with a field for each key.",
      .options = table::table_options(),
      .open =
          [](const OpenRequest& request) {
            return table::open_tables(jsonl_tables(), request, json_files(request));
          },
      .claim = claim_json,
      .other_names = {"json", "jsonlines", "ndjson"},
  };
}

}  // namespace feedline
