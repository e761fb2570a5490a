#include "containers/table/reader.h"

#include <feedline/config.h>

#include <algorithm>
#include <filesystem>

#include "containers/features.h"
#include "containers/table/array_writer.h"
#include "containers/table/file_writer.h"
#include "containers/table/folder_metadata.h"
#include "containers/table/hub_features.h"
#include "containers/table/json_writer.h"
#include "containers/table/partitions.h"
#include "containers/table/table_file.h"
#include "containers/table/type_observer.h"
#include "core/progress.h"
#include "storage/path.h"
#include "storage/path_guard.h"
#include "storage/prefetch/read_plan.h"

namespace feedline::table {
namespace {

class TableReader final : public Sharded<TableFile> {
 public:
  TableReader(const TableFormat& format, const OpenRequest& request,
              const std::vector<std::string>& files, const TableHints& hints)
      : Sharded(format.name, request, files, opener(format, request.options, hints)),
        folder_(storage::common_folder(files)),
        partitions_(request, files),
        trusts_paths_(request.options["trust_paths"].boolean()),
        has_relative_names_(hints.is_folder_metadata),
        spill_room_(configure()["cache_bytes"].integer() / 2) {
    const Type table = common_type(format.on_conflict, hints.features);
    Options options = request.options;
    if (hints.is_folder_metadata) {
      options.set("files", with_context(path(first_->position()),
                                        [&] { return file_columns(first_->shard()); }));
    }
    fields_ = choose_fields(table, options);
    schema_ = schema_of(fields_, options, std::bind_front(&TableReader::observe, this));
    metadata_ = metadata_of(fields_, schema_);
    side_files_.add(to_json(hints.features));
  }

  /// That of the file which the row names, if it does.
  std::string name(std::int64_t index) const override {
    const auto field = std::ranges::find_if(fields_, &Field::are_all_names);
    if (field == fields_.end()) return {};
    const Record record = find(index);
    const TableFile& file = own_shard(record.shard);
    std::string found;
    for_each_name(file, record.number, field - fields_.begin(), [&](std::string_view own) {
      if (found.empty()) found = resolve(file, own);
    });
    const bool is_below = found.starts_with(folder_ + '/');
    return is_below ? std::filesystem::path(storage::relative_to(folder_, found))
                          .lexically_normal()
                          .native()
                    : found;
  }

  /// None if files that the table names may be read, since those are not looked at.
  std::optional<std::uint64_t> content_hash() const override {
    return std::ranges::any_of(fields_, &Field::may_name_files) ? std::nullopt
                                                                : Sharded::content_hash();
  }

 private:
  static Open opener(const TableFormat& format, const Options& options, const TableHints& hints) {
    const bool is_lazy = !options["samples_per_shard"].is_null();
    // The names are needed to plan the reads of the files, and must not cost a request each.
    const bool names_files = hints.is_folder_metadata || !options["files"].is_null();
    return [=, open = format.open](const FileSystem& fs, const std::string& path,
                                   std::size_t position) {
      const storage::Source file(fs, path);
      try {
        return std::make_unique<TableFile>(position, open(names_files ? file.local() : file));
      } catch (const DataError& error) {
        if (is_lazy) throw;
        return std::make_unique<TableFile>(position, error.what());
      }
    };
  }

  /// Those that have rows. Failing that, a damaged one, whose error then ends the opening.
  std::vector<const TableFile*> files_to_judge() const {
    std::vector<const TableFile*> files;
    const TableFile* other = &own_shard(0);
    for (std::size_t position = 0; position < (is_lazy() ? 1 : shard_count()); ++position) {
      const TableFile& file = own_shard(position);
      if (file.is_open() && file.size() > 0) files.push_back(&file);
      if (!file.is_open() && other->is_open()) other = &file;
    }
    return files.empty() ? std::vector{other} : files;
  }

  /// Also finds the first file that has rows.
  Type common_type(Kind on_conflict, const Value& hinted) {
    const std::vector<const TableFile*> files = files_to_judge();
    first_ = files[0];
    Type table;
    for (const TableFile* file : files) {
      with_context(path(file->position()), [&] {
        Type own = file->shard().type();
        const Value features = parse_hub_features(file->shard().hub_features());
        apply_hub_features(features.is_null() ? hinted : features, own);
        widen(table, own, on_conflict);
      });
    }
    if (table.children.empty()) fail<DataError>("{}: it has no columns", path(first_->position()));
    for (const Type& key : partitions_.type().children) {
      if (table.member(key.name) == nullptr) table.children.push_back(key);
    }
    return table;
  }

  Type observe(const Field& field, std::int64_t rows,
               const std::function<bool(const Type&)>& is_enough) const {
    const std::vector<const Type*> column = first_->path_to(field);
    const std::unique_ptr<Cursor> cursor = first_->shard().cursor(nullptr);
    TypeObserver observer;
    rows = column.empty() ? 0 : std::min(rows, first_->size());
    Progress progress("Inspecting " + field.name, rows);
    try {
      for (std::int64_t row = 0; row < rows && !is_enough(observer.type()); ++row) {
        cursor->seek(row);
        cursor->read(column, observer);
        cursor->chunks.release_unused();
        progress.advance(1);
        progress.poll();
      }
    } catch (const DataError&) {
      return observer.type();  // The row gives its error when it is read.
    }
    return observer.type();
  }

  void read_record(const TableFile& file, std::int64_t record, const Context& context,
                   Row row) const override {
    const std::vector<TableFile::BoundColumn>& columns = file.columns(fields_);
    std::unique_ptr<Cursor> cursor;
    for (std::size_t field = 0; field < row.size(); ++field) {
      if (row[field] == nullptr) continue;
      Spill& spill = columns[field].spills[record / Spill::kRows];
      const std::int64_t nth = record % Spill::kRows;
      if (spill.read(nth, *row[field])) continue;
      if (!cursor) (cursor = file.shard().cursor(context.gatherer))->seek(record);
      read_field(file, *cursor, field, *row[field]);
      const std::int64_t rows = std::min(Spill::kRows, file.size() - (record - nth));
      if (spill.count_read(nth, cursor->chunks.take_misses(), rows))
        write_spill(file, field, record - nth, rows);
    }
  }

  void read_field(const TableFile& file, Cursor& cursor, std::size_t position, Slot& slot) const {
    const Field& field = fields_[position];
    const ColumnPath column = file.columns(fields_)[position].path;
    const auto read_into = [&](CellWriter& out) {
      const Type& type =
          column.empty() || field.type.kind == Kind::unreadable ? field.type : *column.back();
      if (type.kind == Kind::unreadable)
        fail<DataError>("{}: leave it out with columns=", type.refusal);
      if (!column.empty()) return cursor.read(column, out);
      const Type* key = partitions_.type().member(field.path[0]);
      key != nullptr ? partitions_.write(file.position(), *key, out) : out.null();
    };
    with_context([&] { return fmt::format("column '{}'", field.name); },
                 [&] {
                   if (slot.feature().dtype == DType::json) {
                     JsonWriter json(slot, field.type.kind == Kind::json_text);
                     return read_into(json);
                   }
                   ArrayWriter array(slot);
                   if (!field.holds_files()) return read_into(array);
                   FileWriter files(array, [&](std::string_view name) {
                     array.binary(file_system().open(resolve(file, name))->contents());
                   });
                   read_into(files);
                 });
    cursor.chunks.release_unused();
  }

  std::string resolve(const TableFile& file, std::string_view name) const {
    const std::string& table = path(file.position());
    const auto guard = has_relative_names_ ? storage::PathGuard::for_relative_names(trusts_paths_)
                                           : storage::PathGuard::for_list(table, trusts_paths_);
    std::string own(name);
    // Windows writes such metadata with backslashes, and `datasets` takes them.
    if (has_relative_names_) std::ranges::replace(own, '\\', '/');
    return guard.resolve(storage::folder_of(table), own);
  }

  void write_spill(const TableFile& file, std::size_t field, std::int64_t first,
                   std::int64_t rows) const {
    const Schema::Entry& entry = schema_.at(field);
    const TableFile::BoundColumn& column = file.columns(fields_)[field];
    // A file that the table names may change without it.
    if (fields_[field].may_name_files()) return;
    Hash key = file.shard().identity().add("spill").add(first).add(to_string(entry.value));
    for (const std::string& name : fields_[field].path) key.add(name);
    key.add(entry.value.default_value.bytes()).add(static_cast<int>(fields_[field].type.kind));
    const std::unique_ptr<Cursor> cursor = file.shard().cursor(nullptr);
    const auto read_row = [&](std::int64_t nth, Slot& slot) {
      cursor->seek(first + nth);
      read_field(file, *cursor, field, slot);
    };
    column.spills[first / Spill::kRows].write(key.value(), entry, rows, read_row, spill_room_);
  }

  void plan_record(const Shard& shard, std::int64_t record, std::size_t field,
                   ReadPlan& plan) const override {
    const auto& file = static_cast<const TableFile&>(shard);
    const TableFile::BoundColumn& column = file.columns(fields_)[field];
    if (column.path.empty() || column.path.back()->kind == Kind::unreadable ||
        column.spills[record / Spill::kRows].is_written())
      return;
    file.shard().plan_cell(record, column.path, plan);
    if (!fields_[field].are_all_names()) return;
    for_each_name(file, record, field, [&](std::string_view name) {
      plan.add_file(file_system(), resolve(file, name));
    });
  }

  void for_each_name(const TableFile& file, std::int64_t record, std::size_t field,
                     FileWriter::Load visit) const {
    const ColumnPath column = file.columns(fields_)[field].path;
    if (column.empty()) return;
    TypeObserver ignored;
    FileWriter names(ignored, std::move(visit));
    const std::unique_ptr<Cursor> cursor = file.shard().cursor(nullptr);
    cursor->seek(record);
    cursor->read(column, names);
  }

  std::string folder_;
  Partitions partitions_;
  bool trusts_paths_;
  bool has_relative_names_;
  const TableFile* first_ = nullptr;
  std::vector<Field> fields_;
  mutable std::atomic<std::int64_t> spill_room_;
};

}  // namespace

OptionTable table_options() {
  using enum OptionType;
  return {
      {"columns", json, {}, "The names of the columns to read, in this order. By default, all."},
      {"files", json, {}, "Maps columns of file names to the fields that get those files' bytes."},
      features_option(),
      {"default", json, {}, "Maps fields to the values that stand for their nulls."},
      storage::trust_paths_option(),
      samples_per_shard_option()};
}

std::shared_ptr<const Reader> open_tables(const TableFormat& format, const OpenRequest& request,
                                          const std::vector<std::string>& files,
                                          const TableHints& hints) {
  return std::make_shared<TableReader>(format, request, files, hints);
}

}  // namespace feedline::table
