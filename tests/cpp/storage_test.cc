#include <atomic>
#include <fstream>
#include <thread>

#include "storage/cache/cache.h"
#include "storage/cache/held_entry.h"
#include "storage/compression/inflate.h"
#include "storage/patterns.h"
#include "support.h"

namespace feedline::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::SizeIs;

TEST(Patterns, ExpandBraces) {
  EXPECT_THAT(storage::expand_braces("a{08..10}{x,}"),
              ElementsAre("a08x", "a08", "a09x", "a09", "a10x", "a10"));
  EXPECT_THAT(storage::expand_braces("{10..9}"), ElementsAre("10", "9"));
  EXPECT_THAT(storage::expand_braces("}{a}{"), ElementsAre("}{a}{"));
  EXPECT_THAT([] { storage::expand_braces("{0..99999999999}"); },
              ThrowsWith<OptionError>("more than"));
}

TEST(Patterns, ExpandGlobs) {
  const TemporaryFolder folder;
  for (const char* name : {"b/2.x", "b/.3.x", "a/deep/1.x", "[a]/4.y"}) folder.write(name);
  const auto expand = [&](const std::string& pattern) {
    return storage::expand_patterns(*make_file_system(), {folder.path() + pattern});
  };
  EXPECT_THAT(expand("/**/*.x"), ElementsAre(EndsWith("a/deep/1.x"), EndsWith("b/2.x")));
  EXPECT_THAT(expand("/[a]/*"), ElementsAre(EndsWith("[a]/4.y")));
  EXPECT_THAT([&] { expand("/*.z"); }, ThrowsWith<NotFoundError>("nothing matches"));
  EXPECT_THAT([&] { expand("/b/{2..3}.x"); }, ThrowsWith<NotFoundError>("b/3.x"));
}

TEST(File, ThatShrinksIsAnError) {
  const TemporaryFolder folder;
  const storage::LocalFile file(folder.write("a", "0123456789"));
  std::filesystem::resize_file(file.path(), 4);
  EXPECT_THAT([&] { file.contents(); },
              ThrowsWith<IoError>("had 10 bytes when opened, but now ends at 4"));
}

TEST(Gzip, MayArriveInPiecesOfAnySize) {
  using namespace std::string_literals;
  // "abc" as a stored block, after a header with extras, a name, a comment and a checksum.
  const std::string member =
      "\x1F\x8B\x08\x1E\0\0\0\0\0\x03\x06\0BC\x02\0\x01\x01name\0comment\0\x8C\x8C"
      "\x01\x03\0\xFC\xFF"
      "abc\xC2\x41\x24\x35\x03\0\0\0"s;
  const std::string stream = member + member + member;
  for (std::size_t length = 1; length <= stream.size(); ++length) {
    std::string_view rest = stream;
    std::string result;
    const auto next = [&] {
      return std::exchange(rest, rest.substr(std::min(length, rest.size()))).substr(0, length);
    };
    EXPECT_EQ(storage::inflate(storage::Compression::gzip, next,
                               [&](std::string_view piece) { result += piece; }),
              storage::StreamEnd::complete);
    EXPECT_EQ(result, "abcabcabc") << length;
  }
}

class Cache : public ::testing::Test {
 protected:
  void SetUp() override { configure({{"cache", folder.path()}}); }
  void TearDown() override { configure({{"cache", {}}, {"cache_bytes", {}}}); }

  void build(storage::CacheWriter& writer) {
    ++builds;
    writer.append(std::as_bytes(std::span(contents)));
  }
  auto entry(std::uint64_t key) {
    return storage::cached(key, std::bind_front(&Cache::build, this));
  }
  auto held(std::optional<std::uint64_t> key) {
    return storage::HeldEntry::of(key, std::bind_front(&Cache::build, this));
  }
  std::vector<std::string> files() const { return make_file_system()->list(folder.path()).files; }

  TemporaryFolder folder;
  std::atomic<int> builds = 0;
  std::vector<std::uint8_t> contents = std::vector<std::uint8_t>(20'000, 7);
};

TEST_F(Cache, ReadsBackAnyStretch) {
  for_seeds(40, [&](Random& random) {
    // Around the ends of blocks, and of the runs of them that are written at once.
    contents = random_bytes(
        std::max(0, (4088 * between(0, 2, random) * 32) + between(-1, 1, random)), random);
    const auto stored = held(std::nullopt);
    ASSERT_EQ(stored->size(), contents.size());
    const int begin = between(0, static_cast<int>(contents.size()), random);
    std::vector<std::uint8_t> part(between(0, static_cast<int>(contents.size()) - begin, random));
    ASSERT_TRUE(stored->read(begin, std::as_writable_bytes(std::span(part))));
    EXPECT_TRUE(std::equal(part.begin(), part.end(), contents.begin() + begin));
  });
  EXPECT_THAT(files(), SizeIs(0));
}

TEST_F(Cache, IsBuiltOnceByManyAtATime) {
  {
    std::vector<std::jthread> ranks(6);
    for (auto& rank : ranks)
      rank = std::jthread([&] { EXPECT_EQ(entry(1)->size(), contents.size()); });
  }
  EXPECT_EQ(builds, 1);
  EXPECT_THAT(files(), SizeIs(1));
}

TEST_F(Cache, NoticesDamageAndRebuilds) {
  const auto damaged = entry(1);
  std::fstream(folder.path() + "/" + files()[0], std::ios::in | std::ios::out).seekp(5000).put(8);
  std::vector<std::byte> out(100);
  EXPECT_TRUE(damaged->read(0, out));
  EXPECT_FALSE(damaged->read(5000, out));
  EXPECT_TRUE(entry(1)->read(5000, out));

  std::filesystem::resize_file(folder.path() + "/" + files()[0], 8192);
  EXPECT_EQ(entry(1)->size(), contents.size());
  EXPECT_EQ(builds, 3);
}

TEST_F(Cache, EvictsOnlyItsOwnEntriesThatAreNotInUse) {
  configure({{"cache_bytes", 1}});
  folder.write("notes.entry");
  folder.write("fl-left-by-a-killed-job.part");
  const auto in_use = entry(1);
  entry(2);
  entry(3);
  EXPECT_THAT(files(), SizeIs(3));
  entry(1);
  EXPECT_EQ(builds, 3);
  entry(2);
  EXPECT_EQ(builds, 4);
}

TEST_F(Cache, KeepsWhatIsHeldAndThenRemovesWhatIsPrivate) {
  configure({{"cache_bytes", 1}});
  std::vector<std::unique_ptr<const storage::HeldEntry>> all;
  for (std::uint8_t i = 0; i < 40; ++i) {
    contents[0] = i;
    all.push_back(held(i % 2 == 0 ? std::optional<std::uint64_t>(i) : std::nullopt));
  }
  clear_cache();
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::byte first{};
    ASSERT_TRUE(all[i]->read(0, {&first, 1}));
    EXPECT_EQ(first, static_cast<std::byte>(i));
  }
  all.clear();
  EXPECT_THAT(files(), SizeIs(20));
  clear_cache();
  EXPECT_THAT(files(), SizeIs(0));
}

TEST_F(Cache, IsDoneWithoutIfItCannotBeWritten) {
  configure({{"cache", folder.write("a-file") + "/below"}});
  EXPECT_EQ(entry(1), nullptr);
}

TEST_F(Cache, KeepsNothingOfAFailedBuild) {
  EXPECT_THROW(storage::cached(1, [](auto&) { throw IoError("the source failed"); }), IoError);
  EXPECT_THAT(files(), SizeIs(0));
}

}  // namespace
}  // namespace feedline::testing
