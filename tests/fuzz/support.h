#pragma once

#include <feedline/format.h>

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace feedline::fuzz {

/// One way to use an input. It may throw an Error; any other exception is a finding.
using Way = std::function<void(std::string_view input)>;

/// A target defines this, unless it has libFuzzer's entry itself.
/// An input's last byte chooses one, which gets the other bytes.
std::vector<Way> ways();

void check(bool holds);

/// Writes a file in this process's own folder, and returns its path.
std::string save(std::string_view name, std::string_view contents);

/// Reads the first samples and the last one, each of which must fit the schema or be an Error.
void read_some(const Dataset& dataset);

/// Like `open_as`, which takes longer than most parsers do. `options` are JSON.
std::function<Dataset(const std::string& path)> opener(std::string_view format,
                                                       std::string_view options);

/// Saves what `wrap` makes of the input, and reads it. An empty
/// `format` is detected. A DataError must name the file.
Way as_dataset(std::string_view format, std::string_view options = "{}",
               std::string (*wrap)(std::string_view) = nullptr);

/// Runs `ops` on the input.
Way through(Ops ops);

template <class T>
std::string little_endian(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

}  // namespace feedline::fuzz
