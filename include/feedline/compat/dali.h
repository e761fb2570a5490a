#pragma once

#include <feedline/dataset.h>
#include <feedline/export.h>
#include <feedline/value.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

/// The native half of Python's `feedline.compat.dali`: DALI's operators as steps of a plan, and its
/// readers' endless order. It serves that package alone, and may change between releases.
namespace feedline::compat::dali {

/// What every sample of a value holds.
struct Type {
  DType dtype = DType::uint8;
  /// Extents that differ between samples are `kVariable`.
  Shape shape{};
  /// A letter for each axis, as in "HWC", or nothing.
  std::string layout{};
};

/// One use of an operator. Values are known by name.
struct Node {
  /// As in `fn`, such as "decoders.image".
  std::string op;
  std::vector<std::string> inputs{};
  std::vector<std::string> outputs{};
  /// Types are NumPy's names, and other enumerators DALI's.
  Options arguments{};
  /// The arguments that differ between samples, each with the value that gives it.
  Named<std::string> argument_inputs{};
  /// If not empty, the node runs only for samples in which this int32 value was computed and equals
  /// `guard_case`.
  std::string guard{};
  int guard_case = 0;
  /// Draws depend on this and on the sample's position alone.
  std::uint64_t seed = 0;
  /// What a constant gives.
  Tensor constant{};
};

/// Returns a map from each operator's name to its description: "summary", "is_random", and
/// "parameters", which maps names to "kind", "default", "per_sample" and "has_effect".
FEEDLINE_API Value operator_table();

/// Returns how many outputs `node` has. Throws an OptionError if its operator or an argument is
/// unknown, if an argument is missing or of the wrong type, or if the number of inputs is wrong.
FEEDLINE_API std::size_t count_outputs(const Node& node);

/// Nodes that are bound to the types of their inputs. Immutable, thread-safe and cheap to copy.
class FEEDLINE_API Graph {
 public:
  /// Each node comes after those that it reads. Throws an OptionError, which names the operator, if
  /// one cannot take its inputs or arguments.
  Graph(const Named<Type>& inputs, const std::vector<Node>& nodes,
        const std::vector<std::string>& outputs);

  const Named<Type>& outputs() const;

  /// Returns a view whose fields are the outputs. The fields of `source` must be the inputs.
  Dataset over(const Dataset& source) const;

 private:
  struct Bound;
  std::shared_ptr<const Bound> bound_;
};

/// The size of a dataset that no run reaches the end of.
inline constexpr std::int64_t kEndless = std::int64_t{1} << 50;

struct StreamOptions {
  std::int64_t batch_size = 1;
  std::int64_t num_shards = 1;
  std::int64_t shard_id = 0;
  /// Otherwise each epoch reads the next shard.
  bool stick_to_shard = false;
  /// Repeats an epoch's last sample, until all shards have the same number of full batches.
  bool pad_last_batch = false;
  /// Shuffles the shard in each epoch.
  std::optional<std::uint64_t> shard_seed{};
  /// Shuffles all samples before they are cut into shards: once, or before each epoch.
  std::optional<std::uint64_t> list_seed{};
  bool reshuffles_list = false;
};

/// Returns the samples of one epoch after another, without end. Stored checkpoints depend on their
/// exact order. Throws an OptionError if there are fewer samples than shards.
FEEDLINE_API Dataset stream(const Dataset& samples, const StreamOptions& options);

/// Returns a dataset whose samples from position `first` on are the rows of `columns`, which are
/// equally long and fit `schema`. Earlier positions must not be read. Without any column it is
/// endless.
FEEDLINE_API Dataset in_memory(Schema schema, std::vector<std::vector<Tensor>> columns,
                               std::int64_t first);

}  // namespace feedline::compat::dali
