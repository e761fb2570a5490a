#pragma once

#include <feedline/error.h>
#include <feedline/export.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// TensorFlow's reader of fixed-length records, without the graph.
namespace feedline::compat {

/// Stands for a Status that is not OK.
class FEEDLINE_API StatusError : public Error {
 public:
  /// With TensorFlow's numbers.
  enum class Code : std::uint8_t {
    kCancelled = 1,
    kInvalidArgument = 3,
    kNotFound = 5,
    kFailedPrecondition = 9,
    kOutOfRange = 11,
    kDataLoss = 15,
  };

  StatusError(Code code, std::string message) : Error(std::move(message)), code_(code) {}

  Code code() const { return code_; }

 private:
  Code code_;
};

/// A shared handle to file names, first in and first out. Thread-safe.
class FEEDLINE_API FilenameQueue {
 public:
  /// Empty and open.
  FilenameQueue();

  /// These add names at the end. Once the queue is closed, they throw the code kCancelled.
  void Enqueue(std::string filename);
  void EnqueueMany(const std::vector<std::string>& filenames);
  /// Readers take the names that are left, and then get OutOfRange.
  void Close();
  /// Returns the number of names that no reader has taken yet.
  std::int64_t Size() const;

 private:
  friend class FixedLengthRecordReader;
  struct State;

  std::shared_ptr<State> state_;
};

/// A shared handle to a position in a run of files. Thread-safe. Errors are StatusError.
class FEEDLINE_API FixedLengthRecordReader {
 public:
  /// Each setter returns a changed copy.
  struct Attrs {
    Attrs HeaderBytes(std::int64_t x) const { return with(&Attrs::header_bytes_, x); }
    Attrs FooterBytes(std::int64_t x) const { return with(&Attrs::footer_bytes_, x); }
    /// From one record's start to the next; 0 is the record's size.
    Attrs HopBytes(std::int64_t x) const { return with(&Attrs::hop_bytes_, x); }
    Attrs Container(std::string_view x) const { return with(&Attrs::container_, x); }
    /// Living readers with the same container and a name share one position, and the attributes of
    /// the first.
    Attrs SharedName(std::string_view x) const { return with(&Attrs::shared_name_, x); }
    /// "GZIP" or "ZLIB".
    Attrs Encoding(std::string_view x) const { return with(&Attrs::encoding_, x); }

    std::int64_t header_bytes_ = 0;
    std::int64_t footer_bytes_ = 0;
    std::int64_t hop_bytes_ = 0;
    std::string container_{};
    std::string shared_name_{};
    std::string encoding_{};

   private:
    template <class Member, class T>
    Attrs with(Member Attrs::* member, T value) const {
      Attrs changed = *this;
      changed.*member = value;
      return changed;
    }
  };

  struct Record {
    /// "FILE:i", with the name as it was queued.
    std::string key;
    std::string value;

    bool operator==(const Record&) const = default;
  };

  static Attrs HeaderBytes(std::int64_t x) { return Attrs().HeaderBytes(x); }
  static Attrs FooterBytes(std::int64_t x) { return Attrs().FooterBytes(x); }
  static Attrs HopBytes(std::int64_t x) { return Attrs().HopBytes(x); }
  static Attrs Container(std::string_view x) { return Attrs().Container(x); }
  static Attrs SharedName(std::string_view x) { return Attrs().SharedName(x); }
  static Attrs Encoding(std::string_view x) { return Attrs().Encoding(x); }

  explicit FixedLengthRecordReader(std::int64_t record_bytes);
  FixedLengthRecordReader(std::int64_t record_bytes, const Attrs& attrs);

  /// Returns the next record. It moves on through the queue's files as needed, and waits while it
  /// is empty but open. After an error in a file, the next call takes the next file.
  Record Read(FilenameQueue& queue);
  /// Returns up to `num_records` records. It stops at the end of a file, once it has one.
  std::vector<Record> ReadUpTo(FilenameQueue& queue, std::int64_t num_records);

  std::int64_t NumRecordsProduced() const;
  /// Returns the number of files whose end a read has hit.
  std::int64_t NumWorkUnitsCompleted() const;
  /// Zeroes both counters and abandons the current file.
  void Reset();

  /// Returns the counters, the current file and the place in it, but not the queue.
  std::string SerializeState() const;
  /// Takes what `SerializeState` gave. It changes nothing if it fails.
  void RestoreState(std::string_view state);

 private:
  class Shared;

  std::shared_ptr<Shared> shared_;
};

}  // namespace feedline::compat
