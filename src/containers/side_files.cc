#include "containers/side_files.h"

#include "core/error.h"
#include "core/text.h"
#include "storage/patterns.h"
#include "storage/source.h"
#include "storage/text_lines.h"

namespace feedline {

void read_words(const FileSystem& fs, const std::string& path,
                const std::function<void(const std::vector<std::string_view>&)>& take) {
  const std::string text = fs.open(path)->contents();
  std::vector<std::string_view> words;
  storage::TextLines lines(text);
  while (const std::optional<std::string_view> line = lines.next()) {
    words.clear();
    for (std::string_view rest = *line; !rest.empty();
         rest = trim(rest.substr(words.back().size())))
      words.push_back(rest.substr(0, rest.find_first_of(kBlanks)));
    with_context([&] { return fmt::format("{}: line {}", path, lines.number()); },
                 [&] { take(words); });
  }
}

std::int64_t word_as_integer(const std::vector<std::string_view>& words, std::size_t position) {
  const auto number =
      position < words.size() ? parse_number<std::int64_t>(words[position]) : std::nullopt;
  if (!number) fail<DataError>("word {} is not an integer", position + 1);
  return *number;
}

std::vector<std::string> files_per_shard(const OpenRequest& request, std::string_view name,
                                         std::size_t shards) {
  if (request.options[name].is_null()) return {};
  std::vector<std::string> files =
      storage::expand_patterns(*request.file_system, request.options[name].strings());
  require(files.size() == shards, "{} has {} files for {} shards", name, files.size(), shards);
  return files;
}

Hash identity_of(const FileSystem& fs, const std::vector<std::string>& files) {
  Hash hash;
  for (const std::string& file : files) hash.add(storage::Source(fs, file).identity().value());
  return hash;
}

}  // namespace feedline
