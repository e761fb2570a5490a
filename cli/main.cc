#include <feedline/feedline.h>
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "commands.h"

namespace feedline::cli {
namespace {

enum ExitStatus : std::uint8_t { kSuccess, kBadData, kWrongCall };

/// What every command takes.
struct Request {
  std::vector<std::string> paths;
  std::string format;
  Options options;
  bool json = false;

  /// With those that are given as options.
  std::vector<std::string> all_paths() const {
    std::vector<std::string> all = paths;
    for (const Format& known : formats()) {
      if (known.name != format) continue;
      for (const OptionSpec& spec : known.options) {
        if (spec.type == OptionType::path && options.contains(spec.name))
          all.push_back(options[spec.name].string());
      }
    }
    return all;
  }
};

void add_reader_option(CLI::App& command, const OptionSpec& spec, Options& options) {
  std::string flag = "--" + spec.name;
  std::ranges::replace(flag, '_', '-');
  if (command.get_option_no_throw(flag) != nullptr) return;  // Another format has it too.

  const auto set = [&options, name = spec.name](const Value& value) { options.set(name, value); };
  CLI::Option* option = nullptr;
  if (spec.type == OptionType::boolean) {
    option =
        command.add_flag_function(flag, [set](std::int64_t count) { set(count > 0); }, spec.help);
  } else if (spec.type == OptionType::strings || spec.type == OptionType::paths ||
             spec.type == OptionType::dtypes) {
    // One word stays text, which another format may take as JSON.
    const auto set_all = [set](const std::vector<std::string>& words) {
      set(words.size() == 1 ? Value(words[0]) : Value(words));
    };
    option = command.add_option_function<std::vector<std::string>>(flag, set_all, spec.help);
  } else {
    option = command.add_option_function<std::string>(flag, set, spec.help)
                 ->type_name(std::string(to_string(spec.type)));
  }
  option->group("Reader options");
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help,
                      Request& request) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("path", request.paths, "Files, folders, globs or brace ranges");
  command.add_option("--format", request.format, "The format, if it is not to be detected");
  command.add_flag("--json", request.json, "Print JSON");
  add_reader_option(command, {"split", OptionType::string, {}, "The split to open, such as train."},
                    request.options);
  for (const Format& format : formats()) {
    for (const OptionSpec& spec : format.options) add_reader_option(command, spec, request.options);
  }
  return command;
}

void add_threads_option(CLI::App& command, std::optional<int>& threads) {
  command.add_option_function<int>(
      "--threads", [&threads](int count) { threads = count; }, "By default, the usable CPUs");
}

void add_show_options(CLI::App& command, ShowOptions& options, std::string& output) {
  command.add_option("-o,--output", output,
                     "The PNG or JPEG to write. By default a new sheet.png, outside the dataset");
  command
      .add_option_function<std::vector<std::int64_t>>(
          "--indices", [&options](const auto& indices) { options.indices = indices; },
          "The samples to show; by default 16, spread evenly")
      ->delimiter(',');
  command.add_option_function<int>(
      "--grid-columns", [&options](int count) { options.columns = count; }, "Samples in a row");
  command.add_option("--tile-size", options.size, "An image's longer side")->capture_default_str();
}

void add_bench_options(CLI::App& command, BenchOptions& options) {
  command
      .add_option("--pipeline", options.pipeline,
                  "train: random crop and flip; val: resize and centre crop; raw: no decoding")
      ->check(CLI::IsMember({"train", "val", "raw"}));
  command.add_option("--batch-size", options.batch_size, "Samples per batch")
      ->capture_default_str();
  // Here, video_resize's size is given as --resize-x and --resize-y.
  command.remove_option(command.get_option_no_throw("--size"));
  command.add_option("--size", options.size, "The crop's side")
      ->check(CLI::Range(1, 16384))
      ->capture_default_str();
  command.add_option("--seconds", options.seconds, "How long to run")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  add_threads_option(command, options.threads);
  command.add_flag("--skip-bad", options.skip_bad, "Skip bad samples instead of stopping");
}

int report_error(const std::exception& error, ExitStatus status) {
  std::fprintf(stderr, "feedline: %s\n", error.what());
  return status;
}

int run(int argc, char** argv) {
  CLI::App app("Looks at datasets, and measures how fast they load.", "feedline");
  app.set_version_flag("--version", std::string(version()));
  app.require_subcommand(1);
  Request request;
  BenchOptions bench_options;
  const CLI::App& info_command =
      add_command(app, "info", "Show a dataset's format, size and fields", request);
  CheckOptions check_options;
  CLI::App& check_command =
      add_command(app, "check", "Decode every sample, and list the bad ones", request);
  add_threads_option(check_command, check_options.num_threads);
  ShowOptions show_options;
  std::string output;
  CLI::App& show_command = add_command(app, "show", "Draw a contact sheet of samples", request);
  add_show_options(show_command, show_options, output);
  add_bench_options(add_command(app, "bench", "Measure how fast a dataset loads", request),
                    bench_options);
  const CLI::App& index_command =
      add_command(app, "index", "Build a dataset's indexes in the cache, ahead of a run", request);
  bool clear = false;
  CLI::App& cache_command = *app.add_subcommand("cache", "Show what the cache holds");
  cache_command.add_flag("--clear", clear, "Remove every entry that is not in use");
  cache_command.add_flag("--json", request.json, "Print JSON");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kWrongCall;
  }

  const auto finish = [&](const Value::Map& report, void (*print)(const Value::Map&)) {
    if (request.json) {
      fmt::print("{}\n", to_json(report));
    } else {
      print(report);
    }
    return report.contains("bad") && !report["bad"].list().empty() ? kBadData : kSuccess;
  };
  if (cache_command.parsed()) return finish(cache(clear), print_cache);
  // Opening builds every index, unless it is told to put that off.
  if (index_command.parsed() && request.options.contains("samples_per_shard"))
    request.options.set("samples_per_shard", {});

  std::optional<Dataset> dataset;
  try {
    if (request.format.empty()) request.format = detect_format(request.paths, request.options);
    dataset = open_as(request.format, request.paths, request.options);
  } catch (const NotFoundError& error) {
    return report_error(error, kWrongCall);
  }

  if (info_command.parsed()) return finish(info(request.format, *dataset), print_info);
  if (check_command.parsed()) return finish(check(*dataset, check_options), print_check);
  if (show_command.parsed())
    return finish(show(*dataset, request.all_paths(), show_options, output), print_show);
  if (index_command.parsed()) return finish(index(request.format, *dataset), print_index);
  return finish(bench(*dataset, bench_options), print_bench);
}

}  // namespace
}  // namespace feedline::cli

int main(int argc, char** argv) {
  using namespace feedline::cli;
  try {
    return run(argc, argv);
  } catch (const feedline::OptionError& error) {
    return report_error(error, kWrongCall);
  } catch (const feedline::IndexError& error) {
    return report_error(error, kWrongCall);
  } catch (const std::exception& error) {
    return report_error(error, kBadData);
  }
}
