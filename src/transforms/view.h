#pragma once

#include <feedline/dataset.h>

#include <memory>
#include <vector>

#include "core/hash.h"

namespace feedline {

/// A reader on top of one other. Unless overridden, it has the same samples in the same places.
class View : public Reader {
 public:
  explicit View(const Dataset& base) : base_(base.reader()) {}

  std::int64_t size() const override { return base_->size(); }
  const Schema& schema() const override { return base_->schema(); }
  Metadata metadata() const override { return base_->metadata(); }
  std::uint64_t fingerprint() const override { return base_->fingerprint(); }
  bool is_random() const override { return base_->is_random(); }
  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    return base_->locate(index, field, epoch);
  }

 protected:
  const Reader& base() const { return *base_; }
  Dataset base_dataset() const { return Dataset(base_); }

  /// The content hash of a view that differs from its base by `own`.
  std::optional<std::uint64_t> derived_content_hash(Hash own) const {
    const auto inherited = base_->content_hash();
    return inherited ? std::optional(own.add(*inherited).value()) : std::nullopt;
  }

 private:
  std::shared_ptr<const Reader> base_;
};

/// A reader on top of several others.
class Combination : public Reader {
 public:
  const Schema& schema() const override { return schema_; }
  /// Where the parts disagree on a key, the first that has it counts.
  Metadata metadata() const override;
  std::uint64_t fingerprint() const override;
  std::optional<std::uint64_t> content_hash() const override;
  bool is_random() const override;

 protected:
  /// `identity` covers how the parts are combined.
  Combination(std::vector<Dataset> parts, Schema schema, Hash identity)
      : parts_(std::move(parts)), schema_(std::move(schema)), identity_(identity) {}

  const Reader& part(std::size_t position) const { return *parts_[position].reader(); }
  std::size_t part_count() const { return parts_.size(); }

 private:
  std::vector<Dataset> parts_;
  Schema schema_;
  Hash identity_;
};

/// For datasets that take turns: puts the fields of each in the order of the first's, and returns a
/// schema that admits the samples of all.
Schema align_fields(std::vector<Dataset>& datasets);

/// Reads a sample of one such dataset into a row of that wider schema.
void read_widened(const Reader& reader, std::int64_t index, const Context& context, Row row);

/// Throws an OptionError if a field is on a card. `step` is what must come before that.
void require_on_host(const Schema& schema, std::string_view step);

/// `index` in [0, size), where a negative one counts from the end.
std::int64_t checked_index(std::int64_t index, std::int64_t size);

}  // namespace feedline
