#include "containers/table/folder_metadata.h"

#include <array>

#include "containers/files/filters.h"
#include "containers/table/file_writer.h"
#include "containers/table/type_observer.h"

namespace feedline::table {
namespace {

std::string field_by_first_name(const TableShard& metadata, const Type& column) {
  std::string field = "image";
  TypeObserver ignored;
  FileWriter names(ignored, [&](std::string_view name) { field = media_field(name); });
  if (metadata.size() > 0) {
    const std::unique_ptr<Cursor> cursor = metadata.cursor(nullptr);
    cursor->seek(0);
    cursor->read(std::array{&column}, names);
  }
  return field;
}

}  // namespace

Value file_columns(const TableShard& metadata) {
  Value::Map files;
  for (const Type& column : metadata.type().children) {
    const std::string& name = column.name;
    if (name == "file_name" || name == "file_names") {
      files.append(name, field_by_first_name(metadata, column) + (name == "file_names" ? "s" : ""));
    } else if (name.ends_with("_file_name") || name.ends_with("_file_names")) {
      files.append(name, name.substr(0, name.rfind("_file_name")));
    }
  }
  if (files.empty()) fail<DataError>("it has no column 'file_name'");
  return files;
}

}  // namespace feedline::table
