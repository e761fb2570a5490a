#pragma once

#include <feedline/dataset.h>

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/explanation.h"
#include "core/hash.h"

namespace feedline {

/// A reader that calls a user's function, whose code no hash can cover.
class CallsFunction {
 public:
  /// Covers what can be known of the function.
  virtual Hash outline() const = 0;

 protected:
  ~CallsFunction() = default;
};

/// A reader on top of others. One input may be reached by many paths, so nothing here asks the
/// inputs more than once.
class Derived : public Reader {
 public:
  /// Reads recurse, and this many views fit any thread's stack.
  static constexpr int kDeepest = 2000;

  bool is_random() const override { return is_random_; }
  std::optional<std::uint64_t> content_hash() const final;
  /// The same for any reader, on the user's word that no function has changed.
  static std::optional<std::uint64_t> hash_trusting_functions(const Reader& reader);

  /// Adds the lines of its inputs, and its own. By default the inputs get its slots as they are,
  /// and its line is `describe()`, unless that is empty.
  virtual void explain(Explanation& explanation, const Explanation::Demand& demand) const;

  /// Whether a mix or a mosaic lies behind `reader`, so that an index does not stand for one
  /// sample.
  static bool reuses_samples(const Reader& reader);

 protected:
  explicit Derived(std::vector<Dataset> inputs, bool reuses_samples = false);

  const std::vector<Dataset>& inputs() const { return inputs_; }

 private:
  using Hashes = std::unordered_map<const Reader*, std::optional<std::uint64_t>>;

  /// Covers what it does to its inputs. None if that cannot be known.
  virtual std::optional<Hash> difference() const { return std::nullopt; }
  static std::optional<std::uint64_t> hash_content(const Reader& reader, Hashes& known,
                                                   bool trusts_functions);

  std::vector<Dataset> inputs_;
  int depth_ = 1;
  bool is_random_ = false;
  bool reuses_samples_;
};

/// A reader on top of one other. Unless overridden, it has the same samples in the same places.
class View : public Derived {
 public:
  explicit View(const Dataset& base, bool reuses_samples = false)
      : Derived({base}, reuses_samples), base_(*base.reader()) {}

  std::int64_t size() const override { return base_.size(); }
  const Schema& schema() const override { return base_.schema(); }
  Metadata metadata() const override { return base_.metadata(); }
  std::uint64_t fingerprint() const override { return base_.fingerprint(); }
  /// None if the view has another size, and so other places.
  std::vector<std::int64_t> chunk_starts() const override {
    return size() == base_.size() ? base_.chunk_starts() : std::vector<std::int64_t>();
  }
  Location locate(std::int64_t index, std::size_t field, std::int64_t epoch) const override {
    return base_.locate(index, field, epoch);
  }

 protected:
  const Reader& base() const { return base_; }
  const Dataset& base_dataset() const { return inputs()[0]; }

 private:
  const Reader& base_;
};

/// What a reader of several others says of itself. Copies share the large parts.
struct Description {
  /// Where the parts disagree on a key of the metadata, the first that has it counts. `identity`
  /// covers how they are combined.
  static Description of(const std::vector<Dataset>& parts, Schema schema, Hash identity);

  std::shared_ptr<const Schema> schema;
  std::shared_ptr<const Metadata> metadata;
  std::uint64_t fingerprint;
};

/// A reader on top of several others.
class Combination : public Derived {
 public:
  const Description& description() const { return description_; }

  const Schema& schema() const override { return *description_.schema; }
  Metadata metadata() const override { return *description_.metadata; }
  std::uint64_t fingerprint() const override { return description_.fingerprint; }
  /// Lists the parts of which a field is wanted, under `describe()`.
  void explain(Explanation& explanation, const Explanation::Demand& demand) const override;

 protected:
  Combination(std::vector<Dataset> parts, Description description, bool reuses_samples = false)
      : Derived(std::move(parts), reuses_samples), description_(std::move(description)) {}

  const Reader& part(std::size_t position) const { return *inputs()[position].reader(); }
  std::size_t part_count() const { return inputs().size(); }

 private:
  std::optional<Hash> difference() const override { return Hash().add(fingerprint()); }

  Description description_;
};

/// Throws an OptionError if a field is on a GPU. `step` is what must come before that.
void require_on_host(const Schema& schema, std::string_view step);

/// `index` in [0, size), where a negative one counts from the end.
std::int64_t checked_index(std::int64_t index, std::int64_t size);

}  // namespace feedline
