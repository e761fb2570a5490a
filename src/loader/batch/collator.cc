#include "loader/batch/collator.h"

#include "loader/options.h"

namespace feedline {
namespace {

/// Stacks and lists need no further work: each sample was read straight into its place.
class InPlaceCollator final : public Collator {
 public:
  explicit InPlaceCollator(const char* form, bool admits_any_extents = false)
      : form_(form), admits_any_extents_(admits_any_extents) {}

  void collate(const std::string& name, Column samples, Collation& batch) const override {
    batch.columns.push_back({name, std::move(samples)});
  }
  bool admits_any_extents() const override { return admits_any_extents_; }
  std::string describe() const override { return form_; }

 private:
  const char* form_;
  bool admits_any_extents_;
};

}  // namespace

std::unique_ptr<const Collator> collator_for(const Schema::Entry& field,
                                             const LoaderOptions& options) {
  if (options.pad.contains(field.name)) return pad_collator(field, options.pad[field.name]);
  if (!has_batch_axis(options)) return std::make_unique<InPlaceCollator>("as it is");
  if (options.as_lists) return std::make_unique<InPlaceCollator>("a list", true);
  if (field.value.sparse) return sparse_collator();
  return std::make_unique<InPlaceCollator>(field.value.is_fixed() ? "stacked" : "a list");
}

}  // namespace feedline
