// Preloaded into the program, this counts its MPI calls through the profiling interface. Each rank prints its
// counts at the end.

#include <mpi.h>

#include <cstdio>

namespace {

long long messages = 0, bytes = 0, reductions = 0;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

int MPI_Isend(const void* data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request* request) {
  int size = 0;
  PMPI_Type_size(type, &size);
  ++messages;
  bytes += 1LL * size * count;
  return PMPI_Isend(data, count, type, rank, tag, comm, request);
}

int MPI_Allreduce(const void* values, void* results, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm comm) {
  ++reductions;
  return PMPI_Allreduce(values, results, count, type, operation, comm);
}

int MPI_Finalize() {
  std::printf("counts %lld %lld %lld\n", messages, bytes, reductions);
  std::fflush(stdout);
  return PMPI_Finalize();
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
