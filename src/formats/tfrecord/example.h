#pragma once

#include <feedline/schema.h>
#include <feedline/slot.h>

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

// TensorFlow's Example and SequenceExample messages.

namespace feedline {

/// Finds the features of some records.
class ExampleInference {
 public:
  void observe(std::string_view record);
  /// Sorted by name, since their order differs between records.
  Schema result(const Schema& declared) const;

 private:
  /// Far smaller than a Feature, and a record may have very many.
  struct Seen {
    DType dtype;
    Shape shape;
  };

  std::map<std::string, Seen, std::less<>> seen_;
};

/// Writes a record's features into a row. Thread-safe.
class ExampleParser {
 public:
  /// `schema` must outlive it. Unless all of it is `declared`, a feature that it lacks is an error.
  ExampleParser(const Schema& schema, const Schema& declared);

  void parse(std::string_view record, Row row) const;

 private:
  /// The number of fields, if none has the name.
  std::size_t position_of(std::string_view name) const;

  const Schema& schema_;
  std::vector<bool> is_declared_;
  bool is_inferred_;
  std::unordered_map<std::string_view, std::size_t> positions_;
};

}  // namespace feedline
