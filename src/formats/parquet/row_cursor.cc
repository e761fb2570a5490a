#include "formats/parquet/row_cursor.h"

#include <span>
#include <vector>

namespace feedline::parquet {
namespace {

using table::CellWriter;
using table::Kind;
using table::Type;

/// The entries of one leaf in one row.
class LeafEntries {
 public:
  LeafEntries(const ColumnPages& pages, std::int64_t row)
      : pages_(pages),
        table_(pages.table_for(row)),
        position_(ColumnPages::position_of(table_, row)),
        page_(&pages.page(table_, position_)),
        at_(page_->start_of(row - table_.pages[position_].first_row)) {}

  std::uint8_t definition() const {
    if (at_.entry >= page_->entries) throw DataError("its leaves disagree on the length of a list");
    return page_->definitions.empty() ? pages_.leaf.max_definition : page_->definitions[at_.entry];
  }
  /// 0 at the row's end.
  std::uint8_t repetition() const {
    return at_.entry < page_->repetitions.size() ? page_->repetitions[at_.entry] : 0;
  }

  /// Passes over a null or an empty list.
  void skip() { advance(1, definition() == pages_.leaf.max_definition ? 1 : 0); }

  /// Writes the value. In a list that repeats at `level`, so are the numbers that follow it.
  void write(CellWriter& out, std::uint8_t level) {
    const DType dtype = pages_.leaf.dtype;
    if (is_string(dtype)) {
      page_->indices.empty() ? write_string(*page_, at_.value, out)
                             : write_string(pages_.dictionary(), page_->indices[at_.value], out);
      return advance(1, 1);
    }
    const std::uint32_t count = level > 0 ? run_length(level) : 1;
    const Values& values = page_->values;
    out.numbers(dtype, values.data.substr(at_.value * values.width, count * values.width));
    advance(count, count);
  }

 private:
  std::uint32_t run_length(std::uint8_t level) const {
    const std::span<const std::uint8_t> repetitions = page_->repetitions;
    const std::span<const std::uint8_t> definitions = page_->definitions;
    const std::uint8_t defined = pages_.leaf.max_definition;
    std::uint32_t end = at_.entry + 1;
    while (end < repetitions.size() && repetitions[end] == level &&
           (definitions.empty() || definitions[end] == defined))
      ++end;
    return end - at_.entry;
  }

  void write_string(const Page& page, std::size_t nth, CellWriter& out) const {
    const auto write = [&](std::string_view value) {
      pages_.leaf.dtype == DType::text ? out.text(value) : out.binary(value);
    };
    if (!page.cells) return write(page.values[nth]);
    const Tensor cell =
        with_context([&] { return fmt::format("page {}", position_); },
                     [&] { return page.cells->read(pages_.file, page.first_cell + nth); });
    write(as_text(cell.bytes()));
  }

  void advance(std::uint32_t entries, std::uint32_t values) {
    at_ = {at_.entry + entries, at_.value + values};
    if (at_.entry < page_->entries || position_ + 1 == table_.pages.size() ||
        !table_.pages[position_ + 1].continues_row)
      return;
    page_ = &pages_.page(table_, ++position_);
    at_ = {0, 0};
  }

  ColumnPages pages_;
  const PageTable& table_;
  std::size_t position_;
  const Page* page_;
  Page::RowStart at_;
};

class CellAssembler {
 public:
  /// `leaves` are those of the column, the first of which has the number `first_leaf`.
  CellAssembler(const std::vector<Node>& nodes, std::span<LeafEntries> leaves,
                std::size_t first_leaf, CellWriter& out)
      : nodes_(nodes), leaves_(leaves), first_leaf_(first_leaf), out_(out) {}

  /// `list_level` is the repetition level of the list whose element it is, or else 0.
  void write(const Type& type, std::uint8_t list_level = 0) {
    const Node& node = nodes_[type.id];
    LeafEntries& first = leaves_[node.first_leaf - first_leaf_];
    if (first.definition() < node.defined_from || type.kind == Kind::null) {
      skip(node);
      out_.null();
    } else if (type.kind == Kind::record) {
      out_.begin_object();
      for (const Type& member : type.children) {
        out_.text(member.name);
        write(member);
      }
      out_.end_object();
    } else if (type.children.empty()) {
      first.write(out_, list_level);
    } else {
      write_list(type, node, first);
    }
  }

 private:
  void write_list(const Type& type, const Node& node, const LeafEntries& first) {
    const bool is_object = type.kind == Kind::map && type.has_text_keys();
    is_object ? out_.begin_object() : out_.begin_list();
    if (first.definition() == node.defined_from) {
      skip(node);
    } else {
      do {
        type.kind == Kind::map ? write_pair(type.children[0], is_object)
                               : write(type.children[0], node.repeats_at);
      } while (first.repetition() == node.repeats_at);
    }
    is_object ? out_.end_object() : out_.end_list();
  }

  void write_pair(const Type& pair, bool is_in_object) {
    if (!is_in_object) out_.begin_list();
    const Node& key = nodes_[pair.children[0].id];
    if (leaves_[key.first_leaf - first_leaf_].definition() < key.defined_from)
      throw DataError("a map has a null as a key");
    for (const Type& part : pair.children) write(part);
    if (!is_in_object) out_.end_list();
  }

  void skip(const Node& node) {
    for (std::size_t leaf = node.first_leaf; leaf < node.end_leaf; ++leaf)
      leaves_[leaf - first_leaf_].skip();
  }

  const std::vector<Node>& nodes_;
  std::span<LeafEntries> leaves_;
  std::size_t first_leaf_;
  CellWriter& out_;
};

class RowCursor final : public table::Cursor {
 public:
  explicit RowCursor(const ParquetFile& file) : file_(file) {}

  void seek(std::int64_t row) override {
    group_ = file_.group_of(row);
    row_ = row - file_.starts[group_];
  }

  void read(table::ColumnPath column, CellWriter& out) override {
    const Type& type = *column.back();
    const Node& node = file_.schema.nodes[type.id];
    const auto write = [&](std::span<LeafEntries> leaves) {
      CellAssembler(file_.schema.nodes, leaves, node.first_leaf, out).write(type);
    };
    if (node.end_leaf == node.first_leaf + 1) {
      LeafEntries only(file_.pages(group_, node.first_leaf, chunks), row_);
      return write({&only, 1});
    }
    std::vector<LeafEntries> leaves;
    for (std::size_t leaf = node.first_leaf; leaf < node.end_leaf; ++leaf)
      leaves.emplace_back(file_.pages(group_, leaf, chunks), row_);
    write(leaves);
  }

 private:
  const ParquetFile& file_;
  std::size_t group_ = 0;
  std::int64_t row_ = 0;
};

}  // namespace

std::unique_ptr<table::Cursor> make_cursor(const ParquetFile& file) {
  return std::make_unique<RowCursor>(file);
}

}  // namespace feedline::parquet
