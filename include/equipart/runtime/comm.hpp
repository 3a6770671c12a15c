#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace equipart {

template <class T>
MPI_Datatype mpi_type() {
  if constexpr (std::is_same_v<T, double>) {
    return MPI_DOUBLE;
  } else if constexpr (std::is_same_v<T, float>) {
    return MPI_FLOAT;
  } else if constexpr (std::is_same_v<T, int>) {
    return MPI_INT;
  } else if constexpr (std::is_same_v<T, std::uint64_t>) {
    return MPI_UINT64_T;
  } else {
    static_assert(std::is_same_v<T, std::int64_t>);
    return MPI_INT64_T;
  }
}

/// What can be sent as its bytes. A vector of bool has none to point at.
template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>;

/// A borrowed communicator. Everything but get, rank, size and is_root is collective. On MPI_COMM_SELF, the
/// reductions, first_text, agree and on_root do not call MPI, so they work before it is initialised.
class Comm {
 public:
  Comm(MPI_Comm comm);  // NOLINT(google-explicit-constructor): stands in for an MPI_Comm

  MPI_Comm get() const { return comm_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }

  template <class T>
  void reduce(std::span<T> values, MPI_Op operation) const {
    if (comm_ == MPI_COMM_SELF) return;
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), mpi_type<T>(), operation,
                  comm_);
  }
  template <class T>
  T sum(T value) const {
    return reduced(value, MPI_SUM);
  }
  template <class T>
  T min(T value) const {
    return reduced(value, MPI_MIN);
  }
  template <class T>
  T max(T value) const {
    return reduced(value, MPI_MAX);
  }
  bool any(bool condition) const { return max(condition ? 1 : 0) != 0; }

  /// The sum over the ranks before this one.
  double sum_before(double value) const;

  /// Gives every rank the values of `sender`.
  template <Plain T>
  void broadcast(std::vector<T>& values, int sender = 0) const {
    values.resize(sum<std::uint64_t>(rank_ == sender ? values.size() : 0));
    MPI_Bcast(values.data(), static_cast<int>(values.size()), Record(sizeof(T)).type, sender, comm_);
  }

  /// The same for values whose number all ranks know.
  template <Plain T>
  void broadcast(std::span<T> values) const {
    if (size_ > 1)
      MPI_Bcast(values.data(), static_cast<int>(values.size()), Record(sizeof(T)).type, 0, comm_);
  }

  /// The values of all ranks, in their order, on rank 0. Empty on the others.
  template <Plain T>
  std::vector<T> gather(const std::vector<T>& values) const {
    const std::vector<int> starts = starts_on_root(static_cast<int>(values.size()));
    std::vector<T> all(starts.back());
    gather_records(values.data(), static_cast<int>(values.size()), Record(sizeof(T)), starts, all.data());
    return all;
  }

  /// The text of the lowest rank whose text is not empty.
  std::string first_text(std::string text) const;

  /// Runs rank-local `work`. If it throws an Error on any rank, the lowest such rank's is thrown on all.
  void agree(const std::function<void()>& work) const;

  /// As agree, with the work done by rank 0 alone.
  void on_root(const std::function<void()>& work) const;

 private:
  /// The MPI type of so many bytes.
  struct Record {
    explicit Record(int bytes);
    Record(const Record&) = delete;
    Record& operator=(const Record&) = delete;
    ~Record() { MPI_Type_free(&type); }

    MPI_Datatype type = MPI_DATATYPE_NULL;
  };

  std::vector<int> starts_on_root(int count) const;
  void gather_records(const void* own, int count, const Record& record, const std::vector<int>& starts,
                      void* all) const;

  template <class T>
  T reduced(T value, MPI_Op operation) const {
    reduce(std::span(&value, 1), operation);
    return value;
  }

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace equipart
