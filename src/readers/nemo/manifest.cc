#include "readers/nemo/manifest.h"

#include <simdjson.h>

#include <bit>
#include <cmath>

#include "core/bytes.h"
#include "core/text.h"
#include "readers/shard_files.h"

namespace feedline {
namespace {

namespace json = simdjson::ondemand;

constexpr int kDurationColumn = 3;
constexpr double kNoDuration = -1;

std::optional<double> seconds_in(json::value value, std::string_view key) {
  std::string_view word = trim(value.raw_json_token());
  if (word == "null") return std::nullopt;
  // Manifests that were made from tables have their numbers in quotes.
  if (word.starts_with('"')) word = std::string_view(value);
  const double seconds = parse_number<double>(trim(word)).value_or(-1);
  if (!std::isfinite(seconds) || seconds < 0)
    fail<DataError>("its {} must be a number of seconds from 0 up, not '{:.40}'", key, trim(word));
  return seconds;
}

std::string text_in(json::value value, std::string_view key) {
  if (value.type() == json::json_type::null) return {};
  if (value.type() != json::json_type::string)
    fail<DataError>("its {} must be a string, not {:.40}", key, trim(value.raw_json_token()));
  return std::string(std::string_view(value));
}

/// The values of other keys are not looked at, so they may be Python's NaN.
Utterance parse_line(std::string_view line) try {
  if (!trim(line).starts_with('{')) fail<DataError>("it is no JSON object: '{:.40}'", line);
  thread_local json::parser parser;
  const simdjson::padded_string padded(line);
  json::document document = parser.iterate(padded);
  Utterance utterance;
  for (json::field field : document.get_object()) {
    const std::string key(std::string_view(field.unescaped_key()));
    if (key == "audio_filepath") utterance.path = text_in(field.value(), key);
    if (key == "text") utterance.text = text_in(field.value(), key);
    if (key == "offset") utterance.offset = seconds_in(field.value(), key).value_or(0);
    if (key == "duration") utterance.duration = seconds_in(field.value(), key);
  }
  if (document.current_location().error() == simdjson::SUCCESS)
    fail<DataError>("more follows its JSON object: a manifest has one on each line");
  if (utterance.path.empty()) fail<DataError>("it has no audio_filepath");
  if (utterance.path.find('\0') != std::string::npos)
    fail<DataError>("its audio_filepath holds a NUL byte");
  return utterance;
} catch (const simdjson::simdjson_error& error) {
  fail<DataError>("it is not valid JSON: {}", error.what());
}

void scan(const storage::Source& text, const storage::Index::Add& add) {
  bool is_first = true;
  for_each_line(text, false, [&](const Line& line) {
    if (std::exchange(is_first, false) && (trim(line.text) == "{" || line.text.starts_with('[')))
      fail<DataError>("it is one JSON document, but a manifest has a whole object on each line");
    double duration = kNoDuration;
    try {
      duration = parse_line(line.text).duration.value_or(kNoDuration);
    } catch (const DataError&) {
      duration = kNoDuration;
    }
    add({line.offset, std::ssize(line.text), line.number, std::bit_cast<std::int64_t>(duration)});
  });
}

std::unique_ptr<Shard> open_manifest(const std::string& path, std::size_t /*position*/) {
  return std::make_unique<LineShard>(storage::Source(path).local().unpacked(), "nemo 1", scan,
                                     kDurationColumn + 1);
}

/// A filter on durations must see every line, so no manifest is opened late.
Options opening_all(Options options) {
  options.set("samples_per_shard", {});
  return options;
}

}  // namespace

Manifests::Manifests(const std::vector<std::string>& paths, Options options)
    : ShardedReader("nemo_asr", shard_files(paths, {".json", ".jsonl", ".manifest"}),
                    opening_all(std::move(options)), open_manifest) {}

Utterance Manifests::utterance(std::int64_t index) const {
  const Record record = find(index);
  const auto& lines = static_cast<const LineShard&>(shard(record.shard));
  return with_context([&] { return source(index); },
                      [&] { return parse_line(as_text(lines.line(record.number).bytes())); });
}

std::optional<double> Manifests::duration(std::int64_t index) const {
  const Record record = find(index);
  const auto& lines = static_cast<const LineShard&>(shard(record.shard));
  const auto seconds = std::bit_cast<double>(lines.row(record.number)[kDurationColumn]);
  return seconds >= 0 ? std::optional(seconds) : std::nullopt;
}

bool looks_like_manifest(std::string_view head) {
  return head.substr(0, 16).find('{') != std::string_view::npos &&
         head.find("\"audio_filepath\"") != std::string_view::npos;
}

}  // namespace feedline
