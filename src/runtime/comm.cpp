#include "equipart/runtime/comm.hpp"

#include <numeric>

#include "equipart/runtime/error.hpp"

namespace equipart {

Comm::Comm(MPI_Comm comm) : comm_(comm) {
  if (comm == MPI_COMM_SELF) return;
  MPI_Comm_rank(comm, &rank_);
  MPI_Comm_size(comm, &size_);
}

double Comm::sum_before(double value) const {
  double before = 0;
  MPI_Exscan(&value, &before, 1, MPI_DOUBLE, MPI_SUM, comm_);
  return is_root() ? 0 : before;
}

Comm::Record::Record(int bytes) {
  MPI_Type_contiguous(bytes, MPI_BYTE, &type);
  MPI_Type_commit(&type);
}

std::vector<int> Comm::starts_on_root(int count) const {
  std::vector<int> starts(is_root() ? size_ + 1 : 1);
  MPI_Gather(&count, 1, MPI_INT, starts.data() + 1, 1, MPI_INT, 0, comm_);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

void Comm::gather_records(const void* own, int count, const Record& record, const std::vector<int>& starts,
                          void* all) const {
  std::vector<int> counts(starts.size());
  std::adjacent_difference(starts.begin(), starts.end(), counts.begin());
  MPI_Gatherv(own, count, record.type, all, counts.data() + 1, starts.data(), record.type, 0, comm_);
}

std::string Comm::first_text(std::string text) const {
  if (size_ == 1) return text;
  const int speaker = min(text.empty() ? size_ : rank_);
  if (speaker == size_) return {};
  int length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, speaker, comm_);
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, speaker, comm_);
  return text;
}

void Comm::agree(const std::function<void()>& work) const {
  std::string failure;  // a letter for the kind, then the message
  try {
    work();
  } catch (const InputError& error) {
    failure = std::string("I") + error.what();
  } catch (const OutputError& error) {
    failure = std::string("O") + error.what();
  }
  failure = first_text(std::move(failure));
  if (failure.starts_with('I')) throw InputError("{}", failure.substr(1));
  if (failure.starts_with('O')) throw OutputError("{}", failure.substr(1));
}

void Comm::on_root(const std::function<void()>& work) const {
  agree([&] {
    if (is_root()) work();
  });
}

}  // namespace equipart
