#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/hdf5/file.h"

namespace feedline::hdf5 {

// NOLINTNEXTLINE(performance-enum-size): the file has two bytes for it.
enum class MessageType : std::uint16_t {
  dataspace = 1,
  link_info = 2,
  datatype = 3,
  old_fill_value = 4,
  fill_value = 5,
  link = 6,
  external_files = 7,
  layout = 8,
  filters = 11,
  attribute = 12,
  continuation = 16,
  symbol_table = 17,
  attribute_info = 21,
};

/// A group, a dataset or a named type: the messages of its header, in version 1 or 2.
class Object {
 public:
  Object(FilePtr file, Address address);

  const FilePtr& file() const { return file_; }
  Address address() const { return address_; }

  bool has(MessageType type) const;
  /// The first of its type. One that another object holds for this one is fetched from there.
  std::optional<std::string> find(MessageType type) const;
  /// The same, but throws a DataError if there is none.
  std::string get(MessageType type) const;
  /// All of a type that the header itself holds. They live as long as the object.
  std::vector<std::string_view> all(MessageType type) const;

 private:
  struct Message {
    MessageType type;
    bool is_shared;
    std::string body;
  };

  std::string read_first_block();
  void add_messages(std::string_view block);

  FilePtr file_;
  Address address_;
  bool is_version_2_ = false;
  bool has_creation_orders_ = false;
  std::vector<Message> messages_;
};

}  // namespace feedline::hdf5
