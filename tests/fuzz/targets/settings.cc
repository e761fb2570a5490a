// Short texts: options, patterns, URLs, AWS profiles, loader states and the heads of answers.

#include <feedline/loader.h>

#include <cstdlib>

#include "compat/mxnet/parameters.h"
#include "core/options.h"
#include "core/secrets.h"
#include "core/text.h"
#include "storage/path.h"
#include "storage/patterns.h"
#include "storage/remote/aws.h"
#include "storage/remote/transfer.h"
#include "storage/url.h"
#include "support.h"

namespace feedline::fuzz {
namespace {

void parse_option(std::string_view input) {
  if (input.empty()) return;
  constexpr int kTypes = static_cast<int>(OptionType::dtypes) + 1;
  const auto type = static_cast<OptionType>(static_cast<std::uint8_t>(input[0]) % kTypes);
  resolve_options({{"a", type, {}, ""}}, {{"a", std::string(input.substr(1))}});
}

void parse_parameter(std::string_view input) {
  using compat::mxnet::Parameter;
  const Parameter::Type type = input.size() % 2 == 0 ? Parameter::kShape : Parameter::kFloats;
  const compat::mxnet::Parameters parsed("", {{"a", type, nullptr, ""}},
                                         {{"a", std::string(input)}});
  if (type == Parameter::kShape) parsed.shape("a");
}

void expand(std::string_view input) {
  // A million paths are allowed, and would take up all the time.
  if (input.size() < 14) storage::expand_braces(std::string(input));
}

void parse_url(std::string_view input) {
  const std::string url(input);
  check(storage::percent_decoded(storage::percent_encoded(url)) == url);
  storage::percent_decoded(url);
  without_secrets(url);
  storage::relative_to(storage::folder_of(url), storage::join(storage::absolute(url), url));
  storage::extension(url);
  if (storage::is_s3(url)) storage::S3Access{"", "here", {"key", "secret", ""}}.request(url);
}

void parse_profile(std::string_view input) {
  const std::string path = save("input", input);
  for (const char* name : {"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"})
    setenv(name, path.c_str(), 1);
  const storage::AwsEnvironment environment;
  environment.credentials();
  environment.region();
}

/// Lines of "name:value", of which "status" is one.
class Answer final : public storage::http::Head {
 public:
  explicit Answer(std::string_view text) : text_(text) {}

  int status() const override { return parse_number<int>(header("status")).value_or(206); }
  std::string_view url() const override { return header("url"); }
  std::string_view header(const char* name) const override {
    const std::size_t at = text_.find(std::string(name) + ':');
    if (at == std::string_view::npos) return {};
    const std::string_view rest = text_.substr(text_.find(':', at) + 1);
    return rest.substr(0, rest.find('\n'));
  }

 private:
  std::string_view text_;
};

/// Two attempts, each of which gets half of the input as its answer.
void receive(std::string_view input) {
  constexpr std::int64_t kLength = 100;
  storage::Transfer transfer({"http://a/b", 7, kLength}, {"http://a/b"}, std::chrono::seconds(1));
  for (const auto half : {input.substr(0, input.size() / 2), input.substr(input.size() / 2)}) {
    transfer.begin_attempt();
    if (transfer.on_head(Answer(half))) transfer.on_body(half);
    if (!transfer.end_attempt(storage::http::Fault::none, "", true)) break;
  }
  check(std::ssize(transfer.bytes()) <= kLength);
}

/// A state that is taken leaves an epoch that ends.
Way restoring(Shuffle shuffle) {
  const auto get = [](std::int64_t /*index*/) {
    return Sample{{"a", Tensor::empty(DType::uint8, {0})}};
  };
  return [shuffle, dataset = readers::function(9, get)](std::string_view input) {
    const Value changes = parse_json(input);
    Loader loader(dataset, {.batch_size = 2, .shuffle = shuffle, .num_threads = 1});
    Value::Map state;
    for (const Value own = loader.state(); const auto& [name, value] : own.map())
      state.append(name, changes.map().contains(name) ? changes.map()[name] : value);
    loader.load_state(state);
    for (int steps = 0; [[maybe_unused]] const Batch& batch : loader) check(++steps <= 5);
  };
}

}  // namespace

std::vector<Way> ways() {
  return {parse_option,
          parse_parameter,
          expand,
          parse_url,
          parse_profile,
          restoring(Shuffle::full),
          restoring(Shuffle::blocks),
          receive};
}

}  // namespace feedline::fuzz
