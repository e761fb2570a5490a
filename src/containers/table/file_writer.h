#pragma once

#include <functional>
#include <string>

#include "containers/table/cell_writer.h"

namespace feedline::table {

/// Passes a cell on with the bytes of each file in its place. A file is given as its name, or as
/// Hugging Face's object of "bytes" and "path", whose path counts if the bytes are null.
class FileWriter final : public CellWriter {
 public:
  /// Writes the bytes of the file of that name to `out`.
  using Load = std::function<void(std::string_view name)>;

  FileWriter(CellWriter& out, Load load) : out_(out), load_(std::move(load)) {}

  void null() override {
    if (!is_in_object_) return out_.null();
    expects_key_ = true;
  }
  void numbers(DType dtype, std::string_view elements) override { out_.numbers(dtype, elements); }
  void text(std::string_view utf8) override {
    if (!is_in_object_) return load_(utf8);
    if (!expects_key_) name_ = utf8;
    expects_key_ = !expects_key_;
  }
  void binary(std::string_view bytes) override {
    out_.binary(bytes);
    has_bytes_ = expects_key_ = true;
  }
  void begin_list() override { out_.begin_list(); }
  void end_list() override { out_.end_list(); }
  void begin_object() override {
    is_in_object_ = expects_key_ = true;
    has_bytes_ = false;
    name_.clear();
  }
  void end_object() override {
    is_in_object_ = false;
    if (has_bytes_) return;
    name_.empty() ? out_.null() : load_(name_);
  }
  bool wants_text() const override { return true; }

 private:
  CellWriter& out_;
  Load load_;
  bool is_in_object_ = false;
  bool expects_key_ = false;
  bool has_bytes_ = false;
  std::string name_;
};

}  // namespace feedline::table
