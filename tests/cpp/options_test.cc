#include "core/options.h"

#include "support.h"

namespace feedline::testing {
namespace {

Options resolve(const Options& given) {
  using enum OptionType;
  return resolve_options({{"count", integer, 3, ""},
                          {"fast", boolean, false, ""},
                          {"room", byte_count, {}, ""},
                          {"names", strings, {}, ""},
                          {"table", json, {}, ""}},
                         given);
}

TEST(Options, TakeTheirValuesAsStrings) {
  const Options options = resolve(
      {{"fast", "Yes"}, {"room", "1.5 KiB"}, {"names", "a"}, {"table", R"({"a": [1, 0.5]})"}});
  EXPECT_EQ(to_json(options),
            R"({"count":3,"fast":true,"room":1536,"names":["a"],"table":{"a":[1,0.5]}})");
  EXPECT_EQ(resolve({{"room", "2GB"}})["room"].integer(), 2'000'000'000);
}

TEST(Options, ErrorsNameTheOption) {
  EXPECT_THAT([] { resolve({{"cuont", 1}}); }, ThrowsWith<OptionError>("did you mean 'count'"));
  EXPECT_THAT([] { resolve({{"count", "1x"}}); },
              ThrowsWith<OptionError>("option 'count': expected an integer"));
  EXPECT_THAT([] { resolve({{"count", 1.5}}); }, ThrowsWith<OptionError>("expected an integer"));
  EXPECT_THAT([] { resolve({{"room", "3 kilos"}}); }, ThrowsWith<OptionError>("such as 20GiB"));
  EXPECT_THAT([] { resolve({{"names", Value::List{1}}}); },
              ThrowsWith<OptionError>("expected a string"));
  EXPECT_THAT([] { resolve({{"table", std::string(5000, '[') + std::string(5000, ']')}}); },
              ThrowsWith<OptionError>("nested"));
}

}  // namespace
}  // namespace feedline::testing
