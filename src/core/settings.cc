#include "core/settings.h"

#include <feedline/config.h>

#include <atomic>
#include <cctype>
#include <cstdlib>

#include "core/error.h"
#include "core/fork.h"
#include "core/options.h"

namespace feedline {
namespace {

// Leaves room to add padding and multiply by a channel count in an int.
constexpr std::int64_t kLongestSide = 1 << 24;

constexpr int kLongestTimeout = 1'000'000;

// Copies of the settings that every sample consults; 0 until the settings are first read.
std::atomic<std::int64_t> max_pixels = 0;
std::atomic<std::int64_t> max_sample_bytes = 0;
std::atomic<std::int64_t> chunk_cache_limit = 0;
std::atomic<bool> own_jpeg_decoder = true;

std::int64_t current(const std::atomic<std::int64_t>& limit) {
  if (limit.load(std::memory_order_relaxed) == 0) configure();
  return limit.load(std::memory_order_relaxed);
}

std::string variable_name(std::string_view setting) {
  std::string name = "FEEDLINE_";
  for (const char letter : setting) name += static_cast<char>(std::toupper(letter));
  return name;
}

/// The table, with the variables' values as its defaults.
OptionTable table_with_variables() {
  OptionTable table = setting_table();
  for (OptionSpec& spec : table) {
    const std::string variable = variable_name(spec.name);
    const char* text = std::getenv(variable.c_str());
    if (text == nullptr || *text == '\0') continue;
    spec.default_value = with_context(
        variable, [&] { return resolve_options({spec}, {{spec.name, text}})[spec.name]; });
  }
  return table;
}

}  // namespace

std::string_view version() { return FEEDLINE_VERSION; }

const OptionTable& setting_table() {
  using enum OptionType;
  static const auto* const table = new OptionTable{
      {"max_pixels", integer, std::int64_t{1} << 28, "A larger image is refused."},
      {"max_sample_bytes", byte_count, std::int64_t{4} << 30,
       "A larger file, record or array is refused."},
      {"cache", path, {}, "The cache's folder. By default, feedline in the XDG cache folder."},
      {"cache_bytes", byte_count, std::int64_t{32} << 30,
       "Past this size, the entries that were used longest ago are evicted."},
      {"chunk_cache_bytes", byte_count, std::int64_t{512} << 20,
       "The memory for decoded pages of tables and chunks of arrays."},
      {"jpeg_index_bytes", byte_count, std::int64_t{4} << 30,
       "The most that the JPEG seek index may take of the cache; 0 turns it off."},
      {"own_jpeg_decoder", boolean, true,
       "False leaves every JPEG to libjpeg-turbo, which gives the same pixels more slowly."},
      {"gpu_jpeg_share",
       number,
       {},
       "The fraction of JPEGs that decode(device='cuda') leaves to nvJPEG. By default, half if the "
       "GPU has a JPEG engine, and otherwise none."},
      {"gpu_memory_pool", boolean, true,
       "False allocates each buffer on a GPU alone. That is slow, but lets compute-sanitizer see "
       "an overrun."},
      {"progress", boolean, true, "Show a bar on a terminal for steps longer than a second."},
      {"endpoint", string, {}, "The URL of the S3 server. By default, as the AWS settings say."},
      {"timeout", number, 20.0,
       "The seconds that a server may stay silent, and for which a failing request is retried."},
      {"cache_remote", boolean, false, "Keep what is read from URLs in the cache."},
  };
  return *table;
}

Options configure(const Options& changes) {
  static auto* const chosen = new Options;
  const OptionTable table = table_with_variables();
  const std::scoped_lock lock(fork_safe_mutex<Options>());

  Options wanted = *chosen;
  for (const auto& [name, value] : changes) wanted.set(name, value);
  Options settings = resolve_options(table, wanted);
  for (const char* limit : {"max_pixels", "max_sample_bytes", "chunk_cache_bytes"}) {
    require(settings[limit].integer() > 0, "{} must be positive", limit);
  }
  for (const char* bound : {"cache_bytes", "jpeg_index_bytes"}) {
    require(settings[bound].integer() >= 0, "{} must not be negative", bound);
  }
  const Value& share = settings["gpu_jpeg_share"];
  require(share.is_null() || (share.number() >= 0 && share.number() <= 1),
          "gpu_jpeg_share must be between 0 and 1");
  const double timeout = settings["timeout"].number();
  require(timeout > 0 && timeout <= kLongestTimeout, "timeout must be above 0, and {} at most",
          kLongestTimeout);
  const std::string endpoint = settings["endpoint"].is_null() ? "" : settings["endpoint"].string();
  require(endpoint.empty() || endpoint.starts_with("http://") || endpoint.starts_with("https://"),
          "endpoint must start with http:// or https://");

  *chosen = std::move(wanted);
  own_jpeg_decoder = settings["own_jpeg_decoder"].boolean();
  max_pixels = settings["max_pixels"].integer();
  max_sample_bytes = settings["max_sample_bytes"].integer();
  chunk_cache_limit = settings["chunk_cache_bytes"].integer();
  return settings;
}

std::int64_t chunk_cache_bytes() { return current(chunk_cache_limit); }

bool uses_own_jpeg_decoder() { return own_jpeg_decoder.load(std::memory_order_relaxed); }

std::size_t checked_sample_bytes(std::int64_t count, std::size_t item_bytes) {
  const std::int64_t limit = current(max_sample_bytes);
  std::int64_t bytes = 0;
  if (count < 0 || __builtin_mul_overflow(count, item_bytes, &bytes) || bytes > limit) {
    fail<DataError>("{:.0f} bytes are more than max_sample_bytes ({})",
                    static_cast<double>(count) * static_cast<double>(item_bytes), limit);
  }
  return bytes;
}

void check_image_size(std::int64_t height, std::int64_t width) {
  if (height <= 0 || width <= 0) fail<DataError>("the image's size is {}x{}", width, height);
  const std::int64_t limit = current(max_pixels);
  if (height > limit / width) {
    fail<DataError>("{}x{} pixels are more than max_pixels ({})", width, height, limit);
  }
  if (height > kLongestSide || width > kLongestSide) {
    fail<DataError>("a side of {}x{} pixels is longer than {}", width, height, kLongestSide);
  }
}

}  // namespace feedline
