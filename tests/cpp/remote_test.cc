// What URLs need short of a network: paths, addresses, and the rules of a transfer.

#include <fmt/core.h>

#include <map>

#include "core/bytes.h"
#include "core/secrets.h"
#include "storage/path.h"
#include "storage/remote/aws.h"
#include "storage/remote/transfer.h"
#include "storage/url.h"
#include "support.h"

namespace feedline::testing {
namespace {

using namespace std::chrono_literals;
using namespace storage;

TEST(Urls, AnyNameSurvivesJoining) {
  for_seeds(200, [](Random& random) {
    const std::vector<std::uint8_t> bytes = random_bytes(between(1, 12, random), random);
    const std::string name = "x" + std::string(bytes.begin(), bytes.end());
    for (const char* folder : {"/a", "s3://b/a", "http://h/a", "https://h:1/a/?key=x/y"})
      EXPECT_EQ(relative_to(folder, join(folder, name)), name);
    EXPECT_EQ(join("http://h", name).find_first_of(" ?#\r\n"), std::string::npos);
  });
}

TEST(Urls, PathsStopAtTheHostAndTheQuery) {
  EXPECT_EQ(folder_of("s3://b/a"), "s3://b");
  EXPECT_EQ(folder_of("s3://b"), "s3://b");
  EXPECT_EQ(extension("http://h/a.tar?x=1/2.3"), ".tar");
  EXPECT_EQ(extension("s3://b/a?.tar"), ".tar");
  EXPECT_EQ(absolute("s3://b/a//"), "s3://b/a");
  EXPECT_EQ(common_folder({"s3://b/a/1", "s3://b/c/2"}), "s3://b");
  EXPECT_EQ(common_folder({"s3://b/a", "s3://bb/a"}), "");
  EXPECT_EQ(common_folder({"/a/b", "s3://b/a"}), "");
}

TEST(Urls, SecretsAreHidden) {
  EXPECT_EQ(without_secrets("https://me:p@ss@h/a b?sig=x: line 2: why? http://h?k=v"),
            "https://***@h/a b?***: line 2: why? http://h?***");
  EXPECT_EQ(without_secrets("http://me:pa/ss@h/a: no"), "http://***@h/a: no");
  for (const char* harmless :
       {"http://h:80/a@2x.png", "s3://b/me@x/a?.jpg: no", "http://h/a: did you mean 'b'?", "://"})
    EXPECT_EQ(without_secrets(harmless), harmless);
}

TEST(S3, Addresses) {
  const S3Access amazon{"", "eu-west-3", {}};
  EXPECT_EQ(amazon.request("s3://b/a b/../c+d").url, "https://b.s3.eu-west-3.amazonaws.com/c%2Bd");
  EXPECT_EQ(amazon.request("s3://b.c/a", "q=1").url, "https://s3.eu-west-3.amazonaws.com/b.c/?q=1");
  EXPECT_EQ((S3Access{"http://h:1/", "r", {}}.request("s3://b/a").url), "http://h:1/b/a");
}

struct Answer final : http::Head {
  int status() const override { return code; }
  std::string location() const override { return ""; }
  std::string_view header(const char* name) const override { return headers[name]; }

  int code = 206;
  mutable std::map<std::string, std::string> headers;
};

/// Plays one attempt of a server that may refuse, cut its answer short, or send less than was
/// asked.
std::optional<Transfer::Clock::duration> attempt(Transfer& transfer, std::string_view object,
                                                 Random& random) {
  const int first = std::stoi(transfer.begin_attempt());
  const int end = std::min<int>(transfer.end(), std::ssize(object));
  const int count = between(1, end - first, random);
  Answer answer;
  answer.code = random.chance(0.3) ? 503 : 206;
  answer.headers["Content-Range"] =
      fmt::format("bytes {}-{}/{}", first, first + count - 1, object.size());
  const bool is_cut = random.chance(0.5);
  transfer.on_head(answer);
  transfer.on_body(answer.code == 503 ? "Busy" : object.substr(first, is_cut ? count / 2 : count));
  return transfer.end_attempt(is_cut ? http::Fault::interrupted : http::Fault::none, "", true);
}

TEST(Transfer, GivesItsBytesWhateverTheAttemptsMeet) {
  for_seeds(300, [](Random& random) {
    const std::vector<std::uint8_t> bytes = random_bytes(between(1, 300, random), random);
    const std::string object(bytes.begin(), bytes.end());
    const int offset = between(0, static_cast<int>(object.size()) - 1, random);
    const int length = between(1, 300, random);
    Transfer transfer({"", offset, length}, {}, 1h);
    while (attempt(transfer, object, random)) {
    }
    ASSERT_EQ(transfer.failure(), nullptr);
    EXPECT_EQ(as_text(transfer.bytes()), object.substr(offset, length));
  });
}

}  // namespace
}  // namespace feedline::testing
