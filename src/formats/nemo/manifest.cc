#include "formats/nemo/manifest.h"

#include <simdjson.h>

#include <bit>
#include <cmath>

#include "containers/shard_files.h"
#include "containers/text/head.h"
#include "core/bytes.h"
#include "core/text.h"

namespace feedline {
namespace {

namespace json = simdjson::ondemand;

constexpr int kDurationColumn = 3;
/// How many of the lines up to this one have a text.
constexpr int kTextsColumn = 4;
constexpr double kNoDuration = -1;
constexpr std::int64_t kSomePaths = 16;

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

/// As in NeMo: a channel's number, a list of them, or "average".
void take_channels(json::value selector, Utterance& utterance) {
  const std::string_view word = trim(selector.raw_json_token());
  const auto add = [&](json::value channel) {
    const std::string_view number = trim(channel.raw_json_token());
    utterance.channels.push_back(parse_number<std::int64_t>(number).value_or(-1));
    if (utterance.channels.back() >= 0) return;
    fail<DataError>(
        R"(its channel_selector must be a channel from 0 up, a list of them or "average", not {:.40})",
        number);
  };
  if (word == R"("average")") {
    utterance.averages = true;
  } else if (word.starts_with('[')) {
    for (json::value channel : selector.get_array()) add(channel);
    if (utterance.channels.empty()) fail<DataError>("its channel_selector picks no channel");
  } else if (word != "null") {
    add(selector);
  }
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
    utterance.names_text_file |= key == "text_filepath";
    if (key == "offset") utterance.offset = seconds_in(field.value(), key).value_or(0);
    if (key == "duration") utterance.duration = seconds_in(field.value(), key);
    if (key == "channel_selector") take_channels(field.value(), utterance);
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

void scan_manifest(const storage::Source& text, const storage::Index::Add& add) {
  bool is_first = true;
  std::int64_t texts = 0;
  for_each_line(text, [&](const Line& line) {
    if (std::exchange(is_first, false) && (trim(line.text) == "{" || line.text.starts_with('[')))
      fail<DataError>("it is one JSON document, but a manifest has a whole object on each line");
    double duration = kNoDuration;
    try {
      const Utterance utterance = parse_line(line.text);
      duration = utterance.duration.value_or(kNoDuration);
      if (utterance.names_text_file || (utterance.text && !utterance.text->empty())) ++texts;
    } catch (const DataError&) {
      duration = kNoDuration;
    }
    add({line.offset, std::ssize(line.text), line.number, std::bit_cast<std::int64_t>(duration),
         texts});
  });
}

std::unique_ptr<Shard> open_manifest(const FileSystem& fs, const std::string& path,
                                     std::size_t /*position*/) {
  return std::make_unique<LineShard>(open_table(storage::Source(fs, path).local()), "nemo 3",
                                     scan_manifest, kTextsColumn + 1);
}

/// A filter on durations must see every line, so no manifest is opened late.
OpenRequest opening_all(OpenRequest request) {
  request.options.set("samples_per_shard", {});
  return request;
}

}  // namespace

Manifests::Manifests(const OpenRequest& request)
    : ShardedReader("nemo_asr", opening_all(request),
                    shard_files(request, {".json", ".jsonl", ".manifest"}), open_manifest) {}

Utterance Manifests::utterance(std::int64_t index) const {
  const Record record = find(index);
  return with_context(
      [&] { return source(index); },
      [&] { return parse_line(as_text(lines(record.shard).line(record.number).bytes())); });
}

std::optional<double> Manifests::duration(std::int64_t index) const {
  const Record record = find(index);
  const auto seconds =
      std::bit_cast<double>(lines(record.shard).row(record.number)[kDurationColumn]);
  return seconds >= 0 ? std::optional(seconds) : std::nullopt;
}

bool Manifests::have_text() const {
  for (std::size_t manifest = 0; manifest < count(); ++manifest) {
    if (lines(manifest).total(kTextsColumn, 0) > 0) return true;
  }
  return false;
}

std::vector<std::string> Manifests::some_paths(std::size_t manifest) const {
  const LineShard& all = lines(manifest);
  const std::int64_t wanted = std::min(all.size(), kSomePaths);
  std::vector<std::string> paths;
  for (std::int64_t nth = 0; nth < wanted; ++nth) {
    try {
      paths.push_back(parse_line(as_text(all.line(nth * all.size() / wanted).bytes())).path);
    } catch (const DataError&) {
      continue;  // It is raised in its own turn.
    }
  }
  return paths;
}

bool looks_like_manifest(std::string_view head) {
  return head.substr(0, 16).find('{') != std::string_view::npos &&
         head.find("\"audio_filepath\"") != std::string_view::npos;
}

}  // namespace feedline
