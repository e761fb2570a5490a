#include "readers/streams.h"

#include <algorithm>
#include <map>
#include <string>

#include "storage/path.h"

namespace feedline {
namespace {

constexpr std::string_view kDigits = "0123456789";

struct Frame {
  /// The name with each number's length before it, which makes text order number order.
  std::string order;
  std::int64_t position;

  auto operator<=>(const Frame&) const = default;
};

using Patterns = std::map<std::string, std::vector<Frame>>;

void add_frame(Patterns& patterns, std::string_view stem, std::int64_t position) {
  std::string pattern;
  std::string order;
  while (!stem.empty()) {
    const std::string_view word = stem.substr(0, stem.find_first_of(kDigits));
    stem.remove_prefix(word.size());
    std::string_view number = stem.substr(0, stem.find_first_not_of(kDigits));
    stem.remove_prefix(number.size());
    pattern.append(word);
    order.append(word);
    if (number.empty()) break;
    number.remove_prefix(std::min(number.find_first_not_of('0'), number.size()));
    pattern += '0';
    order.append({'0', static_cast<char>(number.size())}).append(number);
  }
  patterns[pattern].push_back({std::move(order), position});
}

void add_stream(std::vector<Frame>& frames, std::vector<Stream>& streams) {
  std::ranges::sort(frames);
  Stream& stream = streams.emplace_back(frames.size());
  std::ranges::transform(frames, stream.begin(), &Frame::position);
}

}  // namespace

std::vector<Stream> find_streams(const FileNames& names) {
  // A glob may leave a folder and come back to it.
  std::vector<std::vector<std::int64_t>> folders;
  std::map<std::string, std::size_t> folder_numbers;
  for (std::int64_t position = 0; position < names.size(); ++position) {
    const auto [entry, is_new] =
        folder_numbers.emplace(storage::folder_of(names[position]), folders.size());
    if (is_new) folders.emplace_back();
    folders[entry->second].push_back(position);
  }

  std::vector<Stream> streams;
  for (std::vector<std::int64_t>& folder : folders) {
    Patterns patterns;
    for (const std::int64_t position : std::exchange(folder, {}))
      add_frame(patterns, storage::without_extension(storage::base_name(names[position])),
                position);
    std::vector<Frame> others;
    for (auto& [pattern, frames] : patterns) {
      if (frames.size() == 1) {
        others.push_back(frames[0]);
      } else {
        add_stream(frames, streams);
      }
    }
    if (!others.empty()) add_stream(others, streams);
  }
  return streams;
}

}  // namespace feedline
