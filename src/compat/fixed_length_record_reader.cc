#include <feedline/compat/fixed_length_record_reader.h>
#include <feedline/format.h>

#include <array>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "core/error.h"
#include "core/fork.h"
#include "core/progress.h"
#include "core/text.h"
#include "storage/source.h"

namespace feedline::compat {
namespace {

using namespace std::chrono_literals;
using Code = StatusError::Code;
using Record = FixedLengthRecordReader::Record;

constexpr int kStateVersion = 1;

/// Runs `work`, and turns its errors into TensorFlow's.
template <class Work>
auto with_status(const Work& work) {
  try {
    return work();
  } catch (const StatusError&) {
    throw;
  } catch (const NotFoundError& error) {
    throw StatusError(Code::kNotFound, error.what());
  } catch (const DataError& error) {
    throw StatusError(Code::kDataLoss, error.what());
  } catch (const OptionError& error) {
    throw StatusError(Code::kInvalidArgument, error.what());
  } catch (const Error& error) {
    throw StatusError(Code::kFailedPrecondition, error.what());
  }
}

/// The fixed_length reader's options.
Options framing_of(std::int64_t record_bytes, const FixedLengthRecordReader::Attrs& attrs) {
  Options framing = {{"record_bytes", record_bytes},
                     {"header_bytes", attrs.header_bytes_},
                     {"footer_bytes", attrs.footer_bytes_},
                     {"hop_bytes", attrs.hop_bytes_}};
  for (const auto& [name, bytes] : framing)
    require(bytes.integer() >= 0, "{} must be >= 0 not {}", name, bytes.integer());
  require(record_bytes > 0, "record_bytes must be > 0 not 0");
  const std::string encoding = to_lower(attrs.encoding_);
  require(encoding.empty() || encoding == "gzip" || encoding == "zlib",
          "encoding must be GZIP, ZLIB or empty, not '{}'", attrs.encoding_);
  framing.append("encoding", encoding);
  return framing;
}

}  // namespace

/// A file under way.
struct Work {
  Work(std::string filename, const Options& framing)
      : name(std::move(filename)), records(open_file(name, framing)) {}

  static Dataset open_file(const std::string& name, const Options& framing) {
    const FileSystemPtr fs = make_file_system();
    // This also keeps a missing name from being taken as a pattern.
    if (fs->status(name).is_folder) fail<IoError>("{}: it is a folder", name);
    // TensorFlow passes over a partial last record, and inflates only when it is told to.
    Options options = framing;
    if (framing["hop_bytes"].integer() == 0) options.set("hop_bytes", framing["record_bytes"]);
    if (framing["encoding"].string().empty()) options.set("encoding", "NONE");
    Dataset records = readers::fixed_length(name, options);
    if (records.size() > 0) return records;
    using enum storage::Compression;
    const Value& encoding = framing["encoding"];
    const std::int64_t bytes = storage::Source(*fs, name)
                                   .inflated(encoding == "gzip"   ? gzip
                                             : encoding == "zlib" ? zlib
                                                                  : none)
                                   .size();
    if (bytes >= framing["header_bytes"].integer()) return records;
    throw StatusError(Code::kOutOfRange,
                      fmt::format("{}: it ends after {} bytes, inside its header", name, bytes));
  }

  Record read() {
    const Schema::Entry& field = records.schema().at(0);
    Record record{fmt::format("{}:{}", name, next), std::string(field.value.shape[0], '\0')};
    Slot slot(field);
    slot.reset(std::as_writable_bytes(std::span(record.value)));
    records.reader()->read(next, {}, std::array{&slot});
    ++next;
    return record;
  }

  std::string name;
  Dataset records;
  std::int64_t next = 0;
};

struct FilenameQueue::State {
  std::optional<std::string> try_take() {
    const std::scoped_lock lock(mutex);
    if (names.empty()) {
      if (is_closed) throw StatusError(Code::kOutOfRange, "the queue is closed and empty");
      return std::nullopt;
    }
    std::string name = std::move(names.front());
    names.pop_front();
    return name;
  }

  /// Returns now and then in any case: another thread may have opened a file on a shared reader.
  void wait() {
    std::unique_lock lock(mutex);
    changed.wait_for(lock, 20ms, [&] { return is_closed || !names.empty(); });
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::string> names;
  bool is_closed = false;
};

FilenameQueue::FilenameQueue() : state_(std::make_shared<State>()) {}

void FilenameQueue::Enqueue(std::string filename) { EnqueueMany({std::move(filename)}); }

void FilenameQueue::EnqueueMany(const std::vector<std::string>& filenames) {
  const std::scoped_lock lock(state_->mutex);
  if (state_->is_closed) throw StatusError(Code::kCancelled, "the queue is closed");
  state_->names.insert(state_->names.end(), filenames.begin(), filenames.end());
  state_->changed.notify_all();
}

void FilenameQueue::Close() {
  const std::scoped_lock lock(state_->mutex);
  state_->is_closed = true;
  state_->changed.notify_all();
}

std::int64_t FilenameQueue::Size() const {
  const std::scoped_lock lock(state_->mutex);
  return std::ssize(state_->names);
}

class FixedLengthRecordReader::Shared {
 public:
  explicit Shared(Options options) : framing(std::move(options)) {}

  static std::shared_ptr<Shared> find_or_make(const Attrs& attrs, const Options& framing) {
    std::shared_ptr<Shared> shared = std::make_shared<Shared>(framing);
    if (attrs.shared_name_.empty()) return shared;
    static auto* const named =
        new std::map<std::pair<std::string, std::string>, std::weak_ptr<Shared>>;
    const std::scoped_lock lock(fork_safe_mutex<Shared>());
    std::erase_if(*named, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<Shared>& entry = (*named)[{attrs.container_, attrs.shared_name_}];
    if (std::shared_ptr<Shared> living = entry.lock()) return living;
    entry = shared;
    return shared;
  }

  /// Gives none only if the queue has no name yet.
  std::vector<Record> try_read(FilenameQueue::State& queue, std::int64_t count) {
    const std::scoped_lock lock(mutex);
    std::vector<Record> records;
    while (records.empty()) {
      if (!work) {
        std::optional<std::string> name = queue.try_take();
        if (!name) break;
        work.emplace(std::move(*name), framing);
      }
      read_from(*work, count, records);
    }
    produced += std::ssize(records);
    return records;
  }

  const Options framing;
  std::mutex mutex;  // Guards the rest.
  std::optional<Work> work;
  std::int64_t produced = 0;
  std::int64_t completed = 0;

 private:
  void read_from(Work& file, std::int64_t count, std::vector<Record>& records) {
    try {
      while (std::ssize(records) < count && file.next < file.records.size())
        records.push_back(file.read());
    } catch (const Error&) {
      // The valid records go out first, and the next call meets the error again.
      if (!records.empty()) return;
      work.reset();
      throw;
    }
    if (std::ssize(records) == count) return;
    work.reset();
    ++completed;
  }
};

FixedLengthRecordReader::FixedLengthRecordReader(std::int64_t record_bytes)
    : FixedLengthRecordReader(record_bytes, Attrs()) {}

FixedLengthRecordReader::FixedLengthRecordReader(std::int64_t record_bytes, const Attrs& attrs)
    : shared_(Shared::find_or_make(attrs,
                                   with_status([&] { return framing_of(record_bytes, attrs); }))) {}

Record FixedLengthRecordReader::Read(FilenameQueue& queue) {
  return std::move(ReadUpTo(queue, 1).front());
}

std::vector<Record> FixedLengthRecordReader::ReadUpTo(FilenameQueue& queue,
                                                      std::int64_t num_records) {
  return with_status([&] {
    require(num_records >= 0, "num_records must be >= 0 not {}", num_records);
    if (num_records == 0) return std::vector<Record>();
    std::optional<Progress> waiting;
    while (true) {
      std::vector<Record> records = shared_->try_read(*queue.state_, num_records);
      if (!records.empty()) return records;
      queue.state_->wait();
      (waiting ? *waiting : waiting.emplace("Waiting for a file name")).poll();
    }
  });
}

std::int64_t FixedLengthRecordReader::NumRecordsProduced() const {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->produced;
}

std::int64_t FixedLengthRecordReader::NumWorkUnitsCompleted() const {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->completed;
}

void FixedLengthRecordReader::Reset() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->work.reset();
  shared_->produced = shared_->completed = 0;
}

// A state is a line of JSON and then the current file's name, which need not be UTF-8.

std::string FixedLengthRecordReader::SerializeState() const {
  const std::scoped_lock lock(shared_->mutex);
  const std::optional<Work>& work = shared_->work;
  const Value::Map numbers = {
      {"version", kStateVersion},      {"framing", shared_->framing},
      {"produced", shared_->produced}, {"completed", shared_->completed},
      {"next", work ? work->next : 0}, {"records", work ? work->records.size() : 0}};
  return fmt::format("{}\n{}", to_json(numbers), work ? work->name : "");
}

void FixedLengthRecordReader::RestoreState(std::string_view state) {
  const auto restore = [&] {
    const std::size_t end = state.find('\n');
    require(end != std::string_view::npos, "it is not what SerializeState gave");
    const Value::Map numbers = parse_json(state.substr(0, end)).map();
    require(numbers["version"] == kStateVersion, "it is from another version of Feedline");
    require(numbers["framing"].map() == shared_->framing, "it is of a reader with {}",
            to_json(numbers["framing"]));
    const auto count = [&](const char* name) {
      const std::int64_t number = numbers[name].integer();
      require(number >= 0 && number < INT64_MAX / 2, "{} is out of range", name);
      return number;
    };
    const std::pair counters(count("produced"), count("completed"));
    std::optional<Work> work;
    if (end + 1 < state.size()) {
      work.emplace(std::string(state.substr(end + 1)), shared_->framing).next = count("next");
      require(work->records.size() == count("records"), "{} had {} records, and now has {}",
              work->name, count("records"), work->records.size());
    }
    const std::scoped_lock lock(shared_->mutex);
    shared_->work = std::move(work);
    std::tie(shared_->produced, shared_->completed) = counters;
  };
  with_status([&] { with_context("the state", restore); });
}

}  // namespace feedline::compat
