#include "containers/table/json_writer.h"

#include <fmt/core.h>

#include <cmath>

#include "containers/table/json.h"
#include "core/base64.h"
#include "core/settings.h"
#include "core/visit.h"

namespace feedline::table {
namespace {

std::string spell_real(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

template <class T>
std::string spell(T value) {
  if constexpr (std::is_class_v<T>) {
    return spell_real(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    return spell_real(value);
  } else {
    return fmt::format("{}", value);
  }
}

}  // namespace

void JsonWriter::null() {
  if (!levels_.empty()) return add("null");
  const Tensor& fallback = slot_.feature().default_value;
  slot_.set(fallback ? fallback : Tensor::none());
}

void JsonWriter::numbers(DType dtype, std::string_view elements) {
  visit_real(dtype, [&]<class T>(T /*type*/) {
    for (std::size_t at = 0; at < elements.size(); at += sizeof(T))
      add(spell(load<T>(elements, at)));
  });
}

void JsonWriter::text(std::string_view utf8) {
  if (is_text_json_ && levels_.empty()) {
    require_json(utf8);
    return add(utf8);
  }
  begin_value();
  json_ += '"';
  for (const char c : utf8) {
    if (c == '\n') {
      json_ += "\\n";
    } else if (static_cast<unsigned char>(c) < ' ') {
      json_ += fmt::format("\\u{:04x}", int{c});
    } else {
      if (c == '"' || c == '\\') json_ += '\\';
      json_ += c;
    }
  }
  json_ += '"';
  end_value();
}

void JsonWriter::binary(std::string_view bytes) { add('"' + to_base64(bytes) + '"'); }

void JsonWriter::add(std::string_view token) {
  begin_value();
  json_ += token;
  end_value();
}

void JsonWriter::open(char bracket) {
  begin_value();
  json_ += bracket;
  levels_.push_back({bracket == '{'});
}

void JsonWriter::close(char bracket) {
  json_ += bracket;
  levels_.pop_back();
  end_value();
}

void JsonWriter::begin_value() {
  if (levels_.empty()) return;
  Level& level = levels_.back();
  if (level.count > 0) json_ += level.is_object && level.count % 2 == 1 ? ':' : ',';
  ++level.count;
}

void JsonWriter::end_value() {
  checked_sample_bytes(std::ssize(json_));
  if (levels_.empty()) slot_.set(Tensor::json(json_));
}

}  // namespace feedline::table
