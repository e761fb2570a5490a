#include <algorithm>
#include <numeric>

#include "core/batched.h"
#include "core/error.h"
#include "core/row.h"
#include "core/stored_vector.h"
#include "core/strided.h"
#include "core/view.h"

#include "views/lengths.h"
#include "views/packing.h"

namespace feedline {
namespace {

using Piece = PackedRows::Piece;

constexpr std::string_view kLabels = "labels";
/// What torch's losses pass over.
constexpr std::int64_t kNoLabel = -100;
constexpr std::int64_t kLongestRow = 1 << 24;

class Pack final : public Derived {
 public:
  /// `base` has just the fields to pack. Labels that it lacks are those of its first field.
  Pack(const Dataset& base, const std::vector<std::string>& fields, const PackOptions& options,
       std::vector<std::int64_t> lengths)
      : Derived({base}),
        base_(*base.reader()),
        length_(options.length),
        bad_(take_bad(lengths)),
        rows_(options.method == Packing::concat ? PackedRows::concat(lengths, length_)
                                                : PackedRows::best_fit(lengths, length_)) {
    choice_.add("pack")
        .add(length_)
        .add(static_cast<int>(options.method))
        .add(std::as_bytes(std::span(lengths)));
    for (const std::string& name : fields) add_field(name, options.pad);
    schema_.append("position_ids", {DType::int64, {length_}});
    schema_.append("segment_ids", {DType::int32, {length_}});
    for (std::size_t field = 0; field < base.schema().size(); ++field)
      pending_.push_back(vector_pending_type(base_, field));
  }

  /// A sample that cannot be read has a row of its own at the end, which fails in its turn.
  std::int64_t size() const override { return rows_.size() + std::ssize(bad_); }
  const Schema& schema() const override { return schema_; }
  Metadata metadata() const override { return base_.metadata(); }
  std::uint64_t fingerprint() const override {
    return Hash(choice_).add(base_.fingerprint()).value();
  }
  std::string describe() const override {
    return fmt::format("pack into rows of {} tokens", length_);
  }
  void explain(Explanation& explanation, const Explanation::Demand& /*demand*/) const override {
    explanation.add_reader(base_, Explanation::all_fields(base_));
    explanation.add_line(describe());
  }

  std::string source(std::int64_t index) const override {
    const std::vector<Piece> pieces = pieces_of(index);
    const std::string first = source_of(base_, pieces[0].document);
    return pieces.size() == 1 ? first : fmt::format("{} and {} more", first, pieces.size() - 1);
  }

  void plan_reads(std::int64_t index, std::size_t field, ReadPlan& plan) const override {
    if (field >= sources_.size()) return;
    for (const Piece& piece : pieces_of(index)) {
      const Location found = base_.locate(piece.document, sources_[field], 0);
      // All of a long document would be fetched for each of its rows.
      if (!found.is_cached && found.field < found.reader->schema().size() &&
          rows_.length_of(piece.document) <= 2 * length_)
        found.reader->plan_reads(found.index, found.field, plan);
    }
  }

  void read(std::int64_t index, const Context& context, Row row) const override {
    const std::vector<Piece> pieces = pieces_of(index);
    const std::vector<Tensor> values = read_pieces(pieces, context, row.first(sources_.size()));
    if (index >= rows_.size())
      fail<DataError>("{}: it could not be read when the rows were packed", source(index));
    for (std::size_t field = 0; field < sources_.size(); ++field) {
      if (row[field] != nullptr)
        write_field(field, pieces, values, row[field]->allocate({length_}));
    }
    if (Slot* positions = row[sources_.size()]) {
      write_runs<std::int64_t>(pieces, *positions, [](auto run, int /*number*/) {
        std::iota(run.begin(), run.end(), 0);
      });
    }
    if (Slot* segments = row[sources_.size() + 1])
      write_runs<std::int32_t>(pieces, *segments,
                               [](auto run, int number) { std::ranges::fill(run, number); });
  }

 private:
  std::optional<Hash> difference() const override {
    Hash hash = choice_;
    for (const Tensor& value : padding_) hash.add(value.bytes());
    for (const auto& [name, feature] : schema_) hash.add(name);
    return hash;
  }

  static std::vector<std::int64_t> take_bad(std::vector<std::int64_t>& lengths) {
    std::vector<std::int64_t> bad;
    for (std::int64_t document = 0; document < std::ssize(lengths); ++document) {
      if (lengths[document] != kBadLength) continue;
      bad.push_back(document);
      lengths[document] = 0;
    }
    return bad;
  }

  void add_field(const std::string& name, const Named<double>& pad) {
    sources_.push_back(base_.schema().find(name).value_or(0));
    const DType dtype =
        name == kLabels ? DType::int64 : base_.schema().at(sources_.back()).value.dtype;
    schema_.append(name, {dtype, {length_}});
    const double usual = name == kLabels ? kNoLabel : 0;
    try {
      padding_.push_back(Tensor::scalar(pad.contains(name) ? pad[name] : usual).to(dtype));
    } catch (const DataError& error) {
      fail<OptionError>("the padding of '{}': {}", name, error.what());
    }
  }

  std::vector<Piece> pieces_of(std::int64_t index) const {
    return index < rows_.size() ? rows_[index]
                                : std::vector<Piece>{{bad_[index - rows_.size()], 0, 0}};
  }

  /// By piece, and then by the base's field. Of a stored vector it is just the piece.
  std::vector<Tensor> read_pieces(const std::vector<Piece>& pieces, const Context& context,
                                  Row wanted) const {
    std::vector<Slot> slots(base_.schema().begin(), base_.schema().end());
    RowBuilder row(slots.size());
    for (std::size_t field = 0; field < wanted.size(); ++field) {
      if (wanted[field] != nullptr) row[sources_[field]] = &slots[sources_[field]];
    }
    std::vector<Tensor> values(pieces.size() * slots.size());
    std::vector<bool> is_cut(values.size());
    BatchedValues batched;
    for (std::size_t at = 0; const Piece& piece : pieces) {
      for (std::size_t field = 0; field < slots.size(); ++field)
        slots[field].accept_pending(pending_[field]);
      base_.read(piece.document, context, row.row());
      for (std::size_t field = 0; field < slots.size(); ++field, ++at) {
        if (row[field] == nullptr) continue;
        const auto stored = pending_[field] == &typeid(StoredVector)
                                ? slots[field].take_pending<StoredVector>()
                                : nullptr;
        if (!stored) {
          batched.take(slots[field], values[at]);
          continue;
        }
        require_length(piece, field, stored->length());
        values[at] = stored->part(piece.begin, piece.count);
        is_cut[at] = true;
      }
    }
    batched.compute();
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (values[at] && !is_cut[at])
        values[at] = cut(values[at], pieces[at / slots.size()], at % slots.size());
    }
    return values;
  }

  void require_length(const Piece& piece, std::size_t field, std::int64_t found) const {
    const std::int64_t expected = rows_.length_of(piece.document);
    if (found == expected) return;
    fail<DataError>("{}: field '{}' has {} tokens, but '{}' had {} when the rows were packed",
                    source_of(base_, piece.document), base_.schema().at(field).name, found,
                    base_.schema().at(0).name, expected);
  }

  Tensor cut(const Tensor& whole, const Piece& piece, std::size_t field) const {
    require_length(piece, field, whole.dtype() == DType::none ? 0 : whole.shape()[0]);
    const std::size_t width = item_size(whole.dtype());
    return {whole.dtype(),
            {piece.count},
            whole.bytes().subspan(piece.begin * width, piece.count * width),
            whole.owner()};
  }

  void write_field(std::size_t field, const std::vector<Piece>& pieces,
                   const std::vector<Tensor>& values, std::span<std::byte> out) const {
    const bool is_labels = schema_.at(field).name == kLabels;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const Tensor own =
          values[(i * base_.schema().size()) + sources_[field]].to(padding_[field].dtype());
      std::ranges::copy(own.bytes(), out.begin());
      // Nothing before it in the row can predict it.
      if (is_labels) std::ranges::copy(std::as_bytes(std::span(&kNoLabel, 1)), out.begin());
      out = out.subspan(own.bytes().size());
    }
    fill_with(out, padding_[field].bytes());
  }

  /// Calls `fill(run, number)` for each piece, from 1. Padding is 0.
  template <class T, class Fill>
  void write_runs(const std::vector<Piece>& pieces, Slot& slot, const Fill& fill) const {
    std::span rest(reinterpret_cast<T*>(slot.allocate({length_}).data()), length_);
    for (int number = 1; const Piece& piece : pieces) {
      fill(rest.first(piece.count), number++);
      rest = rest.subspan(piece.count);
    }
    std::ranges::fill(rest, 0);
  }

  const Reader& base_;
  std::int64_t length_;
  std::vector<std::int64_t> bad_;
  PackedRows rows_;
  Hash choice_;
  Schema schema_;
  /// For each packed field: the base's field that it comes from, and its padding.
  std::vector<std::size_t> sources_;
  std::vector<Tensor> padding_;
  /// For each of the base's fields.
  std::vector<PendingType> pending_;
};

void require_whole_documents(const Dataset& documents, const std::vector<std::int64_t>& lengths,
                             std::int64_t row_length) {
  const auto is_too_long = [&](std::int64_t length) { return length > row_length; };
  const auto first = std::ranges::find_if(lengths, is_too_long);
  if (first == lengths.end()) return;
  fail<OptionError>(
      "{}: it has {} tokens, and so is one of {} documents that are longer than a row of {}. Raise "
      "length to {}, "
      "cut them with max_length= in tokenize, leave them out with filter, or let them go on in the "
      "next row with method='concat'",
      documents.source(first - lengths.begin()), *first,
      std::ranges::count_if(lengths, is_too_long), row_length, std::ranges::max(lengths));
}

}  // namespace

Dataset Dataset::pack(const std::vector<std::string>& fields, const PackOptions& options) const {
  require(options.length > 0 && options.length <= kLongestRow, "length must be between 1 and {}",
          kLongestRow);
  std::vector<std::string> stored = fields;
  if (!schema().contains(kLabels)) std::erase(stored, kLabels);
  require(!stored.empty(), "name the fields to pack, such as 'input_ids'");
  const Dataset documents = select(stored);
  require(!documents.reader()->is_random(),
          "cannot pack after a random op or a mix, since the rows are planned once: pack first");
  require_on_host(documents.schema(), "pack");
  for (const auto& [name, feature] : documents.schema()) {
    require(feature.shape.rank() == 1 && item_size(feature.dtype) != 0,
            "field '{}' is {}, and not a vector of numbers: tokenize it first", name,
            to_string(feature));
    require(name != "position_ids" && name != "segment_ids", "pack makes the field '{}' itself",
            name);
  }
  for (const auto& [name, value] : options.pad) {
    if (std::ranges::count(fields, name) == 0) detail::throw_unknown_name("field", name, fields);
  }
  std::vector<std::int64_t> lengths = lengths_of(*documents.reader(), 0);
  if (options.method == Packing::best_fit)
    require_whole_documents(documents, lengths, options.length);
  return Dataset(std::make_shared<Pack>(documents, fields, options, std::move(lengths)));
}

}  // namespace feedline
