#include "containers/table/partitions.h"

#include <ranges>

#include "containers/table/type_observer.h"
#include "core/text.h"
#include "storage/path.h"
#include "storage/url.h"

namespace feedline::table {
namespace {

constexpr std::string_view kNullPartition = "__HIVE_DEFAULT_PARTITION__";

Named<std::string> partition_values(const std::string& relative_path) {
  Named<std::string> values;
  for (const auto part : std::views::split(storage::folder_of(relative_path), '/')) {
    const std::string_view name(part.begin(), part.end());
    const std::size_t sign = name.find('=');
    if (sign == 0 || sign == std::string_view::npos) continue;
    values.set(storage::percent_decoded(name.substr(0, sign)),
               storage::percent_decoded(name.substr(sign + 1)));
  }
  return values;
}

void write_partition_value(std::string_view value, bool as_text, CellWriter& out) {
  if (value == kNullPartition) return out.null();
  const std::optional<std::int64_t> integer = parse_number<std::int64_t>(value);
  integer && !as_text ? out.number(*integer) : out.text(value);
}

}  // namespace

Partitions::Partitions(const OpenRequest& request, const std::vector<std::string>& files) {
  const bool is_one_folder = request.paths.size() == 1 && request.paths[0] != files[0];
  const std::string root = is_one_folder ? request.paths[0] : storage::common_folder(files);
  TypeObserver observer;
  for (const std::string& file : files) {
    observer.begin_object();
    for (const auto& [key, value] :
         values_.emplace_back(partition_values(storage::relative_to(root, file)))) {
      observer.text(key);
      write_partition_value(value, false, observer);
    }
    observer.end_object();
  }
  type_ = observer.type();
  for (Type& key : type_.children) {
    if (key.kind != Kind::number) key.kind = Kind::text;
  }
}

void Partitions::write(std::size_t file, const Type& key, CellWriter& out) const {
  if (!values_[file].contains(key.name)) return out.null();
  write_partition_value(values_[file][key.name], out.wants_text(), out);
}

}  // namespace feedline::table
